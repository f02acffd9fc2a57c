// What sets an incident apart from the usual, in a word and in a sentence.

import {withAttributes} from './dom.js';
import {badge} from './widgets.js';

/** @typedef {{name: string, tone: string, meaning: string}} Mark */

/** The name and the reason for each cause of `silenced`. */
const SILENCERS = {
  maintenance: ['In maintenance', 'it lies within a maintenance window'],
  muted: ['Muted', 'its main suspects are muted'],
  false_alarm: ['Like a false alarm', 'it is like an incident that was marked as false'],
};

function silencedMark(cause) {
  const [name, reason] = SILENCERS[cause] ?? ['Silenced', 'it is silenced'];
  return [name, 'warn', `It sends no alerts while ${reason}. The fault may still be real.`];
}

function falseMark(kind) {
  const effect = ' Anomalies like it send no alerts unless they are clearly higher or longer, ' +
      'and the next training learns it as normal.';
  return ['False alarm', '', `It was marked as no real fault.${kind === 'anomaly' ? effect : ''}`];
}

/** @return {Mark[]} */
export function marksOf({kind, false_alarm, accepted_by, silenced, past, provisional, withdrawn}) {
  return [
    false_alarm && falseMark(kind),
    accepted_by && ['Accepted', 'info', `${accepted_by} accepted it as the new normal.`],
    silenced && silencedMark(silenced),
    past &&
        [
          'Past', '',
          'It was already over when it was found, in readings that came late or as a history.'
        ],
    provisional &&
        [
          'Provisional', '',
          'The model had learnt from under four weeks, so this may be a way of running that it ' +
              'had not seen. If it goes on, a later model may learn it as normal. If it is a ' +
              'fault, acknowledge it to prevent that.'
        ],
    withdrawn && ['Withdrawn', '', 'Readings that came late show that it did not happen.'],
  ].filter(Boolean)
      .map(([name, tone, meaning]) => ({name, tone, meaning}));
}

/** @param {!Mark} mark */
export function markBadge({name, tone, meaning}) {
  return withAttributes(badge(name, tone), {title: meaning});
}
