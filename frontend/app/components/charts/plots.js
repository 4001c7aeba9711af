// The Observable Plot definition of each kind of chart. Each function takes plain data and returns an SVG element.

import * as Plot from "../../../vendor/plot.js";
import { formatDecimal, formatInterval, formatNumber } from "../../formatting.js";

/** @typedef {{xLabel: string, yLabel: string}} AxisLabels */
/** @typedef {{name: string, x: number[], y: number[]}} LineSeries */
/** @typedef {(number | null)[]} Values */
/** @typedef {{name: string, values: Values, lows?: Values, highs?: Values}} BarSeries */
/**
 * @typedef {{value: number, shade: number, text?: string, detail?: string, interval?: number[]}} MatrixCell
 *   `shade` is from -1 to 1.
 */

const [TEXT_COLOR, MUTED_COLOR, GRID_COLOR] = ["#1d2a2e", "#566469", "#e3e7e6"];
export const [FONT_FAMILY, FONT_SIZE] = ["Arial, Helvetica, sans-serif", 12];
// The Okabe-Ito palette is distinguishable with colour blindness. Further series repeat it with a dash pattern.
const SERIES_COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];
const DASH_PATTERNS = ["none", "7 3", "2 3", "9 3 2 3"];
const SHADE_COLORS = ["#f09c3e", "#f4f7f8", "#56a0d6"];
const REFERENCE_STYLE = { stroke: MUTED_COLOR, strokeDasharray: "4 4" };
const MAX_TOOLTIP_STOPS = 50;

// These sizes are in pixels.
const [MARGIN_BOTTOM, LEGEND_ROW_HEIGHT, XY_FRAME_HEIGHT, MIN_BAR_FRAME_HEIGHT] = [42, 18, 260, 110];
const [CELL_HEIGHT, MIN_CELL_WIDTH, MAX_CELL_WIDTH, MAX_LABEL_WIDTH] = [28, 46, 110, 190];

const textContext = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
textContext.font = `${FONT_SIZE}px ${FONT_FAMILY}`;

/**
 * Plots `series` as lines. With `isUnitSquare`, both axes run from 0 to 1 and the diagonal is drawn. A single
 * series has a legend only with `hasLegend`.
 * @param {AxisLabels & {series: LineSeries[], isUnitSquare?: boolean, hasLegend?: boolean}} data
 * @param {number} width
 */
export function plotLines({ series, isUnitSquare, hasLegend = series.length > 1, xLabel, yLabel }, width) {
  const xValues = [...new Set(series.flatMap(({ x }) => x))].sort((first, second) => first - second);
  const [minX, maxX] = isUnitSquare ? [0, 1] : [xValues[0], xValues[xValues.length - 1]];
  const stops =
    xValues.length <= MAX_TOOLTIP_STOPS
      ? xValues
      : Array.from({ length: MAX_TOOLTIP_STOPS + 1 }, (_, index) => minX + ((maxX - minX) * index) / MAX_TOOLTIP_STOPS);
  /** @param {number} stop */
  function formatTooltip(stop) {
    const lines = series.flatMap((line) => {
      const y = interpolateLine(line, stop);
      return y === null ? [] : `${line.name}: ${formatNumber(y)}`;
    });
    return [`${xLabel}: ${formatNumber(stop)}`, ...lines].join("\n");
  }
  return renderXyPlot({ xLabel, yLabel }, hasLegend ? series : [], width, [
    isUnitSquare ? Plot.line([0, 1], { x: [0, 1], y: [0, 1], strokeWidth: 1, ...REFERENCE_STYLE }) : null,
    series.map(({ x, y }, index) =>
      Plot.line(x, { x, y, strokeWidth: 2, strokeLinecap: "butt", className: "series", ...getSeriesStyle(index) }),
    ),
    Plot.rect(stops, {
      x1: (stop, index) => (stop + (stops[index - 1] ?? stop)) / 2,
      x2: (stop, index) => (stop + (stops[index + 1] ?? stop)) / 2,
      ...createTooltipOptions(formatTooltip),
    }),
  ]);
}

/**
 * Plots a histogram. `edges` has one more item than `shares`.
 * @param {AxisLabels & {edges: number[], shares: number[]}} data
 * @param {number} width
 */
export function plotHistogram({ edges, shares, xLabel, yLabel }, width) {
  const bins = shares.map((share, index) => ({ share, low: edges[index], high: edges[index + 1] }));
  return renderXyPlot({ xLabel, yLabel }, [], width, [
    Plot.rect(bins, { x1: "low", x2: "high", y1: 0, y2: "share", fill: SERIES_COLORS[0], insetRight: 0.5 }),
    Plot.rect(bins, {
      x1: "low",
      x2: "high",
      ...createTooltipOptions(
        ({ low, high, share }) => `${formatNumber(low)} to ${formatNumber(high)}: ${formatNumber(share)}`,
      ),
    }),
  ]);
}

/**
 * Plots horizontal bars, with one row for each of `names` and a dashed line at `reference`. With `showsPoints`, the
 * values are drawn as points and the axis need not include 0.
 * @param {AxisLabels & {names: string[], series: BarSeries[], reference?: number, showsPoints?: boolean}} data
 * @param {number} width
 */
export function plotBars({ names, series, reference, showsPoints, xLabel, yLabel }, width) {
  const legend = createLegend(series.length > 1 ? series : [], width, 9);
  const labelWidth = Math.min(width * 0.46, Math.max(...names.map(measureText)));
  const thickness = series.length > 1 ? 9 : 14;
  const rowHeight = Math.max(series.length * thickness + 8, MIN_BAR_FRAME_HEIGHT / names.length);
  // The rows are identified by index, because Plot would merge rows that have the same name.
  const rows = [...names.keys()];
  // Plot draws full-width bars if the domain is the single value 0.
  const isAllZero =
    !reference && !series.some(({ values, lows = [], highs = [] }) => [...values, ...lows, ...highs].some(Boolean));
  /** @param {number} row */
  function formatTooltip(row) {
    const lines = series.map(({ name, values, lows, highs }) => {
      const [value, low, high] = [values[row], lows?.[row], highs?.[row]].map((number) =>
        typeof number === "number" ? formatNumber(number) : "",
      );
      return `${name}: ${value || "none"}${low && ` (${low} to ${high})`}`;
    });
    return [names[row], ...lines].join("\n");
  }
  const seriesMarks = series.map(({ values, lows, highs }, index) => {
    const position = { y: rows, dy: thickness * (index - (series.length - 1) / 2) };
    const style = getSeriesStyle(index);
    return [
      showsPoints ? null : Plot.ruleY(rows, { x1: 0, x2: values, strokeWidth: thickness - 1, ...position, ...style }),
      lows && Plot.ruleY(rows, { x1: lows, x2: highs, stroke: TEXT_COLOR, strokeWidth: 1.5, ...position }),
      showsPoints ? Plot.dot(rows, { x: values, r: 4.5, fill: style.stroke, ...position }) : null,
    ];
  });
  return renderPlot(
    { xLabel, yLabel },
    {
      width,
      height: legend.height + rowHeight * names.length + MARGIN_BOTTOM,
      marginTop: legend.height,
      marginLeft: labelWidth + 30,
      marginRight: 18,
      marginBottom: MARGIN_BOTTOM,
      x: { ...createLinearScale(width - labelWidth - 48), domain: isAllZero ? [0, 1] : undefined },
      y: {
        type: "band",
        domain: rows,
        padding: 0,
        round: false,
        tickSize: 0,
        tickPadding: 8,
        tickFormat: (row) => truncateText(names[row], labelWidth),
      },
      marks: [
        seriesMarks,
        reference === undefined ? null : Plot.ruleX([reference], REFERENCE_STYLE),
        legend.mark,
        Plot.cell(rows, { y: rows, insetLeft: -labelWidth - 10, ...createTooltipOptions(formatTooltip) }),
      ],
    },
  );
}

/**
 * Plots a matrix of shaded cells, each of which also displays its value. With `isNumbered`, the rows are numbered and
 * the columns are labelled with those numbers. The plot is wider than `availableWidth` if its cells would not fit.
 * With `isExport`, labels are not truncated, and each cell also displays its confidence interval.
 * @param {AxisLabels & {rows: string[], columns: string[], measure: string, isNumbered?: boolean,
 *   isExport?: boolean, cells: (MatrixCell | null)[][]}} data
 * @param {number} availableWidth
 */
export function plotMatrix({ rows, columns, measure, isNumbered, isExport, cells, xLabel, yLabel }, availableWidth) {
  const maxLabelWidth = isExport ? Infinity : MAX_LABEL_WIDTH;
  const showsIntervals = isExport && cells.flat().some((cell) => cell?.interval);
  const rowLabels = rows.map((name, row) => (isNumbered ? `${row + 1}. ${name}` : name));
  const columnLabels = columns.map((name, column) => (isNumbered ? String(column + 1) : name));
  const rowLabelWidth = Math.min(
    Math.max(maxLabelWidth, availableWidth - 30 - (MIN_CELL_WIDTH + 10) * columns.length),
    Math.max(...rowLabels.map(measureText)),
  );
  const columnLabelWidth = Math.min(maxLabelWidth, Math.max(...columnLabels.map(measureText)));
  const marginLeft = Math.max(rowLabelWidth, isExport ? columnLabelWidth * Math.SQRT1_2 : 0) + 30;
  const cellWidth = showsIntervals
    ? MAX_CELL_WIDTH
    : Math.min(MAX_CELL_WIDTH, Math.max(MIN_CELL_WIDTH, (availableWidth - marginLeft) / columns.length));
  const cellHeight = CELL_HEIGHT + (showsIntervals ? FONT_SIZE : 0);
  const isRotated = columnLabelWidth > cellWidth - 6;
  const marginBottom = MARGIN_BOTTOM + (isRotated ? columnLabelWidth * Math.SQRT1_2 : 0);
  const frameRight = Math.floor(marginLeft + cellWidth * columns.length);
  const width = Math.max(availableWidth, frameRight);
  /** Truncates the label of `column` so that it stays inside the plot when it is rotated. */
  const formatColumnLabel = (/** @type {number} */ column) =>
    truncateText(columnLabels[column], Math.min(maxLabelWidth, (marginLeft + cellWidth * (column + 0.5)) * Math.SQRT2));

  const entries = cells.flatMap((rowCells, row) => rowCells.map((cell, column) => ({ ...cell, row, column })));
  const filledEntries = entries.filter(({ value }) => typeof value === "number");
  const emptyEntries = entries.filter(({ value }) => typeof value !== "number");
  const position = { x: "column", y: "row", inset: 1 };
  const bandScale = /** @type {const} */ ({ type: "band", padding: 0, round: false, tickSize: 0, tickPadding: 6 });
  return renderPlot(
    { xLabel, yLabel },
    {
      width,
      height: Math.max(cellHeight * rows.length, measureText(yLabel)) + marginBottom,
      marginTop: 0,
      marginLeft,
      marginRight: width - frameRight,
      marginBottom,
      x: { ...bandScale, domain: [...columns.keys()], tickRotate: isRotated ? -45 : 0, tickFormat: formatColumnLabel },
      y: { ...bandScale, domain: [...rows.keys()], tickFormat: (row) => truncateText(rowLabels[row], rowLabelWidth) },
      color: { type: "linear", domain: [-1, 0, 1], range: SHADE_COLORS, clamp: true },
      marks: [
        Plot.cell(emptyEntries, { ...position, stroke: GRID_COLOR }),
        Plot.cell(filledEntries, { ...position, fill: "shade" }),
        Plot.text(filledEntries, {
          ...position,
          text: ({ text, value, interval }) =>
            (text ?? formatDecimal(value, Math.abs(value) < 10 ? 3 : 1)) +
            (showsIntervals && interval ? `\n${formatInterval(interval)}` : ""),
          fill: TEXT_COLOR,
        }),
        Plot.cell(filledEntries, {
          ...position,
          ...createTooltipOptions(({ row, column, value, detail }) =>
            [rows[row], columns[column], `${measure}: ${formatNumber(value)}`, detail ?? ""].join("\n"),
          ),
        }),
      ],
    },
  );
}

/**
 * Renders `marks` on two linear axes, below a legend of `series`.
 * @param {AxisLabels} labels
 * @param {{name: string}[]} series
 * @param {number} width
 * @param {Plot.Markish[]} marks
 */
function renderXyPlot(labels, series, width, marks) {
  const legend = createLegend(series, width, 2.5);
  const [marginLeft, marginRight] = [58, 16];
  return renderPlot(labels, {
    width,
    height: legend.height + XY_FRAME_HEIGHT + MARGIN_BOTTOM,
    marginTop: legend.height,
    marginLeft,
    marginRight,
    marginBottom: MARGIN_BOTTOM,
    x: createLinearScale(width - marginLeft - marginRight),
    y: createLinearScale(XY_FRAME_HEIGHT),
    marks: [legend.mark, marks],
  });
}

/**
 * Renders a self-contained SVG element with axis titles, which looks the same when it is downloaded.
 * @param {AxisLabels} labels
 * @param {Plot.PlotOptions & {width: number, marginLeft: number, marginRight: number, marginBottom: number}} options
 */
function renderPlot({ xLabel, yLabel }, options) {
  const { width, marginLeft, marginRight, marginBottom, marks } = options;
  // A long x title is shifted left by the amount that would overflow the plot.
  const overflow = Math.max(0, (measureText(xLabel) - (width - marginLeft + marginRight)) / 2);
  const svg = Plot.plot({
    ...options,
    label: null,
    marks: [
      marks,
      Plot.text([xLabel], { frameAnchor: "bottom", dx: -overflow, dy: marginBottom - 5, fill: TEXT_COLOR }),
      Plot.text([yLabel], {
        frameAnchor: "left",
        textAnchor: "middle",
        rotate: -90,
        dx: 7 - marginLeft,
        fill: TEXT_COLOR,
      }),
    ],
  });
  // The content security policy forbids Plot's inline stylesheet, so it is removed before the element is attached.
  svg.querySelector("style")?.remove();
  // Plot labels its groups with `aria-label`, which is invalid without a role. The chart is exposed as one image.
  for (const group of svg.querySelectorAll("[aria-label]")) group.removeAttribute("aria-label");
  // A `<title>` would open the browser's own tooltip, which is delayed and does not respond to touch.
  for (const title of svg.querySelectorAll("title")) {
    title.parentElement?.setAttribute("data-tip", title.textContent);
    title.remove();
  }
  svg.prepend(createSvgElement("rect", { width: "100%", height: "100%", fill: "#ffffff" }));
  setAttributes(svg, { role: "img", color: MUTED_COLOR, "font-family": FONT_FAMILY, "font-size": FONT_SIZE });
  return svg;
}

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/**
 * Creates an SVG element. A string in `children` becomes a text node.
 * @param {string} tagName
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function createSvgElement(tagName, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

/**
 * Returns the options of a linear axis that is `length` pixels long.
 * @param {number} length
 * @returns {Plot.ScaleOptions}
 */
function createLinearScale(length) {
  const tickCount = Math.min(5, Math.max(2, Math.floor(length / 55)));
  return {
    type: "linear",
    nice: tickCount,
    ticks: tickCount,
    tickSize: 0,
    tickPadding: 6,
    tickFormat: formatNumber,
    grid: true,
  };
}

/**
 * Returns the options that make a mark an invisible hover target, with the tooltip text from `formatTooltip`.
 * @param {(datum: any) => string} formatTooltip
 */
const createTooltipOptions = (formatTooltip) => ({ className: "tooltip-targets", title: formatTooltip });

/** @param {number} index */
const getSeriesStyle = (index) => ({
  stroke: SERIES_COLORS[index % SERIES_COLORS.length],
  strokeDasharray: DASH_PATTERNS[Math.floor(index / SERIES_COLORS.length) % DASH_PATTERNS.length],
});

/**
 * Returns the mark and the height of a legend for `series`. Plot's own legend is HTML outside the SVG
 * element, so it would be missing from the download.
 * @param {{name: string}[]} series
 * @param {number} width
 * @param {number} strokeWidth
 */
function createLegend(series, width, strokeWidth) {
  if (!series.length) return { mark: null, height: 8 };
  const group = createSvgElement("g", { fill: TEXT_COLOR, "text-anchor": "start", "stroke-width": strokeWidth });
  let [x, y] = [0, 10];
  for (const [index, { name }] of series.entries()) {
    const text = truncateText(name, width - 30);
    const { stroke, strokeDasharray } = getSeriesStyle(index);
    if (x && x + measureText(text) + 28 > width) [x, y] = [0, y + LEGEND_ROW_HEIGHT];
    group.append(
      createSvgElement("path", { d: `M${x},${y}h22`, stroke, "stroke-dasharray": strokeDasharray }),
      createSvgElement("text", { x: x + 28, y: y + 4 }, text),
    );
    x += measureText(text) + 42;
  }
  return { mark: () => group, height: y + LEGEND_ROW_HEIGHT };
}

/** @param {string} text */
export const measureText = (text) => textContext.measureText(text).width;

/**
 * Shortens `text` to `maxWidth` pixels. The middle is removed, because the names in a chart often differ only at their
 * ends. Line breaks become spaces, so that a label stays within its row.
 * @param {string} text
 * @param {number} maxWidth
 */
function truncateText(text, maxWidth) {
  const characters = [...text.replace(/[\r\n]/g, " ")];
  let truncated = characters.join("");
  for (let length = characters.length - 1; length >= 0 && measureText(truncated) > maxWidth; length--)
    truncated = characters.toSpliced(length >> 1, characters.length - length, "…").join("");
  return truncated;
}

/**
 * Returns the line's y value at `targetX` by linear interpolation, or null if `targetX` is outside its range.
 * @param {LineSeries} line
 * @param {number} targetX
 */
function interpolateLine({ x, y }, targetX) {
  const index = x.findLastIndex((value) => value <= targetX);
  if (x[index] === targetX) return y[index];
  if (index < 0 || index === x.length - 1) return null;
  return y[index] + ((y[index + 1] - y[index]) * (targetX - x[index])) / (x[index + 1] - x[index]);
}
