// The sortable table of all runs in a project, which marks the runs whose scores are not comparable.

import { html } from "../../../components/elements.js";
import { toggleItem } from "../../../components/forms.js";
import {
  formatDecimal,
  formatInterval,
  formatNumber,
  formatOrigin,
  formatRunTitle,
  formatStudyName,
  JOB_STATUS_TITLES,
  VALIDATION_TITLES,
} from "../../../formatting.js";
import { buildViewUrl, setQuery } from "../../../routing.js";
import { getValidationDifference } from "./comparability.js";

const DEFAULT_ROW_LIMIT = 100;

/** @typedef {{run: RunSummary, study: Study}} Row */
/**
 * @typedef {{title: string, getValue: (row: Row) => string | number | null | undefined,
 *   renderCell?: (row: Row) => unknown}} Column
 */

/** @param {ViewProps & {selectedIds: string[], reference: Study, changedInventoryIds: string[] | null}} props */
export function RunsTable({ workspace, selectedIds, reference, changedInventoryIds, query }) {
  const { project, studies, models } = workspace;
  const hasLaterScores = studies.some(({ runs }) => runs.some((run) => run.metrics?.later_landslides));
  /** @type {Record<string, Column>} */
  const columns = {
    run: {
      title: "Run",
      getValue: ({ run }) => formatRunTitle(run, models),
      renderCell({ run, study }) {
        const title = formatRunTitle(run, models);
        if (!run.metrics) return title;
        const difference = changedInventoryIds?.includes(study.id)
          ? "other inventory data"
          : getValidationDifference(study, reference);
        return html`
          <div class="name">
            <a href=${buildViewUrl(project, `runs/${run.id}`)}>${title}</a>
            ${study.origin && html`<div class="muted">${formatOrigin(study.origin)}</div>`}
            ${difference && html`<div><span class="badge warning">Not alike: ${difference}</span></div>`}
          </div>`;
      },
    },
    auc: {
      title: "AUC",
      getValue: ({ run }) => run.metrics?.auc,
      renderCell: ({ run }) =>
        run.metrics ? html`<strong>${formatDecimal(run.metrics.auc)}</strong>` : JOB_STATUS_TITLES[run.status],
    },
    interval: {
      title: "95% interval",
      getValue: ({ run }) => run.metrics?.auc_interval?.[0],
      renderCell: ({ run }) => formatInterval(run.metrics?.auc_interval),
    },
    ...(hasLaterScores && {
      later: { title: "AUC on later landslides", getValue: ({ run }) => run.metrics?.later_landslides?.auc },
    }),
    study: { title: "Study", getValue: ({ study }) => formatStudyName(study) },
    validation: { title: "Validation", getValue: ({ study }) => VALIDATION_TITLES[study.settings.validation] },
    slopes: { title: "AUC on slopes", getValue: ({ run }) => run.metrics?.on_slopes?.auc },
    prediction: { title: "Prediction rate", getValue: ({ run }) => run.metrics?.prediction_rate },
    missed: { title: "Missed by top fifth", getValue: ({ run }) => run.metrics?.missed_by_top_fifth },
    cell: { title: "By cell split (inflated)", getValue: ({ run }) => run.metrics?.cell_split?.auc },
  };
  const sort = query.get("sort") ?? "";
  const [sortColumn, direction] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const rows = studies.flatMap((study) => study.runs.map((run) => ({ run, study })));
  if (Object.hasOwn(columns, sortColumn))
    rows.sort((first, second) =>
      compareValues(columns[sortColumn].getValue(first), columns[sortColumn].getValue(second), direction),
    );
  const visibleRows = query.has("all")
    ? rows
    : rows.filter(({ run }, index) => index < DEFAULT_ROW_LIMIT || selectedIds.includes(run.id));
  const isTextColumn = (/** @type {string} */ name) => ["run", "study", "validation"].includes(name);

  /** @param {[string, Column]} column */
  function renderHeader([name, { title }]) {
    const sortState = name === sortColumn ? (direction > 0 ? "ascending" : "descending") : undefined;
    const isNextSortDescending = sortState ? direction > 0 : !isTextColumn(name);
    return html`
      <th scope="col" class=${isTextColumn(name) && "text"} aria-sort=${sortState}>
        <button class="quiet" onClick=${() => setQuery({ sort: (isNextSortDescending ? "-" : "") + name })}>${title}</button>
      </th>`;
  }
  /** @param {Row} row */
  const renderRow = (row) => html`
    <tr key=${row.run.id}>
      <td>
        <input type="checkbox" aria-label="Chart ${columns.study.getValue(row)}: ${columns.run.getValue(row)}" disabled=${!row.run.metrics}
          checked=${selectedIds.includes(row.run.id)} onChange=${() => setQuery({ runs: toggleItem(selectedIds, row.run.id).join() || "none" })} />
      </td>
      ${Object.entries(columns).map(([name, { getValue, renderCell }]) => {
        const value = getValue(row);
        return html`<td class=${isTextColumn(name) && "text"}>${renderCell?.(row) ?? (typeof value === "number" ? formatDecimal(value) : value)}</td>`;
      })}
    </tr>`;
  return html`
    <div class="scrolls">
      <table aria-label="Runs">
        <thead><tr><th scope="col">Chart</th>${Object.entries(columns).map(renderHeader)}</tr></thead>
        <tbody>${visibleRows.map(renderRow)}</tbody>
      </table>
    </div>
    ${
      visibleRows.length < rows.length &&
      html`
        <div class="row wrap">
          <p class="muted">The first ${DEFAULT_ROW_LIMIT} in this order, and any others that are ticked.</p>
          <button onClick=${() => setQuery({ all: "1" })}>Show all ${formatNumber(rows.length)} runs</button>
        </div>`
    }`;
}

/**
 * Compares two cell values for sorting. Missing values come last in either `direction`.
 * @param {any} first
 * @param {any} second
 * @param {number} direction
 */
function compareValues(first, second, direction) {
  if (first == null || second == null) return Number(first == null) - Number(second == null);
  return (
    direction * (typeof first === "number" ? first - second : first.localeCompare(second, "en", { numeric: true }))
  );
}
