// Forms for a layer's import options, and for the question that an ambiguous import asks.

import { FACTOR_KIND_TITLES, LAYER_ROLE_TITLES } from "../formatting.js";
import { html } from "./elements.js";
import { createSubmitHandler, Input, Select } from "./forms.js";
import { LabelPicker } from "./label-picker.js";

const YES_OR_NO = { "": "No", true: "Yes" };
// No list of choices can be complete for these options, so a question also has fields for them.
const FREE_TEXT_OPTIONS = ["crs", "encoding", "datum_shift", "x_field", "y_field", "scale", "offset", "class_order"];

/** @type {Record<string, {title: string, hint?: string, isList?: boolean, choices?: Record<string, string>}>} */
const OPTION_FIELDS = {
  name: { title: "Name" },
  role: { title: "Role", choices: LAYER_ROLE_TITLES },
  kind: {
    title: "Kind",
    choices: { "": "Judge from its values", ...FACTOR_KIND_TITLES },
  },
  crs: { title: "Coordinate system", hint: "EPSG:32717" },
  nodata: { title: "No-data value", hint: "Numbers, or none", isList: true },
  encoding: { title: "Text encoding", hint: "utf-8" },
  field: { title: "Value or label attribute" },
  x_field: { title: "Column of x" },
  y_field: { title: "Column of y" },
  date_field: { title: "Date attribute" },
  filter_field: { title: "Filter by attribute" },
  filter_values: { title: "Values to keep", hint: "slide; flow", isList: true },
  landslide_value: { title: "Labels of landslides", hint: "2; 3", isList: true },
  non_landslide_value: { title: "Labels of non-landslides", hint: "All the others", isList: true },
  datum_shift: { title: "Datum shift to WGS 84", hint: "X, Y, Z in metres" },
  swap_xy: { title: "Exchange x and y", choices: YES_OR_NO },
  negate_x: { title: "Reverse the sign of x", choices: YES_OR_NO },
  negate_y: { title: "Reverse the sign of y", choices: YES_OR_NO },
  angle_format: {
    title: "Angles are written as",
    choices: {
      "": "Judge from the digits",
      decimal: "Decimal degrees",
      ...Object.fromEntries(["ddd.mmss", "ddd.mm", "dddmmss", "dddmm"].map((format) => [format, format])),
    },
  },
  max_location_error: { title: "Largest location error", hint: "Metres, or none" },
  min_value: { title: "Lowest valid value" },
  max_value: { title: "Highest valid value" },
  scale: { title: "Scale of values", hint: "0.0001" },
  offset: { title: "Offset of values", hint: "0" },
  cell_size: { title: "Cell size", hint: "Metres" },
  elevation_unit: {
    title: "Unit of elevation",
    choices: {
      "": "As the file says",
      metres: "Metres",
      feet: "Feet",
      decimetres: "Decimetres",
      centimetres: "Centimetres",
      millimetres: "Millimetres",
      kilometres: "Kilometres",
    },
  },
  band: { title: "Band", hint: "1" },
  class_order: { title: "Classes, least susceptible first", hint: "low; moderate; high", isList: true },
  most_susceptible: {
    title: "Most susceptible values",
    choices: { "": "Judge from its classes", highest: "The highest", lowest: "The lowest" },
  },
  bands: { title: "Bands in order", hint: "blue,green,red,nir,swir" },
};

/**
 * Displays the options in `names`, and passes only the changed ones to `onSend`. An emptied option is sent as null,
 * which restores its default.
 * @param {{names: string[], values: JsonObject, submitLabel: string, required?: boolean,
 *   onSend: (answer: JsonObject) => void, children?: unknown}} props
 */
export function OptionsForm({ names, values, submitLabel, required, onSend, children }) {
  const knownNames = names.filter((name) => name in OPTION_FIELDS);
  const formatValue = (/** @type {string} */ name) => [values[name] ?? ""].flat().join("; ");
  const submitChanges = createSubmitHandler((fields) => {
    const texts = knownNames.map((name) => [name, String(fields.get(name)).trim()]);
    const changedTexts = texts.filter(([name, text]) => text !== formatValue(name));
    onSend(
      Object.fromEntries(
        changedTexts.map(([name, text]) => [
          name,
          OPTION_FIELDS[name].isList &&
          (text.includes(";") || (text && ["filter_values", "class_order"].includes(name)))
            ? text.split(/\s*;\s*/)
            : text || null,
        ]),
      ),
    );
  });
  return (
    knownNames.length > 0 &&
    html`
      <form class="stack" onSubmit=${submitChanges}>
        ${knownNames.map((name) => {
          const { title, hint, choices } = OPTION_FIELDS[name];
          const field = { key: name, label: title, path: name, name, required, defaultValue: formatValue(name) };
          return choices
            ? html`<${Select} ...${field} options=${choices} />`
            : html`<${Input} ...${field} placeholder=${hint} />`;
        })}
        <button>${submitLabel}</button>
        ${children}
      </form>`
  );
}

/**
 * Displays an import's question, with a button and a preview for each choice, and a field for each free-text option.
 * @param {{question: Question, isBusy: boolean, onAnswer: (options: JsonObject) => void}} props
 */
export function QuestionForm({ question, isBusy, onAnswer }) {
  const isLikely = (/** @type {JsonObject} */ answer) => JSON.stringify(answer) === JSON.stringify(question.likely);
  const freeTextNames = question.options.filter((name) => !question.choices.length || FREE_TEXT_OPTIONS.includes(name));
  const candidates = question.label_candidates;
  // The picker replaces the buttons for each subset of the labels, unless there are only two.
  const hasPicker = candidates.flatMap(({ groups }) => groups).length > 2;
  const choices = question.choices.filter(({ answer }) => !(hasPicker && answer.landslide_value) || isLikely(answer));
  return html`
    <fieldset class="notice warning stack" disabled=${isBusy}>
      <p>${question.text}</p>
      ${hasPicker && html`<${LabelPicker} key=${question.text} candidates=${candidates} onAnswer=${onAnswer} />`}
      ${choices.map(
        ({ label, answer, preview }) => html`
          <button class=${isLikely(answer) ? "answer primary" : "answer"} onClick=${() => onAnswer(answer)}>
            ${label}${preview && html`<small>${preview}</small>`}
          </button>`,
      )}
      <${OptionsForm} names=${freeTextNames} values=${{}} submitLabel="Answer" required onSend=${onAnswer} />
    </fieldset>`;
}
