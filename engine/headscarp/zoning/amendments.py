"""Amend a zoning with new landslides and overrides, without retraining its model or recalibrating its rules."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Bytes, Mask
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.runout.paths import get_field_mask
from headscarp.runout.settings import RunoutGrade
from headscarp.zoning.causes import add_cause, get_levels
from headscarp.zoning.footprints import rasterize_landslides
from headscarp.zoning.generalization import enlarge_small_zones, find_small_zones
from headscarp.zoning.inputs import check_same_grid
from headscarp.zoning.overrides import apply_overrides
from headscarp.zoning.regions import Regions
from headscarp.zoning.rules import Cause, Override
from headscarp.zoning.runout_causes import route_sources
from headscarp.zoning.zones import Zoning


def amend_zoning(
    zoning: Zoning,
    dem: Raster | None,
    landslides: Sequence[Features] = (),
    overrides: Sequence[Override] = (),
    progress: Progress = SILENT,
) -> Zoning:
    """Return a copy of `zoning` with the new `landslides` and their runout over `dem`, and then with `overrides`.

    Landslides only raise levels, also inside an earlier override. Without `dem` they have no runout. Zones keep their
    numbers, and a new zone gets a number that was never used. Raises `InputError` if `landslides` is given but none
    lies on the grid, or if an override applies to no cell.
    """
    check_same_grid("dem", dem, zoning.grid)
    if landslides:
        levels, causes, steps = _add_landslides(zoning, dem, landslides, progress.begin_stage(0, 0.8))
    else:
        levels = zoning.levels.copy()
        causes = zoning.causes.copy()
        steps = zoning.runout_steps
    apply_overrides(levels, causes, zoning.grid, overrides)
    numbers = _inherit_zone_numbers(zoning, levels)
    changed_fields = {
        "overrides": (*zoning.record.overrides, *overrides),
        "zone_numbers": numbers,
        "next_zone_number": max(zoning.record.next_zone_number, max(numbers) + 1),
    }
    progress.report(1)
    return Zoning(zoning.grid, levels, causes, steps, zoning.record.model_copy(update=changed_fields))


def _add_landslides(
    zoning: Zoning, dem: Raster | None, landslides: Sequence[Features], progress: Progress
) -> tuple[Bytes, Bytes, Bytes]:
    """Return the levels, causes and runout steps of `zoning` after adding `landslides`."""
    source_flags = rasterize_landslides(landslides, zoning.grid)
    is_landslide = source_flags > 0
    if not is_landslide.any():
        raise InputError("no_usable_inventory", "landslides has no record with a value above 0. Check its field.")
    if dem:
        new_causes, new_steps = route_sources(dem, source_flags, zoning.record.runout, progress, is_amendment=True)
        steps = _merge_steps(zoning.runout_steps, new_steps, is_landslide)
    else:
        new_causes, steps = np.zeros(zoning.levels.shape, np.uint8), zoning.runout_steps
    add_cause(new_causes, is_landslide, Cause.known_landslide)
    new_causes[zoning.levels == 0] = 0
    min_levels = get_levels(new_causes)

    # Overrides, and the zones that were already too small, must not be generalised by an unrelated amendment.
    min_cell_count = zoning.record.min_zone_cell_count
    is_locked = find_small_zones(zoning.levels, min_cell_count) | (zoning.causes == Cause.override)
    is_locked &= min_levels <= zoning.levels
    levels = enlarge_small_zones(np.maximum(zoning.levels, min_levels), min_cell_count, is_locked)

    causes = np.where(levels == zoning.levels, zoning.causes, np.uint8(Cause.generalization))
    is_replaced = (new_causes > causes) | (causes == Cause.generalization) | is_landslide
    np.copyto(causes, new_causes, where=is_replaced & (min_levels == levels))
    return levels, causes, steps


def _merge_steps(steps: Bytes, new_steps: Bytes, is_landslide: Mask) -> Bytes:
    """Return `steps` with `new_steps` in their place, so that the paths from a new landslide start at it."""
    for grade in (RunoutGrade.CHANNEL, RunoutGrade.DISTAL):
        field_mask = np.uint8(get_field_mask(grade))
        new_fields = new_steps & field_mask
        steps = np.where(is_landslide | (new_fields > 0), steps & ~field_mask | new_fields, steps)
    return steps


def _inherit_zone_numbers(previous: Zoning, levels: Bytes) -> tuple[int, ...]:
    """Number the zones of `levels`. Each number of `previous` goes to the zone of its level that overlaps it most."""
    previous_numbers = previous.compute_zone_numbers()
    regions = Regions(levels)
    labels = regions.label_cells()
    stride = previous.record.next_zone_number
    overlaps: Counter[int] = Counter()
    for block in previous.grid.blocks:
        slices = block.get_slices_in(previous.grid.window)
        is_unchanged = (levels[slices] == previous.levels[slices]) & (levels[slices] > 0)
        pair_keys = (labels[slices].astype(np.int64) * stride + previous_numbers[slices])[is_unchanged]
        unique_keys, cell_counts = np.unique(pair_keys, return_counts=True)
        overlaps.update(dict(zip(unique_keys.tolist(), cell_counts.tolist(), strict=True)))

    numbers = np.zeros(len(regions.codes), np.int64)
    used_numbers = set()
    for pair_key, _ in overlaps.most_common():
        label, number = divmod(pair_key, stride)
        if not numbers[label - 1] and number not in used_numbers:
            numbers[label - 1] = number
            used_numbers.add(number)
    is_new = numbers == 0
    numbers[is_new] = previous.record.next_zone_number + np.arange(np.count_nonzero(is_new))
    return tuple(numbers.tolist())
