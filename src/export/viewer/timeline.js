// A lane for each thread: reads below, writes above them, everything else on top.
/* global Chart, GUTTER, eventsInView, trace, view, aggregated, onChange, select, categoryOf */
/* global themeColour, formatCount, formatTime */
/* exported startTimeline */
'use strict';

const LANE_HEIGHT = 34;

/**
 * Each category's top and height in a lane, in the order of a bin's counts.
 * @type {Record<string, [number, number]>}
 */
const BANDS = { read: [21, 10], write: [10, 10], alarm: [3, 28], other: [3, 6] };

/** @param {Chart} ruler */
function drawRuler(ruler) {
  ruler.clear(20);
  ruler.label(view.axis === 0 ? 'time' : 'seq', 8);
  const rough = Math.max(1, (view.end - view.start) * 110 / Math.max(110, ruler.width - GUTTER));
  const decade = 10 ** Math.floor(Math.log10(rough));
  const spacing = decade * ([1, 2, 5].find((multiple) => multiple * decade >= rough) || 10);
  for (let tick = Math.max(0, Math.ceil(view.start / spacing)) * spacing; tick <= view.end; tick += spacing) {
    const x = Math.round(ruler.xOf(tick));
    ruler.pen.fillRect(x, 2, 1, 18);
    ruler.pen.fillText(view.axis === 0 ? formatTime(tick, spacing) : formatCount(tick), x + 4, 8);
  }
}

/**
 * Shades each lane by how many events of each category it had, the ones that the page leaves out included.
 * @param {Chart} chart
 */
function drawDensity(chart) {
  const first = trace.first[view.axis];
  const binWidth = (trace.last[view.axis] - first + 1) / trace.binCount;
  Object.entries(BANDS).forEach(([category, [top, height]], column) => {
    chart.pen.fillStyle = themeColour(category);
    trace.lanes.forEach((lane, index) => {
      const bins = lane.bins[view.axis].filter((bin) => bin[column + 1] > 0);
      const most = bins.reduce((count, bin) => Math.max(count, bin[column + 1]), 1);
      for (const bin of bins) {
        const left = chart.xOf(first + bin[0] * binWidth);
        const right = chart.xOf(first + (bin[0] + 1) * binWidth);
        chart.pen.globalAlpha = 0.15 + 0.35 * bin[column + 1] / most;
        chart.pen.fillRect(left, index * LANE_HEIGHT + top, Math.max(1, right - left), height);
      }
    });
  });
  chart.pen.globalAlpha = 1;
}

/** @param {Chart} chart */
function drawDurations(chart) {
  chart.pen.fillStyle = themeColour('other');
  chart.pen.globalAlpha = 0.3;
  for (const event of view.matching) {
    if (event.duration !== undefined) {
      const start = event.at[0] - (event.kind === 'return' || event.late ? event.duration : 0);
      const left = Math.max(GUTTER, chart.xOf(start));
      const right = Math.min(chart.width, chart.xOf(start + event.duration));
      if (right - left >= 2) {
        chart.pen.fillRect(left, event.lane * LANE_HEIGHT + BANDS.other[0], right - left, BANDS.other[1]);
      }
    }
  }
  chart.pen.globalAlpha = 1;
}

/** @param {Chart} chart */
function drawEvents(chart) {
  const events = eventsInView(view.matching);
  // Among thousands of samples, the shading says more than a solid bar would.
  const crowded = aggregated && view.matching.length === trace.events.length && events.length > 2000;
  for (const [category, [top, height]] of Object.entries(BANDS)) {
    const lastX = trace.lanes.map(() => -1);
    chart.pen.fillStyle = themeColour(category);
    for (const event of crowded && category !== 'alarm' ? [] : events) {
      const x = Math.round(chart.xOf(event.at[view.axis]));
      if (categoryOf(event) === category && lastX[event.lane] !== x) {
        lastX[event.lane] = x;
        chart.pen.fillRect(x - 1, event.lane * LANE_HEIGHT + top, 2, height);
      }
    }
  }
}

/** @param {Chart} chart */
function drawTimeline(chart) {
  chart.clear(Math.max(1, trace.lanes.length) * LANE_HEIGHT);
  trace.lanes.forEach((lane, index) => {
    chart.pen.fillStyle = themeColour('stripe');
    chart.pen.fillRect(GUTTER, index * LANE_HEIGHT + 1, chart.width - GUTTER, LANE_HEIGHT - 2);
    chart.label(lane.name, (index + 0.5) * LANE_HEIGHT);
  });
  chart.clipToAxis();
  if (aggregated && view.matching.length === trace.events.length) {
    drawDensity(chart);
  }
  if (view.axis === 0) {
    drawDurations(chart);
  }
  drawEvents(chart);
  chart.drawCursor();
  if (view.selected !== undefined) {
    const [top, height] = BANDS[categoryOf(view.selected)];
    const x = Math.round(chart.xOf(view.selected.at[view.axis]));
    chart.pen.strokeStyle = themeColour('text');
    chart.pen.strokeRect(x - 3.5, view.selected.lane * LANE_HEIGHT + top - 1.5, 8, height + 3);
  }
}

/**
 * @param {Chart} chart
 * @param {number} x
 * @param {number} y
 */
function nearestEvent(chart, x, y) {
  const lane = Math.floor(y / LANE_HEIGHT);
  let nearest;
  let least = Infinity;
  for (const event of eventsInView(view.matching).filter((candidate) => candidate.lane === lane)) {
    const [top, height] = BANDS[categoryOf(event)];
    const distance = Math.hypot(chart.xOf(event.at[view.axis]) - x, top + height / 2 - y % LANE_HEIGHT);
    if (distance < least) {
      least = distance;
      nearest = event;
    }
  }
  return nearest;
}

function startTimeline() {
  const ruler = new Chart('ruler');
  /** @type {Chart} */
  const chart = new Chart('timeline', (x, y) => select(nearestEvent(chart, x, y)));
  onChange(['range', 'selection', 'filter'], () => {
    drawTimeline(chart);
    // A scroll bar narrows the lanes, and the ruler must keep to their scale.
    ruler.canvas.style.width = `${chart.width}px`;
    drawRuler(ruler);
  });
}
