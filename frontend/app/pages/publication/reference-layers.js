// The project's roads, settlements, boundaries and parcels on the map, with their labels.

import { useEffect, useMemo, useState } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { getJson } from "../../api/client.js";
import { useAsyncValue } from "../../api/hooks.js";
import { useOverlay } from "../../components/map/leaflet.js";
import { createGeoJsonLayer } from "../../components/map/shapes.js";

const PANE_NAME = "reference";
// This lies between Leaflet's tile pane and its overlay pane.
const PANE_Z_INDEX = "350";
// They differ from the colours of the levels, the runout and the selection.
const LAYER_COLORS = ["#222222", "#00695c", "#01579b", "#33691e", "#455a64"];
const MAX_LABELS = 80;
// These sizes are in pixels.
const LABEL_HEIGHT = 22;
const LABEL_CHARACTER_WIDTH = 7.5;
const MIN_POLYGON_SIZE = 5;

/** @typedef {GeoJSON.Feature<GeoJSON.Geometry, {name: string | null, label_point: number[]}>} ReferenceFeature */
/** @typedef {{features: ReferenceFeature[], numberMatched: number, name: string, color: string}} LayerView */

/**
 * Draws the parts of `layers` that are in view, and returns their legend entries and any error.
 * @param {L.Map | null} map
 * @param {string} path The publication's path.
 * @param {ReferenceLayer[] | null} layers
 */
export function useReferenceLayers(map, path, layers) {
  const [boundsQuery, setBoundsQuery] = useState("");
  useEffect(() => {
    if (!map) return;
    map.createPane(PANE_NAME).style.zIndex = PANE_Z_INDEX;
    // The margin keeps the edges at which the server clips polygons out of view.
    const updateBounds = () => setBoundsQuery(formatBoundsQuery(map.getBounds().pad(0.1)));
    updateBounds();
    map.on("moveend", updateBounds);
    return () => map.off("moveend", updateBounds);
  }, [map]);

  /** @type {[LayerView[] | null, string]} */
  const [views, error] = useAsyncValue(
    boundsQuery && layers?.map((layer) => layer.version_id).join(),
    () =>
      Promise.all(
        (layers ?? []).map(async ({ version_id, name }, index) => ({
          ...(await getJson(`${path}/reference-features?version_id=${version_id}&${boundsQuery}`)),
          name,
          color: LAYER_COLORS[index % LAYER_COLORS.length],
        })),
      ),
    boundsQuery,
  );
  useOverlay(map, map && views, (layerViews) => createReferenceOverlay(/** @type {L.Map} */ (map), layerViews));
  const entries = useMemo(() => (views ?? []).filter((view) => view.features.length).map(buildLegendEntry), [views]);
  return { entries, error: error && `The roads and places did not load. ${error}` };
}

/** @param {L.LatLngBounds} bounds */
function formatBoundsQuery(bounds) {
  const [west, east] = [Math.max(bounds.getWest(), -720), Math.min(bounds.getEast(), 720)];
  return `west=${west}&south=${Math.max(bounds.getSouth(), -90)}&east=${east}&north=${Math.min(bounds.getNorth(), 90)}`;
}

/** @param {ReferenceFeature} feature */
const isPoint = (feature) => feature.geometry.type.endsWith("Point");
/** @param {ReferenceFeature} feature */
const isPolygon = (feature) => feature.geometry.type.endsWith("Polygon");

/** @param {LayerView} view */
function buildLegendEntry({ features, numberMatched, name, color }) {
  const lineHeight = isPolygon(features[0]) ? 1 : 3;
  return {
    label: numberMatched > features.length ? `${name} (zoom in to see all)` : name,
    colour: isPoint(features[0])
      ? `radial-gradient(${color} 40%, white 45%)`
      : `linear-gradient(${color}, ${color}) center / 100% ${lineHeight}px no-repeat`,
  };
}

/**
 * Creates the shapes of `views`, and as many of their labels as fit without overlapping.
 * @param {L.Map} map
 * @param {LayerView[]} views
 */
function createReferenceOverlay(map, views) {
  const overlay = L.layerGroup();
  /** @type {{feature: ReferenceFeature, color: string, maxWidth: number}[]} */
  const labelCandidates = [];
  for (const { features, color } of views)
    for (const feature of features) {
      const style = isPoint(feature)
        ? { color: "#ffffff", weight: 1, fillColor: color, fillOpacity: 1 }
        : { color, weight: isPolygon(feature) ? 1 : 2, fill: false };
      const shape = createGeoJsonLayer(feature, { ...style, pane: PANE_NAME });
      const bounds = shape.getBounds();
      const size = map.project(bounds.getNorthWest()).distanceTo(map.project(bounds.getSouthEast()));
      if (isPolygon(feature) && size < MIN_POLYGON_SIZE) continue;
      overlay.addLayer(shape);
      labelCandidates.push({ feature, color, maxWidth: isPoint(feature) ? Infinity : size });
    }

  /** @type {L.Bounds[]} */
  const labelBoxes = [];
  const labeledNames = new Set();
  // Settlements are labelled first.
  labelCandidates.sort((first, second) => Number(isPoint(second.feature)) - Number(isPoint(first.feature)));
  for (const { feature, color, maxWidth } of labelCandidates) {
    const {
      name,
      label_point: [lon, lat],
    } = feature.properties;
    // The segments of a road share one label.
    if (!name || labelBoxes.length === MAX_LABELS || (labeledNames.has(name) && !isPoint(feature))) continue;
    const halfSize = L.point(name.length * LABEL_CHARACTER_WIDTH, LABEL_HEIGHT).divideBy(2);
    const center = map.project([lat, lon]);
    const box = L.bounds(center.subtract(halfSize), center.add(halfSize));
    if (2 * halfSize.x > maxWidth || labelBoxes.some((other) => other.overlaps(box))) continue;
    labelBoxes.push(box);
    labeledNames.add(name);
    // Leaflet would parse a string as markup.
    const element = Object.assign(document.createElement("span"), { textContent: name });
    element.style.color = color;
    const icon = L.divIcon({ html: element, className: "map-label", iconSize: [0, 0] });
    overlay.addLayer(L.marker([lat, lon], { icon, interactive: false, keyboard: false }));
  }
  return overlay;
}
