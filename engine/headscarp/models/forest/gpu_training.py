"""Forest training in torch, which builds a batch of trees together, one level at a time.

It uses the bootstrap samples of `bagging`, and the splitting rules and packed weights of `tree_builder`. At each level,
one sort groups the samples into bins by node, factor and rank, and one cumulative sum gives the weight to the left of
every split. The sums are of integers and the gains are computed element by element, so every device finds the same
splits.

The CPU draws a node's factors from one random sequence that it consumes depth first, which no other order of building
can reproduce. Here they come from a hash of the tree's seed and the path to the node. The trees therefore differ from
the CPU's, but depend on neither the device nor the batch size.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Integers
from headscarp.gpu.batching import BATCH_BYTES, AdaptiveBatcher, copy_to_device
from headscarp.gpu.fallback import GpuVerificationError
from headscarp.models.forest.bagging import BaggingResult, BaggingTrainer
from headscarp.models.forest.tree_builder import TreeBuilder
from headscarp.models.forest.trees import (
    NEGATIVE_LEAF,
    POSITIVE_LEAF,
    TreeArrays,
    get_factor_dtype,
    round_down_to_float32,
)
from headscarp.progress import Progress

# These extract the two halves of a packed weight.
_HIGH_SHIFT, _LOW_MASK = 32, 2**32 - 1
# A batch of any size costs thousands of kernel launches, and no other work uses the GPU during training.
_TRAINING_BATCH_BYTES = 4 * BATCH_BYTES


class _NodeSamples(NamedTuple):
    """The cells in the nodes of one level. A cell occurs once for each tree that drew it and has not reached a leaf."""

    nodes: Tensor
    cells: Tensor
    weights: Tensor
    """The packed weights: the cell's draw count in the low half and, for a landslide cell, in the high half too."""


class _NodeSplits(NamedTuple):
    """The best split of each internal node of one level."""

    factors: Tensor
    split_ranks: Tensor
    """The highest rank that goes left or, for a categorical factor, the class that goes right."""
    next_ranks: Tensor
    """The next rank that occurs in the node. The threshold lies midway between the two."""


class _Level(NamedTuple):
    """The nodes at one depth, in all the trees of a batch."""

    leaf_votes: Tensor
    """For each node, `POSITIVE_LEAF` or `NEGATIVE_LEAF` as it would vote if it were a leaf."""
    internal_nodes: Tensor
    """The indices of the nodes that were split. The next level consists of their children, in pairs."""
    splits: _NodeSplits


def fit_forest_on_gpu(
    trainer: BaggingTrainer, tree_count: int, factors_per_split: int, seed: int, progress: Progress, device: str
) -> BaggingResult:
    """Do the work of `trainer.fit_forest`, with the trees built on `device` and then scored on the CPU.

    The last tree is built again by torch on the CPU, and `GpuVerificationError` is raised if the two differ.
    """
    device_builder = LevelwiseTreeBuilder(trainer.tree_builder, device)
    build_progress = progress.begin_stage(0, 0.7)
    trees: list[TreeArrays] = []

    def build_batch(builder: LevelwiseTreeBuilder, batch: slice) -> list[TreeArrays]:
        samples = [trainer.draw_bootstrap_sample(seed, index) for index in range(tree_count)[batch]]
        return builder.build_trees(samples, factors_per_split, lambda: build_progress.report(len(trees) / tree_count))

    factor_count, cell_count = trainer.tree_builder.ranks.shape
    bytes_per_draw = 100 + 10 * factor_count + 60 * min(factors_per_split, factor_count)
    bytes_per_tree = 4 * cell_count + trainer.bootstrap_size * bytes_per_draw
    batcher = AdaptiveBatcher(_TRAINING_BATCH_BYTES // bytes_per_tree)
    for batch_trees in batcher.map_batches(partial(build_batch, device_builder), tree_count):
        trees += batch_trees

    (expected,) = build_batch(LevelwiseTreeBuilder(trainer.tree_builder, "cpu"), slice(-1, None))
    if not all(map(np.array_equal, trees[-1].to_arrays().values(), expected.to_arrays().values())):
        raise GpuVerificationError("it grew another tree than the CPU did")
    return trainer.fit_forest(tree_count, factors_per_split, seed, progress.begin_stage(0.7, 1), trees)


class LevelwiseTreeBuilder:
    """Builds batches of trees on `device`, from the training cells of `cpu_builder`."""

    def __init__(self, cpu_builder: TreeBuilder, device: str) -> None:
        self._cpu_builder = cpu_builder
        self._device = device
        self._ranks = copy_to_device(np.ascontiguousarray(cpu_builder.ranks.T, np.int32), device)
        self._is_categorical = copy_to_device(cpu_builder.is_categorical, device)
        self._unit_weights = copy_to_device(1 + (cpu_builder.labels.astype(np.int64) << _HIGH_SHIFT), device)
        self._bin_count = cpu_builder.rank_table.max_rank_count

    def build_trees(
        self,
        bootstrap_samples: Sequence[tuple[Integers, np.uint64]],
        factors_per_split: int,
        check_cancelled: Callable[[], None],
    ) -> list[TreeArrays]:
        """Build a tree for each of `bootstrap_samples`, which are pairs of the cells' draw counts and a seed.

        Each node tries `factors_per_split` factors. `check_cancelled` is called before each level.
        """
        draw_counts = copy_to_device(np.array([counts for counts, _ in bootstrap_samples], np.int32), self._device)
        seeds = np.array([seed for _, seed in bootstrap_samples], np.uint64)
        node_seeds = copy_to_device(seeds.view(np.int64), self._device)
        nodes, cells = draw_counts.nonzero().unbind(1)
        samples = _NodeSamples(nodes, cells, draw_counts[nodes, cells] * self._unit_weights[cells])
        levels = []
        while len(node_seeds):
            check_cancelled()
            level, samples = self._split_level(samples, node_seeds, factors_per_split)
            levels.append(level)
            # A node's hashes -2 and -1 seed its children, and its positive hashes order its factors.
            node_seeds = _compute_hashes(node_seeds[level.internal_nodes], -2, 0).flatten()
        return self._assemble_trees(levels)

    def _split_level(
        self, samples: _NodeSamples, node_seeds: Tensor, factors_per_split: int
    ) -> tuple[_Level, _NodeSamples]:
        """Split every node that is impure and has a varying factor. Return the level and the samples of the next."""
        nodes, cells, weights = samples
        node_count = len(node_seeds)
        node_weights = _sum_by_group(nodes, weights, node_count)
        landslide_weights, total_weights = node_weights >> _HIGH_SHIFT, node_weights & _LOW_MASK
        # The scatter keeps an arbitrary cell of each node. A factor varies if any other cell differs from that one.
        reference_cells = torch.empty_like(node_seeds).scatter_(0, nodes, cells)
        is_varying = (
            _sum_by_group(nodes, (self._ranks[cells] != self._ranks[reference_cells[nodes]]).int(), node_count) > 0
        )
        is_internal = (landslide_weights > 0) & (landslide_weights < total_weights) & is_varying.any(1)
        internal_nodes = is_internal.nonzero()[:, 0]

        # Drop the samples in leaves, and renumber the remaining nodes from 0.
        active = is_internal[nodes].nonzero()[:, 0]
        samples = _NodeSamples((is_internal.cumsum(0) - 1)[nodes[active]], cells[active], weights[active])
        nodes, cells, weights = samples

        factor_count = is_varying.shape[1]
        factor_order = _compute_hashes(node_seeds[internal_nodes], 1, factor_count + 1).argsort(dim=1, stable=True)
        # The first varying factor takes the first slot. That slot either holds it already or holds a constant factor.
        first_varying = is_varying[internal_nodes].gather(1, factor_order).int().argmax(1, keepdim=True)
        candidate_factors = torch.cat([factor_order.gather(1, first_varying), factor_order[:, 1:factors_per_split]], 1)
        splits = self._find_best_splits(samples, node_weights[internal_nodes], candidate_factors)

        factors, split_ranks = splits.factors[nodes], splits.split_ranks[nodes]
        ranks = self._ranks[cells, factors]
        is_right = torch.where(self._is_categorical[factors], ranks == split_ranks, ranks > split_ranks)
        leaf_votes = torch.where(2 * landslide_weights > total_weights, POSITIVE_LEAF, NEGATIVE_LEAF)
        return _Level(leaf_votes, internal_nodes, splits), _NodeSamples(2 * nodes + is_right, cells, weights)

    def _find_best_splits(self, samples: _NodeSamples, node_weights: Tensor, candidate_factors: Tensor) -> _NodeSplits:
        """Return each node's best split among its `candidate_factors`, of which at least one must vary.

        `candidate_factors` has shape (nodes, slots). Each pair of a node and a slot has its own histogram by rank.
        """
        node_count, slot_count = candidate_factors.shape
        histogram_ids = samples.nodes[:, None] * slot_count + torch.arange(slot_count, device=candidate_factors.device)
        keys = histogram_ids * self._bin_count + self._ranks[samples.cells[:, None], candidate_factors[samples.nodes]]
        bin_keys, bin_indices = keys.flatten().unique(return_inverse=True)  # type: ignore[no-untyped-call]
        bin_weights = _sum_by_group(
            bin_indices, samples.weights[:, None].expand(-1, slot_count).flatten(), len(bin_keys)
        )

        # From here on, each tensor has one element for each occupied bin, which is a candidate split.
        histograms, ranks = bin_keys // self._bin_count, bin_keys % self._bin_count
        nodes = histograms // slot_count
        factors = candidate_factors.flatten()[histograms]
        parent_weights = node_weights[nodes]
        # Every histogram of a node sums to the node's weight, which gives the cumulative sum at the histogram's start.
        start_weights = (node_weights.cumsum(0) - node_weights)[nodes] * slot_count
        start_weights += parent_weights * (histograms % slot_count)
        side_weights = torch.where(self._is_categorical[factors], bin_weights, bin_weights.cumsum(0) - start_weights)
        side_totals, parent_totals = side_weights & _LOW_MASK, parent_weights & _LOW_MASK
        excess = (
            (side_weights >> _HIGH_SHIFT) * parent_totals - (parent_weights >> _HIGH_SHIFT) * side_totals
        ).double()
        gains = torch.where(
            side_totals < parent_totals, excess * excess / (side_totals * (parent_totals - side_totals)).double(), -1
        )

        # A tie goes to the node's first bin with the best gain.
        last_bin = len(gains) - 1
        best_gains = gains.new_full((node_count,), -1).scatter_reduce_(0, nodes, gains, "amax")
        tied_bins = torch.where(gains == best_gains[nodes], torch.arange(len(gains), device=gains.device), last_bin)
        best_bins = tied_bins.new_full((node_count,), last_bin).scatter_reduce_(0, nodes, tied_bins, "amin")
        return _NodeSplits(factors[best_bins], ranks[best_bins], ranks.roll(-1)[best_bins])

    def _assemble_trees(self, levels: Sequence[_Level]) -> list[TreeArrays]:
        """Reorder the nodes of `levels` into preorder, and return them as one `TreeArrays` for each tree."""
        # From the leaves up, compute the size of each node's subtree. The level below the last is empty.
        subtree_sizes = [levels[-1].internal_nodes]
        for level in levels[::-1]:
            descendant_counts = subtree_sizes[0].view(-1, 2).sum(1)
            sizes = torch.ones_like(level.leaf_votes).index_add_(0, level.internal_nodes, descendant_counts)
            subtree_sizes.insert(0, sizes)

        # From the roots down, compute each node's position in preorder and write the node there.
        tree_sizes = subtree_sizes[0]
        positions = tree_sizes.cumsum(0) - tree_sizes
        node_table = tree_sizes.new_zeros(3, int(tree_sizes.sum()))
        for level, child_sizes in zip(levels, subtree_sizes[1:], strict=True):
            node_table[0, positions] = level.leaf_votes
            parent_positions = positions[level.internal_nodes]
            node_table[:, parent_positions] = torch.stack(list(level.splits))
            positions = torch.stack([parent_positions + 1, parent_positions + 1 + child_sizes[::2]], 1).flatten()
        tree_tables = np.split(node_table.int().cpu().numpy(), tree_sizes.cumsum(0).cpu().numpy()[:-1], axis=1)
        return list(map(self._convert_tree, tree_tables))

    def _convert_tree(self, node_table: Integers) -> TreeArrays:
        """Convert `node_table`, whose rows are the fields of `_NodeSplits`, to a tree with values as thresholds."""
        rank_table = self._cpu_builder.rank_table
        is_categorical = self._cpu_builder.is_categorical
        factors, split_ranks, next_ranks = node_table[:, node_table[0] >= 0]
        upper_ranks = np.where(is_categorical[factors], split_ranks, next_ranks)
        adjacent_values = rank_table.values[rank_table.factor_offsets[factors] + np.stack([split_ranks, upper_ranks])]
        thresholds = round_down_to_float32(adjacent_values.mean(axis=0, dtype=float))
        node_factors = node_table[0].astype(get_factor_dtype(len(is_categorical)))
        return TreeArrays(node_factors, thresholds, np.array([node_table.shape[1]]))


def _sum_by_group(group_indices: Tensor, values: Tensor, group_count: int) -> Tensor:
    return values.new_zeros(group_count, *values.shape[1:]).index_add_(0, group_indices, values)


def _compute_hashes(seeds: Tensor, start: int, stop: int) -> Tensor:
    """Return outputs `start` to `stop - 1` of SplitMix64 (Steele, Lea and Flood 2014) for each of `seeds`.

    The arithmetic is on int64, so the constants are negative and each right shift is masked to make it a logical one.
    """
    hashes = seeds[:, None] + torch.arange(start, stop, device=seeds.device) * (0x9E3779B97F4A7C15 - 2**64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1)):
        hashes = (hashes ^ (hashes >> shift) & (2 ** (64 - shift) - 1)) * multiplier
    return hashes
