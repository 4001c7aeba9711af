// A run's summary: its performance in plain language, its scores and its class areas.

import { useState } from "../../../../vendor/hooks.js";
import { API_ROOT } from "../../../api/client.js";
import { createLazyComponent, Facts, html, Swatch, Warnings } from "../../../components/elements.js";
import { PlainTable } from "../../../components/tables.js";
import {
  formatArea,
  formatCount,
  formatDecimal,
  formatHeading,
  formatInterval,
  formatPercent,
  formatScore,
  formatUsage,
  VALIDATION_TITLES,
} from "../../../formatting.js";
import { buildCurrentUrl, buildViewUrl } from "../../../routing.js";
import { formatExistingMapKey, getClassesVersion } from "./layers.js";

const ReclassificationForm = createLazyComponent(() => import("../classification.js"), "ReclassificationForm");

/** @param {RunProps & {envelope?: Envelope}} props */
export function RunSummaryPanel({ workspace, run, study, envelope }) {
  const isHeldOut = run.class_areas.every((mapClass) => mapClass.held_out_share !== null);
  const rows = run.class_areas
    .toReversed()
    .map((mapClass) => [
      html`<${Swatch} colour=${mapClass.colour} />${mapClass.name}`,
      formatArea(mapClass.area_km2),
      formatPercent(mapClass.area_share),
      formatPercent(mapClass.held_out_share ?? mapClass.landslide_share),
    ]);
  const nonLandslides = study.non_landslides;
  return html`
    <section class="stack">
      <h2>How well it works</h2>
      ${
        envelope
          ? html`<${EnvelopeSummary} workspace=${workspace} envelope=${envelope} notes=${run.notes} />`
          : html`
            <${PerformanceSummary} run=${run} study=${study} />
            <${Warnings} notes=${[...study.notes, ...run.notes]} />
            ${run.maps.includes("unsurveyed") && html`<a href=${buildCurrentUrl({ layer: "unsurveyed" })}>Show the ground that appears unsurveyed</a>`}
            <${ExistingMapSummary} run=${run} study=${study} />
            <${PersistentDetails} title="Scores and settings"><${Scores} run=${run} study=${study} /><//>`
      }
    </section>
    <section class="stack">
      <h2>Classes</h2>
      <${PlainTable} label="Class areas" columns=${["Class", "km²", "Of the area", "Of landslides"]} rows=${rows} />
      <p class="muted">
        Classes are relative to this area: “${run.class_areas[0].name}” does not mean safe. ${" "}
        ${isHeldOut ? "The landslides are those that were set aside to test the map." : "These landslides include those that the map learned from, so they flatter it."}
      </p>
      ${
        !envelope &&
        html`
          <p class="muted">
            ${formatUsage(study.landslides, "landslides")} ${nonLandslides.used + nonLandslides.dropped > 0 && formatUsage(nonLandslides, "given non-landslides")}
            ${study.unit_count && ` The map has ${formatCount(study.unit_count)} slope units.`}
          </p>`
      }
      ${workspace.canEdit && !envelope && html`<${PersistentDetails} title="Change the classes"><${ReclassificationForm} key=${run.id + getClassesVersion(run)} run=${run} onStarted=${workspace.refresh} /><//>`}
    </section>
    <section class="stack">
      <p class="muted">Click the map to see the class of a place, and why.</p>
      <div class="row wrap">
        <a class="button primary" href=${buildViewUrl(workspace.project, `runs/${run.id}/publish`)}>
          ${workspace.canEdit ? "Publish or download" : "Download"}
        </a>
        <a class="button" href="${API_ROOT}/runs/${run.id}/susceptibility.tif" download>GeoTIFF</a>
      </div>
    </section>`;
}

/** @param {{workspace: Workspace, envelope: Envelope, notes: string[]}} props */
function EnvelopeSummary({ workspace: { project }, envelope: { id, members }, notes }) {
  const rows = members.map(({ run_id, label, run_label, study_number, auc, landslides }) => [
    html`<a href=${buildViewUrl(project, `runs/${run_id}`)}>${label}</a><div class="muted">${run_label}, Study ${study_number}</div>`,
    landslides,
    formatDecimal(auc),
  ]);
  return html`
    <p>Each place has the worst of its classes in these maps.</p>
    <${PlainTable} label="Members" columns=${["Map", "Landslides", "AUC"]} rows=${rows} />
    <${Warnings} notes=${notes} />
    <div class="row wrap">
      <a href=${buildCurrentUrl({ layer: "governing", against: null })}>Show which type governs</a>
      <a class="button quiet" href="${API_ROOT}/envelopes/${id}/governing.tif" download>Download it</a>
    </div>`;
}

/**
 * States how `run` compares with each existing map that its study scored.
 * @param {{run: Run, study: Study}} props
 */
function ExistingMapSummary({ run, study }) {
  return study.existing_maps.map(({ name, layer_id, auc, differences }) => {
    const difference = differences.find(({ run_id }) => run_id === run.id);
    if (!difference) return null;
    const [low, high] = difference.interval ?? [0, 0];
    const verdict = low > 0 ? "better than" : high < 0 ? "worse than" : "not clearly different from";
    return html`
      <p>
        It is ${verdict} “${name}”, with a score of ${formatDecimal(difference.run_auc, 2)} against ${formatDecimal(auc, 2)}. ${" "}
        ${layer_id && html`<a href=${buildCurrentUrl({ against: formatExistingMapKey(layer_id), layer: null })}>Swipe the two</a>`}
      </p>`;
  });
}

/**
 * Displays a `<details>` element that starts closed, and stores its state in localStorage.
 * @param {{title: string, children: unknown}} props
 */
function PersistentDetails({ title, children }) {
  const [isOpen, setOpen] = useState(() => localStorage.getItem(`open ${title}`) === "true");
  /** @param {{currentTarget: HTMLDetailsElement}} event */
  function handleToggle({ currentTarget: { open } }) {
    localStorage.setItem(`open ${title}`, String(open));
    setOpen(open);
  }
  return html`
    <details open=${isOpen} onToggle=${handleToggle}>
      <summary>${title}</summary>
      ${isOpen && html`<div class="stack inside">${children}</div>`}
    </details>`;
}

/** @param {{run: Run, study: Study}} props */
function PerformanceSummary({ run: { metrics }, study }) {
  if (metrics.missed_by_top_fifth === null)
    return html`<p>Its score is ${formatDecimal(metrics.auc, 2)}, where 0.5 is chance and 1 is perfect.</p>`;
  const testSetDescription = {
    spatial: "landslides on ground that it had not seen",
    landslide: "the landslides that it had not seen",
    date: `the landslides from ${study.split_date} on`,
    cell: "the landslide cells that were set aside",
  }[study.settings.validation];
  return html`
    <p>
      <span class="score">${Math.round(100 * (1 - metrics.missed_by_top_fifth))}%</span> of ${testSetDescription} lay in the fifth of the
      area that ${study.applies_run ? "the original map" : "it"} rates highest. Guessing would find 20%.
    </p>
    ${
      metrics.later_landslides &&
      study.settings.validation !== "date" &&
      html`
        <p>
          Its score is <strong>${formatDecimal(metrics.auc, 2)}</strong>, where 0.5 is chance and 1 is perfect. Learning only from earlier
          ${" "}landslides, it scores <strong>${formatDecimal(metrics.later_landslides.auc, 2)}</strong> on those
          ${" "}from ${metrics.later_landslides.split_date} on, which is the better guide to the future.
        </p>`
    }
    ${
      study.settings.validation === "cell" &&
      html`<p class="notice warning">It learned from other cells of the same landslides, so this flatters it.</p>`
    }`;
}

/** @param {{run: Run, study: Study}} props */
function Scores({ run, study }) {
  const { metrics } = run;
  const { validation, layout, seed, filter } = study.settings;
  const modelSettings = Object.entries(run.settings).filter(([name]) => !["name", "factors", "matrix"].includes(name));
  return html`
    <${Facts} facts=${[
      ["AUC (0.5 is chance)", html`<strong class="auc">${formatDecimal(metrics.auc)}</strong>`],
      ["Its 95% interval", formatInterval(metrics.auc_interval)],
      ["AUC on later landslides", metrics.later_landslides && formatScore(metrics.later_landslides)],
      ["AUC of slope alone", formatDecimal(study.slope_alone?.auc)],
      ["AUC on sloping ground", formatDecimal(metrics.on_slopes?.auc)],
      ["AUC without the finest scales", formatDecimal(metrics.without_finest_scales?.auc)],
      ["AUC by cell split (inflated)", validation !== "cell" && formatDecimal(metrics.cell_split?.auc)],
      ["Success rate", formatDecimal(metrics.success_rate)],
      ["Prediction rate", formatDecimal(metrics.prediction_rate)],
      ["Accuracy", formatDecimal(metrics.confusion?.accuracy)],
      ["Brier score (0.25 is chance)", formatDecimal(metrics.brier)],
      ["Outside applicability", run.outside_applicability !== null && formatPercent(run.outside_applicability)],
    ]} />
    <h3>Settings</h3>
    <${Facts} facts=${[
      ["Validation", VALIDATION_TITLES[validation] + (layout === "regions" ? ", whole regions" : "")],
      ["Landslides", filter && `${filter.field}: ${filter.values.join(", ")}`],
      ["Seed", seed],
      ...modelSettings.map(([name, value]) => [formatHeading(name), [value ?? []].flat().join(", ")]),
      ["Factors", study.factors.join(", ")],
    ]} />`;
}
