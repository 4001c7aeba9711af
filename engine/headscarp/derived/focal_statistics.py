"""Relief and roughness: the range and standard deviation of elevation in a square neighbourhood of each cell."""

import numpy as np
from numba import njit

from headscarp.arrays import Floats
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster


def compute_relief(dem: Raster, window: Window, neighborhood_size: int) -> Floats:
    """Return the relief, max z - min z in metres, of each cell in `window` of `dem`.

    The range is over the valid cells in a square of `neighborhood_size` cells a side, which must be odd.
    """
    padded_window = window.with_padding(neighborhood_size // 2)
    elevations = dem.read(padded_window)
    maxima = _compute_focal_extreme(np.fmax, elevations, neighborhood_size)
    relief = maxima - _compute_focal_extreme(np.fmin, elevations, neighborhood_size)
    relief[np.isnan(elevations[window.get_slices_in(padded_window)])] = np.nan
    return relief


def compute_roughness(dem: Raster, window: Window, neighborhood_size: int) -> Floats:
    """Return the roughness, √(Σ (z - z̄)² / n) in metres, of each cell in `window` of `dem`.

    The sum is over the n valid cells in a square of `neighborhood_size` cells a side, which must be odd.
    """
    roughness = np.empty(window.shape, np.float32)
    elevations = np.ascontiguousarray(dem.read(window.with_padding(neighborhood_size // 2)), np.float32)
    _compute_focal_deviation(elevations, neighborhood_size, roughness)
    return roughness


def _compute_focal_extreme(reducer: np.ufunc, values: Floats, neighborhood_size: int) -> Floats:
    """Apply `reducer` over each neighbourhood. Each pass doubles the span, so the cost is logarithmic in its size."""
    for _axis in range(2):
        span = 1
        while span < neighborhood_size:
            step = min(span, neighborhood_size - span)
            values = reducer(values[:-step], values[step:])
            span += step
        values = values.T
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _compute_focal_deviation(elevations: Floats, neighborhood_size: int, result: Floats) -> None:
    """Write the standard deviation of each neighbourhood into `result`, from its sums of z⁰, z¹ and z².

    The sums are separable: first down the columns, then along the row. Running sums would be cheaper, but their
    rounding error would depend on where the block starts.
    """
    height, width = result.shape
    for row in range(height):
        column_sums = np.zeros((3, elevations.shape[1]))
        focal_sums = np.zeros((3, width))
        for source_row in range(row, row + neighborhood_size):
            values = elevations[source_row]
            for column in range(len(values)):
                is_valid = not np.isnan(values[column])
                value = np.float64(values[column]) if is_valid else 0.0
                column_sums[0, column] += 1.0 if is_valid else 0.0
                column_sums[1, column] += value
                column_sums[2, column] += value * value
        for power in range(3):
            for offset in range(neighborhood_size):
                sums, shifted = focal_sums[power], column_sums[power, offset:]
                for column in range(width):
                    sums[column] += shifted[column]
        centers = elevations[row + neighborhood_size // 2, neighborhood_size // 2 :]
        for column in range(width):
            mean = focal_sums[1, column] / focal_sums[0, column]
            mean_square = focal_sums[2, column] / focal_sums[0, column]
            variance = mean_square - mean * mean
            # A smaller relative variance is rounding error, and flat terrain must give exactly 0.
            deviation = np.sqrt(variance) if variance > 1e-14 * mean_square else 0.0
            result[row, column] = np.nan if np.isnan(centers[column]) else deviation
