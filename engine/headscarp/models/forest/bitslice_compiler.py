"""Compilation of trees into straight-line programs on *planes*, which are bit arrays with one bit for each cell.

There are three kinds of plane, in this order:

- The two constant planes have no bit set and every bit set.
- A *test plane* exists for each rank of each factor, and is set where a cell's rank is at most that rank. It has an
  even index, and the next plane is its complement.
- *Temporary planes* hold the votes of subtrees.

A tree becomes at most one *step* for each internal node, ordered from the leaves up. A step is four plane indices, and
computes `target = test ? left : right` for every bit. A node between two constant planes needs no step.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Integers
from headscarp.kernels.bit_vectors import count_trailing_zeros, select_lanes
from headscarp.models.forest.trees import POSITIVE_LEAF, RankTable, TreeArrays

ZEROS_PLANE, ONES_PLANE, FIRST_TEST_PLANE = 0, 1, 2
GROUPS_PER_WORD = 64
"""The number of cell groups that `prune_tree_steps` processes together, with one bit of a word for each."""

_MAX_SAMPLED_BOXES = 4096
# Steps store plane indices as uint16.
_MAX_PLANE_COUNT = 2**16


class BitsliceProgram(NamedTuple):
    """The steps of all the trees of a forest."""

    steps: Integers
    """The target, test, left and right plane of each step, with shape (steps, 4)."""
    tree_offsets: Integers
    """The index of each tree's first step, followed by the number of steps."""
    result_planes: Integers
    """The plane that holds each tree's votes after its steps have run."""
    factor_offsets: Integers
    """The index of each factor's first test plane, followed by the index of the first temporary plane."""
    plane_count: int


def compile_trees(trees: TreeArrays, rank_table: RankTable) -> tuple[BitsliceProgram, Bytes]:
    """Compile `trees`, whose thresholds are ranks in `rank_table`, and return the program and a sample of boxes.

    A step's *box* is the lowest and highest rank of each factor with which a cell can reach the step. The sample has
    shape (boxes, 2, factors), and `group_cells` uses it to estimate how many steps a group of cells needs.
    """
    factor_offsets = 2 * rank_table.factor_offsets + FIRST_TEST_PLANE
    steps = np.empty((len(trees.thresholds), 4), np.uint16)
    tree_offsets = np.zeros(len(trees.sizes) + 1, np.int64)
    result_planes = np.empty(len(trees.sizes), np.int64)
    path = np.empty((trees.sizes.max(), 3), np.int64)
    box_stride = len(trees.thresholds) // _MAX_SAMPLED_BOXES + 1
    boxes = np.tile(np.array([[0], [255]], np.uint8), (_MAX_SAMPLED_BOXES + 1, 1, len(rank_table.ranks)))
    plane_count = _emit_steps(
        trees.factors, trees.thresholds, factor_offsets, path, steps, tree_offsets, result_planes, box_stride, boxes
    )
    if plane_count > _MAX_PLANE_COUNT:
        raise ValueError(f"trees must need at most {_MAX_PLANE_COUNT} planes, got {plane_count}")
    step_count = tree_offsets[-1]
    program = BitsliceProgram(steps[:step_count].copy(), tree_offsets, result_planes, factor_offsets, plane_count)
    return program, boxes[: -(-step_count // box_stride)]


@njit(cache=True, nogil=True)
def _emit_steps(
    factors: Any,
    threshold_ranks: Any,
    factor_offsets: Any,
    path: Any,
    steps: Any,
    tree_offsets: Any,
    result_planes: Any,
    box_stride: int,
    boxes: Any,
) -> int:
    """Fill `steps`, `tree_offsets`, `result_planes` and the box of every `box_stride`-th step. Return the plane count.

    The nodes are read in preorder. `path` is the stack of the current node's ancestors: each has its factor, its
    threshold, and the plane of its left subtree, which is -1 until that subtree is complete. A node's step is emitted
    when its right subtree is complete, unless its result is already a constant plane or a test plane.
    """
    plane_count = factor_offsets[-1]
    step_count = threshold_index = depth = tree = 0
    for factor in factors:
        if factor >= 0:
            path[depth, 0], path[depth, 1], path[depth, 2] = factor, threshold_ranks[threshold_index], -1
            threshold_index += 1
            depth += 1
            continue
        plane = ONES_PLANE if factor == POSITIVE_LEAF else ZEROS_PLANE
        while depth and path[depth - 1, 2] >= 0:
            depth -= 1
            test = factor_offsets[path[depth, 0]] + 2 * path[depth, 1]
            left = path[depth, 2]
            if left ^ plane == 1 and left <= ONES_PLANE:
                plane += test
            elif left != plane:
                # Each depth has a temporary plane for each side, so a step's target is never one of its operands.
                target = factor_offsets[-1] + 2 * depth + (depth > 0 and path[depth - 1, 2] >= 0)
                steps[step_count, 0], steps[step_count, 1] = target, test
                steps[step_count, 2], steps[step_count, 3] = left, plane
                for ancestor in range(depth if step_count % box_stride == 0 else 0):
                    is_right = path[ancestor, 2] >= 0
                    boxes[step_count // box_stride, 1 - is_right, path[ancestor, 0]] = path[ancestor, 1] + is_right
                step_count += 1
                plane = target
                plane_count = max(plane_count, target + 1)
        if depth:
            path[depth - 1, 2] = plane
        else:
            tree_offsets[tree + 1] = step_count
            result_planes[tree] = plane
            tree += 1
    return plane_count


@njit(cache=True, nogil=True)
def prune_tree_steps(
    program: BitsliceProgram,
    tree: int,
    passing_groups: Any,
    failing_groups: Any,
    plane_map: Any,
    pruned_steps: Any,
    step_counts: Any,
) -> None:
    """Specialise tree number `tree` of `program` for up to 64 groups of cells at once.

    A group needs a step only if its cells reach the step and differ in its test, and an operand is not constant.
    Each such step is appended to `pruned_steps`, which has shape (groups, steps, 4), at the group's entry in
    `step_counts`, which is incremented.

    For each test plane, `passing_groups` has a bit for each group in which some cell passes the test, and
    `failing_groups` has one for each group in which some cell fails it. On return, `plane_map[plane, group]` is the
    plane in which the group's pruned steps leave the value that the full program leaves in `plane`.
    """
    steps = program.steps[program.tree_offsets[tree] : program.tree_offsets[tree + 1]]
    first_temporary = np.uint64(program.factor_offsets[-1])

    # From the root down, find the groups that reach each step.
    groups_by_step = np.empty(len(steps), np.uint64)
    groups_by_plane = np.empty(program.plane_count, np.uint64)
    groups_by_plane[program.result_planes[tree]] = passing_groups[ONES_PLANE]
    for step in range(len(steps) - 1, -1, -1):
        groups_by_step[step] = groups = groups_by_plane[steps[step, 0]]
        groups_by_plane[steps[step, 2]] = groups & passing_groups[steps[step, 1]]
        groups_by_plane[steps[step, 3]] = groups & failing_groups[steps[step, 1]]

    # A group's temporary planes are allocated as a stack, so the few that are live stay in the L1 cache.
    next_temporaries = np.full(GROUPS_PER_WORD, first_temporary, np.uint64)
    uint_1 = np.uint64(1)
    for step in range(len(steps)):
        target, test, left, right = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        groups = groups_by_step[step] & passing_groups[test] & failing_groups[test]
        # A group whose cells all go the same way reuses that child's plane.
        select_lanes(plane_map, target, passing_groups[test], left, right)
        while groups:
            group = count_trailing_zeros(groups)
            if_set, if_clear = np.uint64(plane_map[left, group]), np.uint64(plane_map[right, group])
            count = step_counts[group]
            temporary = next_temporaries[group] - (if_set >= first_temporary) - (if_clear >= first_temporary)
            pruned_steps[group, count, 0], pruned_steps[group, count, 1] = temporary, test
            pruned_steps[group, count, 2], pruned_steps[group, count, 3] = if_set, if_clear
            is_needed = np.uint64(if_set | if_clear > uint_1)
            folded = if_set if if_set == if_clear else test + if_clear
            plane_map[target, group] = temporary if is_needed else folded
            next_temporaries[group] = temporary + is_needed
            step_counts[group] = count + is_needed
            groups &= groups - uint_1
