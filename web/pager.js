// A long list, newest first, a page at a time.

import {get} from './api.js';
import {patch} from './dom.js';
import {button} from './forms.js';
import {card, spread} from './widgets.js';

/** The server looks at a bounded number of rows for each request, so a rare kind needs several. */
const MOST_REQUESTS = 10;

async function loadPage(path, key, query, before, length) {
  const page = {items: [], next: before, requests: 0};
  do {
    const limit = length - page.items.length;
    const answer = await get(path, {...query, before: page.next, limit});
    page.items.push(...answer[key]);
    page.next = answer.next;
  } while (++page.requests < MOST_REQUESTS && page.next !== null && page.items.length < length);
  return page;
}

/**
 * @param {!View} view
 * @param {{path: string, key: string, draw: function(Object[]): !Node, title: (string|undefined),
 *     length: (number|undefined), query: (function(): !Object|undefined),
 *     paused: (function(): boolean|undefined)}} plan `key` names the list in the server's answer.
 * @return {{node: !Element, restart: function()}}
 */
export function pagedList(view, plan) {
  const {path, key, draw, title, length = 50, query = () => ({}), paused = () => false} = plan;
  /** Where each page after the first begins, up to the one shown. */
  let starts = [];
  let page = null;
  const turnTo = (wanted) => {
    starts = wanted;
    newer.disabled = starts.length === 0;
    return refresh();
  };
  const newer = button('Newer', () => turnTo(starts.slice(0, -1)));
  const older = button('Older', () => starts.includes(page.next) || turnTo([...starts, page.next]));
  const [list, place] = [element('div', ''), element('span', 'hint')];
  newer.disabled = older.disabled = true;
  const refresh = view.keepFresh({
    seconds: 3,
    // A long search is not repeated unasked.
    wanted: () => starts.length === 0 && page.requests === 1 && !paused(),
    load: () => loadPage(path, key, query(), starts.at(-1), length),
    show: (loaded) => {
      page = loaded;
      const unfinished = page.items.length === 0 && page.next !== null;
      patch(
          list,
          unfinished ? element('p', 'empty', 'Nothing matches so far. Older looks further back.') :
                       draw(page.items));
      place.textContent = `Page ${starts.length + 1}, newest first`;
      older.disabled = page.next === null;
    },
  });
  const body = [list, spread(place, newer, older)];
  return {
    node: title ? card(title, body) : element('div', 'card', ...body),
    restart: () => turnTo([])
  };
}
