// Accounts and tokens, for admins.

import {get, send} from './api.js';
import {patch} from './dom.js';
import {formatInstant} from './format.js';
import {button, confirmFirst, dialog, field, input, labelled, passwordField, select} from './forms.js';
import {ROLES, session, sessionChanged} from './session.js';
import {attempt, toast} from './toasts.js';
import {tokensCard} from './tokens.js';
import {badge, card, hint, table} from './widgets.js';

function addUser(refresh) {
  dialog('New user', {
    fields: [
      hint('They start as a viewer.'), field('Name', input('name', {required: true})),
      passwordField()
    ],
    action: 'Create user',
    submit: (values) => send('POST', '/users', values).then(refresh),
  });
}

function userTable(users, refresh) {
  const isSelf = ({id}) => id === session.user?.id;
  const change = async (user, method, body) => {
    await send(method, `/users/${user.id}`, body);
    // Admins who have just changed their own account may no longer list the others.
    return isSelf(user) ? sessionChanged() : refresh();
  };
  const roleChoice = (user) => {
    const choice = labelled(`Role of ${user.name}`, select('role', ROLES, user.role));
    choice.onchange = ({target}) => attempt(async () => {
      const role = target.value;
      await change(user, 'PATCH', {role}).catch((error) => {
        target.value = user.role;
        throw error;
      });
      toast(`${user.name} now has the ${role} role.`);
    });
    return choice;
  };
  const setPassword = (user) => dialog(`New password for ${user.name}`, {
    fields: [passwordField()],
    action: 'Save password',
    submit: (values) => change(user, 'PATCH', values).then(() => toast('The password is changed.')),
  });
  const remove = (user) => confirmFirst(
      `Delete the user ${user.name}?`, 'They will be signed out, and cannot sign in again.',
      'Delete user', () => change(user, 'DELETE'));
  const buttons = (user) => element(
      'div', 'bar', button('Set password', () => setPassword(user)),
      button('Delete', () => remove(user), 'danger'));
  return table(
      [
        ['Name', (user) => element('span', '', `${user.name} `, isSelf(user) ? badge('You') : '')],
        ['Role', roleChoice],
        ['Created', ({created}) => formatInstant(created), 'tight'],
        ['(Actions)', buttons, 'number'],
      ],
      users);
}

/** @param {!View} view */
export function usersPage(view) {
  view.setHeading('Users', {about: 'The people and programs that may use this server.'});
  const list = element('div', '');
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => get('/users'),
    show: ({users}) => patch(list, userTable(users, refresh)),
  });
  const about = hint(
      'Viewers look. Operators also acknowledge, annotate and judge incidents. Admins also ' +
      'manage rules, users, tokens and settings.');
  view.add(
      card('Accounts', [about, list], [button('Add user', () => addUser(refresh))]),
      tokensCard(view));
}
