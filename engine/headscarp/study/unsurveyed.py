"""Infer the ground that an inventory does not cover, from where its records are absent far beyond chance.

A log-linear model of the factors gives the expected number of landslides on each tile of a coarse lattice.

1. **Detection** assumes that the inventory is complete, and fits the model to the whole area. Whatever the factors can
   explain, such as a plain or a stable rock, then expects no landslides. The inventory is incomplete if discs without
   a record still expect many. Complete inventories are far more clustered than a Poisson process, so the thresholds are
   also fractions of the inventory's size.
2. **Extent** fits the model to the remaining ground only, and takes the union of the empty discs that expect more than
   a few landslides. Flat ground, and ground of a kind that has almost no landslides where it was surveyed, is excepted.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from headscarp.arrays import Floats, Integers, Mask
from headscarp.encoding.binning import FactorStatistics
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.inventory.assignment import Inventory, find_central_cells
from headscarp.study.empty_discs import EmptyDiscs
from headscarp.units.cells import MappedCells

_MAPPED_TILE_COUNT = 10_000
_MAX_TILE_COUNT = 1_000_000
_INTERVAL_COUNT = 8
# Each bin's ratio of observed to expected landslides is shrunk towards 1 by adding this count to both.
_PRIOR_COUNT = 3
_FITTING_PASS_COUNT = 4

# The expected landslides that make an empty disc significant. Records in tight groups are not independent, so the
# count for independent records is divided by their spacing ratio, and then limited to the range.
_INDEPENDENT_GAP_COUNT = 7
_GAP_COUNT_RANGE = 12, 24
# A gap is a significant disc that also expects this fraction of all landslides.
_MIN_GAP_FRACTION = 0.02
# The inventory is incomplete if one gap expects the first fraction of all landslides, or all gaps expect the second.
_MIN_LARGEST_GAP_FRACTION = 0.07
_MIN_TOTAL_GAP_FRACTION = 0.3

_EXTENT_PASS_COUNT = 2
_MIN_EXTENT_GAP_COUNT = 7
# Ground is stable if, over this many tiles a side, the mean density or the fraction of slopes is under its limit.
_STABLE_WINDOW_SIZE = 5
_MAX_STABLE_DENSITY_RATIO = 0.03
_MAX_FLAT_SLOPE_FRACTION = 0.05
_MIN_SLOPE_DEGREES = 5


def infer_unsurveyed_ground(
    cells: MappedCells, inventory: Inventory, factor_statistics: Sequence[FactorStatistics], slope: Raster | None
) -> Raster | None:
    """Return a raster that is 1 where `inventory` appears not to cover `cells` and 0 elsewhere, or None if it does.

    `factor_statistics` describes the factors on `cells`, and `slope` is in degrees. No landslide cell gets the value 1.
    The result does not depend on a study's seed.
    """
    landslide_count = inventory.landslides.feature_count
    if landslide_count < _GAP_COUNT_RANGE[0]:
        return None
    lattice = _Lattice(cells)
    sample_coordinates = cells.get_coordinates(cells.sample_ids())
    landslide_coordinates = cells.get_coordinates(find_central_cells(inventory.landslides, cells))
    sample_tiles = lattice.get_tile_indices(*sample_coordinates)
    sample_counts = lattice.sum_by_tile(sample_tiles)
    is_occupied = (
        lattice.sum_by_tile(lattice.get_tile_indices(*cells.get_coordinates(inventory.landslide_cell_ids))) > 0
    )
    discs = EmptyDiscs(is_occupied, sample_counts > 0)
    factor_codes = list(map_in_threads(lambda factor: _encode_factor(factor, landslide_coordinates), factor_statistics))

    def compute_expected_counts(is_surveyed: Mask) -> Floats:
        rates = _fit_sample_rates(factor_codes, is_surveyed.ravel()[sample_tiles])
        return lattice.sum_by_tile(sample_tiles, rates)

    expected_counts = compute_expected_counts(np.ones(lattice.shape, bool))
    disc_counts = discs.sum_values(expected_counts)
    spacing_ratio = _compute_spacing_ratio(lattice, landslide_coordinates, expected_counts)
    significant_count = np.clip(_INDEPENDENT_GAP_COUNT / max(spacing_ratio, 1e-6), *_GAP_COUNT_RANGE)
    is_gap = disc_counts >= max(significant_count, _MIN_GAP_FRACTION * landslide_count)
    is_unsurveyed = discs.compute_union(is_gap)
    if (
        disc_counts[is_gap].max(initial=0) < _MIN_LARGEST_GAP_FRACTION * landslide_count
        and expected_counts[is_unsurveyed].sum() < _MIN_TOTAL_GAP_FRACTION * landslide_count
    ):
        return None

    min_gap_count = max(_MIN_EXTENT_GAP_COUNT, _MIN_GAP_FRACTION * landslide_count)
    for _ in range(_EXTENT_PASS_COUNT):
        if not sample_counts[~is_unsurveyed].any():
            return None
        expected_counts = compute_expected_counts(~is_unsurveyed)
        mean_rate = landslide_count / float(sample_counts[~is_unsurveyed].sum())
        is_unsurveyed = discs.compute_union(discs.sum_values(expected_counts) >= min_gap_count)
    is_unsurveyed &= ~_is_locally_below(expected_counts, sample_counts, _MAX_STABLE_DENSITY_RATIO * mean_rate)
    if slope:
        slope_counts = lattice.sum_by_tile(sample_tiles, ~(slope.read_cells(*sample_coordinates) < _MIN_SLOPE_DEGREES))
        is_unsurveyed &= ~_is_locally_below(slope_counts, sample_counts, _MAX_FLAT_SLOPE_FRACTION)
    return lattice.build_raster(is_unsurveyed) if sample_counts[is_unsurveyed].any() else None


class _Lattice:
    """A tiling of the grid by squares, of which about `_MAPPED_TILE_COUNT` contain the mapped `cells`."""

    def __init__(self, cells: MappedCells) -> None:
        self._grid = grid = cells.grid
        cell_width, cell_height = cells.geodesic_metrics.cell_size
        tile_cell_count = max(cells.count / _MAPPED_TILE_COUNT, grid.cell_count / _MAX_TILE_COUNT)
        side_meters = math.sqrt(tile_cell_count * cell_width * cell_height)
        self.tile_shape = max(1, round(side_meters / cell_height)), max(1, round(side_meters / cell_width))
        self.shape = math.ceil(grid.height / self.tile_shape[0]), math.ceil(grid.width / self.tile_shape[1])

    def get_tile_indices(self, rows: Integers, columns: Integers) -> Integers:
        """Return the flat index of the tile that contains each cell at `rows` and `columns`."""
        return rows // self.tile_shape[0] * self.shape[1] + columns // self.tile_shape[1]

    def sum_by_tile(self, tile_indices: Integers, weights: Floats | Mask | None = None) -> Floats:
        """Sum `weights`, which default to 1, by `tile_indices` into an array with the lattice's shape."""
        return np.bincount(tile_indices, weights, math.prod(self.shape)).reshape(self.shape).astype(float)

    def build_raster(self, tile_mask: Mask) -> Raster:
        """Return a raster on the grid that is 1 in the tiles of `tile_mask`, and 0 elsewhere."""

        def read_window(window: Window) -> Floats:
            rows, columns = (np.arange(*cell_range) for cell_range in window.ranges)
            return tile_mask[rows // self.tile_shape[0]][:, columns // self.tile_shape[1]].astype(np.float32)

        return ComputedRaster(self._grid, read_window)


def _encode_factor(
    statistics: FactorStatistics, landslide_coordinates: tuple[Integers, Integers]
) -> tuple[Integers, Integers]:
    """Return the bin codes of the sampled cells in `statistics`, and of the cells at `landslide_coordinates`.

    The edges are quantiles of an equal mixture of the two, so they resolve a narrow range that holds the landslides.
    """
    landslide_values = statistics.factor.raster.read_cells(*landslide_coordinates)
    edges = statistics.values
    if statistics.factor.kind != "categorical":
        percentiles = np.linspace(0, 1, 101)
        mixture = [np.quantile(values, percentiles) for values in (statistics.sample, landslide_values)]
        edges = np.quantile(mixture, np.arange(1, _INTERVAL_COUNT) / _INTERVAL_COUNT)
    return np.searchsorted(edges, statistics.sample), np.searchsorted(edges, landslide_values)


def _fit_sample_rates(factor_codes: Sequence[tuple[Integers, Integers]], is_surveyed: Mask) -> Floats:
    """Return the expected landslides of each sampled cell, by iterative proportional fitting on those `is_surveyed`.

    `factor_codes` holds the result of `_encode_factor` for each factor. The surveyed cells' rates sum to the number of
    landslides.
    """
    landslide_count = len(factor_codes[0][1])
    rates = np.full(len(is_surveyed), landslide_count / np.count_nonzero(is_surveyed))
    effects = np.ones((len(factor_codes), 256))
    for _ in range(_FITTING_PASS_COUNT):
        for effect, (sample_codes, landslide_codes) in zip(effects, factor_codes, strict=True):
            expected = np.bincount(sample_codes, rates * is_surveyed, len(effect)) / effect
            updated = (np.bincount(landslide_codes, minlength=len(effect)) + _PRIOR_COUNT) / (expected + _PRIOR_COUNT)
            rates *= (updated / effect)[sample_codes]
            effect[:] = updated
    return rates * landslide_count / rates[is_surveyed].sum()


def _compute_spacing_ratio(lattice: _Lattice, coordinates: tuple[Integers, Integers], expected_counts: Floats) -> float:
    """Return about 1 if the landslides at `coordinates` are independent, and less if they lie in tight groups.

    For independent records, the median number expected within the distance to the nearest neighbor is ln 2.
    """
    positions = np.column_stack(coordinates) / lattice.tile_shape
    distances = KDTree(positions).query(positions, 2)[0][:, 1]
    densities = expected_counts.ravel()[lattice.get_tile_indices(*coordinates)]
    return float(np.median(densities * math.pi * distances**2)) / math.log(2)


def _is_locally_below(totals: Floats, sample_counts: Floats, limit: float) -> Mask:
    """Return where `totals` per sampled cell is under `limit`, in the window around each tile."""
    excess: Floats = uniform_filter(totals - limit * sample_counts, _STABLE_WINDOW_SIZE, mode="constant")
    # The filter's running sum leaves rounding errors in windows that have no sample.
    return excess < -1e-9
