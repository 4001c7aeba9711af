// Labelled form fields, and the handlers and parsers that forms share.

import { html } from "./elements.js";
import { createFieldError, FailureContext, useFieldError } from "./field-errors.js";

/**
 * Returns an event handler that passes the field's value to `callback`.
 * @param {((value: string) => unknown) | undefined} callback
 */
export const createValueHandler = (callback) => (/** @type {{currentTarget: HTMLInputElement}} */ event) =>
  callback?.(event.currentTarget.value);

/**
 * Returns a submit handler that passes the form's fields to `callback`.
 * @param {(fields: FormData) => unknown} callback
 */
export function createSubmitHandler(callback) {
  return (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    callback(new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)));
  };
}

/**
 * Displays a form whose fields and `FormErrorNotice` display `failure`.
 * @param {{failure: Failure | null, onSubmit: (fields: FormData) => unknown, children: unknown}} props
 */
export function Form({ failure, onSubmit, children, ...attributes }) {
  return html`
    <form class="stack" onSubmit=${createSubmitHandler(onSubmit)} ...${attributes}>
      <${FailureContext.Provider} value=${failure}>${children}<//>
    </form>`;
}

/** @typedef {{label: string, hint?: string, path?: string, onChange?: (value: string) => void}} FieldProps */
/** @typedef {Record<string, string> | string[][]} Options Titles by value, or [value, title] pairs. */

/**
 * @param {Options} options
 * @param {string} [defaultValue] The option that starts selected, in a select that has no `value`.
 */
export function renderOptions(options, defaultValue) {
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  return pairs.map(
    ([value, title]) =>
      html`<option key=${value} value=${value} defaultSelected=${value === defaultValue || undefined}>${title}</option>`,
  );
}

/**
 * Displays a labelled `<select>` for the request field `path`. Any other properties become attributes of that element.
 * @param {FieldProps & {options: Options, defaultValue?: string}} props
 */
export function Select({ label, hint, path, options, defaultValue, onChange, ...attributes }) {
  const error = useFieldError(path);
  return html`
    <label class="field"><span>${label}</span>
      <select aria-label=${label} onChange=${createValueHandler(onChange)} ...${error.attributes} ...${attributes}>${renderOptions(options, defaultValue)}</select>
      ${error.notice}
      ${hint && html`<span class="muted">${hint}</span>`}
    </label>`;
}

/** @param {FieldProps} props */
export function Input({ label, hint, path, onChange, ...attributes }) {
  const error = useFieldError(path);
  return html`
    <label class="field"><span>${label}</span>
      <input aria-label=${label} onInput=${createValueHandler(onChange)} ...${error.attributes} ...${attributes} />
      ${error.notice}
      ${hint && html`<span class="muted">${hint}</span>`}
    </label>`;
}

/** @param {{label: string, hint?: string, checked: boolean, onChange: (checked: boolean) => void}} props */
export function Checkbox({ label, hint, checked, onChange, ...attributes }) {
  return html`
    <label class="choice">
      <input type="checkbox" aria-label=${label} checked=${checked} onChange=${() => onChange(!checked)} ...${attributes} />
      <span>${label}</span>
      ${hint && html`<span class="muted">${hint}</span>`}
    </label>`;
}

/**
 * Parses a list such as "4, 8, 12", and throws an error for the field `path` if an item is not a number.
 * @param {string} text
 */
export function parseNumberList(text, path = "") {
  const tokens = text.split(/[\s,;]+/).filter(Boolean);
  const invalidToken = tokens.find((token) => !Number.isFinite(Number(token)));
  if (invalidToken)
    throw createFieldError(path, `“${invalidToken}” is not a number. Part numbers with commas, as in 0.5, 2, 10.`);
  return tokens.map(Number);
}

/**
 * Returns a copy of `items` with `item` removed if it is present, or else appended.
 * @template Item
 * @param {Item[]} items
 * @param {Item} item
 */
export const toggleItem = (items, item) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
