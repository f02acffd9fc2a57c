// Health, scores, alarms, verdicts and incidents over an hour to a year.

import {get} from './api.js';
import {Chart} from './chart.js';
import {patch} from './dom.js';
import {capitalized, NOTHING} from './format.js';
import {field, filters, select, streamSelect} from './forms.js';
import {ABOUT_HEALTH} from './health.js';
import {RANGES, streamLink} from './labels.js';
import {isClassifier, loadStreams, sortsShown} from './streams.js';
import {learningNotices} from './training.js';
import {VerdictCard} from './verdict_chart.js';
import {flaggedIn, recordsIn} from './verdicts.js';
import {card, hint, meter, stats, table} from './widgets.js';

const SEVERITIES = ['high', 'medium', 'low'];

/** The server counts records among the rows and the alarms. */
const rowsIn = ({rows, verdicts}) => rows - recordsIn(verdicts);
const alarmsIn = ({alarms, verdicts}) => alarms - flaggedIn(verdicts);

function totals({buckets, streams}, sorts) {
  const total = (items, valueOf) => formatNumber(d3.sum(items, valueOf));
  const share = (partOf, wholeOf) => {
    const whole = d3.sum(buckets, wholeOf);
    return whole ? formatShare(d3.sum(buckets, partOf) / whole) : NOTHING;
  };
  const records = ({verdicts}) => recordsIn(verdicts);
  const ofRows = [
    {name: 'Rows', value: total(buckets, rowsIn)},
    {name: 'Rows in alarm', value: share(alarmsIn, ({scored}) => scored), note: 'Of those scored'},
  ];
  const ofRecords = [
    {name: 'Records', value: total(buckets, records)},
    {name: 'Records flagged', value: share(({verdicts}) => flaggedIn(verdicts), records)},
  ];
  return stats([
    ...(sorts.rows ? ofRows : []),
    ...(sorts.records ? ofRecords : []),
    {name: 'Incidents', value: total(streams, ({incidents}) => incidents)},
    {name: 'Marked false', value: total(streams, ({false_alarms}) => false_alarms)},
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
    this.health = chart('Health over time', 'medium', [{name: 'Health', colour: 'accent'}]);
    this.scores = chart('Scores over time', '', [
      {name: 'Highest', colour: 'medium'}, {name: 'Mean', colour: 'accent'},
      {name: 'Threshold', colour: 'bad', dashed: true}
    ]);
    this.alarms = chart('Rows in alarm over time', 'medium', [{name: 'Rows', colour: 'accent'}]);
    this.incidents = chart(
        'Incidents over time', 'medium',
        SEVERITIES.map((it) => ({name: capitalized(it), colour: it})));
    this.about = hint();
    this.verdicts = new VerdictCard(view);
    const aboutHealth = hint(`${ABOUT_HEALTH} For all streams it is a mean, which can hide one.`);
    const [health, scores, alarms] = this.rowCards = [
      card('Health', [aboutHealth, this.health.node]),
      card('Scores', [this.about, this.scores.node]),
      card('Rows in alarm', [this.alarms.node]),
    ];
    this.nodes = [
      health,
      scores,
      this.verdicts.node,
      element('div', 'columns', alarms, card('Incidents', [this.incidents.node])),
    ];
  }

  /** @param {{rows: boolean, records: boolean}} sorts */
  showOnly({rows, records}) {
    for (const node of this.rowCards) node.hidden = !rows;
    this.verdicts.node.hidden = !records;
  }

  draw(trends) {
    const {buckets, bucket_seconds} = trends;
    this.verdicts.draw(trends);
    this.about.textContent =
        `A point or bar covers ${formatDuration(bucket_seconds)}. Scores are ` +
        'divided by their stream’s threshold, so above 1 is an alarm.';
    this.health.draw({
      dated: true,
      digits: 3,
      points: buckets.map(({at, health}) => [at, health]),
      options: {drawPoints: true, pointSize: 2, valueRange: [0, 105]},
    });
    const top = Math.max(1, ...buckets.map(({max_score}) => max_score));
    const logscale = top > 30;
    const floor = logscale ? 0.05 : 0;
    const raised = (score) => score === null ? null : Math.max(floor, score);
    this.scores.draw({
      dated: true,
      points: buckets.map((it) => [it.at, raised(it.max_score), raised(it.mean_score), 1]),
      options: {logscale, drawPoints: true, pointSize: 2, valueRange: [floor, 1.15 * top]},
    });
    this.alarms.drawCounts(buckets, bucket_seconds, (bucket) => [alarmsIn(bucket)]);
    this.incidents.drawCounts(
        buckets, bucket_seconds, ({incidents}) => SEVERITIES.map((it) => incidents[it]));
  }
}

/** A day's charts would be nearly empty on a server that has only just begun. */
function firstRange(streams) {
  const isYoung = ({rows, step_seconds}) => rows * (step_seconds || 60) < 4 * 3600;
  return streams.every((stream) => isClassifier(stream) || isYoung(stream)) ? 'hour' : 'day';
}

/** @param {!View} view */
export async function trendsPage(view) {
  view.setHeading('Trends', {about: 'Each period ends at the newest row.'});
  let streams = await loadStreams();
  view.query.range ||= firstRange(streams);
  const charts = new TrendCharts(view);
  const sorts = () => sortsShown(streams, view.query.stream);
  charts.showOnly(sorts());
  const [summary, byStream, bySignal] = ['', 'capped', 'capped'].map((it) => element('div', it));
  const notices = element('div', 'stack');
  const blamed = card('Most often blamed', [bySignal]);
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => Promise.all([get('/trends', view.query), loadStreams()]),
    show: ([trends, loaded]) => {
      streams = loaded;
      patch(notices, ...learningNotices(streams, view.query.stream));
      patch(summary, totals(trends, sorts()));
      charts.showOnly(sorts());
      charts.draw(trends);
      blamed.hidden = !sorts().rows;
      patch(byStream, streamTable(trends.streams));
      patch(bySignal, causeTable(trends.causes));
    },
  });
  const fields = [
    field('Stream', streamSelect(streams, view.query.stream)),
    field('Period', select('range', RANGES, view.query.range)),
  ];
  view.add(
      filters(view, fields, refresh), notices, summary, ...charts.nodes,
      element('div', 'columns', card('By stream', [byStream]), blamed));
}
