// The changes between a publication and another version of its project.

import { API_ROOT, getJson, sendRequest } from "../../api/client.js";
import { useAsyncValue, useResource } from "../../api/hooks.js";
import { waitForJobResult } from "../../api/jobs.js";
import { html, Loading } from "../../components/elements.js";
import { Select } from "../../components/forms.js";
import { convertToRecords } from "../../components/tables.js";
import { ChangeTable } from "../../components/zoning.js";
import { formatCount, formatDate } from "../../formatting.js";
import { setQuery } from "../../routing.js";
import { formatLocations } from "./site-selection.js";

const MAX_DRAWN_POLYGONS = 30_000;
const MAX_LISTED_SITES = 50;

/**
 * @typedef {{
 *   jobPath: string, old_number: number, new_number: number, table: Table, checked_sites: number,
 *   affected_sites: number, polygons: GeoJSON.FeatureCollection | null, sites: Table,
 * }} Comparison
 */

/**
 * Compares `publication` with the publication `sinceId`, and returns the result and an error message.
 * @param {Publication} publication
 * @param {string | null} sinceId
 * @returns {[Comparison | null, string]}
 */
export function useComparison(publication, sinceId) {
  return useAsyncValue(sinceId, async (isCurrent) => {
    const { job_id } = await sendRequest("POST", `/publications/${publication.id}/changes`, { since: sinceId });
    const result = await waitForJobResult(job_id, isCurrent);
    const jobPath = `/jobs/${job_id}`;
    const polygonCount = convertToRecords(result.table).reduce((sum, row) => sum + row.polygons, 0);
    const [polygons, sites] = await Promise.all([
      polygonCount <= MAX_DRAWN_POLYGONS ? getJson(`${jobPath}/changes.geojson`) : null,
      getJson(`${jobPath}/changes/sites.json`),
    ]);
    return { ...result, jobPath, polygons, sites };
  });
}

/**
 * Displays the changes since the previous version. A member can select any other version, to see the polygons and the
 * affected sites.
 * @param {{
 *   publication: Publication, sinceId: string | null, comparison: Comparison | null, error: string,
 *   onSelect: (changes: import("../../routing.js").Changes) => void,
 * }} props
 */
export function ChangesSection({ publication, sinceId, comparison, error, onSelect }) {
  /** @type {[PublicationSummary[] | null, string]} */
  const [versions] = useResource(publication.role && `/projects/${publication.project_id}/publications`);
  const options = (versions ?? [])
    .filter((version) => version.id !== publication.id && !version.withdrawn_at)
    .map((version) => [version.id, `Version ${version.number}, ${formatDate(version.published_at)}`]);
  const recordedChanges = publication.zoning?.changes;
  if (!recordedChanges && !options.length && !sinceId) return null;
  return html`
    <section class="stack" aria-label="Changes">
      <h2>Changes</h2>
      ${
        options.length > 0 &&
        html`<${Select} label="Show changes since" value=${sinceId ?? ""} options=${[["", "Choose a version"], ...options]}
          onChange=${(/** @type {string} */ since) => setQuery({ since })} />`
      }
      ${sinceId && (comparison ? html`<${ComparisonResult} comparison=${comparison} onSelect=${onSelect} />` : html`<${Loading} error=${error}>Comparing<//>`)}
      ${!sinceId && recordedChanges && html`<h3>Since version ${recordedChanges.since_number}</h3><${ChangeTable} table=${recordedChanges.table} />`}
    </section>`;
}

/** @param {{comparison: Comparison, onSelect: (changes: import("../../routing.js").Changes) => void}} props */
function ComparisonResult({ comparison, onSelect }) {
  const url = API_ROOT + comparison.jobPath;
  const sites = convertToRecords(comparison.sites);
  return html`
    <h3>From version ${comparison.old_number} to version ${comparison.new_number}</h3>
    <${ChangeTable} table=${comparison.table} />
    ${!comparison.polygons && html`<p class="notice">There are too many changes to draw here. The GeoPackage has them all.</p>`}
    <p class="row wrap">Download:
      <a href="${url}/changes.gpkg" download>GeoPackage</a>
      <a href="${url}/changes.geojson" download>GeoJSON</a>
      <a href="${url}/changes/levels.csv" download>Table</a>
    </p>
    <h3>Affected sites</h3>
    <p>${
      comparison.checked_sites
        ? `The level has changed for ${formatCount(comparison.affected_sites)} of the ${formatCount(comparison.checked_sites)} sites in the project's saved checks.`
        : "The project has no saved checks of many sites."
    }</p>
    <ul class="files" aria-label="Affected sites" hidden=${!sites.length}>
      ${sites.slice(0, MAX_LISTED_SITES).map(
        (site) => html`
          <li class="row">
            <button class="quiet" onClick=${() => onSelect({ at: formatLocations([{ lat: site.lat, lng: site.lon }]) })}>${site.name}</button>
            <span>${site.old_level} → ${site.new_level}</span>
          </li>`,
      )}
    </ul>
    ${
      sites.length > 0 &&
      html`<p class="muted">Choosing a site checks one point on it. The level beside its name is that of the whole site.</p>
      <p class="row wrap">All affected sites:
        <a href="${url}/changes/sites.xlsx" download>Excel</a><a href="${url}/changes/sites.csv" download>CSV</a></p>`
    }`;
}
