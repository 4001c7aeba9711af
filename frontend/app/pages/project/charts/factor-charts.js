// Charts of how the landslides and the index vary with one factor, and with two.

import { BarChart, createShader, MatrixChart } from "../../../components/charts/charts.js";
import { html } from "../../../components/elements.js";
import { Select } from "../../../components/forms.js";
import { formatNumber } from "../../../formatting.js";
import { setQuery } from "../../../routing.js";
import { TableLoader } from "../analysis.js";

/** @param {{run: Run, tables: string[], query: URLSearchParams}} props */
export function FactorCharts({ run, tables, query }) {
  const ratioTables = run.frequency_ratios;
  const findTable = (/** @type {string | null} */ name, candidates = ratioTables) =>
    candidates.find(({ factor }) => factor === name);
  const first = findTable(query.get("factor")) ?? findTable("slope") ?? ratioTables[0];
  const otherTables = ratioTables.filter((table) => table !== first);
  const second = findTable(query.get("second"), otherTables) ?? otherTables[0];
  const hasPairs = second && tables.includes("two_factor");
  const nonEmptyRows = first.rows.filter((row) => row.area_km2 > 0);
  const renderFactorSelect = (
    /** @type {string} */ label,
    /** @type {string} */ name,
    /** @type {typeof first} */ selectedTable,
    candidates = ratioTables,
  ) => html`
    <${Select} label=${label} options=${candidates.map(({ factor }) => [factor, factor])} value=${selectedTable.factor}
      onChange=${(/** @type {string} */ factor) => setQuery({ [name]: factor })} />`;

  /** @param {Record<string, any>[]} records */
  function renderOneFactorChart(records) {
    const factorRecords = records.filter((record) => record.factor === first.factor);
    const [names, values, lows, highs] = ["interval", "median", "first_quartile", "third_quartile"].map((name) =>
      factorRecords.map((record) => record[name]),
    );
    return html`
      <${BarChart} title="Index by ${first.factor}" note="The median and the quartiles of held-out samples." showsPoints xLabel="Index"
        yLabel=${first.factor} names=${names} series=${[{ name: "Median", values, lows, highs }]} />`;
  }
  /** @param {Record<string, any>[]} records */
  function renderTwoFactorChart(records) {
    const [rows, columns] = /** @type {const} */ ([
      [first, "first_interval"],
      [second, "second_interval"],
    ]).map(([factor, name]) =>
      factor.rows.map((row) => row.label).filter((label) => records.some((record) => record[name] === label)),
    );
    const recordsByPair = new Map(
      records.map((record) => [`${record.first_interval}\n${record.second_interval}`, record]),
    );
    const shadeValue = createShader(records.map((record) => record.mean_index));
    /** @type {(row: number, column: number) => unknown} */
    function getCell(row, column) {
      const record = recordsByPair.get(`${rows[row]}\n${columns[column]}`);
      return record && { ...shadeValue(record.mean_index), detail: `Samples: ${formatNumber(record.samples)}` };
    }
    return html`
      <${MatrixChart} title="Index by ${first.factor} and ${second.factor}" wide measure="Mean index" yLabel=${first.factor}
        note="The mean of held-out samples. An empty cell holds none." xLabel=${second.factor} rows=${rows}
        columns=${columns} getCell=${getCell} />`;
  }
  const pairQuery = hasPairs && new URLSearchParams([first, second].map(({ factor }) => ["factor", factor]));

  return html`
    <div class="inline row wrap">
      <h2>By factor</h2>
      ${renderFactorSelect("Factor", "factor", first)}
      ${hasPairs && renderFactorSelect("Second factor", "second", second, otherTables)}
    </div>
    <div class="charts">
      <${BarChart} title="Frequency ratios of ${first.factor}" note="Over 1, an interval holds more than its share of the landslides."
        xLabel="Frequency ratio" yLabel=${first.factor} reference=${1} names=${nonEmptyRows.map((row) => row.label)}
        series=${[{ name: "Frequency ratio", values: nonEmptyRows.map((row) => row.ratio) }]} />
      <${BarChart} title="Area and landslides by ${first.factor}" xLabel="Share" yLabel=${first.factor} names=${nonEmptyRows.map((row) => row.label)}
        series=${[
          { name: "Of the area", values: nonEmptyRows.map((row) => row.area_share) },
          { name: "Of landslides", values: nonEmptyRows.map((row) => row.landslide_share) },
        ]} />
      ${tables.includes("one_factor") && html`<${TableLoader} path="/runs/${run.id}/tables/one_factor.json">${renderOneFactorChart}<//>`}
      ${pairQuery && html`<${TableLoader} path="/runs/${run.id}/tables/two_factor.json?${pairQuery}">${renderTwoFactorChart}<//>`}
    </div>`;
}
