// Keeps the view in the address, so that reloading, going back and a copied link all show the same.
/* global trace, eventAt, categoryOf */
/* global view, onChange, showsAll, setRange, setAxis, selectStretch, setFilter, openFinding, choosePlot */
/* exported startAddress */
'use strict';

/** Browsers refuse to change the address many times a second. */
const ADDRESS_PAUSE_MS = 150;

function addressOfView() {
  const { search, cell, object } = view.filter;
  const [from, to] = view.wanted;
  const parts = {
    event: from === to ? from || '' : `${from}-${to}`,
    finding: view.finding === undefined ? '' : trace.findings.indexOf(view.finding) + 1,
    axis: view.axis === 0 ? '' : 'order',
    from: showsAll() ? '' : view.start,
    to: showsAll() ? '' : view.end,
    filter: search,
    field: cell === undefined ? '' : cell.field,
    by: cell === undefined ? '' : cell.who,
    object: object === undefined ? '' : object + 1,
    plot: view.plot === undefined ? '' : view.plot.name,
  };
  const given = Object.entries(parts).map(([key, value]) => [key, String(value)]).filter(([, value]) => value !== '');
  return `#${new URLSearchParams(given)}`;
}

/** The worst finding that has an event on the page, else the last write, else the first read or other deed. */
function openingView() {
  const findings = trace.findings.filter((finding) => finding.severity !== 'remark');
  for (const finding of findings) {
    const seq = [finding.seq, ...finding.steps.map((step) => step.seq)].find(eventAt);
    if (seq !== undefined) {
      return { seq, finding };
    }
  }
  const event = trace.events.filter((each) => categoryOf(each) === 'write').pop() ||
    trace.events.find((each) => each.kind === 'read') || trace.events.find((each) => each.name !== undefined) ||
    trace.events[0];
  return { seq: event === undefined ? 0 : event.at[1], finding: findings[0] };
}

/** A part that makes no sense is ignored. `#SEQ` is short for `#event=SEQ`. */
function showAddress() {
  const parts = new URLSearchParams(location.hash.slice(1).replace(/^\d/, 'event=$&'));
  /** @param {string} key */
  const number = (key) => parseFloat(parts.get(key) || '');
  const seqs = /^(\d+)(?:-(\d+))?$/.exec((parts.get('event') || '').replace(/,/g, ''));
  setAxis(parts.get('axis') === 'order' ? 1 : 0);
  setFilter({
    search: parts.get('filter') || '',
    cell: trace.heat.find((cell) => cell.field === parts.get('field') && cell.who === parts.get('by')),
    object: trace.objects[number('object') - 1] === undefined ? undefined : number('object') - 1,
  });
  const named = trace.findings[number('finding') - 1];
  const opening = named === undefined ? openingView() : { seq: named.seq, finding: named };
  const from = seqs === null ? opening.seq : Number(seqs[1]);
  openFinding(seqs === null ? opening.finding : named);
  const to = seqs === null ? from : Math.max(from, Number(seqs[2] || 0));
  // A stretch stands for events that the page lacks, which is untrue of one that it holds in part.
  selectStretch(from, trace.events.some(({ at }) => at[1] >= from && at[1] <= to) ? from : to);
  choosePlot(trace.plots.find((plot) => plot.name === parts.get('plot')));
  if (Number.isFinite(number('from')) && number('to') > number('from')) {
    setRange(number('from'), number('to') - number('from'));
  }
}

/** Each click makes an entry in the history, and so does each run of zooming, stepping or typing. */
function startAddress() {
  let lastGesture = 'click';
  let latest = '';
  let timer = 0;
  let isBusy = false;
  const flush = () => {
    if (timer !== 0) {
      clearTimeout(timer);
      timer = 0;
      history.replaceState(null, '', latest);
    }
  };
  /** @param {Gesture} gesture */
  const save = (gesture) => {
    isBusy = false;
    if (addressOfView() === latest) {
      return;
    }
    if (gesture === 'click' || gesture !== lastGesture) {
      flush();
      history.pushState(null, '', addressOfView());
    } else if (timer === 0) {
      timer = setTimeout(flush, ADDRESS_PAUSE_MS);
    }
    latest = addressOfView();
    lastGesture = gesture;
  };
  const load = () => {
    clearTimeout(timer);
    timer = 0;
    isBusy = true;
    showAddress();
    isBusy = false;
    latest = addressOfView();
    lastGesture = 'click';
  };
  onChange(['range', 'selection', 'filter', 'finding', 'plot'], (gesture) => {
    // One action may change several things, and is saved once they all have.
    if (!isBusy) {
      isBusy = true;
      queueMicrotask(() => save(gesture));
    }
  });
  window.addEventListener('popstate', load);
  window.addEventListener('beforeunload', flush);
  load();
}
