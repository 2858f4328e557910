// Fields by functions, counted over every event. Clicking a cell narrows the timeline and the list to it.
/* global byId, element, breakable, button, row, onActivate, formatCount, countOf, trace */
/* global whoOf, fieldsOf, searchTest, view, onChange, setFilter, selectSeq */
/* exported startHeatMap */
'use strict';

const HEAT_ROWS = 200;
const HEAT_COLUMNS = 40;

/** @type {Map<HeatCell, HTMLElement>} */
const heatCells = new Map();

/**
 * The distinct names, busiest first.
 * @param {HeatCell[]} cells
 * @param {(cell: HeatCell) => string} nameOf
 */
function busiest(cells, nameOf) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  for (const cell of cells) {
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
    setFilter({ cell: view.filter.cell === cell ? undefined : cell });
    if (view.filter.cell !== undefined && cell.first !== 0) {
      selectSeq(view.matching.length > 0 && view.filter.search !== '' ? view.matching[0].at[1] : cell.first);
    }
  });
  heatCells.set(cell, made);
  return made;
}

/**
 * Long names often differ only at their ends, so they wrap.
 * @param {string} name
 */
function heatHeading(name) {
  const made = element('th', '', breakable(name));
  made.title = name;
  return made;
}

function markChosenCell() {
  heatCells.forEach((made, cell) => made.classList.toggle('chosen', view.filter.cell === cell));
}

/**
 * @param {string} field
 * @param {string} who
 */
function cellKey(field, who) {
  return `${field}\n${who}`;
}

/**
 * The cells that have an event with those words. Where a trace has only counts, the cell's names stand for its events.
 * @param {string} search
 */
function cellsMatching(search) {
  if (search === '') {
    return trace.heat;
  }
  const examples = new Map(trace.events.filter(searchTest(search)).map((event) =>
    [cellKey(String(event.fields), whoOf(event)), event]));
  const keys = new Set([...examples.values()].flatMap((event) =>
    fieldsOf(event).map((field) => cellKey(field, whoOf(event)))));
  const words = search.toLowerCase().split(/\s+/);
  return trace.heat.filter(({ field, who, first }) => keys.has(cellKey(field, who)) ||
    (first === 0 && words.every((word) => cellKey(field, who).toLowerCase().includes(word))));
}

/**
 * @param {HeatCell[]} cells
 * @param {number} scale how many times the usual rows and columns to show
 */
function drawHeatMap(cells, scale) {
  const fields = busiest(cells, (cell) => cell.field);
  const functions = busiest(cells, (cell) => cell.who);
  const columns = functions.slice(0, scale * HEAT_COLUMNS);
  const hottest = cells.reduce((count, cell) => Math.max(count, cell.reads + cell.writes), 1);
  const header = row('th', ['']);
  header.append(...columns.map(heatHeading));
  const byKey = new Map(cells.map((cell) => [cellKey(cell.field, cell.who), cell]));
  heatCells.clear();
  const rows = fields.slice(0, scale * HEAT_ROWS).map((field) =>
    element('tr', '', heatHeading(field), ...columns.map((who) => {
      const cell = byKey.get(cellKey(field, who));
      return cell === undefined ? element('td', '') : heatCell(cell, hottest);
    })));
  byId('heat').replaceChildren(header, ...rows);
  markChosenCell();
  const hint = cells.some((cell) => cell.first !== 0) ? 'Click a cell to see only its events.' : '';
  byId('heat-note').textContent = cells.length === trace.heat.length ? hint :
    `${countOf(cells.length, 'cell')} with a match. The counts are of all events.`;
  if (rows.length < fields.length || columns.length < functions.length) {
    byId('heat-note').append(rows.length < fields.length ?
      ` These are the busiest ${formatCount(rows.length)} of ${countOf(fields.length, 'field')}. ` :
      ` These are the busiest ${columns.length} of ${countOf(functions.length, 'function')}. `,
    button('Show more', () => drawHeatMap(cells, 2 * scale)));
  }
}

function startHeatMap() {
  /** @type {string|undefined} */
  let drawnFor;
  byId('heat-section').hidden = trace.heat.length === 0;
  onChange(['filter'], () => {
    if (view.filter.search.trim() !== drawnFor) {
      drawnFor = view.filter.search.trim();
      drawHeatMap(cellsMatching(drawnFor), 1);
    }
    markChosenCell();
  });
}
