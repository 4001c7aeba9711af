"""The model inputs of every mapped cell, computed once and kept in a scratch file."""

import numpy as np

from headscarp.arrays import Inputs, Integers
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.encoding.sources import FeatureSource
from headscarp.execution.threads import run_in_threads
from headscarp.progress import SILENT, Progress
from headscarp.units.cells import MappedCells


class InputCache:
    """The features that `source` gives for `cells`. With `lazy`, each block is computed when it is first read.

    They are stored in `file`, or in a temporary one by default. Blocks that `file` already has are not computed.
    """

    def __init__(
        self,
        source: FeatureSource,
        cells: MappedCells,
        progress: Progress = SILENT,
        *,
        lazy: bool = False,
        file: CellArrayFile | None = None,
    ) -> None:
        self.source = source
        self.cells = cells
        self._file = file or CellArrayFile(cells)
        if not lazy:
            run_in_threads(self.read_block, cells.block_indices, progress)

    def read_block(self, block: int) -> Inputs:
        """Return the inputs of the mapped cells in `block`, with the shape (features, cells)."""
        if self._file.has_block(block):
            return self._file.read_block(block, self.source.dtype)
        inputs = self.source.read_block(self.cells, block)
        self._file.write_block(block, inputs)
        return inputs

    def read_cells(self, cell_ids: Integers) -> Inputs:
        """Return the inputs of `cell_ids`, with the shape (features, cells).

        Every block that holds one of the cells is read whole, so request many cells in one call.
        """
        inputs = np.empty((len(self.source.feature_names), len(cell_ids)), self.source.dtype)
        for block, positions, ranks in self.cells.group_by_block(cell_ids):
            inputs[:, positions] = self.read_block(block).take(ranks, axis=1)
        return inputs

    def read_cell_groups(self, groups: list[Integers]) -> list[Inputs]:
        """Return the inputs of each array of cell ids in `groups`, reading each block only once."""
        inputs = self.read_cells(np.concatenate(groups))
        boundaries = np.cumsum([len(group) for group in groups[:-1]])
        return [np.ascontiguousarray(group_inputs) for group_inputs in np.split(inputs, boundaries, axis=1)]


class SampledInputCache(InputCache):
    """A lazy cache that also holds the inputs of the cells `sample_ids` in memory.

    Training and scoring read only those cells, so they need no block that this process has not computed. Before any
    cell is read, each block's samples must be filled in, by `gather_samples` or through `get_sample_view`.
    """

    def __init__(
        self, source: FeatureSource, cells: MappedCells, sample_ids: Integers, file: CellArrayFile | None = None
    ) -> None:
        super().__init__(source, cells, lazy=True, file=file)
        self._sample_ids = np.unique(sample_ids)
        self._samples = np.empty((len(source.feature_names), len(self._sample_ids)), source.dtype)

    def read_cells(self, cell_ids: Integers) -> Inputs:
        """Return the inputs of `cell_ids`, from memory if all of them are samples."""
        positions = np.searchsorted(self._sample_ids, cell_ids).clip(max=len(self._sample_ids) - 1)
        if np.array_equal(self._sample_ids[positions], cell_ids):
            return self._samples.take(positions, axis=1)
        return super().read_cells(cell_ids)

    def gather_samples(self, block: int) -> None:
        """Compute the inputs of `block`, and copy those of its samples into memory."""
        ranks = self._sample_ids[self._get_sample_slice(block)] - self.cells.get_id_range(block).start
        self.get_sample_view(block)[:] = self.read_block(block).take(ranks, axis=1)

    def get_sample_view(self, block: int) -> Inputs:
        """Return a writable view of the inputs of the samples in `block`, with the shape (features, samples)."""
        return self._samples[:, self._get_sample_slice(block)]

    def _get_sample_slice(self, block: int) -> slice:
        id_range = self.cells.get_id_range(block)
        return slice(*np.searchsorted(self._sample_ids, [id_range.start, id_range.stop]))
