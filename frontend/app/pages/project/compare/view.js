// The compare view: a table of all runs, charts of the selected runs, and the statistical tests within one study.

import { getJson } from "../../../api/client.js";
import { useAsyncValue } from "../../../api/hooks.js";
import { getFinishedRuns } from "../../../api/workspace.js";
import { BarChart, ChartSource } from "../../../components/charts/charts.js";
import { IndexHistogram, RateChart, RocChart } from "../../../components/charts/run-charts.js";
import { Empty, ErrorNotice, html, Loading } from "../../../components/elements.js";
import { Select } from "../../../components/forms.js";
import { formatDateTime, formatRunName, formatStudyName } from "../../../formatting.js";
import { buildViewUrl, setQuery } from "../../../routing.js";
import { getValidationDifference, useChangedInventoryIds } from "./comparability.js";
import { EnvelopeButton, EnvelopeList } from "./envelopes.js";
import { RunsTable } from "./runs-table.js";
import { StudyComparison } from "./study-comparison.js";

const DEFAULT_SELECTED_RUN_COUNT = 6;

/** @param {ViewProps} props */
export function CompareView({ workspace, query }) {
  const { project, studies } = workspace;
  if (!studies.length)
    return html`
      <${Empty} title="There is nothing to compare yet">
        <p class="muted">Every run of every study will be listed here.</p>
        <a class="button primary" href=${buildViewUrl(project, "data")}>Go to the data</a>
      <//>`;
  return html`<${Comparison} workspace=${workspace} query=${query} />`;
}

/** @param {ViewProps} props */
function Comparison({ workspace, query }) {
  const { project, studies } = workspace;
  const latestTrainedStudy = studies.find((candidate) => !candidate.applies_run && getFinishedRuns([candidate]).length);
  const study = studies.find((candidate) => candidate.id === query.get("study")) ?? latestTrainedStudy ?? studies[0];
  const [changedInventoryIds, comparisonError] = useChangedInventoryIds(studies, study);
  const allRuns = getFinishedRuns(studies);
  const ids =
    query.get("runs")?.split(",") ??
    getFinishedRuns([study])
      .slice(0, DEFAULT_SELECTED_RUN_COUNT)
      .map((run) => run.id);
  const selectedRuns = ids.flatMap((id) => allRuns.find((run) => run.id === id) ?? []);
  const [firstStudy, ...otherStudies] = studies.filter((candidate) =>
    selectedRuns.some((run) => run.study_id === candidate.id),
  );
  const hasMixedValidation = otherStudies.some(
    (other) =>
      getValidationDifference(other, firstStudy) ||
      getValidationDifference(firstStudy, other) ||
      changedInventoryIds?.includes(other.id) !== changedInventoryIds?.includes(firstStudy.id),
  );
  const renderMapLink = (/** @type {string} */ title, layer = "") =>
    html`<a class="button" href=${buildViewUrl(project, `runs/${selectedRuns[0].id}`, { against: selectedRuns[1].id, layer })}>${title}</a>`;

  return html`
    <div class="scroller">
      <div class="sheet stack">
        <section class="card stack">
          <div class="inline row wrap">
            <h2 class="grow">Runs</h2>
            <${Select} label="Against" value=${study.id} onChange=${(/** @type {string} */ id) => setQuery({ study: id })}
              options=${studies.map((candidate) => [candidate.id, `${formatStudyName(candidate)}, ${formatDateTime(candidate.created_at)}`])} />
          </div>
          <${RunsTable} workspace=${workspace} query=${query} selectedIds=${selectedRuns.map((run) => run.id)} reference=${study}
            changedInventoryIds=${changedInventoryIds} />
          <${ErrorNotice} error=${comparisonError} />
          <div class="row wrap">
            ${selectedRuns.length === 2 && [renderMapLink("Swipe their maps"), renderMapLink("Map where they differ", "differences")]}
            ${workspace.canEdit && selectedRuns.length > 1 && html`<${EnvelopeButton} workspace=${workspace} runs=${selectedRuns} />`}
            <p class="muted">
              Tick runs to chart them, or just two to compare their maps. A run that was not validated like
              ${" "}${formatStudyName(study)} is marked: its scores do not rank against that study's.
            </p>
          </div>
        </section>
        <${EnvelopeList} workspace=${workspace} />
        ${hasMixedValidation && html`<p class="notice warning">The ticked runs were not validated alike, so a higher curve need not be a better map.</p>`}
        ${selectedRuns.length > 0 && html`<${SelectedRunCharts} workspace=${workspace} selectedRuns=${selectedRuns} />`}
        <${StudyComparison} key=${study.id} workspace=${workspace} study=${study} selectedRuns=${selectedRuns} query=${query} />
      </div>
    </div>`;
}

/**
 * Plots `selectedRuns` on shared axes.
 * @param {{workspace: Workspace, selectedRuns: RunSummary[]}} props
 */
function SelectedRunCharts({ workspace, selectedRuns }) {
  const paths = selectedRuns.map((run) => `/runs/${run.id}`);
  // The key is constant, so that the current charts stay until the next selection has loaded.
  /** @type {[Run[] | null, string]} */
  const [fullRuns, error] = useAsyncValue(
    "runs",
    () => Promise.all(paths.map(getJson)),
    paths.join() + workspace.jobsVersion,
  );
  if (!fullRuns) return html`<${Loading} error=${error} />`;

  const runs = fullRuns.map((run) => ({ ...run, name: formatRunName(run, fullRuns, workspace) }));
  const buildRateSeries = (/** @type {"success_rate" | "prediction_rate"} */ curve) =>
    runs.map(({ name, rates }) => ({ name, x: rates?.area_share ?? [], y: rates?.[curve] ?? [] }));
  const aucSeries = {
    name: "AUC",
    values: runs.map(({ metrics }) => metrics.auc),
    lows: runs.map(({ metrics }) => metrics.auc_interval?.[0] ?? null),
    highs: runs.map(({ metrics }) => metrics.auc_interval?.[1] ?? null),
  };
  // Classes of one name have different ranks in maps with different class counts, so each count has its own charts.
  const runGroups = [...Map.groupBy(runs, (run) => run.class_areas.length)];
  /** @param {[number, typeof runs]} group */
  function renderClassCharts([classCount, groupRuns]) {
    const suffix = runGroups.length > 1 ? `, ${classCount} classes` : "";
    const note = groupRuns.length === 1 && groupRuns[0].name;
    const names = groupRuns[0].class_areas.map((mapClass) => mapClass.name).reverse();
    const buildSeries = (/** @type {"area_share" | "held_out_share"} */ field) =>
      groupRuns.map(({ name, class_areas }) => ({
        name,
        values: class_areas.map((mapClass) => mapClass[field]).reverse(),
      }));
    return html`
      <${BarChart} title="Class areas${suffix}" note=${note} xLabel="Share of the area" yLabel="Class" names=${names} series=${buildSeries("area_share")} />
      <${BarChart} title="Landslides by class${suffix}" note=${note} xLabel="Share of held-out landslides" yLabel="Class" names=${names} series=${buildSeries("held_out_share")} />`;
  }
  const studyNames = workspace.studies.filter(({ id }) => runs.some((run) => run.study_id === id)).map(formatStudyName);

  return html`<${ChartSource.Provider} value=${studyNames.join(", ")}>
    <h2>The ticked runs</h2>
    <div class="charts">
      <${RocChart} curves=${runs} />
      <${RateChart} title="Prediction-rate curves" note="On held-out landslides." series=${buildRateSeries("prediction_rate")} />
      <${RateChart} title="Success-rate curves" note="On training landslides, so they measure fit and not skill." series=${buildRateSeries("success_rate")} />
      <${BarChart} title="AUC" note="With its 95% interval." showsPoints xLabel="AUC" yLabel="Run" names=${runs.map((run) => run.name)} series=${[aucSeries]} />
      ${runGroups.map(renderClassCharts)}
    </div>
    <details>
      <summary>Histograms of their indices</summary>
      <div class="charts inside">${runs.map((run) => html`<${IndexHistogram} key=${run.id} title=${run.name} run=${run} />`)}</div>
    </details>
  <//>`;
}
