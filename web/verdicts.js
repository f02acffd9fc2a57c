// What a classifier makes of records, in words and colours.

import {withAttributes} from './dom.js';
import {badge} from './widgets.js';

/** The gravest first. */
export const VERDICTS = {
  block: {name: 'Block', tone: 'urgent', colour: 'high', meaning: 'A sure attack, and novel'},
  known: {name: 'Known', tone: 'orange', colour: 'medium', meaning: 'An attack, but not novel'},
  suspect: {name: 'Suspect', tone: 'warn', colour: 'low', meaning: 'Novel, but no sure attack'},
  pass: {name: 'Pass', tone: 'good', colour: 'edge', meaning: 'Normal, and not novel'},
};

/** @param {!Object<string, number>} verdicts Counts. */
export function recordsIn(verdicts) { return verdicts.pass + flaggedIn(verdicts); }

export function flaggedIn({block, known, suspect}) { return block + known + suspect; }

export const MUCH_FLAGGED = 'A tenth or more flagged';

/** Any busy link or place has a few flagged records, by chance. */
export function isMuchFlagged({records, flagged}) { return 10 * flagged >= records; }

export function verdictBadge(verdict) {
  const {name, tone, meaning} = VERDICTS[verdict];
  return withAttributes(badge(name, tone), {title: meaning});
}

/** Each verdict's share of the records. */
export function verdictBar(verdicts) {
  const parts = Object.entries(VERDICTS).filter(([key]) => verdicts[key]).map(([key, {colour}]) => {
    const part = element('span', '');
    Object.assign(part.style, {flexGrow: verdicts[key], background: `var(--${colour})`});
    return part;
  });
  return element('span', 'shares', ...parts);
}
