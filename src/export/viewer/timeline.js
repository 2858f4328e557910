// Draws the lanes, and finds the event under the mouse.
/* global byId, element, reveal, themeColour, formatCount, formatTime */
/* global trace, isSample, CATEGORIES, bisect, eventAt, categoryOf, whoOf */
/* global view, onChange, select, selectStretch, hasFilter, Chart, GUTTER, eventsInView, lanes, bandOf, extentOf */
/* exported startTimeline */
'use strict';

/** How far from an event a click still means that event, in pixels. */
const REACH = 6;
const LEAST_LABEL_ROOM = 26;
/** Among this many samples, the shading says more than a solid bar would. */
const CROWD = 2000;

/** @param {Chart} ruler */
function drawRuler(ruler) {
  ruler.clear(20);
  ruler.label(view.axis === 0 ? 'time' : 'event', 8);
  const rough = Math.max(1, (view.end - view.start) * 100 / Math.max(100, ruler.width - GUTTER));
  const decade = 10 ** Math.floor(Math.log10(rough));
  const spacing = decade * ([1, 2, 5].find((multiple) => multiple * decade >= rough) || 10);
  for (let tick = Math.max(0, Math.ceil(view.start / spacing)) * spacing; tick <= view.end; tick += spacing) {
    const x = Math.round(ruler.xOf(tick));
    const text = view.axis === 0 ? formatTime(tick, spacing) : formatCount(tick);
    ruler.pen.fillRect(x, 2, 1, 18);
    if (x + 4 + ruler.pen.measureText(text).width <= ruler.width) {
      ruler.pen.fillText(text, x + 4, 8);
    }
  }
}

function isShaded() {
  return isSample && !hasFilter();
}

function binWidth() {
  return (trace.last[view.axis] - trace.first[view.axis] + 1) / trace.binCount;
}

/**
 * Shades each lane by how many events of each category it had, the ones that the page leaves out included.
 * @param {Chart} chart
 */
function drawDensity(chart) {
  const first = trace.first[view.axis];
  CATEGORIES.forEach((category, column) => {
    chart.pen.fillStyle = themeColour(category);
    for (const lane of lanes) {
      const { top, height } = lane.bands[category];
      const bins = lane.bins[view.axis].filter((bin) => bin[column + 1] > 0);
      const most = bins.reduce((count, bin) => Math.max(count, bin[column + 1]), 1);
      for (const bin of bins) {
        const left = Math.max(0, chart.xOf(first + bin[0] * binWidth()));
        const right = Math.min(chart.width, chart.xOf(first + (bin[0] + 1) * binWidth()));
        chart.pen.globalAlpha = 0.15 + 0.35 * bin[column + 1] / most;
        chart.pen.fillRect(left, top, Math.max(0, right - left), height);
      }
    }
  });
  chart.pen.globalAlpha = 1;
}

/**
 * The calls, system calls, probes and the like that reach into view, by row and from left to right.
 * @param {Chart} chart
 */
function barsInView(chart) {
  /** @type {Map<number, {event: TraceEvent, left: number, right: number}[]>} */
  const rows = new Map();
  const met = new Set();
  for (const event of view.matching) {
    const extent = event.name === undefined || categoryOf(event) === 'alarm' ? undefined : extentOf(event);
    if (extent !== undefined && extent.to[view.axis] >= view.start && extent.from[view.axis] <= view.end &&
        !met.has(extent)) {
      const bars = rows.get(bandOf(event).top) || [];
      bars.push({ event, left: Math.max(GUTTER, chart.xOf(extent.from[view.axis])),
        right: Math.min(chart.width, chart.xOf(extent.to[view.axis])) });
      rows.set(bandOf(event).top, bars);
      met.add(extent);
    }
  }
  return [...rows.values()].map((bars) => bars.sort((a, b) => a.left - b.left));
}

/**
 * Draws each one's duration, and its name where the next one leaves room.
 * @param {Chart} chart
 */
function drawBars(chart) {
  const ink = themeColour('text');
  for (const bars of barsInView(chart)) {
    const { top, height } = bandOf(bars[0].event);
    const colour = themeColour(categoryOf(bars[0].event));
    chart.pen.fillStyle = colour;
    chart.pen.globalAlpha = 0.3;
    bars.filter((bar) => bar.right - bar.left >= 2).forEach((bar) =>
      chart.pen.fillRect(bar.left, top, bar.right - bar.left, height));
    chart.pen.globalAlpha = 1;
    bars.forEach((bar, index) => {
      const room = (index + 1 < bars.length ? bars[index + 1].left : chart.width) - bar.left - 7;
      if (room >= LEAST_LABEL_ROOM) {
        chart.pen.fillStyle = colour;
        chart.pen.fillRect(Math.round(chart.xOf(extentOf(bar.event).from[view.axis])) - 1, top, 2, height);
        chart.pen.fillStyle = ink;
        chart.write(bar.event.name || '', bar.left + 4, top + height / 2 + 1, room);
      }
    });
  }
}

/** @param {Chart} chart */
function drawTicks(chart) {
  const events = eventsInView(view.matching);
  for (const category of isShaded() && events.length > CROWD ? ['alarm'] : CATEGORIES) {
    /** @type {Map<number, number>} */
    const lastX = new Map();
    chart.pen.fillStyle = themeColour(category);
    for (const event of events.filter((each) => categoryOf(each) === category)) {
      const x = Math.round(chart.xOf(event.at[view.axis]));
      const { top, height } = bandOf(event);
      if (lastX.get(top) !== x) {
        lastX.set(top, x);
        chart.pen.fillRect(x - 1, top, 2, height);
      }
    }
  }
}

/**
 * @param {Chart} chart
 * @param {TraceEvent|undefined} event
 * @param {string} colour
 */
function outline(chart, event, colour) {
  if (event !== undefined) {
    const { top, height } = bandOf(event);
    chart.pen.strokeStyle = themeColour(colour);
    chart.pen.lineWidth = 2;
    chart.pen.strokeRect(Math.round(chart.xOf(event.at[view.axis])) - 4, top - 1, 8, height + 2);
  }
}

/** @param {Chart} chart */
function drawTimeline(chart) {
  chart.clear(lanes.reduce((height, lane) => height + lane.height, 1));
  for (const lane of lanes) {
    chart.pen.fillStyle = themeColour('stripe');
    chart.pen.fillRect(GUTTER, lane.top + 1, chart.width - GUTTER, lane.height - 2);
    chart.label(lane.name, lane.top + lane.height / 2);
  }
  chart.clipToAxis();
  if (isShaded()) {
    drawDensity(chart);
  }
  drawTicks(chart);
  drawBars(chart);
  chart.drawCursor();
  for (const step of view.finding === undefined ? [] : view.finding.steps) {
    outline(chart, eventAt(step.seq), 'alarm');
  }
  outline(chart, view.selected, 'text');
}

/**
 * The lane's nearest event, and how many pixels to the side it lies.
 * @param {Chart} chart
 * @param {number} x
 * @param {number} y
 */
function nearestEvent(chart, x, y) {
  const lane = bisect(lanes, (each) => each.top + each.height > y);
  const inside = barsInView(chart).flat().filter((bar) => bar.left <= x && x <= bar.right).map((bar) => bar.event);
  const bar = inside.find((event) => bandOf(event).top <= y && y <= bandOf(event).top + bandOf(event).height);
  /** @type {{event?: TraceEvent, aside: number}} */
  let nearest = { event: bar, aside: bar === undefined ? Infinity : 0 };
  let least = bar === undefined ? Infinity : REACH;
  for (const event of eventsInView(view.matching).filter((candidate) => candidate.lane === lane)) {
    const { top, height } = bandOf(event);
    const aside = Math.abs(chart.xOf(event.at[view.axis]) - x);
    const distance = Math.hypot(aside, Math.max(0, top - y, y - top - height));
    if (distance < least) {
      least = distance;
      nearest = { event, aside };
    }
  }
  return nearest;
}

/**
 * Between the ticks of a sample lie events that the page lacks, so a click there must not choose a tick.
 * @param {Chart} chart
 * @param {number} x
 * @param {number} y
 */
function clickTimeline(chart, x, y) {
  const { event, aside } = nearestEvent(chart, x, y);
  if (x < GUTTER || !isSample || aside <= REACH) {
    select(x < GUTTER ? undefined : event);
    return;
  }
  const next = bisect(trace.events, (each) => each.at[view.axis] > chart.positionAt(x));
  if (next > 0 && next < trace.events.length && trace.events[next].at[1] - trace.events[next - 1].at[1] > 1) {
    selectStretch(trace.events[next - 1].at[1] + 1, trace.events[next].at[1] - 1);
  }
}

function drawLegend() {
  /** @type {Record<string, string>} */
  const names = { alarm: 'signal, misuse or unseen change', syscall: 'system call' };
  const present = new Set(trace.events.map(categoryOf));
  byId('legend').append(...CATEGORIES.filter((category) => present.has(category)).map((category) =>
    element('span', '', element('i', category), names[category] || category)));
}

function startTimeline() {
  const ruler = new Chart('ruler');
  /** @type {Chart} */
  const chart = new Chart('timeline', (x, y) => clickTimeline(chart, x, y));
  chart.canvas.addEventListener('mousemove', (mouse) => {
    const { event, aside } = nearestEvent(chart, mouse.offsetX, mouse.offsetY);
    chart.canvas.title = event === undefined || aside > REACH ? '' :
      `#${event.at[1]} ${event.kind} ${event.text}\n${whoOf(event)}`;
  });
  drawLegend();
  onChange(['range', 'selection', 'filter', 'finding', 'layout'], () => {
    drawTimeline(chart);
    // A scroll bar narrows the lanes, and the other charts must keep to their scale.
    ruler.canvas.style.width = byId('plot').style.width = `${chart.width}px`;
    drawRuler(ruler);
  });
  onChange(['selection'], () => {
    if (view.selected !== undefined) {
      const lane = lanes[view.selected.lane];
      reveal(byId('lanes'), lane.top, lane.top + lane.height);
    }
  });
}
