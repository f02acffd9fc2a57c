// The rules that send alerts, and what has been sent.

import {get, send} from './api.js';
import {patch} from './dom.js';
import {capitalized, formatInstant, NOTHING} from './format.js';
import {button, checkbox, confirmFirst, dialog, field, input, select} from './forms.js';
import {incidentLink} from './incident_table.js';
import {SEVERITY_FLOORS} from './labels.js';
import {failingState, streamsField, urlField} from './rule_fields.js';
import {hasRole} from './session.js';
import {optionFields, readOptions, SINKS} from './sink_fields.js';
import {toast} from './toasts.js';
import {badge, card, hint, table} from './widgets.js';

const NEW_RULE = {
  name: '',
  kind: 'webhook',
  stream: '*',
  severity: 'low',
  enabled: true,
  options: [],
};
const DELIVERY_TONES = {
  pending: 'warn',
  sent: 'good',
  failed: 'bad'
};

function editRule(rule, saved) {
  const isNew = rule === NEW_RULE;
  const kinds = Object.entries(SINKS).map(([kind, [name]]) => [kind, name]);
  const [kind, url] = [select('kind', kinds, rule.kind), urlField(rule.host)];
  const options = element('div', 'stack');
  kind.onchange = () => {
    url.querySelector('input').placeholder = SINKS[kind.value][1];
    const stored = kind.value === rule.kind ? rule.options : [];
    options.replaceChildren(...optionFields(kind.value, stored));
    options.hidden = !options.hasChildNodes();
  };
  kind.onchange();
  const fields = [
    field('Name', input('name', {required: true, value: rule.name})),
    field('Kind', kind),
    url,
    options,
    streamsField(rule.stream),
    field('Severity', select('severity', SEVERITY_FLOORS, rule.severity)),
    checkbox('Enabled', 'enabled', rule.enabled),
  ];
  const submit = async ({name, kind, stream, severity, url, enabled, ...texts}) => {
    const body = {name, kind, stream, severity, url: url || undefined, enabled: Boolean(enabled)};
    Object.assign(body, readOptions(texts));
    await (isNew ? send('POST', '/rules', body) : send('PATCH', `/rules/${rule.id}`, body));
    await saved();
  };
  dialog(isNew ? 'New rule' : 'Edit the rule', {fields, action: 'Save rule', submit});
}

function ruleButtons(rule, refresh) {
  const test = async () => {
    await send('POST', `/rules/${rule.id}/test`);
    toast('A test message is on its way. Recent alerts will show how it went.');
    await refresh();
  };
  if (rule.from_file) {
    return element('div', 'bar', hint('From the settings file'), button('Test', test));
  }
  const remove = () => confirmFirst(
      `Delete the rule ${rule.name}?`, `It will send nothing more to ${rule.host}.`, 'Delete rule',
      () => send('DELETE', `/rules/${rule.id}`).then(refresh));
  return element(
      'div', 'bar', button('Test', test), button('Edit', () => editRule(rule, refresh)),
      button('Delete', remove, 'danger'));
}

function ruleState(rule) {
  if (!rule.enabled) return badge('Disabled');
  return rule.failing ? failingState(rule) : badge('Enabled', 'good');
}

function ruleTable(rules, refresh) {
  const columns = [
    ['Name', ({name}) => name],
    ['Streams', ({stream}) => stream === '*' ? 'All' : stream],
    ['Severity', ({severity}) => new Map(SEVERITY_FLOORS).get(severity), 'tight'],
    ['Sends to', ({kind, host}) => `${SINKS[kind][0]} at ${host}`, 'prose'],
    ['State', ruleState],
  ];
  if (hasRole('admin')) columns.push(['(Actions)', (rule) => ruleButtons(rule, refresh), 'number']);
  const advice = hasRole('admin') ? 'Add one for mail, Alertmanager, MQTT, a webhook or Slack.' :
                                    'An admin can add one.';
  return table(columns, rules, `There is no rule, so incidents alert nobody. ${advice}`);
}

function alertTable(alerts) {
  const detail = ({state, error, next_attempt}) => {
    const retry = state === 'pending' && next_attempt && `Next try ${formatInstant(next_attempt)}`;
    return [error, retry].filter(Boolean).join(' · ');
  };
  return table(
      [
        ['Time', ({created}) => formatInstant(created), 'tight'],
        ['Rule', ({rule}) => rule],
        ['Incident', ({incident}) => incident === null ? NOTHING : incidentLink(incident), 'tight'],
        ['Event', ({event}) => capitalized(event)],
        ['State', ({state}) => badge(capitalized(state), DELIVERY_TONES[state])],
        ['Attempts', ({attempts}) => formatNumber(attempts), 'number'],
        ['Detail', detail, 'prose'],
      ],
      alerts, 'No alert has been sent.');
}

/** @param {!View} view */
export function alertsPage(view) {
  const [ruleList, alertList] = [element('div', ''), element('div', '')];
  const refresh = view.keepFresh({
    seconds: 2,
    load: () => Promise.all([get('/rules'), get('/alerts')]),
    show: ([{rules}, {alerts}]) => {
      patch(ruleList, ruleTable(rules, refresh));
      patch(alertList, alertTable(alerts));
    },
  });
  view.setHeading('Alerts', {
    about: 'A rule alerts when an incident opens, gets worse and closes, and sends reminders ' +
        'while nobody has seen to it.',
    actions: hasRole('admin') ? [button('Add rule', () => editRule(NEW_RULE, refresh), 'primary')] :
                                [],
  });
  view.add(card('Rules', [ruleList]), card('Recent alerts', [alertList]));
}
