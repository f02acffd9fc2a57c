// The table of events, a page at a time.

const EVENTS_PER_PAGE = 15;

/** The blamed signals that a sentence or a table names. */
function suspects(report, event) {
  return event.blame.slice(0, Math.min(3, event.suspects)).map(([signal]) => report.signals[signal]);
}

/** A model that counts residuals can have a threshold of 0. */
function peakRatio({threshold}, {score}) {
  return threshold > 0 ? `${formatNumber(score / threshold)}×` : `${formatNumber(score)} ÷ 0`;
}

class EventList {
  /**
   * @param {!Report} report
   * @param {function(number)} choose Called with the index of a clicked event.
   */
  constructor(report, choose) {
    Object.assign(this, {report, choose, sorted: report.events, chosen: -1, page: 0});
    byId('previous').onclick = () => this.turnTo(this.page - 1);
    byId('next').onclick = () => this.turnTo(this.page + 1);
    byId('order').onchange = ({target}) => {
      this.sorted = [...report.events];
      if (target.value === 'peak') this.sorted.sort((a, b) => b.score - a.score);
      this.turnTo(0);
    };
    for (const id of ['page', 'previous', 'next']) {
      byId(id).hidden = report.events.length <= EVENTS_PER_PAGE;
    }
    const [short, middle, long] = report.windows.map((rows) => formatNumber(rows));
    const severity = report.detector !== 'mscred' ?
        'Severity grows with an event’s peak. A long event may have others inside it.' :
        `Severity is the longest view in which the event stood out: low for ${short} ` +
            `rows, medium for ${middle}, high for ${long}.`;
    const detailed = report.events.filter((event) => event.detail).length;
    const limit = ` Only the ${detailed} worst have traces and heat maps.`;
    setText('events-note', severity + (detailed < report.events.length ? limit : ''));
    this.turnTo(0);
  }

  mark(index) {
    this.chosen = index;
    const place = this.sorted.indexOf(this.report.events[index]);
    const page = Math.floor(place / EVENTS_PER_PAGE);
    if (page !== this.page) return this.turnTo(page);
    // The rows stay, so that the keyboard's focus does.
    for (const row of byId('event-rows').rows) {
      row.setAttribute('aria-current', row.sectionRowIndex === place % EVENTS_PER_PAGE);
    }
  }

  turnTo(page) {
    this.page = page;
    const first = page * EVENTS_PER_PAGE;
    const shown = this.sorted.slice(first, first + EVENTS_PER_PAGE);
    const [from, to, all] = [first + 1, first + shown.length, this.sorted.length];
    byId('event-rows').replaceChildren(...shown.map((event) => this.row(event)));
    setText('page', `${formatNumber(from)}–${formatNumber(to)} of ${formatNumber(all)}`);
    byId('previous').disabled = page === 0;
    byId('next').disabled = to === all;
  }

  /** @param {!AlarmEvent} event */
  row(event) {
    const {timeline, evaluation} = this.report;
    const cells = [
      element('button', '', event.index + 1),
      timeline.format(event.start),
      timeline.format(event.end),
      `${timeline.length(event.start, event.end)}, ${event.kind}`,
      element('span', `severity ${event.severity}`, event.severity),
      peakRatio(this.report, event),
      ...evaluation ? [incidentMark(evaluation, event)] : [],
      suspects(this.report, event).join(', '),
    ];
    const row = element('tr', '', ...cells.map((cell) => element('td', '', cell)));
    row.setAttribute('aria-current', event.index === this.chosen);
    row.onclick = () => this.choose(event.index);
    return row;
  }
}
