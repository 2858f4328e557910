// Building the page. Whatever comes from the trace goes in as a text node, never as markup.
/* exported byId, element, onActivate, row, themeColour, formatCount, formatTime, countOf, locationOf */
'use strict';

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (found === null) {
    throw new Error(`the page lacks #${id}`);
  }
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {'td'|'th'} tag
 * @param {(Node|string)[]} cells
 */
function row(tag, cells) {
  return element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
}

/**
 * Makes a row or cell answer the mouse and the keyboard.
 * @param {HTMLElement} target
 * @param {() => void} action
 */
function onActivate(target, action) {
  target.tabIndex = 0;
  target.addEventListener('click', action);
  target.addEventListener('keydown', (key) => {
    if (key.key === 'Enter') {
      action();
    }
  });
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString('en-US');
}

/**
 * @param {number} count
 * @param {string} noun
 */
function countOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} nanoseconds
 * @param {number} [resolution] the smallest difference that must show
 */
function formatTime(nanoseconds, resolution = nanoseconds / 1000) {
  const units = ['ns', 'µs', 'ms', 's'];
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, nanoseconds)) / 3));
  const scale = 1000 ** power;
  const digits = Math.max(0, Math.ceil(Math.log10(scale / Math.max(1, resolution))));
  return `${(nanoseconds / scale).toFixed(digits)} ${units[power]}`;
}

/** @param {Frame} frame */
function locationOf(frame) {
  if (frame.file !== undefined) {
    return `${frame.file}:${frame.line || '?'}`;
  }
  return [frame.module, frame.offset].filter((part) => part !== undefined).join('+');
}
