// Requests to the server. /api/v1/openapi.json describes the objects that they carry.

/** Fires 'reached' or 'unreachable' after each request, and 'unauthorized' after a 401. */
export const connection = new EventTarget();

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const TIMEOUT_SECONDS = 20;

/**
 * @param {!Object<string, *>} query Empty values are left out, and an array repeats its name.
 * @return {string} With its "?", or empty.
 */
export function queryText(query) {
  const pairs = Object.entries(query)
                    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
                    .filter(([, value]) => (value ?? '') !== '')
                    .map((pair) => pair.map(encodeURIComponent).join('='));
  return pairs.length ? `?${pairs.join('&')}` : '';
}

export function apiUrl(path, query = {}) { return `/api/v1${path}${queryText(query)}`; }

export function streamPath(name) { return `/streams/${encodeURIComponent(name)}`; }

/** A proxy in front of the server may answer with anything. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * @param {!Object=} body
 * @return {!Promise<?Object>} Rejects with an ApiError.
 */
export async function send(method, path, body, query = {}) {
  let response, answer;
  try {
    response = await fetch(apiUrl(path, query), {
      method,
      cache: 'no-store',
      signal: AbortSignal.timeout(1000 * TIMEOUT_SECONDS),
      ...(body && {body: JSON.stringify(body), headers: {'Content-Type': 'application/json'}}),
    });
    answer = parsed(await response.text());
  } catch {
    response = null;
  }
  if (!response || (response.status >= 502 && !answer?.error)) {
    connection.dispatchEvent(new Event('unreachable'));
    throw new ApiError(0, 'The server cannot be reached.');
  }
  connection.dispatchEvent(new Event('reached'));
  if (response.ok) return answer;
  if (response.status === 401) connection.dispatchEvent(new Event('unauthorized'));
  throw new ApiError(response.status, answer?.error ?? `The server answered ${response.status}.`);
}

export function get(path, query) { return send('GET', path, undefined, query); }
