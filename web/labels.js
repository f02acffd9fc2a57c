// The server's states in words and colours, and links to its streams and hosts.

import {streamPath} from './api.js';
import {capitalized} from './format.js';
import {badge, link, pageUrl} from './widgets.js';

/** Of streams and rows, the worst first. Each has its text and its tone. */
export const STATES = {
  alarm: ['Alarm', 'urgent'],
  silent: ['Silent', 'bad'],
  no_data: ['No data', 'warn'],
  learning: ['Learning', 'warn'],
  ok: ['Normal', 'good'],
  warming_up: ['Warming up', 'info'],
  off: ['Off', ''],
  waiting: ['Waiting', ''],
};

/** As options for the least severity that is wanted. */
export const SEVERITY_FLOORS = [['low', 'Any'], ['medium', 'Medium or high'], ['high', 'High']];

/** Of incidents. Each has its name, and how a sentence begins with it. */
export const KINDS = {
  anomaly: ['Anomaly', 'An anomaly'],
  silence: ['Silence', 'A silence'],
  sensor: ['Stopped sensor', 'A sensor that sends no readings'],
  source: ['Source down', 'A source that is down'],
  attack: ['Attack', 'An attack'],
  suspect: ['Novel traffic', 'Novel traffic'],
  mix: ['Changed mix', 'A change in the mix of categories'],
  host: ['Unusual host', 'A host beyond its own baseline'],
};

/** Of anomalies. */
export const EVENT_KINDS = {sudden: 'Sudden', lasting: 'Lasting', sensor: 'Failed sensor'};

/** As options for the period of trends. */
export const RANGES =
    ['hour', 'day', 'week', 'month', 'year'].map((range) => [range, `Last ${range}`]);

export function stateBadge(state) { return badge(...STATES[state] ?? [state]); }

export function severityBadge(severity) {
  return badge(capitalized(severity), {low: 'warn', medium: 'orange', high: 'urgent'}[severity]);
}

/** The incidents of a source go by such a name too. */
export function streamLink(name) {
  return link(pageUrl(name.startsWith('source/') ? '/sources' : streamPath(name)), name);
}

export function hostLink(source, stream) {
  return link(pageUrl('/hosts', {stream, source}), source);
}
