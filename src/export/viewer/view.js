// What the user has chosen to see of the trace, and the actions that change it.
/* global trace, bisect, eventAt, whoOf, fieldsOf, searchTest */
/* exported view, onChange, announce, showsAll, setRange, zoom, pan, setAxis, zoomTo */
/* exported selectStretch, selectSeq, select, step, hasFilter, setFilter, openFinding, choosePlot */
'use strict';

/** @typedef {{search: string, cell?: HeatCell, object?: number}} Filter */

const view = {
  axis: 0,
  start: 0,
  end: 1,
  /** The seqs that were asked for. They differ only for a stretch of events that the page lacks. 0 is none. */
  wanted: [0, 0],
  /** @type {TraceEvent|undefined} the wanted event, if the page holds it */
  selected: undefined,
  /** @type {Finding|undefined} */
  finding: undefined,
  /** @type {Plot|undefined} a plot that was chosen by hand since the last selection */
  plot: undefined,
  /** @type {Filter} */
  filter: { search: '' },
  /** The events that pass the filter. */
  matching: trace.events,
};

/** @typedef {'range'|'selection'|'filter'|'finding'|'plot'|'layout'} Topic */
/** @typedef {'click'|'zoom'|'step'|'type'} Gesture All but clicks come in runs. */

/** @type {{topics: Topic[], react: (gesture: Gesture) => void}[]} */
const listeners = [];

/**
 * @param {Topic[]} topics
 * @param {(gesture: Gesture) => void} react
 */
function onChange(topics, react) {
  listeners.push({ topics, react });
}

/**
 * @param {Topic} topic
 * @param {Gesture} gesture
 */
function announce(topic, gesture = 'click') {
  listeners.filter((listener) => listener.topics.includes(topic)).forEach((listener) => listener.react(gesture));
}

/** The trace along the present axis, with a small margin. */
function wholeRange() {
  const margin = Math.max(2, Math.round((trace.last[view.axis] - trace.first[view.axis]) / 60));
  return [trace.first[view.axis] - margin, trace.last[view.axis] + margin];
}

function showsAll() {
  const [least, most] = wholeRange();
  return view.start <= least && view.end >= most;
}

/**
 * Shows that range, as far as the trace reaches.
 * @param {number} start
 * @param {number} span
 * @param {Gesture} gesture
 */
function setRange(start, span, gesture = 'click') {
  const [least, most] = wholeRange();
  const width = Math.min(Math.max(span, 4), most - least);
  const left = Math.max(least, Math.min(start, most - width));
  [view.start, view.end] = [left, left + width].map((edge) => Math.round(edge * 100) / 100);
  announce('range', gesture);
}

/**
 * @param {number} factor above 1 to see more
 * @param {number} anchor the position that stays where it is
 */
function zoom(factor, anchor) {
  const span = Math.max(4, (view.end - view.start) * factor);
  setRange(anchor - (anchor - view.start) * span / (view.end - view.start), span, 'zoom');
}

/** @param {number} distance */
function pan(distance) {
  setRange(view.start + distance, view.end - view.start, 'zoom');
}

/**
 * Shows the whole trace along that axis.
 * @param {number} axis
 */
function setAxis(axis) {
  view.axis = axis;
  setRange(0, Infinity);
}

/** @param {Place[]} places one or more */
function zoomTo(places) {
  const positions = places.map((place) => place[view.axis]);
  const span = Math.max(...positions) - Math.min(...positions);
  const margin = Math.max(span / 4, view.axis === 0 ? 200 : 4);
  setRange(Math.min(...positions) - margin, span + 2 * margin);
}

/**
 * Chooses events whether or not the page holds them. No other event ever stands in for one that it lacks.
 * @param {number} from
 * @param {number} to
 * @param {Gesture} gesture
 */
function selectStretch(from, to, gesture = 'click') {
  view.wanted = [from, to];
  view.selected = from === to ? eventAt(from) : undefined;
  view.plot = undefined;
  const position = view.selected === undefined ? NaN : view.selected.at[view.axis];
  if (position < view.start || position > view.end) {
    setRange(position - (view.end - view.start) / 2, view.end - view.start, gesture);
  }
  announce('selection', gesture);
}

/** @param {number} seq */
function selectSeq(seq) {
  selectStretch(seq, seq);
}

/**
 * @param {TraceEvent|undefined} event
 * @param {Gesture} gesture
 */
function select(event, gesture = 'click') {
  if (event !== undefined) {
    selectStretch(event.at[1], event.at[1], gesture);
  }
}

/** @param {number} distance how many of the events that pass the filter, backwards if negative */
function step(distance) {
  const events = view.matching;
  const next = bisect(events, (event) => event.at[1] >= (distance > 0 ? view.wanted[1] + 1 : view.wanted[0]));
  if (distance > 0 && next < events.length) {
    select(events[Math.min(events.length - 1, next + distance - 1)], 'step');
  } else if (distance < 0 && next > 0) {
    select(events[Math.max(0, next + distance)], 'step');
  }
}

function hasFilter() {
  return view.filter.search.trim() !== '' || view.filter.cell !== undefined || view.filter.object !== undefined;
}

/**
 * @param {Partial<Filter>} changes
 * @param {Gesture} gesture
 */
function setFilter(changes, gesture = 'click') {
  view.filter = { ...view.filter, ...changes };
  const { search, cell, object } = view.filter;
  const passesSearch = searchTest(search);
  view.matching = trace.events.filter((event) => (object === undefined || event.object === object) &&
    (cell === undefined || (whoOf(event) === cell.who && fieldsOf(event).includes(cell.field))) && passesSearch(event));
  announce('filter', gesture);
}

/** @param {Finding|undefined} finding */
function openFinding(finding) {
  view.finding = finding;
  announce('finding');
}

/** @param {Plot|undefined} plot */
function choosePlot(plot) {
  view.plot = plot;
  announce('plot');
}
