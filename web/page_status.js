// The server's own health, latencies and limits.

import {apiUrl, get} from './api.js';
import {patch, withAttributes} from './dom.js';
import {capitalized, formatBytes} from './format.js';
import {badge, card, hint, link, stats, table} from './widgets.js';

function figures(status) {
  const {memory_bytes, database_bytes, schema_version, connections, websockets, pending_alerts} =
      status;
  return stats([
    {name: 'Running for', value: formatDuration(Math.round(status.uptime_seconds))},
    {
      name: 'Rows since start',
      value: formatNumber(status.rows),
      note: counted(status.streams, 'stream')
    },
    {name: 'Memory', value: formatBytes(memory_bytes)},
    {name: 'Database', value: formatBytes(database_bytes), note: `Schema ${schema_version}`},
    {name: 'Connections', value: formatNumber(connections), note: counted(websockets, 'WebSocket')},
    {
      name: 'Alerts waiting',
      value: formatNumber(pending_alerts),
      tone: pending_alerts ? 'warn' : ''
    },
  ]);
}

function routeTable(routes) {
  const latency = (heading, key) => [heading, (route) => `${route[key].toFixed(1)} ms`, 'number'];
  return table(
      [
        ['Route', ({route}) => element('code', '', route), 'tight'],
        ['Requests', ({requests}) => formatNumber(requests), 'number'],
        ['Errors', ({errors}) => errors ? badge(formatNumber(errors), 'bad') : '0', 'number'],
        latency('Median', 'p50_ms'),
        latency('99%', 'p99_ms'),
        latency('Slowest', 'max_ms'),
      ],
      routes.filter(({requests}) => requests), 'There has been no request.');
}

/** @param {!View} view */
export function statusPage(view) {
  const body = element('div', 'stack');
  const outside = (href, text) => withAttributes(link(href, text, 'button'), {target: '_blank'});
  view.add(body);
  view.keepFresh({
    seconds: 3,
    load: () => get('/status'),
    show: (status) => {
      view.setHeading('Status', {
        about: `mscred ${status.version} on ${status.backend}`,
        actions: [
          outside('/metrics', 'Prometheus metrics'),
          outside(apiUrl('/openapi.json'), 'OpenAPI document')
        ],
      });
      const limits = [['Limit', ({name}) => capitalized(name)], ['Value', ({value}) => value]];
      patch(
          body, figures(status),
          card(
              'Latencies',
              [
                hint('Errors are the server’s own failures, not refusals.'),
                routeTable(status.routes)
              ]),
          card('Limits', [table(limits, status.limits)]));
    },
  });
}
