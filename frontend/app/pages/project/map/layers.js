// The layers that a run's map can display, and their legends.

import { formatNumber, isEnvelope } from "../../../formatting.js";

/** @typedef {import("../../../components/map/overlays.js").LegendSection} LegendSection */

const FACTOR_PREFIX = "factor:";
const EXISTING_MAP_PREFIX = "existing:";
/** These layers mark where a map is unreliable, and are drawn over its susceptibility. */
export const MASK_LAYERS = ["applicability", "unsurveyed"];

/** @type {Record<string, string>} */
export const MAP_LAYER_TITLES = {
  classes: "Susceptibility",
  index: "Susceptibility, continuous",
  uncertainty: "Uncertainty",
  class_change: "Doubt about the class",
  applicability: "Unfamiliar ground",
  unsurveyed: "Ground that appears unsurveyed",
  slope_units: "Slope units",
};
/** @type {Record<string, string>} */
const LEGEND_TITLES = {
  index: "Susceptibility index",
  uncertainty: "Uncertainty of the index",
  class_change: "Share of members with another class",
  applicability: "Outside the area of applicability",
  unsurveyed: "Left out of training and scoring",
};

/**
 * Returns the select options for the layers that all `runs` have. The others are offered only for a single map.
 * @param {Run[]} runs
 * @param {Study} study
 * @param {Layer[]} layers
 * @param {boolean} isComparing
 */
export function getLayerChoices(runs, study, layers, isComparing) {
  // The slope units are a raster of ids, which has no tiles.
  const isShared = (/** @type {string} */ name) =>
    name !== "slope_units" && runs.every((run) => ["classes", "index", ...run.maps].includes(name));
  const runLayers = Object.entries(MAP_LAYER_TITLES).filter(([name]) => isShared(name));
  if (isComparing) return { runLayers, factors: [], existingMaps: [] };
  const existingMaps = getExistingMapOptions(layers);
  if (isEnvelope(runs[0]))
    return { runLayers: [...runLayers, ["governing", "Governing type"]], factors: [], existingMaps };
  const factors = study.factors.map((name) => [FACTOR_PREFIX + name, name]);
  return { runLayers: [...runLayers, ["density", "Landslide density"]], factors, existingMaps };
}

/**
 * Returns the value of the parameter `layer` or `against` that selects the existing map `layerId`.
 * @param {string | null} layerId
 */
export const formatExistingMapKey = (layerId) => EXISTING_MAP_PREFIX + layerId;

/** @param {string} key */
export const isExistingMapKey = (key) => key.startsWith(EXISTING_MAP_PREFIX);

/**
 * Returns the existing maps among `layers` that can be drawn.
 * @param {Layer[]} layers
 */
export const listExistingMaps = (layers) =>
  layers.filter((layer) => layer.role === "existing_map" && layer.preview && !layer.replaces);

/** @param {Layer[]} layers */
export const getExistingMapOptions = (layers) =>
  listExistingMaps(layers).map(({ id, name }) => [formatExistingMapKey(id), name]);

/**
 * Returns the existing map that `key` selects among `layers`, if there is one.
 * @param {Layer[]} layers
 * @param {string | null} key
 */
export const findExistingMap = (layers, key) =>
  listExistingMaps(layers).find(({ id }) => formatExistingMapKey(id) === key);

/** @type {(layer: Layer) => LegendSection} */
export const buildExistingMapLegend = ({ name, kind, legend }) =>
  kind === "continuous"
    ? { title: name, entries: legend, isRamp: true }
    : { title: name, entries: legend.toReversed() };

/**
 * Returns true if two `runs` are maps of one model, which the server compares on the same class edges.
 * @param {Run[]} runs
 */
export const hasSharedModel = (runs) => new Set(runs.map((run) => run.origin?.run_id ?? run.id)).size === 1;

/**
 * Returns the name of the factor that `layer` displays, or an empty string.
 * @param {string} layer
 */
export const getFactorName = (layer) => (layer.startsWith(FACTOR_PREFIX) ? layer.slice(FACTOR_PREFIX.length) : "");

/**
 * Returns a cache key that changes with the class edges of `run`, so that its tiles are fetched again.
 * @param {Run} run
 */
export const getClassesVersion = (run) => run.class_areas.map((mapClass) => mapClass.upper).join("_");

/**
 * Builds the legend of `layer` for `run`.
 * @param {Run} run
 * @param {string} layer
 * @param {Record<string, LegendEntry[]> | null} legends
 * @returns {LegendSection}
 */
export function buildRunLegend(run, layer, legends) {
  const classes = run.class_areas;
  if (layer === "classes")
    return {
      title: MAP_LAYER_TITLES.classes,
      entries: classes.map(({ name, colour }) => ({ label: name, colour })).reverse(),
    };
  const [low, high] = [classes[0].lower, classes[classes.length - 1].upper];
  const entries = legends?.[layer].map(({ label, colour }) => ({
    label: layer === "index" ? formatNumber(low + Number(label) * (high - low)) : label,
    colour,
  }));
  return { title: LEGEND_TITLES[layer], entries, isRamp: !MASK_LAYERS.includes(layer) };
}

/**
 * Builds the inventory's legend from those `entries` that occur in the study.
 * @param {Study} study
 * @param {LegendEntry[] | undefined} entries
 * @returns {LegendSection}
 */
export function buildInventoryLegend({ landslides, non_landslides }, entries) {
  /** @type {Record<string, number>} */
  const counts = {
    landslide: landslides.used,
    "non-landslide": non_landslides.used,
    dropped: landslides.dropped + non_landslides.dropped,
  };
  return { entries: entries?.filter(({ label }) => counts[label]) };
}

/**
 * Returns the reason why the classes of two runs cannot be compared cell by cell, or an empty string.
 * @param {Run[]} runs
 * @param {Study[]} studies
 */
export function getIncomparableReason(runs, studies) {
  const [firstCount, secondCount] = runs.map((run) => run.class_areas.length);
  const grids = runs.map((run) => JSON.stringify(studies.find((study) => study.id === run.study_id)?.grid));
  if (grids[0] !== grids[1]) return "These two maps have different cells, so they can only be swiped.";
  if (firstCount === secondCount || hasSharedModel(runs)) return "";
  return `One map has ${firstCount} classes and the other ${secondCount}. To see where they differ, give them the same number.`;
}
