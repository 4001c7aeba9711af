// The checks of whether two studies' scores can be ranked against each other.

import { getJson } from "../../../api/client.js";
import { useAsyncValue } from "../../../api/hooks.js";

const VALIDATION_ROLES = ["inventory", "non_landslides", "study_area", "surveyed_area"];

/** @type {[string, (study: Study) => unknown][]} */
const COMPARABILITY_CHECKS = [
  ["another validation", ({ settings, split_date }) => [settings.validation, settings.layout, split_date]],
  ["other landslides", ({ landslides, non_landslides, settings }) => [landslides, non_landslides, settings.filter]],
  ["other ground", ({ grid, mapped_cells, unsurveyed_cells }) => [grid, mapped_cells, unsurveyed_cells]],
  ["other mapping units", ({ unit_count }) => unit_count],
  // Only cell validation scores the non-landslides that were sampled for training.
  [
    "other samples",
    ({ settings }) => [settings.seed, settings.non_landslides, settings.validation === "cell" && settings.sampling],
  ],
];

/**
 * Returns how the validation of `study` differs from that of `reference`, or an empty string if their scores are
 * comparable.
 * @param {Study} study
 * @param {Study} reference
 */
export function getValidationDifference(study, reference) {
  if (study.applies_run) return "scores of the run that it applies";
  return (
    COMPARABILITY_CHECKS.find(
      ([, getValues]) => JSON.stringify(getValues(study)) !== JSON.stringify(getValues(reference)),
    )?.[0] ?? ""
  );
}

/**
 * Returns the ids of those `studies` that have the counts of `reference`, but were validated on different data.
 * @param {Study[]} studies
 * @param {Study} reference
 * @returns {[string[] | null, string]}
 */
export function useChangedInventoryIds(studies, reference) {
  const ids = studies
    .filter((study) => study !== reference && !getValidationDifference(study, reference))
    .map(({ id }) => id);
  return useAsyncValue([reference.id, ...ids].join(), async () => {
    /** @type {Schemas["StudyComparison"][]} */
    const comparisons = await Promise.all(
      ids.map((id) => getJson(`/studies/${id}/comparison?against=${reference.id}`)),
    );
    return ids.filter((_, index) =>
      comparisons[index].layers.some(({ first, second }) => VALIDATION_ROLES.includes(String((first ?? second)?.role))),
    );
  });
}
