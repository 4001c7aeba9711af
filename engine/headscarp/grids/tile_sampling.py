"""Fast sampling of a raster onto the grid of a map tile.

Pixel positions are interpolated between the nodes of a lattice that is transformed exactly. That needs one coordinate
transformation per tile, whereas warping needs one for each affine patch.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from affine import Affine
from rasterio.enums import Resampling

from headscarp.arrays import Floats
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.grids.warping import (
    LATTICE_SIZE,
    MAX_POSITION_ERROR,
    MAX_SOURCE_CELLS,
    find_bounding_window,
    find_source_window,
    transform_lattice,
    warp_window,
)

OverviewLoader = Callable[[int], Raster]
"""A function that returns a raster's overview at no more than a given level. Each level doubles the cell size."""

# pyproj initialises a transformation again in each thread, which with a datum shift costs as much as 20 tiles. All
# tiles therefore transform their lattices in one thread.
_TRANSFORM_EXECUTOR = ThreadPoolExecutor(1, "tile-transform")


def sample_tile(load_overview: OverviewLoader, grid: Grid, target: Grid, *, smooth: bool = False) -> Floats:
    """Sample a raster on `grid` at the pixels of `target`, and return a float32 array of the target's shape.

    `load_overview` supplies the coarsest overview that is no coarser than `target`. Sampling uses the nearest
    neighbour, or bilinear interpolation if `smooth` is set.
    """
    values = np.full(target.window.shape, np.nan, np.float32)
    covered, cell_coordinates = _TRANSFORM_EXECUTOR.submit(_locate_tile, grid, target).result()
    if covered and (source_window := find_bounding_window(cell_coordinates, grid)):
        cells_per_pixel = min(source_window.height / covered.height, source_window.width / covered.width)
        raster = load_overview(int(math.log2(max(1, cells_per_pixel))))
        to_overview = ~raster.grid.transform @ grid.transform
        cell_coordinates = cell_coordinates * [[to_overview.e], [to_overview.a]]
        values[covered.get_slices_in(target.window)] = _sample_window(raster, cell_coordinates, target, covered, smooth)
    return values


def _locate_tile(grid: Grid, target: Grid) -> tuple[Window | None, Floats]:
    """Return the window of `target` that may overlap `grid`, and its lattice in the rows and columns of `grid`."""
    # At low zoom levels, most of a tile cannot be transformed to the grid's CRS.
    covered = find_source_window(target, grid, grid.window)
    return covered, np.stack(transform_lattice(grid, target, covered) if covered else ([], []))


def downsample_grid(grid: Grid) -> Grid:
    """Return the grid with the same origin as `grid` and twice its cell size."""
    return Grid(grid.crs, grid.transform @ Affine.scale(2), (grid.height + 1) // 2, (grid.width + 1) // 2)


def downsample_raster(raster: Raster) -> Raster:
    """Return `raster` at half its resolution. Each cell is the mean of the valid values in a 2 × 2 block."""

    def sum_2x2_blocks(fine: np.ndarray) -> np.ndarray:
        pairs = fine[::2] + fine[1::2]
        return pairs[:, ::2] + pairs[:, 1::2]

    def compute_window(window: Window) -> Floats:
        fine = raster.read(Window(*(2 * cells for cells in window)))
        is_valid = ~np.isnan(fine)
        if is_valid.all():
            return sum_2x2_blocks(fine) / 4
        with np.errstate(invalid="ignore"):
            return sum_2x2_blocks(np.where(is_valid, fine, 0)) / sum_2x2_blocks(is_valid.view(np.uint8))

    return ComputedRaster(downsample_grid(raster.grid), compute_window)


def _sample_window(raster: Raster, cell_coordinates: Floats, target: Grid, window: Window, smooth: bool) -> Floats:
    nodes = cell_coordinates.reshape(2, LATTICE_SIZE, LATTICE_SIZE).transpose(0, 2, 1)
    source = find_bounding_window(cell_coordinates, raster.grid)
    if not source or source.height * source.width > MAX_SOURCE_CELLS or not _is_nearly_linear(nodes, window):
        return warp_window(raster, target, window, Resampling.bilinear if smooth else Resampling.nearest)
    # Positions outside the raster are clipped to this padding, which is NaN there.
    source = source.with_padding(1)
    cells = np.ascontiguousarray(raster.read(source))
    rows = _interpolate_lattice(nodes[0] - source.row, window).clip(0.5, source.height - 0.51)
    columns = _interpolate_lattice(nodes[1] - source.column, window).clip(0.5, source.width - 0.51)
    return _sample_bilinear(cells, rows, columns) if smooth else _sample_nearest(cells, rows, columns)


def _is_nearly_linear(nodes: Floats, window: Window) -> bool:
    """Return True if linear interpolation between `nodes` is accurate to `MAX_POSITION_ERROR` pixels.

    It is not accurate around a pole, or across the seam of a global grid.
    """
    if not np.isfinite(nodes).all():
        return False
    # A chord deviates from a parabola by at most one eighth of the second difference.
    error = sum(np.abs(np.diff(nodes, 2, axis)).max() for axis in (1, 2)) / 8
    pixel_size = np.hypot(*np.diff(nodes, axis=1)).min() * (LATTICE_SIZE - 1) / window.height
    return bool(error < MAX_POSITION_ERROR * pixel_size)


def _interpolate_lattice(nodes: Floats, window: Window) -> Floats:
    """Interpolate the values at the lattice `nodes` bilinearly to the cell centres of `window`."""

    def interpolate_rows(values: Floats, count: int) -> Floats:
        fractions, whole_parts = np.modf((np.arange(count, dtype=np.float32) + 0.5) * ((LATTICE_SIZE - 1) / count))
        node_indices = whole_parts.astype(np.intp)
        return values.take(node_indices, 0) + np.diff(values, axis=0).take(node_indices, 0) * fractions[:, None]

    node_rows = np.ascontiguousarray(interpolate_rows(nodes.T, window.width).T, np.float32)
    return interpolate_rows(node_rows, window.height)


def _sample_nearest(cells: Floats, rows: Floats, columns: Floats) -> Floats:
    return cells.take(rows.astype(np.int32) * cells.shape[1] + columns.astype(np.int32))


def _sample_bilinear(cells: Floats, rows: Floats, columns: Floats) -> Floats:
    """Interpolate `cells` at `rows` and `columns`, falling back to the nearest neighbour next to nodata."""
    top = np.floor(rows - 0.5)
    left = np.floor(columns - 0.5)
    width = cells.shape[1]
    corners = top.astype(np.intp) * width + left.astype(np.intp)
    column_fractions = columns - 0.5 - left
    upper_left, upper_right, lower_left, lower_right = (
        cells.ravel()[offset:].take(corners, mode="clip") for offset in (0, 1, width, width + 1)
    )
    upper = upper_left + (upper_right - upper_left) * column_fractions
    lower = lower_left + (lower_right - lower_left) * column_fractions
    values = upper + (lower - upper) * (rows - 0.5 - top)
    is_missing = np.isnan(values)
    values[is_missing] = _sample_nearest(cells, rows[is_missing], columns[is_missing])
    return values
