// The exposure of a check of many sites: its sums by level and by district, and the ranked segments of its lines.

import { useState } from "../../../vendor/hooks.js";
import { API_ROOT } from "../../api/client.js";
import { useResource } from "../../api/hooks.js";
import { ErrorNotice, html, Swatch } from "../../components/elements.js";
import { Select } from "../../components/forms.js";
import { convertToRecords, ScrollingTable } from "../../components/tables.js";
import { formatCount } from "../../formatting.js";
import { setQuery } from "../../routing.js";
import { formatSegmentName, NO_SELECTION } from "./site-selection.js";

/** @type {Record<string, string>} */
export const TOTAL_TITLES = { sites: "Sites", area_km2: "km²", length_km: "km", points: "Points" };

/** @param {{jobId: string, name: string}} props */
const TableLinks = ({ jobId, name }) => html`
  <a href="${API_ROOT}/jobs/${jobId}/tables/${name}.xlsx" download>Excel</a>
  <a href="${API_ROOT}/jobs/${jobId}/tables/${name}.csv" download>CSV</a>`;

/**
 * Displays the sums of the numeric attributes by level, and one chosen sum by district.
 * @param {{jobId: string, result: any}} props
 */
export function ExposureTables({ jobId, result }) {
  const hasDistricts = result.tables.includes("exposure_by_district");
  const [districtTable, error] = useResource(hasDistricts ? `/jobs/${jobId}/tables/exposure_by_district.json` : null);
  const [measure, setMeasure] = useState("sites");
  const levelRows = convertToRecords(result.exposure).reverse();
  const levelNames = levelRows.map((row) => row.level);
  const measures = /** @type {string[]} */ (result.exposure.columns).slice(1, -1);
  const sums = measures.filter((name) => !(name in TOTAL_TITLES));
  const districts = Map.groupBy(districtTable ? convertToRecords(districtTable) : [], (row) => row.district);
  return html`
    ${
      sums.length > 0 &&
      html`
        <h3>Exposure</h3>
        <${ScrollingTable} label="Exposure by level" columns=${["Attribute", ...levelNames]}
          rows=${sums.map((name) => [name, ...levelRows.map((row) => row[name])])} />
        <p class="muted">A sum puts all of a site's value in its highest level. An apportioned value is divided by area or length.</p>
        ${result.exposure_notes.map((/** @type {string} */ note) => html`<p class="notice warning">${note}</p>`)}
        <p class="row wrap">By level: <${TableLinks} jobId=${jobId} name="exposure" /></p>`
    }
    <${ErrorNotice} error=${error} />
    ${
      districtTable &&
      html`
        <h3>By district</h3>
        <${Select} label="Show" value=${measure} onChange=${setMeasure} options=${measures.map((name) => [name, TOTAL_TITLES[name] ?? name])} />
        <${ScrollingTable} label="Exposure by district" columns=${["District", ...levelNames]}
          rows=${[...districts].map(([name, rows]) => [name, ...rows.map((row) => row[measure]).reverse()])} />
        <p class="row wrap">By district: <${TableLinks} jobId=${jobId} name="exposure_by_district" /></p>`
    }`;
}

/**
 * Lists the highest-ranked segments. Choosing one assesses it as a site.
 * @param {{jobId: string, result: any, levels: Level[]}} props
 */
export function SegmentList({ jobId, result, levels }) {
  const colors = new Map(levels.map((level) => [level.name, level.colour]));
  const segments = /** @type {GeoJSON.Feature<GeoJSON.LineString, any>[]} */ (result.first_segments);
  return html`
    <h3>Segments of lines</h3>
    <ul class="files" aria-label="Segments, the gravest first">
      ${segments.map(
        ({ properties }) => html`
          <li class="row">
            <button class="quiet" onClick=${() => setQuery({ ...NO_SELECTION, segment: String(properties.rank) })}>${formatSegmentName(properties)}</button>
            <span><${Swatch} colour=${colors.get(properties.level)} />${properties.level}</span>
          </li>`,
      )}
    </ul>
    <p class="row wrap">All ${formatCount(result.segment_count)}: <${TableLinks} jobId=${jobId} name="segments" />
      <a href="${API_ROOT}/jobs/${jobId}/segments.geojson" download>GeoJSON</a></p>`;
}
