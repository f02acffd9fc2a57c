// What all charts over time share.

const LINE_COLOUR = '#1f5fa8';
const EXPECTED_COLOURS = {band: 'rgba(60, 160, 90, 0.2)', line: '#2c8a50'};
const EVENT_WASH = 'rgba(240, 140, 40, 0.2)';

/**
 * dygraphs writes its labels and legend as markup, so it is never given a signal's name.
 * @param {!Timeline} timeline
 * @param {!Element} readout Shows the value under the pointer.
 * @param {function(number): string} formatTick
 */
function chartOptions(timeline, readout, formatTick) {
  return {
    labels: ['time', 'value'],
    legend: 'never',
    labelsUTC: true,
    colors: [LINE_COLOUR],
    strokeWidth: 1.25,
    axisLabelFontSize: 11,
    axisLineColor: '#b9c2cc',
    gridLineColor: '#c9d0d8',
    rightGap: 8,
    xAxisHeight: 22,
    axes: {
      x: {...timeline.axis(), axisLabelWidth: 76, drawGrid: false},
      y: {axisLabelWidth: 56, pixelsPerLabel: 22, axisLabelFormatter: (y) => formatTick(y)},
    },
    highlightCallback: (event, x, [{yval}]) => {
      const time = timeline.format(timeline.rowAt(x));
      readout.textContent = Number.isFinite(yval) ? `${time}: ${formatTick(yval)}` : '';
    },
    unhighlightCallback: () => readout.replaceChildren(),
  };
}

/** The events or incidents that lie, at least in part, in a chart's period. */
function inView(chart, timeline, ranges) {
  const [from, to] = chart.xAxisRange();
  return ranges.filter(({start, end}) => timeline.x(end) >= from && timeline.x(start) <= to);
}

/**
 * Shades an event or incident from the bottom up, wide enough to see at any zoom.
 * @return {number} The middle of the shading, in pixels.
 */
function shadeEvent(context, chart, timeline, event, colour, height = chart.getArea().h) {
  const area = chart.getArea();
  const [start, end] = [event.start, event.end].map((row) => chart.toDomXCoord(timeline.x(row)));
  const left = Math.max(area.x, start - 1);
  const right = Math.min(area.x + area.w, end + 1);
  context.fillStyle = colour;
  context.fillRect(left, area.y + area.h - height, right - left, height);
  return (left + right) / 2;
}

/** The lowest and the highest of those that are numbers. */
function extentOf(values) {
  const known = values.filter(Number.isFinite);
  return known.length > 0 ? [Math.min(...known), Math.max(...known)] : [0, 1];
}

/** With room above and below. */
function padded([low, high]) {
  const margin = 0.08 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}

/** Enough to tell values apart, even for a signal such as 50 Hz that moves little for its size. */
function digitsFor([low, high]) {
  const steadiness = high > low ? Math.max(-low, high) / (high - low) : 1;
  return Math.min(15, 3 + Math.max(0, Math.floor(Math.log10(steadiness))));
}

/** @param {!Report} report */
function withUnit(report, text, signal) { return `${text} ${report.units[signal]}`.trimEnd(); }
