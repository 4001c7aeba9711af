"""Vegetation, built-up and water indices, computed from the bands of a satellite image."""

import numpy as np

from headscarp.arrays import Floats
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster

# The bands of each index, in the argument order of `compute_normalized_difference`.
SPECTRAL_INDICES: dict[str, tuple[str, str]] = {
    "ndvi": ("nir", "red"),
    "ndbi": ("swir", "nir"),
    "mndwi": ("green", "swir"),
}


def compute_normalized_difference(first: Raster, second: Raster) -> Raster:
    """Return (first - second) / (first + second) for two bands on one grid, with NaN where the sum is not positive.

    Atmospheric correction can leave a dark band slightly below zero. The ratio is clipped to the range -1 to 1, so that
    a few such cells do not dominate the factor's intervals.
    """
    if first.grid != second.grid:
        raise ValueError(
            f"first and second must be on the same grid, got {first.grid.window.shape} cells over "
            f"{first.grid.bounds} and {second.grid.window.shape} cells over {second.grid.bounds}. Align them."
        )

    def compute_window(window: Window) -> Floats:
        first_values = first.read(window)
        second_values = second.read(window)
        with np.errstate(divide="ignore", invalid="ignore"):
            total = first_values + second_values
            return np.where(total > 0, np.clip((first_values - second_values) / total, -1, 1), np.nan)

    return ComputedRaster(first.grid, compute_window)
