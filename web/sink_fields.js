// The kinds of alert rule, and the fields that each has beside its URL.

import {ApiError} from './api.js';
import {withAttributes} from './dom.js';
import {field, input, select} from './forms.js';

const lines = (text) => text.split(/[\n,]/).map((line) => line.trim()).filter(Boolean);

/** @param {string} mark What parts a line's name from its value. */
function pairs(text, mark) {
  return Object.fromEntries(text.split('\n').filter((line) => line.trim()).map((line) => {
    const at = line.indexOf(mark);
    if (at < 0) throw new ApiError(400, `Each line needs a name, “${mark}” and a value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  }));
}

const area = (name) => withAttributes(element('textarea', ''), {name, rows: 2});
const secret = (name) => input(name, {type: 'password', autocomplete: 'new-password'});
const tlsChoice = (name) => select(name, [['', 'As it is, or by default'], ['true', 'Required'], ['false', 'Off']]);

/** Each has its label, its help, its control, and how its text is read. */
const OPTIONS = {
  headers: ['Headers', 'One “Name: value” on each line.', area, (text) => pairs(text, ':')],
  labels: ['Labels', 'One “name=value” on each line.', area, (text) => pairs(text, '=')],
  to: ['To', 'Addresses, with commas between them.', input, lines],
  from: ['From', 'By default the first of those.', input, String],
  starttls: ['STARTTLS', '', tlsChoice, (text) => text === 'true'],
  topic: ['Topic', 'What its topics start with; by default mscred.', input, String],
  username: ['User', '', input, String],
  password: ['Password', '', secret, String],
};

/** Each has its name, a sample of its URL, and its options. */
export const SINKS = {
  webhook: ['Webhook', 'https://example.com/hook', ['headers']],
  slack: ['Slack', 'https://hooks.slack.com/services/…', []],
  alertmanager: ['Alertmanager', 'http://127.0.0.1:9093', ['labels', 'username', 'password']],
  email: ['Mail', 'smtp://mail.example.com:587', ['to', 'from', 'username', 'password', 'starttls']],
  mqtt: ['MQTT', 'mqtts://broker.example.com', ['topic', 'username', 'password']],
};

/** @param {string[]} stored The names of those that the rule has. Their values are never shown. */
export function optionFields(kind, stored) {
  return SINKS[kind][2].map((name) => {
    const [label, help, control] = OPTIONS[name];
    const kept = stored.includes(name) ? 'It is set. Leave it empty to keep that. ' : '';
    return field(label, control(name), kept + help);
  });
}

/** @param {!Object<string, string>} texts From those fields. */
export function readOptions(texts) {
  const given = Object.entries(texts).filter(([, text]) => text.trim());
  return Object.fromEntries(given.map(([name, text]) => [name, OPTIONS[name][3](text)]));
}
