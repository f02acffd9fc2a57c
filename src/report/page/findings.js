// What a maintenance planner needs first: what is wrong, since when, by how much, and which way it
// is going.

/**
 * @typedef {{rows: number, offset: number, distance: number, reach: number}[]} Course
 *     The quarters of a lasting event. Each has the means of reading - expected, of its size, and of
 *     the band's reach.
 */

const MOST_FINDINGS = 5;
/** A band of 99% reaches this many standard deviations. */
const REACH_DEVIATIONS = 2.6;
/** A deviation has changed once it is this many times what it was, and beyond the noise. */
const CHANGE_FACTOR = 1.25;

/** Those that go on come first, then those that lasted, and then the highest peaks. */
function byUrgency(events) {
  const rank = ({ongoing, kind}) => 2 * ongoing + (kind !== 'sudden');
  return [...events].sort((a, b) => rank(b) - rank(a) || b.score - a.score);
}

/** Whether the readings are far off on both sides, so that their mean says little. */
function isUnrest({offset, distance, reach}) {
  return Math.abs(offset) < distance / 2 && distance > reach / 2;
}

function sizeOf(part) { return isUnrest(part) ? part.distance : Math.abs(part.offset); }

function amountText(report, event, size) {
  return withUnit(report, formatNumber(size, size < 10 ? 2 : 3), event.blame[0][0]);
}

function deviationText(report, event) {
  const [, , observed, expected] = event.blame[0];
  if (event.kind === 'sensor') return event.summary;
  if (observed === null) return 'No reading';
  const side = (offset) => `${offset < 0 ? 'below' : 'above'} expected`;
  const {course} = event;
  if (!course) {
    const offset = observed - expected;
    return `Up to ${amountText(report, event, Math.abs(offset))} ${side(offset)}`;
  }
  const part = event.ongoing ? course.at(-1) :
                               course.reduce((a, b) => sizeOf(b) > sizeOf(a) ? b : a);
  const amount = amountText(report, event, sizeOf(part));
  return isUnrest(part) ? `Swings ${amount} around expected` : `${amount} ${side(part.offset)}`;
}

/** @return {string[]} A tone, a word, and the reason for it. */
function outlook(report, event) {
  const {ongoing, course, start, end} = event;
  if (!ongoing) return ['outside', 'Over', `after ${report.timeline.length(start, end)}`];
  if (!course || course.length < 2) return ['medium', 'Goes on', ''];
  const [first, last] = [course[0], course.at(-1)];
  const [before, now] = [sizeOf(first), sizeOf(last)];
  const noise = last.reach / REACH_DEVIATIONS * Math.sqrt(1 / first.rows + 1 / last.rows);
  const changed = Math.abs(now - before) > 3 * noise &&
      Math.max(before, now) > CHANGE_FACTOR * Math.min(before, now);
  if (!changed) return ['medium', 'Steady', ''];
  const earlier = `from ${amountText(report, event, before)} at first`;
  return now > before ? ['high', 'Getting worse', earlier] : ['low', 'Easing', earlier];
}

/**
 * @param {!Report} report
 * @param {function(number)} choose Called with the index of a clicked event.
 */
function showFindings(report, choose) {
  const events = byUrgency(report.events.filter(({blame}) => blame.length > 0));
  byId('findings').hidden = events.length === 0;
  const more = events.length - MOST_FINDINGS;
  if (more > 0) setText('findings-note', `The table of events has ${formatNumber(more)} more.`);
  byId('finding-rows').append(...events.slice(0, MOST_FINDINGS).map((event) => {
    const [first, ...others] = suspects(report, event);
    const components = componentBlame(report, event);
    const company = [others.length > 0 && `with ${listed(others)}`, components && `(${components})`];
    const [tone, word, reason] = outlook(report, event);
    const cells = [
      [element('button', '', event.index + 1)],
      [element('b', '', first), ' ', element('span', 'hint', company.filter(Boolean).join(' '))],
      [report.timeline.format(event.start)],
      [deviationText(report, event)],
      [element('span', `severity ${tone}`, word), ' ', element('span', 'hint', reason)],
    ];
    const row = element('tr', '', ...cells.map((cell) => element('td', '', ...cell)));
    row.onclick = () => choose(event.index);
    return row;
  }));
}
