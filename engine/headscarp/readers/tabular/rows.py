"""The cells of a table, as rows of any length that can also be read by column."""

from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np
import pyarrow as pa

from headscarp.arrays import Integers
from headscarp.limits import MAX_FEATURES, check_limit
from headscarp.readers.records import normalize_cell

MAX_HEADER_ROWS = 100
_BATCH_ROWS = 500

TextRows = list[list[str]]


class TableRows:
    """The rows of the file `name`, from an Arrow array of lists of strings."""

    def __init__(self, name: str, rows: pa.Array) -> None:
        _check_row_count(name, len(rows))
        self._rows = rows
        self._offsets = rows.offsets.to_numpy()
        self.widths: Integers = np.diff(self._offsets)

    @classmethod
    def from_rows(cls, name: str, rows: Iterable[Sequence[str]]) -> "TableRows":
        """Collect `rows` in batches, so that their Python objects are never all in memory."""
        row_type = pa.large_list(pa.large_string())
        arrays = [pa.array([], row_type)]
        for index, batch in enumerate(batched(rows, _BATCH_ROWS)):
            _check_row_count(name, index * _BATCH_ROWS)
            arrays.append(pa.array(batch, row_type))
        return cls(name, pa.concat_arrays(arrays))

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def cells(self) -> pa.Array:
        """Every cell's unchanged text, row after row."""
        return self._rows.values

    def find_row_index(self, cell_index: int) -> int:
        """Return the index of the row that holds `cells[cell_index]`."""
        return int(np.searchsorted(self._offsets, cell_index, side="right")) - 1

    def get_rows(self, indices: Integers) -> TextRows:
        """Return the rows at `indices`, with `normalize_cell` applied."""
        return [list(map(normalize_cell, row)) for row in self._rows.take(indices).to_pylist()]

    def get_leading_rows(self) -> TextRows:
        """Return the rows among which the header is sought."""
        return self.get_rows(np.arange(min(len(self), MAX_HEADER_ROWS)))

    def get_column(self, column: int, indices: Integers) -> pa.Array:
        """Return the unchanged text at `column` of the rows at `indices`. It is empty where a row is too short."""
        cell_indices = pa.array(self._offsets[indices] + column, mask=self.widths[indices] <= column)
        return self.cells.take(cell_indices).fill_null("")


def _check_row_count(name: str, row_count: int) -> None:
    check_limit(row_count - MAX_HEADER_ROWS, MAX_FEATURES, f"or more rows in “{name}”", "Split the table.")
