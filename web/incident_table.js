// Incidents in brief.

import {formatScore, formatTime, NOTHING} from './format.js';
import {severityBadge, streamLink} from './labels.js';
import {badge, link, pageUrl, table} from './widgets.js';

export function incidentLink(id) { return link(pageUrl(`/incidents/${id}`), `No. ${id}`); }

export function incidentBadges({open, acknowledged_by, false_alarm}) {
  return [
    open ? badge('Open', 'bad') : badge('Closed'),
    ...(acknowledged_by === null ? [] : [badge('Acknowledged', 'info')]),
    ...(false_alarm ? [badge('False alarm')] : []),
  ];
}

/**
 * From its first alarm to its last so far. Both rows count, as in the report.
 * @param {?Object} stream
 */
export function incidentLength({kind, start_at, end_at, end, dated}, stream) {
  if (kind === 'silence') return NOTHING;
  if (!dated) return `to ${end}`;
  return formatDuration((end_at - start_at) / 1000 + (stream?.step_seconds ?? 0));
}

export function incidentTable(incidents, streams, ifEmpty = 'There has been no incident.') {
  const length = (it) => incidentLength(it, streams.find(({name}) => name === it.stream));
  const causes = ({kind, causes}) => kind === 'silence' ? 'The rows stopped' : causes.join(', ');
  return table(
      [
        ['Incident', ({id}) => incidentLink(id), 'tight'],
        ['Stream', ({stream}) => streamLink(stream)],
        ['Severity', ({severity}) => severityBadge(severity)],
        ['State', (incident) => element('div', 'bar', ...incidentBadges(incident))],
        ['Start', ({start}) => formatTime(start), 'tight'],
        ['Length', length, 'number'],
        ['Peak', ({peak_score}) => formatScore(peak_score), 'number'],
        ['Signals to look at', causes, 'prose'],
      ],
      incidents, ifEmpty);
}
