// Each signal's share of the blame, with what it read and what was expected.

import {digitsBetween, withUnit} from './format.js';
import {badge, meter, table} from './widgets.js';

/**
 * @param {{signal: string, share: number, observed: ?number, expected: number}[]} blame
 * @param {?Object} stream For the units.
 * @param {?string} firstMover
 */
export function blameTable(blame, stream, firstMover = null) {
  const amount = (key) => (part) => {
    if (part[key] === null) return 'no reading';
    const text = formatNumber(part[key], digitsBetween(part.observed, part.expected));
    return withUnit(text, stream?.units[stream.names.indexOf(part.signal)]);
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
