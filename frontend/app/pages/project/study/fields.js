// The sections of the study form: models, validation and advanced settings.

import { html } from "../../../components/elements.js";
import { Checkbox, Input, Select, toggleItem } from "../../../components/forms.js";
import { VALIDATION_TITLES } from "../../../formatting.js";
import { BREAK_METHOD_TITLES, ClassificationFields } from "../classification.js";
import { buildPresetDraft } from "./draft.js";
import { listSettings, SchemaFields } from "./schema-fields.js";

/** @param {import("./draft.js").DraftEditor & {models: Model[], presets: Preset[]}} props */
export function ModelChoices({ draft, updateDraft, models, presets }) {
  /** @param {Model} model */
  function renderModel({ name, settings_schema: schema }) {
    const isSelected = draft.models.includes(name);
    const texts = draft.modelTexts[name] ?? {};
    const changedCount = Object.values(texts).filter(Boolean).length;
    return html`
      <div key=${name}>
        <${Checkbox} label=${schema.title} hint=${schema.description} checked=${isSelected}
          onChange=${() => updateDraft({ models: toggleItem(draft.models, name) })} />
        ${
          isSelected &&
          listSettings(schema).length > 0 &&
          html`
            <details class="indented">
              <summary>Settings of ${schema.title}${changedCount > 0 && `: ${changedCount} set`}</summary>
              <div class="stack inside">
                <${SchemaFields} schema=${schema} path="models.${name}" texts=${texts}
                  onChange=${(/** @type {typeof texts} */ newTexts) => updateDraft({ modelTexts: { ...draft.modelTexts, [name]: newTexts } })} />
                <p class="muted">To try several values, part them with semicolons. Each combination is a run.</p>
              </div>
            </details>`
        }
      </div>`;
  }
  function openAhpEditor() {
    updateDraft({ models: [...new Set([...draft.models, "ahp_icm"])] });
    requestAnimationFrame(() => document.getElementById("ahp")?.scrollIntoView({ block: "center" }));
  }
  return html`
    <section class="card stack">
      <h2>Models</h2>
      <${Select} label="Start from" value=${draft.preset} options=${[["", "The defaults"], ...presets.map((preset) => [preset.name, preset.title])]}
        onChange=${(/** @type {string} */ name) => updateDraft(buildPresetDraft(presets.find((preset) => preset.name === name)))} />
      ${
        (draft.preset === "changbai" || draft.models.includes("ahp_icm")) &&
        html`
          <p class="notice row wrap">
            <span class="grow">${draft.preset === "changbai" ? "The paper's fourth model, with AHP weights, needs your judgements of the factors." : "AHP weights come from your judgements of the factors."}</span>
            <button type="button" onClick=${openAhpEditor}>Enter the matrix</button>
          </p>`
      }
      <${Input} label="Interval counts" path="intervals" value=${draft.intervals} required
        hint="Each model is run with each count, such as 4, 8, 12. The automatic model does not use it, and has one run."
        onChange=${(/** @type {string} */ intervals) => updateDraft({ intervals })} />
      ${models.map(renderModel)}
    </section>`;
}

/** @typedef {import("./draft.js").DraftEditor} DraftEditor */

/** @type {Record<string, string>} */
const VALIDATION_HINTS = {
  spatial: "Each part of the ground is scored by a model that never saw it.",
  landslide: "Whole landslides are set aside at random. Their neighbours still train.",
  cell: "Cells of one landslide both train and test, which inflates the score.",
  date: "The earlier landslides train and the later ones test. Undated ones are dropped.",
};

/**
 * Returns a function that builds the properties which bind a form field to the draft field `name`.
 * @param {DraftEditor} editing
 */
const createFieldBinder =
  ({ draft, updateDraft }) =>
  (/** @type {keyof DraftEditor["draft"]} */ name, property = "value") => ({
    path: name,
    [property]: draft[name],
    onChange: (/** @type {unknown} */ value) => updateDraft({ [name]: value }),
  });

/** @param {DraftEditor & {preset?: Preset}} props */
export function ValidationFields({ preset, ...editor }) {
  const bindField = createFieldBinder(editor);
  const { validation } = editor.draft;
  const paperHint = preset ? ` The paper's own is “${VALIDATION_TITLES[preset.paper_validation]}”.` : "";
  return html`
    <section class="card stack">
      <h2>Scoring</h2>
      <${Select} label="Validation" options=${VALIDATION_TITLES} hint=${VALIDATION_HINTS[validation] + paperHint} ...${bindField("validation")} />
      ${
        validation === "spatial" &&
        html`<${Select} label="Folds" options=${{ scattered: "Scattered squares", regions: "Five whole regions, the harder test" }} ...${bindField("layout")} />`
      }
      ${
        validation === "date" &&
        html`<${Input} label="First day that tests" type="date" hint="If it is empty, about 70% of the landslides train." ...${bindField("split_date")} />`
      }
    </section>`;
}

/** @param {DraftEditor & {layers: Layer[]}} props */
export function UnitFields({ layers, ...editor }) {
  const bindField = createFieldBinder(editor);
  const unitLayer = layers.find((layer) => layer.role === "slope_units" && !layer.scenario_only);
  const options = {
    cells: "Grid cells",
    slope_units: `Slope units from ${unitLayer ? `“${unitLayer.name}”` : "the DEM"}`,
  };
  return html`
    <section class="card stack">
      <h2>Mapping units</h2>
      <${Select} label="One index for each of" options=${options} ...${bindField("units")} />
      ${
        editor.draft.units === "slope_units" &&
        !unitLayer &&
        html`<${Input} label="Catchment of a channel" type="number" step="any" placeholder="automatic"
          hint="In hectares. A unit's mean area is about twice this." ...${bindField("slope_unit_hectares")} />`
      }
    </section>`;
}

/**
 * @param {DraftEditor & {factors: import("./factors.js").Factors, schemas: import("./draft.js").SettingsSchemas}} props
 */
export function AdvancedFields({ factors, schemas, ...editor }) {
  const { draft, updateDraft } = editor;
  const bindField = createFieldBinder(editor);
  const renderDetails = (/** @type {string} */ title, /** @type {unknown} */ fields) =>
    html`<details><summary>${title}</summary><div class="stack inside">${fields}</div></details>`;
  /** @type {(part: "edges" | "groups", list: typeof factors.included, placeholder: string) => unknown} */
  const renderFactorInputs = (part, list, placeholder) =>
    list.map(
      ({ id, name }) => html`
        <${Input} key=${id} label=${name} aria-label="${part === "edges" ? "Edges" : "Group"} of ${name}" placeholder=${placeholder}
          path="${part}.${name}" value=${draft[part][id] ?? ""}
          onChange=${(/** @type {string} */ text) => updateDraft({ [part]: { ...draft[part], [id]: text } })} />`,
    );
  const gridOptions = [
    ["", "The DEM's, or the first raster's"],
    ...factors.rasters.map((layer) => [layer.id, layer.name]),
  ];

  return html`
    <section class="card stack">
      <h2>Advanced</h2>
      ${renderDetails("Classes of the map", html`<${ClassificationFields} pathPrefix="classes." ...${bindField("classes", "texts")} />`)}
      ${renderDetails(
        "Intervals and ratios",
        html`
          <${Select} label="Cut factors by" options=${BREAK_METHOD_TITLES} ...${bindField("breaks")} />
          <${Select} label="Count landslides by" options=${{ area: "Their area", count: "Their number" }} ...${bindField("counting")} />
          <p class="muted">Or cut a factor at your own edges, such as 8, 15, 25.</p>
          ${renderFactorInputs(
            "edges",
            factors.included.filter((factor) => factor.isContinuous),
            "automatic",
          )}`,
      )}
      ${renderDetails("Drawing non-landslides", html`<${SchemaFields} schema=${schemas.Sampling} ...${bindField("sampling", "texts")} />`)}
      ${factors.terrain.length > 0 && renderDetails("Terrain factors", html`<${SchemaFields} schema=${schemas.TerrainSettings} ...${bindField("terrain", "texts")} />`)}
      ${renderDetails("Groups in explanations", renderFactorInputs("groups", factors.included, "from its name"))}
      ${renderDetails(
        "Grid and seed",
        html`
          <${Select} label="Grid" options=${gridOptions} ...${bindField("grid_layer")} />
          <${Input} label="Seed" type="number" min="0" hint="The same files, settings and seed give the same map." ...${bindField("seed")} />`,
      )}
    </section>`;
}
