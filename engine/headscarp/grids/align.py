"""Alignment of rasters to a target grid, and mosaics of tiles."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rasterio.enums import Resampling

from headscarp.arrays import Floats
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, FactorKind, Raster
from headscarp.grids.warping import (
    build_lattice,
    compute_cell_area_ratio,
    find_source_window,
    transform_lattice,
    warp_window,
)
from headscarp.limits import MAX_CELLS, check_limit

# Cell edges that differ by less than this fraction of a cell are treated as equal: the difference is rounding.
_ALIGNMENT_TOLERANCE = 0.01
# GDAL's mode resampling gives equal weight to every source cell that a target cell touches, however small the overlap.
# That is accurate only when a target cell covers many source cells.
_MIN_MODE_AREA_RATIO = 25


def align(raster: Raster, grid: Grid, kind: FactorKind) -> Raster:
    """Return `raster` resampled to `grid`. The values are computed on each read.

    If the two grids share their cell edges, values are copied unchanged. Otherwise `kind` selects the method. A
    continuous raster is interpolated bilinearly, or averaged if the source is finer. A categorical raster uses the
    nearest neighbour, or the mode if the source is much finer. An aspect always uses the nearest neighbour.
    """
    if raster.grid == grid:
        return raster
    offset = find_cell_offset(raster.grid, grid)
    if offset:
        row_offset, column_offset = offset

        def read_shifted_window(window: Window) -> Floats:
            return raster.read(Window(window.row + row_offset, window.column + column_offset, *window.shape))

        return ComputedRaster(grid, read_shifted_window, raster.dtype)
    area_ratio = compute_cell_area_ratio(raster.grid, grid)
    method = Resampling.nearest
    if kind == "continuous":
        method = Resampling.average if area_ratio >= 2 else Resampling.bilinear
    elif kind == "categorical" and area_ratio >= _MIN_MODE_AREA_RATIO:
        method = Resampling.mode
    return ComputedRaster(grid, lambda window: warp_window(raster, grid, window, method), raster.dtype)


def find_cell_offset(source: Grid, target: Grid) -> tuple[int, int] | None:
    """Return the row and column in `source` of the first cell of `target`, or None if their cell edges differ.

    Transformed coordinates are compared, so two definitions of the same CRS are treated as equal.
    """
    rows, columns = build_lattice(target.window)
    displacements = np.stack(transform_lattice(source, target, target.window)) - np.stack([rows, columns])
    if not np.isfinite(displacements).all():
        return None
    offset = np.round(displacements[:, :1])
    if np.abs(displacements - offset).max() > _ALIGNMENT_TOLERANCE:
        return None
    return int(offset[0, 0]), int(offset[1, 0])


def compute_covering_grid(grids: Sequence[Grid]) -> Grid:
    """Return the first of `grids`, oriented north up and extended by whole cells to cover all the others."""
    return _compute_cached_covering_grid(tuple(grids))


# Every hillshade tile needs its DEM's grid.
@lru_cache(maxsize=64)
def _compute_cached_covering_grid(grids: tuple[Grid, ...]) -> Grid:
    reference = grids[0].north_up()
    cell_coordinates = np.hstack([transform_lattice(reference, grid, grid.window) for grid in (reference, *grids[1:])])
    row, column = np.floor(np.nanmin(cell_coordinates, axis=1) + _ALIGNMENT_TOLERANCE)
    bottom, right = np.ceil(np.nanmax(cell_coordinates, axis=1) - _ALIGNMENT_TOLERANCE)
    check_limit((bottom - row) * (right - column), MAX_CELLS, "cells in the grid", "Map a smaller area.")
    return reference.get_subgrid(Window(int(row), int(column), int(bottom - row), int(right - column)))


def build_mosaic(tiles: Sequence[Raster], kind: FactorKind) -> Raster:
    """Join `tiles` into one raster on the first tile's cell edges, resampling the others according to `kind`.

    Where tiles overlap, the first one that has a value takes precedence.
    """
    if len(tiles) == 1:
        return tiles[0]
    grid = compute_covering_grid([tile.grid for tile in tiles])
    dtype = np.result_type(*(tile.dtype for tile in tiles))
    aligned_tiles = [(find_source_window(grid, tile.grid, tile.grid.window), align(tile, grid, kind)) for tile in tiles]

    def read_window(window: Window) -> Floats:
        values = np.full(window.shape, np.nan, dtype)
        for extent, tile in aligned_tiles:
            if extent and extent.intersect_with(window):
                np.copyto(values, tile.read(window), where=np.isnan(values))
        return values

    return ComputedRaster(grid, read_window, dtype)


def is_tile_pair(first: Grid, second: Grid, max_overlap: float = 0.5) -> bool:
    """Return True if less than the fraction `max_overlap` of each of `first` and `second` lies within the other."""

    def compute_overlap(inner: Grid, outer: Grid) -> float:
        rows, columns = transform_lattice(outer, inner, inner.window.with_padding(-1))
        return float(np.mean((rows > 0) & (rows < outer.height) & (columns > 0) & (columns < outer.width)))

    return max(compute_overlap(first, second), compute_overlap(second, first)) < max_overlap
