// The list of events in view, and the totals for probes, calls, I/O and kernel events.
/* global byId, element, row, onActivate, formatCount, formatTime, locationOf, eventsInView */
/* global trace, view, aggregated, onChange, bisect, categoryOf, whoOf, select, setFilter */
/* exported startTables */
'use strict';

const LIST_ROWS = 100;

/** @param {TraceEvent} event */
function eventRow(event) {
  const made = row('td', [formatCount(event.at[1]), String(event.tid), element('span', categoryOf(event), event.kind),
    whoOf(event), event.text]);
  made.classList.toggle('chosen', event === view.selected);
  onActivate(made, () => select(event));
  return made;
}

function drawList() {
  const events = eventsInView(view.matching);
  const seq = view.selected === undefined ? 0 : view.selected.at[1];
  const page = Math.floor(Math.min(events.length - 1, bisect(events, (event) => event.at[1] >= seq)) / LIST_ROWS);
  const first = Math.max(0, page * LIST_ROWS);
  const shown = events.slice(first, first + LIST_ROWS);
  byId('list').replaceChildren(row('th', ['seq', 'thread', 'kind', 'by', 'what']), ...shown.map(eventRow));
  byId('list-note').textContent = events.length === 0 ? 'none in view' :
    `${formatCount(first + 1)} to ${formatCount(first + shown.length)} of ${formatCount(events.length)} ` +
    `${aggregated ? 'sampled ' : ''}in view`;
}

function startTables() {
  byId('points-section').hidden = trace.activity.length === 0;
  byId('points').append(row('th', ['count', 'kind', 'name', 'total time', 'from']), ...trace.activity.map((point) =>
    row('td', [formatCount(point.count), point.kind, point.name, point.total_ns ? formatTime(point.total_ns) : '',
      point.site ? `${point.site.function || ''} ${locationOf(point.site)}` : ''])));
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  search.addEventListener('input', () => setFilter(view.cell, search.value));
  onChange(['range', 'selection', 'filter'], drawList);
}
