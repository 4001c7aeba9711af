// The preview of a zoning before it is published: its map, its areas and its changes.

import { useRef, useState } from "../../../../vendor/hooks.js";
import * as L from "../../../../vendor/leaflet.js";
import { sendRequest } from "../../../api/client.js";
import { useAsyncValue } from "../../../api/hooks.js";
import { waitForJobResult } from "../../../api/jobs.js";
import { html, Loading, Swatch } from "../../../components/elements.js";
import { convertBounds, createTileLayer, useLeaflet, useOverlay } from "../../../components/map/leaflet.js";
import { useViewport } from "../../../components/map/location.js";
import { BackgroundSelect, Legend, MissingTilesNotice, SyntheticNotice } from "../../../components/map/overlays.js";
import {
  createOutlineLayer,
  createOverrideLayer,
  DrawingControls,
  OVERRIDE_LEGEND_ENTRY,
  SELECTION_COLOR,
  usePolygonDrawing,
} from "../../../components/map/shapes.js";
import { convertToRecords, PlainTable } from "../../../components/tables.js";
import { buildLevelEntries, ChangeTable } from "../../../components/zoning.js";
import { formatArea, formatCount, formatHeading, formatPercent } from "../../../formatting.js";
import { OverrideForm } from "./overrides.js";

const DEBOUNCE_MILLISECONDS = 600;

/** @typedef {Zoning & {tilePath: string, has_skill: boolean, new_landslides: number, bounds: Bounds}} Preview */

/**
 * Previews the zoning that `body` gives at `path`, once `prepare` has resolved and `body` has stopped changing. A job
 * for an earlier `body` is cancelled. `preview` is null until the result for this `body` has arrived.
 * @param {string} path
 * @param {object} body
 * @param {{prepare?: () => Promise<unknown>, unchanged?: Preview}} options `unchanged` is the result of an amendment that
 *   has nothing to add.
 */
export function usePreview(path, body, { prepare, unchanged }) {
  const [attempt, setAttempt] = useState(0);
  /** @type {[Preview | null, string]} */
  const [preview, error] = useAsyncValue(JSON.stringify([path, body, attempt]), async (isCurrent) => {
    await Promise.all([prepare?.(), new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MILLISECONDS))]);
    if (!isCurrent()) return null;
    const { job_id: jobId } = await sendRequest("POST", `${path}/zoning-previews`, body);
    function cancelIfSuperseded() {
      // The job may end before the request arrives, which is no error.
      if (!isCurrent()) sendRequest("DELETE", `/jobs/${jobId}`).catch(() => null);
      return isCurrent();
    }
    return waitForJobResult(jobId, cancelIfSuperseded).then(
      (result) => ({ ...result, tilePath: `/jobs/${jobId}/zoning` }),
      (failure) => (failure.code === "nothing_to_amend" ? unchanged : Promise.reject(failure)),
    );
  });
  return { preview, error, isPending: !preview && !error, retry: () => setAttempt(attempt + 1) };
}

/**
 * Displays `state`, with the wording of `levels`. The user can draw an override on its map.
 * @param {{
 *   state: ReturnType<typeof usePreview>, workspace: Workspace, bounds: Bounds | null, levels: Level[],
 *   overrides: Override[], author: string, onAddOverride: (override: Override) => void,
 * }} props
 */
export function PreviewCard({ state, workspace: { project }, bounds, levels, overrides, author, onAddOverride }) {
  const { preview, error } = state;
  const containerRef = useRef(/** @type {HTMLDivElement | null} */ (null));
  const map = useLeaflet(containerRef);
  const [polygon, setPolygon] = useState(/** @type {GeoJSON.Polygon | null} */ (null));
  const drawing = usePolygonDrawing(map);
  useViewport(map, bounds, null);
  useOverlay(map, preview, ({ tilePath, bounds }) =>
    createTileLayer(tilePath, {
      bounds: convertBounds(bounds),
      zIndex: 2,
      opacity: 0.9,
      className: "susceptibility",
    }),
  );
  useOverlay(map, JSON.stringify(overrides), () => createOverrideLayer(overrides));
  useOverlay(map, polygon, (geometry) => createOutlineLayer(geometry, { color: SELECTION_COLOR, weight: 3 }));
  /** @param {Override} override */
  function addOverride(override) {
    setPolygon(null);
    onAddOverride(override);
  }
  return html`
    <section class="card stack preview" aria-label="Preview">
      <h2>Preview of the zoning</h2>
      <div class="row wrap">
        ${
          !polygon &&
          html`<${DrawingControls} drawing=${drawing} startLabel="Draw an override" finishLabel="Use this outline"
            onFinish=${(/** @type {L.LatLng[]} */ corners) => setPolygon(/** @type {GeoJSON.Polygon} */ (L.polygon(corners).toGeoJSON().geometry))} />`
        }
        <span class="grow"></span>
        <${BackgroundSelect} map=${map} hillshade="/projects/${project.id}/hillshade" version=${project.hillshade} />
      </div>
      <${MissingTilesNotice} map=${map} />
      <div class="map">
        <div ref=${containerRef} class="clickable" role="application" aria-label="Preview map. Arrows move it, and Enter chooses its centre."></div>
        <${SyntheticNotice} project=${project} />
        <${Legend} sections=${[preview && { entries: buildLevelEntries(levels) }, overrides.length > 0 && { entries: [OVERRIDE_LEGEND_ENTRY] }]} />
      </div>
      ${polygon && html`<${OverrideForm} geometry=${polygon} levels=${levels} author=${author} onAdd=${addOverride} onCancel=${() => setPolygon(null)} />`}
      ${preview ? html`<${PreviewTables} preview=${preview} levels=${levels} />` : html`<${Loading} error=${error}>Zoning the map<//>`}
      ${error && html`<button onClick=${state.retry}>Try again</button>`}
    </section>`;
}

/** @param {{preview: Preview, levels: Level[]}} props */
function PreviewTables({ preview, levels }) {
  const levelRows = preview.levels.map((level, index) => [
    html`<${Swatch} colour=${level.colour} />${levels[index].name}`,
    level.zones,
    formatArea(level.area_km2),
    formatPercent(level.area_share),
    typeof level.held_out_share === "number" ? formatPercent(level.held_out_share) : "unknown",
  ]);
  const causeRows = convertToRecords(preview.causes).map((row) => [
    html`<span title=${row.explanation}>${formatHeading(row.cause)}</span>`,
    row.level,
    formatArea(row.area_km2),
    formatPercent(row.area_share),
  ]);
  return html`
    <${PlainTable} label="Levels" columns=${["Level", "Zones", "km²", "Area", "Held-out landslides"]} rows=${levelRows.reverse()} />
    <p class="muted">The last column estimates where landslides that the model has not seen will start. The smallest zone
      is ${formatCount(Math.round(preview.min_zone_area_m2))} m².</p>
    <details>
      <summary>Areas by cause</summary>
      <${PlainTable} label="Causes" columns=${["Cause", "Level", "km²", "Area"]} rows=${causeRows} />
    </details>
    ${preview.changes && html`<h3>Changes since version ${preview.changes.since_number}</h3><${ChangeTable} table=${preview.changes.table} />`}`;
}
