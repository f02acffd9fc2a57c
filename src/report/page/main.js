// Reads the data, writes the summary and connects the parts.

/**
 * @typedef {Object} AlarmEvent
 * @property {number} index
 * @property {number} start A row, like `end` and `peak`.
 * @property {number} end
 * @property {number} peak
 * @property {number} score At the peak.
 * @property {string} severity
 * @property {string} kind
 * @property {boolean} ongoing At the last score.
 * @property {?Course} course Of the most blamed signal.
 * @property {number[][]} blame Each is a signal, its share, what it read and what was expected.
 * @property {number} suspects How many of those have a fair share.
 * @property {?number} firstMover
 * @property {string} summary
 * @property {number[][]} pairs Each is two signals and their residual.
 * @property {Detail=} detail Only the worst events have one.
 *
 * @typedef {Object} Report
 * @property {string} source
 * @property {string[]} notes
 * @property {string} model
 * @property {string} detector
 * @property {string[]} signals
 * @property {string[]} units One for each signal; empty where none is known.
 * @property {Array<?string>} components One for each signal.
 * @property {number} trainingRows
 * @property {number[]} windows The rows that each scale covers.
 * @property {number} span The rows that the first score needs.
 * @property {number} threshold
 * @property {number} countAbove 0 if residuals are in standard deviations.
 * @property {number} scoredRows
 * @property {number} alarmRows
 * @property {Float32Array} scores NaN where a row has none.
 * @property {Timeline} timeline
 * @property {AlarmEvent[]} events
 * @property {?Health} health
 * @property {?Members} members
 * @property {?Evaluation} evaluation
 */

/** @return {!Report} */
function readReport() {
  const {times, ...data} = JSON.parse(byId('data').textContent);
  const scores = new Float32Array(fromBase64(data.scores));
  const events = data.events.map((event, index) => ({...event, index, score: scores[event.peak]}));
  const components = componentsOf(data.signals);
  return {...data, scores, events, components, timeline: new Timeline(times, scores.length)};
}

function verdict(report, worst) {
  const {timeline, events} = report;
  if (report.scoredRows === 0) {
    return 'No row could be scored, so this report cannot say whether anything went wrong. A ' +
        `score needs at least ${counted(report.span, 'row')} of running with values.`;
  }
  if (!worst) return 'No events: the score never rose above the alarm threshold.';
  const rank = worst.ongoing ? 'most urgent' : 'worst';
  const which = events.length === 1 ? 'It' : `The ${rank}, no. ${worst.index + 1},`;
  const length = timeline.length(worst.start, worst.end);
  return `${counted(events.length, 'event')} found. ${which} began at ` +
      `${timeline.format(worst.start)} and ` +
      `${worst.ongoing ? `still goes on after ${length}` : `lasted ${length}`}. ` +
      `Look first at ${listed(suspects(report, worst))}.`;
}

function showSummary(report, worst) {
  const {timeline, scoredRows, alarmRows} = report;
  document.title = `Anomaly report: ${report.source}`;
  setText('source', report.source);
  setText('verdict', verdict(report, worst));
  const facts = {
    'Period': timeline.rows > 0 && timeline.period(0, timeline.rows - 1),
    'Rows': `${formatNumber(timeline.rows)} (${formatNumber(scoredRows)} scored)`,
    'In alarm': scoredRows > 0 && `${formatShare(alarmRows / scoredRows)} of scored rows`,
    'Model': `${report.model} (${report.detector}, ${counted(report.signals.length, 'signal')}, ` +
        `trained on ${counted(report.trainingRows, 'row')})`,
  };
  for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
    byId('facts').append(element('div', '', element('dt', '', name), element('dd', '', value)));
  }
  byId('notes').append(...report.notes.map((note) => element('li', '', note)));
}

class Page {
  /** @param {!Report} report */
  constructor(report) {
    this.report = report;
    const [worst] = [...report.events].sort((a, b) => b.ongoing - a.ongoing || b.score - a.score);
    showSummary(report, worst);
    if (report.evaluation) showEvaluation(report.evaluation);
    if (report.scoredRows === 0) return;
    byId('scores').hidden = false;
    byId('events').hidden = byId('event').hidden = !worst;
    this.scoreChart = new ScoreChart(report, (index) => this.choose(index));
    if (report.members) this.memberCharts = new MemberCharts(report, this.scoreChart);
    if (report.health) this.health = new SignalHealth(report);
    matchMedia('print').onchange = () => this.resize();
    if (!worst) return;
    this.eventList = new EventList(report, (index) => {
      this.choose(index);
      byId('event-summary').scrollIntoView({block: 'nearest'});
    });
    this.eventView = new EventView(report);
    showFindings(report, (index) => {
      this.choose(index);
      byId(this.health ? 'health' : 'event').scrollIntoView({block: 'nearest'});
    });
    this.choose(worst.index);
  }

  choose(index) {
    const event = this.report.events[index];
    this.scoreChart.mark(index);
    this.eventList.mark(index);
    this.eventView.show(event);
    this.health?.show(event.blame[0]?.[0]);
    byId('zoom-event').onclick = () => {
      this.scoreChart.showEvent(event);
      byId('scores').scrollIntoView({block: 'nearest'});
    };
  }

  resize() {
    const others =
        [this.memberCharts, this.health, this.eventView].flatMap((part) => part?.charts ?? []);
    for (const chart of [this.scoreChart.chart, ...others]) chart.resize();
  }
}

const page = new Page(readReport());
