// All machines ranked by health, each with its trend.

import {get} from './api.js';
import {patch} from './dom.js';
import {NOTHING} from './format.js';
import {button, field, filters, input, select} from './forms.js';
import {ABOUT_HEALTH, formatHealth, healthLine, healthTone, lastDays} from './health.js';
import {stateBadge, streamLink} from './labels.js';
import {badge, card, hint, link, pageUrl, table} from './widgets.js';

const ROWS_AT_FIRST = 100;
/** Each has its days, and the range of the trends that shows as much. */
const PERIODS = new Map([['7', 'week'], ['30', 'month'], ['90', 'year'], ['365', 'year']]);

function healthCell({health, state}) {
  if (health === null) return element('span', 'hint', 'Not known');
  // The figure is of the last scores, however old they are.
  if (state === 'silent' || state === 'no_data') {
    return element('span', 'hint', `Was ${formatHealth(health)}`);
  }
  return element('b', `figure ${healthTone(health)}`, formatHealth(health));
}

function stateCell({state, open_incidents}) {
  const open = open_incidents ? badge(counted(open_incidents, 'open incident'), 'bad') : '';
  return element('div', 'bar wraps', stateBadge(state), open);
}

function healthTable(streams, period, ifEmpty) {
  const count = Number(period);
  const trend = ({days}) => days.length ? healthLine(lastDays(days, count), count) :
                                          element('span', 'hint', 'No scores yet');
  const change = ({days}) => {
    const shown = lastDays(days, count).map(({health}) => formatHealth(health));
    return shown.length > 1 ? `${shown[0]} to ${shown.at(-1)}` : NOTHING;
  };
  const trends = ({name}) =>
      link(pageUrl('/trends', {stream: name, range: PERIODS.get(period)}), 'Trends');
  return table(
      [
        ['Stream', ({name}) => streamLink(name)],
        ['Health', healthCell, 'number'],
        ['State', stateCell],
        ['Day by day', trend, 'trend'],
        ['First to last day', change, 'number'],
        ['(More)', trends, 'number'],
      ],
      streams, ifEmpty);
}

/** @param {!View} view */
export function healthPage(view) {
  view.setHeading('Health', {
    about: 'Silent machines first, then those with open incidents, then the least healthy.'
  });
  const period = () => PERIODS.has(view.query.days) ? view.query.days : '30';
  const list = element('div', 'stack');
  let [streams, mostRows] = [[], ROWS_AT_FIRST];
  const draw = () => {
    const search = (view.query.search ?? '').trim().toLowerCase();
    const found = streams.filter(({name}) => name.toLowerCase().includes(search));
    const showAll = button(`Show all ${counted(found.length, 'stream')}`, () => {
      mostRows = Infinity;
      draw();
    });
    const ifEmpty = streams.length ? 'No stream matches.' : 'There is no stream of readings yet.';
    patch(
        list, healthTable(found.slice(0, mostRows), period(), ifEmpty),
        found.length > mostRows ? showAll : '');
  };
  const refresh = view.keepFresh({
    seconds: 10,
    load: () => get('/health', {days: period()}),
    show: (answer) => {
      streams = answer.streams;
      draw();
    },
  });
  const [search, days] = [
    input('search', {type: 'search', value: view.query.search}),
    select('days', [...PERIODS.keys()].map((it) => [it, `Last ${it} days`]), period()),
  ];
  days.onchange = refresh;
  const about = hint(`${ABOUT_HEALTH} The figure is of the last 24 hours that have scores.`);
  view.add(
      filters(view, [field('Search', search), field('Period', days)], draw),
      card('Machines', [about, list]));
}
