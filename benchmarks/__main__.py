"""The command line of the benchmarks, which runs those that `--only` selects."""

import argparse
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from benchmarks import (
    accuracy,
    flow_routing,
    gpu,
    mapped_cells,
    partial_inventories,
    prediction,
    raster_checks,
    river_inflow,
    runout,
    skill,
    slope_units,
    steadiness,
    withheld,
    zoning,
)
from harness.areas import PUBLIC_DATA_DIRECTORY
from headscarp.execution.threads import get_cpu_count
from headscarp.synthetic.study_area import SyntheticArea, write_synthetic_area

_COUNTY_BENCHMARKS = (
    "prediction",
    "gpu",
    "forest",
    "ruijin",
    "imports",
    "terrain",
    "slope_units",
    "mapped_cells",
    "tiles",
    "first_view",
    "sites",
    "sheets",
    "load",
    "workers",
    "scale",
    "flow_routing",
    "service_limits",
    "table_import",
    "inventory_download",
    "known_landslides",
    "lidar_workers",
    "check_cancellation",
)
_PUBLIC_DATA_BENCHMARKS = (
    "ruijin_small",
    "width",
    "presets",
    "skill",
    "accuracy",
    "withheld",
    "steadiness",
    "partial_inventories",
    "raster_checks",
    "river_inflow",
    "runout",
    "zoning",
)
# The models' defaults were chosen on the seeds 0 to 2, so those would give optimistic scores.
_FIRST_SEED = 10

type _Benchmarks = dict[str, Callable[[], None]]


def main() -> None:
    """Run the selected benchmarks, with their files in one temporary directory."""
    options = _parse_options()
    default_names = _COUNTY_BENCHMARKS + (_PUBLIC_DATA_BENCHMARKS if PUBLIC_DATA_DIRECTORY.exists() else ())
    names = options.only or default_names
    print(f"On {get_cpu_count()} cores")
    with tempfile.TemporaryDirectory() as temporary_path:
        scratch_directory = Path(temporary_path)
        get_county = cache(partial(_write_county, scratch_directory / "county"))
        benchmarks = _collect_engine_benchmarks(get_county, range(_FIRST_SEED, _FIRST_SEED + options.seeds))
        if any(name not in benchmarks for name in names):
            benchmarks |= _collect_backend_benchmarks(get_county, scratch_directory, options)
        for name in names:
            benchmarks[name]()


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure Headscarp's speed and skill.")
    parser.add_argument(
        "--only",
        choices=_COUNTY_BENCHMARKS + _PUBLIC_DATA_BENCHMARKS,
        action="append",
        help="run only this benchmark; may be repeated",
    )
    parser.add_argument("--seeds", type=int, default=5, help="the number of seeds that scores are averaged over")
    parser.add_argument("--large-raster", type=Path, help="an extra raster to import, to measure the worker's memory")
    parser.add_argument("--xdem-python", help="the path of a Python interpreter that has xdem and numba")
    parser.add_argument(
        "--other-headscarp", type=Path, help="the headscarp command of another installation, for `load` to compare with"
    )
    return parser.parse_args()


def _write_county(output_directory: Path) -> SyntheticArea:
    print("A synthetic county of 8.6 million cells, 11 factors and 370 landslides")
    return write_synthetic_area(output_directory, height=2940, width=2940, cell_size=25, landslide_count=370)


def _collect_engine_benchmarks(get_county: Callable[[], SyntheticArea], seeds: range) -> _Benchmarks:
    return {
        "prediction": lambda: prediction.run_benchmark(get_county()),
        "gpu": lambda: gpu.run(get_county),
        "skill": lambda: skill.run_benchmark(seeds),
        "accuracy": lambda: accuracy.run_benchmark(seeds),
        "withheld": lambda: withheld.run_benchmark(seeds),
        "raster_checks": raster_checks.run_benchmark,
        "river_inflow": river_inflow.run_benchmark,
        "steadiness": lambda: steadiness.run_benchmark(seeds[0]),
        "runout": runout.run_benchmark,
        "partial_inventories": partial_inventories.run_benchmark,
        "slope_units": lambda: slope_units.run_benchmark(get_county()),
        "mapped_cells": mapped_cells.run_benchmark,
        "zoning": zoning.run_benchmark,
        "flow_routing": lambda: flow_routing.run_benchmark(get_county().dem),
    }


def _collect_backend_benchmarks(
    get_county: Callable[[], SyntheticArea], scratch_directory: Path, options: argparse.Namespace
) -> _Benchmarks:
    # These modules import the backend, which requires Python 3.15. The engine's benchmarks also run on Python 3.12.
    from benchmarks import (
        check_cancellation,
        first_view,
        forest_map,
        imports,
        inventory_download,
        known_landslides,
        lidar_workers,
        load,
        presets,
        ruijin,
        scale,
        service_limits,
        sheets,
        sites,
        table_import,
        terrain,
        tiles,
        width,
        workers,
    )

    return {
        "forest": lambda: forest_map.run_benchmark(get_county(), scratch_directory),
        "imports": lambda: imports.run_benchmark(get_county(), scratch_directory, options.large_raster),
        "inventory_download": lambda: inventory_download.run_benchmark(scratch_directory),
        "known_landslides": lambda: known_landslides.run_benchmark(scratch_directory),
        "lidar_workers": lambda: lidar_workers.run_benchmark(scratch_directory),
        "table_import": lambda: table_import.run_benchmark(scratch_directory),
        "terrain": lambda: terrain.run_benchmark(get_county(), options.xdem_python),
        "sites": lambda: sites.run_benchmark(get_county(), scratch_directory),
        "check_cancellation": lambda: check_cancellation.run_benchmark(scratch_directory),
        "sheets": lambda: sheets.run_benchmark(get_county(), scratch_directory),
        "tiles": lambda: tiles.run_benchmark(get_county(), scratch_directory),
        "first_view": lambda: first_view.run_benchmark(get_county(), scratch_directory),
        "load": lambda: load.run_benchmark(get_county(), scratch_directory, options.other_headscarp),
        "workers": lambda: workers.run(get_county(), scratch_directory),
        "service_limits": lambda: service_limits.run_benchmark(get_county(), scratch_directory),
        "scale": lambda: scale.run_benchmark(get_county(), scratch_directory),
        "ruijin": lambda: ruijin.run_county_benchmark(get_county(), scratch_directory),
        "ruijin_small": lambda: ruijin.run_pakistan_benchmark(scratch_directory),
        "width": lambda: width.run_benchmark(scratch_directory),
        "presets": lambda: presets.run_benchmark(scratch_directory),
    }


if __name__ == "__main__":
    main()
