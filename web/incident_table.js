// Incidents in brief.

import {formatScore, formatTime} from './format.js';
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

/** From its first alarm to its last so far. */
export function incidentLength({start_at, end_at, dated}) {
  return dated ? formatDuration((end_at - start_at) / 1000) : formatNumber(end_at - start_at, 6);
}

export function incidentTable(incidents, ifEmpty, withStream = true) {
  const isSilence = ({kind}) => kind === 'silence';
  return table(
      [
        ['Incident', ({id}) => incidentLink(id), 'tight'],
        ...(withStream ? [['Stream', ({stream}) => streamLink(stream)]] : []),
        ['Severity', ({severity}) => severityBadge(severity)],
        ['State', (incident) => element('div', 'bar', ...incidentBadges(incident))],
        ['Start', ({start}) => formatTime(start), 'tight'],
        [
          'Length', (it) => isSilence(it) && it.end_at === it.start_at ? '' : incidentLength(it),
          'number'
        ],
        ['Peak', ({peak_score}) => formatScore(peak_score), 'number'],
        [
          'Signals to look at', (it) => isSilence(it) ? 'The rows stopped' : it.causes.join(', '),
          'prose'
        ],
      ],
      incidents, ifEmpty);
}
