// A classifier's stream of records as it runs.

import {ApiError, get} from './api.js';
import {patch} from './dom.js';
import {recordTable} from './feed_table.js';
import {noRecordsCard} from './feeding.js';
import {formatAge} from './format.js';
import {labelled, select} from './forms.js';
import {incidentTable} from './incident_table.js';
import {RANGES, stateBadge} from './labels.js';
import {featureCount, loadClassifiers} from './streams.js';
import {jobNotice, trainButton} from './training.js';
import {VerdictCard} from './verdict_chart.js';
import {VERDICTS} from './verdicts.js';
import {card, hint, link, pageUrl, spread, stats} from './widgets.js';

const LISTED = 8;

function nature(classifier) {
  const {classes, learning} = classifier;
  if (learning) return 'A network that is still learning';
  const features = counted(featureCount(classifier), 'feature');
  return classes.length === 1 ? `A novelty detector of ${features}` :
                                `A classifier of ${features} into ${formatNumber(classes.length)} classes`;
}

function learningNotice({name, learning}, changed) {
  const [had, needed] = [learning.seconds, learning.needed_seconds].map(formatDuration);
  const text = `It has had ${had} of the ${needed} of traffic that it learns from. ` +
      'Until then it finds scans and floods, but judges no connection.';
  return spread(element('p', 'notice', text), trainButton(name, changed));
}

function heading(classifier) {
  const {name, state, received} = classifier;
  const pages = [['Hosts', '/hosts'], ['Trends', '/trends'], ['Feed', '/feed']];
  return {
    about: nature(classifier) + (received ? ` · last record ${formatAge(received)}` : ''),
    badges: [stateBadge(state)],
    actions: [
      ...pages.map(([text, path]) => link(pageUrl(path, {stream: name}), text, 'button')),
      link(pageUrl('/models', {compare: name, stream: classifier.is_network ? name : ''}), 'Model', 'button'),
    ],
  };
}

function figures({verdicts, open_incidents}) {
  const counts = Object.entries(VERDICTS).map(
      ([key, {name, meaning}]) => ({name, value: formatNumber(verdicts[key]), note: meaning}));
  const open = {
    name: 'Open incidents',
    value: formatNumber(open_incidents),
    tone: open_incidents ? 'bad' : '',
  };
  return [stats([...counts, open]), hint('The counts are of its last 24 hours of records.')];
}

async function loadDetails(stream) {
  const [classifiers, {incidents}, {rows}] = await Promise.all([
    loadClassifiers(),
    get('/incidents', {stream, limit: LISTED}),
    get('/feed', {stream, limit: LISTED}),
  ]);
  const classifier = classifiers.find(({name}) => name === stream);
  if (!classifier) throw new ApiError(404, 'This classifier’s file has gone.');
  return {classifier, incidents, rows};
}

/** @param {!View} view */
export function classifierPage(view) {
  const stream = view.subject;
  const [summary, incidentList, recordList] = [0, 1, 2].map(() => element('div', 'stack'));
  const period = labelled('Period', select('range', RANGES, 'hour'));
  const verdicts = new VerdictCard(view, [period]);
  view.add(
      summary, verdicts.node,
      card(
          'Latest incidents', [incidentList],
          [link(pageUrl('/incidents', {stream}), 'All of them')]),
      card(
          'Latest records', [recordList],
          [link(pageUrl('/feed', {stream, alarms: 1}), 'Those that did not pass')]));
  const refresh = view.keepFresh({
    seconds: 3,
    load: () => loadDetails(stream),
    show: ({classifier, incidents, rows}) => {
      view.setHeading(stream, heading(classifier));
      const {learning, received, job} = classifier;
      const standing = learning ? [learningNotice(classifier, refresh)] :
          received              ? figures(classifier) :
                                  [noRecordsCard(stream)];
      patch(summary, jobNotice(job), ...standing);
      patch(incidentList, incidentTable(incidents, []));
      patch(recordList, recordTable(rows, 'No record is stored.'));
    },
  });
  period.onchange = view.keepFresh({
    seconds: 10,
    load: () => get('/trends', {stream, range: period.value}),
    show: (trends) => verdicts.draw(trends),
  });
}
