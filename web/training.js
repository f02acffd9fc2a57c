// How a stream learns: its way to a first model, and its training jobs.

import {send, streamPath} from './api.js';
import {capitalized, formatInstant, NOTHING} from './format.js';
import {button} from './forms.js';
import {streamLink} from './labels.js';
import {hasRole} from './session.js';
import {toast} from './toasts.js';
import {badge, card, hint, link, meter, pageUrl, table} from './widgets.js';

const MOST_NAMED = 3;

const CAUSES = {
  schedule: 'On schedule',
  request: 'On request',
  accept: 'An accepted incident'
};

/** @param {?Object} job */
const isUnfinished = (job) => job?.state === 'queued' || job?.state === 'running';

/** A job's progress is rough, and not worth a fraction of a percent. */
const percent = (share) => `${Math.floor(100 * share)}%`;

export function learntShare({learning}) { return percent(learning.progress); }

/** @param {function(): !Promise} started */
export function trainButton(name, started, className = '') {
  const train = async () => {
    await send('POST', `${streamPath(name)}/train`);
    toast(`The training of ${name} is queued.`);
    await started();
  };
  return hasRole('operator') ? button('Train now', train, className) : '';
}

/**
 * @param {?Object} job A stream's last.
 * @return {Node|string} Empty unless it is unfinished or has failed.
 */
export function jobNotice(job) {
  if (job?.state === 'failed') {
    const when = formatInstant(job.finished);
    return element('p', 'notice bad', `The last training failed at ${when}: ${job.error}`);
  }
  if (!isUnfinished(job)) return '';
  return element(
      'p', 'notice info',
      job.state === 'queued' ? 'A training waits for its turn.' :
                               `It is training now, and is ${percent(job.progress)} done.`);
}

/** @param {function(): !Promise} started */
export function learningCard({name, learning, job, dated}, started) {
  const {seconds, needed_seconds, progress} = learning;
  // Without dates, a row counts as a minute.
  const length = (it) => dated ? formatDuration(it) : counted(Math.round(it / 60), 'row');
  const history = progress < 1 ?
      `It has ${length(seconds)} of the ${length(needed_seconds)} that its first training waits ` +
          `for (${percent(progress)}).` :
      `It has ${length(seconds)} of readings, which is enough for its first training.`;
  return card(
      'Learning',
      [
        element(
            'p', 'notice',
            'This stream has no model yet, so a fault in the machine raises no alarm.'),
        element('p', '', history), meter(progress, 'warn'), jobNotice(job),
        hint(
            'With enough history it trains by itself, unless its ',
            link('#/settings', 'training settings'),
            ' say not to. A model that is trained sooner has seen less of what is normal, and ' +
                'may raise more false alarms.')
      ],
      [trainButton(name, started, 'primary')]);
}

/**
 * For a page whose calm would otherwise pass for an all-clear.
 * @param {string=} chosen The name of the only stream that is shown.
 * @return {Node[]} Empty if every stream has a model.
 */
export function learningNotices(streams, chosen) {
  const names = streams.filter(({name, learning}) => learning && (!chosen || name === chosen))
                    .map(({name}) => name);
  if (names.length === 0) return [];
  const links = names.length > MOST_NAMED ?
      [counted(names.length, 'stream')] :
      names.flatMap((name, i) => [i ? ', ' : '', streamLink(name)]);
  return [element('p', 'notice', 'Still learning, so a fault raises no alarm: ', ...links, '.')];
}

function jobBadge({state, progress}) {
  if (state === 'running') return badge(`Running, ${percent(progress)}`, 'info');
  return badge(capitalized(state), state === 'failed' ? 'bad' : '');
}

export function jobTable(jobs) {
  const result = ({stream, version, error}) => {
    if (version === null) return error ? capitalized(error) : NOTHING;
    return link(pageUrl('/models', {stream, compare: stream}), `Version ${version}`);
  };
  return table(
      [
        ['Stream', ({stream}) => streamLink(stream)],
        ['State', jobBadge],
        ['Queued', ({created}) => formatInstant(created), 'tight'],
        ['Cause', ({cause}) => CAUSES[cause] ?? cause, 'tight'],
        ['Result', result, 'prose'],
      ],
      jobs, 'No stream has trained yet.');
}
