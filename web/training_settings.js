// How streams train, by patterns of their names.

import {ApiError, get, send} from './api.js';
import {patch, withAttributes} from './dom.js';
import {button, confirmFirst, dialog, field, input, select} from './forms.js';
import {streamsField} from './rule_fields.js';
import {hasRole} from './session.js';
import {card, hint, table} from './widgets.js';

/** How a setting's value becomes a control and its text, and how the text is read back. */
const LIST = {
  control: (name, text) => withAttributes(element('textarea', '', text), {name, rows: 2}),
  write: (list) => list.join('\n'),
  read: (text) => text.split('\n').map((line) => line.trim()).filter(Boolean),
};
const TEXT = {
  control: (name, value) => input(name, {value}),
  write: String,
  read: (text) => text.trim(),
};
const COUNT = {
  control: (name, value) => input(name, {type: 'number', min: 1, value}),
  write: String,
  read: Number,
};
const YES_OR_NO = {
  control: (name, text) => select(name, [['', 'Not set'], 'Yes', 'No'], text),
  write: (flag) => flag ? 'Yes' : 'No',
  read: (text) => text === 'Yes',
};

/** Each setting's label, type and help. */
const SETTINGS = {
  conditions: ['Conditions', LIST, 'They explain the others, and are never blamed.'],
  angles: ['Angles', LIST, 'Signals that wrap, in degrees or radians.'],
  ignore: ['Ignore', LIST, 'Columns to leave out.'],
  off_when: ['Off when', LIST, 'Such as rpm<100.'],
  false_alarms: ['False alarms', TEXT, 'The rate to aim for, such as 1/week.'],
  min_length: ['Least length', COUNT, 'Rows above the threshold before an alarm.'],
  step: ['Step', TEXT, 'The time between rows, such as 5min.'],
  grace: ['Grace', TEXT, 'The time that a start-up takes.'],
  learn: ['Trains by itself', YES_OR_NO, 'If not, it trains only when asked.'],
  export_bands: ['Bands in /metrics', YES_OR_NO, 'Each signal’s value and what is expected.'],
};

function summary({stream, ...settings}) {
  const lines = Object.entries(settings).map(([name, value]) => {
    const [label = name, type] = SETTINGS[name] ?? [];
    const text = Array.isArray(value) ? value.join(', ') || 'none' : (type ?? TEXT).write(value);
    return element('p', '', element('span', 'hint', `${label}: `), text);
  });
  return lines.length ? element('div', '', ...lines) : 'Nothing is set.';
}

/**
 * The server takes only the whole list, so the change is made to its newest.
 * @param {?Object} entry Null for a new one.
 * @param {function(Object[], number)} change Takes the list and the entry's place.
 */
async function changeList(entry, change) {
  const {settings} = await get('/training-settings');
  const place = entry ? settings.findIndex((it) => JSON.stringify(it) === JSON.stringify(entry)) :
                        settings.length;
  if (place < 0) throw new ApiError(409, 'Someone has changed these settings. Open them again.');
  change(settings, place);
  await send('PUT', '/training-settings', {settings});
}

/** @param {?Object} entry What the user does not touch stays as it is, even an empty list. */
function edit(entry, saved) {
  const textOf = (name) => entry && name in entry ? SETTINGS[name][1].write(entry[name]) : '';
  const controls = Object.entries(SETTINGS).map(
      ([name, [label, type, help]]) => field(label, type.control(name, textOf(name)), help));
  const submit = async (values) => {
    const edited = {...entry, stream: values.stream};
    for (const [name, [, type]] of Object.entries(SETTINGS)) {
      if (values[name] === textOf(name)) continue;
      edited[name] = values[name].trim() ? type.read(values[name]) : undefined;
    }
    await changeList(entry, (list, place) => list[place] = edited);
    await saved();
  };
  const fields = [
    streamsField(entry?.stream ?? '*'),
    hint('Lists take one item on each line. An empty field sets nothing.'),
    element('div', 'columns pairs', ...controls),
  ];
  const title = entry ? 'Edit the training settings' : 'New training settings';
  dialog(title, {fields, action: 'Save', submit});
}

function entryButtons(entry, isFirst, changed) {
  const raise = (list, place) => list.splice(Math.max(0, place - 1), 0, ...list.splice(place, 1));
  const remove = () => confirmFirst(
      `Delete the settings for ${entry.stream}?`, 'Later trainings will do without them.',
      'Delete settings',
      () => changeList(entry, (list, place) => list.splice(place, 1)).then(changed));
  return element(
      'div', 'bar', isFirst ? '' : button('Move up', () => changeList(entry, raise).then(changed)),
      button('Edit', () => edit(entry, changed)), button('Delete', remove, 'danger'));
}

function settingsTable({settings, from_file = []}, changed) {
  const columns =
      [['Streams', ({stream}) => stream === '*' ? 'All' : stream], ['Settings', summary, 'prose']];
  if (hasRole('admin')) {
    const actions = (it) => from_file.includes(it) ? hint('From the settings file') :
                                                     entryButtons(it, it === settings[0], changed);
    columns.push(['(Actions)', actions, 'number']);
  }
  return table(
      columns, [...settings, ...from_file], 'There are none, so every stream trains in the usual way.');
}

/** @param {!View} view */
export function trainingSettingsCard(view) {
  const list = element('div', '');
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => get('/training-settings'),
    show: (lists) => patch(list, settingsTable(lists, refresh)),
  });
  const about = hint(
      'They apply from a stream’s next training. Where several lines fit a stream and set the ' +
      'same thing, the lower one wins.');
  const add = button('Add settings', () => edit(null, refresh));
  return card('Training', [about, list], hasRole('admin') ? [add] : []);
}
