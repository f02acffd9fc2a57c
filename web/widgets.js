// The parts that pages are put together from.

import {queryText} from './api.js';
import {withAttributes} from './dom.js';

/** @param {string} path One of pages.js, without the "#". */
export function pageUrl(path, query = {}) { return `#${path}${queryText(query)}`; }

export function link(href, text, className = '') {
  return withAttributes(element('a', className, text), {href});
}

export function download(href, text) {
  return withAttributes(link(href, text, 'button'), {download: true});
}

export function hint(...children) { return element('p', 'hint', ...children); }

/** @param {string} tone good, info, warn, orange, bad, urgent, or empty for grey. */
export function badge(text, tone = '') { return element('span', `badge ${tone}`, text); }

/** A line whose first part keeps to the left, and the rest to the right. */
export function spread(first, ...rest) { return element('div', 'bar spread', first, ...rest); }

/**
 * @param {string} title
 * @param {Array<Node|string>} body
 * @param {Array<Node|string>} actions Shown beside the title.
 */
export function card(title, body, actions = []) {
  const made = element('section', 'card', spread(element('h2', '', title), ...actions), ...body);
  return withAttributes(made, {'aria-label': title});
}

/**
 * @param {{name: string, value: string, note: (string|undefined), tone: (string|undefined)}[]}
 *     figures
 */
export function stats(figures) {
  const cards = figures.map(({name, value, note = '', tone = ''}) => {
    return element(
        'div', 'card', element('dt', '', name), element('dd', `value ${tone}`, value),
        element('dd', 'hint', note));
  });
  return element('dl', 'stats columns', ...cards);
}

/** @param {number} share From 0 to 1. */
export function meter(share, tone = '') {
  const fill = element('span', '');
  fill.style.width = `${100 * Math.min(1, share)}%`;
  return element('span', `meter ${tone}`, fill);
}

/** @param {string} colour A variable of theme.css, without its dashes. */
export function legendKey(text, colour) {
  const key = element('span', 'key hint', text);
  key.style.setProperty('--key', `var(--${colour})`);
  return key;
}

/**
 * @template T
 * @param {Array<[string, function(T): (Node|string), string=]>} columns Each has a heading, what
 *     makes its cell, and a class: number, tight, prose or fills. A heading in brackets is only
 *     for screen readers.
 * @param {T[]} items
 * @param {string} ifEmpty
 */
export function table(columns, items, ifEmpty = '') {
  if (items.length === 0) return element('p', 'empty', ifEmpty);
  const headings = columns.map(([text, , className]) => {
    const content = text.startsWith('(') ? element('span', 'unseen', text.slice(1, -1)) : text;
    return element('th', className, content);
  });
  const rows = items.map((item) => {
    const cells = columns.map(([, cell, className]) => element('td', className, cell(item)));
    return element('tr', '', ...cells);
  });
  const head = element('thead', '', element('tr', '', ...headings));
  return element('div', 'scrolls', element('table', '', head, element('tbody', '', ...rows)));
}
