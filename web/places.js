// Where the records come from.

import {get} from './api.js';
import {patch} from './dom.js';
import {MUCH_FLAGGED} from './verdicts.js';
import {card, hint, legendKey, spread, table} from './widgets.js';
import {placeName, WorldMap} from './world_map.js';
import {ZOOM_HINT} from './zooming.js';

const PLACES_LISTED = 100;

function placeTable({places, unplaced, database}) {
  const count = (heading, key) => [heading, (place) => formatNumber(place[key]), 'number'];
  const columns = [
    ['Place', placeName], count('Sources', 'sources'), count('Records', 'records'),
    count('Flagged', 'flagged')
  ];
  const worst = [...places].sort((a, b) => b.flagged - a.flagged || b.records - a.records);
  const missing = unplaced ? `It has no place for ${counted(unplaced, 'source')}. ` : '';
  return [
    table(columns, worst.slice(0, PLACES_LISTED), 'No source has a place.'),
    hint(`The database is ${database}. ${missing}An address only hints at where its user is.`),
  ];
}

function noDatabase() {
  return element(
      'p', '', 'For a map, give the server a database of cities in MaxMind’s format: ',
      element('code', '', 'mscred serve --geoip FILE.mmdb'), '.');
}

/**
 * @param {!View} view
 * @return {{node: !Element, refresh: function()}}
 */
export function placesCard(view) {
  const map = new WorldMap();
  const keys = [legendKey('Sources', 'accent'), legendKey(MUCH_FLAGGED, 'bad')];
  const figure = element(
      'div', 'stack', map.node,
      spread(hint(`A larger disc is more records. ${ZOOM_HINT}`), ...keys));
  const controls = element('div', 'bar', ...map.zoom.buttons());
  const list = element('div', 'stack capped');
  figure.hidden = controls.hidden = true;
  const refresh = view.keepFresh({
    seconds: 30,
    load: () => get('/places', {stream: view.query.stream, hours: view.query.hours}),
    show: (answer) => {
      const located = answer.places.filter((it) => it.latitude !== null && it.longitude !== null);
      figure.hidden = controls.hidden = located.length === 0;
      if (located.length) map.draw(located);
      patch(list, ...(answer.database === null ? [noDatabase()] : placeTable(answer)));
    },
  });
  return {node: card('Where all sources are', [figure, list], [controls]), refresh};
}
