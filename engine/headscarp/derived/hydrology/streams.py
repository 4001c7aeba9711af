"""The distance from each cell to the nearest stream that a DEM implies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries
from headscarp.derived.distance import distance_to
from headscarp.derived.hydrology.inflow import NO_INFLOW, estimate_inflow
from headscarp.derived.hydrology.tiled_routing import compute_catchment_raster
from headscarp.derived.settings import TerrainSettings
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster, list_data_blocks, save
from headscarp.progress import SILENT, Progress


def compute_stream_distance(
    dem: Raster,
    settings: TerrainSettings,
    path: Path | None = None,
    progress: Progress = SILENT,
    blocks: Sequence[Window] | None = None,
) -> DiskRaster:
    """Compute the metres from each cell of `dem` to the nearest cell that drains `settings.stream_catchment_km2`.

    Each cell drains to its steepest neighbour (O'Callaghan and Mark 1984), which gives streams one cell wide. The
    result is stored at `path`, or in a temporary file. If `blocks` is given, the other blocks have no data. Raises
    `InputError` if no cell drains that much.
    """
    grid = dem.grid
    min_catchment_km2 = settings.stream_catchment_km2
    inflow = estimate_inflow(dem, progress.begin_stage(0, 0.05)) if settings.infer_inflow else NO_INFLOW
    catchment_areas = compute_catchment_raster(dem, "single", progress.begin_stage(0.05, 0.7), inflow)

    def find_stream_cells(block: Window) -> Geometries:
        is_stream = (catchment_areas.read(block) >= min_catchment_km2 * 1e6) & ~np.isnan(dem.read(block))
        rows, columns = np.nonzero(is_stream)
        return shapely.points(np.column_stack(grid.cells_to_map(rows + block.row + 0.5, columns + block.column + 0.5)))

    streams = np.concatenate(list(map_in_threads(find_stream_cells, grid.blocks, progress.begin_stage(0.7, 0.75))))
    if not len(streams):
        raise InputError(
            "no_streams",
            f"No cell of the DEM drains {min_catchment_km2:g} km², so it has no stream. Lower stream_catchment_km2.",
        )
    blocks = list_data_blocks(dem, blocks)
    distances = distance_to(streams, grid.crs, grid, progress=progress.begin_stage(0.75, 0.95), blocks=blocks)

    def read_window(window: Window) -> Floats:
        return np.where(np.isnan(dem.read(window)), np.nan, distances.read(window))

    return save(ComputedRaster(grid, read_window), path, progress.begin_stage(0.95, 1), blocks)
