// What the page says in place of an event that it does not hold.
/* global element, button, countOf, trace, isSample, isFiltered, bisect, select */
/* exported absentParts */
'use strict';

/** The suggested export has this many events on each side. */
const EXPORT_MARGIN = 5000;

/**
 * @param {string} side
 * @param {TraceEvent|undefined} event
 */
function neighbourButtons(side, event) {
  return event === undefined ? [] : [button(`${side} on this page: #${event.at[1]}`, () => select(event))];
}

/** @param {number[]} seqs the first and the last */
function absentParts([from, to]) {
  if (from === 0) {
    return [element('p', 'dim', trace.events.length === 0 ? 'The page has no events.' : 'No event is chosen.')];
  }
  if (from > trace.recorded) {
    return [element('h2', '', `The trace has no event ${from}`),
      element('p', '', `It has ${countOf(trace.recorded, 'event')}.`)];
  }
  const [first, last] = [Math.max(1, from - EXPORT_MARGIN), Math.min(trace.recorded, to + EXPORT_MARGIN)];
  const command = element('pre', 'command',
    `ichnaea export -i ${trace.input} --from ${first} --to ${last} -o event-${from}.html`);
  command.id = 'export-command';
  const holds = `${isSample ? 'a sample of ' : ''}the events${isFiltered ? ' that passed its export’s filters' : ''}`;
  const next = bisect(trace.events, (event) => event.at[1] >= from);
  return [
    element('h2', '', `${from === to ? `Event ${from} is` : `Events ${from} to ${to} are`} not on this page`),
    element('p', '', `The page holds only ${holds}. This command writes a page of the events around that place:`),
    command,
    element('p', '', `Open that page with #${from} after its address.`),
    element('p', 'buttons', ...neighbourButtons('Earlier', trace.events[next - 1]),
      ...neighbourButtons('Later', trace.events[bisect(trace.events, (event) => event.at[1] > to)])),
  ];
}
