// The chosen event: who is blamed, and the evidence.

/**
 * @typedef {{signal: number, normal: number[], offsets: number[], values: Array<?number>,
 *     expected: string}} Trace Offsets count rows from the detail's first. `expected` is empty, or
 *     has in base64 two 32-bit floats for each value: what was expected, and the band's reach.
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
    byId(report.health ? 'about-range' : 'about-band').hidden = true;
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
      const digits = digitsFor(extentOf([observed, expected]));
      const amount = (value) => withUnit(this.report, formatNumber(value, digits), signal);
      const read = observed === null ? 'no reading' : `read ${amount(observed)}`;
      const reading = `${read}, expected ${amount(expected)}` +
          (signal === event.firstMover ? '; moved first' : '');
      return [
        element('span', '', signals[signal]), element('span', 'share', formatShare(share)), fill,
        element('span', 'reading hint', reading)
      ];
    }));
    const components = componentBlame(this.report, event);
    setText('components', components && `By component: ${components}.`);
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

  /** @param {!Trace} trace */
  traceFigure(trace) {
    const digits = digitsFor(extentOf([...trace.values, ...trace.normal]));
    const [low, high] = trace.normal.map((value) => formatNumber(value, digits));
    const range = low === high ? low : `${low} to ${high}`;
    const normal = ` normally ${withUnit(this.report, range, trace.signal)}`;
    const name = element('b', '', this.report.signals[trace.signal]);
    const caption = element('figcaption', '', name, element('span', 'hint', normal));
    return element('figure', '', caption, element('div', 'trace'), element('p', 'hint'));
  }

  /** @param {!Trace} trace */
  traceChart(figure, event, trace) {
    const {timeline} = this.report;
    const {firstRow, lastRow} = event.detail;
    const [, holder, readout] = figure.children;
    const along = (valuesAt) => trace.offsets.flatMap((offset, i) => {
      const x = timeline.x(firstRow + offset);
      const point = [x, ...valuesAt(i)];
      return timeline.followsOutage(firstRow + offset) ? [[x, NaN], point] : [point];
    });
    const expected = new Float32Array(fromBase64(trace.expected));
    const band =
        along((i) => [0, -1, 1].map((side) => expected[2 * i] + side * expected[2 * i + 1]));
    const hasBand = band.some(([, value]) => Number.isFinite(value));
    const extent = extentOf(
        [...trace.values, ...hasBand ? band.flatMap(([, ...ends]) => ends) : trace.normal]);
    return new Dygraph(holder, along((i) => [trace.values[i] ?? NaN]), {
      ...chartOptions(timeline, readout, (y) => formatNumber(y, digitsFor(extent))),
      dateWindow: [timeline.towards(event.start, firstRow), timeline.towards(event.end, lastRow)],
      valueRange: padded(extent),
      interactionModel: {},
      underlayCallback: (context, area, chart) => {
        shadeEvent(context, chart, timeline, event, EVENT_WASH);
        if (hasBand) return drawExpected(context, chart, band, EXPECTED_COLOURS);
        const [bottom, top] = trace.normal.map((value) => chart.toDomYCoord(value));
        context.fillStyle = EXPECTED_COLOURS.band;
        context.fillRect(area.x, top - 1, area.w, bottom - top + 2);
      },
    });
  }
}
