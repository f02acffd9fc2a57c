// One signal over the whole period: against what was expected, and the difference as a trend.

/**
 * @typedef {Object} Health
 * @property {number} rowsPerPoint Each point has the means of this many rows.
 * @property {{signal: number, points: string}[]} list In base64, three 32-bit floats a point:
 *     reading - expected, expected, and the band's reach.
 */

class SignalHealth {
  /** @param {!Report} report */
  constructor(report) {
    this.report = report;
    this.charts = [];
    const {rowsPerPoint, list} = report.health;
    byId('health').hidden = false;
    if (rowsPerPoint > 1) {
      setText('health-note', `Each point is the mean of ${counted(rowsPerPoint, 'row')}.`);
    }
    byId('signal').append(...list.map(({signal}) => new Option(report.signals[signal], signal)));
    byId('signal').onchange = ({target}) => this.show(Number(target.value));
    this.show(list[0].signal);
  }

  /** @return {{x: number, offset: number, expected: number, reach: number}[]} */
  pointsOf(signal) {
    const {timeline, health: {rowsPerPoint, list}} = this.report;
    const values = new Float32Array(fromBase64(list.find((it) => it.signal === signal).points));
    return Array.from({length: values.length / 3}, (_, i) => {
      const row = Math.min(timeline.rows - 1, Math.floor((i + 0.5) * rowsPerPoint));
      const [offset, expected, reach] = values.subarray(3 * i, 3 * i + 3);
      return {x: timeline.x(row), offset, expected, reach};
    });
  }

  show(signal) {
    if (!this.report.health.list.some((it) => it.signal === signal)) return;
    byId('signal').value = signal;
    const unit = this.report.units[signal];
    for (const label of document.querySelectorAll('#health .unit')) {
      label.textContent = unit && `in ${unit}`;
    }
    for (const chart of this.charts) chart.destroy();
    const points = this.pointsOf(signal);
    this.charts = [
      this.draw('readings', signal, points, ({expected}) => expected),
      this.draw('trend', signal, points, ({expected}) => Number.isNaN(expected) ? NaN : 0),
    ];
  }

  /** @param {function(!Object): number} centreOf Where a point's band lies. */
  draw(id, signal, points, centreOf) {
    const {timeline, events} = this.report;
    const line = points.map((point) => [point.x, centreOf(point) + point.offset]);
    const band = points.map((point) => {
      const centre = centreOf(point);
      return [point.x, centre, centre - point.reach, centre + point.reach];
    });
    const extent = extentOf([...line, ...band].flatMap(([, ...values]) => values));
    const own = events.filter(
        (event) => event.blame.slice(0, event.suspects).some(([blamed]) => blamed === signal));
    const format = (y) => formatNumber(y, digitsFor(extent));
    return new Dygraph(byId(id), line, {
      ...chartOptions(timeline, byId(`${id}-readout`), format),
      dateWindow: [timeline.x(0), timeline.x(timeline.rows - 1)],
      valueRange: padded(extent),
      interactionModel: {},
      underlayCallback: (context, area, chart) => {
        for (const event of own) shadeEvent(context, chart, timeline, event, EVENT_WASH);
        drawExpected(context, chart, band, EXPECTED_COLOURS);
      },
    });
  }
}
