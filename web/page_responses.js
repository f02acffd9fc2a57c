// What is done about hostile sources: the rules, the two lists, and the log of it all.

import {apiUrl, get, send} from './api.js';
import {patch} from './dom.js';
import {formatInstant, NOTHING} from './format.js';
import {button, confirmFirst, dialog, field, input} from './forms.js';
import {hostLink} from './labels.js';
import {pagedList} from './pager.js';
import {editResponse, responseTable} from './response_rules.js';
import {hasRole} from './session.js';
import {badge, card, download, hint, table} from './widgets.js';

/** Each entry's text and tone. */
const DEEDS = {
  blocked: ['Blocked', 'bad'],
  called: ['Called', 'orange'],
  would_block: ['Would block', 'info'],
  would_call: ['Would call', 'info'],
  spared: ['Spared', 'good'],
  expired: ['Expired'],
  lifted: ['Lifted', 'good'],
  allowed: ['Allowed', 'good'],
  disallowed: ['No longer allowed'],
  rule_added: ['Rule added'],
  rule_changed: ['Rule changed'],
  rule_deleted: ['Rule deleted'],
  full: ['List full', 'urgent'],
};

function blockList({blocks, total}, refresh) {
  const lift = ({id, address}) => confirmFirst(
      `Lift the block on ${address}?`,
      'A rule may block it again, unless an admin puts it on the allow list.', 'Lift block',
      () => send('DELETE', `/blocks/${id}`).then(refresh));
  const columns = [
    ['Address', ({address, stream}) => hostLink(address, stream), 'tight'],
    ['State', ({dry_run}) => dry_run ? badge('Dry run', 'info') : badge('Blocked', 'bad')],
    ['Rule', ({rule}) => rule],
    ['Reason', ({reason}) => reason, 'prose'],
    ['Expires', ({expires}) => formatInstant(expires), 'tight'],
  ];
  if (hasRole('operator')) {
    columns.push(['(Actions)', (block) => button('Lift', () => lift(block)), 'number']);
  }
  const cut = `These are the newest ${formatNumber(blocks.length)} of ${formatNumber(total)}.`;
  return [table(columns, blocks, 'No address is blocked.'), total > blocks.length ? hint(cut) : ''];
}

function allowTable(allowed, refresh) {
  const remove = ({id, network}) => confirmFirst(
      `Remove ${network}?`, 'The rules will act on it again.', 'Remove network',
      () => send('DELETE', `/allowlist/${id}`).then(refresh));
  const columns = [
    ['Network', ({network}) => network, 'tight'],
    ['Note', ({note}) => note, 'prose'],
    ['Added', ({created}) => formatInstant(created), 'tight'],
  ];
  if (hasRole('admin')) {
    columns.push(['(Actions)', (it) => button('Remove', () => remove(it), 'danger'), 'number']);
  }
  return table(columns, allowed, 'It is empty, so a rule may block your own hosts too.');
}

function allow(saved) {
  dialog('Allow a network', {
    fields: [
      field(
          'Network', input('network', {required: true}), 'An address, or a range like 10.0.0.0/8.'),
      field('Note', input('note')),
    ],
    action: 'Allow',
    submit: (values) => send('POST', '/allowlist', values).then(saved),
  });
}

function auditTable(entries) {
  return table(
      [
        ['Time', ({when}) => formatInstant(when), 'tight'],
        ['What', ({what}) => badge(...DEEDS[what] ?? [what])],
        ['Address', ({address}) => address ?? NOTHING, 'tight'],
        ['Rule', ({rule}) => rule ?? NOTHING],
        ['By', ({who}) => who ?? NOTHING],
        ['Detail', ({text}) => text, 'prose'],
      ],
      entries, 'Nothing has been done yet.');
}

/** @param {!View} view */
export function responsesPage(view) {
  const [rules, blocked, spared] = ['', 'capped', 'capped'].map((it) => element('div', it));
  const audit = pagedList(
      view, {title: 'Audit log', path: '/audit', key: 'entries', length: 20, draw: auditTable});
  const changed = () => Promise.all([refresh(), audit.restart()]);
  const refresh = view.keepFresh({
    seconds: 3,
    load: () => Promise.all(['/responses', '/blocks', '/allowlist'].map((path) => get(path))),
    show: ([{responses}, blocks, {allowed}]) => {
      patch(rules, responseTable(responses, changed));
      patch(blocked, ...blockList(blocks, changed));
      patch(spared, allowTable(allowed, changed));
    },
  });
  const forAdmins = (...parts) => hasRole('admin') ? [button(...parts)] : [];
  view.setHeading('Responses', {
    about: 'A rule acts on the source of a classifier’s record. mscred never touches a firewall.',
    actions: forAdmins('Add rule', () => editResponse(changed), 'primary'),
  });
  const url = apiUrl('/blocklist.txt');
  const fetching = hint(
      'A firewall fetches it from ', element('code', '', url),
      ' with a viewer’s token. Dry runs are left out.');
  view.add(
      card('Rules', [rules]), card('Block list', [fetching, blocked], [download(url, 'Download')]),
      card(
          'Allow list', [hint('No rule acts on these.'), spared],
          forAdmins('Add network', () => allow(changed))),
      audit.node);
}
