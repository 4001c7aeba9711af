"""Delineate slope units from a DEM, as the half-basins of its channel network (after Carrara 1988).

A channel starts where the catchment reaches a given area, and a link is a reach between two confluences. Each link is
extended up its largest tributary to the divide, and the ground that drains to its left and to its right are two units.
Small or narrow units are then merged into a neighbor.
"""

from typing import Any

import numpy as np
from numba import njit
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from headscarp.arrays import Floats, Integers
from headscarp.derived.hydrology.flow_accumulation import PATCH_SIZE, compute_neighbor_distances, load_padded_elevations
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, fill_depressions
from headscarp.derived.surface import compute_gradient
from headscarp.execution.threads import map_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster, save
from headscarp.limits import MAX_POLYGON_CELLS, check_limit
from headscarp.progress import SILENT, Progress

_DEFAULT_CHANNEL_CELL_COUNT = 200
_MIN_DEFAULT_CHANNEL_HECTARES = 2
_MIN_CHANNEL_CELL_COUNT = 16
# A unit is merged if it is smaller than this fraction of the catchment at which a channel starts, or narrower
# than this fraction of the side of a square of that area. Flow lines on a planar slope give such slivers.
_MIN_UNIT_FRACTION = 0.3
_NO_DIRECTION = 8
# The clockwise position, in eighths of a turn, of each direction in `NEIGHBOR_OFFSETS`.
_CLOCKWISE_POSITIONS = np.array([7, 0, 1, 6, 2, 5, 4, 3])


def delineate_slope_units(dem: Raster, channel_hectares: float | None = None, progress: Progress = SILENT) -> Raster:
    """Return a raster of the slope unit of each cell of `dem`, numbered from 1, with NaN where `dem` has no value.

    `channel_hectares` is the catchment at which a channel starts, about half of the mean area of a unit. It
    defaults to 200 cells or 2 ha, whichever is larger, and is at least 16 cells. The whole grid is held in memory, in
    about 20 bytes per cell, so a grid of more than `MAX_POLYGON_CELLS` raises `LimitError`.
    """
    grid = dem.grid
    check_limit(
        grid.cell_count,
        MAX_POLYGON_CELLS,
        "cells to divide into slope units",
        "Upload the units as polygons, or use a coarser DEM.",
    )
    cell_hectares = np.prod(get_geodesic_metrics(grid).cell_size) / 10_000
    hectares = channel_hectares or max(_DEFAULT_CHANNEL_CELL_COUNT * cell_hectares, _MIN_DEFAULT_CHANNEL_HECTARES)
    channel_cell_count = max(round(hectares / cell_hectares), _MIN_CHANNEL_CELL_COUNT)
    labels = _label_half_basins(dem, channel_cell_count, progress.begin_stage(0, 0.7, "Delineating the slope units"))
    unit_ids = _merge_small_units(labels, dem, channel_cell_count)
    values = np.where(unit_ids > 0, unit_ids, np.nan).astype(np.float32)
    raster = ComputedRaster(grid, lambda window: values[labels[window.get_slices_in(grid.window)]])
    return save(raster, progress=progress.begin_stage(0.9, 1))


def _label_half_basins(dem: Raster, channel_cell_count: int, progress: Progress) -> Integers:
    """Return a positive label for each connected part of a half-basin, with 0 where `dem` has no value."""
    elevations = load_padded_elevations(dem)
    has_no_data = elevations == -np.inf
    drainage = fill_depressions(elevations, progress)
    inverse_distances = 1 / compute_neighbor_distances(dem.grid)
    directions = drainage.flow_directions
    _choose_steepest_directions(elevations, drainage.offsets, inverse_distances, directions)
    padded_shape = elevations.shape
    del elevations
    labels = _trace_half_basins(drainage.order, directions, drainage.offsets, channel_cell_count).reshape(padded_shape)
    labels[has_no_data] = 0
    del drainage, directions, has_no_data
    interior: Integers = _split_disconnected(labels)[FLOOD_PADDING:-FLOOD_PADDING, FLOOD_PADDING:-FLOOD_PADDING]
    return interior


@njit(cache=True, nogil=True)
def _choose_steepest_directions(elevations: Any, offsets: Any, inverse_distances: Any, directions: Any) -> None:
    """Point each cell's entry in `directions` at its steepest lower neighbor that has data, if it has one.

    Other cells keep the direction from which the flood reached them, and cells without data get `_NO_DIRECTION`.
    """
    height, width = elevations.shape
    flat_elevations = elevations.ravel()
    for row in range(height):
        for column in range(width):
            cell = row * width + column
            if flat_elevations[cell] == -np.inf:
                directions[cell] = _NO_DIRECTION
                continue
            max_gradient = 0.0
            for direction in range(8):
                drop = flat_elevations[cell] - flat_elevations[cell + offsets[direction]]
                gradient = drop * inverse_distances[row // PATCH_SIZE, column // PATCH_SIZE, direction]
                if max_gradient < gradient < np.inf:
                    max_gradient = gradient
                    directions[cell] = direction


@njit(cache=True, nogil=True)
def _trace_half_basins(order: Any, directions: Any, offsets: Any, channel_cell_count: int) -> Any:
    """Label each cell with 2 × its link, plus 1 on one side of the link. `order` runs from the outlets upstream.

    A stem is a link with its extension to the divide. Each outlet starts one, however small its catchment.
    """
    catchments = np.ones(len(directions), np.int32)
    for position in range(len(order) - 1, -1, -1):
        cell = order[position]
        if directions[cell] != _NO_DIRECTION:
            catchments[cell + offsets[directions[cell]]] += catchments[cell]

    labels = np.zeros(len(directions), np.int32)
    is_stem = np.zeros(len(directions), np.bool_)
    link_count = 0
    for cell in order:
        outflow = directions[cell]
        if outflow == _NO_DIRECTION:
            continue
        receiver = cell + offsets[outflow]
        if directions[receiver] == _NO_DIRECTION:
            link_count += 1
            labels[cell] = 2 * link_count
            is_stem[cell] = True
        elif not labels[cell]:
            labels[cell] = labels[receiver]
        if not is_stem[cell]:
            continue

        main_inflow = outflow
        main_catchment = channel_count = 0
        for direction in range(8):
            neighbor = cell + offsets[direction]
            if directions[neighbor] == 7 - direction:
                channel_count += catchments[neighbor] >= channel_cell_count
                if catchments[neighbor] > main_catchment:
                    main_inflow, main_catchment = direction, catchments[neighbor]
        main_turn = (_CLOCKWISE_POSITIONS[main_inflow] - _CLOCKWISE_POSITIONS[outflow]) % 8
        for direction in range(8):
            neighbor = cell + offsets[direction]
            if directions[neighbor] != 7 - direction:
                continue
            if channel_count > 1 and catchments[neighbor] >= channel_cell_count:
                link_count += 1
                labels[neighbor] = 2 * link_count
                is_stem[neighbor] = True
            elif direction == main_inflow:
                labels[neighbor] = labels[cell]
                is_stem[neighbor] = True
            else:
                turn = (_CLOCKWISE_POSITIONS[direction] - _CLOCKWISE_POSITIONS[outflow]) % 8
                labels[neighbor] = labels[cell] + (turn > main_turn)
    return labels


@njit(cache=True, nogil=True)
def _split_disconnected(labels: Any) -> Any:
    """Number, from 1, the 4-connected components of equal positive `labels`, which must have a border of 0."""
    width = labels.shape[1]
    flat_labels = labels.ravel()
    components = np.zeros(len(flat_labels), np.int32)
    stack = np.empty(len(flat_labels), np.int32)
    component_count = 0
    for seed in range(len(flat_labels)):
        if components[seed] or not flat_labels[seed]:
            continue
        component_count += 1
        components[seed] = component_count
        stack[0] = seed
        stack_size = 1
        while stack_size:
            stack_size -= 1
            cell = stack[stack_size]
            for offset in (-width, -1, 1, width):
                if flat_labels[cell + offset] == flat_labels[seed] and not components[cell + offset]:
                    components[cell + offset] = component_count
                    stack[stack_size] = cell + offset
                    stack_size += 1
    return components.reshape(labels.shape)


def _merge_small_units(labels: Integers, dem: Raster, channel_cell_count: int) -> Integers:
    """Return the unit id of each label, after merging each unit that is small or narrow for `channel_cell_count`.

    A unit joins the neighbor with the greatest product of shared boundary and similarity of aspect. Label 0 gets id 0.
    """
    label_count = int(labels.max()) + 1
    statistics = _sum_gradients(labels, label_count, dem)
    boundaries = _count_boundary_edges(labels, label_count)
    groups = np.arange(label_count)
    while True:
        cell_counts, east, north = (np.bincount(groups, row) for row in statistics)
        shape = len(cell_counts), len(cell_counts)
        first, second = groups[boundaries.row], groups[boundaries.col]
        perimeters = np.bincount(first, boundaries.data * (first != second), len(cell_counts))
        is_small = cell_counts < _MIN_UNIT_FRACTION * channel_cell_count
        is_narrow = 2 * cell_counts < _MIN_UNIT_FRACTION * np.sqrt(channel_cell_count) * perimeters
        is_candidate = (first != second) & (is_small | is_narrow)[first]
        if not is_candidate.any():
            break
        candidates = coo_array((boundaries.data[is_candidate], (first[is_candidate], second[is_candidate])), shape)
        candidates.sum_duplicates()
        aspects = np.arctan2(east, north)
        scores = candidates.data * (1.1 + np.cos(aspects[candidates.row] - aspects[candidates.col]))
        order = np.lexsort([scores, candidates.row])
        best = order[np.diff(candidates.row[order], append=-1) != 0]
        merges = coo_array((np.ones(len(best)), (candidates.row[best], candidates.col[best])), shape)
        groups = connected_components(merges, directed=False)[1][groups]
    is_unit = cell_counts > 0
    is_unit[groups[0]] = False
    unit_ids: Integers = (np.cumsum(is_unit) * is_unit)[groups]
    return unit_ids


def _sum_gradients(labels: Integers, label_count: int, dem: Raster) -> Floats:
    """Return each label's cell count and its sums of the east and north gradients of `dem`, as three rows."""

    def sum_block(block: Window) -> Floats:
        block_labels = labels[block.get_slices_in(dem.grid.window)].ravel()
        gradients = [np.nan_to_num(component).ravel() for component in compute_gradient(dem, block)]
        return np.stack([np.bincount(block_labels, weights, label_count) for weights in (None, *gradients)])

    return sum(map_in_threads(sum_block, dem.grid.blocks), start=np.zeros(1))


def _count_boundary_edges(labels: Integers, label_count: int) -> coo_array:
    """Return the symmetric matrix of the number of cell edges between each two positive `labels`."""
    shape = label_count, label_count
    counts = coo_array(shape, dtype=np.int32)
    for first, second in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        is_boundary = (first != second) & (first > 0) & (second > 0)
        ones = np.ones(np.count_nonzero(is_boundary), np.int32)
        counts = counts + coo_array((ones, (first[is_boundary], second[is_boundary])), shape)
    return (counts + counts.T).tocoo()
