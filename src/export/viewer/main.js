// Shows the verdict, connects the controls and starts the other parts.
/* global byId, element, formatCount, formatTime, countOf */
/* global trace, view, aggregated, categoryOf, zoom, pan, setAxis, select, selectSeq, step */
/* global startTimeline, startPlot, startHeatMap, startTables, startDetails */
'use strict';

function showVerdict() {
  document.title = `Ichnaea: ${trace.command}`;
  byId('command').textContent = trace.command;
  byId('facts').textContent = `${countOf(trace.total, 'event')} in ${formatTime(trace.last[0] - trace.first[0])}`;
  const verdict = byId('verdict');
  verdict.textContent = trace.complete ? `Complete, ${trace.verified ? '' : 'not '}verified` : 'Incomplete';
  verdict.classList.toggle('bad', !trace.complete);
}

/**
 * @param {{text: string, seq: number}} finding
 * @param {string} classes
 */
function findingLine(finding, classes) {
  const button = element('button', '', 'Show');
  button.addEventListener('click', () => selectSeq(finding.seq));
  return element('p', classes, finding.text, button);
}

function showNotes() {
  const notes = byId('notes');
  notes.append(...trace.reasons.map((reason) => element('p', 'note bad', reason)));
  notes.append(...trace.findings.map((finding) => findingLine(finding, 'note warn')));
  if (trace.moreFindings > 0) {
    notes.append(element('p', 'note warn', `\`ichnaea report\` lists ${formatCount(trace.moreFindings)} more.`));
  }
  if (trace.sharedCount > 0) {
    const heading = element('summary', '', `Several threads write ${countOf(trace.sharedCount, 'field')}`);
    notes.append(element('details', 'note warn', heading, ...trace.shared.map((field) => findingLine(field, ''))));
  }
  notes.append(...trace.notices.map((notice) => element('p', 'note', notice)));
  if (aggregated) {
    notes.append(element('p', 'note',
      `Aggregated: the shading, the plot and the tables count all ${formatCount(trace.total)} events, and a sample ` +
      `of ${formatCount(trace.events.length)} can be clicked. To see every event of a stretch, export it with ` +
      '--from and --to.'));
  }
}

/** @param {number} factor */
function zoomAroundSelection(factor) {
  const position = view.selected === undefined ? NaN : view.selected.at[view.axis];
  zoom(factor, position >= view.start && position <= view.end ? position : (view.start + view.end) / 2);
}

function connectControls() {
  const axis = /** @type {HTMLSelectElement} */ (byId('axis'));
  axis.addEventListener('change', () => setAxis(axis.selectedIndex));
  byId('zoom-in').addEventListener('click', () => zoomAroundSelection(0.5));
  byId('zoom-out').addEventListener('click', () => zoomAroundSelection(2));
  byId('zoom-reset').addEventListener('click', () => setAxis(view.axis));
  window.addEventListener('resize', () => pan(0));
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => pan(0));
  window.addEventListener('hashchange', selectFromAddress);
  window.addEventListener('keydown', (key) => {
    const typing = key.target instanceof HTMLInputElement || key.target instanceof HTMLSelectElement;
    if (!typing && (key.key === 'ArrowLeft' || key.key === 'ArrowRight')) {
      step(key.key === 'ArrowLeft' ? -1 : 1);
    }
  });
}

/** Opens on the event that `#SEQ` names, else on the one that is most likely to matter. */
function selectFromAddress() {
  const alarm = trace.events.find((event) => categoryOf(event) === 'alarm');
  if (/^#\d+$/.test(location.hash)) {
    selectSeq(Number(location.hash.slice(1)));
  } else if (alarm === undefined && trace.findings.length > 0) {
    selectSeq(trace.findings[0].seq);
  } else {
    select(alarm || trace.events.filter((event) => categoryOf(event) === 'write').pop() || trace.events[0]);
  }
}

showVerdict();
showNotes();
startTimeline();
startPlot();
startHeatMap();
startTables();
startDetails();
connectControls();
setAxis(0);
selectFromAddress();
