// Labelled controls, forms and dialogs.

import {withAttributes} from './dom.js';
import {attempt} from './toasts.js';
import {hint} from './widgets.js';

let controlsMade = 0;

/** @param {function(): *} action If it fails, the reason is shown. */
export function button(text, action, className = '') {
  const onclick = () => attempt(action);
  return Object.assign(element('button', className, text), {type: 'button', onclick});
}

export function input(name, attributes = {}) {
  return withAttributes(element('input', ''), {name, autocomplete: 'off', ...attributes});
}

/** For `filters`. Half an address would be refused, so it acts on Enter, or when it is left. */
export function addressInput(name, value) {
  const made = input(name, {type: 'search', value, size: 16});
  made.oninput = (event) => {
    if (made.value) event.stopPropagation();
  };
  made.onchange = () => made.form.requestSubmit();
  return made;
}

/** @param {Array<string|string[]>} options Values, or pairs of a value and its text. */
export function select(name, options, chosen) {
  const made = withAttributes(element('select', ''), {name});
  for (const option of options) {
    const [value, text] = Array.isArray(option) ? option : [option, option];
    made.append(new Option(text, value, false, value === chosen));
  }
  return made;
}

/** A stream that has gone stays in the list while the address names it. */
export function streamSelect(streams, chosen, withAll = true) {
  const names = new Set([...streams.map(({name}) => name), ...(chosen ? [chosen] : [])]);
  return select('stream', [...(withAll ? [['', 'All streams']] : []), ...names], chosen);
}

export function field(label, control, help = '') {
  control.id = `control-${++controlsMade}`;
  const made = element('div', 'field', withAttributes(element('label', '', label), {for: control.id
                       }), control);
  if (help) {
    made.append(withAttributes(hint(help), {id: `${control.id}-help`}));
    control.setAttribute('aria-describedby', `${control.id}-help`);
  }
  return made;
}

/** For choosing a password. */
export function passwordField(label = 'Password') {
  const attributes = {type: 'password', required: true, minlength: 8, autocomplete: 'new-password'};
  return field(label, input('password', attributes), 'At least 8 characters.');
}

/** For a control whose purpose the eye gets from its place. */
export function labelled(label, control) { return withAttributes(control, {'aria-label': label}); }

export function checkbox(label, name, checked = false) {
  return element('label', 'check', input(name, {type: 'checkbox', value: '1', checked}), label);
}

/** @return {!Object<string, string>} A checkbox gives "1", or is absent. */
function valuesOf(form) { return Object.fromEntries(new FormData(form)); }

/**
 * @typedef {Object} FormPlan
 * @property {Array<Node|string>} fields
 * @property {string} action The text of the button.
 * @property {function(!Object<string, string>, !HTMLFormElement): !Promise} submit
 * @property {boolean=} danger
 */

/** @param {!FormPlan} plan */
export function form({fields, action, submit, danger}, ...otherButtons) {
  const problem = withAttributes(element('p', 'notice bad'), {role: 'alert'});
  const buttons = element(
      'div', 'bar', element('button', danger ? 'danger' : 'primary', action), ...otherButtons);
  const made = element('form', '', ...fields, problem, buttons);
  // Not a disabled button, which would lose the keyboard's focus.
  let busy = false;
  made.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = '';
    try {
      await submit(valuesOf(made), made);
    } catch (error) {
      problem.textContent = error.message;
    }
    busy = false;
  };
  return made;
}

/**
 * Opens a form over the page, which closes once it has been accepted.
 * @param {!FormPlan} plan
 */
export function dialog(title, {fields, submit, ...plan}) {
  const made = labelled(title, element('dialog', ''));
  const submitAndClose = async (values) => {
    await submit(values);
    made.close();
  };
  const cancel = button('Cancel', () => made.close());
  made.append(form(
      {...plan, fields: [element('h2', '', title), ...fields], submit: submitAndClose}, cancel));
  made.onclose = () => made.remove();
  byId('page').append(made);
  made.showModal();
  if (plan.danger) cancel.focus();
}

/** Asks before something that cannot be undone. */
export function confirmFirst(title, consequence, action, submit) {
  dialog(title, {fields: [element('p', '', consequence)], action, submit, danger: true});
}

/**
 * Controls that act as soon as they change. Their values go into the address, to be shared.
 * @param {!View} view
 * @param {function()} changed
 */
export function filters(view, fields, changed) {
  const made = withAttributes(element('form', 'filters', ...fields), {role: 'search'});
  const apply = (event) => {
    event.preventDefault();
    if (view.setQuery(valuesOf(made))) changed();
  };
  return Object.assign(made, {oninput: apply, onsubmit: apply});
}
