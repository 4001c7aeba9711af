"""Flow accumulation: the catchment area that drains through each cell."""

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.derived.hydrology.inflow import NO_INFLOW, Inflow
from headscarp.derived.hydrology.priority_flood import (
    CELLS_PER_REPORT,
    FLOOD_PADDING,
    NEIGHBOR_OFFSETS,
    PREFETCH_DISTANCE,
    DrainageNetwork,
    fill_depressions,
)
from headscarp.derived.settings import FlowRouting
from headscarp.execution.threads import run_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster
from headscarp.kernels.inlining import compile_inline
from headscarp.kernels.prefetch import prefetch_element
from headscarp.progress import SILENT, Progress

# Routing depends only on the shape of a cell, which varies slowly, so it is computed per patch of this many cells a
# side.
PATCH_SIZE = 32


def compute_catchment_area(
    dem: Raster, routing: FlowRouting, progress: Progress = SILENT, inflow: Inflow = NO_INFLOW
) -> Floats:
    """Return the catchment area of each cell of `dem`, including its own, in square metres, with shape (height, width).

    Depressions are filled first. If `routing` is "single", a cell drains to its steepest neighbour (O'Callaghan and
    Mark 1984). If it is "multiple", a cell drains to all its lower neighbours in proportion to slope × contour length,
    that is, to drop / distance² (Quinn and others 1991). `inflow` adds the catchments of rivers that enter `dem`. Peak
    memory use is 13 bytes per cell of the whole grid.
    """
    elevations = load_padded_elevations(inflow.close_inlets(dem), progress.begin_stage(0, 0.05))
    drainage = fill_depressions(elevations, progress.begin_stage(0.05, 0.6))
    return accumulate_catchment_area(dem.grid, elevations, drainage, routing, progress.begin_stage(0.6, 1), inflow)


def load_padded_elevations(dem: Raster, progress: Progress = SILENT) -> Floats:
    """Return `dem` as `fill_depressions` requires it: float32, padded by `FLOOD_PADDING`, with -inf for nodata."""
    padded_window = dem.grid.window.with_padding(FLOOD_PADDING)
    elevations = np.full(padded_window.shape, -np.inf, np.float32)

    def load_elevations(block: Window) -> None:
        np.fmax(dem.read(block), -np.inf, out=elevations[block.get_slices_in(padded_window)])

    run_in_threads(load_elevations, dem.grid.blocks, progress)
    return elevations


def accumulate_catchment_area(
    grid: Grid,
    elevations: Floats,
    drainage: DrainageNetwork,
    routing: FlowRouting,
    progress: Progress = SILENT,
    inflow: Inflow = NO_INFLOW,
) -> Floats:
    """Return the result of `compute_catchment_area` on `grid`, given the filled `elevations` and their `drainage`."""
    padded_window = grid.window.with_padding(FLOOD_PADDING)
    areas = np.zeros(padded_window.shape, np.float32)

    def load_cell_areas(block: Window) -> None:
        areas[block.get_slices_in(padded_window)] = inflow.compute_source_areas(grid, block)

    run_in_threads(load_cell_areas, grid.blocks, progress.begin_stage(0, 0.125))
    distance_weights = compute_distance_weights(grid, routing)
    chunk_starts = range(0, len(drainage.order), CELLS_PER_REPORT)[::-1]
    for start in progress.begin_stage(0.125, 1).track_items(chunk_starts, len(chunk_starts)):
        cells = drainage.order[start : start + CELLS_PER_REPORT]
        _accumulate_flow(elevations.ravel(), cells, *drainage[1:], distance_weights, routing == "single", areas.ravel())
    return areas[grid.window.get_slices_in(padded_window)]


def compute_distance_weights(grid: Grid, routing: FlowRouting) -> Floats:
    """Return the factors by which `routing` multiplies the drops to the neighbours, for each patch of `grid`."""
    return (compute_neighbor_distances(grid) ** (-1 if routing == "single" else -2)).astype(np.float32)


def compute_neighbor_distances(grid: Grid) -> Floats:
    """Return the metres to the eight neighbours in each patch of the padded grid, with shape (rows, columns, 8)."""
    rows, columns = (
        (np.arange(0, cells + FLOOD_PADDING, PATCH_SIZE) + PATCH_SIZE // 2 - FLOOD_PADDING).clip(max=cells - 1)
        for cells in grid.window.shape
    )
    steps = get_geodesic_metrics(grid).compute_steps_at(rows[:, None], columns[None, :])[..., None]
    row_offsets, column_offsets = NEIGHBOR_OFFSETS.T
    distances: Floats = np.hypot(
        steps[0] * column_offsets + steps[2] * row_offsets, steps[1] * column_offsets + steps[3] * row_offsets
    )
    return distances


@njit(cache=True, nogil=True, error_model="numpy")
def _accumulate_flow(
    elevations: Floats,
    cells: Integers,
    flow_directions: Bytes,
    offsets: Integers,
    distance_weights: Floats,
    is_single_direction: bool,
    areas: Floats,
) -> None:
    """Add the area of each of `cells` to its downstream neighbours in `areas`.

    The cells are visited in reverse flood order, so each area is complete before it is passed on.
    """
    width = offsets[6]
    fractions = np.empty(8, np.float32)
    for position in range(len(cells) - 1, -1, -1):
        cell = cells[position]
        upcoming_cell = cells[max(position - PREFETCH_DISTANCE, 0)]
        for offset in (-width, 0, width):
            prefetch_element(elevations, upcoming_cell + offset)
            prefetch_element(areas, upcoming_cell + offset)
        if elevations[cell] == -np.inf:
            continue
        row, column = divmod(np.uint32(cell), np.uint32(width))
        patch = np.uint32(row // PATCH_SIZE), np.uint32(column // PATCH_SIZE)
        compute_flow_fractions(
            elevations, cell, flow_directions, offsets, distance_weights, patch, is_single_direction, fractions
        )
        area = areas[cell]
        for direction in range(8):
            areas[np.uint64(cell + offsets[direction])] += area * fractions[direction]


@compile_inline
def compute_flow_fractions(
    elevations: Floats,
    cell: int,
    flow_directions: Bytes,
    offsets: Integers,
    distance_weights: Floats,
    patch: tuple[int | np.uint32, int | np.uint32],
    is_single_direction: bool,
    fractions: Floats,
) -> None:
    """Set `fractions` to the part of the flow of `cell`, which lies in `patch`, that each neighbour receives.

    A cell with no lower neighbour drains in its direction in `flow_directions`.
    """
    zero_f32 = np.float32(0)
    elevation = elevations[np.uint64(cell)]
    total_weight = zero_f32
    # This loop has no branch, and unsigned indices spare it the tests for wraparound.
    for direction in range(8):
        drop = elevation - elevations[np.uint64(cell + offsets[direction])]
        fractions[direction] = (drop if drop > zero_f32 else zero_f32) * distance_weights[patch[0], patch[1], direction]
        total_weight += fractions[direction]
    if total_weight == np.inf:
        # The slope is extrapolated past the edge of the data. Otherwise flow would accumulate along the edge.
        total_weight = zero_f32
        for direction in range(8):
            if fractions[direction] == np.inf:
                drop = elevations[cell - offsets[direction]] - elevation
                fractions[direction] = max(drop, zero_f32) * distance_weights[patch[0], patch[1], direction]
            total_weight += fractions[direction]
    if is_single_direction or total_weight == 0:
        only_direction, max_weight = np.intp(flow_directions[cell]), zero_f32
        for direction in range(8):
            if fractions[direction] > max_weight:
                only_direction, max_weight = np.intp(direction), fractions[direction]
        for direction in range(8):
            fractions[direction] = direction == only_direction
    else:
        for direction in range(8):
            fractions[direction] /= total_weight
