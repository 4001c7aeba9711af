// The panel of one layer: its question, its audit and its import options.

import { sendRequest } from "../../../api/client.js";
import { useAction } from "../../../api/hooks.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { FailureContext, FormErrorNotice } from "../../../components/field-errors.js";
import { Checkbox, createSubmitHandler, Input } from "../../../components/forms.js";
import { OptionsForm, QuestionForm } from "../../../components/layer-options.js";
import { buildCurrentUrl, setQuery } from "../../../routing.js";
import { FACTOR_ROLES } from "../study-start.js";
import { createFileInputHandler } from "./uploader.js";

const AUDIT_TITLES = /** @type {const} */ ({
  read: "Read",
  assumed: "Assumed",
  repaired: "Repaired",
  dropped: "Dropped",
});

/** @param {{workspace: Workspace, layer: Layer}} props */
export function LayerPanel({ workspace: { canEdit, uploads, refresh }, layer }) {
  const { runAction, isBusy, error } = useAction(layer.version_id);
  const optionsAction = useAction(layer.version_id);
  const path = `/layers/${layer.id}`;
  const sendOptions = (/** @type {JsonObject} */ options) => sendRequest("PATCH", path, options).then(refresh);
  const updateLayer = (/** @type {JsonObject} */ options) => runAction(() => sendOptions(options));
  const deleteLayer = () =>
    confirm(`Delete the layer “${layer.name}”? Maps that were made with it stay.`) &&
    runAction(() =>
      sendRequest("DELETE", path)
        .then(refresh)
        .then(() => setQuery({ layer: null })),
    );
  const question = layer.status === "needs_input" && layer.audit.question;
  const isLocked = isBusy || optionsAction.isBusy || layer.status === "importing";
  const renderSection = (/** @type {string} */ title, /** @type {unknown} */ content) =>
    html`<details><summary>${title}</summary><div class="stack inside">${content}</div></details>`;

  return html`
    <aside class="panel" aria-label="Layer">
      <section class="stack">
        <div class="row">
          <h2 class="grow">${layer.name}</h2>
          ${!question && html`<a class="button quiet" href=${buildCurrentUrl({ layer: null })}>Close</a>`}
        </div>
        ${question && html`<${QuestionForm} question=${question} isBusy=${isBusy || !canEdit} onAnswer=${updateLayer} />`}
        <${ErrorNotice} error=${error} />
        ${Object.entries(AUDIT_TITLES).map(([section, title]) => {
          const lines = layer.audit[/** @type {keyof typeof AUDIT_TITLES} */ (section)];
          return (
            lines.length > 0 &&
            html`<div class="audit"><h3>${title}</h3><ul>${lines.map((line) => html`<li>${line}</li>`)}</ul></div>`
          );
        })}
      </section>
      ${
        canEdit &&
        html`
          <section>
            <fieldset class="stack" disabled=${isLocked}>
              ${
                layer.answered_questions.length > 0 &&
                !question &&
                renderSection(
                  "Change an earlier answer",
                  layer.answered_questions.map(
                    (answeredQuestion) =>
                      html`<${QuestionForm} question=${answeredQuestion} isBusy=${isLocked} onAnswer=${updateLayer} />`,
                  ),
                )
              }
              ${layer.role === "factor" && layer.classes.length > 0 && renderSection("Name its classes", html`<${ClassNamesForm} key=${layer.version_id} classes=${layer.classes} onSend=${updateLayer} />`)}
              ${renderSection(
                "Change its role, its kind or how it is read",
                html`
                  <${FailureContext.Provider} value=${optionsAction.failure}>
                    <${OptionsForm} key=${layer.version_id} names=${getOptionNames(layer)} submitLabel="Read it again"
                      values=${{ ...layer.options, role: layer.role, name: layer.name }}
                      onSend=${(/** @type {JsonObject} */ options) => optionsAction.runAction(() => sendOptions(options))}>
                      <${FormErrorNotice} />
                    <//>
                  <//>`,
              )}
              ${
                (layer.scenario_only || ["dem", ...FACTOR_ROLES].includes(layer.role)) &&
                html`<${Checkbox} label="Keep it for scenarios" hint="New studies then leave it out." checked=${layer.scenario_only}
                  onChange=${(/** @type {boolean} */ scenario_only) => updateLayer({ scenario_only })} />`
              }
              <div class="row wrap">
                <label class="button">Replace with a file<input class="visually-hidden" type="file" multiple disabled=${uploads.isBusy}
                  onChange=${createFileInputHandler(uploads, { role: layer.role, use: layer.id })} /></label>
                <button class="danger" onClick=${deleteLayer}>Delete layer</button>
              </div>
            </fieldset>
          </section>`
      }
    </aside>`;
}

/**
 * Displays a field for the name of each of `classes`. An empty field keeps the file's own label.
 * @param {{classes: Layer["classes"], onSend: (options: JsonObject) => void}} props
 */
function ClassNamesForm({ classes, onSend }) {
  const submitNames = createSubmitHandler((fields) => {
    const names = fields.getAll("name").map((name, index) => [classes[index].label, String(name).trim()]);
    onSend({ class_names: Object.fromEntries(names.filter(([, name]) => name)) });
  });
  return html`
    <form class="stack" onSubmit=${submitNames}>
      ${classes.map(({ label, name }) => html`<${Input} label="Class ${label}" name="name" maxlength="200" defaultValue=${name === label ? "" : name} />`)}
      <button>Save the names</button>
    </form>`;
}

/** @param {Layer} layer */
function getOptionNames(layer) {
  const valueNames = { factor: ["kind"], existing_map: ["class_order", "most_susceptible"] }[String(layer.role)] ?? [];
  const commonNames = ["name", "role", ...valueNames, "crs", "datum_shift"];
  const labelNames = layer.role === "inventory" ? ["landslide_value", "non_landslide_value"] : [];
  if (layer.options.band || layer.options.index) {
    const unitNames = layer.role === "dem" ? ["elevation_unit"] : [];
    return [
      ...commonNames,
      ...(layer.options.band ? ["band"] : []),
      ...labelNames,
      "nodata",
      "min_value",
      "max_value",
      "scale",
      "offset",
      ...unitNames,
    ];
  }
  const roleNames = { inventory: ["date_field", "max_location_error"], dem: ["cell_size"] }[String(layer.role)] ?? [];
  const readingNames = ["swap_xy", "negate_x", "negate_y", "angle_format", "encoding"];
  return [...commonNames, "field", ...labelNames, ...roleNames, "filter_field", "filter_values", ...readingNames];
}
