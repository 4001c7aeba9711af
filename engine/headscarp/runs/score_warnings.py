"""Warnings for users about a score that overstates, or cannot show, a map's skill."""

import numpy as np

from headscarp.results import MAX_CHANCE_AUC, Metrics
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study.slope import MIN_SLOPE_DEGREES
from headscarp.validation.metrics import FoldPredictions, compute_mean_auc

_MAX_FLAT_TERRAIN_AUC_GAIN = 0.05
_MAX_FINE_SCALE_AUC_GAIN = 0.03
_MAX_LATER_AUC_LOSS = 0.05
_MIN_LEAKAGE_AUC = 0.95
# A bin suggests leakage if landslides cover this fraction of it, and it holds this fraction of all landslide area.
_MIN_LEAKAGE_COVERAGE = 0.5
_MIN_LEAKAGE_LANDSLIDE_FRACTION = 0.2


def get_score_warnings(validator: CrossValidator, metrics: Metrics) -> list[str]:
    """Return warnings if `metrics` cannot be told from chance, is inflated by flat terrain, or suggests leakage."""
    flat_terrain_warnings = _get_flat_terrain_warnings(metrics) if validator.study.slope_degrees else []
    return _get_chance_warnings(metrics) + flat_terrain_warnings + _get_leakage_warnings(validator)


def get_later_landslide_warnings(metrics: Metrics) -> list[str]:
    """Return a warning if the AUC in `metrics` is clearly higher than that on later landslides."""
    later = metrics.later_landslides
    if not later or metrics.auc - later.auc <= _MAX_LATER_AUC_LOSS:
        return []
    return [
        f"Trained on the landslides from before {later.split_date}, the model scores {later.auc:.2f} on the "
        f"{later.held_out_count:,} later ones. Future landslides will score nearer to that than to {metrics.auc:.2f}."
    ]


def get_scar_warnings(metrics: Metrics) -> list[str]:
    """Return a warning if the AUC in `metrics` depends on the DEM's finest scales, which may show landslide scars."""
    coarse = metrics.without_finest_scales
    if not coarse or metrics.auc - coarse.auc <= _MAX_FINE_SCALE_AUC_GAIN:
        return []
    return [
        f"Without the DEM's finest detail the score falls to {coarse.auc:.2f}. If the DEM was made after the "
        "landslides, the model may be recognising their scars, and new ones will score nearer to that, or lower."
    ]


def _get_chance_warnings(metrics: Metrics) -> list[str]:
    if not metrics.auc_interval:
        return ["The held-out landslides lie in too few places to tell how far this score can be trusted."]
    if metrics.auc_interval[0] > MAX_CHANCE_AUC:
        return []
    return ["This score cannot be told from chance, so the map should not be relied on."]


def _get_flat_terrain_warnings(metrics: Metrics) -> list[str]:
    steep = f"ground of {MIN_SLOPE_DEGREES}° or steeper"
    if not metrics.on_slopes:
        return [f"The score does not show that the map tells slopes apart: {steep} lacks landslides or other samples."]
    if metrics.auc - metrics.on_slopes.auc > _MAX_FLAT_TERRAIN_AUC_GAIN:
        return [
            f"Flat ground, which is easy to tell from landslides, inflates this score. On {steep} it is "
            f"{metrics.on_slopes.auc:.2f}."
        ]
    return []


def _get_leakage_warnings(validator: CrossValidator) -> list[str]:
    """Find factors that alone separate the held-out samples almost perfectly, or have a bin full of landslides."""
    fold_samples = [held_out.subsample for held_out in validator.study.held_out]
    fold_codes = validator.binned_factors.codes.read_cell_groups([samples.cell_ids for samples in fold_samples])
    folds = list(zip(fold_samples, fold_codes, validator.fold_bin_counts, strict=False))
    notes = []
    for row, (bins, counts) in enumerate(
        zip(validator.binned_factors.factor_intervals, validator.fold_bin_counts[-1], strict=True)
    ):
        predictions = [
            FoldPredictions(samples, bin_counts[row].frequency_ratios[codes[row]])
            for samples, codes, bin_counts in folds
        ]
        auc = max(compute_mean_auc(predictions), validator.study.factor_aucs.get(bins.factor.name, 0))
        is_covered = counts.landslide_area > _MIN_LEAKAGE_COVERAGE * counts.area
        is_large = counts.landslide_area > _MIN_LEAKAGE_LANDSLIDE_FRACTION * counts.landslide_area.sum()
        leaking_bins = np.flatnonzero(is_covered & is_large)
        if leaking_bins.size:
            evidence = f"its “{bins.labels[leaking_bins[0]]}” is mostly landslide"
        elif auc >= _MIN_LEAKAGE_AUC:
            evidence = f"it scores {auc:.2f}"
        else:
            continue
        notes.append(
            f"“{bins.factor.name}” alone nearly gives the landslides away: {evidence}. If it was mapped from "
            "them, or shows their scars, the map only finds those that have already happened. If so, leave it out."
        )
    return notes
