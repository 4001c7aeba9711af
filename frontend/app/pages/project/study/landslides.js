// The selection of a study's landslides: its inventories, a filter by attribute, and a split into several studies.

import { html } from "../../../components/elements.js";
import { Checkbox, Select, toggleItem } from "../../../components/forms.js";
import { formatCount } from "../../../formatting.js";
import { InputChoice, isIncluded } from "./factors.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {ReturnType<typeof listLandslides>} Landslides */

/**
 * Lists the inventories, the attributes that all the included ones have, and the values of the draft's attribute.
 * @param {Layer[]} layers
 * @param {Draft} draft
 */
export function listLandslides(layers, draft) {
  const available = layers
    .filter((layer) => layer.role === "inventory" && !layer.replaces)
    .map((layer) => ({ ...layer, isOptional: layer.scenario_only }));
  const included = available.filter((layer) => isIncluded(draft, layer));
  const fields = Object.keys(included[0]?.categories ?? {}).filter((name) =>
    included.every(({ categories }) => Object.hasOwn(categories, name)),
  );
  const field = fields.includes(draft.typeField) ? draft.typeField : "";
  const counts = field ? included.flatMap(({ categories }) => Object.entries(categories[field])) : [];
  // The server's filter ignores case.
  const types = [...Map.groupBy(counts, ([value]) => value.toLowerCase()).values()].map((entries) => ({
    value: entries[0][0],
    count: entries.reduce((total, [, count]) => total + count, 0),
  }));
  return { available, included, fields, field, types };
}

/**
 * Builds the request fields that filter and split the landslides.
 * @param {Draft} draft
 * @param {Landslides} landslides
 */
export function buildTypeSettings(draft, { field, types }) {
  if (!field) return {};
  const values = types.map(({ value }) => value).filter((value) => !draft.leftOutTypes.includes(value));
  if (!values.length) throw new Error(`Choose at least one value of “${field}”.`);
  return { filter: values.length < types.length ? { field, values } : null, split_by: draft.isSplit ? field : null };
}

/** @param {import("./draft.js").DraftEditor & {landslides: Landslides, layers: Layer[]}} props */
export function LandslideChoices({ landslides: { available, fields, field, types }, layers, ...editor }) {
  const { draft, updateDraft } = editor;
  const hasNonLandslides = layers.some((layer) => layer.role === "non_landslides" || layer.counts.non_landslides);
  /** @param {Landslides["types"][number]} type */
  const renderType = ({ value, count }) => html`
    <${Checkbox} key=${value} label="${value || "No value"} (${formatCount(count)})" checked=${!draft.leftOutTypes.includes(value)}
      onChange=${() => updateDraft({ leftOutTypes: toggleItem(draft.leftOutTypes, value) })} />`;
  return html`
    <section class="card stack" aria-label="Landslides">
      <h2>Landslides</h2>
      <div class="choices">${available.map((layer) => html`<${InputChoice} key=${layer.id} ...${editor} input=${layer} />`)}</div>
      ${
        fields.length > 0 &&
        html`<${Select} label="Choose types by" path="filter" value=${field} options=${[["", "Use them all"], ...fields.map((name) => [name, name])]}
          onChange=${(/** @type {string} */ typeField) => updateDraft({ typeField, leftOutTypes: [] })} />`
      }
      ${
        field &&
        html`
          <div class="choices">${types.map(renderType)}</div>
          <${Checkbox} label="One study for each type" hint="You can then combine their maps into an envelope under Compare."
            checked=${draft.isSplit} onChange=${(/** @type {boolean} */ isSplit) => updateDraft({ isSplit })} />`
      }
      ${
        hasNonLandslides &&
        html`<${Select} label="Your non-landslides" path="non_landslides" value=${draft.non_landslides}
          options=${{ add: "Add to the random background", only: "Use them alone" }}
          onChange=${(/** @type {string} */ non_landslides) => updateDraft({ non_landslides })} />`
      }
      ${
        !layers.some((layer) => layer.role === "surveyed_area") &&
        html`<${Checkbox} label="Detect ground that was not searched" checked=${draft.infer_unsurveyed}
          hint="Ground where records are absent far beyond chance is left out of training and scoring."
          onChange=${(/** @type {boolean} */ infer_unsurveyed) => updateDraft({ infer_unsurveyed })} />`
      }
    </section>`;
}
