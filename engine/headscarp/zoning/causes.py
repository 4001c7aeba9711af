"""Find the causes that apply to each cell, before any generalisation.

Each array here is uint8 with the grid's shape, and holds a `Cause` per cell, or 0 for none. Causes are numbered in the
order of their levels, so the maximum of two arrays gives the cause that governs.
"""

from typing import NamedTuple

import numpy as np

from headscarp.arrays import Bytes, Mask
from headscarp.derived.surface import compute_surface_derivatives
from headscarp.execution.threads import run_in_threads
from headscarp.features import rasterize_area_mask
from headscarp.grids.align import align
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.progress import Progress
from headscarp.runout.settings import RunoutSettings
from headscarp.zoning.footprints import rasterize_landslides
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.rules import CAUSE_DEFINITIONS, Cause, ZoningRules
from headscarp.zoning.runout_causes import SourceFlag, route_sources_with_cache

_LEVELS_BY_CAUSE = bytes([0, *(CAUSE_DEFINITIONS[cause].level or 0 for cause in Cause)]).ljust(256, b"\0")
_VALUES_BY_CODE = np.array([np.nan, *range(1, 256)], np.float32)


class CellCauses(NamedTuple):
    """The causes of each cell. `removable` and `protected` are 0 outside the zoned area."""

    removable: Bytes
    """The greatest cause that generalisation may remove: susceptibility, or a very steep slope, which remains steep."""
    protected: Bytes
    """The greatest cause that generalisation must preserve. Any such cause overrules low susceptibility."""
    runout_steps: Bytes
    """The steps by which slides and debris flows reach each cell, as `runout.paths` describes."""


def find_causes(
    inputs: ZoningInputs,
    rules: ZoningRules,
    thresholds: tuple[float, float],
    runout_settings: RunoutSettings,
    progress: Progress,
) -> CellCauses:
    """Return the causes of each cell. Susceptibility is moderate and high above the two `thresholds` of the index."""
    grid = inputs.index.grid
    area_mask = rasterize_area_mask(inputs.study_areas, grid)
    removable = np.zeros(grid.window.shape, np.uint8)
    protected = np.zeros(grid.window.shape, np.uint8)
    source_flags = rasterize_landslides(inputs.landslides, grid)
    add_cause(protected, source_flags > 0, Cause.known_landslide)

    def classify_block(block: Window) -> None:
        slices = block.get_slices_in(grid.window)
        index = inputs.index.read(block).astype(np.float64)
        slopes = compute_surface_derivatives(inputs.dem, block)[0] if inputs.dem else np.full(block.shape, np.nan)
        is_zoned = ~np.isnan(area_mask.read(block)) if area_mask else ~(np.isnan(index) & np.isnan(slopes))
        add_cause(removable[slices], is_zoned, Cause.low_susceptibility)
        add_cause(removable[slices], is_zoned & (index > thresholds[0]), Cause.moderate_susceptibility)
        add_cause(removable[slices], is_zoned & (index > thresholds[1]), Cause.high_susceptibility)
        is_very_steep = slopes >= rules.steep_slopes[1]
        add_cause(removable[slices], is_zoned & is_very_steep, Cause.very_steep_slope)

        is_unassessed = np.isnan(index)
        if inputs.applicability:
            is_unassessed |= ~(inputs.applicability.read(block) > 0)
        is_unsurveyed = inputs.find_unsurveyed_cells(block)
        add_cause(protected[slices], is_unsurveyed, Cause.unsurveyed)
        add_cause(protected[slices], np.isnan(slopes), Cause.no_elevation)
        add_cause(protected[slices], is_unassessed, Cause.unassessed)
        add_cause(protected[slices], slopes >= rules.steep_slopes[0], Cause.steep_slope)

        is_unassessed_source = (is_unassessed | is_unsurveyed) & (slopes >= rules.min_unassessed_source_slope)
        source_flags[slices] |= (is_very_steep | (index > thresholds[1])) * np.uint8(SourceFlag.SUSCEPTIBLE)
        source_flags[slices] |= is_unassessed_source * np.uint8(SourceFlag.UNASSESSED)

    run_in_threads(classify_block, grid.blocks, progress.begin_stage(0, 0.1, "Finding steep and unassessed ground"))
    if inputs.dem:
        runout_causes, steps = route_sources_with_cache(
            inputs.dem, source_flags, runout_settings, progress.begin_stage(0.1, 1), inputs.runout_cache
        )
        np.maximum(protected, runout_causes, out=protected)
    else:
        steps = np.zeros(grid.window.shape, np.uint8)
    protected *= removable > 0
    return CellCauses(removable, protected, steps)


def get_levels(causes: Bytes) -> Bytes:
    """Return the level code that each of `causes` gives, or 0 for a cause that can give any."""
    # Indexing a table would first convert `causes` to 64 bits.
    return np.frombuffer(causes.tobytes().translate(_LEVELS_BY_CAUSE), np.uint8).reshape(causes.shape)


def add_cause(causes: Bytes, mask: Mask, cause: Cause) -> None:
    """Set `causes` to `cause` in place, where `mask` is True and no greater cause applies."""
    np.maximum(causes, mask * np.uint8(cause), out=causes)


def make_code_raster(codes: Bytes, grid: Grid) -> Raster:
    """Return a raster on `grid` that reads `codes` without copying the whole array, with NaN in place of 0."""

    def read_codes(window: Window) -> np.ndarray:
        return _VALUES_BY_CODE.take(codes[window.get_slices_in(grid.window)])

    return ComputedRaster(grid, read_codes)


def resample_codes(codes: Bytes, grid: Grid, target_grid: Grid) -> Bytes:
    """Return `codes`, which are on `grid`, on `target_grid`, with 0 where they do not cover it."""
    if grid == target_grid:
        return codes
    raster = align(make_code_raster(codes, grid), target_grid, "categorical")
    target_codes = np.empty(target_grid.window.shape, np.uint8)
    for block in target_grid.blocks:
        target_codes[block.get_slices_in(target_grid.window)] = np.nan_to_num(raster.read(block))
    return target_codes
