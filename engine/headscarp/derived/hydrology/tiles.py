"""The tiles in which a large DEM is routed, and the arrays on disk that hold the state between them."""

import threading
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from headscarp.grids.grid import Window
from headscarp.grids.rasters import ScratchFile

# The file holds vertical strips of this many columns, so that a window is a few contiguous ranges of bytes.
_STRIP_WIDTH = 128


def split_into_tiles(extent: Window, tile_size: int) -> list[Window]:
    """Return the windows of at most `tile_size` cells a side that cover `extent`, in row-major order."""
    row_stop, column_stop = extent.row + extent.height, extent.column + extent.width
    return [
        Window(row, column, min(tile_size, row_stop - row), min(tile_size, column_stop - column))
        for row in range(extent.row, row_stop, tile_size)
        for column in range(extent.column, column_stop, tile_size)
    ]


def get_shared_window(tile: Window) -> Window:
    """Return `tile` with one more row and column. Any two adjacent cells lie in the shared window of some tile."""
    return Window(tile.row, tile.column, tile.height + 1, tile.width + 1)


class Tiling:
    """The tiles of at most `tile_size` cells a side that cover `extent`, whose origin must be (0, 0)."""

    def __init__(self, extent: Window, tile_size: int) -> None:
        self.tile_size = tile_size
        self.tiles = split_into_tiles(extent, tile_size)
        self._extent = extent

    def get_tile(self, tile_row: int, tile_column: int) -> Window:
        """Return the tile at `tile_row` and `tile_column`, which count tiles."""
        return self.tiles[tile_row * -(-self._extent.width // self.tile_size) + tile_column]

    def list_overlapping_tiles(self, window: Window) -> list[Window]:
        """Return the tiles that have a cell in `window`, which must overlap the extent."""
        overlap = window.intersect_with(self._extent)
        assert overlap
        rows, columns = (
            range(start // self.tile_size, (stop - 1) // self.tile_size + 1) for start, stop in overlap.ranges
        )
        return [self.get_tile(row, column) for row in rows for column in columns]

    def list_neighbors(self, tile: Window) -> list[Window]:
        """Return the tiles that touch `tile` at an edge or a corner."""
        return [other for other in self.list_overlapping_tiles(tile.with_padding(1)) if other != tile]


class ScratchArray:
    """A two-dimensional array over `extent` in a temporary file, which is read and written by window.

    Cells that were never written, and those outside `extent`, read as `fill_value`. Writes outside are ignored. Threads
    may write at once.
    """

    def __init__(self, extent: Window, dtype: DTypeLike, fill_value: float) -> None:
        self.extent = extent
        self._dtype = np.dtype(dtype)
        # Values are stored XORed with these bits, so that the holes of the sparse file read as `fill_value`.
        self._fill_bits = np.array(fill_value, dtype).view(f"u{self._dtype.itemsize}")
        self._file = ScratchFile()
        file_size = extent.height * (extent.width + _STRIP_WIDTH) * self._dtype.itemsize
        self._file.write(file_size, np.zeros(1, np.uint8))
        self._write_lock = threading.Lock()

    def read(self, window: Window) -> np.ndarray:
        """Return a new array with the values in `window`."""
        bits = np.zeros(window.shape, self._fill_bits.dtype)
        for offset, strip, overlap in self._split_into_strips(window):
            strip_bits = self._file.read(offset, strip.shape, bits.dtype)
            bits[overlap.get_slices_in(window)] = strip_bits[overlap.get_slices_in(strip)]
        bits ^= self._fill_bits
        return bits.view(self._dtype)

    def write(self, window: Window, values: np.ndarray) -> None:
        """Store `values`, which have the shape of `window`."""
        bits = values.astype(self._dtype, copy=False).view(self._fill_bits.dtype)
        for offset, strip, overlap in self._split_into_strips(window):
            overlap_bits = bits[overlap.get_slices_in(window)] ^ self._fill_bits
            with self._write_lock:
                strip_bits = overlap_bits
                if overlap != strip:
                    strip_bits = self._file.read(offset, strip.shape, bits.dtype)
                    strip_bits[overlap.get_slices_in(strip)] = overlap_bits
                self._file.write(offset, strip_bits)

    def _split_into_strips(self, window: Window) -> Iterator[tuple[int, Window, Window]]:
        """Yield the byte offset and the window of the rows that `window` meets in each strip, and their overlap."""
        if not (inside := window.intersect_with(self.extent)):
            return
        first_column = inside.column - self.extent.column
        for index in range(first_column // _STRIP_WIDTH, (first_column + inside.width - 1) // _STRIP_WIDTH + 1):
            strip = Window(inside.row, self.extent.column + index * _STRIP_WIDTH, inside.height, _STRIP_WIDTH)
            overlap = strip.intersect_with(inside)
            assert overlap
            row_index = index * self.extent.height + inside.row - self.extent.row
            yield row_index * _STRIP_WIDTH * self._dtype.itemsize, strip, overlap
