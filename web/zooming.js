// Moving and zooming a drawing, without taking the page's scrolling.

import {button} from './forms.js';

export const ZOOM_HINT = 'Drag to move; Ctrl and the wheel zoom.';

/** A plain wheel, or one finger, still scrolls the page. */
function isWanted({type, ctrlKey, button, touches}) {
  if (type === 'wheel') return ctrlKey;
  return touches ? touches.length > 1 : !button;
}

export class Zoom {
  /**
   * @param {!Object} svg A selection of d3's.
   * @param {number[]} extent The least and the greatest scale.
   * @param {function(!Object)} moved Takes the transform.
   */
  constructor(svg, extent, moved) {
    this.svg = svg;
    this.behaviour = d3.zoom().scaleExtent(extent).filter(() => isWanted(d3.event));
    svg.call(this.behaviour.on('zoom', () => moved(d3.event.transform)));
  }

  reset() { this.svg.call(this.behaviour.transform, d3.zoomIdentity); }

  buttons() {
    const by = (factor) => () => this.svg.call(this.behaviour.scaleBy, factor);
    return [
      button('Zoom in', by(1.5)), button('Zoom out', by(1 / 1.5)),
      button('Show all', () => this.reset())
    ];
  }
}
