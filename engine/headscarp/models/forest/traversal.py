"""Forest prediction on raw values, by moving thousands of cells down a tree in turn, a few levels at a time.

Following one cell down a tree stalls on a load and mispredicts a branch at every node. Here a step has no branch:
siblings are adjacent, so the result of the comparison is added to the left child's index, and a leaf is its own child.
The steps of different cells are independent, so the processor overlaps their loads.

Values and thresholds are compared as *keys*, which are uint32 in the same order as the float32 values. Each cell has a
*row* with its vote count, followed by the key of each factor. A *linked node* is two uint32: its threshold's key, and
its left child's index above the position in a row that it tests. A leaf tests the vote count, which is never above it.
"""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers, Mask
from headscarp.models.forest.trees import POSITIVE_LEAF, TreeArrays

_MAX_KEYS_PER_BLOCK = 2**22
# Each tree is linked again for each block. Smaller blocks stay in the cache, and this many cells amortise the linking.
_CELLS_PER_LINKED_NODE = 16
_CELLS_PER_TILE = 4096
_CELLS_PER_STEP = 4
_LEVELS_PER_PASS = 5
_POSITION_BITS = 10
_POSITION_MASK = 2**_POSITION_BITS - 1
_MAX_TREE_SIZE = 2 ** (31 - _POSITION_BITS)
# The thresholds of leaves, which are above the key of infinity.
_POSITIVE_KEY, _NEGATIVE_KEY = 2**32 - 1, 2**32 - 2


def count_tree_votes(trees: TreeArrays, values: Floats, is_categorical: Mask) -> Integers:
    """Return the number of `trees` that vote for a landslide in each cell. This uses one core.

    `values` has shape (factors, cells), and `is_categorical` marks the factors whose nodes test for equality.
    """
    if len(values) != len(is_categorical):
        raise ValueError(f"values must have {len(is_categorical)} rows, one for each factor, got {len(values)}")
    max_size = int(trees.sizes.max())
    if len(values) > _POSITION_MASK or max_size > _MAX_TREE_SIZE:
        raise ValueError(
            f"trees must have at most {_POSITION_MASK} factors and {_MAX_TREE_SIZE} nodes each, "
            f"got {len(values)} and {max_size}"
        )
    nodes = np.empty(4 * max_size, np.uint32)
    stack = np.empty((max_size + 1, 2), np.int64)
    votes = np.empty(values.shape[1], np.int32)
    block_size = min(_CELLS_PER_TILE + _CELLS_PER_LINKED_NODE * max_size, _MAX_KEYS_PER_BLOCK // len(values))
    for start in range(0, len(votes), block_size):
        block = slice(start, start + block_size)
        block_values = np.ascontiguousarray(values[:, block], np.float32)
        _count_votes(trees.factors, trees.thresholds, is_categorical, block_values, nodes, stack, votes[block])
    return votes


@njit(cache=True, nogil=True)
def _count_votes(
    factors: Any, thresholds: Any, is_categorical: Any, values: Any, nodes: Any, stack: Any, votes: Any
) -> None:
    factor_count, cell_count = values.shape
    row_size = 1 + factor_count
    rows = np.zeros(cell_count * row_size, np.uint32)
    for cell in range(cell_count):
        for factor in range(factor_count):
            rows[np.uint64(cell * row_size + 1 + factor)] = _compute_key(values[factor, cell])
    active_rows = np.zeros(_CELLS_PER_TILE + _CELLS_PER_STEP, np.uint32)
    active_nodes = np.zeros(_CELLS_PER_TILE + _CELLS_PER_STEP, np.uint32)
    node_offset = threshold_offset = 0
    while node_offset < len(factors):
        size = _link_tree(factors[node_offset:], thresholds[threshold_offset:], is_categorical, nodes, stack)
        node_offset += size
        threshold_offset += size // 2
        active_nodes[:] = 0
        for start in range(0, cell_count, _CELLS_PER_TILE):
            tile_size = min(_CELLS_PER_TILE, cell_count - start)
            for index in range(tile_size):
                active_rows[index], active_nodes[index] = (start + index) * row_size, 0
            _traverse_tree(nodes, rows, active_rows, active_nodes, np.uint64(tile_size))
    for cell in range(cell_count):
        votes[cell] = rows[cell * row_size]


@njit(inline="always")
def _compute_key(value: Any) -> Any:
    """Return the key of the float32 `value`. The two zeros share a key, and NaN has the lowest, so it goes left."""
    bits = np.int64(np.float32(value).view(np.int32))
    sign = bits >> 63
    return (2**31 + ((bits & 2**31 - 1) ^ sign) - sign) * (value == value)


@njit(cache=True, nogil=True)
def _link_tree(factors: Any, thresholds: Any, is_categorical: Any, nodes: Any, stack: Any) -> int:
    """Fill `nodes` with the first tree of the preorder `factors` and `thresholds`, and return its size in `factors`.

    A test for equality becomes two comparisons, whose other outcomes each lead to a copy of the left child. So `stack`
    has two indices in `nodes` for each subtree that is still to be read, which are equal unless its root has a copy.
    """
    stack[0, 0] = stack[0, 1] = size = threshold_index = 0
    depth = free_node = 1
    while depth:
        depth -= 1
        node, copy, factor = stack[depth, 0], stack[depth, 1], factors[size]
        size += 1
        if factor < 0:
            key = _POSITIVE_KEY if factor == POSITIVE_LEAF else _NEGATIVE_KEY
            _set_node(nodes, node, key, node, 0)
            _set_node(nodes, copy, key, node, 0)
            continue
        key = _compute_key(thresholds[threshold_index])
        threshold_index += 1
        left = left_copy = free_node
        right = left + 1
        if is_categorical[factor]:
            right, left_copy = left + 2, left + 3
            _set_node(nodes, left + 1, key, right, 1 + factor)
            key -= 1
        free_node = max(right, left_copy) + 1
        _set_node(nodes, node, key, left, 1 + factor)
        _set_node(nodes, copy, key, left, 1 + factor)
        stack[depth, 0] = stack[depth, 1] = right
        stack[depth + 1, 0], stack[depth + 1, 1] = left, left_copy
        depth += 2
    return size


@njit(inline="always")
def _set_node(nodes: Any, node: int, threshold_key: int, left_child: int, position: int) -> None:
    nodes[np.uint64(2 * node)] = threshold_key
    nodes[np.uint64(2 * node + 1)] = left_child << _POSITION_BITS | position


@njit(cache=True, nogil=True)
def _traverse_tree(nodes: Any, rows: Any, active_rows: Any, active_nodes: Any, active_count: Any) -> None:
    """Move the first `active_count` cells down to their leaves, and add their votes to `rows`.

    `active_rows` has each cell's offset in `rows`, and `active_nodes` has its current node. Later entries must be valid
    too, because four cells move together. Indices are unsigned, so that numba does not check them for a negative value.
    """
    uint_0, uint_1, uint_2, uint_3 = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(3)

    def find_child(row: Any, node: Any) -> Any:
        link = nodes[uint_2 * node + uint_1]
        is_right = rows[row + np.uint64(link & _POSITION_MASK)] > nodes[uint_2 * node]
        return np.uint64(link >> _POSITION_BITS) + np.uint64(is_right)

    while active_count:
        for first in range(uint_0, active_count, np.uint64(_CELLS_PER_STEP)):
            second, third, fourth = first + uint_1, first + uint_2, first + uint_3
            node_1, node_2 = np.uint64(active_nodes[first]), np.uint64(active_nodes[second])
            node_3, node_4 = np.uint64(active_nodes[third]), np.uint64(active_nodes[fourth])
            for _ in range(_LEVELS_PER_PASS):
                node_1, node_2 = find_child(active_rows[first], node_1), find_child(active_rows[second], node_2)
                node_3, node_4 = find_child(active_rows[third], node_3), find_child(active_rows[fourth], node_4)
            active_nodes[first], active_nodes[second] = node_1, node_2
            active_nodes[third], active_nodes[fourth] = node_3, node_4
        remaining_count = uint_0
        for index in range(active_count):
            row, node = active_rows[index], active_nodes[index]
            key = nodes[uint_2 * node]
            rows[row] += key == _POSITIVE_KEY
            active_rows[remaining_count], active_nodes[remaining_count] = row, node
            remaining_count += np.uint64(key < _NEGATIVE_KEY)
        active_count = remaining_count
