// A machine's health, from 0 to 100, as text and as a trend.

import {svgElement} from './dom.js';
import {NOTHING} from './format.js';

export const ABOUT_HEALTH = 'Health is about 90 to 100 in normal running. It falls as the scores ' +
    'near the threshold, and is 0 while every row is in alarm.';

/** Scores that stay at two thirds of the threshold give this much. */
const FAIR_HEALTH = 80;
/** As does an alarm in every other row. */
const POOR_HEALTH = 50;
const DAY_MILLISECONDS = 86400000;

/** @param {?number} health */
export function formatHealth(health) { return health === null ? NOTHING : `${Math.floor(health)}`; }

/** @param {?number} health */
export function healthTone(health) {
  if (health === null || health >= FAIR_HEALTH) return '';
  return health < POOR_HEALTH ? 'bad' : 'warn';
}

/**
 * @param {{at: number, health: number}[]} days Only those that have scores.
 * @param {number} count Of days, up to the last of them.
 * @return {{at: number, health: number}[]} Those within that time.
 */
export function lastDays(days, count) {
  return days.filter(({at}) => days.at(-1).at - at < count * DAY_MILLISECONDS);
}

/** The line breaks at days without scores, and a day that stands alone is a dot. */
export function healthLine(days, count) {
  const steps = days.map(({at, health}, i) => {
    const place = `${count - 1 - (days.at(-1).at - at) / DAY_MILLISECONDS} ${100 - health}`;
    return at - days[i - 1]?.at === DAY_MILLISECONDS ? `L${place}` : `M${place}h0`;
  });
  return svgElement(
      'svg', {
        class: 'sparkline health',
        viewBox: `0 -8 ${count - 1} 116`,
        preserveAspectRatio: 'none',
        'aria-hidden': 'true'
      },
      svgElement('path', {class: 'score', d: steps.join('')}));
}
