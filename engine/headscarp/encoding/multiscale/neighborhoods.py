"""Gaussian-weighted means over the neighbourhood of each cell."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from headscarp.arrays import Floats, Mask
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.kernels.convolution import Divisors, convolve_separable

_TRUNCATION_SIGMAS = 3
_UNIT_DIVISORS = Divisors(1.0, np.empty((0, 0)), 0, 0)


class GaussianNeighborhood:
    """A Gaussian filter on `grid` with a standard deviation of `sigma_m` metres.

    It is circular in true distance at the centre of the grid, whatever the shape of the cells.
    """

    def __init__(self, grid: Grid, sigma_m: float) -> None:
        self.sigma_m = sigma_m
        cell_width, cell_height = get_geodesic_metrics(grid).cell_size
        # Without rounding, a projection's slight distortion could give square cells two different strides.
        self.sigma_cells = round(sigma_m / cell_height, 1), round(sigma_m / cell_width, 1)
        """The standard deviation in rows and in columns."""
        self._taps = [_compute_gaussian_taps(sigma) for sigma in self.sigma_cells]
        self._strides = max(1, int(self.sigma_cells[0] / 2)), max(1, int(self.sigma_cells[1] / 2))
        self.halo_cells = max(len(taps) // 2 + stride for taps, stride in zip(self._taps, self._strides, strict=True))
        """The number of cells that the filter reads beyond each side of a window."""
        self._full_weights: dict[DTypeLike, float] = {}

    def compute_weighted_sums(
        self,
        values: Floats,
        padded_window: Window,
        window: Window,
        dtype: DTypeLike,
        divisors: Divisors = _UNIT_DIVISORS,
        *,
        is_squared: bool = False,
    ) -> Floats:
        """Return the filtered `values`, or their squares, for the cells of `window`, as `dtype` and over `divisors`.

        `values` is float32, in which NaN counts as 0. It covers `padded_window`, which must contain `window` and its
        halo.
        """
        # The convolution's nodes are aligned to the grid, so a cell's value does not depend on the window.
        offsets = window.row % self._strides[0], window.column % self._strides[1]
        first_row = window.row - padded_window.row - offsets[0] - len(self._taps[0]) // 2
        first_column = window.column - padded_window.column - offsets[1] - len(self._taps[1]) // 2
        taps = self._taps[0].astype(dtype), self._taps[1].astype(dtype)
        sums = np.empty(window.shape, dtype)
        values = np.require(values, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
        convolve_separable(values, (first_row, first_column), is_squared, taps, self._strides, offsets, divisors, sums)
        return sums

    def get_full_weight(self, dtype: DTypeLike) -> float:
        """Return the sum, as `dtype`, of the weights of a neighbourhood without nodata. It is 1 but for rounding."""
        if dtype not in self._full_weights:
            cell = Window(0, 0, 1, 1)
            padded_cell = cell.with_padding(self.halo_cells)
            sums = self.compute_weighted_sums(np.ones(padded_cell.shape, np.float32), padded_cell, cell, dtype)
            self._full_weights[dtype] = sums.item()
        return self._full_weights[dtype]


class MaskedMeanFilter:
    """Computes neighbourhood means over valid cells only, so that raster edges and nodata do not bias them towards 0.

    `is_valid` covers `padded_window`. `dtype` is the precision of the weights, and by default of the means.
    """

    def __init__(
        self,
        neighborhood: GaussianNeighborhood,
        is_valid: Mask,
        padded_window: Window,
        window: Window,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self._neighborhood = neighborhood
        self._padded_window = padded_window
        self._window = window
        self._dtype = dtype
        self._weights = _UNIT_DIVISORS._replace(default=neighborhood.get_full_weight(dtype))
        halo = neighborhood.halo_cells
        self.partial_window = find_partial_window(is_valid, padded_window, window, halo)
        """The part of the window that has every cell whose neighbourhood includes nodata, or None without any."""
        if self.partial_window:
            self._validity_window = self.partial_window.with_padding(halo)
            self._is_valid = is_valid[self._validity_window.get_slices_in(padded_window)]
            weights = np.maximum(self._sum_near_nodata(self._is_valid.astype(np.float32)), 1e-12, dtype=np.float64)
            rows, columns = self.partial_window.get_slices_in(window)
            self._weights = self._weights._replace(exceptions=weights, row=rows.start, column=columns.start)

    def compute_means(self, values: Floats, dtype: DTypeLike | None = None, *, is_squared: bool = False) -> Floats:
        """Return the means of the float32 `values`, or of their squares, for the cells of the window, as `dtype`.

        `values` covers the padded window, with 0 or NaN in invalid cells.
        """
        return self._neighborhood.compute_weighted_sums(
            values, self._padded_window, self._window, dtype or self._dtype, self._weights, is_squared=is_squared
        )

    def compute_centroid_offsets(self) -> list[Floats]:
        """Return the rows and the columns from the centroid of each cell's valid neighbours to the cell itself.

        The arrays cover `partial_window`. They are exactly 0 where no neighbour is missing.
        """
        assert self.partial_window
        weights = self._weights._replace(row=0, column=0)
        is_partial = weights.exceptions != weights.default
        offsets = []
        coordinates = zip(_get_coordinates(self.partial_window), _get_coordinates(self._validity_window), strict=True)
        for cells, neighbors in coordinates:
            centroids = self._sum_near_nodata(self._is_valid * neighbors, weights)
            offsets.append(np.subtract(cells, centroids, out=np.zeros(centroids.shape, np.float32), where=is_partial))
        return offsets

    def _sum_near_nodata(self, values: Floats, divisors: Divisors = _UNIT_DIVISORS) -> Floats:
        assert self.partial_window
        return self._neighborhood.compute_weighted_sums(
            values, self._validity_window, self.partial_window, self._dtype, divisors
        )


def find_partial_window(is_valid: Mask, padded_window: Window, window: Window, halo: int) -> Window | None:
    """Return a part of `window` with all its cells that are within `halo` of an invalid one, or None if there are none.

    `is_valid` covers `padded_window`.
    """
    search_window = window.with_padding(halo)
    is_valid = is_valid[search_window.get_slices_in(padded_window)]
    rows = np.flatnonzero(~is_valid.all(axis=1)).tolist()
    if not rows:
        return None
    columns = np.flatnonzero(~is_valid.all(axis=0)).tolist()
    height, width = rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1
    nodata_window = Window(search_window.row + rows[0], search_window.column + columns[0], height, width)
    return nodata_window.with_padding(halo).intersect_with(window)


def _get_coordinates(window: Window) -> tuple[Floats, Floats]:
    """Return the rows of `window` as a column vector, and its columns as a row vector."""
    rows, columns = (np.arange(*bounds, dtype=np.float32) for bounds in window.ranges)
    return rows[:, None], columns


def smooth_raster(raster: Raster, neighborhood: GaussianNeighborhood) -> Raster:
    """Return a raster that computes the means of `raster` over `neighborhood` when it is read. Nodata stays NaN."""

    def read_smoothed(window: Window) -> Floats:
        padded_window = window.with_padding(neighborhood.halo_cells)
        values = raster.read(padded_window)
        is_valid = ~np.isnan(values)
        mean_filter = MaskedMeanFilter(neighborhood, is_valid, padded_window, window)
        means = mean_filter.compute_means(values)
        return np.where(is_valid[window.get_slices_in(padded_window)], means, np.nan)

    return ComputedRaster(raster.grid, read_smoothed)


def pad_window_with_halo(window: Window, neighborhoods: Sequence[GaussianNeighborhood]) -> Window:
    """Return `window` padded by the widest halo among `neighborhoods`."""
    return window.with_padding(max((neighborhood.halo_cells for neighborhood in neighborhoods), default=0))


def _compute_gaussian_taps(sigma_cells: float) -> Floats:
    radius = math.ceil(_TRUNCATION_SIGMAS * sigma_cells)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(sigma_cells, 0.1)) ** 2)
    return weights / weights.sum()
