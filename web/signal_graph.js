// Signals as dots that d3's forces lay out, with related ones drawn together.

import {svgElement} from './dom.js';

/** With more signals than this, only the blamed ones are named until the user zooms in. */
const MOST_NAMED = 80;
const LONGEST_LABEL = 24;
/** Every signal has some blame; this much is worth a mark. */
export const FAIR_SHARE = 0.1;

const radiusOf = ({share}) => 6 + 14 * Math.sqrt(share >= FAIR_SHARE ? share : 0);
const shortened = (name) =>
    name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;

/** Runs to the end before anything is drawn, so that the picture is still and always the same. */
function layOut(nodes, links) {
  const room = ({name}) =>
      Math.max(22, nodes.length > MOST_NAMED ? 0 : 3.4 * shortened(name).length);
  const ticks = nodes.length > 300 ? 120 : 300;
  d3.forceSimulation(nodes)
      .stop()
      .alphaDecay(1 - 0.001 ** (1 / ticks))
      .force(
          'links', d3.forceLink(links.filter(({correlation}) => correlation !== null)).distance(95))
      .force('apart', d3.forceManyBody().strength(-300))
      .force('labels', d3.forceCollide(room))
      .force('x', d3.forceX().strength(0.05))
      .force('y', d3.forceY().strength(0.14))
      .tick(ticks);
}

export class SignalGraph {
  constructor() {
    this.node = svgElement('svg', {class: 'graph', role: 'img', 'aria-label': 'Related signals'});
    this.svg = d3.select(this.node);
    const scene = this.svg.append('g');
    [this.lineLayer, this.dotLayer] = [scene.append('g'), scene.append('g')];
    /** @type {!Map<string, !Object>} The signals, which keep their places between drawings. */
    this.signals = new Map();
    // A plain wheel, or one finger, still scrolls the page.
    const wanted = ({type, ctrlKey, button, touches}) => type === 'wheel' ? ctrlKey :
        touches                                                           ? touches.length > 1 :
                                                                            !button;
    this.zoom = d3.zoom().scaleExtent([0.5, 20]).filter(() => wanted(d3.event)).on('zoom', () => {
      scene.attr('transform', d3.event.transform);
      this.thinLabels();
    });
    this.svg.call(this.zoom);
  }

  zoomBy(factor) { this.svg.call(this.zoom.scaleBy, factor); }

  showAll() { this.svg.call(this.zoom.transform, d3.zoomIdentity); }

  thinLabels() {
    const {k} = d3.zoomTransform(this.node);
    this.svg.classed('crowded', this.signals.size > MOST_NAMED * k * k);
  }

  /** @param {{nodes: Object[], links: Object[]}} graph As the server gives it. */
  draw(graph) {
    const known = graph.nodes.length === this.signals.size &&
        graph.nodes.every(({name}) => this.signals.has(name));
    if (!known) this.signals = new Map(graph.nodes.map(({name}) => [name, {}]));
    const nodes = graph.nodes.map((node) => Object.assign(this.signals.get(node.name), node));
    this.links = graph.links.map((link) => {
      return {
        ...link,
        source: this.signals.get(link.source),
        target: this.signals.get(link.target)
      };
    });
    if (!known) {
      layOut(nodes, this.links);
      this.frame(nodes);
    }
    this.lines =
        this.lineLayer.selectAll('line')
            .data(this.links.sort((a, b) => a.broken - b.broken))
            .join('line')
            .classed('broken', ({broken}) => broken)
            .attr('stroke-width', (it) => it.broken ? 2.5 : 0.5 + 1.5 * Math.abs(it.correlation));
    this.drawDots(nodes);
    this.place();
  }

  forget() { this.signals = new Map(); }

  /** A small graph is not blown up to fill the frame. */
  frame(nodes) {
    const [[left, width], [top, height]] = [['x', 760], ['y', 440]].map(([axis, least]) => {
      const [low = 0, high = 0] = d3.extent(nodes, (node) => node[axis]);
      const size = Math.max(least * Math.min(1, this.node.clientWidth / 900), high - low + 130);
      return [(low + high - size) / 2, size];
    });
    this.svg.attr('viewBox', [left, top, width, height].join(' '));
    this.showAll();
  }

  drawDots(nodes) {
    const make = (entering) => {
      const dots = entering.append('g').attr('class', 'signal');
      for (const part of ['title', 'circle', 'text']) dots.append(part);
      return dots;
    };
    const drag = d3.drag().on('drag', (node) => {
      Object.assign(node, {x: d3.event.x, y: d3.event.y});
      this.place();
    });
    this.dots = this.dotLayer.selectAll('g')
                    .data(nodes)
                    .join(make)
                    .classed('blamed', ({share}) => share >= FAIR_SHARE)
                    .on('mouseenter', (node) => this.single(node))
                    .on('mouseleave', () => this.single(null))
                    .call(drag);
    this.dots.select('title').text(
        ({name, share}) => share ? `${name}: ${formatShare(share)} of the blame` : name);
    this.dots.select('circle').attr('r', radiusOf);
    this.dots.select('text')
        .attr('y', (node) => radiusOf(node) + 13)
        .text(({name}) => shortened(name));
  }

  place() {
    this.lines.attr('x1', ({source}) => source.x)
        .attr('y1', ({source}) => source.y)
        .attr('x2', ({target}) => target.x)
        .attr('y2', ({target}) => target.y);
    this.dots.attr('transform', ({x, y}) => `translate(${x} ${y})`);
  }

  /** @param {?Object} node Everything but it and its neighbours is dimmed. */
  single(node) {
    const touches = ({source, target}) => source === node || target === node;
    const near =
        new Set(this.links.filter(touches).flatMap(({source, target}) => [source, target]));
    this.lines.classed('dimmed', (link) => node !== null && !touches(link));
    this.dots.classed('dimmed', (other) => node !== null && other !== node && !near.has(other));
  }
}
