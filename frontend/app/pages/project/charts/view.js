// The charts view of one run: its scores, its factors' importance and its training history.

import { useResource } from "../../../api/hooks.js";
import { BarChart, ChartSource, LineChart } from "../../../components/charts/charts.js";
import { IndexHistogram, RateChart, RocChart } from "../../../components/charts/run-charts.js";
import { ErrorNotice, html } from "../../../components/elements.js";
import { formatHeading, formatRunName, isEnvelope } from "../../../formatting.js";
import { AnalysisNotice, TableLoader } from "../analysis.js";
import { RunViewFrame } from "../run-picker.js";
import { FactorCharts } from "./factor-charts.js";

/** @typedef {Record<string, (records: Record<string, any>[]) => unknown>} ChartsByTable */

/** @type {(records: Record<string, any>[], name: string) => any[]} */
const getColumn = (records, name) => records.map((record) => record[name]);

/** @type {(records: Record<string, any>[], name: string, xColumn: string, yColumn: string) => object} */
const buildSeries = (records, name, xColumn, yColumn) => ({
  name,
  x: getColumn(records, xColumn),
  y: getColumn(records, yColumn),
});

/**
 * @type {(title: string, note: string, categoryColumn: string, measure: string, xLabel: string) =>
 *   ChartsByTable[string]}
 */
const createRankingRenderer = (title, note, categoryColumn, measure, xLabel) => (records) =>
  html`
  <${BarChart} title=${title} note=${note} xLabel=${xLabel} yLabel=${formatHeading(categoryColumn)} names=${getColumn(records, categoryColumn)}
    series=${[{ name: xLabel, values: getColumn(records, measure) }]} />`;

/** @type {ChartsByTable} */
const SCORE_CHARTS = {
  reliability: (records) => html`
    <${LineChart} title="Reliability" isUnitSquare xLabel="Index" yLabel="Share that are landslides"
      note="Half of these samples are landslides. Real ones are far rarer, so the index is not a probability."
      series=${[buildSeries(records, "Held-out samples", "mean_index", "landslide_share")]} />`,
};

/** @type {ChartsByTable} */
const IMPORTANCE_CHARTS = {
  importance(records) {
    const [values, lows, highs] = ["auc_lost", "least_in_a_fold", "most_in_a_fold"].map((name) =>
      getColumn(records, name),
    );
    return html`
      <${BarChart} title="Importance" xLabel="AUC lost when it is shuffled" yLabel="Factor" names=${getColumn(records, "factor")}
        note="Lines span the folds. Factors that repeat each other share their importance."
        series=${[{ name: "AUC lost", values, lows, highs }]} />`;
  },
  weights: createRankingRenderer("Weights", "They add up to 1.", "factor", "weight", "Weight"),
  coefficients: createRankingRenderer(
    "Coefficients",
    "Of the logistic regression.",
    "factor",
    "coefficient",
    "Log-odds",
  ),
  contributions: createRankingRenderer("Contributions by factor", "", "factor", "share", "Share of all contributions"),
  group_contributions: createRankingRenderer(
    "Contributions by group",
    "",
    "group",
    "share",
    "Share of all contributions",
  ),
};

/** @type {ChartsByTable} */
const TRAINING_CHARTS = {
  training_curves(records) {
    const finalRecords = records.filter((record) => record.fold === "map");
    // If the final model was trained on all samples, the held-out curve comes from the model of fold 1.
    const heldOutRecords =
      finalRecords[0]?.held_out_loss == null ? records.filter((record) => record.fold === "1") : finalRecords;
    return ["loss", "accuracy"].map((measure) => {
      const series = [buildSeries(finalRecords, "The map's model, training", "iteration", measure)];
      if (heldOutRecords !== finalRecords && heldOutRecords.length)
        series.push(buildSeries(heldOutRecords, "Fold 1, training", "iteration", measure));
      if (heldOutRecords.length)
        series.push(
          buildSeries(
            heldOutRecords,
            heldOutRecords === finalRecords ? "Held out" : "Fold 1, held out",
            "iteration",
            `held_out_${measure}`,
          ),
        );
      return html`<${LineChart} title="Training ${measure}" xLabel="Iteration" yLabel=${formatHeading(measure)} series=${series} />`;
    });
  },
  reconstruction(records) {
    const series = [...new Set(getColumn(records, "layer"))].map((layer) =>
      buildSeries(
        records.filter((record) => record.layer === layer),
        `RBM ${layer}`,
        "iteration",
        "error",
      ),
    );
    return html`<${LineChart} title="Pre-training" xLabel="Iteration" yLabel="Reconstruction error" series=${series} />`;
  },
  out_of_bag: (records) => html`
    <${LineChart} title="Out-of-bag error" note="It is optimistic wherever a landslide has several cells." xLabel="Trees"
      yLabel="Error" series=${[buildSeries(records, "Error", "trees", "error")]} />`,
  tuning: (records) => html`
    <${LineChart} title="Tuning" xLabel="Factors per split" yLabel="Out-of-bag error" series=${[buildSeries(records, "Error", "factors_per_split", "error")]} />`,
};

/** @param {RunProps} props */
export function ChartsView({ workspace, run, study, query }) {
  /** @type {[string[] | null, string]} */
  const [tableNames, error] = useResource(`/runs/${run.id}/tables`, workspace.jobsVersion);
  const renderCharts = (/** @type {ChartsByTable} */ charts) =>
    Object.entries(charts)
      .filter(([name]) => tableNames?.includes(name))
      .map(
        ([name, renderChart]) =>
          html`<${TableLoader} key=${name} path="/runs/${run.id}/tables/${name}.json">${renderChart}<//>`,
      );
  const renderSection = (/** @type {string} */ title, /** @type {unknown[]} */ charts) =>
    charts.length > 0 && html`<h2>${title}</h2><div class="charts">${charts}</div>`;
  const classes = run.class_areas.toReversed();
  const isHeldOut = classes.every((mapClass) => mapClass.held_out_share !== null);

  return html`
    <${RunViewFrame} title="Scores" workspace=${workspace}><${ChartSource.Provider} value=${formatRunName(run, [], workspace)}>
      <${ErrorNotice} error=${error} />
      <${AnalysisNotice} workspace=${workspace} study=${study} />
      ${study.applies_run && html`<p class="notice">The ROC curve and the ratios are those of the run that this map applies.</p>`}
      <div class="charts">
        <${RocChart} curves=${[{ ...run, name: isEnvelope(run) ? "Its weakest member" : "Landslides found" }]} />
        ${
          run.rates &&
          html`
            <${RateChart} title="Success and prediction rates" note="Only the prediction rate measures skill." series=${[
              { name: "Success: training landslides", x: run.rates.area_share, y: run.rates.success_rate },
              { name: "Prediction: held-out ones", x: run.rates.area_share, y: run.rates.prediction_rate },
            ]} />`
        }
        ${renderCharts(SCORE_CHARTS)}
        <${BarChart} title="Class areas" xLabel="Share" yLabel="Class" names=${getColumn(classes, "name")} series=${[
          { name: "Of the area", values: getColumn(classes, "area_share") },
          { name: "Of all landslides", values: getColumn(classes, "landslide_share") },
          ...(isHeldOut ? [{ name: "Of held-out landslides", values: getColumn(classes, "held_out_share") }] : []),
        ]} />
        <${IndexHistogram} title="Histogram of the index" run=${run} />
      </div>
      ${renderSection("What the map relies on", renderCharts(IMPORTANCE_CHARTS))}
      ${!isEnvelope(run) && html`<${FactorCharts} run=${run} tables=${tableNames ?? []} query=${query} />`}
      ${renderSection("Training", renderCharts(TRAINING_CHARTS))}
    <//><//>`;
}
