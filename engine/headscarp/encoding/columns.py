"""Expansion of a model's compact inputs into the numeric columns that it learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats, Inputs, Integers


@dataclass(frozen=True)
class Encoding:
    """The mapping from inputs, which have one row per factor, to columns.

    If `ratios` is set, every input is a bin code, and each factor becomes one column of frequency ratios. Otherwise a
    continuous factor's input is its raw value, which is one column, and any other factor's input is its code, which
    becomes a one-hot column for each class.
    """

    sizes: Integers
    """The number of codes of each factor, or 0 if the factor's input is a raw value."""
    ratios: Floats | None = None
    """The float32 value of each code, with shape (factors, 256). Codes that a factor does not use have the value 1."""

    @classmethod
    def from_ratios(cls, tables: Sequence[Floats]) -> "Encoding":
        """Create an encoding from `tables`, which has one array for each factor, indexed by code."""
        ratios = np.ones((len(tables), 256), np.float32)
        for row, table in zip(ratios, tables, strict=True):
            row[: len(table)] = table
        return cls(np.array([len(table) for table in tables]), ratios)

    @property
    def ratio_tables(self) -> list[Floats]:
        """Each factor's ratios, indexed by code and without the unused codes."""
        assert self.ratios is not None
        return [row[:size] for row, size in zip(self.ratios, self.sizes, strict=True)]

    @property
    def column_factor_indices(self) -> Integers:
        """For each column, the index of the factor that it comes from."""
        return np.repeat(np.arange(len(self.sizes)), np.maximum(self.sizes, 1) if self.ratios is None else 1)

    @property
    def first_column_indices(self) -> Integers:
        """For each factor, the index of its first column."""
        return np.searchsorted(self.column_factor_indices, np.arange(len(self.sizes)))

    def columns(self, inputs: Inputs) -> Floats:
        """Expand `inputs` of shape (factors, cells) into a float32 array of shape (columns, cells)."""
        if self.ratios is not None:
            return np.stack([table.take(codes) for table, codes in zip(self.ratios, inputs, strict=True)])
        return np.concatenate(
            [
                row == np.arange(size)[:, None] if size else row[None]
                for row, size in zip(inputs, self.sizes, strict=True)
            ],
            dtype=np.float32,
        )

    def sum_by_factor(self, terms: Floats) -> Floats:
        """Sum `terms` of shape (columns, cells) over each factor's columns, into shape (factors, cells)."""
        return np.add.reduceat(terms, self.first_column_indices)
