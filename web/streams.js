// The two sorts of stream: a detector's rows, and a classifier's records.

import {get} from './api.js';

export const isClassifier = ({detector}) => detector === 'classifier';

/** A classifier has no run of alarms, so its incidents give it its state. */
function withState(classifier) {
  const {open_incidents, received, learning} = classifier;
  const calm = learning ? 'learning' : received ? 'ok' : 'waiting';
  return {...classifier, state: open_incidents ? 'alarm' : calm};
}

export async function loadClassifiers() {
  return (await get('/classifiers')).classifiers.map(withState);
}

/** @return {!Promise<Object[]>} Of both sorts. */
export async function loadStreams() {
  const [{streams}, classifiers] = await Promise.all([get('/streams'), loadClassifiers()]);
  return [...streams, ...classifiers];
}

/**
 * Which sorts a list may hold, so that its columns do not come and go with its rows.
 * @param {string=} chosen The name of the only stream that is shown.
 * @return {{rows: boolean, records: boolean}}
 */
export function sortsShown(streams, chosen) {
  const named = streams.filter(({name}) => name === chosen);
  const shown = named.length ? named : streams;
  const records = shown.some(isClassifier);
  return {rows: !records || !shown.every(isClassifier), records};
}

export function featureCount({numeric, categorical}) { return numeric.length + categorical.length; }
