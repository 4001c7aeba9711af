// The toolbar above a run's map.

import { getFinishedRuns } from "../../../api/workspace.js";
import { html } from "../../../components/elements.js";
import { Checkbox, createValueHandler, renderOptions } from "../../../components/forms.js";
import { setQuery } from "../../../routing.js";
import { renderRunOptions } from "../run-picker.js";
import { getExistingMapOptions, isExistingMapKey } from "./layers.js";

/** @type {(label: string, options: string[][]) => unknown} */
const renderGroup = (label, options) =>
  options.length > 0 && html`<optgroup label=${label}>${renderOptions(options)}</optgroup>`;

/**
 * @param {ViewProps & {run?: Run, choices: ReturnType<typeof import("./layers.js").getLayerChoices>, layer: string,
 *   opacitySlider: object, children: unknown}} props
 */
export function MapToolbar({ workspace, run, query, choices, layer, opacitySlider, children }) {
  const against = query.get("against") ?? "";
  const existingMaps = getExistingMapOptions(workspace.layers);
  return html`
    <div class="toolbar inline row wrap" role="group" aria-label="Map options">
      <label class="field">Show
        <select aria-label="Show" value=${layer} onChange=${createValueHandler((name) => setQuery({ layer: name !== "classes" && name }))}>
          ${renderOptions(choices.runLayers)}
          ${against && !isExistingMapKey(against) && html`<option value="differences">Where the classes differ</option>`}
          ${renderGroup("Existing maps", choices.existingMaps)}
          ${renderGroup("Factors", choices.factors)}
        </select>
      </label>
      ${
        getFinishedRuns(workspace.studies).length + existingMaps.length > 1 &&
        html`
          <label class="field">Compare with
            <select aria-label="Compare with" value=${against} onChange=${createValueHandler((id) => setQuery({ against: id }))}>
              <option value="">Nothing</option>
              ${renderGroup("Existing maps", existingMaps)}
              ${renderRunOptions(workspace, run?.id)}
            </select>
          </label>`
      }
      ${children}
      <label class="field">Opacity<input step="0.05" ...${opacitySlider} /></label>
      <${Checkbox} label="Landslides" checked=${query.get("inventory") !== "off"}
        onChange=${(/** @type {boolean} */ isChecked) => setQuery({ inventory: !isChecked && "off" })} />
    </div>`;
}
