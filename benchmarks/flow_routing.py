"""The time and memory of the wetness index on a DEM that is routed by tiles."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.timing import print_timing
from headscarp.arrays import Floats
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.execution.threads import get_cpu_count
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, save

_SIDE_CELLS = 12_800
_CORRIDOR_WIDTH_CELLS = 188
_BASE_CAP_GB, _CAP_GB_PER_CORE = 0.5, 0.2


def run_benchmark(dem_path: Path) -> None:
    """Derive TWI from mirrored copies of the DEM at `dem_path`, and fail if that exceeds the memory cap."""
    cap_gb = _BASE_CAP_GB + _CAP_GB_PER_CORE * get_cpu_count()
    print(f"The wetness index on a grid of {_SIDE_CELLS**2 / 1e6:.0f} million cells, under a cap of {cap_gb:.1f} GB")
    for label, width in (("Every cell has data", _SIDE_CELLS * 2), ("A diagonal corridor", _CORRIDOR_WIDTH_CELLS)):
        # A process of its own gives each case its own peak.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, cpu_seconds, peak_gb = pool.submit(_measure_wetness_index, dem_path, width).result()
        print_timing(label, seconds, f"{cpu_seconds:.0f} s of CPU time; peak {peak_gb:.2f} GB")
        if peak_gb > cap_gb:
            raise SystemExit(f"The peak of {peak_gb:.2f} GB exceeds the cap.")


def _measure_wetness_index(dem_path: Path, corridor_width: int) -> tuple[float, float, float]:
    """Return the wall time, the CPU time and the peak gigabytes, with data only in a band of `corridor_width` cells."""
    with rasterio.open(dem_path) as dataset:
        source = dataset.read(1, masked=True).astype(np.float32).filled(np.nan)
        grid = Grid(dataset.crs.to_wkt(), dataset.transform, *source.shape)
    row_indices, column_indices = (np.pad(np.arange(size), (0, _SIDE_CELLS), "symmetric") for size in source.shape)

    def read_mirrored_window(window: Window) -> Floats:
        rows, columns = np.ogrid[tuple(slice(*bounds) for bounds in window.ranges)]
        is_inside = abs(rows - columns) < corridor_width / 2
        return np.where(is_inside, source[row_indices[rows], column_indices[columns]], np.nan)

    dem = save(ComputedRaster(replace(grid, height=_SIDE_CELLS, width=_SIDE_CELLS), read_mirrored_window))
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    derive_terrain(dem, TerrainSettings(factors=("twi",)))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.perf_counter() - start_time, time.process_time() - start_cpu_time, peak_gb
