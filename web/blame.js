// Each signal's share of the blame, with what it read and what was expected.

import {digitsBetween, NOTHING, withUnit} from './format.js';
import {badge, meter, table} from './widgets.js';

export const BLAME_CAVEAT = 'Blame shows where to look first. It is not proof of the cause.';

/**
 * @param {{signal: string, share: number, observed: ?number, expected: ?number}[]} blame
 * @param {?Object} stream For the units and the normal ranges.
 * @param {?string} firstMover
 */
export function blameTable(blame, stream, firstMover = null) {
  const amount = (key) => (part) => {
    if (part[key] === null) return key === 'observed' ? 'no reading' : NOTHING;
    const index = stream?.names.indexOf(part.signal);
    const range = stream?.normal[index] ?? [part.observed, part.expected];
    return withUnit(formatNumber(part[key], digitsBetween(...range) + 1), stream?.units[index]);
  };
  const name = ({signal}) => element(
      'span', '', `${signal} `, signal === firstMover ? badge('Moved first', 'orange') : '');
  return table(
      [
        ['Signal', name],
        ['Share', ({share}) => formatShare(share), 'number'],
        ['(Share as a bar)', ({share}) => meter(share), 'fills'],
        ['Read', amount('observed'), 'number'],
        ['Expected', amount('expected'), 'number'],
      ],
      blame, 'No row has a score yet.');
}
