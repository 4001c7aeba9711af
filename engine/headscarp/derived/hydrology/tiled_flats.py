"""Flow directions across flat areas, by tiles, equal to those that `fill_depressions` gives for the whole grid.

A flat drains along a breadth-first search from its outlets, in which the queue's order breaks ties. Here the search
advances in rounds of a fixed number of steps. Within a round, a cell depends only on cells within that distance, so a
tile with a margin can be searched alone. Between rounds only the frontier is held in memory, in the queue's order.
"""

from functools import partial

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.derived.hydrology.priority_flood import NEIGHBOR_OFFSETS
from headscarp.derived.hydrology.tiles import ScratchArray
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.progress import Progress

# A cell's byte has its direction in the bits of `DIRECTION_MASK`, and a flag for the parity of the round that set it.
# A tile ignores the flag of the current round, which other tiles are setting. The cells of two rounds ago have the same
# flag, but those of the last round enclose them.
DIRECTION_MASK = 7
_EVEN_ROUND, _ODD_ROUND = 8, 16
# Within one search, this marks the cells that are queued, and the window's border.
_CLOSED = 32
_STEPS_PER_TILE_SIDE = 16


def route_flats_by_tiles(
    filled: ScratchArray, marks: ScratchArray | None, all_tiles: list[Window], tile_size: int, progress: Progress
) -> ScratchArray:
    """Return each cell's direction: to its lowest neighbour in `filled`, or on a flat towards the nearest outlet.

    `all_tiles` must cover the cells with data, or those that `marks` selects if it is given. It must select whole
    flats, and the other cells get no direction.
    """
    directions = ScratchArray(filled.extent, np.uint8, _EVEN_ROUND | _ODD_ROUND)
    tiles = all_tiles
    step_count = max(2, tile_size // _STEPS_PER_TILE_SIDE)
    frontier = None
    round_flag = _EVEN_ROUND
    round_progress = progress.begin_stage(0, 0.9)
    while tiles:
        search_tile = partial(_search_tile, filled, marks, directions, frontier, round_flag, step_count)
        ranked_cells = np.concatenate(list(map_in_threads(search_tile, tiles, round_progress)))
        frontier = ranked_cells[np.argsort(ranked_cells[:, 0], kind="stable"), 1:]
        tiles = [part for tile in all_tiles if (part := _crop_to_frontier(tile, frontier, step_count))]
        round_flag ^= _EVEN_ROUND | _ODD_ROUND
        round_progress = progress.begin_stage(1, 1)
    return directions


def _search_tile(
    filled: ScratchArray,
    marks: ScratchArray | None,
    directions: ScratchArray,
    frontier: Integers | None,
    round_flag: int,
    step_count: int,
    tile: Window,
) -> Integers:
    """Advance the search in `tile` from the rows and columns of `frontier`, or from the outlets if that is None.

    Return the part of the next frontier that descends from the tile's cells, in order: the rank of each cell's
    ancestor, its row and its column.
    """
    # The descendants lie up to `step_count` outside the tile, and depend on cells as far again.
    window = tile.with_padding(2 * step_count + 2)
    origin = np.array([window.row, window.column])
    elevations = filled.read(window)
    offsets = NEIGHBOR_OFFSETS @ (window.width, 1)
    states = np.zeros(window.shape, np.uint8) if frontier is None else directions.read(window)
    states[[0, -1]] = states[:, [0, -1]] = _CLOSED
    if frontier is None:
        if marks:
            states[marks.read(window) == 0] = _CLOSED
        seeds = _find_outlets(elevations.ravel(), offsets, states.ravel())
        seed_cells = np.column_stack(np.divmod(seeds, window.width)) + origin
        ranks = seed_cells @ (filled.extent.width, 1)
    else:
        ranks = np.flatnonzero(_is_inside(frontier, window.with_padding(-1)))
        seed_cells = frontier[ranks]
        seeds = (seed_cells - origin) @ (window.width, 1)
    cells, ancestors = _advance_search(elevations.ravel(), offsets, seeds, round_flag, step_count, states.ravel())
    directions.write(tile, states[tile.get_slices_in(window)] & (_CLOSED - 1))
    is_descendant = _is_inside(seed_cells[ancestors], tile)
    rows, columns = np.divmod(cells[is_descendant], window.width)
    return np.column_stack([ranks[ancestors[is_descendant]], rows + window.row, columns + window.column])


def _crop_to_frontier(tile: Window, frontier: Integers, step_count: int) -> Window | None:
    """Return the part of `tile` that `frontier` can reach in `step_count` steps, or None if there is none."""
    cells = frontier[_is_inside(frontier, tile.with_padding(step_count))]
    if not len(cells):
        return None
    bounds = Window(*cells.min(axis=0).tolist(), *(np.ptp(cells, axis=0) + 1).tolist())
    return tile.intersect_with(bounds.with_padding(step_count))


def _is_inside(cells: Integers, window: Window) -> np.ndarray:
    (top, bottom), (left, right) = window.ranges
    rows, columns = cells.T
    return np.asarray((rows >= top) & (rows < bottom) & (columns >= left) & (columns < right))


@njit(cache=True, nogil=True)
def _find_outlets(elevations: Floats, offsets: Integers, states: Bytes) -> Integers:
    """Direct each cell that has a lower neighbour to the lowest. Return those of them that border a flat cell."""
    for cell in range(len(states)):
        if states[cell] == _CLOSED:
            continue
        lowest_elevation = elevations[cell]
        if lowest_elevation == -np.inf:
            states[cell] = _EVEN_ROUND | _ODD_ROUND
            continue
        for direction in range(8):
            if elevations[cell + offsets[direction]] < lowest_elevation:
                lowest_elevation = elevations[cell + offsets[direction]]
                states[cell] = direction | _EVEN_ROUND | _ODD_ROUND
    is_outlet = np.zeros(len(states), np.bool_)
    for cell in range(len(states)):
        if states[cell] == 0:
            for offset in offsets:
                if states[cell + offset] & _ODD_ROUND and elevations[cell + offset] == elevations[cell]:
                    is_outlet[cell + offset] = True
    return np.flatnonzero(is_outlet)


@njit(cache=True, nogil=True)
def _advance_search(
    elevations: Floats, offsets: Integers, seeds: Integers, round_flag: int, step_count: int, states: Bytes
) -> tuple[Integers, Integers]:
    """Search for `step_count` steps. Return the last step's cells in order, and the index of the seed of each."""
    queue = np.empty(len(states), np.int32)
    ancestors = np.empty(len(states), np.int32)
    queue[: len(seeds)] = seeds
    ancestors[: len(seeds)] = np.arange(len(seeds))
    visited_mask = (_EVEN_ROUND | _ODD_ROUND | _CLOSED) ^ round_flag
    start, stop = 0, len(seeds)
    for _ in range(step_count):
        queue_end = stop
        for position in range(start, stop):
            cell = queue[position]
            for direction in range(8):
                neighbor = cell + offsets[direction]
                if not states[neighbor] & visited_mask and elevations[neighbor] == elevations[cell]:
                    states[neighbor] = (7 - direction) | round_flag | _CLOSED
                    queue[queue_end], ancestors[queue_end] = neighbor, ancestors[position]
                    queue_end += 1
        start, stop = stop, queue_end
    return queue[start:stop].copy(), ancestors[start:stop].copy()
