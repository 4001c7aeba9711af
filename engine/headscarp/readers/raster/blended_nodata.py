"""Removal of the cells in which resampling has mixed a nodata code with real values.

Such cells form a ring around the area with no data, and a ramp towards the code that is far steeper than the data.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from headscarp.arrays import Floats, Mask
from headscarp.formatting import format_count
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster
from headscarp.progress import Progress
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.raster.statistics import Band, copy_with_statistics, sample_cell_pairs, select_evenly

_MAX_RING_WIDTH = 32
# A step is part of a ramp if it is this many times the upper quartile of the steps between adjacent cells.
_RAMP_STEP_RATIO = 8
# Part of the ring must reach this fraction of the way from the real values to the code.
_MIN_BLEND_WEIGHT = 0.2
_MIN_BLENDED_RING_FRACTION = 0.1
_NEIGHBORHOOD = np.ones((3, 3), bool)


def remove_blended_cells(layer: ImportedLayer, band: Band, codes: Sequence[float], progress: Progress) -> Band:
    """Return `band` without any cells that are blends of one of the nodata `codes`, and audit them in `layer`."""
    for code in codes:
        if min_step := _detect_blending(band, code):
            cleaned = _mask_blends(band, code, min_step, progress)
            cell_count_text = format_count(band.valid_cell_count - cleaned.valid_cell_count, "cell")
            layer.audit.repaired.append(
                f"{cell_count_text} beside the area with no data held blends of {code:.10g} with real values, "
                "as resampling leaves them, and were taken as no data."
            )
            return cleaned
    return band


def _detect_blending(band: Band, code: float) -> float | None:
    """Return the smallest step that is part of a ramp, if `band` has cells that are blended with `code`."""
    if len(band.values) < 3:
        return None
    (median,) = band.compute_quantiles(0.5)
    direction = np.sign(code - median)
    extreme = band.value_range[int(direction > 0)]
    if not abs(extreme - median) > _MIN_BLEND_WEIGHT * abs(code - median) > 0:
        return None
    blocks = [block for block, count in band.statistics.block_valid_counts.items() if count]
    samples = [band.raster.read(block) for block in select_evenly(_find_partial_blocks(band, blocks))]
    if not samples:
        return None
    steps = np.abs(np.subtract(*sample_cell_pairs(samples)))
    if not steps.size:
        return None
    min_step = max(_RAMP_STEP_RATIO * float(np.quantile(steps, 0.75)), abs(code - median) / 1000)
    if min_step > abs(code - median) / 2:
        return None
    ring_values, interior_values = [], []
    for values in samples:
        is_nodata = np.isnan(values)
        is_ring = ndimage.maximum_filter(is_nodata, 3) & ~is_nodata
        is_interior = ~ndimage.maximum_filter(is_nodata | _find_blends(values, code, median, min_step), 3)
        ring_values.append(direction * values[is_ring])
        interior_values.append(direction * values[is_interior])
    ring, interior = np.concatenate(ring_values), np.concatenate(interior_values)
    if not (ring.size and interior.size):
        return None
    distance = direction * code - interior.max()
    is_blended = ring > interior.max() + max(_MIN_BLEND_WEIGHT * distance, min_step / 2)
    # A rare class between the others and the code is not a blend. Blends take many values, or follow the whole ring.
    is_varied = len(np.unique(ring[is_blended])) > 2
    return min_step if distance > 0 and is_varied and is_blended.mean() >= _MIN_BLENDED_RING_FRACTION else None


def _find_partial_blocks(band: Band, blocks: Sequence[Window]) -> list[Window]:
    """Return those of `blocks` that have cells with no data, according to the overview of `band`."""
    grid = band.raster.grid
    rows, columns = np.nonzero(ndimage.maximum_filter(np.isnan(band.overview), 3) & ~np.isnan(band.overview))
    height, width = band.overview.shape
    indices = set(grid.get_block_index(rows * grid.height // height, columns * grid.width // width).tolist())
    return [block for block in blocks if grid.get_block_index(block.row, block.column) in indices]


def _mask_blends(band: Band, code: float, min_step: float, progress: Progress) -> Band:
    grid = band.raster.grid
    (median,) = band.compute_quantiles(0.5)

    def read_window(window: Window) -> Floats:
        padded = window.with_padding(_MAX_RING_WIDTH).intersect_with(grid.window)
        assert padded
        values = band.raster.read(padded)
        return np.where(_find_blends(values, code, median, min_step), np.nan, values)[window.get_slices_in(padded)]

    return copy_with_statistics(ComputedRaster(grid, read_window, band.raster.dtype), progress)


def _find_blends(values: Floats, code: float, median: float, min_step: float) -> Mask:
    """Return the cells of `values` on ramps that are connected to cells with no data or to the border."""
    is_nodata = np.isnan(values)

    def exceeds_neighbor(deviations: Floats, is_excluded: Mask) -> Mask:
        return deviations > ndimage.minimum_filter(np.where(is_excluded, np.inf, deviations), 3) + min_step

    deviations = np.sign(code - median) * (values - median)
    # A cubic kernel also overshoots in the direction away from the code.
    is_ramp = exceeds_neighbor(np.abs(deviations), is_nodata)
    is_ramp |= exceeds_neighbor(deviations, is_nodata | is_ramp)
    # In a corner of the ring, a cell's neighbours can all be blends of similar weight.
    is_enclosed = ~ndimage.maximum_filter(~ndimage.maximum_filter(is_nodata, 3), 3)
    is_ramp |= is_enclosed & (deviations > abs(code - median) * _MIN_BLEND_WEIGHT)
    labels, _ = ndimage.label(np.pad(is_ramp | is_nodata, 1, constant_values=True), _NEIGHBORHOOD)
    labels = labels[1:-1, 1:-1]
    is_border_label = np.isin(labels, [1, *np.unique(labels[is_nodata])])
    return is_ramp & is_border_label
