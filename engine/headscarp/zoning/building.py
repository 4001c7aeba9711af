"""Build a zoning from a susceptibility map."""

import math
from collections.abc import Sequence

import numpy as np

from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.progress import SILENT, Progress
from headscarp.runout.calibration import calibrate_runout
from headscarp.runout.settings import RunoutSettings
from headscarp.zoning.causes import find_causes, get_levels, resample_codes
from headscarp.zoning.footprints import rasterize_landslides
from headscarp.zoning.generalization import generalize_levels
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.overrides import CarriedOverrides, apply_overrides
from headscarp.zoning.regions import Regions
from headscarp.zoning.rules import Cause, LevelCode, Override, ZoningRules
from headscarp.zoning.runout_causes import route_sources
from headscarp.zoning.zones import Zoning, ZoningRecord

_DEFAULT_RULES = ZoningRules()
_AMENDMENT_CAUSES = Cause.runout, Cause.debris_flow, Cause.generalization


def build_zoning(
    inputs: ZoningInputs,
    rules: ZoningRules = _DEFAULT_RULES,
    overrides: Sequence[Override] = (),
    progress: Progress = SILENT,
    *,
    previous: Zoning | None = None,
    new_landslides: Sequence[Features] = (),
) -> Zoning:
    """Zone the map of `inputs` by `rules`, and then apply `overrides` in order.

    Those of `overrides` that `previous` also has are carried. They need not apply to a cell, and they clear neither the
    runout that an amendment added inside them, nor that of `new_landslides`: those of `inputs` that `previous` lacks.

    The whole grid is held in memory. Raises `InputError` if there is no cell to zone, if the thresholds cannot be
    found, if every landslide is off the grid, or if a new override applies to no cell.
    """
    grid = inputs.index.grid
    thresholds = rules.index_thresholds or _find_index_thresholds(inputs, rules)
    runout = rules.runout or (calibrate_runout(inputs.dem, inputs.landslides) if inputs.dem else RunoutSettings())
    removable, protected, runout_steps = find_causes(inputs, rules, thresholds, runout, progress.begin_stage(0, 0.7))
    if not removable.any():
        raise InputError("empty_study_area", "There is no cell to zone. Check the CRS of study_areas.")

    progress.begin_stage(0.7, 1, "Drawing the zones")
    min_cell_count = _compute_min_zone_cell_count(grid, rules)
    levels = generalize_levels(get_levels(removable), get_levels(protected), min_cell_count)
    # A cause explains a cell only if it gives the level that the cell has after generalisation.
    for candidates in (removable, protected):
        candidates *= get_levels(candidates) == levels
    causes = np.maximum(removable, protected)
    causes[(causes == 0) & (levels > 0)] = Cause.generalization
    carried = _find_carried_overrides(previous, inputs, new_landslides, runout) if previous else None
    apply_overrides(levels, causes, grid, overrides, carried)

    zone_count = len(Regions(levels).codes)
    record = ZoningRecord(
        rules=rules,
        index_thresholds=thresholds,
        runout=runout,
        min_zone_cell_count=min_cell_count,
        overrides=tuple(overrides),
        zone_numbers=tuple(range(1, zone_count + 1)),
        next_zone_number=zone_count + 1,
    )
    progress.report(1)
    return Zoning(grid, levels, causes, runout_steps, record)


def _find_carried_overrides(
    previous: Zoning, inputs: ZoningInputs, new_landslides: Sequence[Features], runout: RunoutSettings
) -> CarriedOverrides:
    """Return the overrides of `previous`, with the runout on the grid of `inputs` that their authors did not know."""
    grid = inputs.index.grid
    overrides = previous.record.overrides
    if all(override.level >= LevelCode.moderate for override in overrides):
        return CarriedOverrides(overrides, np.zeros(grid.window.shape, np.uint8))
    # A cell of an override has one of these causes only if an amendment raised it for a later landslide.
    is_raised = (previous.levels >= LevelCode.moderate) & np.isin(previous.causes, _AMENDMENT_CAUSES)
    raised_causes = np.where(previous.causes == Cause.debris_flow, previous.causes, np.uint8(Cause.runout)) * is_raised
    causes = resample_codes(raised_causes, previous.grid, grid)
    if new_landslides and inputs.dem:
        source_flags = rasterize_landslides(new_landslides, grid)
        causes = np.maximum(causes, route_sources(inputs.dem, source_flags, runout, SILENT, is_amendment=True)[0])
    return CarriedOverrides(overrides, causes)


def _find_index_thresholds(inputs: ZoningInputs, rules: ZoningRules) -> tuple[float, float]:
    if not inputs.rates:
        raise InputError(
            "no_rates",
            "The map has no prediction-rate curve of whole held-out landslides to apply landslide_shares to. "
            'Make it with validation="spatial", or set index_thresholds.',
        )
    if not inputs.has_skill:
        raise InputError(
            "no_skill",
            "Validation does not show that the map is better than chance, so a low index is no evidence of safe "
            "ground. Improve the map, or set index_thresholds to zone it regardless.",
        )
    return inputs.ranked_sample.find_thresholds(inputs.rates, rules)


def _compute_min_zone_cell_count(grid: Grid, rules: ZoningRules) -> int:
    """Convert the minimum mapping unit of `rules` to a number of cells of the size at the centre of `grid`."""
    cell_area = math.prod(get_geodesic_metrics(grid).cell_size)
    cells_per_mm2 = (rules.scale / 1000) ** 2 / cell_area if rules.scale else 1
    # Rounding keeps the scale factor of a projection from adding a cell.
    return math.ceil(round(rules.min_zone_mm2 * cells_per_mm2, 1))
