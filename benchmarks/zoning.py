"""The default zoning of `auto` on public areas, scored on landslides that neither the model nor the zoning saw."""

import tempfile
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from benchmarks.timing import measure_usage, print_table
from harness.areas import PUBLIC_DATA_DIRECTORY, load_public_area, read_features
from headscarp.arrays import Integers, Mask
from headscarp.design import Design
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, transform_geometries
from headscarp.maps.cog import read_cog
from headscarp.models.auto.model import AutoSettings
from headscarp.results import APPLICABILITY_FILE
from headscarp.runs import run_pipeline
from headscarp.study import Study
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.building import build_zoning
from headscarp.zoning.changes import compare_zonings
from headscarp.zoning.files import write_zoning
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.rules import Cause, LevelCode
from headscarp.zoning.tables import build_cause_table, build_level_table, count_landslides_by_level
from headscarp.zoning.zones import Zoning

# The default rules were chosen on the first of these, and on no other.
_AREAS_AND_SEEDS = (("pakistan", 0), ("pakistan", 1), ("pakistan", 2), ("gorkha", 0), ("wenchuan", 0), ("ecuador", 0))
_SPLIT_DATE = np.datetime64("2007-01-01")
_TEST_FRACTION = 0.3
_STEEP_SLOPE_LONLAT = (73.26688, 34.71527)
_AMENDMENT_LANDSLIDE_COUNT = 10
_AMENDMENT_COUNT = 10


@dataclass(frozen=True)
class _TrainedMap:
    inputs: ZoningInputs
    test_landslides: Features


def run_benchmark() -> None:
    """Print each area's figures. `pakistan` is tested on its landslides after 2006, the others on a random 30%."""
    rows = []
    for name, seed in _AREAS_AND_SEEDS:
        with tempfile.TemporaryDirectory() as temporary_path:
            rows.append(_measure_zoning(name, seed, _train_map(name, seed, Path(temporary_path))))
    print_table(rows)


def _train_map(name: str, seed: int, output_directory: Path) -> _TrainedMap:
    """Train `auto` with `seed` on the area `name`, without its test landslides."""
    area = load_public_area(name)
    if name == "pakistan":
        landslides = read_features(PUBLIC_DATA_DIRECTORY / name / "landslides.shp", "inventory", date_field="Year_obs")
        is_training = landslides.dates < _SPLIT_DATE
        is_test = landslides.dates >= _SPLIT_DATE
    else:
        landslides = area.landslides
        is_test = np.random.default_rng(0).random(len(landslides)) < _TEST_FRACTION
        is_training = ~is_test
    known_landslides = [_select_features(landslides, is_training)]
    study = Study(area.factors, known_landslides, area.study_areas, Design(seed=seed), dem=area.dem)
    run = run_pipeline(study, AutoSettings(), 8, output_directory)
    inputs = ZoningInputs(
        index=run.index,
        rates=run.result.rates,
        dem=area.dem,
        landslides=known_landslides,
        applicability=read_cog(output_directory / APPLICABILITY_FILE, area.dem.grid),
        study_areas=area.study_areas,
    )
    return _TrainedMap(inputs, _select_features(landslides, is_test))


def _select_features(features: Features, selection: Mask | Integers) -> Features:
    return Features.from_geometries(features.geometries[selection], features.crs)


def _measure_zoning(name: str, seed: int, trained_map: _TrainedMap) -> dict[str, object]:
    """Print the tables of one area's zoning, and return its row of the summary."""
    inputs = trained_map.inputs
    test_landslides = [trained_map.test_landslides]
    # The first call compiles or loads the kernels.
    for _ in range(2):
        with tempfile.TemporaryDirectory() as output_directory, measure_usage() as usage:
            zoning = build_zoning(inputs)
            write_zoning(zoning, output_directory)
    print(f"The zoning of {name}, with the seed {seed}")
    level_table = build_level_table(zoning, inputs, test_landslides)
    for table, text_column in ((level_table, "action"), (build_cause_table(zoning), "explanation")):
        print_table([{key: row[key] for key in row if key != text_column} for row in table.to_records()])
    if name == "pakistan":
        _print_steep_slope(zoning)
        _print_amendments(zoning, trained_map)
    counts = count_landslides_by_level(zoning, test_landslides)[1:]
    return {
        "area": name,
        "seed": seed,
        "cells": zoning.grid.cell_count,
        "test landslides": round(counts.sum()),
        "unrestricted area": level_table.get_column("area_share")[LevelCode.low - 1],
        "test landslides on it": counts[LevelCode.low - 1] / counts.sum(),
        "estimated": level_table.get_column("held_out_share")[LevelCode.low - 1],
        "zones": zoning.zone_count,
        "seconds to build and write": usage.seconds,
        "peak MB to build": _measure_peak_bytes(inputs) // 10**6,
    }


def _measure_peak_bytes(inputs: ZoningInputs) -> int:
    """Return the peak of the memory that `build_zoning` allocates for `inputs`."""
    tracemalloc.start()
    try:
        build_zoning(inputs)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _print_steep_slope(zoning: Zoning) -> None:
    longitudes, latitudes = np.array([_STEEP_SLOPE_LONLAT]).T
    _, (row,), (column,) = zoning.grid.locate_points(longitudes, latitudes, LONLAT_CRS)
    level = zoning.record.rules.get_level(zoning.levels[row, column])
    cause = Cause(zoning.causes[row, column])
    print(f"The slope at {_STEEP_SLOPE_LONLAT}: {level.name}, is_restricted={level.is_restricted}, {cause.name}\n")


def _print_amendments(zoning: Zoning, trained_map: _TrainedMap) -> None:
    """Print how much of `zoning` changes, and how far away, for each of several random sets of test landslides."""
    print(f"Amendments of {_AMENDMENT_LANDSLIDE_COUNT} test landslides each")
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(_AMENDMENT_COUNT):
        indices = rng.choice(len(trained_map.test_landslides), _AMENDMENT_LANDSLIDE_COUNT, replace=False)
        landslides = _select_features(trained_map.test_landslides, indices)
        amended = amend_zoning(zoning, trained_map.inputs.dem, [landslides])
        changes = compare_zonings(zoning, amended)
        # The grid's CRS is in metres.
        outlines = shapely.union_all(transform_geometries(landslides.geometries, landslides.crs, changes.crs))
        distances = shapely.distance(shapely.points(shapely.get_coordinates(changes.polygons)), outlines)
        rows.append(
            {
                "changed km2": changes.areas_km2.sum(),
                "change polygons": len(changes.polygons),
                "farthest change, m": round(distances.max(initial=0)),
                "zones that differ": _count_changed_zones(zoning, amended),
            }
        )
    print_table(rows)


def _count_changed_zones(old: Zoning, new: Zoning) -> int:
    """Count the zones of `old` whose number does not have exactly the same cells in `new`."""
    old_numbers = old.compute_zone_numbers()
    new_numbers = new.compute_zone_numbers()
    is_different = old_numbers != new_numbers
    changed_numbers = np.union1d(old_numbers[is_different], new_numbers[is_different])
    return int(np.isin(old.record.zone_numbers, changed_numbers).sum())
