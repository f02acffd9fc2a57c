// How to get a first model and its first rows in.

import {apiUrl, streamPath} from './api.js';
import {hasRole} from './session.js';
import {card, link} from './widgets.js';

function postingSteps(name) {
  // Of the marks that a shell would act on between single quotes, encoding leaves only the quote.
  const url = location.origin + apiUrl(`${streamPath(name)}/rows`).replaceAll('\'', '%27');
  const token = hasRole('admin') ?
      ['Make a token with the ingest role under ', link('#/users', 'Users')] :
      ['Ask an admin for a token with the ingest role'];
  return [
    element('p', '', ...token, ', and post rows as CSV or JSON:'),
    element(
        'pre', '',
        `curl -H "Authorization: Bearer $TOKEN" -H 'Content-Type: text/csv' \\\n` +
            `  --data-binary @today.csv '${url}'`),
  ];
}

export function noRowsCard(name) { return card('No rows have arrived yet', postingSteps(name)); }

export function noStreamsCard() {
  return card('No streams yet', [
    element(
        'p', '',
        'Each model in the server’s models folder is a stream. Train one there on a period of ' +
            'normal running, and it appears here within seconds:'),
    element('pre', '', 'mscred train normal.csv -o models/pump.mscred'),
    ...postingSteps('pump'),
    element('p', '', 'To look around first, run ', element('code', '', 'mscred serve --demo'), '.'),
  ]);
}
