"""Queries of large inventories: the memory of one site's check, and the speed of a check with a large radius."""

import time
from pathlib import Path

import numpy as np
import psutil
import shapely
from affine import Affine

from benchmarks.timing import measure_usage, print_timing
from headscarp.grids.crs import LONLAT_CRS
from headscarp.grids.grid import Grid
from headscarp.progress import Progress
from headscarp.sites.known_landslides import KnownLandslides
from headscarp.sites.landslide_file import LandslideChunk, LandslideFile, write_landslide_file

_GRID = Grid(LONLAT_CRS, Affine(0.001, 0, 10, 0, -0.001, 45.5), 500, 500)
_CHUNK_SIZE = 20_000
_PARCEL_COUNT = 5000


def run_benchmark(scratch_directory: Path) -> None:
    """Time queries of synthetic inventories, whose files are written to `scratch_directory`."""
    print("Known landslides")
    rng = np.random.default_rng(0)

    def draw_polygons() -> LandslideChunk:
        centers = shapely.points(rng.uniform((10, 45), (10.5, 45.5), (_CHUNK_SIZE, 2)))
        return shapely.buffer(centers, 3e-4, quad_segs=3), np.zeros(_CHUNK_SIZE, "datetime64[D]")

    def create_landslides(count: int) -> KnownLandslides:
        path = scratch_directory / f"{count} landslides"
        write_landslide_file((draw_polygons() for _ in range(count // _CHUNK_SIZE)), path)
        return KnownLandslides(LandslideFile(path), _GRID, 90)

    landslides = create_landslides(1_000_000)
    site = shapely.Point(10.25, 45.25)
    for distance_meters in (500, 10_000):
        with measure_usage(psutil.Process()) as usage:
            (_, (count,)), _ = landslides.measure_site(site, distance_meters, 5000)
        remark = f"{count:,} nearby; process {usage.peak_gb:.2f} GB"
        print_timing(f"one site among a million, within {distance_meters:,} m", usage.seconds, remark)

    landslides = create_landslides(100_000)
    parcels = draw_polygons()[0][:_PARCEL_COUNT]
    report_times: list[float] = []
    with measure_usage() as usage:
        progress = Progress(lambda *_: report_times.append(time.monotonic()))
        landslides.measure_sites(parcels, LONLAT_CRS, 10_000, progress)
    remark = f"at most {np.diff(report_times).max():.2f} s between chances to cancel"
    print_timing(f"{_PARCEL_COUNT:,} parcels among 100,000, within 10,000 m", usage.seconds, remark)
