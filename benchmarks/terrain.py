"""Slope, aspect and curvature on the synthetic county, against gdaldem and xdem, and then the other derived factors.

Every tool reads the same deflate GeoTIFF, may use all cores, and writes uncompressed float32 files. Each figure is the
best of several runs after a warm-up run, so it excludes imports and compilation. gdaldem has no curvature: it computes
only slope and aspect, in two concurrent processes, and their start-up time is subtracted. xdem runs with each of its
two engines.
"""

import os
import shutil
import subprocess
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
import shapely

from benchmarks.timing import measure_best_seconds, print_timing
from headscarp.arrays import Geometries
from headscarp.derived.distance import distance_to
from headscarp.derived.hillshade import compute_hillshade
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.surface import SURFACE_DERIVATIVE_NAMES
from headscarp.derived.terrain import derive_terrain
from headscarp.execution.threads import get_cpu_count, run_in_threads
from headscarp.factors import Factor
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasters import ArrayRaster, Raster, save
from headscarp.synthetic.study_area import SyntheticArea
from headscarp_backend.settings import Settings
from headscarp_backend.storage.conda_packages import ensure_server_binaries

_GDAL_ENVIRONMENT = {**os.environ, "GDAL_NUM_THREADS": "ALL_CPUS"}
_XDEM_SCRIPT = """
import sys, tempfile, time
import xdem

path, engine, repeat_count = sys.argv[1:]
names = ["slope", "aspect", "planform_curvature", "profile_curvature"]
for _ in range(int(repeat_count) + 1):
    with tempfile.TemporaryDirectory() as output_directory:
        start = time.perf_counter()
        results = xdem.terrain.get_terrain_attribute(
            xdem.DEM(path), names, surface_fit="ZevenbergThorne", curv_method="directional", engine=engine
        )
        for name, result in zip(names, results):
            result.to_file(f"{output_directory}/{name}.tif", co_opts={"COMPRESS": "NONE"})
        print(time.perf_counter() - start)
"""


def run_benchmark(county: SyntheticArea, xdem_python: str | None) -> None:
    """Time the factors derived from the DEM of `county`. xdem runs in the interpreter `xdem_python`, if given."""
    _compare_surface_derivatives(county.dem, 5, xdem_python)
    _time_other_factors(_read_dem(county.dem), 2)


def _compare_surface_derivatives(dem_path: Path, repeat_count: int, xdem_python: str | None) -> None:
    print(f"Slope, aspect and two curvatures, from GeoTIFF to disk, on {get_cpu_count()} cores")
    headscarp_seconds = {
        "Headscarp, to its block files": measure_best_seconds(partial(_derive_to_blocks, dem_path), repeat_count),
        "Headscarp, to GeoTIFFs": measure_best_seconds(partial(_derive_to_geotiffs, dem_path), repeat_count),
    }
    peer_seconds = {}
    executables = {
        "conda-forge": str(ensure_server_binaries(Settings().programs_dir) / "gdaldem"),
        "PATH": shutil.which("gdaldem"),
    }
    for source, executable in executables.items():
        if executable:
            startup_seconds = measure_best_seconds(partial(_start_gdaldem, executable), repeat_count)
            total_seconds = measure_best_seconds(partial(_run_gdaldem, executable, dem_path), repeat_count)
            peer_seconds[f"gdaldem from {source}, no curvature"] = total_seconds - startup_seconds
    if xdem_python:
        for engine in ("numba", "scipy"):
            peer_seconds[f"xdem, {engine} engine"] = _time_xdem(xdem_python, dem_path, engine, min(repeat_count, 2))
    else:
        print("  xdem is skipped: pass --xdem-python to time it")
    for label, seconds in peer_seconds.items():
        print_timing(label, seconds)
    for label, seconds in headscarp_seconds.items():
        print_timing(
            label, seconds, f"{min(peer_seconds.values()) / seconds:.1f}× the fastest peer" if peer_seconds else ""
        )


def _time_other_factors(dem: Raster, repeat_count: int) -> None:
    print(f"Each pass over {dem.grid.cell_count:,} cells, from memory to disk")
    for names in (SURFACE_DERIVATIVE_NAMES, ("relief",), ("roughness",), ("twi",), ("solar_radiation",)):
        label = "slope, aspect and curvatures" if len(names) > 1 else names[0]
        print_timing(label, measure_best_seconds(partial(_derive_factors, dem, names), repeat_count))
    tracemalloc.start()
    compute_catchment_area(dem, "multiple")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"  Flow routing, for TWI, peaks at {peak_bytes / dem.grid.cell_count:.1f} bytes per cell")
    print_timing("hillshade", measure_best_seconds(partial(_save_hillshade, dem), repeat_count))

    rng = np.random.default_rng(0)
    points = rng.uniform(dem.grid.bounds[:2], dem.grid.bounds[2:], (1_000_000, 2))
    long_lines = points[:20, None] + rng.normal(5, 30, (20, 3000, 2)).cumsum(axis=1)
    short_lines = points[:, None] + rng.normal(0, 30, (len(points), 4, 2)).cumsum(axis=1)
    geometry_factories: dict[str, Callable[[], Geometries]] = {
        "20 long lines": lambda: shapely.linestrings(long_lines),
        "1,000,000 points": lambda: shapely.points(points),
        "1,000,000 lines": lambda: shapely.linestrings(short_lines),
        "1,000,000 polygons": lambda: shapely.box(*points.T, *(points + 30).T),
    }
    for label, create_geometries in geometry_factories.items():
        print_timing(
            f"distance to {label}", measure_best_seconds(partial(_save_distances, create_geometries(), dem.grid), 1)
        )


def _read_dem(path: Path) -> Raster:
    with rasterio.open(path, num_threads="all_cpus") as file:
        values = file.read(1)
        values[values == file.nodata] = np.nan
        return ArrayRaster(Grid(file.crs.to_wkt(), file.transform, *file.shape), values)


def _derive_factors(dem: Raster, names: tuple[str, ...], output_directory: Path) -> list[Factor]:
    settings = TerrainSettings.model_validate({"factors": names})
    return derive_terrain(dem, settings, {name: output_directory / name for name in names})


def _save_hillshade(dem: Raster, output_directory: Path) -> None:
    save(compute_hillshade(dem), output_directory / "hillshade")


def _save_distances(geometries: Geometries, grid: Grid, output_directory: Path) -> None:
    distance_to(geometries, grid.crs, grid, output_directory / "distance")


def _derive_to_blocks(dem_path: Path, output_directory: Path) -> list[Factor]:
    return _derive_factors(_read_dem(dem_path), SURFACE_DERIVATIVE_NAMES, output_directory)


def _derive_to_geotiffs(dem_path: Path, output_directory: Path) -> None:
    def write_geotiff(factor: Factor) -> None:
        grid = factor.raster.grid
        georeferencing = {"height": grid.height, "width": grid.width, "crs": grid.crs, "transform": grid.transform}
        layout = {"count": 1, "dtype": "float32", "tiled": True, "blockxsize": BLOCK_SIZE, "blockysize": BLOCK_SIZE}
        path = output_directory / f"{factor.name}.tif"
        with rasterio.open(path, "w", driver="GTiff", **georeferencing, **layout) as file:
            for block in grid.blocks:
                file.write(factor.raster.read(block)[None], window=block.ranges)

    run_in_threads(write_geotiff, _derive_to_blocks(dem_path, output_directory))


def _start_gdaldem(executable: str, _: Path) -> None:
    """Start two gdaldem processes that exit at once, to measure their start-up time."""
    _run_concurrently([[executable, "--utility_version"]] * 2)


def _run_gdaldem(executable: str, dem_path: Path, output_directory: Path) -> None:
    commands = [
        [executable, name, "-q", "-compute_edges", str(dem_path), f"{output_directory}/{name}.tif"]
        for name in ("slope", "aspect")
    ]
    _run_concurrently(commands)


def _run_concurrently(commands: list[list[str]]) -> None:
    processes = [subprocess.Popen(command, env=_GDAL_ENVIRONMENT, stdout=subprocess.DEVNULL) for command in commands]
    for process in processes:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)


def _time_xdem(python: str, dem_path: Path, engine: str, repeat_count: int) -> float:
    command = [python, "-c", _XDEM_SCRIPT, str(dem_path), engine, str(repeat_count)]
    _warm_up, *durations = subprocess.check_output(command, env=_GDAL_ENVIRONMENT, text=True).split()
    return min(map(float, durations))
