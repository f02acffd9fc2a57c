// Every stream's rows and records, filtered, paged and exported.

import {apiUrl} from './api.js';
import {feedTable} from './feed_table.js';
import {addressInput, button, checkbox, field, filters, input, select, streamSelect} from './forms.js';
import {STATES} from './labels.js';
import {pagedList} from './pager.js';
import {loadStreams, sortsShown} from './streams.js';
import {VERDICTS} from './verdicts.js';
import {download} from './widgets.js';

const STATUSES = [
  ['', 'Any'], ['ok', 'Scored'],
  ...['warming_up', 'off', 'no_data'].map((status) => [status, STATES[status][0]])
];

/** Dates are read as UTC, which is how the server counts times that have no zone. */
function atOf(text) {
  if (!text) return '';
  return text.includes('T') ? Date.parse(`${text}Z`) : text;
}

/** @param {!View} view */
export async function feedPage(view) {
  const streams = await loadStreams();
  const query = () => ({...view.query, from: atOf(view.query.from), to: atOf(view.query.to)});
  let paused = false;
  const draw = (rows) => feedTable(rows, sortsShown(streams, view.query.stream), 'No row matches.');
  const list = pagedList(view, {path: '/feed', key: 'rows', query, draw, paused: () => paused});

  const drawHeading = () => view.setHeading('Feed', {
    about: 'Each row or record as it was scored. An export holds the newest 100,000 that match.',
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
  const {stream, status, min_score, cause, alarms, verdict, source} = view.query;
  const verdicts = Object.entries(VERDICTS).map(([key, {name}]) => [key, name]);
  const recordFields = [
    field('Verdict', select('verdict', [['', 'Any'], ...verdicts], verdict)),
    field('Source', addressInput('source', source)),
  ];
  const fields = [
    field('Stream', streamSelect(streams, stream)),
    field('Status', select('status', STATUSES, status)),
    field('Least score', input('min_score', {type: 'number', step: 'any', value: min_score})),
    field('Blamed signal', input('cause', {value: cause, size: 12})),
    ...(sortsShown(streams).records || verdict || source ? recordFields : []),
    checkbox('Alarms only', 'alarms', alarms === '1'),
    field('From', bounds[0]),
    field('To', bounds[1]),
  ];
  drawHeading();
  view.add(filters(view, fields, changed), list.node);
}
