// Tables of values.

import { formatNumber } from "../formatting.js";
import { html } from "./elements.js";

const MAX_DISPLAYED_ROWS = 500;

/** @param {unknown} cell */
function formatCell(cell) {
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  return typeof cell === "number" ? formatNumber(cell) : cell;
}

/**
 * Displays a table in which the first cell of each row is that row's header.
 * @param {{label: string, columns: string[], rows: unknown[][]}} props
 */
export function PlainTable({ label, columns, rows }) {
  return html`
    <table aria-label=${label}>
      <thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
      <tbody>
        ${rows.map(
          ([header, ...cells]) =>
            html`<tr><th scope="row">${formatCell(header)}</th>${cells.map((cell) => html`<td>${formatCell(cell)}</td>`)}</tr>`,
        )}
      </tbody>
    </table>`;
}

/**
 * Displays the first `MAX_DISPLAYED_ROWS` rows of a table in a scrolling container.
 * @param {{label: string, columns: string[], rows: unknown[][]}} props
 */
export function ScrollingTable({ label, columns, rows }) {
  return html`
    <div class="scrolls" role="group" aria-label=${label} tabindex="0">
      <${PlainTable} label=${label} columns=${columns} rows=${rows.slice(0, MAX_DISPLAYED_ROWS)} />
    </div>
    ${rows.length > MAX_DISPLAYED_ROWS && html`<p class="muted">The first ${MAX_DISPLAYED_ROWS} of ${formatNumber(rows.length)} rows. The download has them all.</p>`}`;
}

/**
 * Converts the rows of `table` to objects that are keyed by column name.
 * @param {Table} table
 * @returns {Record<string, any>[]}
 */
export const convertToRecords = ({ columns, rows }) =>
  rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
