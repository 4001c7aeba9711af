"""Exact coverage of grid cells by geometries, measured on the ellipsoid.

Edges are split into segments at the grid lines. A line's coverage is the length of its segments. Each segment of a
polygon adds the area to its right to its own cell, and its full height to every later cell in the row, so a cumulative
sum along the row gives the covered fraction of each cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasterization import get_clip_bounds

_BATCH_CELL_COUNT = 2**21
_MIN_COVERED_FRACTION = 1e-9


class CellCoverage(NamedTuple):
    """Parallel arrays with an entry per geometry and cell. Lines and multipoints may have several for one cell."""

    geometry_indices: Integers
    rows: Integers
    columns: Integers
    amounts: Floats
    """The area of a polygon in square metres, the length of a line in metres, or 1 for a point."""


def group_geometries_by_block(geometries: Geometries, grid: Grid) -> list[tuple[Window, Integers]]:
    """Return each block of `grid` that may intersect `geometries`, with the indices of those geometries.

    The geometries must be in cell units, as `transform_to_cell_units` returns them.
    """
    row, column, height, width = np.array(grid.blocks).T
    block_indices, geometry_indices = shapely.STRtree(geometries).query(
        shapely.box(column, row, column + width, row + height)
    )
    unique_indices, starts = np.unique(block_indices, return_index=True)
    groups = np.split(geometry_indices, starts)[1:]
    return [(grid.blocks[index], group) for index, group in zip(unique_indices, groups, strict=True)]


def compute_coverage(geometries: Geometries, grid: Grid, window: Window) -> Iterator[CellCoverage]:
    """Yield, in batches, the coverage of the cells in `window` of `grid` by valid `geometries` in cell units."""
    row, column, height, width = window
    clip_bounds = get_clip_bounds(window)
    bounds = shapely.bounds(geometries)
    geometries = geometries.copy()
    needs_clipping = (bounds[:, :2] < clip_bounds[:2]).any(axis=1) | (bounds[:, 2:] > clip_bounds[2:]).any(axis=1)
    dimensions = shapely.get_dimensions(geometries)
    geometries[needs_clipping] = shapely.clip_by_rect(geometries[needs_clipping], *clip_bounds)
    parts, geometry_indices = shapely.get_parts(geometries, return_index=True)
    is_usable = (shapely.get_dimensions(parts) == dimensions[geometry_indices]) & ~shapely.is_empty(parts)
    for dimension, measure_parts in enumerate((_measure_points, _measure_lines, _measure_polygons)):
        selected = is_usable & (dimensions[geometry_indices] == dimension)
        if selected.any():
            for part_indices, rows, columns, amounts in measure_parts(parts[selected], grid):
                inside = (rows >= row) & (rows < row + height) & (columns >= column) & (columns < column + width)
                yield CellCoverage(
                    geometry_indices[selected][part_indices[inside]], rows[inside], columns[inside], amounts[inside]
                )


def _measure_points(parts: Geometries, _: Grid) -> Iterator[CellCoverage]:
    columns, rows = np.floor(shapely.get_coordinates(parts)).astype(np.int64).T
    yield CellCoverage(np.arange(len(parts)), rows, columns, np.ones(len(parts)))


def _measure_lines(parts: Geometries, grid: Grid) -> Iterator[CellCoverage]:
    part_indices, midpoints, vectors = _split_at_grid_lines(parts)
    columns, rows = np.floor(midpoints).astype(np.int64).T
    steps = get_geodesic_metrics(grid).compute_steps_at(rows, columns)
    yield CellCoverage(part_indices, rows, columns, np.hypot(*(steps[:2] * vectors[:, 0] + steps[2:] * vectors[:, 1])))


def _measure_polygons(parts: Geometries, grid: Grid) -> Iterator[CellCoverage]:
    left, top, right, bottom = np.floor(shapely.bounds(parts)).astype(np.int64).T
    widths = right - left + 2
    # The polygons' bounding boxes are concatenated in one flat array. Every row sums to 0, so a single cumulative sum
    # serves them all.
    ends = np.cumsum(widths * (bottom - top + 1))
    starts = np.concatenate([[0], ends[:-1]])
    for batch in np.split(np.arange(len(parts)), np.flatnonzero(np.diff(starts // _BATCH_CELL_COUNT)) + 1):
        rings, ring_parts = shapely.get_rings(shapely.orient_polygons(parts[batch]), return_index=True)
        ring_indices, midpoints, vectors = _split_at_grid_lines(rings)
        part_indices = batch[ring_parts[ring_indices]]
        batch_start = starts[batch[0]]
        batch_size = ends[batch[-1]] - starts[batch[0]]
        columns, rows = np.floor(midpoints).astype(np.int64).T
        flat_indices = (
            starts[part_indices]
            - batch_start
            + (rows - top[part_indices]) * widths[part_indices]
            + columns
            - left[part_indices]
        )
        next_cell_areas = vectors[:, 1] * (midpoints[:, 0] - columns)
        fractions = -np.cumsum(
            np.bincount(flat_indices, vectors[:, 1] - next_cell_areas, batch_size)
            + np.bincount(flat_indices + 1, next_cell_areas, batch_size)
        )
        covered = np.flatnonzero(fractions > _MIN_COVERED_FRACTION)
        part_indices = np.searchsorted(ends, covered + batch_start, side="right")
        row_offsets, column_offsets = np.divmod(covered + batch_start - starts[part_indices], widths[part_indices])
        rows = top[part_indices] + row_offsets
        columns = left[part_indices] + column_offsets
        areas = fractions[covered] * get_geodesic_metrics(grid).compute_areas_at(rows, columns)
        yield CellCoverage(part_indices, rows, columns, areas)


def _split_at_grid_lines(lines: Geometries) -> tuple[Integers, Floats, Floats]:
    """Split `lines` into segments that each lie in one cell, and return their line indices, midpoints and vectors."""
    points, line_indices = shapely.get_coordinates(lines, return_index=True)
    start_vertices = np.flatnonzero(line_indices[1:] == line_indices[:-1])
    starts, stops = points[start_vertices], points[start_vertices + 1]
    vectors = stops - starts
    all_edges = np.arange(len(start_vertices))
    edge_batches = [all_edges, all_edges]
    fraction_batches = [np.zeros(len(start_vertices)), np.ones(len(start_vertices))]
    for axis in (0, 1):
        low, high = np.sort(np.floor([starts[:, axis], stops[:, axis]]).astype(np.int64), axis=0)
        edge_indices = np.repeat(all_edges, high - low)
        grid_lines = high[edge_indices] - (
            np.arange(len(edge_indices)) - (np.cumsum(high - low) - (high - low))[edge_indices]
        )
        edge_batches.append(edge_indices)
        fraction_batches.append((grid_lines - starts[edge_indices, axis]) / vectors[edge_indices, axis])
    edge_indices = np.concatenate(edge_batches)
    fractions = np.concatenate(fraction_batches)
    order = np.lexsort([fractions, edge_indices])
    edge_indices, fractions = edge_indices[order], fractions[order]
    segment_starts = np.flatnonzero((edge_indices[1:] == edge_indices[:-1]) & (fractions[1:] > fractions[:-1]))
    edge_indices = edge_indices[segment_starts]
    mid_fractions = (fractions[segment_starts] + fractions[segment_starts + 1]) / 2
    length_fractions = fractions[segment_starts + 1] - fractions[segment_starts]
    # Rounding must not move a midpoint past the ends of its edge, into a cell outside the geometry's bounding box.
    limits = np.minimum(starts, stops)[edge_indices], np.maximum(starts, stops)[edge_indices]
    midpoints = np.clip(starts[edge_indices] + vectors[edge_indices] * mid_fractions[:, None], *limits)
    return line_indices[start_vertices[edge_indices]], midpoints, vectors[edge_indices] * length_fractions[:, None]
