// How far a stream's signals have moved from their training values.

import {apiUrl, get, streamPath} from './api.js';
import {patch} from './dom.js';
import {formatScore} from './format.js';
import {badge, card, download, hint, meter, table} from './widgets.js';

const SIGNALS_LISTED = 50;

function driftTable({signals, limit}) {
  const top = Math.max(2 * limit, signals[0]?.psi ?? 0);
  const name = ({name, psi}) =>
      element('span', '', `${name} `, psi > limit ? badge('Drifted', 'warn') : '');
  return table(
      [
        ['Signal', name],
        ['Index', ({psi}) => formatScore(Math.round(100 * psi) / 100), 'number'],
        ['(Index as a bar)', ({psi}) => meter(psi / top, psi > limit ? 'warn' : ''), 'fills'],
      ],
      signals.slice(0, SIGNALS_LISTED));
}

/** @param {!View} view */
export function driftCard(view, name) {
  const body = element('div', 'stack capped');
  view.keepFresh({
    seconds: 10,
    load: () => get(`${streamPath(name)}/drift`),
    show: (drift) => patch(
        body, element('p', drift.retrain ? 'notice' : '', drift.advice),
        drift.ready ? driftTable(drift) : meter(drift.rows / drift.needed_rows),
        hint(
            'The population stability index compares recent values with the training ones; ' +
                `above ${drift.limit} is drift. If you train a model yourself, give the ` +
                'exclusions to ',
            element('code', '', 'train --exclude'),
            ' so that incidents are not learnt as normal.')),
  });
  const exclusions = download(apiUrl(`${streamPath(name)}/exclusions.csv`), 'Download exclusions');
  return card('Drift', [body], [exclusions]);
}
