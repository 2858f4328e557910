// Fields by functions, counted over every event. Clicking a cell narrows the timeline and the list to it.
/* global byId, element, row, onActivate, formatCount, countOf, trace, view, onChange, setFilter, select */
/* exported startHeatMap */
'use strict';

const HEAT_ROWS = 200;
const HEAT_COLUMNS = 40;

/**
 * The distinct names, busiest first.
 * @param {(cell: HeatCell) => string} nameOf
 */
function busiest(nameOf) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const cell of trace.heat) {
    totals.set(nameOf(cell), (totals.get(nameOf(cell)) || 0) + cell.reads + cell.writes);
  }
  return [...totals].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/**
 * @param {HeatCell} cell
 * @param {number} hottest
 */
function heatCell(cell, hottest) {
  const reads = cell.reads > 0 ? `${formatCount(cell.reads)} r` : '';
  const writes = cell.writes > 0 ? `${formatCount(cell.writes)} w` : '';
  const made = element('td', '', `${reads} ${writes}`.trim());
  const percent = 14 + 50 * Math.log1p(cell.reads + cell.writes) / Math.log1p(hottest);
  made.style.background = `color-mix(in srgb, var(--${cell.writes > 0 ? 'write' : 'read'}) ${percent}%, transparent)`;
  made.title = `${cell.who}: ${countOf(cell.reads, 'read')} and ${countOf(cell.writes, 'write')} of ${cell.field}`;
  onActivate(made, () => {
    setFilter(view.cell === cell ? undefined : cell, view.search);
    select(view.cell === undefined ? undefined : view.matching[0]);
  });
  onChange(['filter'], () => made.classList.toggle('chosen', view.cell === cell));
  return made;
}

/** @param {string} name */
function heatHeading(name) {
  const made = element('th', '', name);
  made.title = name;
  return made;
}

function startHeatMap() {
  byId('heat-section').hidden = trace.heat.length === 0;
  const fields = busiest((cell) => cell.field);
  const functions = busiest((cell) => cell.who);
  const columns = functions.slice(0, HEAT_COLUMNS);
  const hottest = trace.heat.reduce((count, cell) => Math.max(count, cell.reads + cell.writes), 1);
  const header = row('th', ['']);
  header.append(...columns.map(heatHeading));
  byId('heat').append(header, ...fields.slice(0, HEAT_ROWS).map((field) => {
    const cells = new Map(trace.heat.filter((cell) => cell.field === field).map((cell) => [cell.who, cell]));
    return element('tr', '', heatHeading(field), ...columns.map((who) => {
      const cell = cells.get(who);
      return cell === undefined ? element('td', '') : heatCell(cell, hottest);
    }));
  }));
  byId('heat-note').textContent = fields.length > HEAT_ROWS || functions.length > HEAT_COLUMNS ?
    `the busiest ${Math.min(fields.length, HEAT_ROWS)} of ${countOf(fields.length, 'field')} ` +
    `and ${columns.length} of ${countOf(functions.length, 'function')}` : 'click a cell to see only its events';
}
