// The map's viewport and its selected location, which are both stored in the URL's query.

import { useEffect, useRef } from "../../../vendor/hooks.js";
import * as L from "../../../vendor/leaflet.js";
import { getCurrentRoute, replaceQuery, setQuery } from "../../routing.js";
import { convertBounds, useOverlay } from "./leaflet.js";

/**
 * Parses a query parameter into latitude, longitude and any further numbers. It returns null if `text` is invalid.
 * @param {string | null} text
 */
export function parseLocation(text) {
  const numbers = text?.split(",").map(Number);
  return numbers?.every(Number.isFinite) && Math.abs(numbers[0]) <= 90 && Math.abs(numbers[1]) <= 180 ? numbers : null;
}

/**
 * Formats a location for a query parameter.
 * @param {{lat: number, lng: number}} location
 */
export const formatLocation = ({ lat, lng }) => `${lat.toFixed(6)},${lng.toFixed(6)}`;

/**
 * Sets the viewport from the parameter `view`, or else fits `bounds`, and saves each move by the user in the URL.
 * It also follows a URL that is opened in the same tab.
 * @param {L.Map | null} map
 * @param {Bounds | null | undefined} bounds
 * @param {string | null} view
 */
export function useViewport(map, bounds, view) {
  const hasUserViewport = useRef(false);
  useEffect(() => {
    if (!map || !bounds) return;
    let currentView = view;
    let isFitting = false;
    function fitBounds() {
      isFitting = true;
      if (bounds && !hasUserViewport.current)
        map?.fitBounds(convertBounds(bounds), { animate: false, padding: [12, 12] });
      isFitting = false;
    }
    function markUserViewport() {
      hasUserViewport.current ||= !isFitting;
    }
    function saveViewport() {
      if (!map || !hasUserViewport.current) return;
      currentView = `${formatLocation(map.getCenter().wrap())},${map.getZoom()}`;
      replaceQuery({ view: currentView });
    }
    function applyCurrentView() {
      const [lat, lng, zoom] = parseLocation(currentView) ?? [];
      hasUserViewport.current = zoom !== undefined;
      if (hasUserViewport.current) map?.setView([lat, lng], zoom, { animate: false });
      fitBounds();
    }
    /** @param {HashChangeEvent} event */
    function followUrl({ oldURL, newURL }) {
      const newView = getCurrentRoute().query.get("view");
      const isSamePath = oldURL.split("?")[0] === newURL.split("?")[0];
      if (newView === currentView || !(newView || isSamePath)) return;
      currentView = newView;
      applyCurrentView();
    }
    applyCurrentView();
    addEventListener("hashchange", followUrl);
    const handlers = {
      resize: fitBounds,
      dragstart: markUserViewport,
      zoomstart: markUserViewport,
      keydown: markUserViewport,
      moveend: saveViewport,
    };
    map.on(handlers);
    return () => {
      map.off(handlers);
      removeEventListener("hashchange", followUrl);
    };
  }, [map, bounds?.join()]);
}

/**
 * Calls `onSelect` with the clicked location, or with the map's centre on Enter. The callback is captured when `map`
 * changes.
 * @param {L.Map | null} map
 * @param {(location: L.LatLng) => void} onSelect
 */
export function useLocationSelection(map, onSelect) {
  useEffect(() => {
    if (!map) return;
    /** @type {L.LeafletEventHandlerFnMap} */
    const handlers = {
      click: (event) => onSelect(event.latlng),
      keypress({ originalEvent: { key, target } }) {
        if (key === "Enter" && target === map.getContainer()) onSelect(map.getCenter());
      },
    };
    map.on(handlers);
    return () => map.off(handlers);
  }, [map]);
}

/**
 * Stores the selected location in the parameter `at`, and draws a marker at `locationText`.
 * @param {L.Map | null} map
 * @param {string | null} locationText
 */
export function useLocationMarker(map, locationText) {
  useLocationSelection(map, (location) => setQuery({ at: formatLocation(location.wrap()) }));
  useOverlay(map, parseLocation(locationText) && locationText, () => {
    const [lat, lng] = parseLocation(locationText) ?? [];
    const createRing = (/** @type {L.PathOptions} */ style) =>
      L.circleMarker([lat, lng], { radius: 9, fill: false, interactive: false, ...style });
    return L.layerGroup([createRing({ color: "#ffffff", weight: 7 }), createRing({ color: "#111111", weight: 3 })]);
  });
}
