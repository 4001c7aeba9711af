"""The mapped cells: the cells inside the study area where every factor has a value."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from headscarp.arrays import Bytes, Floats, Integers, Mask, group_indices_by_key
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.factors import Factor
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.progress import SILENT, Progress

CELL_SAMPLE_SIZE = 100_000


class MappedCells:
    """An index of the mapped cells, which takes one bit of memory per grid cell.

    Each mapped cell has an id. Ids start at 0 and run block by block, in row-major order within a block, so the
    cells of one block have consecutive ids. A `block_index` is an index into `grid.blocks`.
    """

    def __init__(self, factors: Sequence[Factor], area_mask: Raster | None, progress: Progress = SILENT) -> None:
        """Find the cells where all `factors` have a value and `area_mask`, if given, is not NaN.

        Raises `InputError` if there are none.
        """
        self.grid: Grid = factors[0].raster.grid
        self.geodesic_metrics = get_geodesic_metrics(self.grid)

        def scan_block(block_index: int) -> tuple[Bytes, Integers]:
            """Return the block's packed mask, and its cell counts: mapped, in the area, and valid in each factor."""
            window = self.grid.blocks[block_index]
            is_in_area = ~np.isnan(area_mask.read(window)) if area_mask else np.ones(window.shape, bool)
            area_count = np.count_nonzero(is_in_area)
            is_mapped = is_in_area.copy()
            valid_counts = []
            for factor in factors:
                is_valid = np.zeros(window.shape, bool)
                if area_count and not factor.raster.is_block_empty(window):
                    is_valid = is_in_area & ~np.isnan(factor.raster.read(window))
                valid_counts.append(np.count_nonzero(is_valid))
                is_mapped &= is_valid
            return np.packbits(is_mapped), np.array([np.count_nonzero(is_mapped), area_count, *valid_counts])

        scans = map_in_threads(scan_block, range(len(self.grid.blocks)), progress)
        self._packed_masks, block_counts = zip(*scans, strict=True)
        self._first_ids = np.cumsum([0, *(counts[0] for counts in block_counts)])
        self.count = int(self._first_ids[-1])
        self.block_indices: list[int] = np.flatnonzero(np.diff(self._first_ids)).tolist()
        """The indices of the blocks that contain mapped cells."""
        _, area_count, *valid_counts = np.sum(block_counts, axis=0).tolist()
        self.valid_counts_by_factor = {factor.name: count for factor, count in zip(factors, valid_counts, strict=True)}
        """For each factor name, the number of study-area cells in which the factor has a value."""
        if not area_count:
            raise InputError("empty_study_area", "The study area holds no cell of the grid. Check its CRS.")
        if not self.count:
            sparsest_name = min(self.valid_counts_by_factor, key=self.valid_counts_by_factor.__getitem__)
            raise InputError(
                "no_common_cells",
                f"No cell has a value in every factor. “{sparsest_name}” covers the least "
                f"({self.valid_counts_by_factor[sparsest_name]:,} cells): check its extent and CRS, or leave it out.",
            )

    def get_id_range(self, block_index: int) -> range:
        """Return the ids of the mapped cells in the block at `block_index`."""
        return range(self._first_ids[block_index], self._first_ids[block_index + 1])

    def get_block_mask(self, block_index: int) -> Mask:
        """Return a mask with the shape of the block at `block_index` that is True for its mapped cells."""
        height, width = self.grid.blocks[block_index].shape
        return np.unpackbits(self._packed_masks[block_index], count=height * width).view(bool).reshape(height, width)

    def get_mapped_window(self, block_index: int) -> tuple[Window, Mask]:
        """Return the bounding window of the mapped cells of the block at `block_index`, and their mask in it."""
        block = self.grid.blocks[block_index]
        mask = self.get_block_mask(block_index)
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return block, mask
        window = Window(
            block.row + rows[0], block.column + columns[0], rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1
        )
        return window, mask[window.get_slices_in(block)]

    def gather_block(self, block_index: int, values: np.ndarray) -> np.ndarray:
        """Select the mapped cells, in id order, from `values`, which has the shape of the block at `block_index`."""
        if self._is_block_full(block_index):
            return values.ravel()
        return values[self.get_block_mask(block_index)]

    def scatter_block(self, block_index: int, values: Floats) -> Floats:
        """Expand `values`, one per mapped cell, to the shape of the block at `block_index`, with NaN elsewhere."""
        shape = self.grid.blocks[block_index].shape
        if self._is_block_full(block_index):
            return values.astype(np.float32).reshape(shape)
        block_values = np.full(shape, np.nan, np.float32)
        block_values[self.get_block_mask(block_index)] = values
        return block_values

    def get_block_areas(self, block_index: int) -> Floats:
        """Return the geodesic area, in square metres, of each mapped cell in the block at `block_index`."""
        return self.gather_block(block_index, self.geodesic_metrics.compute_window_areas(self.grid.blocks[block_index]))

    def get_cell_ids(self, rows: Integers, columns: Integers) -> Integers:
        """Return the ids of the grid cells at `rows` and `columns`, with -1 for cells that are not mapped."""
        cell_ids = np.full(len(rows), -1, np.int64)
        for block_index, members in group_indices_by_key(self.grid.get_block_index(rows, columns)):
            window = self.grid.blocks[block_index]
            mask = self.get_block_mask(block_index).ravel()
            flat_indices = (rows[members] - window.row) * window.width + columns[members] - window.column
            offsets = np.searchsorted(np.flatnonzero(mask), flat_indices)
            cell_ids[members] = np.where(mask[flat_indices], self._first_ids[block_index] + offsets, -1)
        return cell_ids

    def get_coordinates(self, cell_ids: Integers) -> tuple[Integers, Integers]:
        """Return the grid rows and columns of `cell_ids`."""
        rows, columns = np.empty((2, len(cell_ids)), np.int64)
        for block_index, members, offsets in self.group_by_block(cell_ids):
            window = self.grid.blocks[block_index]
            flat_indices = offsets
            if not self._is_block_full(block_index):
                flat_indices = np.flatnonzero(self.get_block_mask(block_index))[offsets]
            row_offsets, column_offsets = np.divmod(flat_indices, window.width)
            rows[members] = window.row + row_offsets
            columns[members] = window.column + column_offsets
        return rows, columns

    def read_values(self, raster: Raster, cell_ids: Integers) -> Floats:
        """Read the values of `raster`, which must be on the same grid, at `cell_ids`."""
        return raster.read_cells(*self.get_coordinates(cell_ids))

    def read_block_values(self, raster: Raster, block_index: int) -> Floats:
        """Read the values of `raster` at the mapped cells of the block at `block_index`, in id order."""
        return self.gather_block(block_index, raster.read(self.grid.blocks[block_index]))

    def mask_raster(self, raster: Raster) -> Raster:
        """Return `raster` with NaN outside the mapped cells. The result must be read by whole blocks."""

        def read_block(block: Window) -> Floats:
            block_index = self.grid.get_block_index(block.row, block.column)
            if not self.get_id_range(block_index):
                return np.full(block.shape, np.nan, np.float32)
            return np.where(self.get_block_mask(block_index), raster.read(block), np.nan)

        return ComputedRaster(self.grid, read_block)

    def compute_positions(self, cell_ids: Integers) -> Floats:
        """Compute the geocentric coordinates of `cell_ids`, in metres, with the shape (cells, 3)."""
        return self.geodesic_metrics.compute_geocentric_positions(*self.get_coordinates(cell_ids))

    def group_by_block(self, cell_ids: Integers) -> list[tuple[int, Integers, Integers]]:
        """Group `cell_ids` by the block that contains them.

        Each group is a block index, the indices of its members in `cell_ids`, and their offsets from the block's
        first id.
        """
        block_indices = np.searchsorted(self._first_ids, cell_ids, side="right") - 1
        return [
            (block_index, members, cell_ids[members] - self._first_ids[block_index])
            for block_index, members in group_indices_by_key(block_indices)
        ]

    def sample_ids(self) -> Integers:
        """Return a sorted uniform sample of at most `CELL_SAMPLE_SIZE` ids, which does not depend on a study's seed."""
        return self._sample_ids

    @cached_property
    def _sample_ids(self) -> Integers:
        cell_ids = np.sort(np.random.default_rng(0).choice(self.count, min(self.count, CELL_SAMPLE_SIZE), False))
        cell_ids.flags.writeable = False
        return cell_ids

    def _is_block_full(self, block_index: int) -> bool:
        block = self.grid.blocks[block_index]
        return len(self.get_id_range(block_index)) == block.height * block.width
