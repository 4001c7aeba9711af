"""The cells that drain into a part of a DEM, which are all that flow accumulation in that part needs."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.derived.hydrology.priority_flood import NEIGHBOR_OFFSETS
from headscarp.derived.hydrology.tiled_filling import TileFiller
from headscarp.derived.hydrology.tiles import ScratchArray, Tiling, get_shared_window
from headscarp.grids.grid import Window
from headscarp.progress import Progress


def mark_catchments(filler: TileFiller, tiling: Tiling, windows: Sequence[Window], progress: Progress) -> ScratchArray:
    """Return 1 for the cells of `windows` and for those that may drain into them, and 0 for the others.

    A flat is marked whole, because the directions of its cells depend on all its outlets. `filler` fills the tiles
    that hold the marked cells and their neighbours.
    """
    marks = ScratchArray(filler.filled.extent, np.uint8, 0)
    pending_tiles = set()
    for window in windows:
        marks.write(window, np.ones(window.shape, np.uint8))
        shared_extent = Window(window.row - 1, window.column - 1, window.height + 1, window.width + 1)
        pending_tiles.update(tiling.list_overlapping_tiles(shared_extent))
    round_progress = progress
    while tiles := sorted(pending_tiles):
        filler.fill_tiles(tiles, round_progress)
        # The size of the catchments is not known, so later rounds only check for cancellation.
        round_progress = progress.begin_stage(1, 1)
        for tile in round_progress.track_items(tiles, len(tiles)):
            pending_tiles.remove(tile)
            window = get_shared_window(tile)
            previous_marks = marks.read(window)
            padded_marks = np.pad(previous_marks, 1)
            levels = np.pad(filler.filled.read(window), 1, constant_values=-np.inf)
            _mark_upstream_cells(levels.ravel(), NEIGHBOR_OFFSETS @ (levels.shape[1], 1), padded_marks.ravel())
            marks.write(window, padded_marks[1:-1, 1:-1])
            is_new = padded_marks[1:-1, 1:-1] != previous_marks
            for neighbor in tiling.list_neighbors(tile):
                overlap = window.intersect_with(get_shared_window(neighbor))
                assert overlap
                if is_new[overlap.get_slices_in(window)].any():
                    pending_tiles.add(neighbor)
    return marks


@njit(cache=True, nogil=True)
def _mark_upstream_cells(levels: Floats, offsets: Integers, marks: Bytes) -> None:
    """Mark each cell that a path which never descends reaches from a marked cell. The border must be -inf."""
    stack = np.empty(len(levels), np.int32)
    stack_size = 0
    for cell in range(len(levels)):
        if marks[cell] and levels[cell] > -np.inf:
            stack[stack_size] = cell
            stack_size += 1
    while stack_size:
        stack_size -= 1
        cell = stack[stack_size]
        for offset in offsets:
            if not marks[cell + offset] and levels[cell + offset] >= levels[cell]:
                marks[cell + offset] = 1
                stack[stack_size] = cell + offset
                stack_size += 1
