"""Training of a forest on bootstrap samples, with each tree scored on its out-of-bag cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Inputs, Integers, Mask
from headscarp.encoding.columns import Encoding
from headscarp.execution.threads import map_in_threads
from headscarp.models.forest.traversal import count_tree_votes
from headscarp.models.forest.tree_builder import TreeBuilder, draw_random_integer
from headscarp.models.forest.trees import RankTable, TreeArrays
from headscarp.progress import SILENT, Progress

_MAX_CURVE_POINTS = 100
_CELLS_PER_TASK = 100_000


@dataclass(frozen=True)
class BaggingResult:
    """A trained forest and its out-of-bag error curve."""

    trees: TreeArrays
    """The trees. Their thresholds are ranks if the inputs are bin codes."""
    out_of_bag_errors: dict[int, float]
    """The out-of-bag error of the first n trees, for up to 100 values of n."""


class BaggingTrainer:
    """Trains forests on `inputs`, which has shape (factors, cells), and `labels`.

    Each tree draws `bootstrap_size` cells with replacement, and is scored on those of the indices `scored_cells` that
    it did not draw. The labels have equal weight: both are equally likely to be drawn, and the out-of-bag error is the
    mean of their two error rates.
    """

    def __init__(
        self, encoding: Encoding, inputs: Inputs, labels: Mask, scored_cells: Integers, bootstrap_size: int
    ) -> None:
        self.bootstrap_size = bootstrap_size
        self._scored_cells = scored_cells
        self._has_coded_inputs = encoding.ratios is not None
        if encoding.ratios is None:
            rank_table = RankTable.from_values(inputs)
            self.tree_builder = TreeBuilder(rank_table, rank_table.ranks, labels, encoding.sizes > 0)
            self._scored_values = np.ascontiguousarray(inputs[:, scored_cells], np.float32)
        else:
            rank_table = RankTable.from_values(encoding.ratios)
            is_categorical = np.zeros(len(inputs), bool)
            self.tree_builder = TreeBuilder(rank_table, rank_table.rank_codes(inputs), labels, is_categorical)
            self._scored_values = encoding.columns(inputs[:, scored_cells])
        self._cells_by_label = np.argsort(labels, kind="stable").astype(np.uint32)
        self._label_offsets = np.array([0, np.count_nonzero(~labels), len(labels)], np.uint64)

    def fit_forest(
        self,
        tree_count: int,
        factors_per_split: int,
        seed: int,
        progress: Progress = SILENT,
        prebuilt_trees: Sequence[TreeArrays] = (),
    ) -> BaggingResult:
        """Build and score `tree_count` trees that try `factors_per_split` factors at each node. This uses all cores.

        A tree depends only on `seed` and its own index, so the order of execution does not affect the result. If there
        are `prebuilt_trees`, they are only scored, and each must have been built on its `draw_bootstrap_sample`.
        """

        def fit_trees(tree_indices: range) -> list[tuple[TreeArrays, Integers]]:
            return [self._fit_tree(factors_per_split, seed, index, prebuilt_trees) for index in tree_indices]

        trees_per_task = max(1, _CELLS_PER_TASK // max(self.bootstrap_size, 2000))
        tasks = [
            range(start, min(start + trees_per_task, tree_count)) for start in range(0, tree_count, trees_per_task)
        ]
        trees_per_curve_point = -(-tree_count // _MAX_CURVE_POINTS)
        trees, errors = [], {}
        vote_margins = np.zeros(len(self._scored_cells), np.int32)
        has_votes = np.zeros(len(self._scored_cells), bool)
        for tree, votes in chain.from_iterable(map_in_threads(fit_trees, tasks, progress)):
            trees.append(tree)
            vote_margins += votes
            has_votes |= votes != 0
            if len(trees) % trees_per_curve_point == 0 or len(trees) == tree_count:
                labels = self.tree_builder.labels[self._scored_cells[has_votes]]
                errors[len(trees)] = _compute_balanced_error(vote_margins[has_votes], labels)
        return BaggingResult(TreeArrays.concatenate_trees(trees), errors)

    def draw_bootstrap_sample(self, seed: int, tree_index: int) -> tuple[Integers, np.uint64]:
        """Return how often tree `tree_index` of the forest with `seed` draws each cell, and the seed of its splits."""
        sample_seed, tree_seed = np.random.SeedSequence([seed, tree_index]).generate_state(2, np.uint64)
        draw_counts = np.zeros(len(self.tree_builder.labels), np.uint32)
        _draw_balanced_cells(self._cells_by_label, self._label_offsets, self.bootstrap_size, sample_seed, draw_counts)
        return draw_counts, tree_seed

    def _fit_tree(
        self, factors_per_split: int, seed: int, tree_index: int, prebuilt_trees: Sequence[TreeArrays]
    ) -> tuple[TreeArrays, Integers]:
        """Return a tree and its vote in each scored cell: 1 for a landslide, -1 against, or 0 if it drew the cell."""
        builder = self.tree_builder
        draw_counts, tree_seed = self.draw_bootstrap_sample(seed, tree_index)
        if prebuilt_trees:
            tree = prebuilt_trees[tree_index]
        else:
            tree = builder.build_tree(draw_counts, factors_per_split, tree_seed)

        out_of_bag, out_of_bag_values = _select_out_of_bag(draw_counts, self._scored_cells, self._scored_values)
        votes = np.zeros(len(self._scored_cells), np.int8)
        votes.put(out_of_bag, 2 * count_tree_votes(tree, out_of_bag_values, builder.is_categorical) - 1)
        if self._has_coded_inputs:
            tree = builder.rank_table.rank_thresholds(tree)
        return tree, votes


@njit(cache=True, nogil=True)
def _draw_balanced_cells(
    cells_by_label: Any, label_offsets: Any, sample_size: int, rng_state: Any, draw_counts: Any
) -> None:
    """Add `sample_size` draws to `draw_counts`. Each draw picks a label at random, and then a cell with that label."""
    for _ in range(sample_size):
        rng_state, label = draw_random_integer(rng_state, np.uint64(2))
        rng_state, index = draw_random_integer(rng_state, label_offsets[label + np.uint64(1)] - label_offsets[label])
        draw_counts[cells_by_label[label_offsets[label] + index]] += 1


@njit(cache=True, nogil=True)
def _select_out_of_bag(draw_counts: Any, scored_cells: Any, scored_values: Any) -> tuple[Any, Any]:
    """Return the positions in `scored_cells` of the cells that were not drawn, and their columns of `scored_values`."""
    positions = np.empty(len(scored_cells), np.uint32)
    count = 0
    for position in range(len(scored_cells)):
        positions[count] = position
        count += draw_counts[scored_cells[position]] == 0
    values = np.empty((len(scored_values), count), np.float32)
    for factor in range(len(scored_values)):
        for index in range(count):
            values[factor, index] = scored_values[factor, positions[index]]
    return positions[:count], values


def _compute_balanced_error(vote_margins: Integers, labels: Mask) -> float:
    """Return the mean of the two labels' error rates, or NaN if a label is absent. A tie counts as half an error."""
    if labels.all() or not labels.any():
        return np.nan
    predictions = np.sign(vote_margins)
    return float(0.5 + (predictions[~labels].mean() - predictions[labels].mean()) / 4)
