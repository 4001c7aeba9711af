"""Rasterisation of geometries: conversion to cell units, to rasters and to lists of covered cells."""

import numpy as np
import shapely
from rasterio.features import rasterize

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.grids.crs import Bounds, get_world_width, transform_points
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster

_BATCH_CELL_COUNT = 2**21


def transform_to_cell_units(geometries: Geometries, crs: str, grid: Grid) -> Geometries:
    """Transform `geometries` from `crs` to cell units, in which x is the column of `grid` and y is the row.

    A geometry with a vertex that cannot be transformed becomes None.
    """

    def transform_vertices(points: Floats) -> Floats:
        x, y = transform_points(points[:, 0], points[:, 1], crs, grid.crs)
        rows, columns = grid.map_to_cells(_unwrap_parts(geometries, x, grid), y)
        # A large sentinel replaces non-finite coordinates, because NaN would leave a polygon's ring unclosed.
        return np.nan_to_num(np.column_stack([columns, rows]), nan=1e30, posinf=1e30, neginf=1e30)

    transformed: Geometries = shapely.transform(geometries, transform_vertices)
    transformed[~(np.abs(shapely.bounds(transformed)).max(axis=1) < 1e30)] = None
    return transformed


def _unwrap_parts(geometries: Geometries, x: Floats, grid: Grid) -> Floats:
    """Return the vertex coordinates `x` of `geometries`, unwrapped in each part that then overlaps `grid`.

    Unwrapping would invert a part that crosses the meridian opposite the grid, so such a part is unchanged.
    """
    unwrapped = grid.unwrap_longitudes(x)
    world_width = get_world_width(grid.crs)
    if not world_width or np.array_equal(unwrapped, x, equal_nan=True):
        return x
    vertex_counts = shapely.get_num_coordinates(shapely.get_parts(geometries))
    vertex_counts = vertex_counts[vertex_counts > 0]
    part_starts = np.cumsum(vertex_counts) - vertex_counts
    low, unwrapped_low = np.minimum.reduceat([x, unwrapped], part_starts, axis=1)
    high, unwrapped_high = np.maximum.reduceat([x, unwrapped], part_starts, axis=1)
    west, _, east, _ = grid.bounds
    with np.errstate(invalid="ignore"):
        is_intact = (unwrapped_high - unwrapped_low <= high - low + 1e-9 * world_width) & (high - low < world_width)
    return np.where(
        np.repeat(is_intact & (unwrapped_low <= east) & (unwrapped_high >= west), vertex_counts), unwrapped, x
    )


def get_clip_bounds(window: Window) -> Bounds:
    """Return bounds in cell units, slightly larger than `window`, for clipping geometries.

    `shapely.clip_by_rect` can lose area if a vertex lies exactly on the bounds, so they avoid the grid lines.
    """
    row, column, height, width = window
    return column - 1.3183, row - 1.2718, column + width + 1.3183, row + height + 1.2718


def rasterize_polygons(polygons: Geometries, values: Floats, crs: str, grid: Grid) -> Raster:
    """Return a raster on `grid` in which each cell has the value of the polygon that contains its centre.

    `polygons` are in `crs`, and `values` has one entry for each. Where polygons overlap, the one with the smallest area
    takes precedence. Cells outside all polygons are NaN.
    """
    parts, geometry_indices = shapely.get_parts(transform_to_cell_units(polygons, crs, grid), return_index=True)
    order = np.lexsort([values[geometry_indices], -shapely.area(parts)])
    parts, values = parts[order], values[geometry_indices][order]
    tree = shapely.STRtree(parts)

    def rasterize_window(window: Window) -> Floats:
        row = window.row
        column = window.column
        clip_bounds = get_clip_bounds(window)
        candidates = np.sort(tree.query(shapely.box(*clip_bounds)))
        clipped = shapely.transform(
            shapely.clip_by_rect(parts[candidates], *clip_bounds), lambda xy: xy - (column, row)
        )
        is_present = ~shapely.is_empty(clipped)
        cell_values = np.full(window.shape, np.nan, np.float32)
        if is_present.any():
            rasterize(zip(clipped[is_present], values[candidates][is_present], strict=True), out=cell_values)
        return cell_values

    return ComputedRaster(grid, rasterize_window)


def find_covered_cells(geometries: Geometries, grid: Grid) -> tuple[Integers, Integers, Integers]:
    """Return the geometry index, row and column of every cell of `grid` that `geometries` in cell units cover.

    A polygon covers the cells whose centres it contains, and a line covers the cells along it. A geometry that covers
    no cell by these rules, such as a point or a small polygon, is assigned the cell at an interior point.
    """
    # The parts of a collection can differ in dimension, so each is treated as a geometry of its own.
    is_collection = shapely.get_type_id(geometries) == shapely.GeometryType.GEOMETRYCOLLECTION
    parts, part_indices = shapely.get_parts(geometries[is_collection], return_index=True)
    owner_indices = np.concatenate([np.flatnonzero(~is_collection), np.flatnonzero(is_collection)[part_indices]])
    geometries = np.concatenate([geometries[~is_collection], parts])
    dimensions = shapely.get_dimensions(geometries)
    extent = shapely.box(0, 0, grid.width, grid.height)
    polygon_indices = np.flatnonzero(dimensions == 2)
    line_indices = np.flatnonzero(dimensions == 1)
    cell_batches = [_find_interior_cells(geometries, polygon_indices, grid)]
    cell_batches.append(
        _find_vertex_cells(
            shapely.segmentize(shapely.intersection(geometries[line_indices], extent), 0.25), line_indices
        )
    )
    unassigned = np.setdiff1d(np.flatnonzero(dimensions >= 0), np.concatenate([cells[0] for cells in cell_batches]))
    cell_batches.append(
        _find_vertex_cells(shapely.intersection(shapely.point_on_surface(geometries[unassigned]), extent), unassigned)
    )
    # One integer per cell sorts several times faster, and in less memory, than columns of three.
    keys = np.concatenate(
        [
            (owner_indices[indices] * grid.cell_count + rows * grid.width + columns)[
                (rows < grid.height) & (columns < grid.width)
            ]
            for indices, rows, columns in cell_batches
        ]
    )
    keys.sort()
    geometry_indices, flat_indices = np.divmod(keys[np.diff(keys, prepend=-1) != 0], grid.cell_count)
    rows, columns = np.divmod(flat_indices, grid.width)
    return geometry_indices, rows, columns


def _find_vertex_cells(geometries: Geometries, geometry_indices: Integers) -> Integers:
    points, index = shapely.get_coordinates(geometries, return_index=True)
    return np.stack([geometry_indices[index], points[:, 1], points[:, 0]]).astype(np.int64)


def _find_interior_cells(geometries: Geometries, geometry_indices: Integers, grid: Grid) -> Integers:
    """Test each cell centre in the polygons' bounding boxes. The result has rows of geometry index, row and column."""
    parts, index = shapely.get_parts(geometries[geometry_indices], return_index=True)
    geometry_indices = geometry_indices[index]
    limits = (grid.width, grid.height) * 2
    left, top, right, bottom = np.clip(np.round(shapely.bounds(parts)), 0, limits).astype(np.int64).T
    widths = right - left
    starts = np.concatenate([[0], np.cumsum(widths * (bottom - top))])
    shapely.prepare(parts[np.diff(starts) > 16])
    cell_batches = [np.empty((3, 0), np.int64)]
    for batch_start in range(0, starts[-1], _BATCH_CELL_COUNT):
        flat_indices = np.arange(batch_start, min(batch_start + _BATCH_CELL_COUNT, starts[-1]))
        part_indices = np.searchsorted(starts, flat_indices, side="right") - 1
        row_offsets, column_offsets = np.divmod(flat_indices - starts[part_indices], widths[part_indices])
        rows = top[part_indices] + row_offsets
        columns = left[part_indices] + column_offsets
        inside = shapely.contains_xy(parts[part_indices], columns + 0.5, rows + 0.5)
        cell_batches.append(np.stack([geometry_indices[part_indices], rows, columns])[:, inside])
    return np.hstack(cell_batches)
