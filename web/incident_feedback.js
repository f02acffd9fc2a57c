// What an operator can tell the server about an incident, and what has come of it.

import {get, send, streamPath} from './api.js';
import {button, confirmFirst} from './forms.js';
import {marksOf} from './incident_marks.js';
import {muteSignal} from './mutes.js';
import {hasRole} from './session.js';
import {toast} from './toasts.js';
import {jobNotice} from './training.js';
import {card, hint, link, pageUrl, spread} from './widgets.js';

/** @return {Object|undefined} The last step of the timeline that says how learning it went. */
function lastLesson({timeline}) {
  return timeline.findLast(({what}) => ['accepted', 'learnt', 'not_learnt'].includes(what));
}

function awaitsVersion(incident) {
  return Boolean(incident.accepted_by) && !incident.withdrawn &&
      lastLesson(incident)?.what !== 'learnt';
}

/** @return {!Promise<?Object>} The stream's last job, if the incident waits for one. */
export async function loadAwaitedJob(incident) {
  if (!awaitsVersion(incident)) return null;
  return (await get('/jobs', {stream: incident.stream})).jobs[0] ?? null;
}

function acceptanceNotices(incident, job) {
  if (!incident.accepted_by || incident.withdrawn) return [];
  const {what, text} = lastLesson(incident) ?? {};
  const versions = link(pageUrl('/models', {stream: incident.stream}), 'See the versions');
  const notice = (tone, words) => element('p', `notice ${tone}`, `${words} `, versions, '.');
  if (what === 'learnt') return [notice('good', `It has been learnt. ${text}`)];
  const state = what === 'not_learnt' ?
      notice('', `It has not been learnt yet, and will be tried again. ${text}`) :
      notice('info', 'Waiting for the new version. Until then, the present one goes on judging.');
  return [state, jobNotice(job)];
}

/** @return {Array<Node|string>} For the top of its page. */
export function feedbackNotices(incident, job) {
  const explained = marksOf(incident).map(({name, tone, meaning}) => {
    return element('p', `notice ${tone || 'plain'}`, element('b', '', `${name}. `), meaning);
  });
  return [...explained, ...acceptanceNotices(incident, job)];
}

/** @param {function(): !Promise} changed */
export function verdictButtons({id, acknowledged_by, false_alarm}, changed) {
  if (!hasRole('operator')) return [];
  const change = (fields) => () => send('PATCH', `/incidents/${id}`, fields).then(changed);
  return [
    acknowledged_by === null ? button('Acknowledge', change({acknowledged: true}), 'primary') :
                               button('Withdraw acknowledgement', change({acknowledged: false})),
    button(false_alarm ? 'Mark as real' : 'Mark as false', change({false_alarm: !false_alarm})),
  ];
}

function accept({id, stream}, changed) {
  confirmFirst(
      `Accept incident ${id} as the new normal?`,
      `A new model of ${stream} is trained to take this state as normal, and will raise no alarm ` +
          'for it. Do this only if you know that the machine is sound. To go back, take the ' +
          'acceptance back, and use the earlier version under Models.',
      'Accept and train', () => send('POST', `/incidents/${id}/accept`).then(changed));
}

async function mute(name, signal, changed) {
  muteSignal(await get(streamPath(name)), signal, () => {
    toast('The mute is saved. The stream’s page lists it, and can lift it.');
    return changed();
  });
}

/**
 * @param {?Object} stream Null if it has gone.
 * @param {function(): !Promise} changed
 * @return {Node[]} Empty if nothing can be done.
 */
export function feedbackCards(incident, stream, changed) {
  const {kind, accepted_by, false_alarm, withdrawn, blame} = incident;
  if (!hasRole('operator') || kind !== 'anomaly' || !stream || withdrawn) return [];
  const leader = blame[0]?.signal;
  const choices = [
    !accepted_by &&
        spread(
            element('p', '', 'If the machine is sound but has changed, as after a repair:'),
            button('Accept as the new normal…', () => accept(incident, changed))),
    accepted_by &&
        spread(
            element('p', '', 'If it was a fault after all, later models must not learn it:'),
            button('Take the acceptance back', () => {
              return send('DELETE', `/incidents/${incident.id}/accept`).then(changed);
            })),
    stream.names.includes(leader) &&
        spread(
            element('p', '', 'If the trouble with ', element('b', '', leader), ' is known:'),
            button('Mute this signal…', () => mute(stream.name, leader, changed))),
    !false_alarm &&
        hint('If nothing happened, mark it as false. Anomalies like it then send no alerts.'),
  ].filter(Boolean);
  return choices.length ? [card('Feedback', choices)] : [];
}
