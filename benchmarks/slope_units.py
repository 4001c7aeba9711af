"""The time that delineating the county's slope units takes."""

import time

import numpy as np

from benchmarks.timing import measure_usage, print_timing
from harness.areas import read_factors
from headscarp.grids.rasters import save
from headscarp.synthetic.study_area import SyntheticArea
from headscarp.units.delineation import delineate_slope_units


def run_benchmark(county: SyntheticArea) -> None:
    """Print the wall time and the CPU time of delineating `county` with the default settings."""
    dem = save(read_factors(county.dem)[0].raster)
    # The first call compiles or loads the kernels.
    for _ in range(2):
        start_cpu_seconds = time.process_time()
        with measure_usage() as usage:
            labels = delineate_slope_units(dem)
    remark = f"{time.process_time() - start_cpu_seconds:.1f} s of CPU time, {np.nanmax(labels.read()):,.0f} units"
    print_timing("Delineating the slope units", usage.seconds, remark)
