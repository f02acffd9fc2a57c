// The diagnosis of a classifier's incident, and the records behind it.

import {recordTable} from './feed_table.js';
import {formatTime} from './format.js';
import {hostLink, streamLink} from './labels.js';
import {pagedList} from './pager.js';
import {card, link, meter, pageUrl, table} from './widgets.js';

function classTable({classes, records}) {
  return table(
      [
        ['Class', ([name]) => name],
        ['Records', ([, count]) => formatNumber(count), 'number'],
        ['(Records as a bar)', ([, count]) => meter(count / records), 'fills'],
      ],
      Object.entries(classes).sort(([, a], [, b]) => b - a));
}

/** @param {boolean} served Whether its stream still has a model. */
export function recordDiagnosis(incident, served) {
  const {summary, stream, source, records, start, end, open, causes} = incident;
  const extent = element(
      'p', '', 'The stream is ', served ? streamLink(stream) : `${stream}, whose model has gone`,
      `. It ${open ? 'so far runs' : 'ran'} from ${formatTime(start)} to ${formatTime(end)}, and ` +
          `rests on ${counted(records, 'record')}`,
      ...(source ? [' from ', hostLink(source, stream)] : []), '.',
      causes.length ? ` Look at ${listed(causes)}.` : '');
  const graph = link(pageUrl('/hosts', {stream, source}), 'Show on the graph', 'button');
  const parts = [card('Diagnosis', [element('p', 'lead', summary), extent], [graph])];
  if (Object.keys(incident.classes).length === 0) return parts;
  return [...parts, card('As the classifier saw them', [classTable(incident)])];
}

/**
 * @param {!View} view
 * @param {function(): !Object} latest Gives the incident as it now stands.
 */
export function incidentRecords(view, latest) {
  const query = () => {
    const {stream, source, start_at, end_at} = latest();
    return {stream, source, from: start_at, to: end_at};
  };
  return pagedList(view, {
           title: latest().source ? 'The source’s records in that time' :
                                    'The records in that time',
           path: '/feed',
           key: 'rows',
           length: 15,
           query,
           draw: (rows) => recordTable(rows, 'The records of this period are no longer stored.'),
         })
      .node;
}
