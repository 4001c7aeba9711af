"""The log-odds of `auto` on the CPU: the sum of its additive curves and of the oblivious trees from `boosting`.

A tree is evaluated for 32 cells at a time. Its first four tests form an index for a shuffle instruction, which looks it
up in a table of 16 bytes. The other two tests select among four such *quarters* of the 64 leaves: the quarters are
stored as XOR differences, and a failed test sets the index's highest bit, for which the shuffle gives 0. Leaf values
are fixed-point numbers that are looked up one byte, or *digit*, at a time, so their sum is exact.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.kernels.bit_vectors import allocate_aligned
from headscarp.kernels.simd import (
    SHUFFLE_TABLE_SIZE,
    VECTOR_BYTES,
    average_bytes,
    compare_greater,
    fill_lanes,
    load_lanes,
    look_up_bytes,
    store_lanes,
    view_lanes,
)

TREE_DEPTH = 6
"""The number of levels in every tree. The kernel is unrolled for this depth."""

_CELLS_PER_TILE = 2048
# Rows that are a power of two apart would compete for the same cache sets.
_TILE_PITCH = _CELLS_PER_TILE + 64
_ROUNDED_DIGIT_COUNT = 2
_MAX_DIGIT_COUNT = 3
# The number of digits that can be summed before 16 bits could overflow.
_TREES_PER_BATCH = 256
_TABLE_BYTES = 4 * VECTOR_BYTES
_PAIRS_PER_VECTOR = VECTOR_BYTES // 2
_MEMBERS_PER_VECTOR = VECTOR_BYTES // 4
# The processor compares signed bytes, so this is subtracted from both sides of a test.
_BYTE_BIAS = 128


def round_leaf_values(leaves: Floats) -> Floats:
    """Round an ensemble's `leaves` to 16-bit fixed point, for which `CompiledEnsemble` needs a third fewer lookups."""
    resolution = _compute_resolution(leaves, _ROUNDED_DIGIT_COUNT)
    return np.rint(leaves / resolution) * resolution


class CompiledEnsemble:
    """The trees and curves of an ensemble, laid out for the kernel.

    `tests` has shape (members, trees, 6, 3), and `leaves` holds log-odds with shape (members, trees, 64). `curves` has
    shape (members, features, 256), and holds each feature's additive term for every byte.
    """

    def __init__(self, tests: Integers, leaves: Floats, curves: Floats) -> None:
        if tests.shape[2] != TREE_DEPTH:
            raise ValueError(f"tests must have {TREE_DEPTH} levels, got {tests.shape[2]}")
        self._member_count, self._feature_count, _ = curves.shape

        # A tile has a row of `byte - low` for each feature and `low`, which turns every test into one comparison.
        keys = (tests[..., 1] * self._feature_count + tests[..., 0]).astype(np.int64)
        row_keys = np.union1d(np.arange(self._feature_count), keys)
        self._row_lows, self._row_features = np.divmod(row_keys, self._feature_count)
        self._row_starts = np.searchsorted(row_keys, keys) * _TILE_PITCH
        self._thresholds = (tests[..., 2] - _BYTE_BIAS).astype(np.uint8)

        digit_count = _ROUNDED_DIGIT_COUNT if np.array_equal(round_leaf_values(leaves), leaves) else _MAX_DIGIT_COUNT
        # The length of a tuple is known at compile time, so the kernel's loop over the digits is unrolled.
        self._digit_shifts = tuple(range(0, 8 * digit_count, 8))
        self._resolution = _compute_resolution(leaves, digit_count)
        self._leaf_tables = _encode_leaves(np.rint(leaves / self._resolution).astype(np.int32), self._digit_shifts)
        self._curve_tables = _encode_curves(curves)

    def predict_log_odds(self, inputs: Bytes) -> Floats:
        """Return the mean log-odds and then each member's, as float32 with shape (1 + members, cells), on one core.

        `inputs` has shape (features, cells).
        """
        if len(inputs) != self._feature_count or inputs.dtype != np.uint8:
            raise ValueError(
                f"inputs must have {self._feature_count} rows of uint8, got {len(inputs)} rows of {inputs.dtype}"
            )
        log_odds = np.zeros((1 + self._member_count, inputs.shape[1]), np.float32)
        _predict_tiles(
            np.ascontiguousarray(inputs),
            (self._row_features, self._row_lows),
            (self._row_starts, self._thresholds, self._leaf_tables),
            self._digit_shifts,
            self._resolution,
            self._curve_tables,
            allocate_aligned((len(self._row_features), _TILE_PITCH), np.uint8),
            log_odds,
        )
        return log_odds


def _compute_resolution(leaves: Floats, digit_count: int) -> float:
    """Return the smallest power of two whose multiples, as signed numbers of `digit_count` bytes, span `leaves`."""
    max_multiple = 256**digit_count // 2 - 1
    return 2.0 ** math.ceil(math.log2((float(np.abs(leaves).max()) or 1) / max_multiple))


def _encode_leaves(values: Integers, digit_shifts: tuple[int, ...]) -> Bytes:
    """Return the shuffle tables of the fixed-point leaf `values`, which are offset to make them non-negative."""
    unsigned_values = values + (_BYTE_BIAS << digit_shifts[-1])
    digits = (unsigned_values[:, :, None] >> np.array(digit_shifts)[:, None]).astype(np.uint8)
    # The first test is a leaf's highest bit. It is the lowest bit of the kernel's index, and is 1 if the test fails.
    by_level = digits.reshape(-1, *[2] * TREE_DEPTH).transpose(0, *range(TREE_DEPTH, 0, -1))
    quarters = by_level.reshape(-1, 2, 2, 1, SHUFFLE_TABLE_SIZE)[..., ::-1]
    quarters[:, 1] ^= quarters[:, 0]
    quarters[:, :, 1] ^= quarters[:, :, 0]
    tables = allocate_aligned((len(quarters), 2, 2, VECTOR_BYTES // SHUFFLE_TABLE_SIZE, SHUFFLE_TABLE_SIZE), np.uint8)
    tables[:] = quarters
    return tables.reshape(len(values), -1)


def _encode_curves(curves: Floats) -> Floats:
    """Return `curves` with shape (groups of members, features, biased bytes, members of a group)."""
    padded = np.pad(np.roll(curves, _BYTE_BIAS, axis=2), ((0, -len(curves) % _MEMBERS_PER_VECTOR), (0, 0), (0, 0)))
    groups = np.moveaxis(padded.reshape(-1, _MEMBERS_PER_VECTOR, *curves.shape[1:]), 1, -1)
    tables = allocate_aligned(groups.shape, np.float32)
    tables[:] = groups
    return tables


@njit(cache=True, nogil=True, error_model="numpy")
def _predict_tiles(
    inputs: Bytes,
    rows: tuple[Integers, Integers],
    trees: tuple[Integers, Bytes, Bytes],
    digit_shifts: tuple[int, ...],
    resolution: float,
    curve_tables: Floats,
    tile: Bytes,
    log_odds: Floats,
) -> None:
    row_features, row_lows = rows
    row_starts, thresholds, leaf_tables = trees
    curve_sums = np.empty((_CELLS_PER_TILE, _MEMBERS_PER_VECTOR), np.float32)
    tree_sums = np.empty(_CELLS_PER_TILE, np.int64)
    for start in range(0, inputs.shape[1], _CELLS_PER_TILE):
        means = log_odds[0, start : start + _CELLS_PER_TILE]
        cell_count = len(means)
        for row in range(len(tile)):
            values, offset = inputs[row_features[row], start:], np.uint8(row_lows[row] + _BYTE_BIAS)
            for cell in range(cell_count):
                tile[row, cell] = values[cell] - offset
        for member in range(len(row_starts)):
            group, lane = divmod(member, _MEMBERS_PER_VECTOR)
            if lane == 0:
                _sum_curves(tile, cell_count, curve_tables[group], curve_sums)
            _sum_trees(
                tile, cell_count, row_starts[member], thresholds[member], leaf_tables[member], digit_shifts, tree_sums
            )
            member_log_odds = log_odds[1 + member, start:]
            for cell in range(cell_count):
                member_log_odds[cell] = curve_sums[cell, lane] + resolution * tree_sums[cell]
                means[cell] += member_log_odds[cell] / np.float32(len(row_starts))


@njit(cache=True, nogil=True)
def _sum_curves(tile: Bytes, cell_count: int, tables: Floats, sums: Floats) -> None:
    """Write each cell's sums of the curves in `tables` to `sums`, for all the members of a group at once."""
    sums[:] = 0
    for feature in range(len(tables)):
        table = tables[feature]
        for cell in range(cell_count):
            terms = load_lanes(table, tile[feature, cell] * _MEMBERS_PER_VECTOR)
            store_lanes(sums, cell * _MEMBERS_PER_VECTOR, load_lanes(sums, cell * _MEMBERS_PER_VECTOR) + terms)


@njit(cache=True, nogil=True)
def _sum_trees(
    tile: Bytes,
    cell_count: int,
    row_starts: Integers,
    thresholds: Bytes,
    leaf_tables: Bytes,
    digit_shifts: tuple[int, ...],
    sums: Integers,
) -> None:
    """Write each cell's fixed-point sum of one member's trees to `sums`.

    The digits of two adjacent cells are summed as one 16-bit *pair*, which may wrap around. The odd cell's digits are
    also summed alone, and subtracting that sum from the pair's leaves the even cell's.
    """
    digit_count = len(digit_shifts)
    vector_count = (cell_count + VECTOR_BYTES - 1) // VECTOR_BYTES
    digit_sums = np.empty((vector_count, digit_count, 2, _PAIRS_PER_VECTOR), np.uint16)
    sums[:] = -len(row_starts) * (_BYTE_BIAS << digit_shifts[-1])
    for first_tree in range(0, len(row_starts), _TREES_PER_BATCH):
        digit_sums[:] = 0
        for tree in range(first_tree, min(first_tree + _TREES_PER_BATCH, len(row_starts))):
            # In tuples, the tests stay in registers.
            starts, limits = _get_levels(row_starts, tree), _get_levels(thresholds, tree)
            for vector in range(vector_count):
                indices = _compute_quarter_indices(tile, vector * VECTOR_BYTES, starts, limits)
                for digit in range(digit_count):
                    pairs = _look_up_digits(leaf_tables, (tree * digit_count + digit) * _TABLE_BYTES, indices)
                    pair_start = (vector * digit_count + digit) * VECTOR_BYTES
                    odd_start = pair_start + _PAIRS_PER_VECTOR
                    odd_digits = pairs >> fill_lanes(np.uint16(8))
                    store_lanes(digit_sums, pair_start, load_lanes(digit_sums, pair_start) + pairs)
                    store_lanes(digit_sums, odd_start, load_lanes(digit_sums, odd_start) + odd_digits)
        for vector in range(vector_count):
            for pair in range(_PAIRS_PER_VECTOR):
                even_total = odd_total = np.int64(0)
                for digit in range(digit_count):
                    odd_sum = np.int64(digit_sums[vector, digit, 1, pair])
                    even_total += (digit_sums[vector, digit, 0, pair] - (odd_sum << 8) & 0xFFFF) << 8 * digit
                    odd_total += odd_sum << 8 * digit
                cell = np.uint64(vector * VECTOR_BYTES + 2 * pair)
                sums[cell] += even_total
                sums[cell + np.uint64(1)] += odd_total


@njit(inline="always")
def _get_levels(values: Any, tree: int) -> Any:
    return values[tree, 0], values[tree, 1], values[tree, 2], values[tree, 3], values[tree, 4], values[tree, 5]


@njit(inline="always")
def _compute_quarter_indices(tile: Bytes, cell: int, row_starts: Any, thresholds: Any) -> Any:
    """Return the index into each quarter of a tree, for the 32 cells from `cell`."""
    # Averaging with a mask shifts the bits right by one, and sets the highest bit to the mask's.
    bits = fill_lanes(np.uint8(0))
    for level in range(4):
        bits = average_bytes(bits, _find_failures(tile, row_starts[level] + cell, thresholds[level]))
    indices = view_lanes(view_lanes(bits, np.uint16) >> fill_lanes(np.uint16(4)), np.uint8)
    fifth_failures = _find_failures(tile, row_starts[4] + cell, thresholds[4])
    sixth_failures = _find_failures(tile, row_starts[5] + cell, thresholds[5])
    return indices, indices | fifth_failures, indices | sixth_failures, indices | fifth_failures | sixth_failures


@njit(inline="always")
def _find_failures(tile: Bytes, start: int, threshold: np.uint8) -> Any:
    return compare_greater(load_lanes(tile, start), fill_lanes(threshold))


@njit(inline="always")
def _look_up_digits(tables: Bytes, start: int, indices: Any) -> Any:
    """Return the digits that `indices` select in the four quarters from `start` of `tables`, as 16-bit pairs."""
    digits = fill_lanes(np.uint8(0))
    for quarter in range(4):
        digits = digits ^ look_up_bytes(load_lanes(tables, start + quarter * VECTOR_BYTES), indices[quarter])
    return view_lanes(digits, np.uint16)
