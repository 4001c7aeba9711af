// Starting a study, and checking that a project has the layers that a study needs.

import { sendRequest } from "../../api/client.js";
import { buildViewUrl } from "../../routing.js";

/**
 * Posts `settings` to `path` to start a study or to apply a run, and navigates to the new study's map.
 * @param {Workspace} workspace
 * @param {object} settings
 */
export async function startStudy({ project, refresh }, settings, path = `/projects/${project.id}/studies`) {
  const { id } = await sendRequest("POST", path, settings);
  await refresh();
  location.assign(buildViewUrl(project, `studies/${id}`));
}

/**
 * Returns what the user must do before a study can start, or an empty string.
 * @param {Layer[]} allLayers
 */
export function getBlockingReason(allLayers) {
  const layers = allLayers.filter((layer) => !layer.scenario_only);
  const unresolvedLayer = layers.find((layer) => layer.status === "needs_input");
  if (unresolvedLayer) return `Answer the question about “${unresolvedLayer.name}”.`;
  if (layers.some((layer) => layer.status === "importing")) return "The files are being read.";
  const missing = [
    !hasRaster(layers) && "the elevations of the area (a DEM)",
    !hasLandslides(layers) && "the landslides that are known in it",
  ].filter(Boolean);
  return missing.length ? `Add ${missing.join(", and ")}.` : "";
}

/** @param {Layer[]} layers */
export const hasRaster = (layers) =>
  layers.some((layer) => layer.preview === "tiles" && ["dem", ...FACTOR_ROLES].includes(layer.role));

/** @param {Layer[]} layers */
export const hasLandslides = (layers) => layers.some((layer) => layer.role === "inventory" && layer.preview);

/** Each layer with one of these roles becomes one factor. */
export const FACTOR_ROLES = ["factor", "imagery", "features"];
