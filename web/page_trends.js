// Scores, alarms and incidents over an hour to a month.

import {get} from './api.js';
import {Chart, drawBars} from './chart.js';
import {patch} from './dom.js';
import {capitalized, NOTHING} from './format.js';
import {field, filters, select, streamSelect} from './forms.js';
import {streamLink} from './labels.js';
import {card, hint, meter, stats, table} from './widgets.js';

const RANGES = ['hour', 'day', 'week', 'month'].map((range) => [range, `Last ${range}`]);
const SEVERITIES = ['high', 'medium', 'low'];

const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

function totals({buckets, streams}) {
  const [scored, alarms] = ['scored', 'alarms'].map((key) => sum(buckets, (it) => it[key]));
  const total = (key) => formatNumber(sum(streams, (it) => it[key]));
  return stats([
    {name: 'Rows', value: formatNumber(sum(buckets, ({rows}) => rows))},
    {name: 'Scored rows in alarm', value: scored ? formatShare(alarms / scored) : NOTHING},
    {name: 'Incidents', value: total('incidents')},
    {name: 'Marked false', value: total('false_alarms')},
  ]);
}

function streamTable(streams) {
  const count = (heading, key) => [heading, (stream) => formatNumber(stream[key]), 'number'];
  return table(
      [
        ['Stream', ({name}) => streamLink(name)], count('Rows', 'rows'),
        count('In alarm', 'alarms'), count('Incidents', 'incidents'), count('False', 'false_alarms')
      ],
      [...streams].sort((a, b) => b.incidents - a.incidents || b.alarms - a.alarms),
      'No rows in this period.');
}

function causeTable(causes) {
  const most = Math.max(...causes.map(({incidents}) => incidents));
  return table(
      [
        ['Signal', ({signal}) => signal],
        ['Stream', ({stream}) => streamLink(stream)],
        ['Incidents', ({incidents}) => formatNumber(incidents), 'number'],
        ['(Incidents as a bar)', ({incidents}) => meter(incidents / most), 'fills'],
      ],
      causes, 'No signal was blamed in this period.');
}

class TrendCharts {
  constructor(view) {
    const chart = (label, size, series) =>
        new Chart(view, {label, size, series, ifEmpty: 'No scores in this period.'});
    this.scores = chart('Scores over time', '', [
      {name: 'Highest', colour: 'medium'}, {name: 'Mean', colour: 'accent'},
      {name: 'Threshold', colour: 'bad', dashed: true}
    ]);
    this.alarms = chart('Rows in alarm over time', 'medium', [{name: 'Rows', colour: 'accent'}]);
    this.incidents = chart(
        'Incidents over time', 'medium',
        SEVERITIES.map((it) => ({name: capitalized(it), colour: it})));
    this.about = hint();
    this.nodes = [
      card('Scores', [this.about, this.scores.node]),
      element(
          'div', 'columns', card('Rows in alarm', [this.alarms.node]),
          card('Incidents', [this.incidents.node])),
    ];
  }

  draw({buckets, bucket_seconds}) {
    this.about.textContent =
        `A point or bar covers ${formatDuration(bucket_seconds)}. Scores are ` +
        'divided by their stream’s threshold, so above 1 is an alarm.';
    const draw = (chart, valuesOf, options) => chart.draw(
        {dated: true, points: buckets.map((bucket) => [bucket.at, ...valuesOf(bucket)]), options});
    const top = Math.max(1, ...buckets.map(({max_score}) => max_score));
    const logscale = top > 30;
    const floor = logscale ? 0.05 : 0;
    const raised = (score) => score === null ? null : Math.max(floor, score);
    draw(this.scores, (it) => [raised(it.max_score), raised(it.mean_score), 1], {
      logscale,
      valueRange: [floor, 1.15 * top],
    });
    const bars = (chart, valuesOf) => {
      const most = Math.max(1, ...buckets.map((it) => sum(valuesOf(it), (count) => count)));
      const half = 500 * bucket_seconds;
      draw(chart, valuesOf, {
        plotter: drawBars,
        stackedGraph: true,
        highlightCircleSize: 0,
        valueRange: [0, 1.15 * most],
        dateWindow: [buckets[0]?.at - half, buckets.at(-1)?.at + half],
      });
    };
    bars(this.alarms, ({alarms}) => [alarms]);
    bars(this.incidents, ({incidents}) => SEVERITIES.map((severity) => incidents[severity]));
  }
}

/** @param {!View} view */
export async function trendsPage(view) {
  view.setHeading('Trends', {about: 'Each period ends at the newest row.'});
  const {streams} = await get('/streams');
  const charts = new TrendCharts(view);
  const [summary, byStream, bySignal] = ['', 'capped', 'capped'].map((it) => element('div', it));
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => get('/trends', view.query),
    show: (trends) => {
      patch(summary, totals(trends));
      charts.draw(trends);
      patch(byStream, streamTable(trends.streams));
      patch(bySignal, causeTable(trends.causes));
    },
  });
  const fields = [
    field('Stream', streamSelect(streams, view.query.stream)),
    field('Period', select('range', RANGES, view.query.range || 'day')),
  ];
  view.add(
      filters(view, fields, refresh), summary, ...charts.nodes,
      element(
          'div', 'columns', card('By stream', [byStream]), card('Most often blamed', [bySignal])));
}
