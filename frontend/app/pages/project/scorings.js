// The list of a project's scorings against newer inventories, and the result of the selected one.

import { useResource } from "../../api/hooks.js";
import { BarChart, ChartSource } from "../../components/charts/charts.js";
import { RocChart } from "../../components/charts/run-charts.js";
import { ErrorNotice, Facts, html, Warnings } from "../../components/elements.js";
import { ScrollingTable } from "../../components/tables.js";
import {
  formatDateTime,
  formatDecimal,
  formatInterval,
  formatPercent,
  formatRunName,
  formatScore,
  formatUsage,
} from "../../formatting.js";
import { buildViewUrl } from "../../routing.js";

/** @param {Scoring} scoring */
function formatInventory({ inventory, since, surveyed_area }) {
  const name = inventory ? `${inventory.name}, version ${inventory.version}` : "an unrecorded inventory";
  return [name, since && `from ${since}`, surveyed_area && `within ${surveyed_area.name}`].filter(Boolean).join(", ");
}

/**
 * Displays the scoring of `run` that the parameter `scoring` selects, or else its newest, above the project's list.
 * @param {ViewProps & {run: Run}} props
 */
export function Scorings({ workspace, run, query }) {
  const { project, studies, jobsVersion } = workspace;
  /** @type {[Scoring[] | null, string]} */
  const [scorings, error] = useResource(`/projects/${project.id}/scorings`, jobsVersion);
  if (!scorings?.length) return html`<${ErrorNotice} error=${error} />`;
  const selectedScoring = scorings.find(({ id, run_id }) => run_id === run.id && id === (query.get("scoring") ?? id));
  const runs = studies.flatMap((study) => study.runs);
  const rows = scorings.map((scoring) => {
    const scoredRun = runs.find(({ id }) => id === scoring.run_id);
    const url = buildViewUrl(project, `runs/${scoring.run_id}/reuse`, { scoring: scoring.id });
    return [
      html`<a href=${url} aria-current=${scoring === selectedScoring}>${formatDateTime(scoring.created_at)}</a>`,
      scoredRun ? formatRunName(scoredRun, [], workspace) : scoring.run_label,
      formatInventory(scoring),
      formatScore(/** @type {Schemas["Score"]} */ (scoring.result)),
    ];
  });
  const inventoryName = selectedScoring && formatInventory(selectedScoring);
  return html`
    ${
      selectedScoring &&
      html`
        <${ChartSource.Provider} value="${formatRunName(run, [], workspace)}, on ${inventoryName}">
          <${ScoringResult} scoring=${selectedScoring.result} inventoryName=${inventoryName} run=${run} />
        <//>`
    }
    <section class="card stack">
      <h3>Scorings in this project</h3>
      <${ScrollingTable} label="Scorings" columns=${["Date", "Run", "Inventory", "AUC"]} rows=${rows} />
    </section>`;
}

/** @param {{scoring: any, inventoryName: string, run: Run}} props */
function ScoringResult({ scoring, inventoryName, run }) {
  /** @type {Run["class_areas"]} */
  const classes = scoring.classes.toReversed();
  return html`
    <section class="charts" aria-label="Score on the newer landslides">
      <div class="card stack">
        <h3>On ${inventoryName}</h3>
        <${Facts} facts=${[
          ["AUC", html`<strong class="auc">${formatDecimal(scoring.auc)}</strong>`],
          ["Its 95% interval", formatInterval(scoring.auc_interval)],
          ["AUC in its own study", formatDecimal(run.metrics.auc)],
          ["Missed by the top fifth of the area", formatPercent(scoring.missed_by_top_fifth)],
        ]} />
        <p class="muted">${formatUsage(scoring.landslides, "landslides")}</p>
        <${Warnings} notes=${scoring.notes} />
      </div>
      <${RocChart} curves=${[{ name: "Newer landslides", roc: scoring.roc, metrics: scoring }, { name: "Its own study's", roc: run.roc, metrics: run.metrics }]} />
      <${BarChart} title="Newer landslides by class" xLabel="Share" yLabel="Class" names=${classes.map((mapClass) => mapClass.name)} series=${[
        { name: "Of the area", values: classes.map((mapClass) => mapClass.area_share) },
        { name: "Of landslides", values: classes.map((mapClass) => mapClass.landslide_share) },
      ]} />
    </section>`;
}
