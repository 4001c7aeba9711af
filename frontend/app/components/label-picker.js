// A form that divides the values of an inventory's label into landslides, non-landslides and records to leave out.

import { useState } from "../../vendor/hooks.js";
import { formatCount } from "../formatting.js";
import { html } from "./elements.js";
import { createSubmitHandler } from "./forms.js";

const MEANING_TITLES = { stable: "Non-landslides", landslide: "Landslides", omitted: "Leave out" };

/** @param {{candidates: Question["label_candidates"], onAnswer: (options: JsonObject) => void}} props */
export function LabelPicker({ candidates, onAnswer }) {
  const [index, setIndex] = useState(0);
  const [meanings, setMeanings] = useState(/** @type {Map<string, string>} */ (new Map()));
  const { field, groups } = candidates[index];
  const [stable, landslides, omitted] = Object.keys(MEANING_TITLES).map((meaning) =>
    groups.filter(({ value }) => (meanings.get(value) ?? "stable") === meaning),
  );
  const formatTotal = (/** @type {typeof groups} */ selected) =>
    formatCount(selected.reduce((total, { count }) => total + count, 0));
  const canSubmit = landslides.length > 0 && (stable.length > 0 || !omitted.length);
  const submitLabels = createSubmitHandler(() =>
    onAnswer({
      ...(field && { field }),
      landslide_value: landslides.map(({ value }) => value),
      non_landslide_value: omitted.length ? stable.map(({ value }) => value) : null,
    }),
  );
  const selectCandidate = (/** @type {{currentTarget: HTMLSelectElement}} */ event) => {
    setIndex(event.currentTarget.selectedIndex);
    setMeanings(new Map());
  };
  return html`
    <form class="stack" onSubmit=${submitLabels}>
      ${
        candidates.length > 1 &&
        html`<label class="field">Attribute
          <select onChange=${selectCandidate}>${candidates.map(({ field }) => html`<option>${field}</option>`)}</select>
        </label>`
      }
      ${groups.map(({ value, count }) => {
        const setMeaning = (/** @type {{currentTarget: HTMLSelectElement}} */ event) =>
          setMeanings(new Map(meanings).set(value, event.currentTarget.value));
        return html`
          <label class="field" key=${`${field} ${value}`}>“${value}” (${formatCount(count)})
            <select value=${meanings.get(value) ?? "stable"} onChange=${setMeaning}>
              ${Object.entries(MEANING_TITLES).map(([meaning, title]) => html`<option value=${meaning}>${title}</option>`)}
            </select>
          </label>`;
      })}
      <button class="answer" disabled=${!canSubmit}>Use these labels
        <small>${field ? "Records" : "Cells"}: ${formatTotal(landslides)} landslide, ${formatTotal(stable)} non-landslide</small>
      </button>
    </form>`;
}
