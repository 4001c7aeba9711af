// The result of a screening, which measures the redundancy between factors.

import { API_ROOT } from "../../../api/client.js";
import { BarChart, ChartSource, MatrixChart } from "../../../components/charts/charts.js";
import { html } from "../../../components/elements.js";
import { formatDateTime, formatDecimal, formatPercent } from "../../../formatting.js";

const TABLE_TITLES = { vif: "VIF", rough_set: "Rough sets", pearson: "Pearson", cramers_v: "Cramér" };

/**
 * Displays the charts and downloads of `job`, which is a successful screening. `isCurrent` is true if its inputs are
 * still those of the form.
 * @param {{job: Job, isCurrent: boolean}} props
 */
export function ScreeningResult({ job, isCurrent }) {
  const { factors, correlations, cramers_v, rough_set } = /** @type {any} */ (job.result);
  /** @type {(title: string, note: string, names: string[], values: number[][]) => unknown} */
  const renderMatrix = (title, note, names, values) => html`
    <${MatrixChart} title=${title} note=${note} measure=${title} wide=${names.length > 6} yLabel="Factor" xLabel="Other factor" rows=${names} columns=${names}
      getCell=${(/** @type {number} */ row, /** @type {number} */ column) => ({ value: values[row][column], shade: values[row][column], text: formatDecimal(values[row][column], 2) })} />`;
  const collinearFactors = correlations.factors.filter(
    (/** @type {string} */ _, /** @type {number} */ index) => correlations.vif[index] === null,
  );
  const hasContinuousFactors = correlations.factors.length > 0;

  return html`
    <section id="screening" class="stack" aria-label="Screening">
      <div class="row wrap">
        <h2 class="grow">Screening</h2>
        ${Object.entries(TABLE_TITLES).map(
          ([name, title]) =>
            html`<a class="button" href="${API_ROOT}/jobs/${job.id}/tables/${name}.xlsx" download>${title} (XLSX)</a>`,
        )}
      </div>
      ${!isCurrent && html`<p class="notice warning">This screening is from ${formatDateTime(job.created_at)}, and its layers and settings may differ from those above.</p>`}
      <div class="charts"><${ChartSource.Provider} value="Screening of ${formatDateTime(job.created_at)}">
        ${
          hasContinuousFactors &&
          html`
            <${BarChart} title="Variance inflation" xLabel="VIF" yLabel="Factor" reference=${10} names=${correlations.factors}
              note="Past the line, the other factors nearly determine it.${collinearFactors.length ? ` They determine these exactly: ${collinearFactors.join(", ")}.` : ""}"
              series=${[{ name: "VIF", values: correlations.vif }]} />`
        }
        <${BarChart} title="Rough-set significance" xLabel="Dependency lost without it" yLabel="Factor" names=${factors}
          note="The factors settle ${formatPercent(rough_set.dependency)} of the samples. These alone settle as many: ${rough_set.reduct.join(", ")}."
          series=${[{ name: "Significance", values: rough_set.significance }]} />
        ${hasContinuousFactors && renderMatrix("Pearson's correlation", "Between the continuous factors.", correlations.factors, correlations.pearson)}
        ${renderMatrix("Cramér's V", "Between the intervals of all the factors, from 0 to 1.", factors, cramers_v)}
      <//></div>
    </section>`;
}
