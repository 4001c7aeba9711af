"""Derivation of the terrain factors from a DEM."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from headscarp.arrays import Floats
from headscarp.derived.focal_statistics import compute_relief, compute_roughness
from headscarp.derived.hydrology.streams import compute_stream_distance
from headscarp.derived.hydrology.wetness_index import compute_wetness_index
from headscarp.derived.reflection import ReflectedElevations
from headscarp.derived.settings import TERRAIN_KINDS, TerrainSettings
from headscarp.derived.solar.radiation import compute_solar_radiation
from headscarp.derived.surface import SURFACE_DERIVATIVE_NAMES, compute_surface_derivatives
from headscarp.execution.threads import run_in_threads
from headscarp.factors import Factor
from headscarp.grids.grid import Window
from headscarp.grids.rasters import DerivedRaster, DiskRaster, Raster, list_data_blocks, save
from headscarp.progress import SILENT, Progress

# The approximate relative cost of each pass over the DEM, and its title in progress reports.
_PASSES = {
    "surface": (1, "slope, aspect and curvature"),
    "relief": (1, "relief"),
    "roughness": (1, "roughness"),
    "twi": (16, "the wetness index"),
    "solar_radiation": (8, "solar radiation"),
    "distance_to_streams": (16, "the distance to streams"),
}


def derive_terrain(
    dem: Raster,
    settings: TerrainSettings,
    paths: Mapping[str, Path] | None = None,
    progress: Progress = SILENT,
    blocks: Sequence[Window] | None = None,
) -> list[Factor]:
    """Derive the factors that `settings` selects from `dem`, whose elevations are in metres.

    Each factor has a value wherever the DEM has one. Elevation is `dem` itself. The others are `DiskRaster`s, at
    `paths[name]` or in temporary files. Each pass reads the DEM again, so `save` a DEM that is slow to read.
    If `blocks` is given, they have no data in the grid's other blocks, and the same values in these.
    """
    names: list[str] = [name for name in settings.factors if name != "elevation"]
    output_paths = {name: paths[name] if paths else None for name in names}
    passes = list(dict.fromkeys("surface" if name in SURFACE_DERIVATIVE_NAMES else name for name in output_paths))
    rasters: dict[str, Raster] = {"elevation": dem}
    completed_cost = 0
    total_cost = sum(_PASSES[name][0] for name in passes)
    for name in passes:
        cost, title = _PASSES[name]
        stage = progress.begin_stage(
            completed_cost / total_cost, (completed_cost + cost) / total_cost, f"Deriving {title}"
        )
        rasters |= _run_pass(name, dem, settings, output_paths, stage, blocks)
        completed_cost += cost
    return [Factor(name, TERRAIN_KINDS[name], rasters[name]) for name in settings.factors]


def _run_pass(
    name: str,
    dem: Raster,
    settings: TerrainSettings,
    output_paths: Mapping[str, Path | None],
    progress: Progress,
    blocks: Sequence[Window] | None,
) -> Mapping[str, Raster]:
    if name == "surface":
        return _save_surface_derivatives(dem, output_paths, progress, blocks)
    if name == "solar_radiation":
        return {name: compute_solar_radiation(dem, settings, output_paths[name], progress, blocks)}
    if name == "distance_to_streams":
        return {name: compute_stream_distance(dem, settings, output_paths[name], progress, blocks)}
    if name == "twi":
        twi = compute_wetness_index(dem, settings, progress.begin_stage(0, 0.9), blocks)
        return {name: save(twi, output_paths[name], progress.begin_stage(0.9, 1), blocks)}
    compute_statistic = compute_relief if name == "relief" else compute_roughness
    size = settings.relief_window if name == "relief" else settings.roughness_window

    def compute_window(window: Window) -> Floats:
        if not settings.reflect_edges:
            return compute_statistic(dem, window, size)
        values = compute_statistic(ReflectedElevations(dem, window.with_padding(size // 2)), window, size)
        values[np.isnan(dem.read(window))] = np.nan
        return values

    return {name: save(DerivedRaster(dem, compute_window), output_paths[name], progress, blocks)}


def _save_surface_derivatives(
    dem: Raster, output_paths: Mapping[str, Path | None], progress: Progress, blocks: Sequence[Window] | None
) -> dict[str, DiskRaster]:
    rasters = {
        name: DiskRaster(dem.grid, output_paths[name]) for name in SURFACE_DERIVATIVE_NAMES if name in output_paths
    }

    def write_block(block: Window) -> None:
        for name, values in zip(SURFACE_DERIVATIVE_NAMES, compute_surface_derivatives(dem, block), strict=True):
            if name in rasters:
                rasters[name].write_block(block, values)

    run_in_threads(write_block, list_data_blocks(dem, blocks), progress)
    return rasters
