"""Total annual solar radiation on the terrain surface.

The irradiation from above each horizon level is tabulated, for each direction, at the corners of square tiles. Each
cell finds its horizons, looks up the irradiation above them, and interpolates between the corners, so the result is
continuous across tiles.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numba import njit

from headscarp.arrays import Floats
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.solar.clear_sky import HORIZON_LEVEL_COUNT, compute_irradiation_table
from headscarp.derived.solar.horizon import HORIZON_DIRECTIONS, NeighborhoodReader, TerrainNeighborhood, scan_horizon
from headscarp.derived.surface import compute_gradient
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import BLOCK_SIZE, Grid, Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster, save
from headscarp.kernels.simd import VECTOR_BYTES, fill_lanes, load_lanes, store_lanes
from headscarp.progress import SILENT, Progress

# Over this distance, about two degrees of latitude, irradiation is nearly linear in position.
_MAX_TILE_METERS = 250_000
_MIN_TILE_CELLS = 16
_LANE_COUNT = VECTOR_BYTES // 4


def compute_solar_radiation(
    dem: Raster,
    settings: TerrainSettings,
    path: Path | None = None,
    progress: Progress = SILENT,
    blocks: Sequence[Window] | None = None,
) -> DiskRaster:
    """Compute the annual radiation on each cell of `dem`, in kWh/m², and store it at `path` or in a temporary file.

    The radiation is ∫ L(s) n·s ds over the sky above the horizon, for radiance L and surface normal n. `settings` gives
    the atmosphere's parameters and the horizon distance. If `blocks` is given, the other blocks have no data.
    """
    compute_block = create_radiation_function(dem, settings, progress.begin_stage(0, 0.05), blocks)
    return save(ComputedRaster(dem.grid, compute_block), path, progress.begin_stage(0.05, 1), blocks)


def create_radiation_function(
    dem: Raster, settings: TerrainSettings, progress: Progress, blocks: Sequence[Window] | None = None
) -> Callable[[Window], Floats]:
    """Return a function that computes the annual radiation of `dem` under `settings`, in kWh/m², for one grid block.

    If `blocks` is given, the function must be called only with those.
    """
    grid = dem.grid
    reader = NeighborhoodReader(dem, settings.solar_horizon_distance, progress, blocks)
    tile_size = BLOCK_SIZE
    while tile_size > _MIN_TILE_CELLS and tile_size * max(get_geodesic_metrics(grid).cell_size) > _MAX_TILE_METERS:
        tile_size //= 2

    @lru_cache(maxsize=1024)
    def get_corner_tables(row: int, column: int) -> tuple[Floats, Floats]:
        return _compute_corner_tables(grid, row, column, settings)

    def compute_block(block: Window) -> Floats:
        values = np.full(block.shape, np.nan, np.float32)
        if dem.is_block_empty(block):
            return values
        gradients = compute_gradient(dem, block)
        if not np.isnan(gradients[0]).all():
            neighborhood = reader.read_neighborhood(block)
            for tile in _split_into_tiles(block, tile_size):
                rows, columns = tile.ranges
                direction_vectors, irradiation = zip(
                    *(get_corner_tables(row, column) for row in rows for column in columns), strict=True
                )
                origin = tile.row - block.row, tile.column - block.column
                _integrate_radiation(
                    neighborhood,
                    gradients,
                    *origin,
                    *tile.shape,
                    _combine_corners(np.stack(direction_vectors)),
                    _combine_corners(np.stack(irradiation)).reshape(2, len(HORIZON_DIRECTIONS), -1),
                    values,
                )
        return values

    return compute_block


def _split_into_tiles(block: Window, tile_size: int) -> list[Window]:
    return [
        Window(block.row + y, block.column + x, min(tile_size, block.height - y), min(tile_size, block.width - x))
        for y in range(0, block.height, tile_size)
        for x in range(0, block.width, tile_size)
    ]


def _compute_corner_tables(grid: Grid, row: int, column: int, settings: TerrainSettings) -> tuple[Floats, Floats]:
    """Return the direction vectors and the irradiation table at the cell corner (`row`, `column`).

    Each direction vector has three values: the unit vector east and north, and the number of steps per metre. For
    each direction and horizon level, the table has the irradiation and its change to the next level.
    """
    rows = np.array([float(row)])
    columns = np.array([float(column)])
    _, latitude = transform_points(*grid.cells_to_map(rows, columns), grid.crs, LONLAT_CRS)
    steps = get_geodesic_metrics(grid).compute_steps_at(rows - 0.5, columns - 0.5)[:, 0]
    east, north = (HORIZON_DIRECTIONS[:, :1] * steps[2:] + HORIZON_DIRECTIONS[:, 1:] * steps[:2]).T
    irradiation = compute_irradiation_table(
        math.radians(latitude[0]),
        np.arctan2(east, north),
        settings.solar_transmissivity,
        settings.solar_diffuse_share,
    )
    direction_vectors = np.column_stack([east, north, np.ones_like(east)]) / np.hypot(east, north)[:, None]
    table = np.stack([irradiation[:, :-1], np.diff(irradiation, axis=1)], axis=2)
    return direction_vectors.astype(np.float32), table.astype(np.float32)


def _combine_corners(corners: Floats) -> Floats:
    """Convert vectors of three values at a tile's corners, in row-major order, to coefficients for interpolation.

    The result holds the coefficients at the tile's top, then their change to its bottom. Along the last axis, each has
    the values at the left edge, their change to the right edge, and zeros to fill `_LANE_COUNT`.
    """
    left, right = corners[::2], corners[1::2]
    top, bottom = np.concatenate([left, right - left, np.zeros_like(left[..., :2])], axis=-1)
    return np.stack([top, bottom - top])


@njit(cache=True, nogil=True, error_model="numpy")
def _integrate_radiation(
    neighborhood: TerrainNeighborhood,
    gradients: Floats,
    top: int,
    left: int,
    height: int,
    width: int,
    direction_vectors: Floats,
    irradiation: Floats,
    result: Floats,
) -> None:
    """Write the radiation of one tile into `result`, one row at a time, skipping the nodata at the row's ends.

    For each direction the horizon is scanned, and each cell adds up the coefficients of the irradiation above it. The
    sum is then interpolated to the cell's column and projected onto its surface normal, both of which are linear.
    `direction_vectors` and `irradiation` are results of `_combine_corners`.
    """
    # Untyped literals would promote the arithmetic to float64.
    one_f32 = np.float32(1)
    zero_f32 = np.float32(0)
    level_buffer = np.empty(width, np.float32)
    entries = np.empty(width, np.uint32)
    totals = np.zeros((width, _LANE_COUNT), np.float32)
    all_column_fractions = np.empty(width, np.float32)
    table = np.empty(irradiation.shape[2], np.float32)
    vector = np.empty(_LANE_COUNT, np.float32)
    for cell in range(width):
        all_column_fractions[cell] = (cell + 0.5) / width
    for row in range(top, top + height):
        start, stop = left, left + width
        while start < stop and np.isnan(gradients[0, row, start]):
            start += 1
        while start < stop and np.isnan(gradients[0, row, stop - 1]):
            stop -= 1
        if start == stop:
            continue
        east_gradients, north_gradients = gradients[0, row, start:], gradients[1, row, start:]
        column_fractions = all_column_fractions[start - left :]
        levels = level_buffer[: stop - start]
        row_fraction = np.float32((row - top + 0.5) / height)
        for direction in range(len(HORIZON_DIRECTIONS)):
            _interpolate_to_row(direction_vectors, direction, row_fraction, vector)
            _interpolate_to_row(irradiation, direction, row_fraction, table)
            scan_horizon(neighborhood, direction, row, start, levels)
            east, north, steps_per_meter = vector[0], vector[1], vector[2]
            east_change, north_change, steps_change = vector[3], vector[4], vector[5]
            for cell in range(len(levels)):
                x = column_fractions[cell]
                # The cell's own plane blocks the sky behind it, even where the terrain beyond is lower.
                surface_tangent = east_gradients[cell] * (east + x * east_change) + north_gradients[cell] * (
                    north + x * north_change
                )
                tangent = levels[cell] * (steps_per_meter + x * steps_change)
                tangent = surface_tangent if surface_tangent > tangent else tangent
                level = np.float32(HORIZON_LEVEL_COUNT) * tangent / (one_f32 + tangent)
                level = level if level > zero_f32 else zero_f32
                lower_level = np.int32(level)
                entries[cell] = lower_level * 2 * _LANE_COUNT
                levels[cell] = level - np.float32(lower_level)
            for cell in range(len(levels)):
                entry = np.intp(entries[cell])
                change = load_lanes(table, entry + _LANE_COUNT) * fill_lanes(levels[cell])
                total = load_lanes(totals, cell * _LANE_COUNT) + load_lanes(table, entry) + change
                store_lanes(totals, cell * _LANE_COUNT, total)
        for cell in range(len(levels)):
            x, east, north = column_fractions[cell], east_gradients[cell], north_gradients[cell]
            # The surface normal is (-east, -north, 1), divided by its length.
            radiation = (
                (totals[cell, 2] + x * totals[cell, 5])
                - east * (totals[cell, 0] + x * totals[cell, 3])
                - north * (totals[cell, 1] + x * totals[cell, 4])
            )
            normal_length = np.sqrt(one_f32 + east * east + north * north)
            result[row, start + cell] = (zero_f32 if radiation < zero_f32 else radiation) / normal_length
            store_lanes(totals, cell * _LANE_COUNT, fill_lanes(zero_f32))


@njit(cache=True, nogil=True)
def _interpolate_to_row(coefficients: Floats, direction: int, row_fraction: np.float32, result: Floats) -> None:
    """Write the `coefficients` of `direction` at `row_fraction` of the tile's height into `result`."""
    for index in range(len(result)):
        result[index] = coefficients[0, direction, index] + row_fraction * coefficients[1, direction, index]
