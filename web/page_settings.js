// The server's settings, and the user's own password.

import {get, send} from './api.js';
import {checkbox, field, form, input, passwordField} from './forms.js';
import {hasRole, session} from './session.js';
import {toast} from './toasts.js';
import {card, hint} from './widgets.js';

function serverForm(settings) {
  const number = (name, min, max) =>
      input(name, {type: 'number', required: true, min, max, value: settings[name]});
  const fields = [
    field(
        'Days to keep rows', number('retention_days', 1, 36500),
        'Older ones are deleted for good.'),
    field(
        'Seconds of silence before an incident', number('silence_seconds', 0),
        '0 means never. A stream is always given at least five of its steps.'),
    checkbox('Anyone who reaches this server may register as a viewer', 'signup', settings.signup),
  ];
  if (!hasRole('admin')) {
    for (const each of fields) each.querySelector('input').disabled = true;
    return element('form', '', ...fields, hint('Only an admin can change these.'));
  }
  const submit = async ({retention_days, silence_seconds, signup}) => {
    await send('PATCH', '/settings', {
      retention_days: Number(retention_days),
      silence_seconds: Number(silence_seconds),
      signup: Boolean(signup),
    });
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
}
