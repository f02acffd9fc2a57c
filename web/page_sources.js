// Where readings come from, and how each source stands.

import {get} from './api.js';
import {patch} from './dom.js';
import {formatAge, NOTHING} from './format.js';
import {badge, card, hint, table} from './widgets.js';

const KINDS = {
  mqtt: 'MQTT',
  prometheus: 'Prometheus queries',
  line_protocol: 'Line protocol',
  remote_write: 'Remote write',
};
const STATES = {
  starting: ['Starting', 'info'],
  waiting: ['No readings yet', 'warn'],
  up: ['Up', 'good'],
  down: ['Down', 'urgent'],
};

function kindAndHost({kind, host}) { return `${KINDS[kind] ?? kind}${host ? ` at ${host}` : ''}`; }

function lag({lag_seconds}) {
  return lag_seconds === null ? NOTHING : formatDuration(Math.round(lag_seconds));
}

function lastError({error, error_time}) {
  return error ? element('div', '', error, hint(formatAge(error_time))) : NOTHING;
}

function sourceTable(sources) {
  return table(
      [
        ['Name', ({name}) => name],
        ['Kind', kindAndHost],
        ['State', ({state}) => badge(...STATES[state])],
        ['Lag', lag, 'number'],
        ['Readings', ({readings}) => formatNumber(readings), 'number'],
        ['Skipped', ({skipped}) => skipped ? badge(formatNumber(skipped), 'warn') : '0', 'number'],
        ['Last error', lastError, 'prose'],
      ],
      sources,
      'There is none. Name a Prometheus or an MQTT broker in the file of serve --config, or have ' +
          'Telegraf or Prometheus write to this server.');
}

/** @param {!View} view */
export function sourcesPage(view) {
  view.setHeading('Sources', {
    about: 'The lag is the age of a source’s latest reading. The counts are since it started.',
  });
  const list = element('div', '');
  view.add(card('Sources', [list]));
  view.keepFresh({
    seconds: 2,
    load: () => get('/sources'),
    show: ({sources}) => patch(list, sourceTable(sources)),
  });
}
