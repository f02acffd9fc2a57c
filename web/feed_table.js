// Rows and records, as the feed gives them.

import {formatScore, formatTime, NOTHING} from './format.js';
import {hostLink, stateBadge, streamLink} from './labels.js';
import {verdictBadge} from './verdicts.js';
import {table} from './widgets.js';

function outcome({verdict, alarm, status}) {
  return verdict ? verdictBadge(verdict) : stateBadge(alarm ? 'alarm' : status);
}

/** Most records' novelty is tiny, and its digits would only be noise. */
function scoreOf({score, verdict}) {
  return verdict && score !== null && score < 1 ? score.toFixed(2) : formatScore(score);
}

function classOf(record) {
  if (!record.verdict) return NOTHING;
  const confidence = element('span', 'hint tight', formatShare(record.confidence));
  return element('span', '', `${record.class} `, confidence);
}

const RECORD_COLUMNS = [
  ['Class', classOf],
  ['Source', ({source, stream}) => source ? hostLink(source, stream) : NOTHING, 'tight'],
  ['Destination', ({destination}) => destination ?? NOTHING, 'tight'],
];

/**
 * @param {{rows: boolean, records: boolean}} sorts What the list may hold.
 * @param {boolean} named Whether a column names the stream.
 */
export function feedTable(items, {rows, records}, ifEmpty, named = true) {
  const causes = records ? 'Look at' : 'Signals to look at';
  return table(
      [
        ['Time', ({time}) => formatTime(time), 'tight'],
        ...(named ? [['Stream', ({stream}) => streamLink(stream)]] : []),
        [rows ? 'Score' : 'Novelty', scoreOf, 'number'],
        [rows ? 'State' : 'Verdict', outcome],
        ...(records ? RECORD_COLUMNS : []),
        [causes, ({causes}) => causes.join(', '), 'prose'],
      ],
      items, ifEmpty);
}

/** Of one classifier. */
export function recordTable(records, ifEmpty) {
  return feedTable(records, {rows: false, records: true}, ifEmpty, false);
}
