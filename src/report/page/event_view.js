// The chosen event: who is blamed, and the evidence.

/**
 * @typedef {{signal: number, normal: number[], offsets: number[], values: Array<?number>}} Trace
 *     Offsets count rows from the detail's first.
 * @typedef {{unit: number, levels: string}} HeatMap Each cell is `unit` times a 16-bit level.
 * @typedef {Object} Detail
 * @property {number} firstRow
 * @property {number} lastRow
 * @property {Trace[]} traces
 * @property {number[]=} mapped The signals in the heat maps, which only MSCRED has.
 * @property {HeatMap[]} observed One for each scale, like the next two.
 * @property {HeatMap[]} rebuilt
 * @property {HeatMap[]} residual
 */

class EventView {
  /** @param {!Report} report */
  constructor(report) {
    this.report = report;
    this.heatMaps = new HeatMaps(report);
    this.charts = [];
  }

  /** @param {!AlarmEvent} event */
  show(event) {
    const {timeline, signals, threshold} = this.report;
    setText('event-title', `Event ${event.index + 1}: ${timeline.period(event.start, event.end)}`);
    setText(
        'event-summary',
        `It lasted ${timeline.length(event.start, event.end)}. The score peaked at ` +
            `${timeline.format(event.peak)}, reaching ${formatNumber(event.score)} against a ` +
            `threshold of ${formatNumber(threshold)}.`);
    setText('event-blame', event.summary);
    byId('blame').replaceChildren(...event.blame.flatMap(([signal, share, observed, expected]) => {
      const fill = element('span', 'fill');
      fill.style.width = `${100 * share}%`;
      const digits = traceDigits({values: [observed], normal: [expected]});
      const amount = (value) => this.withUnit(formatNumber(value, digits), signal);
      const read = observed === null ? 'no reading' : `read ${amount(observed)}`;
      const reading = `${read}, expected ${amount(expected)}` +
          (signal === event.firstMover ? '; moved first' : '');
      return [
        element('span', '', signals[signal]), element('span', 'share', formatShare(share)), fill,
        element('span', 'reading hint', reading)
      ];
    }));
    byId('relations').hidden = event.pairs.length === 0;
    byId('pairs').replaceChildren(...event.pairs.map(([first, second, residual]) => {
      const unit = this.report.countAbove ? '' : ' standard deviations';
      const size =
          `${formatNumber(Math.abs(residual))}${unit} too ${residual < 0 ? 'low' : 'high'}`;
      const names = `${signals[first]} and ${signals[second]} `;
      return element('li', '', names, element('span', 'hint', size));
    }));

    for (const chart of this.charts.splice(0)) chart.destroy();
    byId('traces').replaceChildren();
    byId('no-detail').hidden = Boolean(event.detail);
    byId('detail').hidden = !event.detail;
    if (!event.detail) return;
    // A chart takes its size when it is made, so the grid must be complete by then.
    const figures = event.detail.traces.map((trace) => this.traceFigure(trace));
    byId('traces').append(...figures);
    this.charts = event.detail.traces.map((trace, i) => this.traceChart(figures[i], event, trace));
    byId('maps').hidden = !event.detail.mapped;
    if (event.detail.mapped) this.heatMaps.show(event.detail);
  }

  withUnit(text, signal) {
    return `${text} ${this.report.units[signal]}`.trimEnd();
  }

  /** @param {!Trace} trace */
  traceFigure(trace) {
    const [low, high] = trace.normal.map((value) => formatNumber(value, traceDigits(trace)));
    const range = low === high ? low : `${low} to ${high}`;
    const normal = ` normally ${this.withUnit(range, trace.signal)}`;
    const name = element('b', '', this.report.signals[trace.signal]);
    const caption = element('figcaption', '', name, element('span', 'hint', normal));
    return element('figure', '', caption, element('div', 'trace'), element('p', 'hint'));
  }

  /** @param {!Trace} trace */
  traceChart(figure, event, trace) {
    const {timeline} = this.report;
    const {firstRow, lastRow} = event.detail;
    const [, holder, readout] = figure.children;
    const points = trace.offsets.flatMap((offset, i) => {
      const x = timeline.x(firstRow + offset);
      const point = [x, trace.values[i] ?? NaN];
      return timeline.followsOutage(firstRow + offset) ? [[x, NaN], point] : [point];
    });
    const [low, high] = traceRange(trace);
    const margin = 0.08 * (high - low || Math.abs(high) || 1);
    const digits = traceDigits(trace);
    return new Dygraph(holder, points, {
      ...chartOptions(timeline, readout, (y) => formatNumber(y, digits)),
      dateWindow: [timeline.towards(event.start, firstRow), timeline.towards(event.end, lastRow)],
      valueRange: [low - margin, high + margin],
      interactionModel: {},
      underlayCallback: (context, area, chart) => {
        const [bottom, top] = trace.normal.map((value) => chart.toDomYCoord(value));
        context.fillStyle = 'rgba(60, 160, 90, 0.16)';
        context.fillRect(area.x, top - 1, area.w, bottom - top + 2);
        shadeEvent(context, chart, timeline, event, 'rgba(240, 140, 40, 0.2)');
      },
    });
  }
}

/** @param {!Trace} trace */
function traceRange({values, normal}) {
  const all = [...values, ...normal].filter(Number.isFinite);
  return [Math.min(...all), Math.max(...all)];
}

/** Enough to tell values apart, even for a signal such as 50 Hz that moves little for its size. */
function traceDigits(trace) {
  const [low, high] = traceRange(trace);
  const steadiness = high > low ? Math.max(-low, high) / (high - low) : 1;
  return Math.min(15, 3 + Math.max(0, Math.floor(Math.log10(steadiness))));
}
