"""Compute features on a coarser grid, so that those of a fine DEM still describe whole hillslopes."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np
from affine import Affine

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.encoding.multiscale.features import FeatureDescriptor, FeatureGroup
from headscarp.grids.grid import BLOCK_SIZE, Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster


def coarsen_raster(raster: Raster, factor: int) -> Raster:
    """Return a raster of the means of the valid cells in each square of `factor` cells a side."""

    def compute_means(squares: Floats) -> Floats:
        counts = np.count_nonzero(~np.isnan(squares), axis=(1, 3))
        return np.nansum(squares, axis=(1, 3), dtype=np.float64) / np.where(counts, counts, np.nan)

    return _reduce_squares(raster, factor, compute_means)


def subsample_raster(raster: Raster, factor: int) -> Raster:
    """Return a raster of the central cell of each square of `factor` cells a side."""
    return _reduce_squares(raster, factor, lambda squares: squares[:, factor // 2, :, factor // 2].copy())


def _reduce_squares(raster: Raster, factor: int, reducer: Callable[[Floats], Floats]) -> Raster:
    """Return a raster of what `reducer` computes from values with shape (rows, `factor`, columns, `factor`)."""
    grid = raster.grid
    shape = math.ceil(grid.height / factor), math.ceil(grid.width / factor)
    strip_height = max(BLOCK_SIZE // factor**2, 1)

    def read_strip(row: int, height: int, window: Window) -> Floats:
        values = raster.read(Window(row * factor, window.column * factor, height * factor, window.width * factor))
        return reducer(values.reshape(height, factor, window.width, factor))

    def read_window(window: Window) -> Floats:
        stop = window.row + window.height
        rows = range(window.row, stop, strip_height)
        return np.concatenate([read_strip(row, min(strip_height, stop - row), window) for row in rows])

    return ComputedRaster(Grid(grid.crs, grid.transform @ Affine.scale(factor), *shape), read_window)


class InterpolatedFeatures:
    """The neighbourhood features of `group`, whose cells are `factor` times as wide, interpolated bilinearly."""

    def __init__(self, group: FeatureGroup, factor: int) -> None:
        self._group = group
        self._factor = factor
        self._has_neighborhood = [descriptor.scale_m > 0 for descriptor in group.descriptors]
        self.descriptors: Sequence[FeatureDescriptor] = list(compress(group.descriptors, self._has_neighborhood))

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield each feature in the order of `descriptors`, as an array with the shape of `window`."""
        rows, row_fractions = self._locate_cells(window.row, window.height)
        columns, column_fractions = self._locate_cells(window.column, window.width)
        first_row, first_column = int(rows[0]), int(columns[0])
        rows, columns = rows - first_row, columns - first_column
        coarse_window = Window(first_row, first_column, int(rows[-1]) + 2, int(columns[-1]) + 2)
        for values in compress(self._group.read(coarse_window), self._has_neighborhood):
            wide = values[:, columns] * (1 - column_fractions) + values[:, columns + 1] * column_fractions + 0.5
            yield (wide[rows] + np.diff(wide, axis=0)[rows] * row_fractions[:, None]).astype(np.uint8)

    def _locate_cells(self, start: int, count: int) -> tuple[Integers, Floats]:
        """Return the coarse cell before each of `count` fine ones from `start`, and the fraction towards the next."""
        indices, fractions = np.divmod((np.arange(start, start + count) + 0.5) / self._factor - 0.5, 1)
        return indices.astype(np.intp), fractions.astype(np.float32)
