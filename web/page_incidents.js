// The list of incidents.

import {patch} from './dom.js';
import {field, filters, select, streamSelect} from './forms.js';
import {incidentTable} from './incident_table.js';
import {KINDS, SEVERITY_FLOORS} from './labels.js';
import {pagedList} from './pager.js';
import {loadStreams} from './streams.js';
import {learningNotices} from './training.js';

/** @param {!View} view */
export async function incidentsPage(view) {
  view.setHeading(
      'Incidents',
      {about: 'Runs of alarms, hostile or unusual traffic, and feeds or sensors that stopped.'});
  let streams = await loadStreams();
  const notices = element('div', 'stack');
  const showNotices = () => patch(notices, ...learningNotices(streams, view.query.stream));
  view.keepFresh({
    seconds: 30,
    load: loadStreams,
    show: (loaded) => {
      streams = loaded;
      showNotices();
    },
  });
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
    choice('Kind', 'kind', Object.entries(KINDS).map(([kind, [name]]) => [kind, name])),
    choice('Acknowledged', 'acknowledged', [['0', 'No'], ['1', 'Yes']]),
  ];
  const changed = () => {
    showNotices();
    list.restart();
  };
  view.add(filters(view, fields, changed), notices, list.node);
}
