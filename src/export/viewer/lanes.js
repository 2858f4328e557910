// Where each event lies in the timeline. A thread's lane has a band for each category, and calls nest downwards.
/* global trace, CATEGORIES, bisect, categoryOf */
/* exported lanes, bandOf, extentOf */
'use strict';

/** @typedef {{top: number, height: number}} Band */
/** @typedef {{from: Place, to: Place, depth: number}} Extent */

const LABELLED_HEIGHT = 15;
const TICK_HEIGHT = 10;
const LEAST_LANE_HEIGHT = 24;
const MOST_CALL_ROWS = 5;
/** How far a call's time may lie from the start that its return gives, since the two are scaled apart. */
const CLOCK_ERROR = { nanoseconds: 20, share: 1e-4 };

/** @type {Map<TraceEvent, Extent>} */
const extents = new Map();

/**
 * Where the event's call or system call began and ended. Any other event is a point.
 * @param {TraceEvent} event
 * @returns {Extent}
 */
function extentOf(event) {
  return extents.get(event) || { from: event.at, to: event.at, depth: 0 };
}

/**
 * @param {TraceEvent} event
 * @param {[number, number]} span
 * @returns {Extent}
 */
function measure(event, [start, duration]) {
  if (start < event.at[0]) {
    const first = trace.events[bisect(trace.events, (each) => each.at[0] >= start)];
    return { from: [start, first.at[1]], to: event.at, depth: 0 };
  }
  const last = trace.events[bisect(trace.events, (each) => each.at[0] > start + duration) - 1];
  return { from: event.at, to: [start + duration, last.at[1]], depth: 0 };
}

/**
 * A return's call, if the page holds it.
 * @param {TraceEvent[]} events one lane's calls and returns
 * @param {TraceEvent} event
 */
function callOf(events, { span, name }) {
  if (span === undefined) {
    return undefined;
  }
  /** @param {TraceEvent} call */
  const errorOf = (call) => Math.abs(call.at[0] - span[0]);
  const next = bisect(events, (each) => each.at[0] >= span[0]);
  return events.slice(Math.max(0, next - 2), next + 2).sort((a, b) => errorOf(a) - errorOf(b)).find((call) =>
    call.kind === 'call' && call.name === name &&
    errorOf(call) <= CLOCK_ERROR.nanoseconds + CLOCK_ERROR.share * span[1]);
}

/**
 * A call shares its return's extent, if the page holds both. Returns how many rows the calls need.
 * @param {TraceEvent[]} events one lane's calls and returns
 */
function nestCalls(events) {
  for (const event of events) {
    const extent = extentOf(event);
    const call = callOf(events, event);
    extents.set(event, extent);
    if (call !== undefined) {
      extent.from = call.at;
      extents.set(call, extent);
    }
  }
  /** @type {Extent[]} */
  const open = [];
  let rows = 0;
  for (const extent of [...new Set(events.map(extentOf))].sort((a, b) => a.from[0] - b.from[0])) {
    while (open.length > 0 && open[open.length - 1].to[0] <= extent.from[0]) {
      open.pop();
    }
    extent.depth = Math.min(open.length, MOST_CALL_ROWS - 1);
    rows = Math.max(rows, extent.depth + 1);
    open.push(extent);
  }
  return rows;
}

/**
 * @param {Lane} lane
 * @param {TraceEvent[]} events
 * @param {number} top
 */
function layOut(lane, events, top) {
  /** @param {string} category */
  const eventsOf = (category) => events.filter((event) => categoryOf(event) === category);
  /** @param {string} category */
  const has = (category) => eventsOf(category).length > 0 ||
    lane.bins[0].some((bin) => bin[CATEGORIES.indexOf(category) + 1] > 0);
  const heights = {
    other: eventsOf('other').some((event) => event.name !== undefined) ? LABELLED_HEIGHT : TICK_HEIGHT / 2,
    call: Math.max(1, nestCalls(eventsOf('call'))) * LABELLED_HEIGHT,
    syscall: LABELLED_HEIGHT,
    write: TICK_HEIGHT,
    read: TICK_HEIGHT,
  };
  /** @type {Record<string, Band>} */
  const bands = {};
  let bottom = top + 3;
  for (const [category, height] of Object.entries(heights)) {
    bands[category] = { top: bottom, height };
    bottom += has(category) ? height + 1 : 0;
  }
  const height = Math.max(LEAST_LANE_HEIGHT, bottom + 2 - top);
  bands.alarm = { top: top + 2, height: height - 4 };
  return { name: lane.name, bins: lane.bins, top, height, bands };
}

function layOutLanes() {
  /** @type {TraceEvent[][]} */
  const events = trace.lanes.map(() => []);
  for (const event of trace.events) {
    events[event.lane].push(event);
    if (event.span !== undefined) {
      extents.set(event, measure(event, event.span));
    }
  }
  let top = 0;
  return trace.lanes.map((lane, index) => {
    const laidOut = layOut(lane, events[index], top);
    top += laidOut.height;
    return laidOut;
  });
}

const lanes = layOutLanes();

/**
 * @param {TraceEvent} event
 * @returns {Band}
 */
function bandOf(event) {
  const category = categoryOf(event);
  const band = lanes[event.lane].bands[category];
  return category === 'call' ?
    { top: band.top + extentOf(event).depth * LABELLED_HEIGHT, height: LABELLED_HEIGHT - 1 } : band;
}
