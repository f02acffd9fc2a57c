// The rows' times. Dates are handled as UTC throughout, so every viewer sees the file's own clock.

const BILLION = 1000000000n;

class Timeline {
  /**
   * @param {{kind: string, origin: string, unit: string, runs: number[], stepSeconds: number}}
   *     times `runs` holds pairs of a count and a step, which is in `unit`s of ticks.
   * @param {number} rows
   */
  constructor({kind, origin, unit, runs, stepSeconds}, rows) {
    Object.assign(this, {kind, rows, stepSeconds, origin: BigInt(origin), unit: BigInt(unit)});
    this.dated = kind === 'local' || kind === 'utc';
    this.offsets = new Float64Array(rows);
    for (let run = 0, row = 1; run < runs.length; run += 2) {
      for (const end = row + runs[run]; row < end; ++row) {
        this.offsets[row] = this.offsets[row - 1] + runs[run + 1];
      }
    }
    const ticksPerX = this.dated ? 1e6 : 1e9;
    this.firstX = Number(origin) / ticksPerX;
    this.unitX = Number(unit) / ticksPerX;
  }

  /** Where a row lies on a chart: milliseconds for dates, else the number itself. */
  x(row) { return this.kind === 'row' ? row : this.firstX + this.offsets[row] * this.unitX; }

  /** The first row at or after `x`, or the last row. */
  rowAt(x) {
    let [low, high] = [0, this.rows - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.x(middle) < x) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Whether the logger stopped before this row, so that no line should lead to it. */
  followsOutage(row) {
    return this.dated && row > 0 && this.x(row) - this.x(row - 1) > 20 * 1000 * this.stepSeconds;
  }

  /** The x of `other`, or nearer to `row` if an outage between them would fill the chart. */
  towards(row, other) {
    const reach = this.dated ? 2 * 1000 * this.stepSeconds * Math.abs(other - row) : Infinity;
    return Math.max(this.x(row) - reach, Math.min(this.x(other), this.x(row) + reach));
  }

  format(row) {
    if (this.kind === 'row') return `row ${row}`;
    const ticks = this.origin + BigInt(this.offsets[row]) * this.unit;
    const decimals = (part) => `.${String(part).padStart(9, '0')}`.replace(/\.?0*$/, '');
    if (!this.dated) {
      const size = ticks < 0n ? -ticks : ticks;
      return `${ticks < 0n ? '-' : ''}${size / BILLION}${decimals(size % BILLION)}`;
    }
    const part = (ticks % BILLION + BILLION) % BILLION;
    const date = new Date(Number((ticks - part) / BILLION) * 1000).toISOString();
    return `${date.slice(0, 10)} ${date.slice(11, 19)}${decimals(part)}`;
  }

  period(first, last) {
    return `${this.format(first)} to ${this.format(last)}${this.kind === 'utc' ? ' UTC' : ''}`;
  }

  /** Both rows count. */
  length(first, last) {
    if (!this.dated) return counted(last - first + 1, 'row');
    return formatDuration((this.x(last) - this.x(first)) / 1000 + this.stepSeconds);
  }

  /** dygraphs' options for an axis of these times. */
  axis() {
    if (!this.dated) return {pixelsPerLabel: 64, axisLabelFormatter: (x) => formatNumber(x, 15)};
    const axisLabelFormatter = (x, granularity) => {
      const date = new Date(x);
      const [, day, month, year] = date.toUTCString().split(' ');
      if (granularity >= Dygraph.Granularity.MONTHLY) return `${month} ${year}`;
      const clock = date.toISOString().slice(11, -1).replace(/(:00)?\.000$/, '');
      return clock === '00:00' ? `${Number(day)} ${month}` : clock;
    };
    return {ticker: Dygraph.dateTicker, pixelsPerLabel: 58, axisLabelFormatter};
  }
}
