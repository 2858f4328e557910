// The totals for probes, calls, I/O and kernel events. Clicking a row filters by its name.
/* global byId, row, element, onActivate, formatCount, formatTime, locationOf, trace, view, setFilter, select */
/* exported startActivity */
'use strict';

/** @param {Trace['activity'][0]} point */
function activityRow({ count, kind, name, failed, total_ns: total, site }) {
  const made = row('td', [formatCount(count), element('span', kind, kind), name, failed ? formatCount(failed) : '',
    total ? formatTime(total) : '', site ? `${site.function || ''} ${locationOf(site)}` : '']);
  const words = [name, ...site && site.file && site.line ? [locationOf(site)] : []];
  onActivate(made, () => {
    setFilter({ search: [kind, ...words.map((word) => /\s/.test(word) ? `"${word}"` : word)].join(' '),
      cell: undefined, object: undefined });
    select(view.matching.find((event) => event.name === name));
  });
  return made;
}

function startActivity() {
  byId('points-section').hidden = trace.activity.length === 0;
  byId('points').append(row('th', ['count', 'kind', 'name', 'failed', 'total time', 'from']));
  trace.activity.forEach((point) => byId('points').append(activityRow(point)));
}
