// Building the page. Whatever comes from the trace goes in as a text node, never as markup.
/* exported byId, element, breakable, button, onActivate, row, keepingFocus, reveal */
/* exported themeColour, formatCount, formatTime, countOf, locationOf */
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

/** Between the words of a name such as `app::Pool<int>.free_list` or `freeList`. */
const WORD_BOUNDARY = /(?<=[a-z\d]_|::|[+,<(/])(?=\w)|(?<=[\w\])>])(?=\.[a-zA-Z_])|(?<=[a-z]{2})(?=[A-Z][a-z])/;
const LONGEST_WORD = 18;

/**
 * Text that wraps between the words of a name. Only a word that is longer than a pointer may break anywhere.
 * @param {string} text
 * @param {string} className
 */
function breakable(text, className = '') {
  return element('span', className, ...text.split(WORD_BOUNDARY).flatMap((part) => [
    part.split(' ').some((word) => word.length > LONGEST_WORD) ? element('span', 'long', part) : part,
    element('wbr', '')]));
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
    if (key.key === 'Enter' || key.key === ' ') {
      key.preventDefault();
      action();
    }
  });
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action) {
  const made = element('button', '', text);
  made.dataset.key = text;
  made.addEventListener('click', action);
  return made;
}

/**
 * Rebuilds a container. If it had the keyboard's focus, that goes to the new element with the same `data-key`, or else
 * to the container.
 * @param {HTMLElement} container
 * @param {() => void} rebuild
 */
function keepingFocus(container, rebuild) {
  const focused = document.activeElement;
  const hadFocus = container.contains(focused);
  rebuild();
  if (hadFocus && focused instanceof HTMLElement && !focused.isConnected) {
    const keyed = /** @type {NodeListOf<HTMLElement>} */ (container.querySelectorAll('[data-key]'));
    const twin = Array.from(keyed).find((made) => made.dataset.key === focused.dataset.key);
    (twin || container).focus({ preventScroll: true });
  }
}

/**
 * Scrolls a box, but not the page, until a stretch of its contents shows. One that was far away goes to the middle.
 * @param {HTMLElement} box
 * @param {number} top
 * @param {number} bottom
 */
function reveal(box, top, bottom) {
  const nearest = Math.min(top, Math.max(box.scrollTop, bottom - box.clientHeight));
  const isFar = Math.abs(nearest - box.scrollTop) > box.clientHeight / 2;
  box.scrollTop = isFar ? Math.min(top, (top + bottom - box.clientHeight) / 2) : nearest;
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
