// The traces of a live stream's blamed or first signals, and of one that the user chooses.

import {get, streamPath} from './api.js';
import {patch} from './dom.js';
import {labelled, select} from './forms.js';
import {appended, Traces} from './row_charts.js';
import {card} from './widgets.js';

const BLAMED_TRACES = 5;

export class LiveTraces {
  /**
   * @param {!View} view
   * @param {{stream: !Object, incidents: Object[], limit: number}} state The page keeps it fresh.
   * @param {Node[]} actions
   */
  constructor(view, state, actions) {
    this.state = state;
    this.blamed = [];
    this.loaded = {key: '', rows: []};
    const traces = new Traces(view);
    this.choice = labelled('Another signal', select('signal', []));
    this.offerSignals();
    const title = state.stream.learning ? 'The signals' : 'The blamed signals';
    this.node = card(title, traces.nodes, [this.choice, ...actions]);
    this.refresh = view.keepFresh({
      seconds: 2,
      load: () => this.load(),
      show: (loaded) => {
        this.loaded = loaded;
        this.offerSignals();
        traces.draw(loaded.stream, loaded.signals, loaded.rows, state.incidents);
      },
    });
    this.choice.onchange = this.refresh;
  }

  /** New columns and new models change the signals. */
  offerSignals() {
    const {names} = this.state.stream;
    const chosen = names.includes(this.choice.value) ? this.choice.value : '';
    patch(this.choice, ...select('signal', [['', 'Add another signal…'], ...names]).children);
    if (this.choice.value !== chosen) this.choice.value = chosen;
  }

  restart() {
    this.loaded = {key: '', rows: []};
    this.refresh();
  }

  /** A calm stream's blame changes with every row, so only an incident moves the traces. */
  signals() {
    const {stream, incidents} = this.state;
    const open = incidents.find(({open, blame}) => open && blame.length);
    if (open || this.blamed.length === 0)
      this.blamed = (open ?? stream).blame.map((it) => it.signal);
    const first = (this.blamed.length ? this.blamed : stream.names).slice(0, BLAMED_TRACES);
    // A model that replaces this one may have other signals.
    return [...new Set([...first, this.choice.value])].filter((it) => stream.names.includes(it));
  }

  /** Asks only for the rows that it lacks. */
  async load() {
    const {stream, limit} = this.state;
    const signals = this.signals();
    const key = JSON.stringify([signals, limit]);
    const known = key === this.loaded.key ? this.loaded.rows : [];
    const query = {signal: signals, limit, from: known.at(-1)?.at};
    const {rows} = await get(`${streamPath(stream.name)}/rows`, query);
    // The last known row comes back too, unless the stream's rows have been forgotten.
    return {key, stream, signals, rows: rows.length ? appended(known, rows, limit) : []};
  }
}
