// The score over time. dygraphs only ever holds the rows in view, thinned to a few per pixel.

const SCORE_BUCKETS = 1200;
const FEWEST_ROWS_SHOWN = 16;
const FEWEST_MARGIN_ROWS = 90;
const EVENT_COLOUR = '#fce3c8';
const CHOSEN_COLOUR = '#fac79f';

class ScoreChart {
  /**
   * @param {!Report} report
   * @param {function(number)} choose Called with the index of a clicked event.
   */
  constructor(report, choose) {
    const {timeline, threshold, scores} = report;
    this.report = report;
    this.chosen = -1;
    this.onShow = () => {};
    this.whole = this.range = [timeline.x(0), timeline.x(timeline.rows - 1)];

    let [least, most] = [threshold > 0 ? threshold / 2 : 0.5, 0];
    for (const score of scores) {
      if (score > 0 && score < least) least = score;
      if (score > most) most = score;
    }
    this.logFloor = Math.max(least, threshold / 1000);
    // One huge event would otherwise flatten the threshold and all the other events.
    byId('log').checked = threshold > 0 && most > 30 * threshold;

    const {file, ...scale} = this.view();
    this.chart = new Dygraph(byId('score-chart'), file, {
      ...this.options(byId('score-readout')),
      ...scale,
      underlayCallback: (context, area, chart) => {
        this.shadeEvents(context, chart);
        shadeIncidents(context, chart, report);
      },
      clickCallback: (click) => this.clickAt(this.chart.eventToDomCoords(click)[0], choose),
    });
    byId('log').onchange = () => this.show(this.range);
    byId('zoom-in').onclick = () => this.zoom(1 / 3);
    byId('zoom-out').onclick = () => this.zoom(3);
    byId('reset').onclick = () => this.show(this.whole);
    this.describe();
  }

  /** dygraphs' options for a chart of a score and its threshold that zooms and pans this one. */
  options(readout) {
    // Without dygraphs' touch handlers, a finger on the chart still scrolls the page.
    const {mousedown, willDestroyContextMyself} = Dygraph.defaultInteractionModel;
    return {
      ...chartOptions(this.report.timeline, readout, (y) => formatNumber(y, 4)),
      labels: ['time', 'score', 'threshold'],
      series: {threshold: {color: '#b8322a', strokePattern: [6, 4], highlightCircleSize: 0}},
      interactionModel:
          {mousedown, willDestroyContextMyself, dblclick: () => this.show(this.whole)},
      drawCallback: (chart) => queueMicrotask(() => this.follow(chart)),
    };
  }

  /** The rows in view and one more on each side, so that the line reaches the edges. */
  rowsInView() {
    const [first, last] = this.range.map((x) => this.report.timeline.rowAt(x));
    return [Math.max(0, first - 1), last];
  }

  /**
   * Each bucket of time keeps its lowest and highest score, so no peak vanishes.
   * @return {number[][]} Points of x and score, which is NaN to break the line.
   */
  thinned(scores = this.report.scores) {
    const {timeline} = this.report;
    const [first, last] = this.rowsInView();
    const width = (this.range[1] - this.range[0]) / SCORE_BUCKETS;
    const points = [];
    for (let row = first; row <= last;) {
      if (timeline.followsOutage(row)) points.push([timeline.x(row) - timeline.unitX / 2, NaN]);
      const end = Math.min(last, timeline.rowAt(timeline.x(row) + width) - 1);
      let [low, high] = [row, row];
      for (++row; row <= end; ++row) {
        if (Number.isNaN(scores[low]) || scores[row] < scores[low]) low = row;
        if (Number.isNaN(scores[high]) || scores[row] > scores[high]) high = row;
      }
      for (const kept of new Set([Math.min(low, high), Math.max(low, high)])) {
        points.push([timeline.x(kept), scores[kept]]);
      }
    }
    return points;
  }

  /** dygraphs' options for the current range and scale. */
  view() {
    const {threshold} = this.report;
    const logscale = byId('log').checked;
    const floor = logscale ? this.logFloor : 0;
    const file = this.thinned().map(([x, score]) => [x, Math.max(score, floor), threshold]);
    const top = file.reduce((most, [, score]) => score > most ? score : most, threshold) || 1;
    // The headroom is for the events' numbers.
    const ceiling = logscale ? top * (top / floor) ** 0.12 : top * 1.12;
    return {file, logscale, dateWindow: this.range, valueRange: [floor, ceiling]};
  }

  /** Shows a range of x, moved and widened as far as it must be to hold some rows. */
  show([from, to]) {
    const {timeline} = this.report;
    const [start, end] = this.whole;
    const narrowest =
        FEWEST_ROWS_SHOWN * (1000 * timeline.stepSeconds || (end - start) / timeline.rows);
    const width = Math.max(to - from, narrowest);
    const left = Math.max(start, Math.min((from + to - width) / 2, end - width));
    this.range = width >= end - start ? this.whole : [left, left + width];
    this.chart.updateOptions(this.view());
    this.onShow();
    this.describe();
  }

  /** Catches up after dygraphs has zoomed or panned. */
  follow(chart) {
    const range = chart.xAxisRange();
    if (range.some((x, side) => x !== this.range[side])) this.show(range);
  }

  zoom(factor) {
    const [from, to] = this.range;
    const growth = (to - from) * (factor - 1) / 2;
    this.show([from - growth, to + growth]);
  }

  showEvent({start, end}) {
    const {timeline, span} = this.report;
    const margin = Math.max(FEWEST_MARGIN_ROWS, 2 * span, end - start);
    const rows = [Math.max(0, start - margin), Math.min(timeline.rows - 1, end + margin)];
    this.show(rows.map((row) => timeline.x(row)));
  }

  mark(index) {
    this.chosen = index;
    this.chart.updateOptions({});
  }

  describe() {
    const {timeline} = this.report;
    setText('shown', `Showing ${timeline.period(...this.range.map((x) => timeline.rowAt(x)))}`);
    byId('reset').disabled = byId('zoom-out').disabled = this.range === this.whole;
  }

  eventsInView(chart) {
    return inView(chart, this.report.timeline, this.report.events);
  }

  shadeEvents(context, chart) {
    const events = this.eventsInView(chart);
    context.save();
    // Events that share a pixel must not hide the chosen one, or a number.
    context.globalCompositeOperation = 'darken';
    context.font = '11px system-ui, sans-serif';
    context.textAlign = 'center';
    let free = 0;
    for (const event of events) {
      const chosen = event.index === this.chosen;
      const middle = shadeEvent(
          context, chart, this.report.timeline, event, chosen ? CHOSEN_COLOUR : EVENT_COLOUR);
      if (events.length > 60 ? !chosen : middle < free) continue;
      context.fillStyle = '#7a3d00';
      context.fillText(event.index + 1, middle, 11);
      free = middle + context.measureText(event.index + 1).width + 6;
    }
    context.restore();
  }

  clickAt(pixel, choose) {
    const at = (row) => this.chart.toDomXCoord(this.report.timeline.x(row));
    let [nearest, reach] = [null, 12];
    for (const event of this.eventsInView(this.chart)) {
      const distance = Math.max(at(event.start) - pixel, pixel - at(event.end));
      if (distance < reach) [nearest, reach] = [event, distance];
    }
    if (nearest) choose(nearest.index);
  }
}
