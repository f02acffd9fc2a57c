// The server's settings, how streams train, and the user's own password.

import {get, send} from './api.js';
import {checkbox, field, form, input, passwordField} from './forms.js';
import {hasRole, session} from './session.js';
import {toast} from './toasts.js';
import {trainingSettingsCard} from './training_settings.js';
import {card, hint} from './widgets.js';

function serverForm(settings) {
  const number = (name, min, max) =>
      input(name, {type: 'number', required: true, min, max, value: settings[name]});
  const fields = [
    field(
        'Days to keep rows', number('retention_days', 1, 36500),
        'Older ones are deleted for good. Records and sent alerts are kept for 30 days until ' +
            'this is first changed, and then for as long as rows.'),
    field(
        'Megabytes for readings', number('storage_megabytes', 1, 100000000),
        'Beyond this, the largest streams’ older readings are thinned, and then deleted.'),
    field(
        'Most streams', number('max_streams', 0, 100000),
        'Beyond this, rows under a new name are refused.'),
    field(
        'Most series', number('max_series', 0, 100000000),
        'Of all streams together. Beyond this, a source’s new series are refused.'),
    field(
        'Seconds of silence before an incident', number('silence_seconds', 0, 31536000),
        '0 means never. It holds for sources too. A stream is given at least five steps.'),
    field(
        'Seconds between reminders', number('reminder_seconds', 0, 31536000),
        'For an open incident that nobody has seen to. 0 means never.'),
    checkbox('Anyone who reaches this server may register as a viewer', 'signup', settings.signup),
  ];
  if (!hasRole('admin')) {
    for (const each of fields) each.querySelector('input').disabled = true;
    return element('form', '', ...fields, hint('Only an admin can change these.'));
  }
  let saved = settings;
  const submit = async ({signup, ...numbers}) => {
    const wanted = Object.entries(numbers).map(([name, text]) => [name, Number(text)]);
    wanted.push(['signup', Boolean(signup)]);
    // Storing even the same retention would lengthen that of records.
    const changes = Object.fromEntries(wanted.filter(([name, value]) => value !== saved[name]));
    if (Object.keys(changes).length === 0) return toast('Nothing has changed.');
    await send('PATCH', '/settings', changes);
    saved = {...saved, ...changes};
    toast('The settings are saved.');
  };
  return form({fields, action: 'Save settings', submit});
}

function passwordForm() {
  const fields = [
    // Tells a password manager whose password this is.
    input('name', {hidden: true, autocomplete: 'username', value: session.user?.name}),
    field(
        'Current password',
        input('current', {type: 'password', required: true, autocomplete: 'current-password'})),
    passwordField('New password'),
  ];
  const submit = async ({current, password}, filled) => {
    await send('PUT', '/session/password', {current, password});
    filled.reset();
    toast('Your password is changed, and your other sessions have ended.');
  };
  return form({fields, action: 'Change password', submit});
}

/** @param {!View} view */
export async function settingsPage(view) {
  view.setHeading('Settings', {about: 'For the whole server, and for your own account.'});
  const settings = await get('/settings');
  view.add(element(
      'div', 'columns', card('Server', [serverForm(settings)]),
      card('Your password', [passwordForm()])));
  view.add(trainingSettingsCard(view));
}
