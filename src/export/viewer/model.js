// The trace, and ways to look things up in it.
/* global byId */
/* exported trace, isSample, isFiltered, CATEGORIES, bisect, eventAt, categoryOf, whoOf, fieldsOf, touches */
/* exported withoutReferral */
'use strict';

/** @type {Trace} */
const trace = JSON.parse(byId('trace').textContent || '');
const isSample = trace.events.length < trace.total;
const isFiltered = trace.total < trace.recorded;

/** In the order of a bin's counts. Each has a colour of that name. */
const CATEGORIES = ['read', 'write', 'alarm', 'call', 'syscall', 'other'];

/** @type {Record<string, string>} */
const CATEGORY_OF_KIND = {
  read: 'read', write: 'write', update: 'write', unseen: 'alarm', signal: 'alarm', call: 'call', return: 'call',
  syscall: 'syscall',
};

/**
 * The position of the first item for which `reached` holds, in a list where it then keeps holding.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} reached
 */
function bisect(items, reached) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/**
 * That event, if the page holds it.
 * @param {number} seq
 */
function eventAt(seq) {
  const event = trace.events[bisect(trace.events, (candidate) => candidate.at[1] >= seq)];
  return event !== undefined && event.at[1] === seq ? event : undefined;
}

/** @param {TraceEvent} event */
function categoryOf(event) {
  return event.misuse === undefined ? CATEGORY_OF_KIND[event.kind] || 'other' : 'alarm';
}

/** @param {TraceEvent} event */
function whoOf(event) {
  return trace.stacks[event.stack].who;
}

/**
 * @param {TraceEvent} event
 * @param {Bytes} part of its object
 */
function touches({ bytes }, [offset, size]) {
  return bytes !== undefined && bytes[0] < offset + size && offset < bytes[0] + bytes[1];
}

const fieldNames = trace.fieldSets.map((set) => set.map((index) => trace.fields[index]));

/**
 * The rows of the heat map that the event counts in.
 * @param {TraceEvent} event
 */
function fieldsOf(event) {
  return event.fields === undefined ? [] : fieldNames[event.fields];
}

/** A command that reads a trace. Other commands, such as `doctor`, are remedies for which no page can stand in. */
const READING_COMMAND = '`ichnaea (?:log|check|info|report|races)\\b[^`]*`';
const REFERRAL = new RegExp(` \\(${READING_COMMAND}[^)]*\\)|[;.] ${READING_COMMAND}[^.\\n]*`, 'g');

/**
 * A sentence that was written for a terminal, perhaps by an earlier release, may name the command that has the details.
 * Here the findings and the notes have them.
 * @param {string} text
 */
function withoutReferral(text) {
  return text.replace(REFERRAL, '');
}
