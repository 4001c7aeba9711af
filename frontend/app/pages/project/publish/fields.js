// The groups of fields in the forms that publish and amend a zoning.

import { html, Swatch } from "../../../components/elements.js";
import { Checkbox, createValueHandler, Input } from "../../../components/forms.js";

const MAX_SECTIONS = 20;
const RUNOUT_FIELD_LABELS = /** @type {const} */ ({
  proximal_angle: "Typical slide: travel angle, in degrees",
  proximal_length: "Typical slide: length, in metres",
  distal_angle: "Mobile slide: travel angle, in degrees",
  distal_length: "Mobile slide: length, in metres",
  channel_angle: "Debris flow: travel angle, in degrees",
});

/** @typedef {import("./draft.js").DraftState} DraftState */

/**
 * Displays a number field that reports only valid values, and leaves the text as it was typed.
 * @param {{label: string, value: number, onChange: (value: number) => void}} props
 */
export function NumberInput({ value, onChange, ...attributes }) {
  /** @param {{currentTarget: HTMLInputElement}} event */
  const reportValue = ({ currentTarget }) => currentTarget.validity.valid && onChange(currentTarget.valueAsNumber);
  return html`<${Input} type="number" required step="any" defaultValue=${value} onInput=${reportValue} ...${attributes} />`;
}

/**
 * Displays the rules that decide each cell's level. `preview` supplies the calibrated runout as a starting point.
 * @param {{rules: Terms["rules"], preview: Zoning | null, onChange: DraftState["updateRules"]}} props
 */
export function RuleFields({ rules, preview, onChange }) {
  const { landslide_shares: shares, steep_slopes: slopes, runout } = rules;
  const bindShare = (/** @type {number} */ index) => ({
    min: 1,
    max: 99.9,
    value: Number((100 * shares[index]).toFixed(4)),
    onChange: (/** @type {number} */ percent) => onChange({ landslide_shares: shares.with(index, percent / 100) }),
  });
  const bindSlope = (/** @type {number} */ index) => ({
    min: 1,
    max: 90,
    value: slopes[index],
    onChange: (/** @type {number} */ degrees) => onChange({ steep_slopes: slopes.with(index, degrees) }),
  });
  return html`
    <h3>Rules</h3>
    ${
      rules.index_thresholds
        ? html`<p class="notice">Susceptibility is moderate above an index of ${rules.index_thresholds[0]} and high above ${rules.index_thresholds[1]}, as
            in the last version. <button type="button" class="quiet" onClick=${() => onChange({ index_thresholds: null })}>Use shares of landslides</button></p>`
        : html`
          <${NumberInput} label="Held-out landslides on high ground, %" ...${bindShare(0)} />
          <${NumberInput} label="On high or moderate ground, %" ...${bindShare(1)} hint="A larger share restricts more ground." />`
    }
    <${NumberInput} label="At least moderate from a slope of, in degrees" ...${bindSlope(0)} />
    <${NumberInput} label="High from a slope of, in degrees" ...${bindSlope(1)} />
    <${NumberInput} label="Smallest zone on the printed map, in mm²" min="0" max="400" value=${rules.min_zone_mm2}
      onChange=${(/** @type {number} */ min_zone_mm2) => onChange({ min_zone_mm2 })} />
    <${Checkbox} label="Set the runout by hand" checked=${Boolean(runout)} disabled=${!runout && !preview?.runout}
      hint="Otherwise it is calibrated on the known landslides, or takes cautious published values if they are too few."
      onChange=${(/** @type {boolean} */ isManual) => onChange({ runout: isManual && preview?.runout ? { ...preview.runout, calibration_count: 0 } : null })} />
    ${
      runout &&
      Object.entries(RUNOUT_FIELD_LABELS).map(
        ([
          name,
          label,
        ]) => html`<${NumberInput} key=${name} label=${label} min="1" value=${runout[/** @type {keyof typeof RUNOUT_FIELD_LABELS} */ (name)]}
          onChange=${(/** @type {number} */ value) => onChange({ runout: { ...runout, [name]: value } })} />`,
      )
    }`;
}

/** @param {{levels: Level[], onChange: (levels: Level[]) => void}} props */
export function LevelFields({ levels, onChange }) {
  /** @type {(index: number, name: string) => unknown} */
  const createHandler = (index, name) =>
    createValueHandler((text) =>
      onChange(levels.with(index, { ...levels[index], [name]: text.replace(/[\n\t]/g, " ") })),
    );
  const renderLevel = (/** @type {Level} */ level, /** @type {number} */ index) => html`
    <div class="terms">
      <span class="row"><${Swatch} colour=${level.colour} />
        <input class="grow" aria-label="Name of level ${level.code}" required maxlength="40" value=${level.name} onInput=${createHandler(index, "name")} /></span>
      <textarea aria-label="Action of level ${level.code}" rows="3" required maxlength="400" value=${level.action} onInput=${createHandler(index, "action")} />
    </div>`;
  return html`<h3>What each level requires</h3>${levels.map(renderLevel).reverse()}`;
}

/** @param {{sections: Terms["sections"], onChange: (sections: Terms["sections"]) => void}} props */
export function ReportSectionFields({ sections, onChange }) {
  /** @type {(index: number, name: string) => unknown} */
  const createHandler = (index, name) =>
    createValueHandler((text) => onChange(sections.with(index, { ...sections[index], [name]: text })));
  return html`
    <h3>Your own sections in the report</h3>
    ${sections.map(
      ({ heading, text }, index) => html`
        <div class="row">
          <input class="grow" aria-label="Heading of section ${index + 1}" placeholder="Heading, such as Geology" required maxlength="120"
            value=${heading} onInput=${createHandler(index, "heading")} />
          <button type="button" class="quiet" aria-label="Remove section ${index + 1}" onClick=${() => onChange(sections.toSpliced(index, 1))}>Remove</button>
        </div>
        <textarea aria-label="Text of section ${index + 1}" placeholder="A blank line starts a new paragraph." rows="4" required maxlength="20000"
          value=${text} onInput=${createHandler(index, "text")} />`,
    )}
    <div><button type="button" disabled=${sections.length >= MAX_SECTIONS} onClick=${() => onChange([...sections, { heading: "", text: "" }])}>Add a section</button></div>`;
}

/** @param {{terms: Terms, onChange: DraftState["updateTerms"]}} props */
export function SignOffFields({ terms, onChange }) {
  const bindText = (/** @type {"author" | "reviewer" | "note"} */ name) => ({
    maxlength: name === "note" ? 400 : 120,
    value: terms[name] ?? "",
    onChange: (/** @type {string} */ text) => onChange({ [name]: text }),
  });
  return html`
    <h3>Sign-off</h3>
    <${Input} label="Author" required ...${bindText("author")} />
    <${Input} label="Reviewer" ...${bindText("reviewer")} hint="If you leave this empty, the map says that no reviewer is recorded." />
    <${Input} label="Why this version was made" ...${bindText("note")} />`;
}

/**
 * Returns the sign-off in `terms` as the server accepts it, with null for a blank field.
 * @param {Terms} terms
 */
export const getSignOff = ({ author, reviewer, note }) => ({
  author: author?.trim() || null,
  reviewer: reviewer?.trim() || null,
  note: note?.trim() || null,
});
