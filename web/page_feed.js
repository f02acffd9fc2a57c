// Every stream's rows, filtered, paged and exported.

import {apiUrl, get} from './api.js';
import {formatScore, formatTime} from './format.js';
import {button, checkbox, field, filters, input, select, streamSelect} from './forms.js';
import {stateBadge, STATES, streamLink} from './labels.js';
import {pagedList} from './pager.js';
import {download, table} from './widgets.js';

const STATUSES = [
  ['', 'Any'], ['ok', 'Scored'],
  ...['warming_up', 'off', 'no_data'].map((status) => [status, STATES[status][0]])
];

/** Dates are read as UTC, which is how the server counts times that have no zone. */
function atOf(text) {
  if (!text) return '';
  return text.includes('T') ? Date.parse(`${text}Z`) : text;
}

function feedTable(rows) {
  return table(
      [
        ['Time', ({time}) => formatTime(time), 'tight'],
        ['Stream', ({stream}) => streamLink(stream)],
        ['Score', ({score}) => formatScore(score), 'number'],
        ['State', ({alarm, status}) => stateBadge(alarm ? 'alarm' : status)],
        ['Signals to look at', ({causes}) => causes.join(', '), 'prose'],
      ],
      rows, 'No row matches.');
}

/** @param {!View} view */
export async function feedPage(view) {
  const {streams} = await get('/streams');
  const query = () => ({...view.query, from: atOf(view.query.from), to: atOf(view.query.to)});
  let paused = false;
  const list =
      pagedList(view, {path: '/feed', key: 'rows', query, draw: feedTable, paused: () => paused});

  const drawHeading = () => view.setHeading('Feed', {
    about: 'Each row as it was scored. An export holds the newest 100,000 that match.',
    actions: [
      button(
          paused ? 'Resume' : 'Pause',
          () => {
            paused = !paused;
            drawHeading();
          }),
      download(apiUrl('/feed.csv', query()), 'Export CSV'),
    ],
  });

  const boundType = () => {
    const stream = streams.find(({name}) => name === view.query.stream);
    return stream?.dated === false ? 'number' : 'datetime-local';
  };
  const bounds = ['from', 'to'].map(
      (name) => input(name, {type: boundType(), step: 'any', value: view.query[name]}));
  const changed = () => {
    if (bounds[0].type !== boundType()) {
      for (const bound of bounds) Object.assign(bound, {value: '', type: boundType()});
      view.setQuery({...view.query, from: '', to: ''});
    }
    drawHeading();
    list.restart();
  };
  const {stream, status, min_score, cause, alarms} = view.query;
  const fields = [
    field('Stream', streamSelect(streams, stream)),
    field('Status', select('status', STATUSES, status)),
    field('Least score', input('min_score', {type: 'number', step: 'any', value: min_score})),
    field('Blamed signal', input('cause', {value: cause, size: 12})),
    checkbox('Alarms only', 'alarms', alarms === '1'),
    field('From', bounds[0]),
    field('To', bounds[1]),
  ];
  drawHeading();
  view.add(filters(view, fields, changed), list.node);
}
