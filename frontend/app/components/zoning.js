// The parts of a zoning that both the publish view and the publication page display.

import { formatArea, formatDate } from "../formatting.js";
import { html, Swatch } from "./elements.js";
import { convertToRecords, PlainTable } from "./tables.js";

/**
 * Returns the legend entries of `levels`, the most restrictive first.
 * @param {Level[]} levels
 */
export const buildLevelEntries = (levels) =>
  levels.map((level) => ({ label: level.name, colour: level.colour, description: level.action })).reverse();

/**
 * Displays the level, reason, author and date of `override`.
 * @param {{override: Override, levels: Level[]}} props
 */
export function OverrideText({ override, levels }) {
  const level = levels[override.level - 1];
  return html`
    <span class="grow"><${Swatch} colour=${level.colour} /><strong>${level.name}.</strong> ${override.reason}<br />
      <span class="muted">${override.author}, ${formatDate(override.date)}</span></span>`;
}

/**
 * Displays the area that moved between each pair of levels.
 * @param {{table: Table}} props
 */
export function ChangeTable({ table }) {
  if (!table.rows.length) return html`<p>No ground has changed its level.</p>`;
  const rows = convertToRecords(table).map((row) => [
    `${row.old_level} → ${row.new_level}`,
    row.polygons,
    row.area_km2 < 0.005 ? "<0.01" : formatArea(row.area_km2),
  ]);
  return html`<${PlainTable} label="Changes of level" columns=${["Change", "Areas", "km²"]} rows=${rows} />`;
}
