"""A bounding volume hierarchy that finds the Euclidean distance from cells to the nearest of many 3-D chords.

The chords are sorted along a Hilbert curve and grouped in a binary tree of bounding boxes. All cells of a tile traverse
the tree together, so each test is a loop that vectorises. A box is pruned if it cannot reduce any cell's distance.
"""

import math

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers

QUERY_TILE_SIZE = 8

_TILE_CELL_COUNT = QUERY_TILE_SIZE * QUERY_TILE_SIZE
_CHORDS_PER_LEAF = 4
_HILBERT_BITS = 24


class ChordTree:
    """A binary tree of bounding boxes over `chords`, which have shape (chords, 2, 3) and are in metres.

    Node `n` has the children `2n` and `2n + 1`. The tree holds at most 96 bytes per chord.
    """

    def __init__(self, chords: Floats) -> None:
        coordinates = chords[:, :, :2].sum(axis=1)
        coordinates -= coordinates.min(axis=0)
        coordinates *= (2**_HILBERT_BITS - 1) / max(float(coordinates.max()), 1)
        self._chords = chords[np.argsort(_compute_hilbert_indices(coordinates.astype(np.int64)))]
        leaf_starts = np.arange(0, len(chords), _CHORDS_PER_LEAF)
        leaf_count = 2 ** math.ceil(math.log2(len(leaf_starts)))
        self._boxes = np.empty((2 * leaf_count, 2, 3))
        for bound_index, (reducer, identity) in enumerate(((np.minimum, np.inf), (np.maximum, -np.inf))):
            bounds = self._boxes[:, bound_index]
            level_start = leaf_count
            bounds[:] = identity
            bounds[leaf_count : leaf_count + len(leaf_starts)] = reducer.reduceat(
                self._chords.reshape(-1, 3), 2 * leaf_starts
            )
            while level_start > 1:
                bounds[level_start // 2 : level_start] = reducer(
                    bounds[level_start : 2 * level_start : 2], bounds[level_start + 1 : 2 * level_start : 2]
                )
                level_start //= 2

    def query_distances(self, corners: Floats, height: int, width: int) -> Floats:
        """Return the metres to the nearest chord from each cell of a block, with shape (`height`, `width`).

        `corners` holds the 3-D points at the corners of the block's tiles, which have `QUERY_TILE_SIZE` cells a side.
        """
        result = np.empty((height, width))
        _query_tiles(self._boxes, self._chords, np.ascontiguousarray(corners), result)
        return result


@njit(cache=True, nogil=True)
def _compute_hilbert_indices(coordinates: Integers) -> Integers:
    """Return the position of each integer (x, y) in `coordinates` along a Hilbert curve, two bits per level."""
    hilbert_indices = np.empty(len(coordinates), np.int64)
    for index in range(len(coordinates)):
        x = coordinates[index, 0]
        y = coordinates[index, 1]
        hilbert_index = 0
        for bit in range(_HILBERT_BITS - 1, -1, -1):
            right, upper = x >> bit & 1, y >> bit & 1
            hilbert_index = hilbert_index << 2 | (3 * right) ^ upper
            # The curve is transposed in the lower quadrants, and also reversed in the lower right one.
            transpose, reverse = (x ^ y) & (upper - 1), -right & (upper - 1)
            x, y = x ^ transpose ^ reverse, y ^ transpose ^ reverse
        hilbert_indices[index] = hilbert_index
    return hilbert_indices


@njit(cache=True, nogil=True, error_model="numpy")
def _query_tiles(boxes: Floats, chords: Floats, corners: Floats, result: Floats) -> None:
    """Write each cell's distance to the nearest chord into `result`, one tile at a time.

    The traversal is depth first. It visits the child nearer to the tile's centre first, so that the minimum squared
    distances shrink early and prune more boxes.
    """
    cell_points = np.empty((3, _TILE_CELL_COUNT))
    min_squares = np.empty(_TILE_CELL_COUNT)
    stack = np.empty(64, np.int64)
    leaf_count = len(boxes) // 2
    for top in range(0, result.shape[0], QUERY_TILE_SIZE):
        for left in range(0, result.shape[1], QUERY_TILE_SIZE):
            height = min(QUERY_TILE_SIZE, result.shape[0] - top)
            width = min(QUERY_TILE_SIZE, result.shape[1] - left)
            _interpolate_cell_points(
                corners, top // QUERY_TILE_SIZE, left // QUERY_TILE_SIZE, height, width, cell_points
            )
            for cell in range(_TILE_CELL_COUNT):
                min_squares[cell] = np.inf
            stack[0], stack_size = 1, 1
            while stack_size:
                stack_size -= 1
                node = stack[stack_size]
                improvable_count = 0
                for cell in range(_TILE_CELL_COUNT):
                    improvable_count += _measure_box_distance(boxes, node, cell_points, cell) < min_squares[cell]
                if improvable_count and node >= leaf_count:
                    for chord in range(
                        (node - leaf_count) * _CHORDS_PER_LEAF,
                        min((node - leaf_count + 1) * _CHORDS_PER_LEAF, len(chords)),
                    ):
                        _update_min_distances(chords, chord, cell_points, min_squares)
                elif improvable_count:
                    center_cell = (_TILE_CELL_COUNT + QUERY_TILE_SIZE) // 2
                    is_right_nearer = _measure_box_distance(
                        boxes, 2 * node + 1, cell_points, center_cell
                    ) < _measure_box_distance(boxes, 2 * node, cell_points, center_cell)
                    stack[stack_size] = 2 * node + 1 - is_right_nearer
                    stack[stack_size + 1] = 2 * node + is_right_nearer
                    stack_size += 2
            for row in range(height):
                for column in range(width):
                    result[top + row, left + column] = np.sqrt(min_squares[row * QUERY_TILE_SIZE + column])


@njit(cache=True, nogil=True, error_model="numpy")
def _interpolate_cell_points(
    corners: Floats, tile_row: int, tile_column: int, height: int, width: int, cell_points: Floats
) -> None:
    """Fill `cell_points` with the 3-D cell centres of one tile, interpolated bilinearly from its `corners`."""
    for axis in range(3):
        for row in range(QUERY_TILE_SIZE):
            y = min((row + 0.5) / height, 1.0)
            left = corners[tile_row, tile_column, axis] * (1 - y) + corners[tile_row + 1, tile_column, axis] * y
            right = (
                corners[tile_row, tile_column + 1, axis] * (1 - y) + corners[tile_row + 1, tile_column + 1, axis] * y
            )
            for column in range(QUERY_TILE_SIZE):
                cell_points[axis, row * QUERY_TILE_SIZE + column] = left + (right - left) * min(
                    (column + 0.5) / width, 1.0
                )


@njit(cache=True, nogil=True)
def _measure_box_distance(boxes: Floats, node: int, cell_points: Floats, cell: int) -> float:
    """Return the squared distance from `cell` to the bounding box of `node`."""
    squared_distance = 0.0
    for axis in range(3):
        below = boxes[node, 0, axis] - cell_points[axis, cell]
        above = cell_points[axis, cell] - boxes[node, 1, axis]
        gap = below if below > above else above
        squared_distance += gap * gap if gap > 0 else 0.0
    return squared_distance


@njit(cache=True, nogil=True, error_model="numpy")
def _update_min_distances(chords: Floats, chord: int, cell_points: Floats, min_squares: Floats) -> None:
    """Lower each of `min_squares` to the cell's squared distance from `chord`, if that is smaller."""
    east = chords[chord, 0, 0]
    north = chords[chord, 0, 1]
    up = chords[chord, 0, 2]
    delta_x = chords[chord, 1, 0] - east
    delta_y = chords[chord, 1, 1] - north
    delta_z = chords[chord, 1, 2] - up
    inverse_squared_length = 1 / (delta_x * delta_x + delta_y * delta_y + delta_z * delta_z + 1e-30)
    for cell in range(_TILE_CELL_COUNT):
        x = cell_points[0, cell] - east
        y = cell_points[1, cell] - north
        z = cell_points[2, cell] - up
        fraction = (x * delta_x + y * delta_y + z * delta_z) * inverse_squared_length
        fraction = fraction if fraction > 0 else 0.0
        fraction = fraction if fraction < 1 else 1.0
        x = x - fraction * delta_x
        y = y - fraction * delta_y
        z = z - fraction * delta_z
        squared_distance = x * x + y * y + z * z
        min_squares[cell] = squared_distance if squared_distance < min_squares[cell] else min_squares[cell]
