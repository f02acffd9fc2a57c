// One incident: its diagnosis, its evidence, and what people have done about it.

import {apiUrl, get, send, streamPath} from './api.js';
import {BLAME_CAVEAT, blameTable} from './blame.js';
import {patch, withAttributes} from './dom.js';
import {formatInstant, formatScore, formatTime} from './format.js';
import {field, form} from './forms.js';
import {incidentCharts} from './incident_charts.js';
import {feedbackCards, feedbackNotices, loadAwaitedJob, verdictButtons} from './incident_feedback.js';
import {incidentRecords, recordDiagnosis} from './incident_records.js';
import {incidentBadges, incidentLength} from './incident_table.js';
import {KINDS, severityBadge, streamLink} from './labels.js';
import {hasRole, sessionChanged} from './session.js';
import {loadClassifiers} from './streams.js';
import {card, hint, link, pageUrl, table} from './widgets.js';

/** Each step's text and tone. */
const STEPS = {
  opened: ['Opened', 'bad'],
  worsened: ['Worsened', 'bad'],
  closed: ['Closed', 'good'],
  reopened: ['Reopened', 'bad'],
  withdrawn: ['Withdrawn', ''],
  acknowledged: ['Acknowledged', 'info'],
  unacknowledged: ['Acknowledgement withdrawn', 'info'],
  marked_false: ['Marked as a false alarm', 'info'],
  marked_real: ['Marked as real', 'info'],
  accepted: ['Accepted as the new normal', 'info'],
  learnt: ['Learnt', 'good'],
  not_learnt: ['Not learnt', 'bad'],
  note: ['Note', 'info'],
  alerted: ['Alert sent', ''],
  alert_failed: ['Alert failed', 'bad'],
};

function timeline(steps) {
  return element('ol', 'timeline', ...steps.map(({when, what, who, text}) => {
    const [title, tone] = STEPS[what] ?? [what, ''];
    const stamp = element('span', 'hint', ` · ${formatInstant(when)}`);
    const line = element('p', '', element('b', '', title), who ? ` by ${who}` : '', stamp);
    return element('li', tone, line, text ? element('p', '', text) : '');
  }));
}

function extent(incident, stream) {
  const {kind, open, start, end, peak_time, peak_score, dated} = incident;
  if (kind === 'silence') return `The last row before the silence was at ${formatTime(start)}.`;
  if (kind === 'sensor') return `The readings stopped at about ${formatTime(start)}.`;
  const length = dated ? ` (${incidentLength(incident, stream)})` : '';
  const against =
      stream?.threshold ? ` against a threshold of ${formatNumber(stream.threshold)}` : '';
  return `The alarms ${open ? 'so far run' : 'ran'} from ${formatTime(start)} to ` +
      `${formatTime(end)}${length}. The score peaked at ${formatTime(peak_time)}, reaching ` +
      `${formatScore(peak_score)}${against}.`;
}

function pairsCard(pairs) {
  const size = ({residual}) =>
      `${formatNumber(Math.abs(residual))} too ${residual < 0 ? 'low' : 'high'}`;
  const columns =
      [['Pair', ({first, second}) => `${first} and ${second}`], ['Product', size, 'number']];
  const about = 'Each pair’s product at the peak, against what the model expected, in standard ' +
      'deviations (the plain difference under the paper’s preset).';
  return card('Relations that broke most', [table(columns, pairs), hint(about)]);
}

/** @param {?Object} stream Null if it has gone. */
function diagnosis(incident, stream) {
  const {id, kind, summary, blame, first_mover, pairs, has_report} = incident;
  if (kind === 'source') {
    const since = element('p', '', `It went down at ${formatTime(incident.start)}.`);
    const actions = [link('#/sources', 'All sources')];
    return [card('Diagnosis', [element('p', 'lead', summary), since], actions)];
  }
  const report = withAttributes(
      link(apiUrl(`/incidents/${id}/report`), 'Open the full report', 'button'),
      {target: '_blank'});
  const where = stream ? streamLink(incident.stream) : `${incident.stream}, which has gone`;
  const sentences = [
    element('p', 'lead', summary),
    element('p', '', 'The stream is ', where, `. ${extent(incident, stream)}`)
  ];
  const parts = [card('Diagnosis', sentences, has_report ? [report] : [])];
  if (blame.length === 0 || kind === 'sensor') return parts;
  const unlisted = first_mover !== null && !blame.some(({signal}) => signal === first_mover);
  const caveat = hint(unlisted ? `The first to move was ${first_mover}. ` : '', BLAME_CAVEAT);
  const graph = pageUrl('/relations', {stream: incident.stream, incident: id});
  const shares = card(
      'Share of the blame', [blameTable(blame, stream, first_mover), caveat],
      stream && !stream.learning ? [link(graph, 'Show on the graph')] : []);
  return [...parts, element('div', 'columns', shares, pairs.length ? pairsCard(pairs) : '')];
}

function noteForm(path, saved) {
  const text = withAttributes(
      element('textarea', ''), {name: 'text', required: true, maxlength: 4000, rows: 2});
  const submit = async (values, filled) => {
    await send('POST', `${path}/notes`, values);
    filled.reset();
    await saved();
  };
  return form({fields: [field('Note', text)], action: 'Add note', submit});
}

/** An incident outlives its stream. */
async function streamIfAny(name) {
  const {streams} = await get('/streams');
  return streams.some((stream) => stream.name === name) ? get(streamPath(name)) : null;
}

/**
 * @param {function(): !Object} latest Gives the incident as it now stands.
 * @param {function(): !Promise} changed
 * @return {!Promise<{diagnose: function(!Object): Node[], evidence: Node[]}>}
 */
async function partsFor(view, latest, changed) {
  const {stream: name, records} = latest();
  if (records === undefined) {
    const stream = await streamIfAny(name);
    return {
      diagnose: (incident) =>
          [...diagnosis(incident, stream), ...feedbackCards(incident, stream, changed)],
      evidence: stream ? incidentCharts(view, stream, latest) : [],
    };
  }
  const served = (await loadClassifiers()).some((classifier) => classifier.name === name);
  return {
    diagnose: (incident) => recordDiagnosis(incident, served),
    evidence: [incidentRecords(view, latest)],
  };
}

/** @param {!View} view */
export async function incidentPage(view) {
  const path = `/incidents/${encodeURIComponent(view.subject)}`;
  let incident = await get(path);
  const changed = async () => {
    await refresh();
    // The menu's count of waiting incidents is fetched with the session.
    sessionChanged();
  };
  const {diagnose, evidence} = await partsFor(view, () => incident, changed);
  const [notices, findings, steps] = ['stack', 'stack', ''].map((it) => element('div', it));
  const load = async () => {
    const latest = await get(path);
    return {latest, job: await loadAwaitedJob(latest)};
  };
  const show = ({latest, job}) => {
    incident = latest;
    const {id, kind, severity, opened} = incident;
    view.setHeading(`Incident ${id}`, {
      about: `${KINDS[kind][1]}, opened ${formatInstant(opened)}`,
      badges: [severityBadge(severity), ...incidentBadges(incident)],
      actions: verdictButtons(incident, changed),
    });
    patch(notices, ...feedbackNotices(incident, job));
    patch(findings, ...diagnose(incident));
    patch(steps, timeline(incident.timeline));
  };
  show({latest: incident, job: null});
  const refresh = view.keepFresh({seconds: 3, load, show});
  view.add(
      notices, findings, ...evidence,
      card('Timeline', [steps, hasRole('operator') ? noteForm(path, refresh) : '']));
}
