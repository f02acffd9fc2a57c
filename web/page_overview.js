// All streams at a glance, the worst first.

import {get, streamPath} from './api.js';
import {patch, svgElement, withAttributes} from './dom.js';
import {noRecordsCard, noRowsCard, noStreamsCard} from './feeding.js';
import {formatAge, formatScore, NOTHING} from './format.js';
import {button, field, filters, input, select} from './forms.js';
import {formatHealth, healthTone} from './health.js';
import {incidentTable} from './incident_table.js';
import {stateBadge, STATES} from './labels.js';
import {featureCount, isClassifier, loadStreams} from './streams.js';
import {learningNotices, learntShare} from './training.js';
import {flaggedIn, recordsIn, verdictBar} from './verdicts.js';
import {badge, card, hint, link, meter, pageUrl, spread, stats} from './widgets.js';

const TILES_AT_FIRST = 48;
const INCIDENTS_LISTED = 6;

const byName = new Intl.Collator('en', {numeric: true}).compare;

/** The score is left out, or the tiles would change places with every row. */
function worstFirst(a, b) {
  const rank = ({state, open_incidents, drifted, health = null}) => {
    const place = Object.keys(STATES).indexOf(state);
    if (state === 'alarm' || state === 'silent') return place;
    const isDoubtful = drifted || healthTone(health) || ['no_data', 'learning'].includes(state);
    return (open_incidents ? 10 : isDoubtful ? 20 : 30) + place;
  };
  return rank(a) - rank(b) || byName(a.name, b.name);
}

function sparkline({recent, threshold}) {
  const top = 1.1 * Math.max(threshold, ...recent) || 1;
  const y = (score) => (100 - 100 * Math.max(0, score) / top).toFixed(1);
  const steps = recent.map((score, i) => {
    if (score === null) return '';
    return `${(recent[i - 1] ?? null) === null ? 'M' : 'L'}${60 - recent.length + i} ${y(score)}`;
  });
  return svgElement(
      'svg', {
        class: 'sparkline',
        viewBox: '0 0 59 102',
        preserveAspectRatio: 'none',
        'aria-hidden': 'true'
      },
      svgElement('path', {class: 'threshold', d: `M0 ${y(threshold)}H59`}),
      svgElement('path', {class: 'score', d: steps.join('')}));
}

function feedNote({signals, received}) {
  const age = received ? `last row ${formatAge(received)}` : 'no rows yet';
  return `${counted(signals, 'signal')} · ${age}`;
}

/** @return {{figure: !Node, headline: Array<Node|string>, note: string}} */
function detectorFace(stream) {
  const {state, last} = stream;
  return {
    figure: sparkline(stream),
    headline: [element('span', 'hint', 'Score '), formatScore(last?.score)],
    note: state === 'alarm' && last?.causes.length ? `Look at ${listed(last.causes)}` :
                                                     feedNote(stream),
  };
}

function recordNote({received}) {
  return received ? `last record ${formatAge(received)}` : 'no records yet';
}

function learningFace(stream) {
  const {learning, job} = stream;
  const step = {queued: 'Waiting to train', running: 'Training now'}[job?.state] ??
      `${learntShare(stream)} of the history that it needs`;
  return {
    figure: element('div', 'verdicts', meter(learning.progress, 'warn'), hint(step)),
    headline: [stream.is_network ? 'Only scans and floods are seen yet' : 'Not watched yet'],
    note: stream.is_network ? recordNote(stream) : feedNote(stream),
  };
}

function classifierFace(classifier) {
  const {verdicts} = classifier;
  const counts = ['block', 'known', 'suspect'].map((it) => `${formatNumber(verdicts[it])} ${it}`);
  const records = recordsIn(verdicts);
  return {
    figure: element('div', 'verdicts', verdictBar(verdicts), hint(counts.join(' · '))),
    headline: [
      element('span', 'hint', 'Flagged '),
      records ? formatShare(flaggedIn(verdicts) / records) : NOTHING
    ],
    note: `${counted(featureCount(classifier), 'feature')} · ${recordNote(classifier)}`,
  };
}

function tile(stream) {
  const {name, state, open_incidents, drifted, learning, job, muted, health = null} = stream;
  const face = learning ? learningFace : isClassifier(stream) ? classifierFace : detectorFace;
  const {figure, headline, note} = face(stream);
  const marks = [
    open_incidents && badge(counted(open_incidents, 'open incident'), 'bad'),
    muted?.maintenance && badge('Maintenance', 'warn'),
    muted?.signals.length && badge(`${formatNumber(muted.signals.length)} muted`, 'warn'),
    job?.state === 'failed' && badge('Training failed', 'bad'),
    healthTone(health) && badge(`Health ${formatHealth(health)}`, healthTone(health)),
    drifted && badge(`${formatNumber(drifted)} drifted`, 'warn'),
  ].filter(Boolean);
  const made = element(
      'a', `tile ${state}`, spread(element('h2', '', name), stateBadge(state)), figure,
      element('div', 'bar marks', element('span', 'tight', ...headline), ...marks), hint(note));
  return withAttributes(made, {href: pageUrl(streamPath(name)), title: name});
}

function totals(streams) {
  const count = (name, value, tone) =>
      ({name, value: formatNumber(value), tone: value ? tone : ''});
  const inState = (wanted) => streams.filter(({state}) => state === wanted).length;
  return stats([
    count('Streams', streams.length, ''),
    count('In alarm', inState('alarm'), 'bad'),
    count('Silent', inState('silent'), 'bad'),
    count('Learning', streams.filter(({learning}) => learning).length, 'warn'),
    count('Open incidents', streams.reduce((sum, each) => sum + each.open_incidents, 0), 'bad'),
    count('With drift', streams.filter(({drifted}) => drifted).length, 'warn'),
  ]);
}

/** What makes a calm overview, or a quiet phone, mean nothing. */
function serverNotices({storage_error, config_error, failing_rules}, sources) {
  const notice = (...parts) => element('p', 'notice bad', ...parts);
  const down = sources.filter(({state}) => state === 'down').map(({name}) => name);
  return [
    storage_error ? notice(`New rows are being refused. ${storage_error}.`) : '',
    down.length ? notice(
                      `No readings come from ${listed(down)}. See `, link('#/sources', 'Sources'),
                      '.') :
                  '',
    config_error ? notice(`The changed settings are not in use. ${config_error}`) : '',
    failing_rules ? notice(
                        `${counted(failing_rules, 'rule')} cannot send. See `,
                        link('#/alerts', 'Alerts'), ' or ', link('#/responses', 'Responses'), '.') :
                    '',
  ];
}

/** An open incident is not pushed off the list by later ones that have closed. */
async function loadIncidents() {
  const lists = await Promise.all(
      ['open', 'closed'].map((state) => get('/incidents', {state, limit: INCIDENTS_LISTED})));
  return lists.flatMap(({incidents}) => incidents).slice(0, INCIDENTS_LISTED);
}

/** @param {!View} view */
export function overviewPage(view) {
  view.setHeading('Overview', {
    about: 'Every stream, the worst first, with its last 60 scores or its last day’s verdicts.'
  });
  const [notices, summary, tiles, below] = [0, 1, 2, 3].map(() => element('div', 'stack'));
  let [streams, mostTiles] = [[], TILES_AT_FIRST];

  const drawTiles = () => {
    const {search = '', state = ''} = view.query;
    const found = streams.filter((stream) => {
      return stream.name.toLowerCase().includes(search.trim().toLowerCase()) &&
          (!state || stream.state === state);
    });
    const showAll = button(`Show all ${counted(found.length, 'stream')}`, () => {
      mostTiles = Infinity;
      drawTiles();
    });
    if (found.length === 0) return patch(tiles, element('p', 'empty', 'No stream matches.'));
    patch(
        tiles, element('div', 'grid', ...found.slice(0, mostTiles).map(tile)),
        found.length > mostTiles ? showAll : '');
  };
  const states = Object.entries(STATES).map(([state, [text]]) => [state, text]);
  const controls = filters(
      view,
      [
        field('Search', input('search', {type: 'search', value: view.query.search})),
        field('State', select('state', [['', 'Any'], ...states], view.query.state)),
      ],
      drawTiles);
  controls.hidden = true;
  notices.hidden = true;
  view.add(notices, summary, controls, tiles, below);

  view.keepFresh({
    seconds: 2,
    load: () => Promise.all([loadStreams(), loadIncidents(), get('/status'), get('/sources')]),
    show: ([loaded, incidents, status, {sources}]) => {
      patch(notices, ...serverNotices(status, sources), ...learningNotices(loaded));
      notices.hidden = !notices.textContent;
      streams = loaded.sort(worstFirst);
      summary.hidden = controls.hidden = tiles.hidden = streams.length === 0;
      if (streams.length === 0) return patch(below, noStreamsCard());
      patch(summary, totals(streams));
      drawTiles();
      const latest = card(
          'Open and latest incidents', [incidentTable(incidents, streams)],
          [link('#/incidents', 'All incidents')]);
      const firstSteps = isClassifier(streams[0]) ? noRecordsCard : noRowsCard;
      const isFed = ({rows, received}) => rows || received;
      patch(below, streams.some(isFed) ? latest : firstSteps(streams[0].name));
    },
  });
}
