// Dots that d3's forces lay out, with linked ones drawn together.

import {svgElement} from './dom.js';
import {Zoom} from './zooming.js';

/**
 * @typedef {{name: string, title: string, radius: number, mark: string}} Dot
 *     A mark is a class of figures.css, or empty.
 * @typedef {{source: string, target: string, width: number, length: ?number, mark: string}} Line
 *     One without a length does not pull.
 */

/** With more dots than this, only the marked and the large are named until the user zooms in. */
const MOST_NAMED = 80;
const LARGE_RADIUS = 13;
const LONGEST_LABEL = 24;

/** What is drawn last lies on top. */
const markedLast = (a, b) => Boolean(a.mark) - Boolean(b.mark) || a.radius - b.radius || 0;
const shortened = (name) =>
    name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL - 1)}…` : name;

/** Runs to the end before anything is drawn, so that the picture is still and always the same. */
function layOut(nodes, links, repulsion) {
  const ticks = nodes.length > 300 ? 100 : 200;
  const pulling = links.filter(({length}) => length !== null);
  const room = ({name}) =>
      Math.max(30, nodes.length > MOST_NAMED ? 0 : 3.4 * shortened(name).length);
  const simulation = d3.forceSimulation(nodes).stop().alphaDecay(1 - 0.001 ** (1 / ticks));
  simulation.force('links', d3.forceLink(pulling).distance(({length}) => length))
      .force('apart', d3.forceManyBody().strength(-repulsion))
      .force('x', d3.forceX().strength(0.05))
      .force('y', d3.forceY().strength(0.16))
      .tick(ticks);
  // Room for the labels comes last, as it would keep dots from passing each other.
  simulation.force('labels', d3.forceCollide(room)).alpha(0.2).tick(ticks / 2);
}

function arrowHead(id) {
  const size = {viewBox: '0 0 9 8', markerWidth: 9, markerHeight: 8, markerUnits: 'userSpaceOnUse'};
  return svgElement(
      'marker', {id, refX: 9, refY: 4, orient: 'auto', ...size},
      svgElement('path', {d: 'M0 0l9 4-9 4z'}));
}

/** Where a line meets its target's rim. */
function tip({source, target}, axis) {
  const length = Math.hypot(target.x - source.x, target.y - source.y) || 1;
  return target[axis] - (target[axis] - source[axis]) * target.radius / length;
}

export class Graph {
  /**
   * @param {{directed: (boolean|undefined), repulsion: (number|undefined),
   *     chosen: (function(string)|undefined)}} plan `chosen` takes the name of a clicked dot.
   */
  constructor(label, {directed, repulsion = 500, chosen} = {}) {
    this.node = svgElement(
        'svg', {class: directed ? 'graph directed' : 'graph', role: 'img', 'aria-label': label},
        ...(directed ? ['arrow', 'flagged-arrow'].map(arrowHead) : []));
    Object.assign(this, {repulsion, chosen});
    this.svg = d3.select(this.node);
    const scene = this.svg.append('g');
    [this.lineLayer, this.dotLayer] = [scene.append('g'), scene.append('g')];
    /** @type {!Map<string, !Dot>} They keep their places between drawings. */
    this.placed = new Map();
    this.zoom = new Zoom(this.svg, [0.5, 20], (transform) => {
      scene.attr('transform', transform);
      this.thinLabels();
    });
  }

  thinLabels() {
    const {k} = d3.zoomTransform(this.node);
    this.svg.classed('crowded', this.placed.size > MOST_NAMED * k * k);
    this.svg.style('--scale', k * (this.node.getScreenCTM()?.a ?? 1));
  }

  /**
   * @param {Dot[]} dots
   * @param {Line[]} lines
   */
  draw(dots, lines) {
    const newcomers = dots.filter(({name}) => !this.placed.has(name)).length;
    const afresh = newcomers > dots.length / 2;
    if (afresh) this.forget();
    for (const dot of this.placed.values()) Object.assign(dot, {fx: dot.x, fy: dot.y});
    const nodes = dots.map((dot) => Object.assign(this.placed.get(dot.name) ?? {}, dot));
    this.placed = new Map(nodes.map((node) => [node.name, node]));
    this.links = lines.map((line) => {
      return {...line, source: this.placed.get(line.source), target: this.placed.get(line.target)};
    });
    if (newcomers) {
      layOut(nodes, this.links, this.repulsion);
      if (afresh) this.zoom.reset();
      if (d3.zoomTransform(this.node).k === 1) this.frame(nodes);
    }
    this.lines = this.lineLayer.selectAll('line')
                     .data(this.links.sort(markedLast))
                     .join('line')
                     .attr('class', ({mark}) => mark)
                     .attr('stroke-width', ({width}) => width);
    this.drawDots(nodes);
    this.thinLabels();
    this.place();
  }

  forget() { this.placed = new Map(); }

  /** A small graph is not blown up to fill the frame. */
  frame(nodes) {
    const [[left, width], [top, height]] = [['x', 600], ['y', 380]].map(([axis, least]) => {
      const [low = 0, high = 0] = d3.extent(nodes, (node) => node[axis]);
      const size = Math.max(
          least * Math.min(1, this.node.clientWidth / 900), high - low + (axis === 'x' ? 160 : 70));
      return [(low + high - size) / 2, size];
    });
    this.svg.attr('viewBox', [left, top, width, height].join(' '));
  }

  drawDots(nodes) {
    const make = (entering) => {
      const dots = entering.append('g');
      for (const part of ['title', 'circle', 'text']) dots.append(part);
      return dots;
    };
    const drag = d3.drag().on('drag', (node) => {
      Object.assign(node, {x: d3.event.x, y: d3.event.y});
      this.place();
    });
    this.dots =
        this.dotLayer.selectAll('g')
            .data(nodes.sort(markedLast), ({name}) => name)
            .join(make)
            .attr('class', (it) => `dot ${it.mark || (it.radius < LARGE_RADIUS ? 'plain' : '')}`)
            .on('mouseenter', ({name}) => this.single(name))
            .on('mouseleave', () => this.single(null))
            .on('click', ({name}) => this.chosen?.(name))
            .call(drag);
    this.dots.select('title').text(({title}) => title);
    this.dots.select('circle').attr('r', ({radius}) => radius);
    this.dots.select('text').attr('y', ({radius}) => radius + 13).text(({name}) => shortened(name));
    this.single(this.dots.filter(':hover').data()[0]?.name);
  }

  place() {
    this.lines.attr('x1', ({source}) => source.x)
        .attr('y1', ({source}) => source.y)
        .attr('x2', (link) => tip(link, 'x'))
        .attr('y2', (link) => tip(link, 'y'));
    this.dots.attr('transform', ({x, y}) => `translate(${x} ${y})`);
  }

  /** @param {?string} name Everything but that dot and its neighbours is dimmed. */
  single(name) {
    const node = this.placed.get(name) ?? null;
    const touches = ({source, target}) => source === node || target === node;
    const near =
        new Set(this.links.filter(touches).flatMap(({source, target}) => [source, target]));
    this.lines.classed('dimmed', (link) => node !== null && !touches(link));
    this.dots.classed('dimmed', (other) => node !== null && other !== node && !near.has(other));
  }
}
