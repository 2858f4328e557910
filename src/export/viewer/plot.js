// One field's value, along the timeline's axis. It follows the chosen event's object and field.
/* global byId, element, themeColour, formatCount, trace, bisect, eventAt, view, onChange, selectSeq, choosePlot */
/* global touches, zoomTo, Chart, GUTTER */
/* exported startPlot */
'use strict';

const PLOT_HEIGHT = 96;
const PLOT_MARGIN = 8;
const PLOT_REACH = 5;
/** The chooser lists the plots of the chosen object, and this many of the busiest others. */
const OTHER_PLOTS = 200;

/**
 * A point's least and greatest value, each with the event that gave it.
 * @param {PlotPoint} point
 */
function extremesOf([, seq, last, leastSeq = seq, least = last, mostSeq = seq, most = last]) {
  return [{ seq: leastSeq, value: least }, { seq: mostSeq, value: most }];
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
 * The steps in view, with the one before them, whose value holds at the left edge.
 * @param {Chart} chart
 * @param {Plot} plot
 */
function stepsInView(chart, plot) {
  /** @param {PlotPoint} point */
  const positionOf = (point) => point[view.axis === 0 ? 0 : 1];
  const points = plot.points.slice(Math.max(0, bisect(plot.points, (point) => positionOf(point) >= view.start) - 1),
    bisect(plot.points, (point) => positionOf(point) > view.end));
  const values = points.flatMap(extremesOf).map((extreme) => extreme.value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  /** @param {number} value */
  const yOf = (value) => PLOT_MARGIN + (PLOT_HEIGHT - 2 * PLOT_MARGIN) *
    (most === least ? 0.5 : (most - value) / (most - least));
  const freed = eventAt(trace.objects[plot.object].freed || 0);
  const lastRight = freed === undefined ? chart.width : chart.xOf(freed.at[view.axis]);
  const steps = points.map((point, index) => {
    const left = Math.max(0, chart.xOf(positionOf(point)));
    const right = index + 1 < points.length ? chart.xOf(positionOf(points[index + 1])) : lastRight;
    return { point, left, right: Math.min(chart.width, Math.max(left + 2, right)) };
  });
  return { steps, least, most, yOf };
}

/**
 * @param {Chart} chart
 * @param {Plot} plot
 */
function drawPlot(chart, plot) {
  const { steps, least, most, yOf } = stepsInView(chart, plot);
  if (steps.length === 0) {
    chart.label('no value yet', PLOT_HEIGHT / 2);
    return;
  }
  for (const value of new Set([least, most])) {
    chart.label(formatValue(value), yOf(value));
    chart.pen.fillStyle = themeColour('line');
    chart.pen.fillRect(GUTTER, Math.round(yOf(value)), chart.width - GUTTER, 1);
  }
  chart.clipToAxis();
  chart.pen.strokeStyle = chart.pen.fillStyle = themeColour('write');
  chart.pen.lineWidth = 1.5;
  const shading = new Path2D();
  chart.pen.beginPath();
  steps.forEach(({ point, left, right }, index) => {
    const [low, high] = extremesOf(point).map((extreme) => yOf(extreme.value));
    shading.rect(left, high, right - left, low - high);
    chart.pen.lineTo(left, yOf(point[2]));
    chart.pen.lineTo(index + 1 < steps.length ? steps[index + 1].left : right, yOf(point[2]));
  });
  chart.pen.stroke();
  chart.pen.globalAlpha = 0.4;
  chart.pen.fill(shading);
  chart.pen.globalAlpha = 1;
  chart.drawCursor();
}

/**
 * The event that gave the value nearest to a click.
 * @param {Chart} chart
 * @param {Plot} plot
 * @param {number} x
 * @param {number} y
 */
function seqInPlot(chart, plot, x, y) {
  const { steps, yOf } = stepsInView(chart, plot);
  const near = steps.filter(({ left, right }) => left - PLOT_REACH <= x && x <= right + PLOT_REACH);
  const candidates = near.flatMap(({ point, left, right }) => extremesOf(point).map(({ seq, value }) =>
    ({ seq, distance: Math.hypot(Math.max(0, left - x, x - right), yOf(value) - y) })));
  return candidates.sort((a, b) => a.distance - b.distance).map((candidate) => candidate.seq)[0];
}

/**
 * Of the plots of the event's object, the one that says most about the event.
 * @param {Plot[]} plots the busiest first
 * @param {TraceEvent} event
 * @param {Plot|undefined} shown
 */
function plotOfEvent(plots, event, shown) {
  const touched = plots.filter((plot) => touches(event, plot.bytes));
  const changed = touched.filter((plot) => plot.points.some((point) => point[1] === event.at[1]));
  const best = [changed, touched, plots].find((some) => some.length > 0) || [];
  return best.find((plot) => shown !== undefined && String(plot.bytes) === String(shown.bytes)) || best[0];
}

function startPlot() {
  byId('plot-section').hidden = trace.plots.every((plot) => plot.points.length === 1);
  if (byId('plot-section').hidden) {
    return;
  }
  const chooser = /** @type {HTMLSelectElement} */ (byId('plot-field'));
  const busiest = [...trace.plots].sort((a, b) => b.points.length * b.stride - a.points.length * a.stride);
  /** @type {Plot|undefined} */
  let followed = busiest[0];
  /** @type {Plot[]} */
  let listed = [];
  const shown = () => view.plot || followed;
  /** @type {Chart} */
  const chart = new Chart('plot', (x, y) => {
    const plot = shown();
    const seq = plot === undefined || x < GUTTER ? undefined : seqInPlot(chart, plot, x, y);
    if (seq !== undefined) {
      selectSeq(seq);
      choosePlot(shown() === plot ? undefined : plot);
    }
  });
  const redraw = () => {
    const plot = shown();
    chart.clear(PLOT_HEIGHT);
    byId('plot-note').textContent = plot === undefined ? 'The chosen object has no number to plot.' :
      `of ${trace.objects[plot.object].name}${plot.stride === 1 ? '' :
        `; each step spans ${formatCount(plot.stride)} changes, shaded from least to most`}`;
    if (plot !== undefined) {
      drawPlot(chart, plot);
    }
  };
  const fillChooser = () => {
    const plot = shown();
    listed = [...new Set([...trace.plots.filter((each) => plot !== undefined && each.object === plot.object),
      ...busiest.slice(0, OTHER_PLOTS)])];
    chooser.replaceChildren(...listed.map((each) => element('option', '', each.name)));
    if (trace.morePlots) {
      chooser.append(Object.assign(element('option', '', 'the page has no room for more'), { disabled: true }));
    }
    chooser.selectedIndex = plot === undefined ? -1 : listed.indexOf(plot);
  };
  byId('plot-fit').addEventListener('click', () => {
    const plot = shown();
    if (plot !== undefined) {
      zoomTo(plot.points.map(([time, seq]) => [time, seq]));
    }
  });
  chooser.addEventListener('change', () => choosePlot(listed[chooser.selectedIndex]));
  onChange(['plot'], () => {
    followed = shown();
  });
  onChange(['selection'], () => {
    const event = view.selected;
    if (event !== undefined && event.object !== undefined) {
      followed = plotOfEvent(busiest.filter((plot) => plot.object === event.object), event, followed);
    }
  });
  onChange(['selection', 'plot'], fillChooser);
  onChange(['range', 'selection', 'plot', 'layout'], redraw);
}
