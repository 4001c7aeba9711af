"""Forest prediction on bin codes, by bit slicing. `bitslice_compiler` defines planes and steps.

Every test that a tree can make is one plane, which all the trees share. One instruction therefore executes a step for
hundreds of cells, and no branch is mispredicted. The cells are first sorted into groups that agree on many tests, which
leaves about a tenth of the steps to be executed. Each tree's votes are added to binary counters, whose digits are also
planes.
"""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Integers
from headscarp.kernels.bit_vectors import (
    WORDS_PER_VECTOR,
    allocate_aligned,
    compare_bytes,
    increment_counters,
    select_bits,
)
from headscarp.models.forest.bitslice_compiler import (
    GROUPS_PER_WORD,
    ONES_PLANE,
    ZEROS_PLANE,
    BitsliceProgram,
    compile_trees,
    prune_tree_steps,
)
from headscarp.models.forest.cell_groups import MAX_GROUP_SIZE, group_cells
from headscarp.models.forest.trees import RankTable, TreeArrays

_PLANE_BYTES_PER_BATCH = 2**25
_STEPS_PER_CHUNK = 50_000


class BitslicedForest:
    """A forest that is compiled for bit slicing.

    `rank_table` must be built from the values of each factor's 256 codes, and the thresholds of `trees` must be ranks
    in that table.
    """

    def __init__(self, trees: TreeArrays, rank_table: RankTable) -> None:
        self._rank_table = rank_table
        self._program, self._boxes = compile_trees(trees, rank_table)
        self._max_tree_steps = int(np.diff(self._program.tree_offsets).max())

    def count_votes(self, codes: Bytes) -> Integers:
        """Return the number of trees that vote for a landslide in each cell. This uses one core.

        `codes` has shape (factors, cells).
        """
        program = self._program
        factor_count = len(self._rank_table.ranks)
        if len(codes) != factor_count:
            raise ValueError(f"codes must have {factor_count} rows, one for each factor, got {len(codes)}")
        ranks = self._rank_table.rank_codes(codes)
        cell_order, group_offsets = group_cells(ranks, self._rank_table.factor_offsets, self._boxes, len(program.steps))

        bits_per_group = MAX_GROUP_SIZE * program.plane_count
        groups_per_batch = int(np.clip(8 * _PLANE_BYTES_PER_BATCH // bits_per_group, 1, GROUPS_PER_WORD))
        trees_per_chunk = _STEPS_PER_CHUNK // (self._max_tree_steps + 1) + 1
        digit_count = len(program.result_planes).bit_length()
        pruned_steps = np.empty((groups_per_batch, trees_per_chunk * self._max_tree_steps, 4), np.uint16)
        votes = np.zeros(codes.shape[1], np.int32)
        for first_group in range(0, len(group_offsets) - 1, groups_per_batch):
            cell_offsets = group_offsets[first_group : first_group + groups_per_batch + 1]
            vector_counts = -(-np.diff(cell_offsets) // (64 * WORDS_PER_VECTOR))
            word_offsets = np.append(0, np.cumsum(vector_counts * WORDS_PER_VECTOR))
            planes = allocate_aligned((program.plane_count * word_offsets[-1],), np.uint64)
            counters = allocate_aligned((digit_count * word_offsets[-1],), np.uint64)
            plane_map = np.arange(program.plane_count, dtype=np.uint16)[:, None].repeat(GROUPS_PER_WORD, axis=1)
            tests = _fill_test_planes(program, ranks, cell_order, cell_offsets, word_offsets, planes, plane_map)
            _run_trees(program, *tests, plane_map, word_offsets, planes, counters, trees_per_chunk, pruned_steps)
            _read_counters(counters, cell_order, cell_offsets, word_offsets, votes)
        return votes


@njit(cache=True, nogil=True)
def _get_group_planes(buffer: Any, word_offsets: Any, group: int) -> Any:
    """Return the part of the flat `buffer` that holds the planes of `group`, with shape (planes, words).

    `word_offsets` is the cumulative number of words per plane of the groups, starting with 0.
    """
    plane_count = len(buffer) // word_offsets[-1]
    return buffer[plane_count * word_offsets[group] : plane_count * word_offsets[group + 1]].reshape(plane_count, -1)


@njit(cache=True, nogil=True)
def _fill_test_planes(
    program: BitsliceProgram,
    ranks: Any,
    cell_order: Any,
    cell_offsets: Any,
    word_offsets: Any,
    plane_buffer: Any,
    plane_map: Any,
) -> tuple[Any, Any]:
    """Fill each group's constant planes and test planes, and map those that do not vary to a constant in `plane_map`.

    Returns two words for each test: the groups in which some cell passes it, and those in which some cell fails it.
    """
    factor_offsets = program.factor_offsets
    passing_groups = np.zeros(factor_offsets[-1], np.uint64)
    failing_groups = np.zeros(factor_offsets[-1], np.uint64)
    group_ranks = np.zeros(MAX_GROUP_SIZE, np.uint8)
    for group in range(len(cell_offsets) - 1):
        cells = cell_order[cell_offsets[group] : cell_offsets[group + 1]]
        planes = _get_group_planes(plane_buffer, word_offsets, group)
        group_bit = np.uint64(1) << np.uint64(group)
        planes[ZEROS_PLANE] = 0
        planes[ONES_PLANE] = ~np.uint64(0)
        passing_groups[ONES_PLANE] |= group_bit
        for factor in range(len(ranks)):
            factor_ranks = ranks[factor]
            for index in range(len(cells)):
                group_ranks[index] = factor_ranks[cells[index]]
            min_rank = max_rank = group_ranks[0]
            for index in range(len(cells)):
                min_rank, max_rank = min(min_rank, group_ranks[index]), max(max_rank, group_ranks[index])
            for rank, test in enumerate(range(factor_offsets[factor], factor_offsets[factor + 1], 2)):
                passing_groups[test] |= group_bit * (rank >= min_rank)
                failing_groups[test] |= group_bit * (rank < max_rank)
                if min_rank <= rank < max_rank:
                    for word in range(planes.shape[1]):
                        planes[test, word] = compare_bytes(group_ranks, word, rank)
                    select_bits(planes, test + 1, test, ZEROS_PLANE, ONES_PLANE)
                else:
                    plane_map[test, group], plane_map[test + 1, group] = rank >= max_rank, rank < min_rank
    return passing_groups, failing_groups


@njit(cache=True, nogil=True)
def _run_trees(
    program: BitsliceProgram,
    passing_groups: Any,
    failing_groups: Any,
    plane_map: Any,
    word_offsets: Any,
    plane_buffer: Any,
    counter_buffer: Any,
    trees_per_chunk: int,
    pruned_steps: Any,
) -> None:
    """Prune every tree for every group, execute the remaining steps, and count the votes in `counter_buffer`.

    The trees are processed in chunks, so that the pruned steps are few, but a group's planes are seldom reloaded.
    """
    step_offsets = np.zeros((trees_per_chunk + 1, GROUPS_PER_WORD), np.uint64)
    result_planes = np.empty((trees_per_chunk, GROUPS_PER_WORD), np.uint16)
    counter_buffer[:] = 0
    for first_tree in range(0, len(program.result_planes), trees_per_chunk):
        tree_count = min(trees_per_chunk, len(program.result_planes) - first_tree)
        for tree in range(tree_count):
            for group in range(GROUPS_PER_WORD):
                step_offsets[tree + 1, group] = step_offsets[tree, group]
            prune_tree_steps(
                program,
                first_tree + tree,
                passing_groups,
                failing_groups,
                plane_map,
                pruned_steps,
                step_offsets[tree + 1],
            )
            for group in range(GROUPS_PER_WORD):
                result_planes[tree, group] = plane_map[program.result_planes[first_tree + tree], group]
        for group in range(len(word_offsets) - 1):
            planes = _get_group_planes(plane_buffer, word_offsets, group)
            counters = _get_group_planes(counter_buffer, word_offsets, group)
            steps = pruned_steps[group]
            for tree in range(tree_count):
                for step in range(step_offsets[tree, group], step_offsets[tree + 1, group]):
                    select_bits(planes, steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3])
                increment_counters(counters, planes[result_planes[tree, group]])


@njit(cache=True, nogil=True)
def _read_counters(counter_buffer: Any, cell_order: Any, cell_offsets: Any, word_offsets: Any, votes: Any) -> None:
    """Transpose the bit-sliced counters into one integer for each cell, and write it to `votes` in the input order."""
    totals = np.empty(64, np.uint64)
    for group in range(len(cell_offsets) - 1):
        counters = _get_group_planes(counter_buffer, word_offsets, group)
        for word, start in enumerate(range(cell_offsets[group], cell_offsets[group + 1], 64)):
            totals[:] = 0
            for digit in range(len(counters)):
                for lane in range(64):
                    totals[lane] |= (counters[digit, word] >> np.uint64(lane) & np.uint64(1)) << np.uint64(digit)
            for lane in range(min(64, cell_offsets[group + 1] - start)):
                votes[cell_order[start + lane]] = totals[lane]
