"""Rasters that are read one window at a time, so that the grid does not have to fit in memory."""

import os
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from headscarp.arrays import Floats, Integers, group_indices_by_key
from headscarp.execution.threads import run_in_threads
from headscarp.grids.grid import BLOCK_SIZE, Grid, Window
from headscarp.progress import SILENT, Progress

# An aspect is a compass direction in degrees, negative on flat ground.
FactorKind = Literal["continuous", "categorical", "aspect"]


class Raster(ABC):
    """Values of type `dtype` on `grid`, with NaN for no data.

    Reads are thread-safe. Callers must not modify the arrays that are returned, which may be shared.
    """

    def __init__(self, grid: Grid, dtype: DTypeLike = np.float32) -> None:
        self.grid = grid
        self.dtype = np.dtype(dtype)

    def read(self, window: Window | None = None) -> Floats:
        """Return the values in `window`, or in the whole grid by default. Cells outside the grid are NaN."""
        window = window or self.grid.window
        overlap = window.intersect_with(self.grid.window)
        if overlap == window:
            return self._read(window)
        values = self._create_nodata_array(window)
        if overlap:
            values[overlap.get_slices_in(window)] = self._read(overlap)
        return values

    def read_cells(self, rows: Integers, columns: Integers) -> Floats:
        """Return the values at `rows` and `columns`, which must be on the grid. Each block is read at most once."""
        values = np.empty(len(rows), self.dtype)
        for block_index, cell_indices in group_indices_by_key(self.grid.get_block_index(rows, columns)):
            block = self.grid.blocks[block_index]
            values[cell_indices] = self.read(block)[
                rows[cell_indices] - block.row, columns[cell_indices] - block.column
            ]
        return values

    def is_block_empty(self, block: Window) -> bool:
        """Return True if `block`, one of the grid's blocks, is known to have no data without reading it."""
        return False

    @abstractmethod
    def _read(self, window: Window) -> Floats:
        """Return the values in `window`, which lies entirely inside the grid."""

    def _create_nodata_array(self, window: Window) -> Floats:
        return np.full(window.shape, np.nan, self.dtype)


class ArrayRaster(Raster):
    """A raster on `grid` whose `values` are held in memory."""

    def __init__(self, grid: Grid, values: Floats, dtype: DTypeLike = np.float32) -> None:
        super().__init__(grid, dtype)
        self._values = np.asarray(values, dtype).reshape(grid.window.shape)

    def _read(self, window: Window) -> Floats:
        return self._values[window.get_slices_in(self.grid.window)]


class ComputedRaster(Raster):
    """A raster on `grid` that calls `compute` with the window on every read, and caches nothing."""

    def __init__(self, grid: Grid, compute: Callable[[Window], Floats], dtype: DTypeLike = np.float32) -> None:
        super().__init__(grid, dtype)
        self._compute = compute

    def _read(self, window: Window) -> Floats:
        return self._compute(window).astype(self.dtype, copy=False)


class DerivedRaster(ComputedRaster):
    """A `ComputedRaster` that has no data where `source` has none, so that `save` can skip those blocks."""

    def __init__(self, source: Raster, compute: Callable[[Window], Floats]) -> None:
        super().__init__(source.grid, compute)
        self._source = source

    def is_block_empty(self, block: Window) -> bool:
        return self._source.is_block_empty(block)


class WindowRaster(Raster):
    """The `values` of one `window` of `grid`, in memory. Reads must lie inside `window`, which may exceed the grid."""

    def __init__(self, grid: Grid, window: Window, values: Floats) -> None:
        super().__init__(grid)
        self._window = window
        self._values = values

    def read(self, window: Window | None = None) -> Floats:
        """Return the values in `window`, which must lie inside the constructor's window."""
        return self._read(window or self.grid.window)

    def _read(self, window: Window) -> Floats:
        return self._values[window.get_slices_in(self._window)]


class BlockRaster(Raster):
    """A raster that is stored as the blocks of its grid."""

    @abstractmethod
    def _read_block(self, index: int, rows: slice) -> Floats | None:
        """Return `rows` of the block at `index`, or None if the block has no data."""

    def _read(self, window: Window) -> Floats:
        values = None
        for block in self.grid.list_overlapping_blocks(window):
            overlap = block.intersect_with(window)
            assert overlap
            rows, columns = overlap.get_slices_in(block)
            block_values = self._read_block(self.grid.get_block_index(block.row, block.column), rows)
            if block_values is None:
                continue
            if overlap == window:
                return block_values[:, columns]
            if values is None:
                values = self._create_nodata_array(window)
            values[overlap.get_slices_in(window)] = block_values[:, columns]
        return self._create_nodata_array(window) if values is None else values


class ScratchFile:
    """A file that threads read and write at byte offsets.

    Without `path` it is a temporary file, which is deleted when the object is garbage collected. With `existing`, the
    file at `path` is opened read-only. It is not memory-mapped, so it never counts towards the resident set size.
    """

    def __init__(self, path: Path | None = None, *, existing: bool = False) -> None:
        if path:
            self._descriptor = os.open(path, os.O_RDONLY if existing else os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
        else:
            with tempfile.TemporaryFile() as file:
                self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def write(self, offset: int, array: np.ndarray) -> None:
        """Write the bytes of `array`, in C order, at `offset`."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        while data.size:
            written = os.pwrite(self._descriptor, data.data, offset)
            data = data[written:]
            offset = offset + written

    def read(self, offset: int, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        """Read an array of `shape` and `dtype` from `offset`."""
        array = np.empty(shape, dtype)
        if array.size and os.preadv(self._descriptor, [array.data], offset) != array.nbytes:
            raise OSError(f"A scratch file is truncated: cannot read {array.nbytes} bytes at offset {offset}.")
        return array

    def is_flag_set(self, offset: int) -> bool:
        """Return True if the byte at `offset` is 1. Bytes that were never written count as 0."""
        return os.pread(self._descriptor, 1, offset) == b"\x01"


class DiskRaster(BlockRaster):
    """A raster stored as uncompressed blocks in a sparse `ScratchFile`, which `path` and `existing` select.

    The file starts with one flag byte per block, which is set if the block has data.
    """

    def __init__(
        self, grid: Grid, path: Path | None = None, dtype: DTypeLike = np.float32, *, existing: bool = False
    ) -> None:
        super().__init__(grid, dtype)
        self._file = ScratchFile(path, existing=existing)

    def write_block(self, block: Window, values: Floats) -> None:
        """Store the `values` of `block`, one of the grid's blocks. Threads may write different blocks at once."""
        index = self.grid.get_block_index(block.row, block.column)
        has_data = not np.isnan(values).all()
        if has_data:
            self._file.write(self._get_block_offset(index), values.astype(self.dtype, copy=False))
        self._file.write(index, np.array([has_data]))

    def is_block_empty(self, block: Window) -> bool:
        return not self._file.is_flag_set(self.grid.get_block_index(block.row, block.column))

    def _read_block(self, index: int, rows: slice) -> Floats | None:
        if not self._file.is_flag_set(index):
            return None
        width = self.grid.blocks[index].width
        offset = self._get_block_offset(index) + rows.start * width * self.dtype.itemsize
        return self._file.read(offset, (rows.stop - rows.start, width), self.dtype)

    def _get_block_offset(self, index: int) -> int:
        return (len(self.grid.blocks) // 4096 + 1) * 4096 + index * BLOCK_SIZE * BLOCK_SIZE * self.dtype.itemsize


def list_data_blocks(raster: Raster, blocks: Sequence[Window] | None = None) -> list[Window]:
    """Return those of `blocks`, by default all the blocks of its grid, in which `raster` may have data."""
    return [block for block in (raster.grid.blocks if blocks is None else blocks) if not raster.is_block_empty(block)]


def is_window_empty(raster: Raster, window: Window) -> bool:
    """Return True if `raster` is known, without reading it, to have no data in `window`."""
    return not list_data_blocks(raster, raster.grid.list_overlapping_blocks(window))


def save(
    raster: Raster, path: Path | None = None, progress: Progress = SILENT, blocks: Sequence[Window] | None = None
) -> DiskRaster:
    """Copy `raster` to a `DiskRaster` in parallel, so that later reads do not compute or decode it again.

    The copy is at `path`, or in a temporary file by default. `progress` receives the fraction of blocks copied. If
    `blocks` is given, the copy has no data in the other blocks.
    """
    saved = DiskRaster(raster.grid, path, raster.dtype)
    run_in_threads(
        lambda block: saved.write_block(block, raster.read(block)), list_data_blocks(raster, blocks), progress
    )
    return saved
