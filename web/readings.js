// What became of a stream's readings, and how to fetch or delete them.

import {apiUrl, send, streamPath} from './api.js';
import {button, confirmFirst} from './forms.js';
import {hasRole} from './session.js';
import {toast} from './toasts.js';
import {card, download, hint} from './widgets.js';

const MOST_NAMED = 20;

function someOf(names) {
  const rest = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function fact(name, value, meaning, tone = '') {
  const made = element('dd', '', element('b', `figure ${tone}`, value), hint(meaning));
  return element('div', '', element('dt', '', name), made);
}

function facts({rows, late, refused, lags, unused}) {
  const waits = lags.map((it) => `${it.signal} (${formatDuration(it.wait_seconds)})`);
  return element(
      'dl', 'facts columns', fact('Rows', formatNumber(rows), 'Since the stream began.'),
      fact('Late', formatNumber(late), 'Lines that came behind newer ones, and were kept.'),
      fact('Refused', formatNumber(refused), 'Lines that were not kept.', refused ? 'warn' : ''),
      lags.length ? fact('Lagging', someOf(waits), 'A row waits so long for these signals.') : '',
      unused.length ?
          fact('Unused', someOf(unused), 'Kept, but the model does not watch these.', 'warn') :
          '');
}

function deletionLine({name}, forgotten) {
  const forget = () => confirmFirst(
      `Forget the rows of ${name}?`,
      'Its readings and scores are deleted for good, and its incidents close. It keeps its models.',
      'Forget rows', () => send('DELETE', `${streamPath(name)}/rows`).then(forgotten));
  const remove = () => confirmFirst(
      `Delete the stream ${name}?`,
      'Its readings, scores, models and mutes are deleted for good, and its incidents close. If ' +
          'more rows come, it starts to learn from nothing.',
      'Delete stream', async () => {
        await send('DELETE', streamPath(name));
        toast(`The stream ${name} is deleted.`);
        location.hash = '#/';
      });
  return element(
      'div', 'bar', button('Forget all rows…', forget, 'danger'),
      button('Delete the stream…', remove, 'danger'));
}

/** @param {function(): *} forgotten */
export function readingsCard(stream, forgotten) {
  return card(
      'Readings',
      [
        facts(stream), hint('Late and refused lines are counted since the server started.'),
        hasRole('admin') ? deletionLine(stream, forgotten) : ''
      ],
      [download(apiUrl(`${streamPath(stream.name)}/readings.csv`), 'Download readings')]);
}
