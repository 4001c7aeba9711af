// The layer versions that a study read, and the differences between two studies.

import { useResource } from "../../../api/hooks.js";
import { html, Loading } from "../../../components/elements.js";
import { Select } from "../../../components/forms.js";
import { PlainTable } from "../../../components/tables.js";
import { formatDateTime, formatHeading, formatStudyName, LAYER_ROLE_TITLES } from "../../../formatting.js";
import { setQuery } from "../../../routing.js";

const OMISSION_REASONS = { not_selected: "not selected", scenario_only: "kept for scenarios" };
const CHECKSUM_PREFIX_LENGTH = 8;

/** @param {Workspace} workspace */
const getLayersVersion = ({ layers }) => layers.map((layer) => layer.version_id).join();

/** @param {Source | null} source */
const formatSource = (source) => (source ? `${source.layer_name}, version ${source.version}` : "not read");

/** @param {Source} source */
function renderState({ state, layer_name, latest_name, latest_version }) {
  if (state === "current") return latest_name === layer_name ? "current" : `current, as “${latest_name}”`;
  return html`<span class="badge warning">${state === "deleted" ? "deleted" : `replaced by version ${latest_version}`}</span>`;
}

/** @param {{workspace: Workspace, study: Study}} props */
export function StudySources({ workspace, study }) {
  /** @type {[Source[] | null, string]} */
  const [sources, error] = useResource(`/studies/${study.id}/sources`, getLayersVersion(workspace));
  const rows = sources?.map((source) => [
    html`${source.layer_name}<div class="muted">${LAYER_ROLE_TITLES[source.role]}</div>`,
    html`${source.version}<div class="muted">${formatDateTime(source.imported_at)}</div>`,
    renderState(source),
  ]);
  const omissions = study.omitted_layers.map(({ name, reason }) => `“${name}” (${OMISSION_REASONS[reason]})`);
  return html`
    <section class="provenance card stack">
      <h3>Layers that it read</h3>
      ${rows ? html`<${PlainTable} label="Layers that it read" columns=${["Layer", "Version", "Now"]} rows=${rows} />` : html`<${Loading} error=${error} />`}
      ${omissions.length > 0 && html`<p class="muted">Left out: ${omissions.join(", ")}.</p>`}
    </section>`;
}

/**
 * Formats a JSON value of a comparison.
 * @param {unknown} value
 * @returns {string}
 */
function formatValue(value) {
  if (value === null || value === undefined) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number(value.toPrecision(10)));
  if (typeof value === "string") return /^[0-9a-f]{64}$/.test(value) ? value.slice(0, CHECKSUM_PREFIX_LENGTH) : value;
  if (Array.isArray(value)) return value.map(formatValue).join(typeof value[0] === "object" ? "; " : ", ") || "none";
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return entries
    .map(([name, item]) => (name === "name" ? item : `${name.replaceAll("_", " ")} ${formatValue(item)}`))
    .join(", ");
}

/** @type {(difference: Schemas["ValueDifference"], prefix?: string) => string[]} */
const buildDifferenceRow = ({ field, first, second }, prefix = "") => [
  prefix + formatHeading(field.replaceAll(".", ": ")),
  formatValue(first),
  formatValue(second),
];

/**
 * Lists what differs between `study` and the study in the parameter `versus`, which defaults to its predecessor.
 * @param {ViewProps & {study: Study}} props
 */
export function StudyDifferences({ workspace, study, query }) {
  const otherStudies = workspace.studies.filter(({ id }) => id !== study.id);
  const other =
    otherStudies.find(({ id }) => id === query.get("versus")) ??
    otherStudies.find(({ id }) => id === study.origin?.study_id) ??
    otherStudies.find(({ number }) => number < study.number) ??
    otherStudies[otherStudies.length - 1];
  /** @type {[Schemas["StudyComparison"] | null, string]} */
  const [comparison, error] = useResource(`/studies/${study.id}/comparison?against=${other.id}`, workspace.jobsVersion);

  /** @param {Schemas["StudyComparison"]} differences */
  function renderDifferences({ layers, settings, counts }) {
    const layerRows = layers.flatMap(({ first, second, details }) => {
      const name = (first ?? second)?.name;
      return [
        [`Layer ${name}`, formatSource(first), formatSource(second)],
        ...details.map((detail) => buildDifferenceRow(detail, `${name}: `)),
      ];
    });
    const rows = [...layerRows, ...[...settings, ...counts].map((difference) => buildDifferenceRow(difference))];
    if (!rows.length) return html`<p>They read the same data with the same settings.</p>`;
    return html`<${PlainTable} label="What differs" columns=${["Item", formatStudyName(study), formatStudyName(other)]} rows=${rows} />`;
  }
  return html`
    <section class="provenance card stack">
      <div class="inline row wrap">
        <h3>What differs</h3>
        <${Select} label="From" value=${other.id} options=${otherStudies.map((candidate) => [candidate.id, formatStudyName(candidate)])}
          onChange=${(/** @type {string} */ id) => setQuery({ versus: id })} />
      </div>
      ${comparison ? renderDifferences(comparison) : html`<${Loading} error=${error} />`}
    </section>`;
}
