// Places as discs on a map of the world.

import {svgElement} from './dom.js';
import {NOTHING} from './format.js';
import {isMuchFlagged} from './verdicts.js';
import {Zoom} from './zooming.js';

const [WIDTH, HEIGHT] = [960, 470];
/** In Natural Earth's relief, the sea has at least this much more blue than red, out of 255. */
const SEA_BLUENESS = 45;

/** Traces the coasts in a picture of the world, so that they take the theme and stay sharp. */
async function traceLand() {
  const picture = Object.assign(new Image(), {src: '/assets/earth.png'});
  await picture.decode();
  const {width, height} = picture;
  const context = Object.assign(element('canvas', ''), {width, height}).getContext('2d');
  context.drawImage(picture, 0, 0);
  const {data} = context.getImageData(0, 0, width, height);
  const dryness = d3.range(0, data.length, 4).map((i) => data[i] - data[i + 2]);
  const {coordinates} = d3.contours().size([width, height]).contour(dryness, 0.5 - SEA_BLUENESS);
  return coordinates.flat().map(
      (ring) => ring.map(([x, y]) => [360 * x / width - 180, 90 - 180 * y / height]));
}

let land = null;

export function placeName({city, country}) {
  return [city, country].filter(Boolean).join(', ') || NOTHING;
}

export class WorldMap {
  constructor() {
    this.node = svgElement(
        'svg',
        {class: 'map', viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img', 'aria-label': 'The world'});
    const svg = d3.select(this.node);
    const scene = svg.append('g');
    this.project = d3.geoEqualEarth().fitSize([WIDTH, HEIGHT], {type: 'Sphere'});
    const path = d3.geoPath(this.project);
    scene.append('path').attr('class', 'sea').attr('d', path({type: 'Sphere'}));
    scene.append('path').attr('class', 'graticule').attr('d', path(d3.geoGraticule10()));
    this.land = scene.append('path').attr('class', 'land');
    this.discs = scene.append('g');
    this.zoom = new Zoom(svg, [1, 8], (transform) => {
      scene.attr('transform', transform);
      this.sizeDiscs();
    });
  }

  async drawLand() {
    // A build without the picture shows the graticule alone.
    land ??= traceLand().catch(() => []);
    const rings = (await land).map((ring) => ring.map(this.project));
    this.land.attr('d', rings.map(d3.line()).join(''));
  }

  /** @param {Object[]} places As the server gives them, with coordinates. */
  draw(places) {
    if (!this.land.attr('d')) this.drawLand();
    this.most = d3.max(places, ({records}) => records);
    const make = (entering) => entering.append('circle').call((made) => made.append('title'));
    const at = ({longitude, latitude}) => `translate(${this.project([longitude, latitude])})`;
    this.discs.selectAll('circle')
        .data([...places].sort((a, b) => b.records - a.records))
        .join(make)
        .attr('transform', at)
        .classed('flagged', isMuchFlagged)
        .select('title')
        .text(
            (place) => `${placeName(place)}: ${counted(place.records, 'record')}, ` +
                `${formatNumber(place.flagged)} flagged`);
    this.sizeDiscs();
  }

  sizeDiscs() {
    const {k} = d3.zoomTransform(this.node);
    const radius = ({records}) => (4 + 14 * Math.sqrt(records / this.most)) / k;
    this.discs.selectAll('circle').attr('r', radius);
  }
}
