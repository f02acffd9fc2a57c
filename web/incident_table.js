// Incidents in brief.

import {formatScore, formatTime, NOTHING} from './format.js';
import {markBadge, marksOf} from './incident_marks.js';
import {EVENT_KINDS, KINDS, severityBadge, streamLink} from './labels.js';
import {badge, link, pageUrl, table} from './widgets.js';

export function incidentLink(id) { return link(pageUrl(`/incidents/${id}`), `No. ${id}`); }

export function incidentBadges(incident) {
  const {event_kind, open, acknowledged_by} = incident;
  return [
    ...(event_kind ? [badge(EVENT_KINDS[event_kind])] : []),
    open ? badge('Open', 'bad') : badge('Closed'),
    ...(acknowledged_by === null ? [] : [badge('Acknowledged', 'info')]),
    ...marksOf(incident).map(markBadge),
  ];
}

/**
 * From its first alarm to its last so far. Both rows count, as in the report.
 * @param {?Object} stream
 */
export function incidentLength({kind, start_at, end_at, end, dated}, stream) {
  if (['silence', 'sensor', 'source'].includes(kind)) return NOTHING;
  if (!dated) return `to ${end}`;
  return formatDuration((end_at - start_at) / 1000 + (stream?.step_seconds ?? 0));
}

function findings({kind, causes, source, records}) {
  if (kind === 'silence') return 'The rows stopped';
  if (kind === 'source') return 'The source is down';
  if (kind === 'sensor') return `No readings from ${causes.join(', ')}`;
  if (records === undefined) return causes.join(', ');
  const what = element('b', '', KINDS[kind][0]);
  const where = source ?? causes.join(', ');
  return element('span', '', what, where ? `: ${where}` : '', `, ${counted(records, 'record')}`);
}

export function incidentTable(incidents, streams, ifEmpty = 'There has been no incident.') {
  const length = (it) => incidentLength(it, streams.find(({name}) => name === it.stream));
  return table(
      [
        ['Incident', ({id}) => incidentLink(id), 'tight'],
        ['Stream', ({stream}) => streamLink(stream)],
        ['Severity', ({severity}) => severityBadge(severity)],
        ['State', (incident) => element('div', 'bar wraps', ...incidentBadges(incident))],
        ['Start', ({start}) => formatTime(start), 'tight'],
        ['Length', length, 'number'],
        ['Peak', ({peak_score}) => formatScore(peak_score), 'number'],
        ['What to look at', findings, 'prose'],
      ],
      incidents, ifEmpty);
}
