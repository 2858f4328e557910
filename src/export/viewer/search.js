// What the words in the filter box mean. docs/viewer.md describes them.
/* global trace, fieldsOf */
/* exported searchTest */
'use strict';

/** @typedef {(event: TraceEvent) => boolean} EventTest */

const KINDS = ['read', 'write', 'update', 'unseen', 'watch', 'unwatch', 'mark', 'probe', 'kernel', 'call', 'return',
  'syscall', 'signal', 'sync'];

/** A whole number that is no part of a name, an index, an id or a fraction. */
const NUMBER_IN_TEXT = /(?<![\w#.[+-])-?(?:0x[\da-f]+|\d+)(?!\w|\.\d)/g;

/** @param {string} text decimal or hexadecimal, perhaps with a minus sign */
function numberIn(text) {
  return text.startsWith('-') ? -BigInt(text.slice(1)) : BigInt(text);
}

/**
 * @param {(frame: Frame) => boolean} test
 * @returns {EventTest}
 */
function anyFrame(test) {
  const frames = trace.frames.map(test);
  const stacks = trace.stacks.map((stack) => stack.frames.some((index) => frames[index]));
  return (event) => stacks[event.stack];
}

/**
 * @param {string} path
 * @param {number} first
 * @param {number} last
 */
function lineTest(path, first, last) {
  const file = path.slice(path.lastIndexOf('/') + 1);
  return anyFrame(({ line = 0, file: name = '' }) => line >= first && line <= last && name.toLowerCase() === file);
}

/**
 * @param {bigint} number
 * @returns {EventTest}
 */
function numberTest(number) {
  const small = Number(number);
  return (event) => event.at[1] === small || event.tid === small ||
    (event.text.match(NUMBER_IN_TEXT) || []).some((found) => numberIn(found) === number);
}

/**
 * An event's text names only some of the fields of a wide access, and shortens all names but the first.
 * @param {string} word
 * @returns {EventTest}
 */
function fieldTest(word) {
  const id = /#(\d+)/.exec(word);
  const name = word.replace(/#\d+/, '');
  // The elements of a long array are one field, so only the text can tell which element it was.
  const shape = name.replace(/\[\d+\]/g, '[*]');
  const element = word.slice(0, word.lastIndexOf(']') + 1);
  /** @type {Map<number|undefined, boolean[]>} */
  const verdicts = new Map();
  return (event) => {
    const [byName, byShape] = verdicts.get(event.fields) ||
      [name, shape].map((wanted) => fieldsOf(event).some((field) => field.toLowerCase().includes(wanted)));
    verdicts.set(event.fields, [byName, byShape]);
    return (byName || (byShape && event.text.toLowerCase().includes(element))) &&
      (id === null || (event.object !== undefined && trace.objects[event.object].id === Number(id[1])));
  };
}

/**
 * @param {string} word
 * @returns {EventTest}
 */
function textTest(word) {
  const inFields = fieldTest(word);
  const inStack = anyFrame((frame) => `${frame.function || ''}\n${frame.file || frame.module || ''}`.toLowerCase()
    .includes(word));
  // "conn#1" is not the start of "conn#12".
  const pattern = new RegExp(word.replace(/[^\w\s]/g, '\\$&') + (/#\d+$/.test(word) ? '(?!\\d)' : ''), 'i');
  return (event) => inStack(event) || inFields(event) || event.via === word || pattern.test(event.text) ||
    pattern.test(event.misuse || '');
}

/**
 * @param {string} word
 * @returns {EventTest}
 */
function wordTest(word) {
  const place = /^(.+\.\w+):(\d+)(?:-(\d+))?(?::\d*)*$/.exec(word);
  if (place !== null) {
    const atLine = lineTest(place[1], Number(place[2]), Number(place[3] || place[2]));
    return (event) => atLine(event) || (event.name !== undefined && event.text.toLowerCase().includes(word));
  }
  if (/^-?(0x[\da-f]+|\d+|\d{1,3}(,\d{3})+)$/.test(word)) {
    return numberTest(numberIn(word.replace(/,/g, '')));
  }
  if (/^#\d+$/.test(word)) {
    const number = Number(word.slice(1));
    return (event) => event.at[1] === number ||
      (event.object !== undefined && trace.objects[event.object].id === number);
  }
  if (KINDS.includes(word)) {
    return (event) => event.kind === word || event.name === word || (word === 'write' && event.kind === 'update') ||
      (word === 'syscall' && event.via !== undefined);
  }
  if (/^g\d+$/.test(word) && trace.events.some((event) => event.goroutine !== undefined)) {
    return (event) => event.goroutine === Number(word.slice(1));
  }
  // People write a function as "reload()". In C++, "operator()" is the name itself.
  return textTest(word.replace(/(?<=\w)(?<!operator)\(\)$/, ''));
}

/**
 * An event must match every word, and no word that follows an exclamation mark.
 * @param {string} search
 * @returns {EventTest}
 */
function searchTest(search) {
  const tests = [...search.toLowerCase().matchAll(/(!?)(?:"([^"]+)"?|([^\s"!]\S*))/g)].map(([, not, phrase, word]) =>
    ({ test: wordTest(phrase || word), wanted: not === '' }));
  return (event) => tests.every(({ test, wanted }) => test(event) === wanted);
}
