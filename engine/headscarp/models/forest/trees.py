"""Decision trees as flat arrays, and the table that replaces each factor's values with their ranks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Inputs, Integers, NamedArrays

NEGATIVE_LEAF = -2
"""The value in `TreeArrays.factors` of a leaf that votes against a landslide."""
POSITIVE_LEAF = -1
"""The value in `TreeArrays.factors` of a leaf that votes for a landslide."""


@dataclass(frozen=True)
class TreeArrays:
    """One or more binary trees, stored one after another in preorder.

    Each node is followed by its left subtree and then by its right subtree, so nodes need no child pointers. A cell
    goes right if its value is above the node's threshold or, for a categorical factor, equal to it.
    """

    factors: Integers
    """For every node, the index of the factor that it tests, or `NEGATIVE_LEAF` or `POSITIVE_LEAF`."""
    thresholds: np.ndarray
    """For the internal nodes only, the threshold as a float32 value or as a rank."""
    sizes: Integers
    """The number of nodes in each tree."""

    @classmethod
    def concatenate_trees(cls, forests: Sequence["TreeArrays"]) -> "TreeArrays":
        """Return the trees of all `forests`, in order, as one forest."""
        return cls(
            np.concatenate([forest.factors for forest in forests]),
            np.concatenate([forest.thresholds for forest in forests]),
            np.concatenate([forest.sizes for forest in forests]),
        )

    @classmethod
    def from_scikit_learn(cls, tree: Any) -> "TreeArrays":
        """Convert `tree`, a `DecisionTreeClassifier` that was built depth first on the classes 0 and 1."""
        nodes = tree.tree_
        is_internal = nodes.children_left >= 0
        votes = np.where(nodes.value[:, 0, 1] > nodes.value[:, 0, 0], POSITIVE_LEAF, NEGATIVE_LEAF)
        factors = np.where(is_internal, nodes.feature, votes).astype(get_factor_dtype(nodes.n_features))
        return cls(factors, round_down_to_float32(nodes.threshold[is_internal]), np.array([len(is_internal)]))

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> "TreeArrays":
        """Restore the trees from the `arrays` that `to_arrays` returned."""
        return cls(arrays["factors"], arrays["thresholds"], arrays["sizes"])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays under the keys that saved models use."""
        return {"factors": self.factors, "thresholds": self.thresholds, "sizes": self.sizes}


def get_factor_dtype(factor_count: int) -> type[np.signedinteger[Any]]:
    """Return the dtype of `TreeArrays.factors` for a forest on `factor_count` factors."""
    return np.int8 if factor_count <= 128 else np.int16


def round_down_to_float32(thresholds: Floats) -> Floats:
    """Round `thresholds` down to float32, which leaves every float32 value on the same side of each threshold."""
    rounded = thresholds.astype(np.float32)
    rounded_up_indices = np.flatnonzero(rounded > thresholds)
    rounded[rounded_up_indices] = np.nextafter(rounded[rounded_up_indices], np.float32(-np.inf))
    return rounded


@dataclass(frozen=True)
class RankTable:
    """The sorted distinct values of each factor. A value's *rank* is its index among them.

    Trees only compare values, so they can be trained and evaluated on ranks, which are small integers.
    """

    values: Floats
    """The distinct float32 values of each factor in increasing order, concatenated over the factors."""
    factor_offsets: Integers
    """The index in `values` at which each factor starts, followed by the length of `values`."""
    ranks: Integers
    """The rank of each value that the table was built from, with shape (factors, values)."""

    @classmethod
    def from_values(cls, rows: Iterable[Floats]) -> "RankTable":
        """Build the table from `rows`, which has one array of values for each factor, all of the same length."""
        distinct_values, ranks = [], []
        for row in rows:
            row_values, row_ranks = np.unique(np.asarray(row, np.float32), return_inverse=True)
            distinct_values.append(row_values)
            ranks.append(row_ranks.astype(np.uint8 if len(row) <= 256 else np.uint32))
        return cls(np.concatenate(distinct_values), np.cumsum([0, *map(len, distinct_values)]), np.stack(ranks))

    @property
    def max_rank_count(self) -> int:
        """The largest number of distinct values that any factor has."""
        return int(np.diff(self.factor_offsets).max())

    def rank_codes(self, codes: Inputs) -> Bytes:
        """Return the ranks of `codes`, which has shape (factors, cells), for a table built from `Encoding.ratios`."""
        ranks = np.empty(codes.shape, np.uint8)
        for table, row_codes, row_ranks in zip(self.ranks, codes, ranks, strict=True):
            _look_up_ranks(table, np.ascontiguousarray(row_codes, np.uint8), row_ranks)
        return ranks

    def rank_thresholds(self, trees: TreeArrays) -> TreeArrays:
        """Return `trees` with each threshold replaced by the highest rank that goes left."""
        ranks = np.empty(len(trees.thresholds), self.ranks.dtype)
        split_factors = trees.factors.compress(trees.factors >= 0)
        _compute_threshold_ranks(split_factors, trees.thresholds, self.values, self.factor_offsets, ranks)
        return replace(trees, thresholds=ranks)


@njit(cache=True, nogil=True)
def _look_up_ranks(table: Any, codes: Any, ranks: Any) -> None:
    for cell in range(len(codes)):
        ranks[cell] = table[codes[cell]]


@njit(cache=True, nogil=True)
def _compute_threshold_ranks(factors: Any, thresholds: Any, values: Any, factor_offsets: Any, ranks: Any) -> None:
    for node in range(len(factors)):
        rank = 0
        for index in range(factor_offsets[factors[node]] + 1, factor_offsets[factors[node] + 1]):
            rank += values[np.uint64(index)] <= thresholds[node]
        ranks[node] = rank
