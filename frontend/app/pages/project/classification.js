// The forms that set how a map's index is divided into classes.

import { useState } from "../../../vendor/hooks.js";
import { sendRequest } from "../../api/client.js";
import { useAction } from "../../api/hooks.js";
import { html } from "../../components/elements.js";
import { createFieldError, FormErrorNotice } from "../../components/field-errors.js";
import { Form, Input, parseNumberList, Select } from "../../components/forms.js";
import { formatNumber } from "../../formatting.js";

/** @typedef {{method: string, count: string, edges: string, landslide_shares: string}} ClassificationTexts */

export const BREAK_METHOD_TITLES = { natural: "Natural breaks", quantile: "Quantiles", equal: "Equal steps" };

const METHOD_TITLES = { ...BREAK_METHOD_TITLES, edges: "My own edges", landslide_shares: "Shares of landslides" };
const FIELD_PROPERTIES = {
  count: { label: "Number of classes", type: "number", min: 2, max: 10 },
  edges: { label: "Edges", placeholder: "0.2, 0.5, 0.8", hint: "The index between one class and the next." },
  landslide_shares: {
    label: "Shares",
    placeholder: "0.5, 0.8, 0.95",
    hint: "Of the held-out landslides: in the top class, in the top two, and so on.",
  },
};

/** @param {string} method */
const getFieldName = (method) => (method === "edges" || method === "landslide_shares" ? method : "count");

/** @param {{texts: ClassificationTexts, pathPrefix?: string, onChange: (texts: ClassificationTexts) => void}} props */
export function ClassificationFields({ texts, pathPrefix = "", onChange }) {
  const name = getFieldName(texts.method);
  return html`
    <${Select} label="Cut classes by" options=${METHOD_TITLES} value=${texts.method}
      onChange=${(/** @type {string} */ method) => onChange({ ...texts, method })} />
    <${Input} key=${name} path="${pathPrefix}${name}" ...${FIELD_PROPERTIES[name]} required value=${texts[name]}
      onChange=${(/** @type {string} */ text) => onChange({ ...texts, [name]: text })} />`;
}

/** @param {ClassificationTexts} texts */
export function parseClassification(texts, pathPrefix = "") {
  const name = getFieldName(texts.method);
  return {
    method: texts.method,
    [name]: name === "count" ? Number(texts.count) : parseNumberList(texts[name], pathPrefix + name),
  };
}

/** @param {{run: Run, onStarted: () => void}} props */
export function ReclassificationForm({ run: { id, classing, class_areas, distribution }, onStarted }) {
  const [texts, setTexts] = useState({
    method: classing.method,
    count: String(classing.count),
    edges: class_areas
      .slice(0, -1)
      .map((mapClass) => Number(mapClass.upper.toPrecision(4)))
      .join(", "),
    landslide_shares: classing.landslide_shares.join(", "),
  });
  const { runAction, isBusy, failure } = useAction(texts);
  const indexRange = distribution && [0, -1].map((index) => formatNumber(distribution.histogram_edges.at(index) ?? 0));
  const submitClasses = () =>
    runAction(() =>
      sendRequest("PUT", `/runs/${id}/classes`, parseClassification(texts)).then(onStarted, (error) => {
        throw error.code === "edges_outside_index" ? createFieldError("edges", error.message) : error;
      }),
    );
  return html`
    <${Form} failure=${failure} onSubmit=${submitClasses}>
      <${ClassificationFields} texts=${texts} onChange=${setTexts} />
      ${texts.method === "edges" && indexRange && html`<p class="muted">This map's index runs from ${indexRange.join(" to ")}.</p>`}
      <button disabled=${isBusy}>Use these classes</button>
      <${FormErrorNotice} />
    <//>`;
}
