// The form that describes a drawn override, and the list of a draft's overrides.

import { html } from "../../../components/elements.js";
import { createSubmitHandler, Input, Select } from "../../../components/forms.js";
import { OverrideText } from "../../../components/zoning.js";

/**
 * Asks for the level, reason, author and date of an override of `geometry`.
 * @param {{
 *   geometry: JsonObject, levels: Level[], author: string, onAdd: (override: Override) => void,
 *   onCancel: () => void,
 * }} props
 */
export function OverrideForm({ geometry, levels, author, onAdd, onCancel }) {
  const now = new Date();
  const today = new Date(now.getTime() - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
  const addOverride = createSubmitHandler((fields) =>
    onAdd({
      geometry,
      level: /** @type {Override["level"]} */ (Number(fields.get("level"))),
      reason: String(fields.get("reason")),
      author: String(fields.get("author")),
      date: String(fields.get("date")),
    }),
  );
  const textAttributes = { required: true, maxlength: 400, pattern: ".*\\S.*" };
  return html`
    <form class="stack notice" aria-label="New override" onSubmit=${addOverride}>
      <${Select} label="Level" name="level" options=${levels.map((level) => [String(level.code), level.name]).reverse()} />
      <${Input} label="Reason" name="reason" ...${textAttributes} />
      <${Input} label="Decided by" name="author" defaultValue=${author} ...${textAttributes} />
      <${Input} label="Date" name="date" type="date" required defaultValue=${today} />
      <div class="row">
        <button class="primary">Add the override</button>
        <button type="button" class="quiet" onClick=${onCancel}>Cancel</button>
      </div>
    </form>`;
}

/** @param {{title: string, overrides: Override[], levels: Level[], onRemove: (override: Override) => void}} props */
export function OverrideList({ title, overrides, levels, onRemove }) {
  return html`
    <h3>${title}</h3>
    ${!overrides.length && html`<p class="muted">None. Draw one on the preview where fieldwork gives a different level.</p>`}
    <ul class="stack" aria-label=${title} hidden=${!overrides.length}>
      ${overrides.map(
        (override) => html`
          <li class="row">
            <${OverrideText} override=${override} levels=${levels} />
            <button type="button" class="quiet" onClick=${() => onRemove(override)}>Remove</button>
          </li>`,
      )}
    </ul>`;
}
