// The bar that holds the filter box, and shows each other filter as a button that removes it.
/* global byId, button, keepingFocus, formatCount, countOf, trace, isSample, view, onChange, hasFilter, setFilter */
/* global select */
/* exported startFilters */
'use strict';

/**
 * @param {string} text
 * @param {Partial<Filter>} removal
 */
function filterChip(text, removal) {
  const made = button(`${text} ✕`, () => setFilter(removal));
  made.className = 'chip';
  made.title = `Remove the filter: ${text}`;
  return made;
}

function describeMatches() {
  const { search, cell, object } = view.filter;
  const matches = `${formatCount(view.matching.length)} of ` +
    `${countOf(trace.events.length, isSample ? 'sampled event' : 'event')}`;
  const lacking = cell === undefined || search !== '' || object !== undefined ? 0 :
    cell.reads + cell.writes - view.matching.length;
  return lacking > 0 ? `${matches}; the page lacks ${formatCount(lacking)} more of this cell` : matches;
}

function startFilters() {
  const box = /** @type {HTMLInputElement} */ (byId('search'));
  box.addEventListener('input', () => setFilter({ search: box.value }, 'type'));
  box.addEventListener('keydown', (key) => {
    if (key.key === 'Enter') {
      const at = view.selected === undefined ? -1 : view.matching.indexOf(view.selected);
      select(view.matching[at + 1] || view.matching[0]);
    }
  });
  onChange(['filter'], () => {
    const { search, cell, object } = view.filter;
    if (box.value !== search) {
      box.value = search;
    }
    keepingFocus(byId('chips'), () => byId('chips').replaceChildren(
      ...cell === undefined ? [] : [filterChip(`${cell.field} by ${cell.who}`, { cell: undefined })],
      ...object === undefined ? [] : [filterChip(trace.objects[object].name, { object: undefined })]));
    byId('matches').textContent = hasFilter() ? describeMatches() : '';
  });
}
