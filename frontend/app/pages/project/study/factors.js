// The selection of a study's factors.

import { html } from "../../../components/elements.js";
import { Checkbox, toggleItem } from "../../../components/forms.js";
import { FACTOR_ROLES } from "../study-start.js";

/** @typedef {ReturnType<typeof listFactors>} Factors */
/** @typedef {Factors["included"]} FactorList */

/**
 * Returns true if `draft` includes `input`, which is a layer or a terrain factor. An optional input must be opted into.
 * @param {import("./draft.js").Draft} draft
 * @param {{id: string, isOptional: boolean}} input
 */
export const isIncluded = (draft, { id, isOptional }) =>
  isOptional ? draft.optedIn.includes(id) : !draft.leftOut.includes(id);

/**
 * Returns the name of the factor that `layer` becomes.
 * @param {Layer} layer
 */
export const formatFactorName = ({ name, role }) => (role === "features" ? `distance to ${name}` : name);

/**
 * Lists the available factors, and those that `draft` includes under the unique names that the server will assign.
 * @param {Layer[]} layers
 * @param {import("./draft.js").Draft} draft
 * @param {import("./draft.js").SettingsSchemas} schemas
 */
export function listFactors(layers, draft, schemas) {
  const dems = layers.filter((layer) => layer.role === "dem" && !layer.scenario_only && !layer.replaces);
  const factorLayers = layers.filter((layer) => FACTOR_ROLES.includes(layer.role) && !layer.replaces);
  const terrainSetting = schemas.TerrainSettings.properties.factors;
  const terrainNames = dems.length ? (terrainSetting.items?.enum ?? []) : [];
  const available = [
    ...terrainNames.map((name) => ({
      id: name,
      name,
      isDerived: true,
      isOptional: !(/** @type {string[]} */ (terrainSetting.default).includes(name)),
      isContinuous: name !== "aspect",
    })),
    ...factorLayers.map((layer) => ({
      id: layer.id,
      name: formatFactorName(layer),
      isDerived: false,
      isOptional: layer.scenario_only,
      isContinuous: (layer.kind ?? "continuous") === "continuous",
    })),
  ];
  const included = available.filter((factor) => isIncluded(draft, factor));
  /** @type {string[]} */
  const names = [];
  for (const { name } of included) {
    let suffix = 1;
    const getUniqueName = () => (suffix > 1 ? `${name} (${suffix})` : name);
    while (names.includes(getUniqueName())) suffix++;
    names.push(getUniqueName());
  }
  return {
    available,
    included: included.map((factor, index) => ({ ...factor, name: names[index] })),
    terrain: included.filter((factor) => factor.isDerived).map((factor) => factor.id),
    layerIds: [...dems, ...included.filter((factor) => !factor.isDerived)].map((item) => item.id),
    rasters: [...dems, ...factorLayers].filter((layer) => layer.preview === "tiles"),
  };
}

/**
 * Displays the checkbox that includes `input` in the study.
 * @param {import("./draft.js").DraftEditor & {input: {id: string, name: string, isOptional: boolean},
 *   hint?: string}} props
 */
export function InputChoice({ draft, updateDraft, input, hint }) {
  const listName = input.isOptional ? "optedIn" : "leftOut";
  return html`
    <${Checkbox} label=${input.name} hint=${hint} checked=${isIncluded(draft, input)}
      onChange=${() => updateDraft({ [listName]: toggleItem(draft[listName], input.id) })} />`;
}

/** @param {import("./draft.js").DraftEditor & {factors: Factors}} props */
export function FactorChoices({ draft, updateDraft, factors }) {
  return [true, false].map((isDerived) => {
    const group = factors.available.filter((factor) => factor.isDerived === isDerived);
    return (
      group.length > 0 &&
      html`
        <fieldset>
          <legend class="muted">${isDerived ? "From the DEM" : "From your layers"}</legend>
          <div class="choices">
            ${group.map(
              (factor) => html`
                <${InputChoice} key=${factor.id} draft=${draft} updateDraft=${updateDraft} input=${factor}
                  hint=${factor.isOptional && !isDerived && "Kept for scenarios"} />`,
            )}
          </div>
        </fieldset>`
    );
  });
}
