// The fields that select the layers whose exposure a publication's report gives.

import { html } from "../../../components/elements.js";
import { Checkbox, Select, toggleItem } from "../../../components/forms.js";

/**
 * Returns the exposure terms of `terms` without the layers that were deleted after its draft was saved.
 * @param {Terms} terms
 * @param {Layer[]} layers
 */
export function getExposureTerms(terms, layers) {
  const layerIds = layers.filter((layer) => layer.status === "ready").map((layer) => layer.id);
  return {
    exposure_layers: terms.exposure_layers.filter((id) => layerIds.includes(id)),
    district_layer: layerIds.includes(terms.district_layer) ? terms.district_layer : null,
  };
}

/** @param {{terms: Terms, layers: Layer[], onChange: (changes: object) => void}} props */
export function ExposureFields({ terms, layers, onChange }) {
  const siteLayers = layers.filter((layer) => ["zones", "features"].includes(layer.role) && layer.status === "ready");
  if (!siteLayers.length) return null;
  const { exposure_layers, district_layer } = getExposureTerms(terms, layers);
  const districtOptions = siteLayers.filter((layer) => layer.role === "zones").map(({ id, name }) => [id, name]);
  return html`
    <fieldset class="stack">
      <legend>Exposure in the report</legend>
      <p class="muted">The report totals these layers and their numeric attributes by level, and names their worst stretches of road.</p>
      ${siteLayers.map(
        ({ id, name }) => html`<${Checkbox} label=${name} checked=${exposure_layers.includes(id)}
          onChange=${() => onChange({ exposure_layers: toggleItem(exposure_layers, id) })} />`,
      )}
      <${Select} label="Districts" options=${[["", "None"], ...districtOptions]} value=${district_layer ?? ""}
        onChange=${(/** @type {string} */ id) => onChange({ district_layer: id || null })} />
    </fieldset>`;
}
