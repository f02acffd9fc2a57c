// One visit to a page: its address, its heading, and the timers that end when it is left.

import {ApiError} from './api.js';
import {patch, withAttributes} from './dom.js';
import {hint, pageUrl, spread} from './widgets.js';

export class View {
  /**
   * @param {string} path
   * @param {string} subject The stream or incident that the path names, if any.
   * @param {!Object<string, string>} query
   */
  constructor(path, subject, query) {
    Object.assign(this, {path, subject, query});
    this.leaving = new AbortController();
    this.problems = new Map();
    this.heading = element('div', '');
    this.notice = withAttributes(element('p', 'notice bad'), {role: 'alert'});
    this.root = element('div', 'stack', this.heading, this.notice);
  }

  get left() { return this.leaving.signal.aborted; }

  leave() { this.leaving.abort(); }

  /** Has the page built anew, for when its subject has become another sort of thing. */
  reopen() {
    if (!this.left) dispatchEvent(new Event('hashchange'));
  }

  onLeave(action) {
    if (this.left) return action();
    this.leaving.signal.addEventListener('abort', action);
  }

  /**
   * @param {string} title
   * @param {{about: (string|undefined), badges: (Node[]|undefined), actions: (Node[]|undefined)}}
   *     parts
   */
  setHeading(title, {about = '', badges = [], actions = []} = {}) {
    if (!this.left) document.title = `${title} · mscred`;
    const name = element('div', 'bar', element('h1', '', title), ...badges);
    patch(
        this.heading,
        spread(element('div', '', name, hint(about)), element('div', 'bar', ...actions)));
  }

  add(...nodes) { this.root.append(...nodes); }

  /** @return {boolean} Whether it changed. The page stays, and history gains no entry. */
  setQuery(query) {
    const [before, after] = [this.query, query].map((values) => pageUrl(this.path, values));
    this.query = query;
    history.replaceState(null, '', after);
    return before !== after;
  }

  /**
   * Shows the server's refusal until `source` reports none. The frame shows a lost connection.
   * @param {?Error} error
   */
  report(source, error) {
    if (error && error.status !== 0) {
      this.problems.set(source, error.message);
    } else {
      this.problems.delete(source);
    }
    patch(this.notice, ...new Set(this.problems.values()));
    if (error && !(error instanceof ApiError)) reportError(error);
  }

  /**
   * Loads and shows something now, and again after each pause while the tab is in sight.
   * @template T
   * @param {{seconds: number, load: function(): !Promise<T>, show: function(T),
   *     wanted: (function(): boolean|undefined)}} plan `wanted` can skip a timed turn.
   * @return {function(): !Promise} Does so at once. An answer that it overtakes is dropped.
   */
  keepFresh({seconds, load, show, wanted = () => true}) {
    let [turns, timer, failed] = [0, 0, false];
    const rest = () => {
      const due = () => !document.hidden && (failed || wanted());
      timer = setTimeout(() => due() ? refresh() : rest(), 1000 * seconds);
    };
    const refresh = async () => {
      if (this.left) return;
      clearTimeout(timer);
      const turn = ++turns;
      const current = () => turn === turns && !this.left;
      let problem = null;
      try {
        const answer = await load();
        if (current()) show(answer);
      } catch (error) {
        problem = error;
      }
      if (!current()) return;
      failed = problem !== null;
      this.report(refresh, problem);
      rest();
    };
    this.onLeave(() => clearTimeout(timer));
    refresh();
    return refresh;
  }
}
