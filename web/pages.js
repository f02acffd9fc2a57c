// Every page. To add one, write a function that fills a View, and list it here.

import {alertsPage} from './page_alerts.js';
import {feedPage} from './page_feed.js';
import {healthPage} from './page_health.js';
import {hostsPage} from './page_hosts.js';
import {incidentPage} from './page_incident.js';
import {incidentsPage} from './page_incidents.js';
import {modelsPage} from './page_models.js';
import {overviewPage} from './page_overview.js';
import {relationsPage} from './page_relations.js';
import {responsesPage} from './page_responses.js';
import {settingsPage} from './page_settings.js';
import {sourcesPage} from './page_sources.js';
import {statusPage} from './page_status.js';
import {streamPage} from './page_stream.js';
import {trendsPage} from './page_trends.js';
import {usersPage} from './page_users.js';

/**
 * @typedef {Object} Page
 * @property {string} path A last part of "*" becomes the view's subject.
 * @property {string} title
 * @property {function(!View): (Promise|undefined)} fill
 * @property {string=} role The least that may open it.
 * @property {string=} group Its part of the menu, in which it then needs an `icon`.
 * @property {string=} icon An SVG path in a square of 24.
 * @property {string=} under For a page outside the menu, the path to mark there.
 */

/** @type {Page[]} */
export const PAGES = [
  {
    path: '/',
    title: 'Overview',
    fill: overviewPage,
    group: 'Watch',
    icon: 'M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z',
  },
  {path: '/streams/*', title: 'Stream', fill: streamPage, under: '/'},
  {
    path: '/health',
    title: 'Health',
    fill: healthPage,
    group: 'Watch',
    icon: 'M3 12h4l3-7 4 14 3-7h4',
  },
  {
    path: '/incidents',
    title: 'Incidents',
    fill: incidentsPage,
    group: 'Watch',
    icon: 'M12 4l9.5 16h-19zM12 10v4M12 17v.1',
  },
  {path: '/incidents/*', title: 'Incident', fill: incidentPage, under: '/incidents'},
  {
    path: '/feed',
    title: 'Feed',
    fill: feedPage,
    group: 'Watch',
    icon: 'M4 6h1M9 6h11M4 12h1M9 12h11M4 18h1M9 18h11',
  },
  {
    path: '/trends',
    title: 'Trends',
    fill: trendsPage,
    group: 'Watch',
    icon: 'M4 4v16h16M8 15l4-5 3 3 5-7',
  },
  {
    path: '/relations',
    title: 'Relations',
    fill: relationsPage,
    group: 'Watch',
    icon: 'M3 9h5v5H3zM16 3h5v5h-5zM15 16h5v5h-5zM8 10l8-4M8 13l7 5',
  },
  {
    path: '/hosts',
    title: 'Hosts',
    fill: hostsPage,
    group: 'Watch',
    icon: 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18',
  },
  {
    path: '/sources',
    title: 'Sources',
    fill: sourcesPage,
    group: 'Manage',
    icon: 'M14 4h6v16h-6M3 12h12M11 8l4 4-4 4',
  },
  {
    path: '/models',
    title: 'Models',
    fill: modelsPage,
    group: 'Manage',
    icon: 'M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10',
  },
  {
    path: '/alerts',
    title: 'Alerts',
    fill: alertsPage,
    group: 'Manage',
    icon: 'M4 17l2-3v-4a6 6 0 0 1 12 0v4l2 3zM10 21h4',
  },
  {
    path: '/responses',
    title: 'Responses',
    fill: responsesPage,
    group: 'Manage',
    icon: 'M12 3l8 3v6c0 4-3 7.5-8 9c-5-1.5-8-5-8-9V6z',
  },
  {
    path: '/users',
    title: 'Users',
    fill: usersPage,
    group: 'Manage',
    role: 'admin',
    icon: 'M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c1-8 15-8 16 0',
  },
  {
    path: '/settings',
    title: 'Settings',
    fill: settingsPage,
    group: 'Manage',
    icon: 'M4 7h16M4 17h16M9 4v6M15 14v6',
  },
  {
    path: '/status',
    title: 'Status',
    fill: statusPage,
    group: 'Manage',
    icon: 'M4 4h16v7H4zM4 14h16v6H4zM8 7.5v.1M8 17v.1',
  },
];
