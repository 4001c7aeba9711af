"""Recognition and repair of classes that were resampled as if they were measurements.

Such a raster has flat patches of whole numbers, with thin seams of intermediate values between them.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from headscarp.arrays import Floats, Mask
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.limits import MAX_CLASSES
from headscarp.readers.raster.statistics import Band

_MAX_SEAM_HALF_WIDTH = 8
_MIN_PATCH_FRACTION = 0.3
_ROUNDING_TOLERANCE = 1e-4
_NEIGHBOR_ROWS, _NEIGHBOR_COLUMNS = np.array([[-1, 0, 0, 1, -1, -1, 1, 1], [0, -1, 1, 0, -1, 1, -1, 1]])


def count_blended_classes(band: Band) -> int:
    """Return the number of classes in a sample of `band` if it has seams between them, or else 0."""
    if band.distinct_values is not None and len(band.distinct_values) < (8 if band.is_integral else 3):
        return 0
    overview = band.overview[~np.isnan(band.overview)]
    if not overview.size or np.mean(np.abs(overview - np.round(overview)) < _ROUNDING_TOLERANCE) < _MIN_PATCH_FRACTION:
        return 0
    if band.is_integral and not _has_spaced_modes(overview):
        # Between consecutive integers there is no value for a seam to take.
        return 0
    patch_values, seam_values, thin_count, intermediate_count = [], [], 0, 0
    for values in map(_round_near_integers, band.read_sample_blocks()):
        is_patch = _find_patches(values)
        is_seam = ~is_patch & ~np.isnan(values)
        patch_values.append(values[is_patch])
        seam_values.append(values[is_seam])
        thin_count += int(np.count_nonzero(is_seam & ndimage.maximum_filter(is_patch, 7)))
        intermediate_count += int(np.count_nonzero(is_seam & ~_find_extrema(values)))
    patches, seams = np.concatenate(patch_values), np.concatenate(seam_values)
    codes = np.unique(patches)
    is_blended = (
        2 <= len(codes) <= MAX_CLASSES
        and len(patches) >= _MIN_PATCH_FRACTION * (len(patches) + len(seams))
        and len(np.setdiff1d(seams, codes)) >= (len(codes) if band.is_integral else 1)
        and thin_count >= 0.75 * len(seams)
        # A cubic kernel overshoots on both sides of a seam. Measurements are flat only at their two limits.
        and (intermediate_count >= 0.75 * len(seams) or (len(codes) > 2 and not band.is_integral))
    )
    return len(codes) * is_blended


def restore_classes(band: Band) -> Raster:
    """Return `band` with each cell of a seam in the adjacent class whose code is nearest to its value."""
    has_integer_seams = band.is_integral

    def find_classes(values: Floats) -> Floats:
        values = _round_near_integers(values)
        # A class can be too narrow to form a patch. A seam, however, always lies between its neighbours' values.
        is_class = _find_patches(values)
        is_code = np.isin(values, np.unique(values[is_class])) if has_integer_seams else values == np.round(values)
        is_class |= is_code & _find_extrema(values)
        return np.where(is_class, values, np.nan)

    return fill_seams(band.raster, find_classes)


def fill_seams(raster: Raster, find_classes: Callable[[Floats], Floats]) -> Raster:
    """Return the classes of `raster`, grown into the seams between them.

    `find_classes` converts an array of values to class codes, with NaN for the cells of seams. A cell that no class
    reaches has no data.
    """

    def read_window(window: Window) -> Floats:
        padded = window.with_padding(_MAX_SEAM_HALF_WIDTH + 2)
        values = raster.read(padded)
        classes = find_classes(values)
        rows, columns = (indices + 1 for indices in np.nonzero((np.isnan(classes) & ~np.isnan(values))[1:-1, 1:-1]))
        for _ in range(_MAX_SEAM_HALF_WIDTH):
            neighbors = classes[rows[:, None] + _NEIGHBOR_ROWS, columns[:, None] + _NEIGHBOR_COLUMNS]
            distances = np.nan_to_num(np.abs(neighbors - values[rows, columns, None]), nan=np.inf)
            nearest = classes[rows, columns] = neighbors[np.arange(len(rows)), distances.argmin(axis=1)]
            rows, columns = rows[np.isnan(nearest)], columns[np.isnan(nearest)]
        return classes[window.get_slices_in(padded)]

    return ComputedRaster(raster.grid, read_window, raster.dtype)


def _has_spaced_modes(values: Floats) -> bool:
    """Return True if few of `values` make up half of them, and those are not consecutive integers."""
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts)
    mode_count = max(2, int(np.searchsorted(np.cumsum(counts[order]), len(values) / 2)) + 1)
    return len(distinct) > 2 * mode_count and bool(np.diff(np.sort(distinct[order[:mode_count]])).min() > 1)


def _round_near_integers(values: Floats) -> Floats:
    rounded = np.round(values)
    return np.where(np.abs(values - rounded) < _ROUNDING_TOLERANCE, rounded, values)


def _find_patches(values: Floats) -> Mask:
    """Return the cells that belong to a 2 × 2 square of one whole number."""
    corner = values[:-1, :-1]
    is_square = (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    padded = np.pad(is_square & (corner == np.round(corner)), 1)
    return padded[1:, 1:] | padded[:-1, 1:] | padded[1:, :-1] | padded[:-1, :-1]


def _find_extrema(values: Floats) -> Mask:
    """Return the cells that are the lowest or the highest in their 3 × 3 neighbourhood."""
    is_nodata = np.isnan(values)
    is_lowest = values <= ndimage.minimum_filter(np.where(is_nodata, np.inf, values), 3)
    return is_lowest | (values >= ndimage.maximum_filter(np.where(is_nodata, -np.inf, values), 3))
