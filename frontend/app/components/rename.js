// A button that opens a form to change a resource's name.

import { useState } from "../../vendor/hooks.js";
import { sendRequest } from "../api/client.js";
import { useAction } from "../api/hooks.js";
import { html } from "./elements.js";
import { FormErrorNotice } from "./field-errors.js";
import { Form, Input } from "./forms.js";

/**
 * Renames the `noun` at `path`. Unless `required` is set, an empty name removes the name.
 * @param {{noun: string, path: string, name: string | null, required?: boolean, onRenamed: () => unknown}} props
 */
export function RenameControl({ noun, path, name, required, onRenamed }) {
  const [text, setText] = useState(/** @type {string | null} */ (null));
  const { runAction, isBusy, failure } = useAction(text);
  if (text === null)
    return html`<button class="quiet" aria-label="Rename ${noun}" onClick=${() => setText(name ?? "")}>Rename</button>`;
  const saveName = () =>
    runAction(async () => {
      await sendRequest("PATCH", path, { name: text.trim() || null });
      await onRenamed();
      setText(null);
    });
  return html`
    <${Form} class="inline row wrap" failure=${failure} onSubmit=${saveName}>
      <${Input} label="Name of the ${noun}" path="name" maxlength="200" required=${required} value=${text} onChange=${setText} />
      <button disabled=${isBusy}>Save</button>
      <button type="button" class="quiet" onClick=${() => setText(null)}>Cancel</button>
      <${FormErrorNotice} />
    <//>`;
}
