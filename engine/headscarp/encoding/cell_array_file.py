"""Scratch storage for several values per mapped cell, such as a model's inputs or its members' indices."""

from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from headscarp.grids.rasters import ScratchFile
from headscarp.units.cells import MappedCells


class CellArrayFile:
    """An array with the shape (rows, `cells`), stored by block. All blocks must have the same rows and type.

    The file is temporary unless it has a `path`. With `existing`, the file at `path` is read, and must be complete.
    """

    def __init__(self, cells: MappedCells, path: Path | None = None, *, existing: bool = False) -> None:
        self.cells = cells
        self._file = ScratchFile(path, existing=existing)
        self._bytes_per_cell = path.stat().st_size // cells.count if path else 0
        self._stored_blocks = set(cells.block_indices if existing else ())

    @property
    def is_complete(self) -> bool:
        """Whether every block is stored."""
        return self._stored_blocks.issuperset(self.cells.block_indices)

    def has_block(self, block: int) -> bool:
        """Return True if `block` is stored."""
        return block in self._stored_blocks

    def write_block(self, block: int, values: np.ndarray) -> None:
        """Store the `values` of the mapped cells in `block`. Threads may write different blocks at once."""
        self._bytes_per_cell = len(values) * values.itemsize
        self._file.write(self.cells.get_id_range(block).start * self._bytes_per_cell, values)
        self._stored_blocks.add(block)

    def read_block(self, block: int, dtype: DTypeLike) -> np.ndarray:
        """Return the values of the mapped cells in `block`, which were stored as `dtype`."""
        id_range = self.cells.get_id_range(block)
        shape = self._bytes_per_cell // np.dtype(dtype).itemsize, len(id_range)
        return self._file.read(id_range.start * self._bytes_per_cell, shape, dtype)
