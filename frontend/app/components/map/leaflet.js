// Leaflet maps and their layers, as hooks. The server renders all layers as tiles, including vector layers, so the size
// of a layer does not slow the page.

import { useEffect, useLayoutEffect, useRef, useState } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { API_ROOT } from "../../api/client.js";

export const MAX_ZOOM = 20;
export const BACKGROUND_Z_INDEX = 1;

/**
 * Converts the API's bounds to Leaflet's.
 * @param {Bounds} bounds
 */
export const convertBounds = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);

/**
 * Creates a layer of the API's tiles at `path`/{z}/{x}/{y}.png.
 * @param {string} path
 * @param {L.TileLayerOptions & {version?: string | null, query?: string}} options
 */
export function createTileLayer(path, options) {
  return L.tileLayer(`${API_ROOT}${path}/{z}/{x}/{y}.png?v={version}${options.query ?? ""}`, {
    maxZoom: MAX_ZOOM,
    version: "",
    ...options,
  });
}

/**
 * Creates a Leaflet map in `containerRef`, and returns it. It returns null on the first render.
 * @param {{current: HTMLElement | null}} containerRef
 */
export function useLeaflet(containerRef) {
  const [map, setMap] = useState(/** @type {L.Map | null} */ (null));
  useEffect(() => {
    const container = /** @type {HTMLElement} */ (containerRef.current);
    const options = { preferCanvas: true, maxZoom: MAX_ZOOM, zoomSnap: 0.25 };
    const isAnimated = !matchMedia("(prefers-reduced-motion)").matches;
    const motion = { fadeAnimation: isAnimated, zoomAnimation: isAnimated, inertia: isAnimated };
    const newMap = L.map(container, { ...options, ...motion }).setView([0, 0], 2);
    newMap.attributionControl.setPrefix(false);
    L.control.scale({ imperial: false }).addTo(newMap);
    setMap(newMap);
    // Leaflet's canvas may have a redraw queued, which would fail on a removed map.
    return () => void setTimeout(() => newMap.remove(), 500);
  }, []);
  // A layout effect is cleaned up before the container is detached, which the observer would report as a resize.
  useLayoutEffect(() => {
    if (!map) return;
    const observer = new ResizeObserver(() => map.invalidateSize());
    observer.observe(map.getContainer());
    return () => observer.disconnect();
  }, [map]);
  return map;
}

/**
 * Keeps the layer from `createLayer` on `map` while `source` is truthy and unchanged, and returns that layer.
 * @template Source
 * @template {L.Layer} Overlay
 * @param {L.Map | null} map
 * @param {Source | false | null | undefined} source
 * @param {(source: Source) => Overlay} createLayer
 */
export function useOverlay(map, source, createLayer) {
  const [overlay, setOverlay] = useState(/** @type {Overlay | null} */ (null));
  const layerRef = useRef(overlay);
  useEffect(() => {
    if (!map || !source) return;
    const layer = createLayer(source).addTo(map);
    layerRef.current = layer;
    setOverlay(layer);
  }, [map, source]);
  // The layer is removed synchronously. Otherwise a resize could request tiles of a deleted resource.
  useLayoutEffect(() => () => layerRef.current?.remove(), [map, source]);
  return overlay;
}
