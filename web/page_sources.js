// Where readings come from, and how each source stands.

import {get, send} from './api.js';
import {patch} from './dom.js';
import {formatAge, NOTHING} from './format.js';
import {button, confirmFirst} from './forms.js';
import {hasRole} from './session.js';
import {badge, card, hint, table} from './widgets.js';

const KINDS = {
  mqtt: 'MQTT',
  prometheus: 'Prometheus queries',
  capture: 'Packet capture',
  line_protocol: 'Line protocol',
  remote_write: 'Remote write',
};
const STATES = {
  starting: ['Starting', 'info'],
  waiting: ['No readings yet', 'warn'],
  up: ['Up', 'good'],
  down: ['Down', 'urgent'],
  stopped: ['Stopped', 'warn'],
};

function kindAndHost({kind, host}) { return `${KINDS[kind] ?? kind}${host ? ` at ${host}` : ''}`; }

function lag({lag_seconds}) {
  return lag_seconds === null ? NOTHING : formatDuration(Math.round(lag_seconds));
}

function lastError({error, error_time}) {
  return error ? element('div', '', error, hint(formatAge(error_time))) : NOTHING;
}

function readingsOf({kind, readings, packets, drops, open_connections, evicted}) {
  if (kind !== 'capture') return formatNumber(readings);
  if (packets === undefined) return NOTHING;
  const losses = `${formatNumber(drops)} dropped${evicted ? `, ${formatNumber(evicted)} evicted` : ''}`;
  return element(
      'div', '', counted(packets, 'packet'), hint(drops || evicted ? badge(losses, 'warn') : losses),
      hint(`${counted(open_connections, 'connection')} open, ${formatNumber(readings)} ended`));
}

function switchButton({name, state, can_stop}, changed) {
  if (!can_stop || !hasRole('admin')) return '';
  const ask = (what) => () => send('POST', `/sources/${encodeURIComponent(name)}/${what}`).then(changed);
  if (state === 'stopped') return button('Start', ask('start'), 'primary');
  const consequence = 'Nothing of it is watched until it is started again, and its streams fall silent.';
  return button('Stop…', () => confirmFirst(`Stop ${name}?`, consequence, 'Stop it', ask('stop')));
}

function sourceTable(sources, changed) {
  return table(
      [
        ['Name', ({name}) => name],
        ['Kind', kindAndHost],
        ['State', ({state}) => badge(...STATES[state])],
        ['Lag', lag, 'number'],
        ['Readings', readingsOf, 'number'],
        ['Skipped', ({skipped}) => skipped ? badge(formatNumber(skipped), 'warn') : '0', 'number'],
        ['Last error', lastError, 'prose'],
        ['(Actions)', (source) => switchButton(source, changed), 'number'],
      ],
      sources,
      'There is none. Name a Prometheus, an MQTT broker or a network interface in the file of ' +
          'serve --config, or have Telegraf or Prometheus write to this server.');
}

/** @param {!View} view */
export function sourcesPage(view) {
  view.setHeading('Sources', {
    about: 'The lag is the age of a source’s latest reading. The counts are since it started.',
  });
  const list = element('div', '');
  view.add(card('Sources', [list]));
  const refresh = view.keepFresh({
    seconds: 2,
    load: () => get('/sources'),
    show: ({sources}) => patch(list, sourceTable(sources, refresh)),
  });
}
