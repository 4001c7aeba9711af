"""Columns of text that are held as Arrow arrays, so that a million records need no Python object for each cell."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from headscarp.arrays import Integers, Mask
from headscarp.features import TextArray


class TextTable(Mapping[str, TextArray]):
    """Named columns of strings without nulls. Indexing by name converts one column to a NumPy array."""

    def __init__(self, columns: Mapping[str, pa.Array | pa.ChunkedArray | TextArray | Sequence[str]]) -> None:
        source = columns.arrays if isinstance(columns, TextTable) else columns
        self.arrays: dict[str, pa.Array] = {name: to_text_array(column) for name, column in source.items()}

    def __getitem__(self, name: str) -> TextArray:
        return self.arrays[name].to_numpy(zero_copy_only=False)

    def __contains__(self, name: object) -> bool:
        return name in self.arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def select_rows(self, selection: Mask | Integers) -> "TextTable":
        """Return the rows that `selection`, a mask or an array of indices, selects."""
        indices = np.flatnonzero(selection) if selection.dtype == bool else selection
        return TextTable({name: array.take(indices) for name, array in self.arrays.items()})


def to_text_array(column: pa.Array | pa.ChunkedArray | TextArray | Sequence[str]) -> pa.Array:
    """Return `column` as one contiguous Arrow array of strings, without a copy if it already is one."""
    if isinstance(column, pa.ChunkedArray):
        return column.cast(pa.large_string()).combine_chunks()
    return column.cast(pa.large_string()) if isinstance(column, pa.Array) else pa.array(column, pa.large_string())


def encode_texts(texts: pa.Array) -> tuple[list[str], Integers]:
    """Return the distinct values of `texts` in order of appearance, and each text's index among them."""
    encoded = texts.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
