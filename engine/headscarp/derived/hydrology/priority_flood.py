"""Priority-flood (Barnes, Lehman and Mulla 2014): fill depressions and order the cells from the outlets upstream.

The flood starts outside the grid. It always visits the lowest cell on its frontier, and spreads from there, breadth
first, to every connected cell that is no higher. A flat area therefore drains to its nearest outlet, and each cell is
ordered after all the cells that it drains to.

The flood level never decreases, so no priority queue is needed. All cells are sorted once, and the lowest frontier cell
is the next one in that order that has the frontier flag. The order also tells which memory to prefetch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.kernels.prefetch import prefetch_element
from headscarp.progress import SILENT, Progress

FLOOD_PADDING = 2
# The row and column offsets of the eight neighbours. Directions `d` and `7 - d` are opposite.
NEIGHBOR_OFFSETS = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])
CELLS_PER_REPORT = 1 << 20
PREFETCH_DISTANCE = 24

# The values of the flow direction array that are not directions.
_UNVISITED, _OUTSIDE = 255, 8
# This is added to a cell's flow direction while the cell is on the frontier.
_FRONTIER_FLAG = 16


class DrainageNetwork(NamedTuple):
    """The drainage of a filled DEM. Cells are flat indices into the padded elevation array."""

    order: Integers
    """The cells, ordered from the outlets upstream."""
    flow_directions: Bytes
    """For each cell, the direction of the neighbour from which the flood reached it."""
    offsets: Integers
    """For each direction, the difference in flat index."""


def fill_depressions(elevations: Floats, progress: Progress = SILENT) -> DrainageNetwork:
    """Raise each cell of the float32 array `elevations`, in place, to its spill level, and return the drainage network.

    The array must have `FLOOD_PADDING` cells of -inf on each side, and -inf for nodata. Nodata areas that touch the
    padding stay at -inf, and enclosed ones are filled like lakes. The result needs 5 bytes per cell, and the
    computation needs 4 more.
    """
    height, width = elevations.shape
    flat_elevations = elevations.reshape(-1)
    sorted_cells = _sort_cells_by_elevation(flat_elevations)
    flow_directions = np.full(elevations.shape, _OUTSIDE, np.uint8)
    flow_directions[FLOOD_PADDING:-FLOOD_PADDING, FLOOD_PADDING:-FLOOD_PADDING] = _UNVISITED
    # The queue starts with the inner ring of the padding.
    columns = np.arange(1, width - 1)
    row_starts = np.arange(2, height - 2) * width
    ring = np.concatenate([width + columns, (height - 2) * width + columns, row_starts + 1, row_starts + width - 2])
    drainage = DrainageNetwork(
        np.empty((height - 2) * (width - 2), np.int32), flow_directions.ravel(), NEIGHBOR_OFFSETS @ (width, 1)
    )
    drainage.order[: len(ring)] = ring
    cell_count = len(drainage.order)
    queue_end = len(ring)
    sorted_position = 0
    for start in range(0, cell_count, CELLS_PER_REPORT):
        stop = min(start + CELLS_PER_REPORT, cell_count)
        queue_end, sorted_position = _advance_flood(
            flat_elevations,
            flat_elevations.view(np.int32),
            *drainage,
            sorted_cells,
            start,
            stop,
            queue_end,
            sorted_position,
        )
        progress.report(stop / cell_count)
    return drainage


def _sort_cells_by_elevation(elevations: Floats) -> Integers:
    """Return the indices of the valid cells, by elevation and then by index. Sorting needs 8 bytes per cell."""
    keys = np.empty(len(elevations), np.int64)
    count = _pack_sort_keys(elevations, elevations.view(np.int32), keys)
    keys[:count].sort()
    # The indices are compacted in place, because a copy would raise the peak memory use.
    _unpack_indices(keys[:count], keys.view(np.int32))
    keys.resize(count // 2 + 1, refcheck=False)
    return keys.view(np.int32)[:count]


@njit(cache=True, nogil=True)
def _pack_sort_keys(elevations: Floats, elevation_bits: Integers, keys: Integers) -> int:
    """Write a key for each valid cell, with its elevation in the high 32 bits and its index in the low. Count them."""
    count = 0
    for cell in range(len(elevations)):
        # Floats sort in the same order as their bit patterns, once the magnitude bits of negative values are inverted.
        bits = np.int64(elevation_bits[cell])
        keys[count] = (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | cell
        count += elevations[cell] > -np.inf
    return count


@njit(cache=True, nogil=True)
def _unpack_indices(keys: Integers, indices: Integers) -> None:
    for position in range(len(keys)):
        indices[position] = keys[position] & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def _advance_flood(
    elevations: Floats,
    elevation_bits: Integers,
    order: Integers,
    flow_directions: Bytes,
    offsets: Integers,
    sorted_cells: Integers,
    start: int,
    stop: int,
    queue_end: int,
    sorted_position: int,
) -> tuple[int, int]:
    """Process `order[start:stop]`, and return the new `queue_end` and `sorted_position`.

    `order[position:queue_end]` is the queue of cells at the current flood level, and `sorted_cells[:sorted_position]`
    have been scanned. When the queue is empty, the scan continues to the lowest frontier cell and enqueues every
    frontier cell of that elevation. Each dequeued cell raises and enqueues its unvisited neighbours that are no higher,
    and adds the others to the frontier.
    """
    width = offsets[6]
    for position in range(start, stop):
        is_queue_empty = position == queue_end
        while is_queue_empty and sorted_position < len(sorted_cells):
            cell = sorted_cells[sorted_position]
            upcoming_cell = sorted_cells[min(sorted_position + PREFETCH_DISTANCE, len(sorted_cells) - 1)]
            for row_offset in (-width, 0, width):
                prefetch_element(elevations, upcoming_cell + row_offset)
                prefetch_element(flow_directions, upcoming_cell + row_offset)
            if _FRONTIER_FLAG <= flow_directions[cell] < _UNVISITED:
                if position < queue_end and elevation_bits[cell] != elevation_bits[order[position]]:
                    break
                flow_directions[cell] -= _FRONTIER_FLAG
                order[queue_end] = cell
                queue_end += 1
            elif position < queue_end and elevations[cell] > elevations[order[position]]:
                break
            sorted_position += 1
        cell = order[position]
        elevation = elevations[cell]
        for direction in range(8):
            neighbor = np.uint64(cell + offsets[direction])
            if flow_directions[neighbor] != _UNVISITED:
                continue
            if elevations[neighbor] <= elevation:
                elevations[neighbor] = elevation
                flow_directions[neighbor] = 7 - direction
                order[queue_end] = neighbor
                queue_end += 1
            else:
                flow_directions[neighbor] = 7 - direction + _FRONTIER_FLAG
    return queue_end, sorted_position
