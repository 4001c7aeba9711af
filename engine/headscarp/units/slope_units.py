"""Slope units: groups of mapped cells that share one value of every factor, and therefore one index."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from headscarp.arrays import Floats, Integers
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.crs import transform_geometries
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasterization import rasterize_polygons
from headscarp.grids.rasters import Raster, save
from headscarp.progress import SILENT, Progress
from headscarp.units.cells import MappedCells

_MIN_RESULTANT_LENGTH = 1e-6


class UnitRaster(Raster):
    """A raster in which each cell has the entry of `values` for its unit in `labels`. Entry 0 is for no unit."""

    def __init__(self, labels: Raster, values: Floats) -> None:
        super().__init__(labels.grid)
        self._labels = labels
        self.values = values.astype(np.float32)

    def _read(self, window: Window) -> Floats:
        return self.values[read_unit_ids(self._labels, window)]


class SlopeUnits:
    """The units of the mapped `cells`. `labels` holds each cell's unit id, which counts from 1."""

    def __init__(self, labels: Raster, cells: MappedCells) -> None:
        self.labels = labels
        self.cells = cells

        def find_first_cells(block_index: int) -> tuple[Integers, Integers]:
            unit_ids, offsets = np.unique(self._read_block_unit_ids(block_index), return_index=True)
            return unit_ids, cells.get_id_range(block_index).start + offsets

        unit_ids, cell_ids = map(
            np.concatenate, zip(*map_in_threads(find_first_cells, cells.block_indices), strict=True)
        )
        self._anchor_ids = np.full(unit_ids.max() + 1, cells.count)
        np.minimum.at(self._anchor_ids, unit_ids, cell_ids)
        self.count = int(np.count_nonzero(self._anchor_ids < cells.count))
        """The number of units that contain a mapped cell."""

    def get_anchor_ids(self, cell_ids: Integers) -> Integers:
        """Return, for each of `cell_ids`, the id of the first mapped cell of its unit."""
        return self._anchor_ids[self.cells.read_values(self.labels, cell_ids).astype(np.intp)]

    def compute_means(self, read_block: Callable[[int], np.ndarray], progress: Progress = SILENT) -> Floats:
        """Average by unit what `read_block` gives for a block index, an array with the shape (rows, mapped cells).

        The result has the shape (rows, unit ids), with NaN for an id that has no mapped cell.
        """

        def sum_block(block_index: int) -> tuple[Integers, Floats]:
            unit_ids, ranks = np.unique(self._read_block_unit_ids(block_index), return_inverse=True)
            return unit_ids, np.stack(
                [np.bincount(ranks), *(np.bincount(ranks, row) for row in read_block(block_index))]
            )

        totals = None
        for unit_ids, sums in map_in_threads(sum_block, self.cells.block_indices, progress):
            if totals is None:
                totals = np.zeros((len(sums), len(self._anchor_ids)))
            totals[:, unit_ids] += sums
        assert totals is not None
        means: Floats = totals[1:] / np.where(totals[0] > 0, totals[0], np.nan)
        return means

    def aggregate_factor(self, factor: Factor) -> Factor:
        """Return `factor` with one value per unit: the mean, the mean direction of an aspect, or the modal class."""
        match factor.kind:
            case "categorical":
                values = self._compute_modes(factor.raster)
            case "aspect":
                values = self._compute_mean_aspects(factor.raster)
            case "continuous":
                (values,) = self.compute_means(lambda block: self.cells.read_block_values(factor.raster, block)[None])
        return replace(factor, raster=UnitRaster(self.labels, values))

    def _read_block_unit_ids(self, block_index: int) -> Integers:
        return self.cells.read_block_values(self.labels, block_index).astype(np.intp)

    def _compute_mean_aspects(self, raster: Raster) -> Floats:
        """Return each unit's mean direction in degrees, or -1 if all its cells are flat."""

        def read_directions(block_index: int) -> Floats:
            aspects = self.cells.read_block_values(raster, block_index)
            return np.stack([np.sin(np.radians(aspects)), np.cos(np.radians(aspects))]) * (aspects >= 0)

        east, north = self.compute_means(read_directions)
        return np.where(np.hypot(east, north) < _MIN_RESULTANT_LENGTH, -1, np.degrees(np.arctan2(east, north)) % 360)

    def _compute_modes(self, raster: Raster) -> Floats:
        """Return each unit's most common value. A tie goes to the greater value."""

        def count_pairs(block_index: int) -> tuple[Integers, Integers]:
            # A key has the unit id in its high half, and the bits of the float32 value in its low half.
            value_bits = (self.cells.read_block_values(raster, block_index).astype(np.float32) + 0).view(np.uint32)
            return np.unique(self._read_block_unit_ids(block_index) << 32 | value_bits, return_counts=True)

        keys, counts = map(np.concatenate, zip(*map_in_threads(count_pairs, self.cells.block_indices), strict=True))
        keys, ranks = np.unique(keys, return_inverse=True)
        unit_ids = keys >> 32
        values = keys.astype(np.uint32).view(np.float32)
        order = np.lexsort(np.stack([values, np.bincount(ranks, counts), unit_ids]))
        last_entries = order[np.diff(unit_ids[order], append=-1) != 0]
        modes = np.full(len(self._anchor_ids), np.nan)
        modes[unit_ids[last_entries]] = values[last_entries]
        return modes


def read_unit_ids(labels: Raster, window: Window) -> Integers:
    """Return the unit id that `labels` gives each cell of `window`, or 0 for a cell in no unit."""
    return np.fmax(labels.read(window), 0).astype(np.intp)


def rasterize_unit_polygons(layers: Sequence[Features], grid: Grid) -> Raster:
    """Return a raster on `grid` of the position, from 1, of the record of `layers` that contains each cell's center.

    Where records overlap, the smallest takes precedence. Raises `InputError` if they contain no cell of the grid.
    """
    polygons = np.concatenate([transform_geometries(layer.geometries, layer.crs, grid.crs) for layer in layers])
    labels = save(rasterize_polygons(polygons, np.arange(1.0, len(polygons) + 1), grid.crs, grid))
    if all(np.isnan(labels.read(block)).all() for block in grid.blocks):
        raise InputError("empty_slope_units", "The slope units hold no cell of the grid. Check their CRS.")
    return labels
