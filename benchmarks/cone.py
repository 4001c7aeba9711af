"""The baseline of the runout benchmark: the cells that lie below a source cell, within a reach angle.

A cell is within reach if the straight line up to some source is steeper than the angle: z_source − z > d tan(angle).
Each source is therefore the apex of a cone, and a cell is within reach if the highest cone passes above it. Cells
inherit the best apex of their neighbors, in one sweep from the north and one from the south. A sweep stores only its
previous row, so the distance is not limited. Intervening ridges are ignored, which is conservative.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import BLOCK_SIZE, Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster

_Apex = tuple[float, float, float]
"""The row, column and elevation of a source cell."""
_NO_APEX = (0.0, 0.0, -math.inf)


def compute_reach_mask(dem: Raster, is_source: Callable[[Window], Mask], angle_degrees: float) -> Raster:
    """Return a raster that is 1 in the cells of `dem` within the reach angle `angle_degrees` of a source, else 0.

    `is_source` returns the mask of the source cells in a window. The computation takes about 40 bytes of memory for
    each cell of a strip of 512 rows.
    """
    tangent = math.tan(math.radians(angle_degrees))
    from_north, from_south = map_in_threads(partial(_sweep_grid, dem, is_source, tangent), (1, -1))
    return ComputedRaster(dem.grid, lambda window: np.maximum(from_north.read(window), from_south.read(window)))


def _sweep_grid(dem: Raster, is_source: Callable[[Window], Mask], tangent: float, row_step: int) -> Raster:
    """Sweep strip by strip: from the first row if `row_step` is 1, and from the last if it is -1."""
    grid = dem.grid
    result = DiskRaster(grid)
    apexes = np.tile(_NO_APEX, (grid.width, 1))
    for first_row in range(0, grid.height, BLOCK_SIZE)[::row_step]:
        strip = Window(first_row, 0, min(BLOCK_SIZE, grid.height - first_row), grid.width)
        rows = np.arange(first_row, first_row + strip.height)
        steps = get_geodesic_metrics(grid).compute_steps_at(rows, np.full(strip.height, grid.width // 2))
        drops = tangent * np.column_stack([np.hypot(*steps[2:]), np.hypot(*steps[:2])])
        elevations = np.array(dem.read(strip), np.float32)
        reached = np.zeros(strip.shape, np.float32)
        _sweep_strip(elevations, np.array(is_source(strip)), drops, first_row, row_step, apexes, reached)
        for block in grid.blocks[grid.get_block_index(first_row, 0) :][: grid.blocks_per_row]:
            result.write_block(block, reached[block.get_slices_in(strip)])
    return result


@njit(cache=True, nogil=True)
def _sweep_strip(
    elevations: Floats, is_source: Mask, drops: Floats, first_row: int, row_step: int, apexes: Floats, reached: Floats
) -> None:
    """Propagate the best apex through a strip of rows, and set `reached` to 1 where its cone is above the terrain.

    `apexes` holds the best apex of each column in the previous row, and is updated in place. `drops` holds, for each
    row, the cone's descent in metres per row and per column. A left-to-right pass gives each cell the best of its three
    neighbors in the previous row, itself and its left neighbor. A right-to-left pass then adds its right neighbor.
    """
    height, width = elevations.shape
    cone_heights = np.empty(width)
    for row in range(height) if row_step > 0 else range(height - 1, -1, -1):
        grid_row = float(first_row + row)
        row_drop = drops[row, 0]
        column_drop = drops[row, 1]
        # Apexes are carried in local variables, which is several times faster than reading them back from the array.
        previous = left = _NO_APEX
        middle = apexes[0, 0], apexes[0, 1], apexes[0, 2]
        for column in range(width):
            cell = grid_row, float(column), row_drop, column_drop
            right = _NO_APEX
            if column + 1 < width:
                right = apexes[column + 1, 0], apexes[column + 1, 1], apexes[column + 1, 2]
            best, cone_height = _select_higher_cone(_NO_APEX, -np.inf, left, cell)
            best, cone_height = _select_higher_cone(best, cone_height, middle, cell)
            best, cone_height = _select_higher_cone(best, cone_height, right, cell)
            if is_source[row, column] and elevations[row, column] >= cone_height:
                cone_height = float(elevations[row, column])
                best = grid_row, float(column), cone_height
            previous, cone_heights[column] = _select_higher_cone(best, cone_height, previous, cell)
            apexes[column, 0], apexes[column, 1], apexes[column, 2] = previous
            left, middle = middle, right
        for column in range(width - 1, -1, -1):
            cell = grid_row, float(column), row_drop, column_drop
            best = apexes[column, 0], apexes[column, 1], apexes[column, 2]
            previous, cone_height = _select_higher_cone(best, cone_heights[column], previous, cell)
            apexes[column, 0], apexes[column, 1], apexes[column, 2] = previous
            reached[row, column] = cone_height > elevations[row, column]


@njit(cache=True, nogil=True)
def _select_higher_cone(
    best: _Apex, best_height: float, candidate: _Apex, cell: tuple[float, float, float, float]
) -> tuple[_Apex, float]:
    """Return whichever of `best` and `candidate` has the higher cone at `cell`, and that cone's height there."""
    row, column, row_drop, column_drop = cell
    drop = math.sqrt(((candidate[0] - row) * row_drop) ** 2 + ((candidate[1] - column) * column_drop) ** 2)
    candidate_height = candidate[2] - drop
    return (candidate, candidate_height) if candidate_height > best_height else (best, best_height)
