// The selected site, which is stored in the URL's query, and its assessment.

import { useMemo, useState } from "../../../vendor/hooks.js";
import { getJson, sendRequest } from "../../api/client.js";
import { useAsyncValue } from "../../api/hooks.js";
import { formatLocation, parseLocation } from "../../components/map/location.js";
import { setQuery } from "../../routing.js";

export const MAX_NAME_LENGTH = 120;
/** A site is a point, a drawn parcel, a feature or a segment of a check, or a record of a reference layer. */
export const NO_SELECTION = { at: null, parcel: null, feature: null, segment: null, record: null, name: null };

/** @param {{lat: number, lng: number}[]} locations */
export const formatLocations = (locations) => locations.map(formatLocation).join("_");

/** @param {any} properties */
export const formatSegmentName = ({ name, from_km, to_km }) =>
  `${name}, km ${from_km.toFixed(2)} to ${to_km.toFixed(2)}`;

/**
 * Returns the site that `query` selects, with its assessment or the error that prevented it. `selectSite` and `retry`
 * always send a new request, even for the same site.
 * @param {Publication} publication
 * @param {URLSearchParams} query
 * @param {GeoJSON.Feature[] | undefined} checkedFeatures
 * @param {GeoJSON.Feature[] | undefined} segments
 */
export function useSiteSelection(publication, query, checkedFeatures, segments) {
  const path = `/publications/${publication.id}`;
  const [attempt, setAttempt] = useState(0);
  const [at, parcel, feature, record] = ["at", "parcel", "feature", "record"].map((name) => query.get(name));
  const [version_id, number] = record?.split(".") ?? [];
  const [recordCollection, recordError] = useAsyncValue(record && `${record} ${attempt}`, () =>
    getJson(`${path}/reference-feature?${new URLSearchParams({ version_id, number })}`),
  );
  const segment = segments?.[Number(query.get("segment")) - 1];
  const selectedFeature = recordCollection?.features[0] ?? checkedFeatures?.[Number(feature) - 1];
  const site = useMemo(
    () =>
      buildSite(
        publication.bounds,
        at ?? parcel,
        segment ? { ...segment, properties: { name: formatSegmentName(segment.properties) } } : selectedFeature,
      ),
    [at, parcel, segment, selectedFeature, attempt],
  );
  /** @type {[SiteAnswer | null, string]} */
  const [assessment, assessmentError] = useAsyncValue(site, () => sendRequest("POST", `${path}/site`, site ?? {}));

  const retry = () => setAttempt((previous) => previous + 1);
  /** @param {import("../../routing.js").Changes} changes */
  function selectSite(changes) {
    const previousUrl = location.href;
    setQuery({ ...NO_SELECTION, ...changes });
    if (location.href === previousUrl) retry();
  }
  return {
    site,
    assessment,
    error: recordError || assessmentError,
    hasSelection: Boolean(site || record),
    selectSite,
    retry,
  };
}

/**
 * Returns `name` as the server accepts it, or null if it is blank.
 * @param {unknown} name
 */
export const normalizeSiteName = (name) =>
  [
    ...String(name ?? "")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
  ]
    .slice(0, MAX_NAME_LENGTH)
    .join("") || null;

/**
 * Builds the site to assess from `feature`, or else from `text`, which holds one location or a parcel's corners. It
 * returns null if neither is valid.
 * @param {Bounds} bounds
 * @param {string | null} text
 * @param {GeoJSON.Feature | undefined} feature
 * @returns {Site | null}
 */
function buildSite([west, , east], text, feature) {
  if (feature?.geometry) return { geometry: feature.geometry, name: normalizeSiteName(feature.properties?.name) };
  const positions = (text?.split("_") ?? []).map(
    (locationText) => parseLocation(locationText)?.slice(0, 2).reverse() ?? [],
  );
  if (positions.some((position) => position.length !== 2)) return null;
  // The longitudes of a map that crosses the antimeridian continue past 180.
  for (const position of positions) if (east > 180 && position[0] < west - 180) position[0] += 360;
  if (positions.length === 1) return { geometry: { type: "Point", coordinates: positions[0] } };
  return positions.length > 2 ? { geometry: { type: "Polygon", coordinates: [[...positions, positions[0]]] } } : null;
}
