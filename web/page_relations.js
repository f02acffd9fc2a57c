// Which signals move together, and which of those relations an incident broke.

import {get, streamPath} from './api.js';
import {patch} from './dom.js';
import {noStreamsCard} from './feeding.js';
import {formatTime, NOTHING} from './format.js';
import {field, filters, select, streamSelect} from './forms.js';
import {Graph} from './graph.js';
import {incidentLink} from './incident_table.js';
import {loadClassifiers} from './streams.js';
import {badge, card, hint, legendKey, link, meter, spread, table} from './widgets.js';
import {ZOOM_HINT} from './zooming.js';

const LINKS_LISTED = 100;
/** Every signal has some blame; this much is worth a mark. */
const FAIR_SHARE = 0.1;

function dotOf({name, share}) {
  const blamed = share >= FAIR_SHARE;
  return {
    name,
    title: share ? `${name}: ${formatShare(share)} of the blame` : name,
    radius: 6 + (blamed ? 14 * Math.sqrt(share) : 0),
    mark: blamed ? 'blamed' : '',
  };
}

function lineOf({source, target, correlation, broken}) {
  return {
    source,
    target,
    width: broken ? 2.5 : 0.5 + 1.5 * Math.abs(correlation),
    length: correlation === null ? null : 170 - 90 * Math.abs(correlation),
    mark: broken ? 'broken' : '',
  };
}

function incidentOptions(incidents, chosen) {
  const options = incidents.map(({id, start}) => [`${id}`, `No. ${id}, ${formatTime(start)}`]);
  if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, `No. ${chosen}`]);
  return select('incident', [['', 'Those now open'], ...options], chosen).children;
}

function verdict({incidents, links}) {
  if (incidents.length === 0) return ['No incident is open, so no link is broken.'];
  const broken = links.filter((it) => it.broken).length;
  const named = incidents.flatMap((id, i) => [i ? ', ' : '', incidentLink(id)]);
  return [`${broken ? counted(broken, 'link') : 'No link'} broke in incident `, ...named, '.'];
}

function linkTable(links) {
  const strength = ({correlation}) => Math.abs(correlation);
  const pair = ({source, target, broken}) =>
      element('span', '', `${source} and ${target} `, broken ? badge('Broken', 'bad') : '');
  return table(
      [
        ['Pair', pair],
        ['Correlation', ({correlation}) => correlation?.toFixed(2) ?? NOTHING, 'number'],
      ],
      [...links]
          .sort((a, b) => b.broken - a.broken || strength(b) - strength(a))
          .slice(0, LINKS_LISTED),
      'No two signals are closely related.');
}

function blamedTable(nodes) {
  return table(
      [
        ['Signal', ({name}) => name],
        ['Share', ({share}) => formatShare(share), 'number'],
        ['(Share as a bar)', ({share}) => meter(share), 'fills'],
      ],
      nodes.filter(({share}) => share > 0).sort((a, b) => b.share - a.share),
      'No signal is blamed.');
}

function graphCard(graph, sentence) {
  const keys = [
    legendKey('Related', 'edge'), legendKey('Broken', 'bad'),
    legendKey(`Blamed for ${formatShare(FAIR_SHARE)} or more`, 'medium')
  ];
  return card(
      'Graph', [sentence, graph.node, spread(hint(ZOOM_HINT), ...keys)], graph.zoom.buttons());
}

/** @return {!Promise<?Array>} Null while the stream is learning. */
async function loadGraph(stream, incident) {
  if ((await get(streamPath(stream))).learning) return null;
  return Promise.all([
    get(`${streamPath(stream)}/graph`, {incident}),
    get('/incidents', {stream, kind: 'anomaly', limit: 30}),
  ]);
}

async function nothingToRelate() {
  if ((await loadClassifiers()).length === 0) return noStreamsCard();
  const advice = 'This server has only classifiers, whose records make a graph under ';
  return card('No signals', [element('p', '', advice, link('#/hosts', 'Hosts'), '.')]);
}

/** @param {!View} view */
export async function relationsPage(view) {
  view.setHeading('Relations', {about: 'Signals that normally move together are linked.'});
  const {streams} = await get('/streams');
  if (streams.length === 0) return view.add(await nothingToRelate());
  const trained = streams.filter(({learning}) => !learning);
  const first = trained.find(({open_incidents}) => open_incidents) ?? trained[0] ?? streams[0];
  view.query.stream ||= first.name;

  const graph = new Graph('Related signals');
  const [sentence, links, blamed] =
      [element('p', ''), element('div', 'capped'), element('div', 'capped')];
  const incidentChoice = select('incident', []);
  const figures = element(
      'div', 'stack', graphCard(graph, sentence),
      element('div', 'columns', card('Links', [links]), card('Blamed signals', [blamed])));
  const notice = element('p', 'notice');
  let stream = view.query.stream;
  const refresh = view.keepFresh({
    seconds: 5,
    load: () => loadGraph(stream, view.query.incident),
    show: (loaded) => {
      figures.hidden = !loaded;
      notice.textContent =
          loaded ? '' : `${stream} is still learning, so its relations are not known yet.`;
      if (!loaded) return patch(incidentChoice, ...incidentOptions([], ''));
      const [answer, {incidents}] = loaded;
      patch(incidentChoice, ...incidentOptions(incidents, view.query.incident));
      incidentChoice.value = view.query.incident ?? '';
      graph.draw(answer.nodes.map(dotOf), answer.links.map(lineOf));
      patch(sentence, ...verdict(answer));
      patch(links, linkTable(answer.links));
      patch(blamed, blamedTable(answer.nodes));
    },
  });
  const changed = () => {
    if (stream !== view.query.stream) {
      stream = view.query.stream;
      view.setQuery({stream});
      incidentChoice.value = '';
      graph.forget();
    }
    refresh();
  };
  const fields =
      [field('Stream', streamSelect(streams, stream, false)), field('Incident', incidentChoice)];
  view.add(filters(view, fields, changed), notice, figures);
}
