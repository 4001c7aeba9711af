// Display names, and the formatting of numbers, dates and titles.

/** @type {Record<string, string>} */
export const LAYER_ROLE_TITLES = {
  dem: "Elevation (DEM)",
  factor: "Factor",
  imagery: "Satellite bands",
  features: "Roads, rivers or faults",
  inventory: "Landslides",
  non_landslides: "Non-landslides",
  study_area: "Study area",
  surveyed_area: "Area searched for landslides",
  existing_map: "Existing susceptibility map",
  slope_units: "Slope units",
  zones: "Districts, parcels, roads or buildings to check",
};

/** @type {Record<string, string>} */
export const FACTOR_KIND_TITLES = { continuous: "Measurements", categorical: "Classes", aspect: "Compass directions" };

/** @type {Record<string, string>} */
const EXCLUSION_REASONS = {
  no_location: "with no location",
  duplicate: "repeating another",
  outside_grid: "outside the grid",
  outside_study_area: "outside the study area",
  outside_surveyed_area: "outside the area that was searched",
  no_date: "with no date",
  on_nodata: "where a factor has no data",
  on_a_landslide: "on a landslide",
  already_known: "on or beside one that the study had",
  filtered_out: "of another type",
  too_early: "from before the date",
};

/** @type {Record<string, string>} */
export const JOB_STATUS_TITLES = { accepted: "queued", running: "running", failed: "failed", dismissed: "cancelled" };

export const VALIDATION_TITLES = {
  spatial: "Spatial folds",
  landslide: "Whole landslides, 70/30",
  cell: "Random cells, 70/30",
  date: "Earlier against later landslides",
};

/** @type {Record<string, [title: string, fileType: string]>} */
export const EXPORT_FILES = {
  "report.pdf": ["Full report", "PDF"],
  "susceptibility.tif": ["Susceptibility index", "GeoTIFF"],
  "classes.tif": ["Classes", "GeoTIFF"],
  "classes.qml": ["Style for the classes", "QGIS"],
  "classes.gpkg": ["Classes as polygons", "GeoPackage"],
};

/** @param {number} value */
export const formatCount = (value) => value.toLocaleString("en");

/** @param {number} fraction */
export const formatPercent = (fraction) =>
  fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;

/** @param {number} value */
export const formatArea = (value) => value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

// Constructing a formatter takes far longer than using it.
const DATE_TIME_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const DATE_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const SIGNIFICANT_DIGITS_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const INTEGER_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {string} isoTimestamp */
export const formatDateTime = (isoTimestamp) => DATE_TIME_FORMAT.format(new Date(isoTimestamp));

/**
 * Formats a timestamp or a date. A date alone is read as local time, so that no time zone shifts it by a day.
 * @param {string} isoText
 */
export const formatDate = (isoText) =>
  DATE_FORMAT.format(new Date(isoText.includes("T") ? isoText : `${isoText}T00:00`));

/** @param {RunSummary} run */
export const isEnvelope = (run) => run.model === "envelope";

/**
 * Returns false if the model of `run` reads raw values, so that its interval count has no effect.
 * @param {RunSummary} run
 */
export const usesIntervals = (run) => !isEnvelope(run) && run.model !== "auto" && run.settings.encoding !== "none";

/**
 * Returns the title of the run's model, followed by any swept settings in the run's label.
 * @param {RunSummary} run
 * @param {Model[]} models
 */
export function formatModelTitle(run, models) {
  if (isEnvelope(run)) return run.label;
  const title = models.find((model) => model.name === run.model)?.settings_schema.title ?? run.model;
  return title + run.label.slice(run.model.length);
}

/** @type {typeof formatModelTitle} */
export const formatRunTitle = (run, models) =>
  formatModelTitle(run, models) + (usesIntervals(run) ? `, ${run.intervals} intervals` : "");

/** @param {number | null | undefined} value */
export const formatDecimal = (value, digits = 3) => value?.toFixed(digits) ?? "";

/**
 * Formats the two limits of a confidence interval. It returns undefined if there is no interval.
 * @param {number[] | null | undefined} interval
 */
export const formatInterval = (interval) => interval?.map((limit) => formatDecimal(limit)).join(" to ");

/**
 * Formats `value` to four significant digits, without ever rounding its integer part.
 * @param {number} value
 */
export function formatNumber(value) {
  if (value && Math.abs(value) < 0.0001) return value.toExponential(1);
  return (Math.abs(value) < 1000 ? SIGNIFICANT_DIGITS_FORMAT : INTEGER_FORMAT).format(value);
}

/**
 * Converts an API identifier, such as `auc_lost`, to a heading.
 * @param {string} name
 */
export function formatHeading(name) {
  const words = name.replaceAll("_", " ").replace(/\b(auc|roc|ppr|npr|vif|twi)\b/g, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1).replace("km2", "km²");
}

/** @param {number | null} seconds */
export function formatTimeLeft(seconds) {
  if (seconds === null) return "";
  return seconds < 58
    ? `about ${Math.max(5, Math.round(seconds / 5) * 5)} s left`
    : `about ${Math.round(seconds / 60)} min left`;
}

/**
 * Describes how many inventory records were used, and how many were dropped for each reason.
 * @param {Usage} usage
 * @param {string} noun
 */
export function formatUsage(usage, noun) {
  const reasons = Object.entries(usage.reasons).map(
    ([reason, count]) => `${formatCount(count)} ${EXCLUSION_REASONS[reason] ?? reason.replaceAll("_", " ")}`,
  );
  return `${formatCount(usage.used)} ${noun} used.${usage.dropped ? ` Dropped: ${reasons.join(", ")}.` : ""}`;
}

/**
 * Returns "Study N" or "Scenario N", followed by any name that it has.
 * @param {Study} study
 */
export const formatStudyName = ({ applies_run, number, name }) =>
  `${applies_run ? "Scenario" : "Study"} ${number}${name ? ` (${name})` : ""}`;

/**
 * Describes the source run and the changed layers of a scenario.
 * @param {Schemas["ScenarioOrigin"]} origin
 */
export function formatOrigin({ run_label, study_number, changes }) {
  const phrases = changes.map(
    ({ layer_name, action, factor }) =>
      `“${layer_name}” ${action === "add" ? "added to" : "in place of"} ${factor ? `“${factor}”` : "the DEM"}`,
  );
  return `Run ${run_label} of Study ${study_number}, with ${phrases.join(" and ") || "the same layers"}`;
}

/**
 * Returns the title of `run`, prefixed with its study's name unless all `runs` belong to one study. A scenario always
 * has its name, its source study and its changed layers.
 * @param {RunSummary} run
 * @param {RunSummary[]} runs
 * @param {Workspace} workspace
 */
export function formatRunName(run, runs, { models, studies }) {
  const study = studies.find((candidate) => candidate.id === run.study_id);
  const title = formatRunTitle(run, models);
  if (!study || isEnvelope(run)) return title;
  if (study.origin) {
    const layerNames = study.origin.changes.map((change) => change.layer_name).join(", ");
    return `${formatStudyName(study)}: ${title} of Study ${study.origin.study_number}, with ${layerNames}`;
  }
  const isSingleStudy = runs.length > 0 && runs.every((other) => other.study_id === study.id && !isEnvelope(other));
  return isSingleStudy ? title : `${formatStudyName(study)}: ${title}`;
}

/**
 * Formats an AUC, with its confidence interval if it has one.
 * @param {{auc: number | null, auc_interval?: number[] | null}} score
 */
export const formatScore = ({ auc, auc_interval }) =>
  formatDecimal(auc) + (auc_interval ? ` (${formatInterval(auc_interval)})` : "");
