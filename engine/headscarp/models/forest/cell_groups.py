"""Partitioning of cells into groups of similar cells, each of which needs few of a bit-sliced forest's steps.

A step is reached only from a *box* of ranks, which the tests of its ancestors bound. The number of sampled boxes that
overlap a group's own ranges of ranks estimates how many steps the group needs. The cells are split recursively by the
test that minimises the estimated cost, until no split reduces it.
"""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Integers

MAX_GROUP_SIZE = 2**14
"""The maximum number of cells in a group."""

_SAMPLED_CELL_COUNT = 256
# The unit of cost is one step executed for one cell.
_STEP_OVERHEAD = 4000
"""The fixed cost of executing a step for a group of any size."""
_PARTITION_COST = 2000
"""The cost of moving one cell when a group is split."""


def group_cells(ranks: Bytes, factor_offsets: Integers, boxes: Bytes, step_count: int) -> tuple[Integers, Integers]:
    """Return a permutation of the cells, and the offset of each group in it followed by the number of cells.

    `ranks` has shape (factors, cells), and `factor_offsets` is that of their `RankTable`. `boxes` has shape
    (boxes, 2, factors), and holds the lowest and highest ranks of a sample of the forest's `step_count` steps.
    """
    cell_order = np.arange(ranks.shape[1], dtype=np.uint32)
    # Costs are estimated from the sampled steps only, so this one is scaled down by the same fraction.
    partition_cost = _PARTITION_COST * len(boxes) / (step_count + 1)
    group_offsets = [0]
    # Without cells there is no range of ranks, and `_find_best_split` would index outside its arrays.
    stack = [(len(cell_order), boxes)] if len(cell_order) else []
    while stack:
        start = group_offsets[-1]
        stop, group_boxes = stack.pop()
        cells = cell_order[start:stop]
        factor, split_rank, overlaps = _find_best_split(ranks, cells, factor_offsets, group_boxes, partition_cost)
        if factor < 0:
            group_offsets += reversed(range(stop, start, -MAX_GROUP_SIZE))
        else:
            middle = start + _partition_cells(cells, np.empty_like(cells), ranks[factor], split_rank)
            group_boxes = group_boxes.compress(overlaps, axis=0)
            stack += [(stop, group_boxes), (middle, group_boxes)]
    return cell_order, np.array(group_offsets)


@njit(cache=True, nogil=True)
def _partition_cells(cells: Any, right_cells: Any, ranks: Any, split_rank: int) -> int:
    """Move the `cells` with a rank of at most `split_rank` to the front, and count them. `right_cells` is scratch."""
    left_count = right_count = np.uint64(0)
    for cell in cells:
        cells[left_count] = right_cells[right_count] = cell
        left_count += np.uint64(ranks[cell] <= split_rank)
        right_count += np.uint64(ranks[cell] > split_rank)
    for index in range(right_count):
        cells[left_count + index] = right_cells[index]
    return int(np.int64(left_count))


@njit(cache=True, nogil=True)
def _find_best_split(
    ranks: Any, cells: Any, factor_offsets: Any, boxes: Any, partition_cost: float
) -> tuple[int, int, Any]:
    """Return the factor and the rank of the cheapest split of `cells`, and a mask of the `boxes` that they overlap.

    The factor is -1 if no split reduces the cost.
    """
    factor_count = len(ranks)
    sample_stride = len(cells) // _SAMPLED_CELL_COUNT | 1
    cell_counts = np.zeros(factor_offsets[-1])
    min_ranks, max_ranks = np.full(factor_count, 255), np.full(factor_count, 0)
    overlaps = np.full(len(boxes), True)
    for factor in range(factor_count):
        for index in range(0, len(cells), sample_stride):
            rank = ranks[factor, cells[index]]
            cell_counts[factor_offsets[factor] + rank] += sample_stride
            min_ranks[factor], max_ranks[factor] = min(min_ranks[factor], rank), max(max_ranks[factor], rank)
        for box in range(len(boxes)):
            overlaps[box] &= (boxes[box, 0, factor] <= max_ranks[factor]) & (boxes[box, 1, factor] >= min_ranks[factor])

    # Count the overlapping boxes that start and end at each rank, for the sweep below.
    box_starts, box_ends = np.zeros(factor_offsets[-1]), np.zeros(factor_offsets[-1])
    box_count = 0.0
    for box in range(len(boxes)):
        box_count += overlaps[box]
        for factor in range(factor_count * overlaps[box]):
            box_starts[factor_offsets[factor] + max(boxes[box, 0, factor], min_ranks[factor])] += 1
            box_ends[factor_offsets[factor] + min(boxes[box, 1, factor], max_ranks[factor])] += 1

    best_factor, best_rank = -1, 0
    best_cost = box_count * (len(cells) + _STEP_OVERHEAD) - partition_cost * len(cells)
    for factor in range(factor_count):
        left_cells = 0.0
        left_boxes, right_boxes = 0.0, box_count
        for rank in range(min_ranks[factor], max_ranks[factor]):
            left_cells += cell_counts[factor_offsets[factor] + rank]
            left_boxes += box_starts[factor_offsets[factor] + rank]
            right_boxes -= box_ends[factor_offsets[factor] + rank]
            cost = left_boxes * (left_cells + _STEP_OVERHEAD) + right_boxes * (len(cells) - left_cells + _STEP_OVERHEAD)
            if cost < best_cost:
                best_factor, best_rank, best_cost = factor, rank, cost
    return best_factor, best_rank, overlaps
