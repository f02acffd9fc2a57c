// The versions of a stream's model, and which of them is in use.

import {apiUrl, get, send, streamPath} from './api.js';
import {patch} from './dom.js';
import {formatInstant, formatTime, NOTHING} from './format.js';
import {button, confirmFirst, labelled, streamSelect} from './forms.js';
import {hasRole} from './session.js';
import {isClassifier, loadStreams} from './streams.js';
import {toast} from './toasts.js';
import {jobNotice, trainButton} from './training.js';
import {badge, card, download, hint, table} from './widgets.js';

const ABOUT_YOUNG = 'A young version learnt from under four weeks, so it may take a new way of ' +
    'running for a fault.';

function standing({active, promoted, young}) {
  const use = active ? badge('In use', 'good') :
      promoted       ? badge('Used before') :
                       badge('Not promoted', 'warn');
  return element('div', 'bar', use, young ? badge('Young', 'info') : '');
}

function origin({origin, history_seconds, created}) {
  const text = origin === 'file' ? 'From a file' : `Trained on ${formatDuration(history_seconds)}`;
  return element('div', '', text, hint(formatInstant(created)));
}

function usedFrom({since, promoted}) {
  if (since !== null) return formatTime(since);
  return promoted ? 'The start' : NOTHING;
}

function versionButtons(name, {version, active, promoted, available, reason}, changed) {
  if (!available) return element('span', 'hint', 'No longer kept');
  const path = `${streamPath(name)}/models/${version}`;
  const promote = async () => {
    await send('POST', `${path}/promote`);
    toast(`Version ${version} of ${name} is in use.`);
    await changed();
  };
  const overrule = () => confirmFirst(
      `Use version ${version}, which was not promoted?`, reason, 'Use it anyway', promote);
  return element(
      'div', 'bar',
      hasRole('operator') && !active ? button('Use this version', promoted ? promote : overrule) :
                                       '',
      download(apiUrl(`${path}/file`), 'Download'));
}

function versionTable(name, versions, changed) {
  return table(
      [
        ['Version', ({version}) => `${version}`],
        ['State', standing],
        ['Origin', origin, 'tight'],
        ['Used from', usedFrom],
        ['Why', ({reason}) => reason, 'prose'],
        ['(Actions)', (version) => versionButtons(name, version, changed), 'number'],
      ],
      [...versions].reverse(), 'It is still learning, and has no model yet.');
}

async function loadVersions(chosen) {
  const streams = (await loadStreams()).filter((it) => it.is_network || !isClassifier(it));
  const stream = chosen ? streams.find(({name}) => name === chosen) : streams[0];
  const versions = stream ? (await get(`${streamPath(stream.name)}/models`)).models : [];
  return {streams, stream, versions};
}

/**
 * @param {!View} view Its address names the stream.
 * @param {function(): !Promise} changed
 */
export function versionsCard(view, changed) {
  const holder = element('div', 'stack');
  const refreshAll = () => Promise.all([refresh(), changed()]);
  const show = ({streams, stream, versions}) => {
    if (streams.length === 0) return patch(holder);
    // Streams that appear later must not take its place.
    view.query.stream ||= stream.name;
    const choice = labelled('Stream', streamSelect(streams, view.query.stream, false));
    choice.onchange = ({target}) => {
      view.setQuery({...view.query, stream: target.value});
      refresh();
    };
    if (!stream) {
      const gone = element('p', 'empty', 'There is no such stream.');
      return patch(holder, card('Versions', [gone], [choice]));
    }
    const body = [
      jobNotice(stream.job), versionTable(stream.name, versions, refreshAll),
      versions.some(({young}) => young) ? hint(ABOUT_YOUNG) : ''
    ];
    const train = stream.last || stream.is_network ? trainButton(stream.name, refreshAll) : '';
    patch(holder, card('Versions', body, [choice, train]));
  };
  const refresh = view.keepFresh({seconds: 3, load: () => loadVersions(view.query.stream), show});
  return holder;
}
