"""Flow accumulation by tiles, whose memory use does not depend on the size of the DEM.

Each cell counts the neighbours that have yet to drain into it, and passes its area on when that count reaches 0. A
visit to a tile drains every such cell in it and in its margin, and schedules the tiles that the flow has entered. Each
cell is drained once. The margin lets flow that runs along a tile's edge cross it repeatedly within one visit.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers, Mask
from headscarp.derived.hydrology.flow_accumulation import (
    PATCH_SIZE,
    compute_catchment_area,
    compute_distance_weights,
    compute_flow_fractions,
)
from headscarp.derived.hydrology.inflow import NO_INFLOW, Inflow
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, NEIGHBOR_OFFSETS
from headscarp.derived.hydrology.tiled_catchments import mark_catchments
from headscarp.derived.hydrology.tiled_filling import TileFiller
from headscarp.derived.hydrology.tiled_flats import DIRECTION_MASK, route_flats_by_tiles
from headscarp.derived.hydrology.tiles import ScratchArray, Tiling, split_into_tiles
from headscarp.derived.settings import FlowRouting
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import BLOCK_SIZE, Grid, Window
from headscarp.grids.rasters import ArrayRaster, ComputedRaster, Raster, list_data_blocks
from headscarp.progress import SILENT, Progress

# Routing a whole grid is quicker, and takes 13 bytes per cell.
MAX_IN_MEMORY_CELLS = 2**25
# The labels of a tile's perimeter cells must fit in 16 bits.
TILE_SIZE = 2048

# A DEM with data in a smaller fraction of its blocks gets smaller tiles, of which more can be skipped.
_MAX_SPARSE_BLOCK_FRACTION = 0.25
_MARGINS_PER_TILE_SIDE = 16
# The donor count of a cell that has passed on its area, or that is outside the data.
_DRAINED = 255


def compute_catchment_raster(
    dem: Raster,
    routing: FlowRouting,
    progress: Progress = SILENT,
    inflow: Inflow = NO_INFLOW,
    blocks: Sequence[Window] | None = None,
) -> Raster:
    """Return the areas of `compute_catchment_area`, in square metres, for a DEM of any size.

    A grid of more than `MAX_IN_MEMORY_CELLS` is routed by tiles, which changes only the rounding of the sums. That
    takes about 150 MB of memory per core, and 10 bytes of temporary files per cell. If `blocks` is given, the areas may
    be wrong outside them, and only their catchments are routed.
    """
    if dem.grid.cell_count <= MAX_IN_MEMORY_CELLS:
        return ArrayRaster(dem.grid, compute_catchment_area(dem, routing, progress, inflow))
    is_sparse = len(list_data_blocks(dem, blocks)) < _MAX_SPARSE_BLOCK_FRACTION * len(dem.grid.blocks)
    tile_size = min(TILE_SIZE, BLOCK_SIZE) if is_sparse else TILE_SIZE
    tiling = Tiling(dem.grid.window, tile_size)
    filler = TileFiller(inflow.close_inlets(dem), tiling)
    marks = None
    if blocks is None or sum(block.height * block.width for block in blocks) > dem.grid.cell_count / 2:
        filler.fill_tiles(tiling.tiles, progress.begin_stage(0, 0.45))
    else:
        marks = mark_catchments(filler, tiling, list_data_blocks(dem, blocks), progress.begin_stage(0, 0.45))
    filled = filler.filled
    tiles = [
        tile for tile in tiling.tiles if filler.tiles_with_data.get(tile) and (not marks or marks.read(tile).any())
    ]
    directions = route_flats_by_tiles(filled, marks, tiles, tile_size, progress.begin_stage(0.45, 0.55))
    accumulator = _TileAccumulator(dem.grid, filled, directions, routing, tile_size // _MARGINS_PER_TILE_SIDE)
    initialize_tile = partial(accumulator.initialize_tile, inflow, marks)
    cell_count = sum(map_in_threads(initialize_tile, tiles, progress.begin_stage(0.55, 0.65)))
    progress = progress.begin_stage(0.65, 1)
    drained_count = 0
    # A dictionary is a first-in, first-out queue without duplicates.
    pending_tiles = dict.fromkeys(tiles)
    while pending_tiles:
        tile = next(iter(pending_tiles))
        del pending_tiles[tile]
        tile_drained_count, ready_cells = accumulator.drain_tile(tile)
        for tile_row, tile_column in np.unique(ready_cells // tile_size, axis=0):
            pending_tiles.setdefault(tiling.get_tile(tile_row, tile_column))
        drained_count += tile_drained_count
        progress.report(drained_count / max(cell_count, 1))
    assert drained_count == cell_count
    return ComputedRaster(dem.grid, accumulator.areas.read)


class _TileAccumulator:
    """The areas and donor counts of the cells of `grid`, given its `filled` elevations and their `directions`."""

    def __init__(
        self, grid: Grid, filled: ScratchArray, directions: ScratchArray, routing: FlowRouting, margin: int
    ) -> None:
        self._margin = margin
        self.areas = ScratchArray(grid.window, np.float32, 0)
        self._donor_counts = ScratchArray(grid.window, np.uint8, _DRAINED)
        self._grid = grid
        self._filled = filled
        self._directions = directions
        self._distance_weights = compute_distance_weights(grid, routing)
        self._is_single_direction = routing == "single"

    def initialize_tile(self, inflow: Inflow, marks: ScratchArray | None, tile: Window) -> int:
        """Store the source area and donor count of each cell of `tile`, and return how many cells must be drained.

        If `marks` is given, only the cells that it marks are drained.
        """
        window = tile.with_padding(2)
        donor_counts = np.zeros(window.shape, np.uint8)
        terrain = self._load_terrain(window)
        is_routed = terrain[0] > -np.inf
        if marks:
            is_routed &= marks.read(window).ravel().view(bool)
        _count_donors(*terrain, is_routed, donor_counts.ravel())
        donor_counts = donor_counts[tile.get_slices_in(window)]
        self._donor_counts.write(tile, donor_counts)
        for block in split_into_tiles(tile, BLOCK_SIZE):
            self.areas.write(block, inflow.compute_source_areas(self._grid, block))
        return int(np.count_nonzero(donor_counts != _DRAINED))

    def drain_tile(self, tile: Window) -> tuple[int, Integers]:
        """Drain what is ready in and around `tile`. Return the cell count, and the cells beyond that are now ready."""
        window = tile.with_padding(self._margin + 1)
        donor_counts = self._donor_counts.read(window)
        if donor_counts[tile.get_slices_in(window)].all():
            return 0, np.empty((0, 2), np.int64)
        areas = self.areas.read(window)
        drained_count = _drain_ready_cells(*self._load_terrain(window), donor_counts.ravel(), areas.ravel())
        self.areas.write(window, areas)
        self._donor_counts.write(window, donor_counts)
        ready_cells = np.column_stack(np.divmod(np.flatnonzero(donor_counts == 0), window.width))
        return drained_count, ready_cells + np.array([window.row, window.column])

    def _load_terrain(self, window: Window) -> tuple[Floats, Bytes, Integers, Floats, bool, int, int]:
        """Return the arguments that both kernels start with."""
        return (
            self._filled.read(window).ravel(),
            self._directions.read(window).ravel() & DIRECTION_MASK,
            NEIGHBOR_OFFSETS @ (window.width, 1),
            self._distance_weights,
            self._is_single_direction,
            window.row + FLOOD_PADDING,
            window.column + FLOOD_PADDING,
        )


@njit(cache=True, nogil=True, error_model="numpy")
def _count_donors(
    elevations: Floats,
    directions: Bytes,
    offsets: Integers,
    distance_weights: Floats,
    is_single_direction: bool,
    first_row: int,
    first_column: int,
    is_routed: Mask,
    donor_counts: Bytes,
) -> None:
    """Count the neighbours that drain into each cell. Counts within two cells of the window's edge are incomplete."""
    width = offsets[6]
    fractions = np.empty(8, np.float32)
    for row in range(1, len(elevations) // width - 1):
        for column in range(1, width - 1):
            cell = row * width + column
            if is_routed[cell]:
                patch = (first_row + row) // PATCH_SIZE, (first_column + column) // PATCH_SIZE
                compute_flow_fractions(
                    elevations, cell, directions, offsets, distance_weights, patch, is_single_direction, fractions
                )
                for direction in range(8):
                    donor_counts[np.uint64(cell + offsets[direction])] += fractions[direction] > 0
    for cell in range(len(elevations)):
        if not is_routed[cell]:
            donor_counts[cell] = _DRAINED


@njit(cache=True, nogil=True, error_model="numpy")
def _drain_ready_cells(
    elevations: Floats,
    directions: Bytes,
    offsets: Integers,
    distance_weights: Floats,
    is_single_direction: bool,
    first_row: int,
    first_column: int,
    donor_counts: Bytes,
    areas: Floats,
) -> int:
    """Drain each cell whose donor count is or becomes 0, except on the window's border, and return their number."""
    width = offsets[6]
    height = len(elevations) // width
    fractions = np.empty(8, np.float32)
    stack = np.empty(len(elevations), np.int32)
    drained_count = 0
    for source in range(len(elevations)):
        if donor_counts[source]:
            continue
        stack[0], stack_size = source, 1
        while stack_size:
            stack_size -= 1
            cell = stack[stack_size]
            row, column = divmod(np.uint32(cell), np.uint32(width))
            if not (0 < row < height - 1 and 0 < column < width - 1):
                continue
            patch = (first_row + row) // PATCH_SIZE, (first_column + column) // PATCH_SIZE
            compute_flow_fractions(
                elevations, cell, directions, offsets, distance_weights, patch, is_single_direction, fractions
            )
            donor_counts[cell] = _DRAINED
            drained_count += 1
            for direction in range(8):
                receiver = np.uint64(cell + offsets[direction])
                if fractions[direction] > 0 and donor_counts[receiver] != _DRAINED:
                    areas[receiver] += areas[cell] * fractions[direction]
                    donor_counts[receiver] -= 1
                    if donor_counts[receiver] == 0:
                        stack[stack_size] = receiver
                        stack_size += 1
    return drained_count
