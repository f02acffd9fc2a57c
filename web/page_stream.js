// One stream as it runs.

import {get, send, streamPath} from './api.js';
import {BLAME_CAVEAT, blameTable} from './blame.js';
import {patch} from './dom.js';
import {driftCard} from './drift.js';
import {noRowsCard} from './feeding.js';
import {formatAge, formatScore, formatTime} from './format.js';
import {button, confirmFirst, labelled, select} from './forms.js';
import {incidentTable} from './incident_table.js';
import {stateBadge} from './labels.js';
import {followStream} from './live.js';
import {LiveTraces} from './live_traces.js';
import {classifierPage} from './page_classifier.js';
import {appended, ScoreCard} from './row_charts.js';
import {hasRole} from './session.js';
import {loadClassifiers} from './streams.js';
import {badge, card, hint, link, pageUrl, spread, stats} from './widgets.js';

const ROW_LIMITS = [200, 600, 2000, 5000];
const INCIDENTS_SHADED = 50;
const INCIDENTS_LISTED = 5;

function heading({name, state, signals, detector, step_seconds}) {
  const pace = step_seconds ? ` · a row every ${formatDuration(step_seconds)}` : '';
  const pages = [['Relations', '/relations'], ['Trends', '/trends'], ['Feed', '/feed']];
  return {
    about: `${counted(signals, 'signal')} · detector ${detector.replaceAll(',', ' + ')}${pace}`,
    badges: [stateBadge(state)],
    actions: [
      ...pages.map(([text, path]) => link(pageUrl(path, {stream: name}), text, 'button')),
      link(pageUrl('/models', {compare: name}), 'Model', 'button'),
    ],
  };
}

function figures({last, threshold, received, rows, open_incidents, drifted, signals}) {
  return stats([
    {
      name: 'Score',
      value: formatScore(last?.score),
      tone: last?.alarm ? 'bad' : '',
      note: `The threshold is ${formatNumber(threshold)}`,
    },
    {name: 'Last row', value: formatAge(received), note: last ? formatTime(last.time) : ''},
    {name: 'Rows', value: formatNumber(rows), note: 'Since the stream began'},
    {
      name: 'Open incidents',
      value: formatNumber(open_incidents),
      tone: open_incidents ? 'bad' : ''
    },
    {
      name: 'Drifted signals',
      value: formatNumber(drifted),
      tone: drifted ? 'warn' : '',
      note: `Of ${formatNumber(signals)}`,
    },
  ]);
}

function blameBody(stream) {
  const meaning = stream.last?.alarm ?
      BLAME_CAVEAT :
      'There is no alarm, so these are only the signals furthest from what was expected.';
  return [blameTable(stream.blame, stream), stream.blame.length ? hint(meaning) : ''];
}

function forgetLine(name, forgotten) {
  const ask = () => confirmFirst(
      `Forget the rows of ${name}?`,
      'Its rows and scores are deleted, its incidents close, and it warms up again.', 'Forget rows',
      () => send('DELETE', `${streamPath(name)}/rows`).then(forgotten));
  return spread(
      hint('If a clock ran ahead, later rows are refused as late until these are forgotten.'),
      button('Forget all rows…', ask, 'danger'));
}

async function loadDetails(name) {
  const [stream, {incidents}] = await Promise.all(
      [get(streamPath(name)), get('/incidents', {stream: name, limit: INCIDENTS_SHADED})]);
  return {stream, incidents};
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
    this.score = new ScoreCard(view, 'No row has a score yet.', [period, this.connection]);
    this.traces = new LiveTraces(view, this.state);
    [this.summary, this.blame, this.incidents] = [0, 1, 2].map(() => element('div', 'stack'));
    view.add(
        this.summary, this.score.node, this.traces.node,
        element(
            'div', 'columns', card('Blame for the last row', [this.blame]), driftCard(view, name)),
        card(
            'Latest incidents', [this.incidents],
            [link(pageUrl('/incidents', {stream: name}), 'All of them')]),
        hasRole('admin') ? forgetLine(name, () => this.reload()) : '');
    this.showDetails();
  }

  follow() {
    const {view, state} = this;
    const refreshDetails = view.keepFresh({
      seconds: 2,
      load: () => loadDetails(state.stream.name),
      show: ({stream, incidents}) => {
        const forgotten = this.rows.length && stream.rows < state.stream.rows;
        Object.assign(state, {stream, incidents});
        this.showDetails();
        this.drawSoon();
        if (forgotten) this.reload();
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
      incident: refreshDetails,
    });
  }

  reload() {
    this.refreshRows();
    this.traces.restart();
  }

  showDetails() {
    const {stream, incidents} = this.state;
    this.view.setHeading(stream.name, heading(stream));
    patch(this.summary, stream.last ? figures(stream) : noRowsCard(stream.name));
    patch(this.blame, ...blameBody(stream));
    patch(this.incidents, incidentTable(incidents.slice(0, INCIDENTS_LISTED), [stream]));
  }

  /** A backlog arrives as many messages, which need only one drawing. */
  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(
        () => this.score.draw(this.state.stream, this.rows, this.state.incidents));
  }
}

/** @param {!View} view */
export async function streamPage(view) {
  const classifiers = await loadClassifiers();
  if (classifiers.some(({name}) => name === view.subject)) return classifierPage(view);
  const details = await loadDetails(view.subject);
  if (!view.left) new StreamPage(view, details).follow();
}
