// The model's members, one below the other. They show the period that the score chart does.

/**
 * @typedef {Object} Members
 * @property {number} rowsPerPoint Each score is the highest of this many rows.
 * @property {{name: string, scores: string}[]} list The scores are 32-bit floats in base64.
 */

const MEMBER_FLOOR = 0.1;

function scoresByRow(encoded, rowsPerPoint, rows) {
  const points = new Float32Array(fromBase64(encoded));
  return new Float32Array(rows).map((_, row) => points[Math.floor(row / rowsPerPoint)]);
}

class MemberCharts {
  /**
   * @param {!Report} report
   * @param {!ScoreChart} scoreChart
   */
  constructor(report, scoreChart) {
    Object.assign(this, {report, scoreChart});
    const {members: {rowsPerPoint, list}, timeline, evaluation} = report;
    byId('members').hidden = false;
    if (rowsPerPoint > 1) {
      setText('members-note', `Each point is the highest of ${counted(rowsPerPoint, 'row')}.`);
    }
    if (evaluation) {
      byId('standings').append(...evaluation.standings.map(({name, aucPr, vusPr}) => element(
          'tr', '', ...[name, aucPr, vusPr].map((cell) => element('td', '', cell)))));
    }
    this.scores = list.map(({scores}) => scoresByRow(scores, rowsPerPoint, timeline.rows));
    const views = this.views();
    this.charts = list.map(({name}, i) => this.draw(name, views[i], i === list.length - 1));
    scoreChart.onShow = () => this.views().forEach((view, i) => this.charts[i].updateOptions(view));
  }

  /** dygraphs' options for each member. They share a scale, so that heights can be compared. */
  views() {
    const {scoreChart} = this;
    const logscale = byId('log').checked;
    const floor = logscale ? MEMBER_FLOOR : 0;
    const files = this.scores.map(
        (scores) => scoreChart.thinned(scores).map(([x, score]) => [x, Math.max(score, floor), 1]));
    const top = files.flat().reduce((most, [, score]) => score > most ? score : most, 1);
    const valueRange = [floor, 1.1 * top];
    return files.map((file) => ({file, logscale, valueRange, dateWindow: scoreChart.range}));
  }

  draw(name, {file, ...scale}, withTimeAxis) {
    const {report, scoreChart} = this;
    const readout = element('span', 'hint');
    const holder = element('div', withTimeAxis ? 'member with-axis' : 'member');
    byId('member-charts').append(
        element('figure', '', element('figcaption', 'bar', element('b', '', name), readout), holder));
    const options = scoreChart.options(readout);
    options.axes.x.drawAxis = withTimeAxis;
    return new Dygraph(holder, file, {
      ...options,
      ...scale,
      underlayCallback: (context, area, chart) => shadeIncidents(context, chart, report),
    });
  }
}
