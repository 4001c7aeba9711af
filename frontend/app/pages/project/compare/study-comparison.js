// The comparisons that require shared folds, and therefore exist only within one study.

import { sendRequest } from "../../../api/client.js";
import { useAction, useResource } from "../../../api/hooks.js";
import { getFinishedRuns } from "../../../api/workspace.js";
import { BarChart, ChartSource, createShader, MatrixChart } from "../../../components/charts/charts.js";
import { ErrorNotice, html, Warnings } from "../../../components/elements.js";
import { RenameControl } from "../../../components/rename.js";
import { ScrollingTable } from "../../../components/tables.js";
import {
  formatDecimal,
  formatHeading,
  formatInterval,
  formatModelTitle,
  formatRunTitle,
  formatStudyName,
  usesIntervals,
} from "../../../formatting.js";
import { AnalysisNotice, getStudyStage, TableLoader } from "../analysis.js";
import { ScenarioNotice } from "../run-picker.js";
import { ExistingMapScores } from "./existing-maps.js";
import { Figures } from "./figures.js";
import { StudyDifferences, StudySources } from "./provenance.js";

const MAX_MATRIX_RUNS = 20;
const SIGNIFICANCE_LEVEL = 0.05;

/** @typedef {Record<string, any>} TableRecord */

/**
 * Returns the label that identifies `run` in its study's tables.
 * @param {RunSummary} run
 */
const getRunLabel = (run) => `${run.label}, ${run.intervals} intervals`;

/** @param {ViewProps & {study: Study, selectedRuns: RunSummary[]}} props */
export function StudyComparison({ workspace, study, selectedRuns, query }) {
  const { models, jobsVersion } = workspace;
  const { runAction, isBusy, error } = useAction(workspace.envelopes.length);
  const allRuns = getFinishedRuns([study]);
  const path = `/studies/${study.id}`;
  const hasTables = allRuns.length > 1 && getStudyStage(study, workspace.jobs) !== "studying";
  const [tables, tablesError] = useResource(hasTables ? `${path}/tables` : null, jobsVersion);
  const runs = allRuns.length > MAX_MATRIX_RUNS ? allRuns.filter((run) => selectedRuns.includes(run)) : allRuns;
  const titles = runs.map((run) => formatRunTitle(run, models));
  const name = formatStudyName(study);

  /**
   * @type {(table: string, renderTable: (records: TableRecord[], table: Table) => unknown, query?: string) => unknown}
   */
  const renderFromTable = (table, renderTable, query = "") =>
    tables?.includes(table) &&
    html`<${TableLoader} path="${path}/tables/${table}.json${query}" version=${jobsVersion}>${renderTable}<//>`;
  /**
   * @type {(caption: object, buildCell: (record: TableRecord, sign: number) => unknown) =>
   *   (records: TableRecord[]) => unknown}
   */
  const createPairRenderer = (caption, buildCell) => (records) => {
    const allRunRecords = records.filter((record) => (record.among ?? "all runs") === "all runs");
    const recordsByPair = new Map(allRunRecords.map((record) => [`${record.first}\n${record.second}`, record]));
    /** @type {(row: number, column: number) => unknown} */
    function getCell(row, column) {
      const [rowLabel, columnLabel] = [getRunLabel(runs[row]), getRunLabel(runs[column])];
      const record =
        recordsByPair.get(`${rowLabel}\n${columnLabel}`) ?? recordsByPair.get(`${columnLabel}\n${rowLabel}`);
      return record && buildCell(record, record.first === rowLabel ? 1 : -1);
    }
    return html`<${MatrixChart} ...${caption} isNumbered wide=${runs.length > 5} yLabel="Run" xLabel="Other run" rows=${titles} columns=${titles} getCell=${getCell} />`;
  };
  // A study of 400 runs has 79,800 pairs, so a large study requests only the selected runs.
  const runQuery = runs === allRuns ? "" : `?${runs.map((run) => `run=${run.id}`).join("&")}`;
  /** @type {(table: string, ...options: Parameters<typeof createPairRenderer>) => unknown} */
  const renderPairMatrix = (table, ...options) =>
    runs.length > 1 && renderFromTable(table, createPairRenderer(...options), runQuery);
  /** @type {(records: TableRecord[], table: Table) => unknown} */
  const renderPlainTable = (_, { title, columns, rows }) => html`
    <section class="chart wide card stack"><h3>${title}</h3><${ScrollingTable} label=${title} columns=${columns.map(formatHeading)} rows=${rows} /></section>`;
  /** @param {TableRecord[]} records */
  function renderWeights(records) {
    const weightedRuns = runs.filter((run) => getRunLabel(run) in records[0]);
    const series = weightedRuns.map((run) => ({
      name: formatRunTitle(run, models),
      values: records.map((record) => record[getRunLabel(run)]),
    }));
    return (
      series.length > 0 &&
      html`<${BarChart} title="Weights" xLabel="Weight" yLabel="Factor" names=${records.map((record) => record.factor)} series=${series} />`
    );
  }
  const deleteStudy = () =>
    confirm(`Delete ${name} with its maps? This cannot be undone.`) &&
    runAction(() => sendRequest("DELETE", path).then(workspace.refresh));

  return html`
    <div class="row wrap">
      <h2>Within ${name}</h2>
      ${workspace.canEdit && html`<${RenameControl} noun=${study.applies_run ? "scenario" : "study"} path=${path} name=${study.name} onRenamed=${workspace.refresh} />`}
      <span class="grow"></span>
      ${workspace.canEdit && html`<button class="danger" disabled=${isBusy} onClick=${deleteStudy}>Delete study</button>`}
    </div>
    <${ErrorNotice} error=${error || tablesError} />
    <${ScenarioNotice} workspace=${workspace} study=${study} />
    <${Warnings} notes=${[...study.notes, ...study.runs.flatMap((run) => (run.error ? `${formatRunTitle(run, models)} failed. ${run.error.detail}` : []))]} />
    <div class="columns">
      <div class="stack">
        <${StudySources} workspace=${workspace} study=${study} />
        ${allRuns.length > 0 && html`<${Figures} study=${study} selectedRuns=${selectedRuns} />`}
      </div>
      ${workspace.studies.length > 1 && html`<${StudyDifferences} workspace=${workspace} study=${study} query=${query} />`}
    </div>
    ${allRuns.length > 0 && !study.applies_run && html`<${ExistingMapScores} workspace=${workspace} study=${study} />`}
    ${allRuns.length > 1 ? html`<${AnalysisNotice} workspace=${workspace} study=${study} />` : html`<p class="muted">A study of several models or interval counts has its tests here.</p>`}
    ${runs !== allRuns && html`<p class="muted">With over ${MAX_MATRIX_RUNS} runs, the matrices show the ticked ones. The tables have them all.</p>`}
    <div class="charts"><${ChartSource.Provider} value=${name}>
      ${allRuns.length > 1 && html`<${AucMatrix} runs=${allRuns} models=${models} />`}
      ${renderFromTable("weights", renderWeights)}
      ${renderPairMatrix("auc_differences", DIFFERENCE_CAPTION, buildDifferenceCell)}
      ${renderPairMatrix("pairwise", PAIRWISE_TEST_CAPTION, buildPValueCell)}
      ${renderPairMatrix("kappa", KAPPA_CAPTION, ({ kappa }) => kappa !== null && { value: kappa, shade: kappa })}
      ${renderFromTable("interval_choice", renderPlainTable)}
      ${renderFromTable("friedman", renderPlainTable)}
    <//></div>`;
}

const DIFFERENCE_CAPTION = {
  title: "Differences in AUC",
  measure: "Row less column",
  note: "This is the test of which run is better: the row's AUC less the column's. A star and a colour mark those whose 95% interval leaves out 0.",
};
const PAIRWISE_TEST_CAPTION = {
  title: "Do the index values differ?",
  measure: "p",
  note: "Dunn's p-values, with Bonferroni's correction, coloured under 0.05. They do not say which run is better, and indices on different scales always differ.",
};
const KAPPA_CAPTION = {
  title: "Kappa between the classed maps",
  measure: "Kappa",
  note: "1 is full agreement, and 0 is chance. A cell is empty where the numbers of classes differ.",
};

/** @type {(record: TableRecord, sign: number) => import("../../../components/charts/charts.js").MatrixCell} */
function buildDifferenceCell({ difference, low, high }, sign) {
  const [value, isSignificant] = [sign * difference, low * high > 0];
  const interval = low === null ? [] : [sign * low, sign * high].sort((first, second) => first - second);
  return {
    value,
    shade: isSignificant ? 0.7 * Math.sign(value) : 0,
    text: formatDecimal(value) + (isSignificant ? "*" : ""),
    interval: interval.length ? interval : undefined,
    detail: interval.length ? `95% interval: ${formatInterval(interval)}` : "",
  };
}

/** @param {TableRecord} record */
const buildPValueCell = ({ p_value }) => ({
  value: p_value,
  shade: p_value < SIGNIFICANCE_LEVEL ? 0.7 : 0,
  text: p_value < 0.001 ? "<0.001" : formatDecimal(p_value),
});

/** @param {{runs: RunSummary[], models: Model[]}} props */
function AucMatrix({ runs, models }) {
  const modelRuns = [...new Map(runs.map((run) => [run.label, run])).values()];
  const getColumnTitle = (/** @type {RunSummary} */ run) => (usesIntervals(run) ? String(run.intervals) : "none");
  const columns = [...new Set(runs.map(getColumnTitle))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const shadeValue = createShader(runs.map((run) => run.metrics?.auc ?? 0));
  /** @type {(row: number, column: number) => unknown} */
  const getCell = (row, column) =>
    shadeValue(
      runs.find((run) => run.label === modelRuns[row].label && getColumnTitle(run) === columns[column])?.metrics?.auc,
    );
  return html`
    <${MatrixChart} title="AUC by model and interval count" measure="AUC" yLabel="Model" xLabel="Intervals" wide=${columns.length > 6}
      rows=${modelRuns.map((run) => formatModelTitle(run, models))} columns=${columns} getCell=${getCell} />`;
}
