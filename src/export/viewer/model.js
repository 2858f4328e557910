// The trace, and what the user has chosen to see of it.
/* global byId */
/* exported trace, view, aggregated, onChange, bisect, categoryOf, whoOf */
/* exported zoom, pan, setAxis, select, selectSeq, step, setFilter */
'use strict';

/** @type {Trace} */
const trace = JSON.parse(byId('trace').textContent || '');
const aggregated = trace.events.length < trace.total;

const view = {
  axis: 0,
  start: 0,
  end: 1,
  /** @type {TraceEvent|undefined} */
  selected: undefined,
  /** @type {HeatCell|undefined} */
  cell: undefined,
  search: '',
  /** The events that pass `cell` and `search`. */
  matching: trace.events,
};

/** @typedef {'range'|'selection'|'filter'} Topic */

/** @type {{topics: Topic[], redraw: () => void}[]} */
const listeners = [];

/**
 * @param {Topic[]} topics
 * @param {() => void} redraw
 */
function onChange(topics, redraw) {
  listeners.push({ topics, redraw });
}

/** @param {Topic} topic */
function announce(topic) {
  listeners.filter((listener) => listener.topics.includes(topic)).forEach((listener) => listener.redraw());
}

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

/** @param {TraceEvent} event */
function categoryOf(event) {
  /** @type {Record<string, string>} */
  const categories = { read: 'read', write: 'write', update: 'write', unseen: 'alarm', signal: 'alarm' };
  return categories[event.kind] || 'other';
}

/** @param {TraceEvent} event */
function whoOf(event) {
  return trace.stacks[event.stack].who;
}

/**
 * Shows that range, as far as the trace and a small margin reach.
 * @param {number} start
 * @param {number} span
 */
function setRange(start, span) {
  const margin = Math.max(1, (trace.last[view.axis] - trace.first[view.axis]) / 100);
  const least = trace.first[view.axis] - margin;
  const most = trace.last[view.axis] + margin;
  const width = Math.min(Math.max(span, 4), most - least);
  view.start = Math.max(least, Math.min(start, most - width));
  view.end = view.start + width;
  announce('range');
}

/**
 * @param {number} factor above 1 to see more
 * @param {number} anchor the position that stays where it is
 */
function zoom(factor, anchor) {
  const span = Math.max(4, (view.end - view.start) * factor);
  setRange(anchor - (anchor - view.start) * span / (view.end - view.start), span);
}

/** @param {number} distance */
function pan(distance) {
  setRange(view.start + distance, view.end - view.start);
}

/**
 * Shows the whole trace along that axis.
 * @param {number} axis
 */
function setAxis(axis) {
  view.axis = axis;
  setRange(0, Infinity);
}

/** @param {TraceEvent|undefined} event */
function select(event) {
  if (event === undefined) {
    return;
  }
  view.selected = event;
  const position = event.at[view.axis];
  if (position < view.start || position > view.end) {
    pan(position - (view.start + view.end) / 2);
  }
  announce('selection');
}

/**
 * Selects that event, or the next one that the page holds.
 * @param {number} seq
 */
function selectSeq(seq) {
  select(trace.events[Math.min(trace.events.length - 1, bisect(trace.events, (event) => event.at[1] >= seq))]);
}

/** @param {1|-1} direction */
function step(direction) {
  const seq = view.selected === undefined ? -1 : view.selected.at[1];
  const next = bisect(view.matching, (event) => event.at[1] >= seq + (direction > 0 ? 1 : 0));
  select(view.matching[direction > 0 ? next : next - 1]);
}

/**
 * @param {HeatCell|undefined} cell
 * @param {string} search
 */
function setFilter(cell, search) {
  const words = search.toLowerCase().split(/\s+/).filter((word) => word !== '');
  view.cell = cell;
  view.search = search;
  view.matching = trace.events.filter((event) => {
    if (cell !== undefined && (!event.fields.includes(cell.field) || whoOf(event) !== cell.who)) {
      return false;
    }
    const text = `${event.kind} ${event.text} ${event.tid} ${whoOf(event)}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  announce('filter');
}
