// A stream's rows and incidents as they happen, over a WebSocket that reconnects by itself.

import {apiUrl} from './api.js';

const LONGEST_WAIT_SECONDS = 10;

/**
 * @param {!View} view The socket closes when it is left.
 * @param {{connected: function(boolean), rows: function(Object[]), incident: function()}} on
 *     Whatever happened while it was not connected must be fetched.
 */
export function followStream(view, stream, on) {
  let [socket, timer, failures] = [null, 0, 0];
  const connect = () => {
    const url = new URL(apiUrl('/live', {stream}), location.href);
    url.protocol = url.protocol.replace('http', 'ws');
    socket = new WebSocket(url);
    socket.onopen = () => {
      if (view.left) return socket.close();
      failures = 0;
      on.connected(true);
    };
    socket.onmessage = ({data}) => {
      if (view.left) return;
      const message = JSON.parse(data);
      if (message.type === 'rows') on.rows(message.results);
      if (message.type === 'incident') on.incident();
    };
    socket.onclose = () => {
      if (view.left) return;
      on.connected(false);
      // The spread keeps a control room's screens from all returning at once.
      const seconds = Math.min(LONGEST_WAIT_SECONDS, 2 ** failures++) * (1 + Math.random()) / 2;
      timer = setTimeout(connect, 1000 * seconds);
    };
  };
  connect();
  view.onLeave(() => {
    clearTimeout(timer);
    // Browsers log an error for a socket that is closed while it connects.
    if (socket.readyState === WebSocket.OPEN) socket.close();
  });
}
