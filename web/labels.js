// The server's states in words and colours, and links to its streams.

import {streamPath} from './api.js';
import {capitalized} from './format.js';
import {badge, link, pageUrl} from './widgets.js';

/** Of streams and rows, the worst first. Each has its text and its tone. */
export const STATES = {
  alarm: ['Alarm', 'urgent'],
  silent: ['Silent', 'bad'],
  no_data: ['No data', 'warn'],
  ok: ['Normal', 'good'],
  warming_up: ['Warming up', 'info'],
  off: ['Off', ''],
  waiting: ['Waiting', ''],
};

/** As options for the least severity that is wanted. */
export const SEVERITY_FLOORS = [['low', 'Any'], ['medium', 'Medium or high'], ['high', 'High']];

export function stateBadge(state) { return badge(...STATES[state] ?? [state]); }

export function severityBadge(severity) {
  return badge(capitalized(severity), {low: 'warn', medium: 'orange', high: 'urgent'}[severity]);
}

export function streamLink(name) { return link(pageUrl(streamPath(name)), name); }
