// The list of the events in view. It scrolls through all of them, but only the rows near the window exist.
/* global byId, element, button, row, onActivate, keepingFocus, reveal, formatCount, countOf, locationOf */
/* global trace, isSample, bisect, categoryOf, view, onChange, showsAll, setAxis, select, step, eventsInView */
/* exported startList */
'use strict';

/** As in style.css. The heading is as tall as a row. */
const ROW_HEIGHT = 20;
const WINDOW_ROWS = 13;
const SPARE_ROWS = 20;

/**
 * The line comes first, since a narrow column cuts off the rest.
 * @param {TraceEvent} event
 */
function placeOf(event) {
  const stack = trace.stacks[event.stack];
  const via = event.via === undefined ? '' : ` via ${event.via}`;
  const frame = trace.frames[stack.frames[stack.lead]];
  return frame === undefined || frame.file === undefined ? stack.site : `${locationOf(frame)} ${stack.who}${via}`;
}

/** @param {TraceEvent} event */
function eventRow(event) {
  const made = row('td', [String(event.at[1]), String(event.tid), element('span', categoryOf(event), event.kind),
    event.text, placeOf(event)]);
  made.classList.toggle('chosen', event === view.selected);
  made.dataset.key = String(event.at[1]);
  made.title = `${event.text}\n${trace.stacks[event.stack].site}`;
  onActivate(made, () => select(event));
  // Tab enters the list at one row and then leaves it. The arrow keys move inside.
  made.tabIndex = event === view.selected ? 0 : -1;
  return made;
}

/** @param {TraceEvent[]} events */
function drawRows(events) {
  const box = byId('list-box');
  byId('list-space').style.height = `${(events.length + 1) * ROW_HEIGHT}px`;
  const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  byId('list').style.top = `${first * ROW_HEIGHT}px`;
  keepingFocus(box, () =>
    byId('rows').replaceChildren(...events.slice(first, first + WINDOW_ROWS + 2 * SPARE_ROWS).map(eventRow)));
}

/** @param {TraceEvent[]} events */
function describeList(events) {
  const hidden = view.matching.length - events.length;
  const selected = view.selected;
  const isLeftOut = selected !== undefined &&
    view.matching[bisect(view.matching, (event) => event.at[1] >= selected.at[1])] !== selected;
  byId('list-note').textContent = countOf(events.length, isSample ? 'sampled event' : 'event') +
    (showsAll() ? '' : ` in view, and ${formatCount(hidden)} outside the zoom`) +
    (isLeftOut ? `. The filter leaves out the chosen event, ${selected.at[1]}.` : '');
  if (hidden > 0) {
    byId('list-note').append(' ', button('Zoom out', () => setAxis(view.axis)));
  }
}

/** @param {KeyboardEvent} key */
function moveByKey(key) {
  /** @type {Record<string, number>} */
  const distances = {
    ArrowUp: -1, ArrowDown: 1, PageUp: 1 - WINDOW_ROWS, PageDown: WINDOW_ROWS - 1, Home: -Infinity, End: Infinity,
  };
  if (key.key in distances) {
    key.preventDefault();
    step(distances[key.key]);
  }
}

function startList() {
  const box = byId('list-box');
  /** @type {TraceEvent[]} */
  let events = [];
  byId('list').classList.toggle('one-thread', trace.lanes.length === 1);
  box.addEventListener('scroll', () => drawRows(events));
  box.addEventListener('keydown', moveByKey);
  onChange(['range', 'selection', 'filter'], () => {
    events = eventsInView(view.matching);
    describeList(events);
    byId('list-space').style.height = `${(events.length + 1) * ROW_HEIGHT}px`;
    const index = bisect(events, (event) => event.at[1] >= view.wanted[0]);
    if (view.selected === undefined || events[index] === view.selected) {
      reveal(box, index * ROW_HEIGHT, (index + 2) * ROW_HEIGHT);
    } else {
      box.scrollTop = 0;
    }
    drawRows(events);
    const chosen = box.querySelector('.chosen');
    if (box.contains(document.activeElement) && chosen instanceof HTMLElement) {
      chosen.focus({ preventScroll: true });
    }
  });
}
