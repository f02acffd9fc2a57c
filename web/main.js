// Starts the dashboard, and follows the session and the connection.

import {ApiError, connection, get, send} from './api.js';
import {capitalized} from './format.js';
import {drawMenu, showWaiting, toggleMenu} from './menu.js';
import {showPage} from './router.js';
import {session} from './session.js';
import {attempt, toast} from './toasts.js';

const CHECK_SECONDS = 5;
const MOST_COUNTED = 20;

let [checks, timer, drawnFor] = [0, 0, ''];

/** Draws everything again if the user, or their role, is no longer the one on the screen. */
function adopt(answer) {
  const state = JSON.stringify(answer.user ?? [answer.setup, answer.signup]);
  if (state === drawnFor) return;
  if (session.user && !answer.user) toast('Your session has ended. Sign in again.', 'warn');
  drawnFor = state;
  Object.assign(session, answer);
  drawMenu();
  showPage();
}

async function countWaiting() {
  const {incidents} =
      await get('/incidents', {state: 'open', acknowledged: 0, limit: MOST_COUNTED + 1});
  showWaiting(incidents.length > MOST_COUNTED ? `${MOST_COUNTED}+` : `${incidents.length || ''}`);
}

async function check() {
  clearTimeout(timer);
  const turn = ++checks;
  try {
    const answer = await get('/session');
    if (turn !== checks) return;
    adopt(answer);
    if (session.user) await countWaiting();
  } catch (error) {
    if (!(error instanceof ApiError)) reportError(error);
    if (!drawnFor && error.status) {
      byId('page').replaceChildren(element('p', 'notice bad', error.message));
    }
  }
  if (turn === checks) timer = setTimeout(check, 1000 * CHECK_SECONDS);
}

async function signOut() {
  await send('DELETE', '/session');
  session.user = null;
  await check();
}

function nameThemeButton() { setText('theme', `${capitalized(theme.other())} theme`); }

connection.addEventListener('reached', () => byId('offline').hidden = true);
connection.addEventListener('unreachable', () => byId('offline').hidden = false);
connection.addEventListener('unauthorized', () => session.user && check());
addEventListener('sessionchange', check);
addEventListener('hashchange', () => drawnFor && showPage());
addEventListener('themechange', nameThemeButton);
byId('skip').onclick = () => byId('page').focus();
byId('menu').onclick = toggleMenu;
byId('theme').onclick = () => theme.toggle();
byId('sign-out').onclick = () => attempt(signOut);
nameThemeButton();
check();
