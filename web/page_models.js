// The models in use, their versions and training jobs, and the files that could not be loaded.

import {get} from './api.js';
import {patch} from './dom.js';
import {noStreamsCard} from './feeding.js';
import {formatInstant, NOTHING} from './format.js';
import {checkbox} from './forms.js';
import {comparisonTable, lossFigure} from './model_comparison.js';
import {featureCount, isClassifier, loadClassifiers} from './streams.js';
import {jobTable, learningNotices} from './training.js';
import {versionsCard} from './versions.js';
import {card, hint, table} from './widgets.js';

const MOST_COMPARED = 4;

function failedCard(failed) {
  const columns = [['File', ({file}) => file], ['Reason', ({error}) => error, 'prose']];
  const notice =
      element('p', 'notice bad', `${counted(failed.length, 'file')} could not be loaded.`);
  return card('Failed files', [notice, table(columns, failed)]);
}

/**
 * @param {string[]} chosen
 * @param {function(string[])} choose
 */
function modelTable(models, chosen, choose) {
  const choice = ({name}) => {
    const isChosen = chosen.includes(name);
    const box = checkbox(name, 'compare', isChosen);
    box.firstChild.disabled = !isChosen && chosen.length >= MOST_COMPARED;
    box.firstChild.onchange = () =>
        choose(isChosen ? chosen.filter((it) => it !== name) : [...chosen, name]);
    return box;
  };
  const inputs = (it) => isClassifier(it) ? counted(featureCount(it), 'feature') :
                                            counted(it.signals.length, 'signal');
  return table(
      [
        ['Model', choice],
        ['Version', ({version}) => `${version ?? NOTHING}`, 'number'],
        ['Detector', ({detector}) => detector],
        ['Inputs', inputs, 'number'],
        ['Training rows', ({training}) => formatNumber(training.rows), 'number'],
        ['Incidents', ({incidents}) => formatNumber(incidents), 'number'],
        ['False', ({false_alarms}) => formatNumber(false_alarms), 'number'],
        ['Loaded', ({loaded}) => formatInstant(loaded), 'number'],
      ],
      models);
}

async function loadModels() {
  const [{models, failed}, classifiers, {streams}] =
      await Promise.all([get('/models'), loadClassifiers(), get('/streams')]);
  const networks = classifiers.filter(({is_network}) => is_network);
  const ready = classifiers.filter(({learning}) => !learning);
  return {models: [...models, ...ready], failed, streams: [...streams, ...networks]};
}

/** @param {!View} view */
export function modelsPage(view) {
  view.setHeading(
      'Models', {about: 'A stream gains a version when it trains, or when its file is replaced.'});
  const [listing, comparison] = [element('div', 'stack capped'), element('div', 'stack')];
  const curves = element('div', 'columns');
  curves.style.setProperty('--column', '240px');
  const losses =
      card('Loss by epoch', [hint('The shaded epoch is the one that was kept.'), curves]);
  losses.hidden = true;
  const jobList = element('div', 'capped');
  const jobs = card('Recent trainings', [jobList]);

  let [figures, drawnFor] = [[], ''];
  const drawCurves = (models) => {
    const key = JSON.stringify(models.map(({name, training}) => [name, training]));
    if (key === drawnFor) return;
    drawnFor = key;
    for (const {chart} of figures) chart.destroy();
    figures = models.map((model) => lossFigure(view, model));
    curves.replaceChildren(...figures.map(({node}) => node));
  };

  const show = (loaded) => {
    const {models, failed, streams} = loaded;
    // A file's name cannot hold a slash.
    const names = view.query.compare?.split('/') ?? models.slice(0, 3).map(({name}) => name);
    const compared = models.filter(({name}) => names.includes(name)).slice(0, MOST_COMPARED);
    const choose = (chosen) => {
      view.setQuery({...view.query, compare: chosen.join('/')});
      show(loaded);
    };
    const choices = modelTable(models, compared.map(({name}) => name), choose);
    const inUse = card('In use', [hint(`Tick up to ${MOST_COMPARED} to compare.`), choices]);
    patch(
        listing, failed.length ? failedCard(failed) : '', ...learningNotices(streams),
        models.length ? inUse : '', models.length + streams.length ? '' : noStreamsCard());
    jobs.hidden = streams.length === 0;
    losses.hidden = compared.length === 0;
    drawCurves(compared);
    patch(comparison, ...(compared.length ? [comparisonTable(compared)] : []));
  };
  const refreshModels = view.keepFresh({seconds: 10, load: loadModels, show});
  const refreshJobs = view.keepFresh({
    seconds: 3,
    load: () => get('/jobs'),
    show: (answer) => patch(jobList, jobTable(answer.jobs)),
  });
  const versions = versionsCard(view, () => Promise.all([refreshModels(), refreshJobs()]));
  view.add(listing, versions, jobs, losses, comparison);
}
