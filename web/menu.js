// The list of pages, and who is signed in.

import {patch, svgElement, withAttributes} from './dom.js';
import {PAGES} from './pages.js';
import {hasRole, session} from './session.js';
import {badge, hint, link, pageUrl} from './widgets.js';

const entryFor = (path) => byId('pages').querySelector(`a[href="${pageUrl(path)}"]`);

export function drawMenu() {
  const pages = PAGES.filter(({group, role = 'viewer'}) => group && hasRole(role));
  byId('pages').replaceChildren(...pages.flatMap(({path, title, group, icon}, i) => {
    const entry = link(pageUrl(path), title);
    entry.prepend(svgElement(
        'svg', {class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true'},
        svgElement('path', {d: icon})));
    return group === pages[i - 1]?.group ? [entry] : [hint(group), entry];
  }));
  const {user, demo} = session;
  if (user) patch(byId('user'), `${user.name} `, badge(user.role));
  byId('demo').hidden = !demo;
  document.body.classList.toggle('has-user', Boolean(user));
}

/** @param {string=} path */
export function markInMenu(path) {
  byId('pages').querySelector('[aria-current]')?.removeAttribute('aria-current');
  entryFor(path)?.setAttribute('aria-current', 'page');
  byId('menu').setAttribute('aria-expanded', 'false');
}

/** @param {string} count Of open incidents that nobody has acknowledged; empty for none. */
export function showWaiting(count) {
  const entry = entryFor('/incidents');
  entry?.querySelector('.badge')?.remove();
  if (!count) return;
  entry?.append(withAttributes(badge(count, 'urgent'), {title: 'Open and not acknowledged'}));
}

export function toggleMenu() {
  byId('menu').setAttribute('aria-expanded', byId('menu').getAttribute('aria-expanded') !== 'true');
}
