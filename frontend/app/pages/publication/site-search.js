// The form that finds a site by its coordinates, or by a name or number in the project's reference layers.

import { useRef, useState } from "../../../vendor/hooks.js";
import { getJson } from "../../api/client.js";
import { ErrorNotice, html } from "../../components/elements.js";
import { createSubmitHandler } from "../../components/forms.js";
import { formatLocations } from "./site-selection.js";

/** @typedef {import("../../routing.js").Changes} Changes */
/** @typedef {{selection?: Changes, matches?: Schemas["SearchResults"], error?: string}} SearchOutcome */

/** @param {Schemas["SearchResult"]} result */
const buildRecordSelection = (result) => ({ record: `${result.version_id}.${result.number}` });

/**
 * Displays the search form. Submitting it first clears the selection, so that an error or a list of matches never
 * stands above another site's result. An error or a list is hidden once a site is selected.
 * @param {{
 *   publication: Publication, hasLayers: boolean, hasSelection: boolean, onSelect: (changes: Changes) => void,
 * }} props
 */
export function SiteSearch({ publication, hasLayers, hasSelection, onSelect }) {
  const [outcome, setOutcome] = useState(/** @type {SearchOutcome} */ ({}));
  const latestSubmission = useRef(/** @type {FormData | null} */ (null));
  const [west, south, east, north] = publication.bounds;
  const example = [(south + north) / 2, (west + east) / 2].map((degrees) => degrees.toFixed(4)).join(", ");

  const submitSearch = createSubmitHandler(async (fields) => {
    latestSubmission.current = fields;
    setOutcome({});
    onSelect({});
    /** @type {SearchOutcome} */
    const newOutcome = await findSite(publication, String(fields.get("text")), example).catch((error) => ({
      error: error.message,
    }));
    if (latestSubmission.current !== fields) return;
    setOutcome(newOutcome);
    if (newOutcome.selection) onSelect(newOutcome.selection);
  });
  const { matches, error } = hasSelection ? /** @type {SearchOutcome} */ ({}) : outcome;
  return html`
    <form class="site-search" role="search" onSubmit=${submitSearch}>
      <label>${hasLayers ? "Place, parcel number or coordinates" : "Coordinates, latitude first"}
        <input name="text" required maxlength="200" autocomplete="off" enterkeyhint="search" placeholder=${example} /></label>
      <button class="primary">Check</button>
    </form>
    <${ErrorNotice} error=${error} />
    ${
      matches &&
      html`
        <ul class="files" aria-label="Matches">
          ${matches.results.map(
            (result) => html`
              <li class="row">
                <button class="quiet" onClick=${() => onSelect(buildRecordSelection(result))}>
                  ${[result.name, result.matched_value].filter(Boolean).join(": ")}</button>
                <span class="muted">${result.layer_name}</span>
              </li>`,
          )}
        </ul>
        ${matches.has_more && html`<p class="muted">There are more matches. Type more of the name or number.</p>`}`
    }`;
}

/**
 * Interprets `text` as coordinates or as a name. It selects a site only if there is one candidate.
 * @param {Publication} publication
 * @param {string} text
 * @param {string} example Valid coordinates, for the error message.
 * @returns {Promise<SearchOutcome>}
 */
async function findSite(publication, text, example) {
  const path = `/publications/${publication.id}`;
  /** @type {[Schemas["ParsedCoordinates"], Schemas["SearchResults"]]} */
  const [{ lat, lon }, matches] = await Promise.all([
    getJson(`${path}/coordinates?${new URLSearchParams({ lat: text })}`),
    getJson(`${path}/search?${new URLSearchParams({ q: text })}`),
  ]);
  const [west, south, east, north] = publication.bounds;
  /** @type {(lat: number, lon: number) => boolean} */
  const isInside = (lat, lon) => lat >= south && lat <= north && (lon - west + 720) % 360 <= east - west;
  const exactResults = matches.results.filter((result) => result.is_exact);
  // A parcel number such as "12 34" is also a pair of coordinates, but rarely one on this map.
  if (lat !== null && lon !== null && (isInside(lat, lon) || !exactResults.length)) {
    if (!isInside(lat, lon) && isInside(lon, lat))
      return { error: "That is off the map. Are latitude and longitude swapped?" };
    if (Math.abs(lat) <= 90) return { selection: { at: formatLocations([{ lat, lng: lon }]) } };
  }
  if (exactResults.length === 1) return { selection: buildRecordSelection(exactResults[0]) };
  if (matches.results.length) return { matches };
  return { error: `“${text}” was not found. Give degrees, such as ${example}, or choose the site on the map.` };
}
