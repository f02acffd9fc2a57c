// Charts of a stream's stored rows: the score, and signals against what was expected.

import {Chart} from './chart.js';
import {digitsBetween, withUnit} from './format.js';
import {checkbox} from './forms.js';
import {card, hint} from './widgets.js';

/** No line crosses a gap of more steps than this, as in the report. */
const OUTAGE_STEPS = 20;
const ABOUT_EXPECTED = 'The green line is what was expected, and its band holds about 99% of ' +
    'normal readings. A small offset can stay inside it, and still add up.';
const ABOUT_RANGE = 'The green band is the normal range: the middle 99% of the training values. ' +
    'A signal can stay inside it and still be out of step with the others.';
const ABOUT_UNJUDGED = 'Without a model, nothing says whether these readings are normal.';

/** @return {Object[]} The last `limit` of the rows and those of `more` that come after them. */
export function appended(rows, more, limit) {
  const last = rows.at(-1)?.at ?? -Infinity;
  return [...rows, ...more.filter(({at}) => at > last)].slice(-limit);
}

/** @param {function(Object): (?number|number[])} valueOf */
function pointsOf(stream, rows, valueOf) {
  const outage = stream.dated && stream.step_seconds * 1000 * OUTAGE_STEPS || Infinity;
  return rows.flatMap((row, i) => {
    const point = [row.at, valueOf(row)].flat();
    return i > 0 && row.at - rows[i - 1].at > outage ? [[row.at - 1, null], point] : [point];
  });
}

function spansOf(incidents) {
  return incidents.filter(({kind}) => kind === 'anomaly').map((it) => [it.start_at, it.end_at]);
}

export class ScoreCard {
  /**
   * @param {!View} view
   * @param {Node[]} actions
   */
  constructor(view, ifEmpty, actions = []) {
    const series =
        [{name: 'Score', colour: 'accent'}, {name: 'Threshold', colour: 'bad', dashed: true}];
    this.chart = new Chart(view, {label: 'The score over time', series, ifEmpty, zooms: true});
    const scale = checkbox('Log scale', 'log');
    this.log = scale.control;
    this.log.onchange = () => {
      this.scaleChosen = true;
      if (this.shown) this.draw(...this.shown);
    };
    const about = hint(
        'How unlike normal running the signals are. Above the dashed threshold is an alarm; ' +
        'incidents are shaded orange. Drag to zoom, and double-click to show all.');
    this.node = card('Score', [about, this.chart.node], [scale, ...actions]);
  }

  draw(stream, rows, incidents) {
    this.shown = [stream, rows, incidents];
    const {threshold, dated} = stream;
    const top = Math.max(threshold, ...rows.map(({score}) => score ?? 0)) || 1;
    // One huge incident would otherwise flatten the threshold and everything near it.
    if (!this.scaleChosen) this.log.checked = threshold > 0 && top > 30 * threshold;
    const logscale = this.log.checked;
    const floor = logscale ? (threshold || top) / 20 : 0;
    const points =
        pointsOf(stream, rows, ({score}) => score === null ? null : Math.max(score, floor));
    this.chart.draw({
      dated,
      points: points.map((point) => [...point, threshold]),
      spans: spansOf(incidents),
      options: {logscale, valueRange: [floor, top * (logscale ? 1.5 : 1.12)]},
    });
  }
}

export class Traces {
  /** @param {!View} view */
  constructor(view) {
    this.view = view;
    /** @type {!Map<string, {figure: !Element, caption: !Element, chart: !Chart}>} */
    this.traces = new Map();
    this.grid = element('div', 'grid');
    this.about = hint('');
    this.nodes = [this.about, this.grid];
  }

  /**
   * @param {string[]} signals In the order of each row's values.
   * @param {Object[]} incidents
   */
  draw(stream, signals, rows, incidents) {
    this.arrange(signals);
    const about = rows.some(({expected}) => expected.some(Boolean)) ? ABOUT_EXPECTED : ABOUT_RANGE;
    this.about.textContent = stream.learning ? ABOUT_UNJUDGED : about;
    signals.forEach((signal, i) => {
      const {caption, chart} = this.traces.get(signal);
      const index = stream.names.indexOf(signal);
      const band = stream.normal[index];
      const points = pointsOf(stream, rows, ({values}) => values[i]);
      const expected = rows.some((row) => row.expected[i]) ?
          pointsOf(stream, rows, (row) => row.expected[i]) :
          undefined;
      const all = [...points, ...expected ?? [[0, ...band ?? []]]]
                      .flatMap(([, ...values]) => values)
                      .filter(Number.isFinite);
      const [low, high] = [Math.min(...all), Math.max(...all)];
      const margin = 0.08 * (high - low || Math.abs(high) || 1);
      const digits = digitsBetween(low, high);
      const range = [...new Set(band?.map((value) => formatNumber(value, digits)))].join(' to ');
      const unit = stream.units[index];
      caption.textContent = band ? `normally ${withUnit(range, unit)}` : unit;
      const options = {valueRange: [low - margin, high + margin]};
      const spans = spansOf(incidents);
      chart.draw({points, dated: stream.dated, digits, band, expected, spans, options});
    });
  }

  arrange(signals) {
    for (const [signal, {chart}] of this.traces) {
      if (signals.includes(signal)) continue;
      chart.destroy();
      this.traces.delete(signal);
    }
    const figures = signals.map((signal) => (this.traces.get(signal) ?? this.add(signal)).figure);
    const {children} = this.grid;
    if (figures.length !== children.length || figures.some((figure, i) => figure !== children[i])) {
      this.grid.replaceChildren(...figures);
    }
  }

  add(signal) {
    const series = [{name: '', colour: 'accent'}];
    const plan = {label: `${signal} over time`, series, size: 'small', ifEmpty: 'No readings.'};
    const chart = new Chart(this.view, plan);
    const caption = element('span', 'hint');
    const title = element('figcaption', '', element('b', '', signal), ' ', caption);
    this.traces.set(signal, {figure: element('figure', '', title, chart.node), caption, chart});
    return this.traces.get(signal);
  }
}
