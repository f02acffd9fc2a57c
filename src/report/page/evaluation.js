// How the detection compares with the labels.

/**
 * @typedef {Object} Evaluation
 * @property {string} headline
 * @property {{name: string, value: string, remark: string}[]} figures
 * @property {{name: string, aucPr: string, vusPr: string}[]} standings The whole model's, and then
 *     each member's.
 * @property {{start: number, end: number}[]} incidents The runs of labelled rows.
 * @property {(?number)[]} eventIncidents The incident that each event belongs to, if any.
 */

const INCIDENT_COLOUR = '#e3defa';
const INCIDENT_BAR_COLOUR = '#6247c4';
const INCIDENT_BAR_HEIGHT = 5;

/** @param {!Evaluation} evaluation */
function showEvaluation({headline, figures}) {
  for (const part of document.querySelectorAll('.labelled')) part.hidden = false;
  setText('headline', headline);
  byId('figures').append(...figures.map(({name, value, remark}) => element(
      'div', '', element('dt', '', name), element('dd', 'value', value),
      element('dd', 'hint', remark))));
}

/** Says whether an event belongs to a labelled incident, or warns of one. */
function incidentMark({incidents, eventIncidents}, event) {
  const incident = incidents[eventIncidents[event.index]];
  if (!incident) return element('span', 'outside', 'outside');
  return element('span', 'inside', event.start < incident.start ? 'warning' : 'inside');
}

/** The shading goes behind the events', so the bar shows where an incident lies under one. */
function shadeIncidents(context, chart, {timeline, evaluation}) {
  for (const incident of inView(chart, timeline, evaluation?.incidents ?? [])) {
    context.globalCompositeOperation = 'destination-over';
    shadeEvent(context, chart, timeline, incident, INCIDENT_COLOUR);
    context.globalCompositeOperation = 'source-over';
    shadeEvent(context, chart, timeline, incident, INCIDENT_BAR_COLOUR, INCIDENT_BAR_HEIGHT);
  }
}
