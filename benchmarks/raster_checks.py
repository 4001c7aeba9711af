"""The CPU time of reading a raster with all its checks, against that of decoding and counting its values alone."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import rasterio

from harness.areas import PUBLIC_DATA_DIRECTORY, read_layer_file
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.progress import SILENT
from headscarp.readers.options import LayerRole
from headscarp.readers.raster.statistics import copy_with_statistics

_ROLES_BY_FILE: dict[str, LayerRole] = {
    "gorkha/dem.tif": "dem",
    "pakistan/AW3D30.tif": "dem",
    "pakistan/Geology.tif": "factor",
    "raigarh/Slope_Raigarh_Reclassification.tif": "factor",
    "raigarh/Lithology_Raigarh_Reclassification.tif": "factor",
}
_REPEAT_COUNT = 3


def _measure_cpu_seconds(function: Callable[[], object]) -> float:
    durations = []
    for _ in range(_REPEAT_COUNT):
        start = time.process_time()
        function()
        durations.append(time.process_time() - start)
    return min(durations)


def _copy_raster(path: Path) -> None:
    with rasterio.open(path) as file:
        copy_with_statistics(ArrayRaster(Grid("", file.transform, *file.shape), file.read(1)), SILENT)


def run_benchmark() -> None:
    """Print both times for each public raster."""
    for name, role in _ROLES_BY_FILE.items():
        path = PUBLIC_DATA_DIRECTORY / name
        copy_seconds = _measure_cpu_seconds(partial(_copy_raster, path))
        read_seconds = _measure_cpu_seconds(partial(read_layer_file, path, role))
        print(f"{name}: {read_seconds:.3f} s with checks, {copy_seconds:.3f} s without")
