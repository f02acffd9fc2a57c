// Who talks to whom, and from where.

import {get} from './api.js';
import {patch} from './dom.js';
import {noClassifiersCard} from './feeding.js';
import {addressInput, field, filters, select, streamSelect} from './forms.js';
import {Graph} from './graph.js';
import {incidentLink} from './incident_table.js';
import {placesCard} from './places.js';
import {loadClassifiers} from './streams.js';
import {isMuchFlagged, MUCH_FLAGGED} from './verdicts.js';
import {badge, card, hint, legendKey, link, pageUrl, spread, table} from './widgets.js';
import {ZOOM_HINT} from './zooming.js';

const MANY_PEERS = 20;
const PERIODS =
    [['1', 'Last hour'], ['24', 'Last day'], ['168', 'Last week'], ['720', 'Last month']];

/** @return {!Map<string, !Object>} Each address in the links, with what it sent and received. */
function tally({links, hosts}) {
  const facts = new Map(hosts.map((host) => [host.address, host]));
  const addresses = links.flatMap(({source, destination}) => [source, destination]);
  const none = {incident: null, blocked: false, sent: 0, received: 0, flagged: 0, peers: 0};
  const all = new Map(addresses.map((it) => [it, {...none, address: it, ...facts.get(it)}]));
  for (const {source, destination, records, flagged} of links) {
    all.get(source).sent += records;
    all.get(source).flagged += flagged;
    all.get(destination).received += records;
    for (const end of [source, destination]) ++all.get(end).peers;
  }
  return all;
}

function drawGraph(graph, hosts, links) {
  const busiest = d3.max(hosts, ({sent, received}) => sent + received);
  // A scanner sends little, but to many.
  const widest = Math.max(MANY_PEERS, ...hosts.map(({peers}) => peers));
  const dotOf = ({address, sent, received, peers, incident, blocked}) => ({
    name: address,
    title: `${address}: sent ${counted(sent, 'record')}, received ${formatNumber(received)}`,
    radius: 6 + 12 * Math.sqrt(Math.max((sent + received) / busiest, peers / widest)),
    mark: blocked ? 'blocked' : (incident === null ? '' : 'blamed'),
  });
  const most = d3.max(links, ({records}) => records);
  const lineOf = (it) => ({
    source: it.source,
    target: it.destination,
    width: 0.6 + 2.4 * Math.sqrt(it.records / most),
    length: 80,
    mark: isMuchFlagged(it) ? 'flagged' : '',
  });
  graph.draw(hosts.map(dotOf), links.filter((it) => it.source !== it.destination).map(lineOf));
}

function extent({links, total_links}, hosts) {
  if (links.length === 0) return 'No record in this period has both a source and a destination.';
  const shown = `${counted(links.length, 'link')} among ${counted(hosts.length, 'host')}`;
  if (total_links <= links.length) return `${shown}.`;
  return `${shown}, out of ${
      formatNumber(total_links)} links. Choose a source to see more of its own.`;
}

const count = (heading, key) => [heading, (item) => formatNumber(item[key]), 'number'];

function sourceTable(hosts, stream) {
  const state = ({incident, blocked}) => element(
      'div', 'bar', incident === null ? '' : incidentLink(incident),
      blocked ? badge('Blocked', 'bad') : '');
  const concern = ({incident, blocked}) => Number(incident !== null || blocked);
  return table(
      [
        ['Source', ({address}) => link(pageUrl('/feed', {stream, source: address}), address)],
        ['Open incident', state, 'tight'], count('Records', 'sent'), count('Flagged', 'flagged')
      ],
      hosts.filter(({sent}) => sent)
          .sort((a, b) => concern(b) - concern(a) || b.flagged - a.flagged || b.sent - a.sent),
      'No sources.');
}

function linkTable(links) {
  return table(
      [
        ['Source', ({source}) => source], ['Destination', ({destination}) => destination],
        count('Records', 'records'), count('Flagged', 'flagged')
      ],
      links, 'No links.');
}

/** @param {!View} view */
export async function hostsPage(view) {
  view.setHeading('Hosts', {about: 'The sources and destinations of the classifiers’ records.'});
  const classifiers = await loadClassifiers();
  if (classifiers.length === 0) return view.add(noClassifiersCard());
  view.query.hours ||= '24';

  const source = addressInput('source', view.query.source);
  const graph = new Graph('Hosts and their links', {
    directed: true,
    repulsion: 150,
    chosen: (address) => {
      source.value = source.value === address ? '' : address;
      source.form.requestSubmit();
    },
  });
  const keys = [
    legendKey(MUCH_FLAGGED, 'bad'), legendKey('In an open incident', 'medium'),
    legendKey('Blocked', 'ink')
  ];
  const figure = element(
      'div', 'stack', graph.node,
      spread(hint(`Click a source to see it alone. ${ZOOM_HINT}`), ...keys));
  const [sentence, sources, links] =
      [element('p', ''), element('div', 'capped'), element('div', 'capped')];
  const refresh = view.keepFresh({
    seconds: 10,
    load: () => get('/hosts', view.query),
    show: (answer) => {
      const hosts = [...tally(answer).values()];
      figure.hidden = hosts.length === 0;
      drawGraph(graph, hosts, answer.links);
      patch(sentence, extent(answer, hosts));
      patch(sources, sourceTable(hosts, view.query.stream));
      patch(links, linkTable(answer.links));
    },
  });
  const places = placesCard(view);
  const changed = () => {
    graph.forget();
    refresh();
    places.refresh();
  };
  const fields = [
    field('Stream', streamSelect(classifiers, view.query.stream)),
    field('Period', select('hours', PERIODS, view.query.hours)),
    field('Source', source),
  ];
  view.add(
      filters(view, fields, changed),
      card('Who talks to whom', [sentence, figure], graph.zoom.buttons()),
      element('div', 'columns', card('Sources', [sources]), card('Links', [links])), places.node);
}
