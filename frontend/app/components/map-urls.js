// The URLs through which a GIS or a web map reads a run or a publication.

import { API_ROOT } from "../api/client.js";
import { CopyableText } from "./access.js";
import { html } from "./elements.js";

const TILE_ENDPOINTS = { WMTS: "wmts.xml", "XYZ tiles": "tiles/{z}/{x}/{y}.png", TileJSON: "tilejson.json" };
export const RUN_ENDPOINTS = { ...TILE_ENDPOINTS, GeoTIFF: "susceptibility.tif", STAC: "stac.json" };

/**
 * Returns the path of each service of `publication`, by its label.
 * @param {{has_zoning: boolean}} publication
 * @returns {Record<string, string>}
 */
export const getPublicationEndpoints = ({ has_zoning }) => ({
  ...TILE_ENDPOINTS,
  ...(has_zoning && { "OGC API Features": "features" }),
  GeoTIFF: has_zoning ? "files/zoning.tif" : "files/classes.tif",
  STAC: "stac.json",
});

/** @param {string} projectId */
export const getCurrentVersionPath = (projectId) => `/projects/${projectId}/publications/current`;

/**
 * Displays the URL of each of `endpoints` under the API's `path`, with the map token `token` if there is one.
 * @param {{path: string, endpoints: Record<string, string>, token?: string}} props
 */
export function EndpointUrls({ path, endpoints, token }) {
  const query = token ? `?token=${token}` : "";
  return Object.entries(endpoints).map(
    ([label, name]) =>
      html`<${CopyableText} key=${label} label=${label} text="${location.origin}${API_ROOT}${path}/${name}${query}" />`,
  );
}
