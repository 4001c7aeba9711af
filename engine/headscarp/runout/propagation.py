"""The kernel that propagates one kind of movement from its sources over the terrain.

A moving mass has two values. Its energy line starts at the source's elevation and descends at the travel angle along
the path. Its reserve is the length that a slide has left, or the kinetic head of a debris flow. A step to a neighbour
is possible if it is near the steepest direction, the energy line stays above the ground and the reserve is not
negative. Each cell keeps the highest energy line and, independently, the largest reserve that arrive there.

Both values only increase, so the result is a fixed point that does not depend on the order of the visits, and more
sources never reach fewer cells. Steps need not descend, which is how a mass crosses pits and flats. The sources are
released tile by tile, which keeps the priority queue small and the time proportional to the number of cells. That queue
is a ring of buckets of energy lines, as in Dial's algorithm, and each bucket is a linked list.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers, Mask
from headscarp.derived.hydrology.flow_accumulation import PATCH_SIZE
from headscarp.derived.hydrology.priority_flood import CELLS_PER_REPORT, FLOOD_PADDING
from headscarp.execution.threads import run_in_threads
from headscarp.progress import Progress
from headscarp.runout.terrain import Terrain

# Larger tiles make the queue slow, and smaller ones revisit more cells from their neighbours.
_TILE_SIZE = 128
_BUCKET_COUNT = 4096
_BUCKETS_PER_STEP = 4


class Movement(NamedTuple):
    """The rules of one kind of movement. Each pair has the value for open ground, then the value for a channel."""

    travel_gradient: float
    """The tangent of the travel angle."""
    max_reserve: float
    reserve_per_drop: float
    """The reserve that a metre of descent adds."""
    reserve_per_distance: tuple[float, float]
    """The reserve that a metre of horizontal travel uses."""
    min_gradient_ratio: tuple[float, float]
    """The fraction of the steepest gradient, less `gradient_tolerance`, that a step must have."""
    gradient_tolerance: float
    """How much less steep a step may be than that fraction. On level ground, it is the steepest possible ascent."""
    deviation_cost: float
    """The extra reserve that a metre uses for each unit by which its gradient is less than the steepest."""


class Front(NamedTuple):
    """The state of a propagation, in arrays with the terrain's padded shape."""

    energy_lines: Floats
    """The elevation of the energy line, or -inf in a cell that is neither a source nor reached."""
    reserves: Floats
    steps: Bytes
    """1 plus the direction of the step that brought the energy line, or 0 if no step did."""
    is_pending: Mask
    """Whether the cell's values have yet to be passed to its neighbours."""

    @classmethod
    def from_energy_lines(cls, energy_lines: Floats, initial_reserves: Sequence[float]) -> list["Front"]:
        """Return a front for each of `initial_reserves`, whose sources are the cells with finite `energy_lines`.

        The first front takes over `energy_lines`, and the others copy it.
        """
        is_source = energy_lines > -np.inf
        return [
            cls(
                energy_lines.copy() if index else energy_lines,
                np.where(is_source, np.float32(reserve), np.float32(-1)),
                np.zeros(is_source.shape, np.uint8),
                is_source.copy(),
            )
            for index, reserve in enumerate(initial_reserves)
        ]


def propagate_fronts(
    terrain: Terrain, movements: Sequence[Movement], fronts: Sequence[Front], progress: Progress
) -> None:
    """Propagate each of `movements` over `terrain` in a thread of its own, updating its entry of `fronts` in place."""
    row_stop, column_stop = (size - FLOOD_PADDING for size in terrain.elevations.shape)

    def propagate_rows(rows: range, index: int) -> None:
        for row in rows:
            height = min(_TILE_SIZE, row_stop - row)
            for column in range(FLOOD_PADDING, column_stop, _TILE_SIZE):
                width = min(_TILE_SIZE, column_stop - column)
                _propagate_tile(terrain, movements[index], fronts[index], row, column, height, width)

    first_rows = range(FLOOD_PADDING, row_stop, _TILE_SIZE)
    batch_size = max(CELLS_PER_REPORT // (_TILE_SIZE * column_stop), 1)
    batches = [first_rows[start : start + batch_size] for start in range(0, len(first_rows), batch_size)]
    for rows in progress.track_items(batches, len(batches)):
        run_in_threads(partial(propagate_rows, rows), range(len(fronts)))


@njit(cache=True, nogil=True, error_model="numpy")
def _propagate_tile(
    terrain: Terrain, movement: Movement, front: Front, first_row: int, first_column: int, height: int, width: int
) -> None:
    """Propagate from the pending cells of a tile, highest energy line first, as far as they reach on the grid."""
    elevations = terrain.elevations.ravel()
    surface = terrain.surface.ravel()
    is_channel = terrain.is_channel.ravel()
    energy_lines = front.energy_lines.ravel()
    reserves = front.reserves.ravel()
    steps = front.steps.ravel()
    is_pending = front.is_pending.ravel()
    offsets = terrain.offsets
    stride = terrain.elevations.shape[1]
    distances = terrain.distances
    # Energy lines that are one step apart lie in different buckets.
    min_distance = distances[first_row // PATCH_SIZE, first_column // PATCH_SIZE].min()
    buckets_per_meter = _BUCKETS_PER_STEP / (max(movement.travel_gradient, 0.01) * min_distance)
    bucket_heads = np.full(_BUCKET_COUNT, -1, np.int32)
    # Each entry is a cell, and the index of the next entry in its bucket.
    entries = np.empty((2 * _TILE_SIZE**2, 2), np.int32)
    entry_count = 0
    rank = np.iinfo(np.int64).max
    for row in range(first_row, first_row + height):
        for cell in range(row * stride + first_column, row * stride + first_column + width):
            if is_pending[cell]:
                cell_rank = int(-buckets_per_meter * energy_lines[cell])
                rank = min(rank, cell_rank)
                _push_entry(entries, entry_count, bucket_heads, cell_rank, cell)
                entry_count += 1
    queued_count = entry_count
    gradients = np.empty(8)
    while queued_count:
        entry = bucket_heads[rank & _BUCKET_COUNT - 1]
        if entry < 0:
            rank += 1
            continue
        cell, bucket_heads[rank & _BUCKET_COUNT - 1] = entries[entry, 0], entries[entry, 1]
        queued_count -= 1
        if not is_pending[cell]:
            continue
        is_pending[cell] = False
        if entry_count + 8 > len(entries):
            entries = np.concatenate((entries, entries))
        patch_row = cell // stride // PATCH_SIZE
        patch_column = cell % stride // PATCH_SIZE
        steepest_gradient = 0.0
        for direction in range(8):
            drop = surface[cell] - surface[cell + offsets[direction]]
            if drop == np.inf:
                # The slope is extrapolated past the edge of the data. Otherwise the mass would run along the edge.
                drop = surface[cell - offsets[direction]] - surface[cell]
            gradients[direction] = drop / distances[patch_row, patch_column, direction]
            steepest_gradient = max(steepest_gradient, gradients[direction])
        min_gradient = movement.min_gradient_ratio[int(is_channel[cell])] * steepest_gradient
        min_gradient -= movement.gradient_tolerance
        for direction in range(8):
            neighbor = cell + offsets[direction]
            if gradients[direction] < min_gradient or surface[neighbor] == -np.inf:
                continue
            distance = distances[patch_row, patch_column, direction]
            energy_line = np.float32(energy_lines[cell] - movement.travel_gradient * distance)
            reserve_change = movement.reserve_per_drop * gradients[direction]
            reserve_change -= movement.reserve_per_distance[int(is_channel[neighbor])]
            reserve_change -= movement.deviation_cost * (steepest_gradient - gradients[direction])
            reserve = np.float32(min(reserves[cell] + reserve_change * distance, movement.max_reserve))
            if energy_line <= elevations[neighbor] or reserve < 0:
                continue
            must_enqueue = False
            if reserve > reserves[neighbor]:
                reserves[neighbor] = reserve
                must_enqueue = not is_pending[neighbor]
            if energy_line > energy_lines[neighbor]:
                energy_lines[neighbor] = energy_line
                steps[neighbor] = direction + 1
                must_enqueue = True
            if must_enqueue:
                is_pending[neighbor] = True
                neighbor_rank = max(rank, int(-buckets_per_meter * energy_lines[neighbor]))
                _push_entry(entries, entry_count, bucket_heads, neighbor_rank, neighbor)
                entry_count += 1
                queued_count += 1


@njit(cache=True, nogil=True, inline="always")
def _push_entry(entries: Integers, entry: int, bucket_heads: Integers, rank: int, cell: int) -> None:
    """Store `cell` as `entry`, at the head of the bucket of `rank`. The order of the buckets affects only speed."""
    entries[entry, 0] = cell
    entries[entry, 1] = bucket_heads[rank & _BUCKET_COUNT - 1]
    bucket_heads[rank & _BUCKET_COUNT - 1] = entry
