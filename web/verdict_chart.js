// The records that did not pass, over time.

import {Chart} from './chart.js';
import {flaggedIn, recordsIn, VERDICTS} from './verdicts.js';
import {card, hint} from './widgets.js';

/** Those that pass would dwarf the rest. */
const DRAWN = Object.keys(VERDICTS).filter((verdict) => verdict !== 'pass');

export class VerdictCard {
  /** @param {!View} view */
  constructor(view, actions = []) {
    this.chart = new Chart(view, {
      label: 'Verdicts over time',
      series: DRAWN.map((verdict) => VERDICTS[verdict]),
      size: 'medium',
      ifEmpty: 'No records in this period.',
    });
    this.about = hint();
    this.node = card('Verdicts', [this.about, this.chart.node], actions);
  }

  /** @param {!Object} trends As the server gives them. */
  draw({buckets, bucket_seconds}) {
    const [records, flagged] =
        [recordsIn, flaggedIn].map((count) => d3.sum(buckets, ({verdicts}) => count(verdicts)));
    this.about.textContent = records ?
        `Of ${counted(records, 'record')}, ${formatNumber(flagged)} did not pass ` +
            `(${formatShare(flagged / records)}). A bar covers ${formatDuration(bucket_seconds)}.` :
        '';
    this.chart.drawCounts(
        records ? buckets : [], bucket_seconds, ({verdicts}) => DRAWN.map((key) => verdicts[key]));
  }
}
