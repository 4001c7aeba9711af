"""Forest prediction in torch, which moves every cell down every tree at once, one level in each step.

All leaves are represented by two nodes that are their own children: node 0 votes against a landslide, and node 1 votes
for one. Every few steps, the (tree, cell) pairs that have reached a leaf are counted and removed, so the cost is
proportional to the mean depth of the trees and not to the maximum.
"""

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Integers
from headscarp.encoding.columns import Encoding
from headscarp.gpu.batching import copy_to_device
from headscarp.models.forest.trees import POSITIVE_LEAF, RankTable, TreeArrays

_LEAF_NODE_COUNT = 2
_POSITIVE_NODE = 1
_STEPS_PER_COMPACTION = 4


class ForestGpuProgram:
    """The `GpuProgram` of a forest with `trees` and `encoding`. Its index equals the CPU's exactly."""

    def __init__(self, trees: TreeArrays, encoding: Encoding, device: str) -> None:
        roots, children = _link_nodes(trees)
        tree_count = len(roots)
        factors = np.pad(trees.factors[trees.factors >= 0], (_LEAF_NODE_COUNT, 0))
        self._roots = copy_to_device(roots, device, torch.int32)
        self._children = copy_to_device(children.ravel(), device, torch.int32)
        self._factors = copy_to_device(factors, device, torch.int32)
        self._thresholds = copy_to_device(np.pad(trees.thresholds, (_LEAF_NODE_COUNT, 0)), device)
        self._code_ranks = (
            None if encoding.ratios is None else copy_to_device(RankTable.from_values(encoding.ratios).ranks, device)
        )
        has_categorical_factors = encoding.ratios is None and encoding.sizes.any()
        self._is_categorical = copy_to_device(encoding.sizes[factors] > 0, device) if has_categorical_factors else None
        # A GPU divides by a scalar through its reciprocal, which rounds differently, so the quotients are tabulated.
        vote_fractions = np.arange(tree_count + 1, dtype=np.float32) / np.float32(tree_count)
        self._vote_fractions = copy_to_device(vote_fractions, device)
        self.bytes_per_cell = 40 * tree_count + 16 * len(encoding.sizes)

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return the fraction of trees that vote for a landslide, for `inputs` of shape (factors, cells)."""
        flat_values = (inputs if self._code_ranks is None else self._code_ranks.gather(1, inputs.long())).flatten()
        cell_count = inputs.shape[1]
        nodes = self._roots[:, None].expand(-1, cell_count).flatten()
        cells = torch.arange(cell_count, dtype=torch.int32, device=inputs.device).repeat(len(self._roots))
        votes = cells.new_zeros(cell_count)
        while len(nodes):
            for _ in range(_STEPS_PER_COMPACTION):
                values = flat_values.index_select(0, cells.add(self._factors.index_select(0, nodes), alpha=cell_count))
                thresholds = self._thresholds.index_select(0, nodes)
                is_right = values > thresholds
                if self._is_categorical is not None:
                    is_right = torch.where(self._is_categorical.index_select(0, nodes), values == thresholds, is_right)
                nodes = self._children.index_select(0, is_right.int().add_(nodes, alpha=2))
            votes.index_add_(0, cells, (nodes == _POSITIVE_NODE).int())
            active = (nodes >= _LEAF_NODE_COUNT).nonzero()[:, 0]
            nodes, cells = nodes[active], cells[active]
        return self._vote_fractions.index_select(0, votes)


def _link_nodes(trees: TreeArrays) -> tuple[Integers, Integers]:
    """Return the id of each tree's root, and the ids of each node's children with shape (nodes, 2).

    The two leaf nodes have the ids 0 and 1, and the internal nodes follow in their stored order.
    """
    roots = []
    children = [np.array([[0, 0], [1, 1]], np.int32)]
    first_id = _LEAF_NODE_COUNT
    for factors in np.split(trees.factors, np.cumsum(trees.sizes)[:-1]):
        is_internal = factors >= 0
        ids = np.where(is_internal, first_id + np.cumsum(is_internal) - 1, factors == POSITIVE_LEAF).astype(np.int32)
        # In preorder, a node's right child is the next node that is reached with the same number of pending subtrees.
        pending_changes = np.where(is_internal, 1, -1)
        order = np.argsort(np.cumsum(pending_changes) - pending_changes, kind="stable")
        right_children = np.empty_like(order)
        right_children[order] = np.roll(order, -1)
        internal_nodes = np.flatnonzero(is_internal)
        roots.append(ids[0])
        children.append(np.stack([ids[internal_nodes + 1], ids[right_children[internal_nodes]]], axis=1))
        first_id += len(internal_nodes)
    return np.array(roots), np.concatenate(children)
