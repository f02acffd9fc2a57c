// The list of incidents.

import {get} from './api.js';
import {field, filters, select, streamSelect} from './forms.js';
import {incidentTable} from './incident_table.js';
import {SEVERITY_FLOORS} from './labels.js';
import {pagedList} from './pager.js';

/** @param {!View} view */
export async function incidentsPage(view) {
  view.setHeading('Incidents', {about: 'Runs of alarms, and feeds that went silent.'});
  const {streams} = await get('/streams');
  const list = pagedList(view, {
    path: '/incidents',
    key: 'incidents',
    query: () => view.query,
    draw: (incidents) => incidentTable(incidents, streams, 'No incident matches.'),
  });
  const choice = (label, name, options) =>
      field(label, select(name, [['', 'Any'], ...options], view.query[name]));
  const fields = [
    field('Stream', streamSelect(streams, view.query.stream)),
    choice('State', 'state', [['open', 'Open'], ['closed', 'Closed']]),
    choice('Severity', 'severity', SEVERITY_FLOORS.slice(1)),
    choice('Kind', 'kind', [['anomaly', 'Anomaly'], ['silence', 'Silence']]),
    choice('Acknowledged', 'acknowledged', [['0', 'No'], ['1', 'Yes']]),
  ];
  view.add(filters(view, fields, list.restart), list.node);
}
