"""Continue a DEM past its edges and into its gaps, by point reflection.

A neighbourhood that an edge cuts off has less relief than a whole one, which makes the ground look safer. Reflecting
the terrain through the last valid cell, z(-k) = 2 z(0) - z(k), continues both its slope and its roughness.
"""

import numpy as np
from numba import njit

from headscarp.arrays import Floats
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster, WindowRaster

REFLECTED_CELLS = 16
"""How far the DEM is continued."""


class ReflectedElevations(WindowRaster):
    """The elevations of `dem` in `window`, continued by `REFLECTED_CELLS`. It also has values outside the grid."""

    def __init__(self, dem: Raster, window: Window) -> None:
        padded_window = window.with_padding(2 * REFLECTED_CELLS)
        values = dem.read(padded_window)
        if np.isnan(values).any():
            values = _reflect_rows(np.ascontiguousarray(_reflect_rows(np.array(values, np.float32)).T)).T
        # Gradients are defined only up to the last column of a raster's grid.
        grid = dem.grid
        wider_grid = Grid(grid.crs, grid.transform, grid.height, grid.width + REFLECTED_CELLS + 1)
        super().__init__(wider_grid, padded_window, values)


@njit(cache=True, nogil=True)
def _reflect_rows(values: Floats) -> Floats:
    """Return `values` with each NaN reflected through the nearest cell of its row that has a valid mirror image."""
    result = values.copy()
    width = values.shape[1]
    for row in range(len(values)):
        start, stop = 0, width
        while start < stop and np.isnan(values[row, start]):
            start += 1
        while start < stop and np.isnan(values[row, stop - 1]):
            stop -= 1
        for column in range(max(start - REFLECTED_CELLS, 0), min(stop + REFLECTED_CELLS, width)):
            if not np.isnan(values[row, column]):
                continue
            for index in range(2, 2 * REFLECTED_CELLS + 2):
                offset = index // 2 if index % 2 else -(index // 2)
                pivot, mirror = column + offset, column + 2 * offset
                if 0 <= mirror < width and not np.isnan(values[row, pivot] + values[row, mirror]):
                    result[row, column] = 2 * values[row, pivot] - values[row, mirror]
                    break
    return result
