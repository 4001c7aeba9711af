"""The cells from which runout starts: the given sources, and the borders of the terrain that the DEM does not show."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from headscarp.arrays import Floats, Integers, Mask
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING
from headscarp.execution.threads import run_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster

# The relief within this many metres of a cell bounds the height of the unseen terrain beside it.
RELIEF_DISTANCE = 1_000.0


def remove_small_patches(grid: Grid, mask: Mask, min_area: float) -> Mask:
    """Return `mask`, which is on `grid`, without its 8-connected patches of less than `min_area` square metres."""
    if not mask.any():
        return mask
    labels, areas = _measure_patches(grid, mask, grid.window)
    return mask & (areas >= min_area)[labels]


def compute_border_energy_lines(dem: Raster, min_area: float) -> Floats:
    """Return the elevation from which a mass could enter each cell of `dem` from unseen terrain, or -inf, padded.

    A mass can enter a cell beside the grid's edge, or beside a gap of at least `min_area` square metres. Its height
    above the cell is the largest difference between the cell and those within `RELIEF_DISTANCE` along the rows and
    columns: unseen terrain may be as high as the visible hills, or continue a slope that rises towards it, but the edge
    of a plain admits nothing. A small gap cannot hide a large slope, so the height is at most the root of its area.
    """
    grid = dem.grid
    padded_window = grid.window.with_padding(FLOOD_PADDING)
    elevations = dem.read(padded_window)
    is_unseen = np.isnan(elevations)
    labels, areas = _measure_patches(grid, is_unseen, padded_window)
    areas[labels[0, 0]] = np.inf
    max_heights = np.where((areas >= min_area) & (areas > 0), np.sqrt(areas), -np.inf).astype(np.float32)
    radii = [max(round(RELIEF_DISTANCE / size), 1) for size in reversed(get_geodesic_metrics(grid).cell_size)]
    energy_lines = np.full(elevations.shape, -np.inf, np.float32)

    def set_energy_lines(block: Window) -> None:
        slices = block.with_padding(1).get_slices_in(padded_window)
        if not is_unseen[slices].any():
            return
        height_limits = ndimage.maximum_filter(max_heights[labels[slices]], 3)[1:-1, 1:-1]
        rows, columns = np.nonzero((height_limits > -np.inf) & ~is_unseen[slices][1:-1, 1:-1])
        if rows.size:
            cells = rows + block.row + FLOOD_PADDING, columns + block.column + FLOOD_PADDING
            heights = np.minimum(_measure_relief(elevations, cells, radii), height_limits[rows, columns])
            energy_lines[cells] = elevations[cells] + heights

    run_in_threads(set_energy_lines, grid.blocks)
    return energy_lines


def _measure_relief(elevations: Floats, cells: tuple[Integers, Integers], radii: Sequence[int]) -> Floats:
    """Return the largest difference in `elevations` between each of `cells` and those within `radii` on each axis."""
    slices = [
        slice(max(indices.min() - radius, 0), indices.max() + radius + 1)
        for indices, radius in zip(cells, radii, strict=True)
    ]
    nearby_elevations = elevations[*slices]
    nearby_cells = cells[0] - slices[0].start, cells[1] - slices[1].start
    reliefs = np.zeros(len(cells[0]), np.float32)
    for sign in (1, -1):
        highest = ndimage.maximum_filter(np.fmax(sign * nearby_elevations, -np.inf), [2 * size + 1 for size in radii])
        np.maximum(reliefs, highest[nearby_cells] - sign * elevations[cells], out=reliefs)
    return reliefs


def _measure_patches(grid: Grid, mask: Mask, window: Window) -> tuple[Integers, Floats]:
    """Label the 8-connected patches of `mask`, which covers `window`, and return the labels and their areas on `grid`.

    Areas are in square metres. The label 0 is the background, and has no area.
    """
    labels, patch_count = ndimage.label(mask, np.ones((3, 3)))
    areas = np.zeros(patch_count + 1)
    for block in grid.blocks:
        slices = block.get_slices_in(window)
        if mask[slices].any():
            cell_areas = get_geodesic_metrics(grid).compute_window_areas(block)
            np.add.at(areas, labels[slices][mask[slices]], cell_areas[mask[slices]])
    return labels, areas
