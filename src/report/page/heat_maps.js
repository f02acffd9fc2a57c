// The observed, rebuilt and residual signature matrices at an event's peak.

// A map is drawn finely enough for the page to scale it after a resize, or for print.
const MAP = {

  top: 8,
  line: 10.5,
  fineness: 2,
  font: '10px system-ui, sans-serif'
};
const WIDEST_NAME = 96;
const NAME_GAP = 12;
// Colours for the most negative value, zero and the most positive.
const SIGNATURE_COLOURS = [[140, 81, 10], [247, 247, 247], [1, 92, 98]];
const RESIDUAL_COLOURS = [[33, 102, 172], [247, 247, 247], [178, 24, 43]];
// Residuals of a few deviations are normal, and should look pale.
const QUIET_DEVIATIONS = 6;

/** @param {number} level From -1 to 1. */
function colourOf(level, [negative, zero, positive]) {
  const end = level < 0 ? negative : positive;
  return `rgb(${zero.map((part, i) => Math.round(part + (end[i] - part) * Math.abs(level)))})`;
}

/** Cuts from the middle, as tags often differ only at their ends. */
function fitted(context, name, width) {
  const letters = [...name];
  let text = name;
  for (let kept = Math.min(letters.length - 1, 30); context.measureText(text).width > width;
       --kept) {
    text = [
      ...letters.slice(0, kept >> 1), '…', ...letters.slice(letters.length - (kept + 1 >> 1))
    ].join('');
  }
  return text;
}

/** Moves ascending heights apart, within the map, until each has room for a line of text. */
function spread(heights, side) {
  let least = MAP.top;
  const moved = heights.map((y) => (least = Math.max(y, least) + MAP.line) - MAP.line);
  for (let i = moved.length - 1, most = MAP.top + side; i >= 0; --i) {
    moved[i] = Math.min(moved[i], most);
    most = moved[i] - MAP.line;
  }
  return moved;
}

class HeatMaps {
  /** @param {!Report} report */
  constructor(report) {
    this.report = report;
    byId('scale').append(...report.windows.map(
        (rows, scale) => new Option(`Over the last ${counted(rows, 'row')}`, scale)));
    byId('scale').onchange = () => this.show(this.detail);
    setText(
        'residual-unit', report.countAbove ? 'as observed less rebuilt' : 'in standard deviations');
    for (const id of ['observed', 'rebuilt', 'residual']) {
      byId(id).onpointermove = byId(id).onpointerdown = (event) => this.pointAt(event);
    }
  }

  /** @param {!Detail} detail */
  show(detail) {
    const {signals, countAbove} = this.report;
    this.detail = detail;
    this.cells = {};
    for (const id of ['observed', 'rebuilt', 'residual']) {
      const {unit, levels} = detail[id][byId('scale').value];
      this.cells[id] = Array.from(new Int16Array(fromBase64(levels)), (level) => level * unit);
    }
    const context = byId('observed').getContext('2d');
    context.font = MAP.font;
    const widths = detail.mapped.map((signal) => context.measureText(signals[signal]).width);
    this.left = Math.ceil(Math.min(WIDEST_NAME, Math.max(...widths))) + NAME_GAP;
    this.width = Math.max(250, byId('observed').clientWidth);
    this.side = this.width - this.left - 1;

    const both = [...this.cells.observed, ...this.cells.rebuilt];
    const shared = [Math.min(0, ...both), Math.max(0, ...both)];
    const quiet = countAbove ? Math.sqrt(countAbove) : QUIET_DEVIATIONS;
    const worst = Math.max(quiet, ...this.cells.residual.map(Math.abs));
    this.draw('observed', shared, SIGNATURE_COLOURS);
    this.draw('rebuilt', shared, SIGNATURE_COLOURS);
    this.draw('residual', [-worst, worst], RESIDUAL_COLOURS);

    const part = `Only ${detail.mapped.length} closely involved of the ` +
        `${counted(signals.length, 'signal')} are shown.`;
    setText('maps-note', detail.mapped.length < signals.length ? part : '');
    setText('cell-readout', 'Point at a cell for its signals and values.');
  }

  draw(id, [low, high], colours) {
    const {left, side} = this;
    const canvas = byId(id);
    [canvas.width, canvas.height] = [this.width * MAP.fineness, (side + 42) * MAP.fineness];
    const context = canvas.getContext('2d');
    context.scale(MAP.fineness, MAP.fineness);
    const limit = Math.max(-low, high) || 1;
    const fill = (value, ...rectangle) => {
      context.fillStyle = colourOf(value / limit, colours);
      context.fillRect(...rectangle);
    };

    const count = this.detail.mapped.length;
    // Edges on whole pixels leave no seams.
    const edge = (i) => Math.round(i * side * MAP.fineness / count) / MAP.fineness;
    this.cells[id].forEach((value, cell) => {
      const [x, y] = [cell % count, Math.floor(cell / count)];
      fill(value, left + edge(x), MAP.top + edge(y), edge(x + 1) - edge(x), edge(y + 1) - edge(y));
    });
    context.strokeStyle = '#b9c2cc';
    context.strokeRect(left, MAP.top, side, side);

    const legend = MAP.top + side + 8;
    for (let x = 0; x < side; ++x) {
      fill(low + (high - low) * x / (side - 1), left + x, legend, 1, 8);
    }
    context.font = MAP.font;
    context.fillStyle = '#5b6775';
    context.textBaseline = 'middle';
    const zero = -low / (high - low);
    const labels = [['left', 0, low], ['right', 1, high]];
    if (zero > 0.15 && zero < 0.85) labels.push(['center', zero, 0]);
    for (const [align, place, value] of labels) {
      context.textAlign = align;
      context.fillText(formatNumber(value, 2), left + side * place, legend + 17);
    }
    this.drawNames(context);
  }

  /** Names every row if there is room, and otherwise the blamed ones. */
  drawNames(context) {
    const {mapped, traces} = this.detail;
    const {left, side} = this;
    const size = side / mapped.length;
    const blamed = (signal) => traces.some((trace) => trace.signal === signal);
    const named = mapped.filter((signal) => size >= MAP.line || blamed(signal));
    const middles = named.map((signal) => (mapped.indexOf(signal) + 0.5) * size);
    context.textAlign = 'right';
    context.strokeStyle = '#5b6775';
    context.beginPath();
    spread(middles.map((middle) => MAP.top + middle), side).forEach((y, i) => {
      const name = fitted(context, this.report.signals[named[i]], WIDEST_NAME);
      context.fillStyle = blamed(named[i]) ? '#1d2733' : '#5b6775';
      context.fillText(name, left - 11, y);
      if (!blamed(named[i])) return;
      context.moveTo(left - 9, y);
      context.lineTo(left, MAP.top + middles[i]);
      context.moveTo(left + middles[i], MAP.top - 6);
      context.lineTo(left + middles[i], MAP.top);
    });
    context.stroke();
  }

  pointAt({target, offsetX, offsetY}) {
    const {mapped} = this.detail;
    const zoom = this.width / target.clientWidth;
    const [row, column] = [offsetY * zoom - MAP.top, offsetX * zoom - this.left].map(
        (place) => Math.floor(place * mapped.length / this.side));
    if (!(row in mapped && column in mapped)) return;
    const names = [row, column].map((i) => this.report.signals[mapped[i]]).join(' and ');
    const values =
        Object.entries(this.cells)
            .map(([id, cells]) => `${id} ${formatNumber(cells[row * mapped.length + column])}`);
    setText('cell-readout', `${names}: ${values.join(', ')}`);
    target.title = names;
  }
}
