// Models side by side: what they are, how they were trained, and how training went.

import {Chart} from './chart.js';
import {withAttributes} from './dom.js';
import {formatBytes, formatInstant, NOTHING} from './format.js';
import {streamLink} from './labels.js';
import {isClassifier} from './streams.js';
import {recordsIn, VERDICTS} from './verdicts.js';
import {card, hint} from './widgets.js';

const MOST_CLASSES = 12;

const isDetector = (model) => !isClassifier(model);
const hasClasses = ({classes}) => classes?.length > 1;

function verdictFact([verdict, {name}]) {
  const textOf = ({verdicts}) => {
    const count = verdicts[verdict];
    return count ? `${formatNumber(count)} (${formatShare(count / recordsIn(verdicts))})` : '0';
  };
  return [name, textOf, isClassifier];
}

/** A classifier may have a thousand. */
function classNames({classes}) {
  const rest = classes.length - MOST_CLASSES;
  return classes.slice(0, MOST_CLASSES).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Each fact's name, its text for a model, and the models that have it, if not all do. */
const FACTS = {
  'Model': [
    ['Detector', ({detector}) => detector],
    [
      'Members',
      ({members}) =>
          Object.entries(members).map(([name, part]) => `${name} ${formatShare(part)}`).join(', '),
      isDetector
    ],
    [
      'Signals', ({signals, groups}) => `${signals.length} in ${counted(groups.length, 'group')}`,
      isDetector
    ],
    [
      'Features',
      ({numeric, categorical}) => `${numeric.length} numeric, ${categorical.length} categorical`,
      isClassifier
    ],
    ['Classes', classNames, isClassifier],
    ['Network weights', ({weights}) => formatNumber(weights)],
    ['Threshold', ({threshold}) => formatNumber(threshold), isDetector],
    [
      'Held-out peaks above it',
      ({held_out}) =>
          `${formatNumber(held_out.peaks_above_threshold)} in ${counted(held_out.rows, 'row')}`,
      isDetector
    ],
    [
      'Held-out accuracy', ({training}) => `${(100 * training.held_out_accuracy).toFixed(1)}%`,
      hasClasses
    ],
    ['Held-out macro-F1', ({training}) => training.held_out_macro_f1.toFixed(3), hasClasses],
    ['File size', ({bytes}) => formatBytes(bytes)],
    ['Loaded', ({loaded}) => formatInstant(loaded)],
    ['Incidents', (it) => `${formatNumber(it.incidents)}, with ${it.false_alarms} marked false`],
  ],
  'Verdicts in its last day': Object.entries(VERDICTS).map(verdictFact),
  'Training': [
    ['Rows', ({training}) => formatNumber(training.rows)],
    [
      'Step',
      ({training}) => training.step_seconds ? formatDuration(training.step_seconds) : NOTHING,
      isDetector
    ],
    [
      'Epoch kept',
      ({training: {best_epoch, training_losses: {length}}}) =>
          length ? `${best_epoch} of ${length}` : NOTHING
    ],
    ['Made by', ({training}) => `mscred ${training.program_version} on ${training.backend}`],
    ['Data SHA-256', ({training}) => training.data_sha256],
  ],
};

function settingFacts(models) {
  const keys = new Set(models.flatMap(({settings}) => Object.keys(settings)));
  return [...keys].map(
      (key) =>
          [`--${key.replaceAll('_', '-')}`, ({settings}) => `${settings[key] ?? ''}` || NOTHING]);
}

export function comparisonTable(models) {
  const headed = (text, attributes) => withAttributes(element('th', '', text), attributes);
  const factRow = ([name, textOf, applies = () => true]) => {
    if (!models.some(applies)) return [];
    const texts = models.map((model) => applies(model) ? textOf(model) : NOTHING);
    const cells = texts.map((text) => element('td', '', text));
    return element(
        'tr', new Set(texts).size > 1 ? 'differs' : '', headed(name, {scope: 'row'}), ...cells);
  };
  const parts = Object.entries({...FACTS, 'Settings': settingFacts(models)});
  const bodies = parts.flatMap(([title, facts]) => {
    const heading = headed(title, {colspan: models.length + 1, scope: 'rowgroup'});
    const rows = facts.flatMap(factRow);
    return rows.length ? element('tbody', '', element('tr', 'heading', heading), ...rows) : [];
  });
  const names = models.map(({name}) => headed(streamLink(name), {scope: 'col'}));
  const head = element('thead', '', element('tr', '', headed('', {}), ...names));
  const made = element('table', 'compared', head, ...bodies);
  made.style.setProperty('--models', models.length);
  return card('Side by side', [hint('Shaded lines differ.'), element('div', 'scrolls', made)]);
}

/** @return {{node: !Element, chart: !Chart}} */
export function lossFigure(view, {name, training}) {
  const {training_losses, held_out_losses, best_epoch} = training;
  const chart = new Chart(view, {
    label: `The losses of ${name} by epoch`,
    series: [{name: 'Training', colour: 'accent'}, {name: 'Held-out', colour: 'medium'}],
    size: 'medium',
    ifEmpty: 'It has no network, so it was fitted in one step.',
    nameX: (epoch) => `Epoch ${epoch}`,
  });
  chart.draw({
    points: training_losses.map((loss, i) => [i + 1, loss, held_out_losses[i]]),
    spans: [[best_epoch - 0.2, best_epoch + 0.2]],
    digits: 3,
    options: {
      drawPoints: true,
      pointSize: 2.5,
      includeZero: true,
      dateWindow: [0.5, training_losses.length + 0.5],
    },
  });
  return {
    node: element('figure', '', element('figcaption', '', element('b', '', name)), chart.node),
    chart
  };
}
