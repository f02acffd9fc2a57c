// A dygraphs chart that follows the theme and its holder's size.

import {withAttributes} from './dom.js';
import {formatAt} from './format.js';
import {legendKey, spread} from './widgets.js';

/**
 * @typedef {{name: string, colour: string, dashed: (boolean|undefined)}} Series
 *     The colour is a variable of theme.css, without its dashes.
 * @typedef {Object} Drawing
 * @property {Array<Array<?number>>} points Each is an x, then a value for each series.
 * @property {boolean=} dated Whether x counts milliseconds.
 * @property {number=} digits For the values.
 * @property {number[]=} band The normal range.
 * @property {number[][]=} expected In place of that, as `drawExpected` takes it.
 * @property {number[][]=} spans Ranges of x to shade as incidents.
 * @property {Object=} options More for dygraphs. One that was given once must be given again.
 */

function colourOf(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A plotter for dygraphs. In a stack, each later series covers the foot of the one before. */
function drawBars({drawingContext: context, points, dygraph, color}) {
  const floor = dygraph.toDomYCoord(0);
  const width = Math.max(1, 0.75 * dygraph.getArea().w / points.length);
  context.fillStyle = color;
  for (const {canvasx, canvasy} of points) {
    context.fillRect(canvasx - width / 2, canvasy, width, floor - canvasy);
  }
}

export class Chart {
  /**
   * @param {!View} view
   * @param {{label: string, series: Series[], size: (string|undefined),
   *     ifEmpty: (string|undefined), zooms: (boolean|undefined),
   *     nameX: (function(number): string|undefined)}} plan `size` is small or medium.
   */
  constructor(view, {label, series, size = '', ifEmpty = 'No rows yet.', zooms, nameX}) {
    Object.assign(this, {series, zooms, nameX});
    this.canvas = withAttributes(element('div', 'canvas'), {role: 'img', 'aria-label': label});
    this.empty = withAttributes(element('p', 'empty', ifEmpty), {hidden: true});
    this.readout = element('p', 'readout hint');
    const plot = element('div', 'plot', this.canvas, this.empty);
    const keys = series.length > 1 ? series.map(({name, colour}) => legendKey(name, colour)) : [];
    this.node = element('div', size, plot, spread(this.readout, ...keys));
    this.redraw = () => this.drawing && this.draw(this.drawing);
    this.observer = new ResizeObserver(this.redraw);
    this.observer.observe(plot);
    addEventListener('themechange', this.redraw);
    view.onLeave(() => this.destroy());
  }

  destroy() {
    this.observer.disconnect();
    removeEventListener('themechange', this.redraw);
    this.clear();
    this.destroyed = true;
  }

  clear() {
    this.graph?.destroy();
    this.graph = null;
  }

  /** @param {!Drawing} drawing */
  draw(drawing) {
    if (this.destroyed) return;
    if (drawing.dated !== this.drawing?.dated) this.clear();
    this.drawing = drawing;
    const {points, dated} = drawing;
    this.empty.hidden = points.some(([, value]) => Number.isFinite(value));
    if (!this.empty.hidden) return this.clear();
    const {clientWidth: width, clientHeight: height} = this.canvas.parentNode;
    if (width === 0) return;
    const file =
        points.map(([x, ...values]) => [dated ? new Date(x) : x, ...values.map((y) => y ?? NaN)]);
    if (this.graph) {
      this.graph.updateOptions({...this.options(), file});
    } else {
      this.graph = new Dygraph(this.canvas, file, {...this.options(), width, height});
    }
    if (width !== this.canvas.clientWidth) this.graph.resize(width, height);
  }

  /**
   * Draws a stack of bars for each of the trends' buckets.
   * @param {function(!Object): number[]} countsOf
   */
  drawCounts(buckets, seconds, countsOf) {
    const most = Math.max(1, ...buckets.map((bucket) => d3.sum(countsOf(bucket))));
    this.draw({
      dated: true,
      points: buckets.map((bucket) => [bucket.at, ...countsOf(bucket)]),
      options: {
        plotter: drawBars,
        stackedGraph: true,
        highlightCircleSize: 0,
        valueRange: [0, 1.15 * most],
        dateWindow: [buckets[0]?.at - 500 * seconds, buckets.at(-1)?.at + 500 * seconds],
      },
    });
  }

  /** dygraphs writes labels and legends as markup, so it is never given a name. */
  options() {
    const {dated, digits = 4, options} = this.drawing;
    const styles = this.series.map(({colour, dashed}, i) => {
      const line = dashed ? {strokePattern: [6, 4], highlightCircleSize: 0, drawPoints: false} : {};
      return [`y${i}`, {color: colourOf(colour), ...line}];
    });
    // Without dygraphs' touch handlers, a finger on the chart still scrolls the page.
    const {mousedown, dblclick, willDestroyContextMyself} = Dygraph.defaultInteractionModel;
    const numbers = {axisLabelFormatter: (x) => this.nameX && x % 1 ? '' : formatNumber(x, 15)};
    const formatY = (y) => options?.plotter && y % 1 ? '' : formatNumber(y, digits);
    const longest =
        Math.max(4, ...(options?.valueRange ?? []).map((y) => formatNumber(y, digits).length));
    return {
      labels: ['x', ...styles.map(([label]) => label)],
      series: Object.fromEntries(styles),
      legend: 'never',
      labelsUTC: true,
      strokeWidth: 1.4,
      axisLabelFontSize: 11,
      axisLineColor: colourOf('edge'),
      gridLineColor: colourOf('edge'),
      rightGap: 8,
      xAxisHeight: 22,
      interactionModel: this.zooms ? {mousedown, dblclick, willDestroyContextMyself} : {},
      axes: {
        x: {drawGrid: false, pixelsPerLabel: 70, axisLabelWidth: 76, ...(dated ? {} : numbers)},
        y: {
          axisLabelWidth: Math.max(42, 7 * longest),
          pixelsPerLabel: 22,
          axisLabelFormatter: formatY
        },
      },
      highlightCallback: (event, x, points, row) => this.describe(row),
      unhighlightCallback: () => this.readout.replaceChildren(),
      underlayCallback: (context, area, graph) => this.shade(context, area, graph),
      ...options,
    };
  }

  describe(row) {
    const {points, dated, digits = 4} = this.drawing;
    const [x, ...values] = points[row];
    const parts = this.series.flatMap(({name, dashed}, i) => {
      if (dashed || !Number.isFinite(values[i])) return [];
      return `${name.toLowerCase()} ${formatNumber(values[i], digits)}`.trim();
    });
    const place = this.nameX?.(x) ?? formatAt(x, dated);
    this.readout.textContent = parts.length ? `${place}: ${parts.join(', ')}` : '';
  }

  shade(context, area, graph) {
    const {band, expected, spans = []} = this.drawing;
    if (expected) {
      const colours = {band: colourOf('normal-band'), line: colourOf('good')};
      drawExpected(context, graph, expected, colours);
    } else if (band) {
      const [bottom, top] = band.map((value) => graph.toDomYCoord(value));
      context.fillStyle = colourOf('normal-band');
      context.fillRect(area.x, top - 1, area.w, bottom - top + 2);
    }
    // One path, so that incidents which overlap do not hide the band.
    context.beginPath();
    for (const span of spans) {
      const [start, end] = span.map((x) => graph.toDomXCoord(x));
      const [left, right] = [Math.max(area.x, start - 1), Math.min(area.x + area.w, end + 1)];
      if (right > left) context.rect(left, area.y, right - left, area.h);
    }
    context.fillStyle = colourOf('incident-band');
    context.fill();
  }
}
