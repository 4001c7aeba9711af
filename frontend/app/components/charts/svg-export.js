// The SVG file of a chart, which is read without the page and therefore has captions and untruncated labels.

import { createSvgElement, FONT_FAMILY, FONT_SIZE, measureText } from "./plots.js";

// These sizes are in pixels.
const [MIN_WIDTH, CAPTION_HEIGHT, PADDING] = [720, 18, 10];
// A bar chart gives its labels less than half of its width.
const WIDTH_PER_LABEL_WIDTH = 2.3;

/**
 * Renders `data` with `createPlot` below the lines of `captions`, and returns the SVG file.
 * @template {{title: string, names?: string[], series?: {name: string}[]}} Data
 * @param {Data} data
 * @param {(data: Data, width: number) => Element} createPlot
 * @param {string[]} captions
 */
export function renderSvgFile(data, createPlot, captions) {
  const labels = [...(data.names ?? []), ...(data.series ?? []).map(({ name }) => name)];
  const labelWidth = Math.max(0, ...labels.map(measureText));
  const plot = createPlot({ ...data, isExport: true }, Math.max(MIN_WIDTH, WIDTH_PER_LABEL_WIDTH * labelWidth));
  plot.querySelector(".tooltip-targets")?.remove();
  const plotTop = 2 * PADDING + CAPTION_HEIGHT * captions.length;
  const width = 2 * PADDING + Math.max(Number(plot.getAttribute("width")), ...captions.map(measureText));
  const height = plotTop + Number(plot.getAttribute("height")) + PADDING;
  const svg = createSvgElement(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT_FAMILY, "font-size": FONT_SIZE },
    createSvgElement("rect", { width, height, fill: "#ffffff" }),
    ...captions.map((caption, index) =>
      createSvgElement(
        "text",
        { x: PADDING, y: CAPTION_HEIGHT * (index + 1), "font-weight": index ? 400 : 700 },
        caption,
      ),
    ),
    createSvgElement("g", { transform: `translate(${PADDING},${plotTop})` }, plot),
  );
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}
