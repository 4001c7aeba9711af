// Vector layers in the browser, and the drawing of a polygon by its corners.

import { useEffect, useRef, useState } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { html } from "../elements.js";
import { useOverlay } from "./leaflet.js";
import { useLocationSelection } from "./location.js";

/** @typedef {GeoJSON.GeoJsonObject | GeoJSON.GeoJsonObject[] | JsonObject | JsonObject[]} Shapes The API's schema leaves GeoJSON untyped. */

export const SELECTION_COLOR = "#0b5fff";

/**
 * Creates a vector layer from `shapes`, with points drawn as circles of `pointRadius` pixels.
 * @param {Shapes} shapes
 * @param {L.PathOptions} style
 */
export const createGeoJsonLayer = (shapes, style, pointRadius = 4) =>
  L.geoJSON(/** @type {GeoJSON.GeoJsonObject} */ (shapes), {
    style,
    pane: style.pane ?? "overlayPane",
    interactive: style.interactive ?? false,
    pointToLayer: (_, location) => L.circleMarker(location, { radius: pointRadius, interactive: false, ...style }),
  });

/**
 * Creates the outlines of `shapes` over a white halo, which keeps them visible on any colour.
 * @param {Shapes} shapes
 * @param {L.PathOptions & {weight: number}} style
 */
export const createOutlineLayer = (shapes, style, pointRadius = 4) =>
  L.featureGroup([
    createGeoJsonLayer(
      shapes,
      { pane: style.pane ?? "overlayPane", color: "#ffffff", weight: 2 * style.weight + 1, fill: false },
      pointRadius,
    ),
    createGeoJsonLayer(shapes, { fill: false, ...style }, pointRadius),
  ]);

/**
 * Creates the dashed outlines of `overrides`.
 * @param {Override[]} overrides
 */
export const createOverrideLayer = (overrides) =>
  createOutlineLayer(
    overrides.map((override) => override.geometry),
    { color: "#111111", weight: 2, dashArray: "5" },
  );
export const OVERRIDE_LEGEND_ENTRY = {
  label: "level set by a signed decision",
  colour: "repeating-linear-gradient(90deg, #111111 0 3px, white 3px 6px) center / 100% 2px no-repeat",
};

/**
 * Collects the selected locations on `map` as `corners` while that is not null, and otherwise passes each to
 * `onLocation`.
 * @param {L.Map | null} map
 * @param {(location: L.LatLng) => void} [onLocation]
 */
export function usePolygonDrawing(map, onLocation) {
  const [corners, setCorners] = useState(/** @type {L.LatLng[] | null} */ (null));
  const latestHandler = useRef(onLocation);
  latestHandler.current = corners
    ? (location) => setCorners((previous) => [...(previous ?? []), location])
    : onLocation;
  useLocationSelection(map, (location) => latestHandler.current?.(location));
  useOverlay(map, corners, (locations) => {
    const style = { color: SELECTION_COLOR, weight: 3, interactive: false };
    return L.layerGroup([
      L.polygon(locations, { ...style, dashArray: "6" }),
      ...locations.map((location) => L.circleMarker(location, { ...style, radius: 4 })),
    ]);
  });
  useEffect(() => {
    map?.doubleClickZoom[corners ? "disable" : "enable"]();
  }, [map, Boolean(corners)]);
  return { corners, setCorners };
}

/**
 * Displays the buttons that start, undo, cancel and finish `drawing`.
 * @param {{
 *   drawing: ReturnType<typeof usePolygonDrawing>, startLabel: string, finishLabel: string,
 *   onFinish: (corners: L.LatLng[]) => void,
 * }} props
 */
export function DrawingControls({ drawing: { corners, setCorners }, startLabel, finishLabel, onFinish }) {
  if (!corners) return html`<button type="button" onClick=${() => setCorners([])}>${startLabel}</button>`;
  const finishDrawing = () => {
    setCorners(null);
    onFinish(corners);
  };
  return html`
    <span role="status">Choose each corner on the map.</span>
    <button type="button" class="primary" disabled=${corners.length < 3} onClick=${finishDrawing}>${finishLabel}</button>
    <button type="button" class="quiet" disabled=${!corners.length} onClick=${() => setCorners(corners.slice(0, -1))}>Undo</button>
    <button type="button" class="quiet" onClick=${() => setCorners(null)}>Cancel</button>`;
}
