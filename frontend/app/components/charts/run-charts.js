// The charts that are drawn both for one run and for several.

import { formatNumber, formatScore } from "../../formatting.js";
import { html } from "../elements.js";
import { Histogram, LineChart } from "./charts.js";

/** @param {{curves: {name: string, roc: Schemas["RocCurve"], metrics: Schemas["Score"]}[]}} props */
export function RocChart({ curves }) {
  const series = curves.map(({ name, roc, metrics }) => ({
    name: `${name}: AUC ${formatScore(metrics)}`,
    x: roc.false_positive_rate,
    y: roc.true_positive_rate,
  }));
  return html`
    <${LineChart} title="ROC curve" note="On held-out landslides. The diagonal is chance." isUnitSquare hasLegend series=${series}
      xLabel="Share of other ground flagged" yLabel="Share of landslides found" />`;
}

/** @param {{title: string, note: string, series: import("./plots.js").LineSeries[]}} props */
export function RateChart(props) {
  return html`<${LineChart} ...${props} isUnitSquare xLabel="Share of the area, most susceptible first" yLabel="Share of landslides found" />`;
}

/** @param {{title: string, run: Run}} props */
export function IndexHistogram({ title, run: { distribution } }) {
  return (
    distribution &&
    html`
      <${Histogram} title=${title} xLabel="Index" yLabel="Share of the area" edges=${distribution.histogram_edges}
        shares=${distribution.histogram_shares}
        note="Mean ${formatNumber(distribution.mean)}, standard deviation ${formatNumber(distribution.standard_deviation)}." />`
  );
}
