// How to get a first model and its first rows or records in.

import {apiUrl, streamPath} from './api.js';
import {hasRole} from './session.js';
import {card, link} from './widgets.js';

/** @param {string} sort rows or records. */
function postingSteps(name, sort = 'rows') {
  // Of the marks that a shell would act on between single quotes, encoding leaves only the quote.
  const url = location.origin + apiUrl(`${streamPath(name)}/${sort}`).replaceAll('\'', '%27');
  const token = hasRole('admin') ?
      ['Make a token with the ingest role under ', link('#/users', 'Users')] :
      ['Ask an admin for a token with the ingest role'];
  return [
    element('p', '', ...token, `, and post ${sort} as CSV or JSON:`),
    element(
        'pre', '',
        `curl -H "Authorization: Bearer $TOKEN" -H 'Content-Type: text/csv' \\\n` +
            `  --data-binary @today.csv '${url}'`),
  ];
}

export function noRowsCard(name) { return card('No rows have arrived yet', postingSteps(name)); }

export function noRecordsCard(name) {
  return card('No records have arrived yet', postingSteps(name, 'records'));
}

export function noClassifiersCard() {
  return card('No classifiers yet', [
    element(
        'p', '',
        'Train one on labelled records, such as network connections, in the server’s models ' +
            'folder. Its records may then have a source and a destination:'),
    element(
        'pre', '',
        'mscred classify train flows.csv --label class --normal normal -o models/gateway.mscred'),
    ...postingSteps('gateway', 'records'),
  ]);
}

export function noStreamsCard() {
  return card('No streams yet', [
    element(
        'p', '',
        'A stream begins with its first rows, under a name of your choice. It learns what is ' +
            'normal from its first week, which you may also send at once as a history.'),
    ...postingSteps('pump'),
    element('p', '', 'Or train a model in the server’s models folder, on normal running:'),
    element('pre', '', 'mscred train normal.csv -o models/pump.mscred'),
    element('p', '', 'To look around first, run ', element('code', '', 'mscred serve --demo'), '.'),
  ]);
}
