// Tokens, with which programs call the server.

import {get, send} from './api.js';
import {patch} from './dom.js';
import {formatInstant} from './format.js';
import {button, confirmFirst, dialog, field, input, select} from './forms.js';
import {ROLES} from './session.js';
import {badge, card, hint, table} from './widgets.js';

/** @param {!View} view */
export function tokensCard(view) {
  const [list, fresh] = [element('div', ''), element('div', 'stack')];
  const revoke = ({id, name}) => confirmFirst(
      `Revoke the token ${name}?`, 'Whatever uses it will be refused from now on.', 'Revoke token',
      async () => {
        await send('DELETE', `/tokens/${id}`);
        fresh.replaceChildren();
        await refresh();
      });
  const columns = [
    ['Name', ({name}) => name],
    ['Role', ({role}) => badge(role)],
    ['Created', ({created}) => formatInstant(created), 'tight'],
    ['(Actions)', (token) => button('Revoke', () => revoke(token), 'danger'), 'number'],
  ];
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => get('/tokens'),
    show: ({tokens}) => patch(list, table(columns, tokens, 'There is no token.')),
  });

  const submit = async (values) => {
    const {name, token} = await send('POST', '/tokens', values);
    const secret = input('token', {readonly: true, value: token});
    secret.onfocus = () => secret.select();
    fresh.replaceChildren(element(
        'div', 'notice good',
        field(`Copy the token for ${name} now. It is not shown again.`, secret)));
    await refresh();
  };
  const create = () => dialog('New token', {
    fields: [
      field('Name', input('name', {required: true}), 'What will use it.'),
      field(
          'Role', select('role', ['ingest', ...ROLES]),
          'Ingest may send rows, and read nothing back but their scores.'),
    ],
    action: 'Create token',
    submit,
  });
  const about =
      hint('A program sends one as ', element('code', '', 'Authorization: Bearer TOKEN'), '.');
  return card('Tokens', [about, fresh, list], [button('Add token', create)]);
}
