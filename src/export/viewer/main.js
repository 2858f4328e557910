// Shows the verdict, connects the controls and starts the other parts.
/* global byId, element, formatCount, formatTime, countOf, trace, isSample, isFiltered, withoutReferral */
/* global view, onChange, announce, zoom, setAxis, step */
/* global startAddress, startTimeline, startPlot, startHeatMap, startActivity, startList, startFilters */
/* global startFindings, startDetails */
'use strict';

function showVerdict() {
  document.title = `Ichnaea: ${trace.command}`;
  byId('command').textContent = trace.command;
  const [start, end] = [trace.first[0], trace.last[0]].map((time) =>
    formatTime(time, (trace.last[0] - trace.first[0]) / 100));
  byId('facts').textContent = countOf(trace.total, 'event') + (trace.total > 1 ? ` from ${start} to ${end}` : '');
  const verdict = byId('verdict');
  verdict.textContent = trace.complete ? `Complete, ${trace.verified ? '' : 'not '}verified` : 'Incomplete';
  verdict.classList.toggle('bad', !trace.complete);
}

function showNotes() {
  const notices = trace.notices.map(withoutReferral);
  const untyped = new Set(trace.type_sites.filter(({ taken }) => !taken).map(({ site }) => site));
  if (untyped.size > 0) {
    notices.push(`These lines allocated the blocks whose type could not be inferred: ${[...untyped].join(', ')}.`);
  }
  if (isFiltered) {
    notices.push(`The export’s filters let through ${formatCount(trace.total)} of the trace’s ` +
      `${countOf(trace.recorded, 'event')}.`);
  }
  if (isSample) {
    notices.push(`This page holds a sample of ${formatCount(trace.events.length)} events, and the filter searches ` +
      `only those. The shading, the plot and the totals count all ${formatCount(trace.total)} events.`);
  }
  byId('notes').append(...trace.reasons.map((reason) => element('p', 'note bad', withoutReferral(reason))),
    ...notices.map((notice) => element('p', 'note', notice)));
}

/** @param {number} factor */
function zoomAroundSelection(factor) {
  const position = view.selected === undefined ? NaN : view.selected.at[view.axis];
  zoom(factor, position >= view.start && position <= view.end ? position : (view.start + view.end) / 2);
}

function connectControls() {
  const axis = /** @type {HTMLSelectElement} */ (byId('axis'));
  axis.addEventListener('change', () => setAxis(axis.selectedIndex));
  onChange(['range'], () => {
    axis.selectedIndex = view.axis;
  });
  byId('zoom-in').addEventListener('click', () => zoomAroundSelection(0.5));
  byId('zoom-out').addEventListener('click', () => zoomAroundSelection(2));
  byId('zoom-reset').addEventListener('click', () => setAxis(view.axis));
  // The width also changes when the page gains a scroll bar.
  new ResizeObserver(() => announce('layout')).observe(byId('ruler-box'));
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => announce('layout'));
  window.addEventListener('keydown', (key) => {
    const typing = key.target instanceof HTMLInputElement || key.target instanceof HTMLSelectElement;
    // With a modifier, these keys go back and forward in the history.
    if (!typing && !key.altKey && !key.metaKey && (key.key === 'ArrowLeft' || key.key === 'ArrowRight')) {
      key.preventDefault();
      step(key.key === 'ArrowLeft' ? -1 : 1);
    }
  });
}

showVerdict();
showNotes();
startFindings();
startFilters();
startTimeline();
startPlot();
startList();
startHeatMap();
startActivity();
startDetails();
connectControls();
startAddress();
