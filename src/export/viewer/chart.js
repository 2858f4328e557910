// A canvas along the shared horizontal axis, which the mouse zooms and pans.
/* global byId, themeColour, bisect, view, zoom, pan */
/* exported Chart, GUTTER, eventsInView */
'use strict';

/** Room for labels, left of the axis. */
const GUTTER = 120;

/** @param {TraceEvent[]} events in order */
function eventsInView(events) {
  return events.slice(bisect(events, (event) => event.at[view.axis] >= view.start),
    bisect(events, (event) => event.at[view.axis] > view.end));
}

class Chart {
  /**
   * @param {string} id
   * @param {(x: number, y: number) => void} [onClick]
   */
  constructor(id, onClick = () => {}) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    this.width = 0;
    this.height = 0;
    this.canvas.addEventListener('wheel', (wheel) => {
      // Over the labels, the wheel scrolls as usual.
      if (wheel.offsetX > GUTTER) {
        wheel.preventDefault();
        zoom(1.25 ** Math.sign(wheel.deltaY), this.positionAt(wheel.offsetX));
      }
    }, { passive: false });
    this.followDrags(onClick);
  }

  /** @param {(x: number, y: number) => void} onClick */
  followDrags(onClick) {
    let lastX = 0;
    let travelled = 0;
    this.canvas.addEventListener('pointerdown', (pointer) => {
      this.canvas.setPointerCapture(pointer.pointerId);
      lastX = pointer.offsetX;
      travelled = 0;
    });
    this.canvas.addEventListener('pointermove', (pointer) => {
      if (this.canvas.hasPointerCapture(pointer.pointerId)) {
        travelled += Math.abs(pointer.offsetX - lastX);
        pan(this.positionAt(lastX) - this.positionAt(pointer.offsetX));
        lastX = pointer.offsetX;
      }
    });
    this.canvas.addEventListener('click', (click) => {
      if (travelled < 4) {
        onClick(click.offsetX, click.offsetY);
      }
    });
  }

  /** @param {number} height */
  clear(height) {
    this.canvas.style.height = `${height}px`;
    this.width = this.canvas.clientWidth;
    this.height = height;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = '11px system-ui, sans-serif';
    this.pen.textBaseline = 'middle';
  }

  /** @param {number} position */
  xOf(position) {
    return GUTTER + (position - view.start) / (view.end - view.start) * (this.width - GUTTER);
  }

  /** @param {number} x */
  positionAt(x) {
    return view.start + (x - GUTTER) / (this.width - GUTTER) * (view.end - view.start);
  }

  /**
   * @param {string} text
   * @param {number} y
   */
  label(text, y) {
    this.pen.fillStyle = themeColour('dim');
    this.write(text, 2, y, GUTTER - 8);
  }

  /**
   * Draws as much of the text as there is room for.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  write(text, x, y, room) {
    const fitting = Math.floor(text.length * room / this.pen.measureText(text).width);
    this.pen.fillText(fitting >= text.length ? text : `${text.slice(0, Math.max(1, fitting - 1))}…`, x, y, room);
  }

  /** Clips later drawing, so that it does not cover the labels. */
  clipToAxis() {
    this.pen.beginPath();
    this.pen.rect(GUTTER, 0, this.width - GUTTER, this.height);
    this.pen.clip();
  }

  drawCursor() {
    if (view.selected !== undefined) {
      this.pen.fillStyle = themeColour('text');
      this.pen.globalAlpha = 0.5;
      this.pen.fillRect(Math.round(this.xOf(view.selected.at[view.axis])), 0, 1, this.height);
      this.pen.globalAlpha = 1;
    }
  }
}
