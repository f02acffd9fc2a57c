// The score and the blamed signals around an incident.

import {get, streamPath} from './api.js';
import {ScoreCard, Traces} from './row_charts.js';
import {card} from './widgets.js';

const MARGIN_ROWS = 120;
/** The server's limit for one request. */
const MOST_ROWS = 5000;
const MOST_TRACES = 6;

/** The distance between rows, in the unit of `at`. */
async function stepOf(stream, incident) {
  if (stream.dated && stream.step_seconds) return 1000 * stream.step_seconds;
  const {rows} = await get(`${streamPath(stream.name)}/rows`, {to: incident.end_at, limit: 2});
  return rows.length === 2 ? rows[1].at - rows[0].at : 1;
}

/** Of an incident that is too long to show whole, the rows that lead to its peak say most. */
async function rowsAround(stream, incident) {
  const step = await stepOf(stream, incident);
  const [margin, most] = [MARGIN_ROWS * step, (MOST_ROWS - 1) * step];
  const from = Math.max(incident.start_at - margin, incident.peak_at + margin - most);
  const to = Math.min(incident.end_at + margin, from + most);
  const signals = incident.blame.map(({signal}) => signal)
                      .filter((signal) => stream.names.includes(signal))
                      .slice(0, MOST_TRACES);
  const query = {from, to, signal: signals, limit: MOST_ROWS};
  const {rows} = await get(`${streamPath(stream.name)}/rows`, query);
  return {incident, signals, rows, cut: from > incident.start_at || to < incident.end_at};
}

/**
 * @param {!View} view
 * @param {function(): !Object} latest Gives the incident as it now stands.
 * @return {Element[]}
 */
export function incidentCharts(view, stream, latest) {
  const score = new ScoreCard(view, 'The rows of this period are no longer stored.');
  const traces = new Traces(view);
  const tracesCard = card('The blamed signals around the incident', traces.nodes);
  const notice = element('p', 'notice');
  score.node.append(notice);
  score.node.hidden = Boolean(stream.learning);
  let settled = false;
  view.keepFresh({
    seconds: 3,
    wanted: () => !settled,
    load: () => rowsAround(stream, latest()),
    show: ({incident, signals, rows, cut}) => {
      settled = !incident.open;
      notice.textContent =
          cut ? `The charts show ${counted(MOST_ROWS, 'row')} around the peak.` : '';
      tracesCard.hidden = rows.length === 0 || signals.length === 0;
      if (!stream.learning) score.draw(stream, rows, [incident]);
      traces.draw(stream, signals, rows, [incident]);
    },
  });
  return [score.node, tracesCard];
}
