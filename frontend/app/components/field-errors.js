// Displaying a failed request's errors beside the form fields that caused them.

import { useContext, useLayoutEffect, useRef, useState } from "../../vendor/hooks.js";
import { createContext } from "../../vendor/preact.js";
import { html } from "./elements.js";

/** This provides the failure of a form's last submission to its fields and to its `FormErrorNotice`. */
export const FailureContext = createContext(/** @type {Failure | null} */ (null));

/**
 * Creates an error that is displayed beside the field whose `path` is `field`.
 * @param {string} field
 * @param {string} message
 */
export const createFieldError = (field, message) => Object.assign(new Error(message), { errors: [{ field, message }] });

/**
 * Returns true if the dotted path `field` is `path` or lies within it. List indices in `field` are ignored.
 * @param {string} field
 * @param {string | undefined} path
 */
const isWithinPath = (field, path) =>
  [field, field.replace(/\.\d+(?=\.|$)/g, "")].some((candidate) => path && `${candidate}.`.startsWith(`${path}.`));

/**
 * Returns the message of `error`, with "It" in place of the API's name for the field.
 * @param {Schemas["FieldError"]} error
 */
const formatMessage = ({ field, message }) =>
  message.replace(/^\w+/, (word) => (field.split(".").includes(word) ? "It" : word));

/**
 * Returns the attributes of the control for the request field `path`, and the element that displays its error.
 * @param {string | undefined} path
 */
export function useFieldError(path) {
  const error = useContext(FailureContext)?.errors?.find(({ field }) => isWithinPath(field, path));
  return {
    attributes: { "data-path": path, "aria-invalid": error && "true" },
    notice: error && html`<span class="field-error">${formatMessage(error)}</span>`,
  };
}

/**
 * Opens each collapsed section that contains `element`.
 * @param {Element} element
 */
function expandAncestors(element) {
  for (let parent = element.parentElement; parent; parent = parent.parentElement)
    if (parent instanceof HTMLDetailsElement) parent.open = true;
}

// A browser cannot focus an invalid control in a collapsed section, and then blocks the submission with no message.
addEventListener("invalid", (event) => expandAncestors(/** @type {Element} */ (event.target)), { capture: true });

/** Lists the errors of the enclosing form by their fields' labels, and focuses the first invalid field. */
export function FormErrorNotice() {
  const failure = useContext(FailureContext);
  const noticeRef = useRef(/** @type {HTMLElement | null} */ (null));
  const [message, setMessage] = useState("");
  useLayoutEffect(() => {
    const form = noticeRef.current?.closest("form");
    if (!failure || !form) return;
    const controls = [.../** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[aria-invalid]"))];
    controls.forEach(expandAncestors);
    controls[0]?.focus({ preventScroll: true });
    controls[0]?.scrollIntoView({ block: "center" });
    const labeledMessages = failure.errors?.map((error) => {
      const label = controls.find(({ dataset }) => isWithinPath(error.field, dataset.path))?.ariaLabel;
      return label && `${label}: ${formatMessage(error)}`;
    });
    setMessage(labeledMessages?.every(Boolean) ? [...new Set(labeledMessages)].join(" ") : failure.message);
  }, [failure]);
  return failure && html`<p ref=${noticeRef} class="notice error" role="alert">${message}</p>`;
}
