// One field's value, along the timeline's axis.
/* global Chart, GUTTER, byId, element, themeColour, formatCount, trace, view, onChange, bisect, selectSeq */
/* exported startPlot */
'use strict';

const PLOT_HEIGHT = 120;
const PLOT_MARGIN = 8;

/**
 * The points in view, and the one before them, whose value holds at the left edge.
 * @param {Plot} plot
 */
function pointsInView(plot) {
  return plot.points.slice(Math.max(0, bisect(plot.points, (point) => point[view.axis] >= view.start) - 1),
    bisect(plot.points, (point) => point[view.axis] > view.end));
}

/** @param {number} value */
function formatValue(value) {
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    // A number this large has lost precision, so printing all its digits would mislead.
    return value.toExponential(6);
  }
  return Number.isInteger(value) ? formatCount(value) : String(Number(value.toPrecision(7)));
}

/**
 * @param {Chart} chart
 * @param {Plot} plot
 */
function drawPlot(chart, plot) {
  chart.clear(PLOT_HEIGHT);
  byId('plot-note').textContent = plot.stride > 1 ?
    `aggregated: each step spans ${formatCount(plot.stride)} changes, shaded from least to most` : '';
  const points = pointsInView(plot);
  if (points.length === 0) {
    chart.label('no value yet', PLOT_HEIGHT / 2);
    return;
  }
  const least = points.reduce((value, point) => Math.min(value, point[2]), Infinity);
  const most = points.reduce((value, point) => Math.max(value, point[3]), -Infinity);
  /** @param {number} value */
  const yOf = (value) => PLOT_MARGIN + (PLOT_HEIGHT - 2 * PLOT_MARGIN) *
    (most === least ? 0.5 : (most - value) / (most - least));
  for (const value of new Set([least, most])) {
    chart.label(formatValue(value), yOf(value));
    chart.pen.fillStyle = themeColour('line');
    chart.pen.fillRect(GUTTER, Math.round(yOf(value)), chart.width - GUTTER, 1);
  }
  chart.clipToAxis();
  chart.pen.strokeStyle = chart.pen.fillStyle = themeColour('write');
  chart.pen.lineWidth = 1.5;
  chart.pen.globalAlpha = 0.25;
  chart.pen.beginPath();
  points.forEach((point, index) => {
    const left = Math.max(0, chart.xOf(point[view.axis]));
    const right = index + 1 < points.length ? chart.xOf(points[index + 1][view.axis]) : chart.width;
    chart.pen.fillRect(left, yOf(point[3]), Math.max(1, right - left), yOf(point[2]) - yOf(point[3]));
    chart.pen.lineTo(left, yOf(point[4]));
    chart.pen.lineTo(right, yOf(point[4]));
  });
  chart.pen.globalAlpha = 1;
  chart.pen.stroke();
  chart.drawCursor();
}

function startPlot() {
  byId('plot-section').hidden = trace.plots.length === 0;
  if (trace.plots.length === 0) {
    return;
  }
  const chooser = /** @type {HTMLSelectElement} */ (byId('plot-field'));
  chooser.append(...trace.plots.map((plot) => element('option', '', plot.name)));
  if (trace.morePlots) {
    chooser.append(Object.assign(element('option', '', 'for others, export with --field'), { disabled: true }));
  }
  const changes = trace.plots.map((plot) => plot.points.length * plot.stride);
  chooser.selectedIndex = changes.indexOf(Math.max(...changes));
  /** @type {Chart} */
  const chart = new Chart('plot', (x) => {
    const points = trace.plots[chooser.selectedIndex].points;
    const next = bisect(points, (point) => point[view.axis] > chart.positionAt(x + 3));
    selectSeq(points[Math.max(0, next - 1)][1]);
  });
  const redraw = () => drawPlot(chart, trace.plots[chooser.selectedIndex]);
  chooser.addEventListener('change', redraw);
  onChange(['selection'], () => {
    const selected = view.selected;
    const index = trace.plots.findIndex((plot) => selected !== undefined && plot.name === selected.fields[0]);
    chooser.selectedIndex = index < 0 ? chooser.selectedIndex : index;
  });
  onChange(['range', 'selection'], redraw);
}
