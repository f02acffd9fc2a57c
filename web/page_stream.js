// One stream as it runs.

import {ApiError, get, streamPath} from './api.js';
import {BLAME_CAVEAT, blameTable} from './blame.js';
import {patch} from './dom.js';
import {driftCard} from './drift.js';
import {noRowsCard} from './feeding.js';
import {formatAge, formatScore, formatTime} from './format.js';
import {labelled, select} from './forms.js';
import {formatHealth, healthTone} from './health.js';
import {incidentTable} from './incident_table.js';
import {stateBadge} from './labels.js';
import {followStream} from './live.js';
import {LiveTraces} from './live_traces.js';
import {mutesCard} from './mutes.js';
import {classifierPage} from './page_classifier.js';
import {readingsCard} from './readings.js';
import {appended, ScoreCard} from './row_charts.js';
import {loadClassifiers, loadStreams} from './streams.js';
import {jobNotice, learningCard} from './training.js';
import {badge, card, hint, link, pageUrl, stats} from './widgets.js';

const ROW_LIMITS = [200, 600, 2000, 5000];
const INCIDENTS_SHADED = 50;
const INCIDENTS_LISTED = 5;

function heading({name, state, signals, detector, version, step_seconds}) {
  const pace = step_seconds ? ` · a row every ${formatDuration(step_seconds)}` : '';
  const model = detector === null ?
      'no model yet' :
      `model version ${version} · detector ${detector.replaceAll(',', ' + ')}`;
  const pages = [['Relations', '/relations'], ['Trends', '/trends'], ['Feed', '/feed']];
  return {
    about: `${counted(signals, 'signal')} · ${model}${pace}`,
    badges: [stateBadge(state)],
    actions: [
      ...pages.map(([text, path]) => link(pageUrl(path, {stream: name}), text, 'button')),
      link(pageUrl('/models', {stream: name, compare: name}), 'Model', 'button'),
    ],
  };
}

function figures(stream) {
  const {last, threshold, health, received, open_incidents, drifted, signals, learning} = stream;
  const unjudged = (name) => ({name, value: 'Not known', note: 'It needs a model'});
  const judged = (figure) => learning ? unjudged(figure.name) : figure;
  return stats([
    judged({
      name: 'Score',
      value: formatScore(last.score),
      tone: last.alarm ? 'bad' : '',
      note: `The threshold is ${formatNumber(threshold ?? 0)}`,
    }),
    judged({
      name: 'Health',
      value: formatHealth(health),
      tone: healthTone(health),
      note: 'Of 100, in its last 24 hours of scores',
    }),
    {name: 'Last row', value: formatAge(received), note: formatTime(last.time)},
    {
      name: 'Open incidents',
      value: formatNumber(open_incidents),
      tone: open_incidents ? 'bad' : ''
    },
    judged({
      name: 'Drifted signals',
      value: formatNumber(drifted),
      tone: drifted ? 'warn' : '',
      note: `Of ${formatNumber(signals)}`,
    }),
  ]);
}

/** @param {function(): !Promise} changed */
function summary(stream, changed) {
  const rescoring = 'Rows are being scored again, so recent scores and incidents may still change.';
  return [
    stream.learning ? learningCard(stream, changed) : jobNotice(stream.job),
    stream.rescoring ? element('p', 'notice info', rescoring) : '',
    stream.last ? figures(stream) : noRowsCard(stream.name),
  ];
}

function blameBody(stream) {
  const meaning = stream.last?.alarm ?
      BLAME_CAVEAT :
      'There is no alarm, so these are only the signals furthest from what was expected.';
  return [blameTable(stream.blame, stream), stream.blame.length ? hint(meaning) : ''];
}

/** Whether rows that the page has drawn may have changed since. */
function hasRewritten(stream, before) {
  return stream.rows < before.rows ||
      ['version', 'late', 'rescoring'].some((key) => stream[key] !== before[key]);
}

/** @return {!Promise<?Object>} Null if there is no such stream. */
async function loadDetails(name) {
  try {
    const [stream, {incidents}] = await Promise.all(
        [get(streamPath(name)), get('/incidents', {stream: name, limit: INCIDENTS_SHADED})]);
    return {stream, incidents};
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

class StreamPage {
  /** @param {!View} view */
  constructor(view, {stream, incidents}) {
    const {name} = stream;
    this.view = view;
    this.state = {stream, incidents, limit: ROW_LIMITS[1]};
    this.rows = [];
    /** What the socket has brought since the history was last asked for. */
    this.pushed = [];
    this.connected = false;

    const limits = ROW_LIMITS.map((limit) => [limit, `Last ${counted(limit, 'row')}`]);
    const period = labelled('Rows shown', select('limit', limits, this.state.limit));
    period.onchange = () => {
      this.state.limit = Number(period.value);
      this.reload();
    };
    this.connection = element('span', '', badge('Connecting…'));
    const controls = [period, this.connection];
    this.score = stream.learning ? null : new ScoreCard(view, 'No row has a score yet.', controls);
    this.traces = new LiveTraces(view, this.state, this.score ? [] : controls);
    [this.summary, this.blame, this.incidents, this.readings] =
        [0, 1, 2, 3].map(() => element('div', 'stack'));
    const mutes = mutesCard(view, () => this.state.stream);
    view.add(mutes.notices, this.summary, this.score?.node ?? '', this.traces.node);
    if (this.score) {
      view.add(element(
          'div', 'columns', card('Blame for the last row', [this.blame]), driftCard(view, name)));
    }
    view.add(
        card(
            'Latest incidents', [this.incidents],
            [link(pageUrl('/incidents', {stream: name}), 'All of them')]),
        mutes.node, this.readings);
    this.showDetails();
  }

  follow() {
    const {view, state} = this;
    this.refreshDetails = view.keepFresh({
      seconds: 2,
      load: () => loadDetails(state.stream.name),
      show: (details) => {
        const hasSameParts = details && !details.stream.learning === !state.stream.learning;
        if (!hasSameParts) return view.reopen();
        const rewritten = hasRewritten(details.stream, state.stream);
        Object.assign(state, details);
        this.showDetails();
        this.drawSoon();
        if (rewritten) this.reload();
      },
    });
    this.refreshRows = view.keepFresh({
      seconds: 5,
      // Behind a proxy that passes no WebSocket, the chart still moves.
      wanted: () => !this.connected,
      load: () => {
        this.pushed = [];
        return get(`${streamPath(state.stream.name)}/rows`, {limit: state.limit});
      },
      show: ({rows}) => {
        this.rows = appended(rows, this.pushed, state.limit);
        this.drawSoon();
      },
    });
    followStream(view, state.stream.name, {
      connected: (connected) => {
        this.connected = connected;
        patch(this.connection, connected ? badge('Live', 'good') : badge('Reconnecting…', 'warn'));
        if (connected) this.refreshRows();
      },
      rows: (results) => {
        this.pushed = appended(this.pushed, results, state.limit);
        this.rows = appended(this.rows, results, state.limit);
        this.drawSoon();
      },
      incident: this.refreshDetails,
    });
  }

  reload() {
    this.refreshRows();
    this.traces.restart();
  }

  showDetails() {
    const {stream, incidents} = this.state;
    this.view.setHeading(stream.name, heading(stream));
    patch(this.summary, ...summary(stream, () => this.refreshDetails()));
    patch(this.readings, readingsCard(stream, () => this.reload()));
    patch(this.blame, ...blameBody(stream));
    const ifEmpty = stream.learning ? 'No anomaly can be found until it has a model.' : undefined;
    patch(this.incidents, incidentTable(incidents.slice(0, INCIDENTS_LISTED), [stream], ifEmpty));
  }

  /** A backlog arrives as many messages, which need only one drawing. */
  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(
        () => this.score?.draw(this.state.stream, this.rows, this.state.incidents));
  }
}

/** A stream that has gone must not leave its last calm picture on a wall's screen. */
function awaitStream(view) {
  view.setHeading(view.subject);
  const text = `There is no stream ${view.subject}, so nothing is watched under that name.`;
  view.report(awaitStream, new ApiError(404, text));
  view.keepFresh({
    seconds: 5,
    load: loadStreams,
    show: (streams) => streams.some(({name}) => name === view.subject) && view.reopen(),
  });
}

/** @param {!View} view */
export async function streamPage(view) {
  const classifiers = await loadClassifiers();
  if (classifiers.some(({name}) => name === view.subject)) return classifierPage(view);
  const details = await loadDetails(view.subject);
  if (!details) return awaitStream(view);
  if (!view.left) new StreamPage(view, details).follow();
}
