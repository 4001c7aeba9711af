"""Warnings about a study's inputs: incomplete coverage, small samples and biased inventories.

Each function returns a list of notes for the study's summary, which is empty if there is nothing to report.
"""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from headscarp.arrays import Dates, Integers
from headscarp.design import Design, Sampling
from headscarp.encoding.binning import FactorStatistics
from headscarp.features import Features
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.inventory.assignment import Inventory, find_central_cells
from headscarp.inventory.study_domain import StudyDomain
from headscarp.units.cells import MappedCells
from headscarp.validation.folds import FoldSet

_MIN_COVERAGE = 0.9
_MIN_RELIABLE_SAMPLE_SIZE = 30
_MIN_BIAS_TEST_SAMPLE_SIZE = 10

# Road bias: the tenth of the area that is nearest to roads has more than three times the mean landslide density.
_ROAD_DISTANCE_PATTERN = re.compile(r"(?=.*(dist|proxim))(?=.*(road|highway|rail|track|street))", re.I)
_NEAR_ROAD_QUANTILE = 0.1
_MAX_ROAD_DENSITY_RATIO = 3
# Clustering: a circle that contains 90% of the landslides covers at most 30% of the area.
_CLUSTER_LANDSLIDE_FRACTION = 0.9
_CLUSTER_AREA_FRACTION = 0.3
# A single event: more than half of the dated landslides fall within 14 days.
_EVENT_DAYS = 14
_MAX_EVENT_FRACTION = 0.5


def get_coverage_warnings(cells: MappedCells, study_areas: Sequence[Features]) -> list[str]:
    """Warn if `cells` is under 90% of the most complete factor, or that factor is under 90% of `study_areas`."""
    notes = []
    valid_counts = cells.valid_counts_by_factor
    max_count = max(valid_counts.values())
    if cells.count < _MIN_COVERAGE * max_count:
        incomplete_names = [name for name, count in valid_counts.items() if count < 0.99 * max_count]
        incomplete_names.sort(key=valid_counts.__getitem__)
        coverages = ", ".join(f"“{name}” covers {valid_counts[name] / max_count:.0%}" for name in incomplete_names[:5])
        notes.append(
            f"Only {cells.count / max_count:.0%} of the area is mapped, as a cell needs a value in every factor: "
            f"{coverages or 'their gaps differ'}."
        )
    if study_areas:
        shapes = [transform_to_cell_units(layer.geometries, layer.crs, cells.grid) for layer in study_areas]
        area_cell_count = shapely.union_all(shapely.make_valid(np.concatenate(shapes))).area
        if max_count < _MIN_COVERAGE * area_cell_count:
            notes.append(
                f"The factors cover only {max_count / area_cell_count:.0%} of the study area. The rest is not mapped."
            )
    return notes


def get_small_sample_warnings(count: int, noun: str, subject: str) -> list[str]:
    """Warn if `count` is under 30. `noun` is what was counted, and `subject` is what is uncertain, with its verb."""
    if count >= _MIN_RELIABLE_SAMPLE_SIZE:
        return []
    return [f"Only {count} {noun} could be used, so {subject} very uncertain."]


def get_unsurveyed_warnings(domain: StudyDomain) -> list[str]:
    """Warn if part of `domain` was inferred to be unsurveyed."""
    if not domain.inferred_unsurveyed:
        return []
    return [
        f"{max(1 - domain.surveyed_count / domain.cells.count, 0.01):.0%} of the area appears unsurveyed: it has "
        "none of the study's landslides, though such ground has many elsewhere. It was left out of training and "
        "scoring, and a zoning will not clear it. The unsurveyed map shows where. If you know which ground was "
        "searched, upload it as a surveyed area."
    ]


def get_inventory_warnings(inventory: Inventory, design: Design) -> list[str]:
    """Warn if `inventory` has few usable landslides, or few supplied non-landslides that `design` uses alone."""
    notes = []
    non_landslides = inventory.non_landslides if design.non_landslides == "only" else None
    for noun, footprints in (("landslides", inventory.landslides), ("non-landslides", non_landslides)):
        if footprints:
            notes += get_small_sample_warnings(footprints.feature_count, noun, "the map and its score are")
    return notes


def get_sampling_warnings(design: Design, inventory: Inventory, fold_set: FoldSet) -> list[str]:
    """Warn if `design.sampling` is ignored for the non-landslides of `inventory`, or `fold_set` does not satisfy it."""
    if inventory.non_landslides and design.non_landslides == "only":
        if design.sampling == Sampling():
            return []
        return ["The sampling settings were not used, as the supplied non-landslides were used alone."]
    final_fold = fold_set.folds[-1]
    available_count = len(final_fold.non_landslide_candidates)
    requested_count = final_fold.non_landslide_count
    if available_count < requested_count:
        return [f"Only {available_count:,} of the {requested_count:,} non-landslide cells wanted could be drawn."]
    return []


def get_inventory_bias_warnings(
    domain: StudyDomain, factor_statistics: Sequence[FactorStatistics], background_ids: Integers
) -> list[str]:
    """Warn if the landslides of `domain` are concentrated near roads, in one part of the area, or in one event.

    Road distances are recognized by name among `factor_statistics`. `background_ids` is a uniform sample of the
    surveyed cells, which the landslides are compared with.
    """
    landslides = domain.inventory.landslides
    if landslides.feature_count < _MIN_BIAS_TEST_SAMPLE_SIZE:
        return []
    center_ids = find_central_cells(landslides, domain.cells)
    return [
        *_get_road_bias_warnings(domain.cells, factor_statistics, center_ids, background_ids),
        *_get_clustering_warnings(domain.cells, center_ids, background_ids),
        *_get_single_event_warnings(domain.inventory.dates),
    ]


def _get_road_bias_warnings(
    cells: MappedCells, factor_statistics: Sequence[FactorStatistics], center_ids: Integers, background_ids: Integers
) -> list[str]:
    notes = []
    for statistics in factor_statistics:
        factor = statistics.factor
        if not _ROAD_DISTANCE_PATTERN.match(factor.name):
            continue
        landslide_values = cells.read_values(factor.raster, center_ids)
        background_values = cells.read_values(factor.raster, background_ids)
        if factor.kind == "continuous":
            max_distance = np.quantile(background_values, _NEAR_ROAD_QUANTILE)
            landslide_fraction = np.mean(landslide_values <= max_distance)
            area_fraction = np.mean(background_values <= max_distance)
            relation = "with the least"
        else:
            # It is not known which class is nearest to the roads, so the class with the most landslides is tested.
            modal_class = statistics.values[np.bincount(np.searchsorted(statistics.values, landslide_values)).argmax()]
            landslide_fraction = np.mean(landslide_values == modal_class)
            area_fraction = np.mean(background_values == modal_class)
            relation = "that is one class of"
        if landslide_fraction > _MAX_ROAD_DENSITY_RATIO * area_fraction:
            notes.append(
                f"{landslide_fraction:.0%} of the landslides lie on the {area_fraction:.0%} of the ground {relation} "
                f"“{factor.name}”. If they were recorded from the road, remote slopes will look safer than they are. "
                "Upload the ground that was searched as a surveyed area, or leave that factor out."
            )
    return notes


def _get_clustering_warnings(cells: MappedCells, center_ids: Integers, background_ids: Integers) -> list[str]:
    landslide_positions = cells.compute_positions(center_ids)
    background_positions = cells.compute_positions(background_ids)
    median_position = np.median(landslide_positions, axis=0)
    radius = np.quantile(np.linalg.norm(landslide_positions - median_position, axis=1), _CLUSTER_LANDSLIDE_FRACTION)
    area_fraction = np.mean(np.linalg.norm(background_positions - median_position, axis=1) <= radius)
    if area_fraction > _CLUSTER_AREA_FRACTION:
        return []
    return [
        f"{_CLUSTER_LANDSLIDE_FRACTION:.0%} of the landslides lie in one part of the area, which is "
        f"{max(area_fraction, 0.01):.0%} of it. If only that part was searched, the rest will look safer than it is: "
        "upload the ground that was searched as a surveyed area."
    ]


def _get_single_event_warnings(all_dates: Dates) -> list[str]:
    dates = np.sort(all_dates[~np.isnat(all_dates)])
    window_counts = np.searchsorted(dates, dates + np.timedelta64(_EVENT_DAYS, "D")) - np.arange(len(dates))
    if len(dates) < _MIN_BIAS_TEST_SAMPLE_SIZE or window_counts.max() <= _MAX_EVENT_FRACTION * len(dates):
        return []
    start = str(dates[window_counts.argmax()])
    # A date that was recorded only as a year is read as 1 January.
    period = f"from {start[:4]}" if start.endswith("-01-01") else f"from the {_EVENT_DAYS} days that begin on {start}"
    return [
        f"{window_counts.max() / len(dates):.0%} of the dated landslides are {period}. If one storm or earthquake set "
        "them off, the map shows where that event struck as well as which slopes are weak, and the next may strike "
        "elsewhere."
    ]
