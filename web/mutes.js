// Muted signals and maintenance windows, during which anomalies send no alerts.

import {get, send, streamPath} from './api.js';
import {patch} from './dom.js';
import {formatTime} from './format.js';
import {button, confirmFirst, dialog, field, input, select} from './forms.js';
import {hasRole} from './session.js';
import {badge, card, hint, table} from './widgets.js';

const LENGTHS = [['60', '1 hour'], ['480', '8 hours'], ['1440', '1 day'], ['10080', '1 week']];
const ABOUT_MUTE = 'An anomaly sends no alerts if all its main suspects are muted. It is still ' +
    'recorded and shown.';
const ABOUT_WINDOW = 'Within the window, anomalies and silences send no alerts, and no model ' +
    'learns from that time. An anomaly that outlasts it alerts then.';

/**
 * @param {boolean} mayBeEndless
 * @return {Element[]} Of which the end shows only if no length is chosen.
 */
function timeFields({dated, last}, mayBeEndless) {
  const time = (name) => input(name, {type: dated ? 'datetime-local' : 'number', step: 'any'});
  const newest = last ? `, which is at ${formatTime(last.time)}` : '';
  const help = `In the stream’s own time. If empty, from its newest row${newest}.`;
  const start = field('Start', time('start'), help);
  const end = time('end');
  const endField = field('End', end);
  const options = [
    ...(dated ? LENGTHS : []), ['end', 'Until a given end'],
    ...(mayBeEndless ? [['', 'Until it is lifted']] : [])
  ];
  const length = select('minutes', options);
  length.onchange = () => {
    end.required = length.value === 'end';
    end.disabled = endField.hidden = !end.required;
  };
  length.onchange();
  return [start, field('Length', length), endField];
}

function askForMute(title, stream, fields, action, saved) {
  const submit = async ({signal, start, end, minutes, note}) => {
    await send('POST', `${streamPath(stream.name)}/mutes`, {
      signal,
      start: start || undefined,
      end,
      minutes: Number(minutes) || undefined,
      note: note.trim() || undefined,
    });
    await saved();
  };
  const note = field('Reason', input('note', {maxlength: 200}));
  dialog(title, {fields: [...fields, note], action, submit});
}

/**
 * @param {string|undefined} signal The one to offer first.
 * @param {function(): *} saved
 */
export function muteSignal(stream, signal, saved) {
  const choice = field('Signal', select('signal', stream.names, signal));
  const fields = [hint(ABOUT_MUTE), choice, ...timeFields(stream, true)];
  askForMute('Mute a signal', stream, fields, 'Mute', saved);
}

function planWindow(stream, saved) {
  const fields = [hint(ABOUT_WINDOW), ...timeFields(stream, false)];
  askForMute('New maintenance window', stream, fields, 'Save window', saved);
}

function muteState({active, start}, {dated, last}) {
  if (active) return badge('Active', 'warn');
  const at = dated ? Date.parse(start.replace(/Z?$/, 'Z')) : Number(start);
  return last && at <= last.at ? badge('Over') : badge('Planned', 'info');
}

function muteTable(mutes, stream, changed) {
  const action = ({id, active, signal}) => {
    const remove = () => send('DELETE', `${streamPath(stream.name)}/mutes/${id}`).then(changed);
    if (active) return button('Lift', remove);
    const consequence = signal === null ?
        'Later models may learn from the readings of that time as normal.' :
        'It will be as if the signal had not been muted.';
    const what = signal === null ? 'window' : 'mute';
    const ask = () => confirmFirst(`Delete this ${what}?`, consequence, `Delete ${what}`, remove);
    return button('Delete', ask, 'danger');
  };
  const columns = [
    ['What', ({signal}) => signal ?? element('b', '', 'Maintenance')],
    ['State', (mute) => muteState(mute, stream)],
    ['Start', ({start}) => formatTime(start), 'tight'],
    ['End', ({end}) => end === null ? 'When it is lifted' : formatTime(end), 'tight'],
    ['By', ({who}) => who],
    ['Reason', ({note}) => note, 'prose'],
  ];
  if (hasRole('operator')) columns.push(['(Actions)', action, 'number']);
  const activeFirst = [...mutes].sort((a, b) => b.active - a.active);
  return table(columns, activeFirst, 'No signal is muted, and no maintenance is planned.');
}

function activeNotices(mutes) {
  const active = mutes.filter((mute) => mute.active).map(({signal}) => signal);
  const signals = [...new Set(active.filter((signal) => signal !== null))];
  const texts = [
    active.includes(null) && 'Under maintenance, so new anomalies and silences send no alerts.',
    signals.length && `Muted, so that their anomalies send no alerts: ${listed(signals)}.`,
  ];
  return texts.filter(Boolean).map((text) => element('p', 'notice', text));
}

/**
 * @param {!View} view
 * @param {function(): !Object} latest Gives the stream as it now stands.
 * @return {{node: !Element, notices: !Element}} The notices are for the top of the page.
 */
export function mutesCard(view, latest) {
  const [list, notices] = [element('div', 'capped'), element('div', 'stack')];
  const refresh = view.keepFresh({
    seconds: 5,
    load: () => get(`${streamPath(latest().name)}/mutes`),
    show: ({mutes}) => {
      patch(list, muteTable(mutes, latest(), refresh));
      patch(notices, ...activeNotices(mutes));
    },
  });
  const actions = [
    button('Mute a signal…', () => muteSignal(latest(), undefined, refresh)),
    button('Plan maintenance…', () => planWindow(latest(), refresh)),
  ];
  return {node: card('Mutes and maintenance', [list], hasRole('operator') ? actions : []), notices};
}
