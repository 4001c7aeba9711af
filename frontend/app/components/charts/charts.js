// The chart components. Each displays a plot from `plots.js` with a caption, a tooltip, its values and its downloads.

import { useContext, useLayoutEffect, useRef, useState } from "../../../vendor/hooks.js";
import { createContext } from "../../../vendor/preact.js";
import { downloadBlob, postForFile } from "../../api/client.js";
import { useAction } from "../../api/hooks.js";
import { ErrorNotice, html } from "../elements.js";
import { ScrollingTable } from "../tables.js";
import { plotBars, plotHistogram, plotLines, plotMatrix } from "./plots.js";
import { renderSvgFile } from "./svg-export.js";

const MAX_FILE_STEM_LENGTH = 60;

/** This provides the name of the run or study that the charts display, for their downloads' names and captions. */
export const ChartSource = createContext("");

/** @param {string} text */
const formatFileStem = (text) =>
  (text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []).join("-").slice(0, MAX_FILE_STEM_LENGTH);

/** @typedef {{title: string, note?: string, wide?: boolean}} Caption */
/** @typedef {import("./plots.js").MatrixCell} MatrixCell */

/** @param {Caption & Parameters<typeof plotLines>[0]} props */
export function LineChart(props) {
  const { series, xLabel, yLabel } = props;
  const rows = series.flatMap(({ name, x, y }) => x.map((value, index) => [name, value, y[index]]));
  return html`<${ChartFigure} data=${props} createPlot=${plotLines} columns=${["Series", xLabel, yLabel]} rows=${rows} />`;
}

/** @param {Caption & Parameters<typeof plotHistogram>[0]} props */
export function Histogram(props) {
  const { edges, shares, yLabel } = props;
  const rows = shares.map((share, index) => [edges[index], edges[index + 1], share]);
  return html`<${ChartFigure} data=${props} createPlot=${plotHistogram} columns=${["From", "To", yLabel]} rows=${rows} />`;
}

/** @param {Caption & Parameters<typeof plotBars>[0]} props */
export function BarChart(props) {
  const { names, series, yLabel } = props;
  const hasRange = series.some(({ lows }) => lows);
  const columns = [yLabel, ...series.map(({ name }) => name), ...(hasRange ? ["From", "To"] : [])];
  const rows = names.map((name, row) => [
    name,
    ...series.map(({ values }) => values[row]),
    ...(hasRange ? [series[0].lows?.[row], series[0].highs?.[row]] : []),
  ]);
  return html`<${ChartFigure} data=${props} createPlot=${plotBars} columns=${columns} rows=${rows} />`;
}

/**
 * Displays a matrix. `getCell` returns a falsy value for an empty cell.
 * @param {Caption & Omit<Parameters<typeof plotMatrix>[0], "cells"> &
 *   {getCell: (row: number, column: number) => MatrixCell | null | undefined | false}} props
 */
export function MatrixChart({ getCell, ...props }) {
  const { rows, columns, yLabel } = props;
  const cells = rows.map((_, row) => columns.map((_, column) => getCell(row, column) || null));
  const limitTitles = cells.flat().some((cell) => cell?.interval) ? ["From", "To"] : [];
  const tableColumns = [
    yLabel,
    ...columns,
    ...limitTitles.flatMap((title) => columns.map((name) => `${title}: ${name}`)),
  ];
  const tableRows = cells.map((rowCells, row) => [
    rows[row],
    ...rowCells.map((cell) => cell?.value),
    ...limitTitles.flatMap((_, limit) => rowCells.map((cell) => cell?.interval?.[limit])),
  ]);
  return html`<${ChartFigure} data=${{ ...props, cells }} createPlot=${plotMatrix} columns=${tableColumns} rows=${tableRows} />`;
}

/**
 * Returns a function that converts a value to a matrix cell, shaded from the minimum of `values` to their maximum.
 * @param {number[]} values
 * @returns {(value: number | null | undefined) => MatrixCell | null}
 */
export function createShader(values) {
  const [minimum, maximum] = [Math.min(...values), Math.max(...values)];
  return (value) => (typeof value === "number" ? { value, shade: (value - minimum) / (maximum - minimum || 1) } : null);
}

/**
 * Displays the plot that `createPlot` makes from `data`. `columns` and `rows` hold the values to tabulate.
 * @template {Caption} Data
 * @param {{data: Data, createPlot: (data: Data, width: number) => Element, columns: string[], rows: unknown[][]}} props
 */
function ChartFigure({ data, createPlot, columns, rows }) {
  const { title, note, wide } = data;
  const source = useContext(ChartSource);
  const containerRef = useRef(/** @type {HTMLDivElement | null} */ (null));
  const getContainer = () => /** @type {HTMLDivElement} */ (containerRef.current);
  const [width, setWidth] = useState(0);
  const [showsValues, setShowsValues] = useState(false);
  const { runAction, error } = useAction();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(getContainer().clientWidth));
    observer.observe(getContainer());
    return () => observer.disconnect();
  }, []);
  // Each poll of the project renders new objects with the same values, which must not rebuild the plot.
  useLayoutEffect(() => {
    const container = getContainer();
    if (!width || !rows.length) return container.replaceChildren();
    const svg = createPlot(data, width);
    svg.setAttribute("aria-label", title);
    container.replaceChildren(svg);
    // A plot that scrolls must be reachable by keyboard.
    if (Number(svg.getAttribute("width")) > width) container.tabIndex = 0;
    else container.removeAttribute("tabindex");
  }, [width, JSON.stringify(data)]);

  const fileStem = [source, title].map(formatFileStem).filter(Boolean).join("-");
  const captions = [title, source, note].flatMap((caption) => caption || []);
  const downloadSvg = () =>
    rows.length > 0 && downloadBlob(renderSvgFile(data, createPlot, captions), `${fileStem}.svg`);
  const downloadCsv = () => runAction(async () => downloadBlob(await fetchCsv(columns, rows), `${fileStem}.csv`));
  return html`
    <figure class="chart card stack ${wide && "wide"}" aria-label=${title}>
      <figcaption class="row">
        <h3 class="grow">${title}</h3>
        <button class="quiet" aria-expanded=${showsValues} onClick=${() => setShowsValues(!showsValues)}>Values</button>
        <button class="quiet" onClick=${downloadSvg}>SVG</button>
        <button class="quiet" onClick=${downloadCsv}>CSV</button>
      </figcaption>
      ${note && html`<p class="muted">${note}</p>`}
      <${ErrorNotice} error=${error} />
      <div ref=${containerRef} class="plot"></div>
      <${Tooltip} containerRef=${containerRef} />
      ${showsValues && html`<${ScrollingTable} label="Values of ${title}" columns=${columns} rows=${rows} />`}
    </figure>`;
}

/**
 * Has the server write a table as CSV. The rows are sent in batches, because the server limits a request to 1 MiB.
 * @param {string[]} columns
 * @param {unknown[][]} rows
 */
async function fetchCsv(columns, rows) {
  const maxBatchBytes = 500_000;
  const parts = [];
  let [batch, batchBytes] = /** @type {[unknown[][], number]} */ ([[], 0]);
  for (const [index, row] of rows.entries()) {
    batch.push(row);
    // A UTF-16 code unit takes at most three bytes in UTF-8.
    batchBytes += 3 * JSON.stringify(row).length;
    if (batchBytes < maxBatchBytes && index < rows.length - 1) continue;
    parts.push(postForFile("/tools/csv", { columns, rows: batch }));
    [batch, batchBytes] = [[], 0];
  }
  const [header, ...files] = await Promise.all([postForFile("/tools/csv", { columns, rows: [] }), ...parts]);
  return new Blob([header, ...files.map((file) => file.slice(header.size))], { type: "text/csv" });
}

/**
 * Displays the `data-tip` text of the element under the pointer. It is a separate component, so that a pointer move
 * does not render the whole chart again.
 * @param {{containerRef: {current: HTMLElement | null}}} props
 */
function Tooltip({ containerRef }) {
  const [tooltip, setTooltip] = useState(/** @type {{text: string, style: object} | null} */ (null));
  useLayoutEffect(() => {
    const container = /** @type {HTMLElement} */ (containerRef.current);
    container.onpointermove = container.onpointerdown = ({ target, clientX, clientY }) => {
      const text = /** @type {SVGElement} */ (target).dataset.tip;
      const x = clientX > innerWidth / 2 ? { right: `${innerWidth - clientX + 12}px` } : { left: `${clientX + 14}px` };
      const y = clientY > innerHeight / 2 ? { bottom: `${innerHeight - clientY + 8}px` } : { top: `${clientY + 12}px` };
      setTooltip(text ? { text, style: { ...x, ...y } } : null);
    };
    container.onpointerleave = () => setTooltip(null);
  }, []);
  return tooltip && html`<div class="tip" role="tooltip" style=${tooltip.style}>${tooltip.text}</div>`;
}
