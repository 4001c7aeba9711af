"""Routed runout against mapped landslides on the public areas, and its time and memory on synthetic terrain."""

import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pyogrio.raw
import shapely

from benchmarks.cone import compute_reach_mask
from benchmarks.timing import measure_usage, print_table
from harness.areas import PUBLIC_DATA_DIRECTORY, read_factors, read_features
from headscarp.arrays import Floats, Geometries, Mask, group_indices_by_key
from headscarp.features import Features
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import find_covered_cells, transform_to_cell_units
from headscarp.grids.rasters import ArrayRaster, Raster
from headscarp.runout.calibration import MIN_POLYGON_CELLS, calibrate_runout
from headscarp.runout.routing import Runout, compute_runout
from headscarp.runout.settings import RunoutGrade, RunoutSettings

_INVENTORY_FILES = {
    "pakistan": ("AW3D30.tif", "landslides.shp"),
    "gorkha": ("dem.tif", "landslides.tif"),
    "wenchuan": ("dem.tif", "landslides.tif"),
}
_CONE_ANGLE = 20
# A flow's length is divided into intervals of this many metres of distance from its source point.
_INTERVAL_LENGTH = 25
_METERS_PER_FOOT = 0.3048
_STEEP_GRADIENT = 0.6

type _Inputs = tuple[Raster, Raster]
"""A DEM and its sources."""


def run_benchmark() -> None:
    """Print the coverage of held-out polygons, of Chile's debris flows and of Oregon's lengths, and the scaling."""
    print("Runout from the top third of held-out polygons")
    print_table([row for area_name in _INVENTORY_FILES for row in _score_polygons(area_name)])
    print("The fraction of each debris flow's length in chile that is covered from its source point")
    short_slide_settings = calibrate_runout(*_load_inventory("pakistan"))
    print_table(
        [
            {"settings": "defaults"} | _score_debris_flows(RunoutSettings()),
            {"settings": "calibrated on pakistan"} | _score_debris_flows(short_slide_settings),
        ]
    )
    print("The longest path from each initiation point in oregon, against the surveyed length")
    print_table([_score_surveyed_lengths()])
    print("Time and memory on copies of gorkha, with steep cells as sources")
    print_table(_measure_scaling())


def _load_dem(area_name: str, file_name: str) -> Raster:
    raster = read_factors(PUBLIC_DATA_DIRECTORY / area_name / file_name)[0].raster
    return ArrayRaster(raster.grid, raster.read())


def _load_inventory(area_name: str) -> tuple[Raster, list[Features]]:
    dem_name, inventory_name = _INVENTORY_FILES[area_name]
    landslides = read_features(PUBLIC_DATA_DIRECTORY / area_name / inventory_name, "inventory")
    return _load_dem(area_name, dem_name), [landslides]


def _score_polygons(area_name: str) -> list[dict[str, object]]:
    """Calibrate on the western half of the polygons and test on the eastern half, then the reverse, and pool both."""
    dem, (landslides,) = _load_inventory(area_name)
    polygons = transform_to_cell_units(landslides.geometries, landslides.crs, dem.grid)
    columns = shapely.get_x(shapely.centroid(polygons))
    is_western = columns < np.median(columns[shapely.area(polygons) >= MIN_POLYGON_CELLS])
    # For each prediction, the cells of the polygons' lower parts that it covers, and all the cells that it flags.
    counts: dict[str, np.ndarray] = {}
    lower_cell_count = 0
    for is_held_out in (is_western, ~is_western):
        is_top, is_lower = _split_polygons(dem, polygons[is_held_out])
        settings = calibrate_runout(dem, [replace(landslides, values=landslides.values * ~is_held_out)])
        print(f"  {area_name}: {settings.model_dump(exclude_defaults=True)}")
        predictions = _predict_runout(dem, is_top, settings) | {"the polygons themselves": is_lower}
        for label, is_flagged in predictions.items():
            counts[label] = counts.get(label, 0) + np.array([is_flagged[is_lower].sum(), is_flagged[~is_top].sum()])
        lower_cell_count += int(is_lower.sum())
    return [
        {
            "area": area_name,
            "prediction": label,
            "rest covered": covered_count / lower_cell_count,
            "area over the cone's": flagged_count / counts["cone"][1],
        }
        for label, (covered_count, flagged_count) in counts.items()
    ]


def _split_polygons(dem: Raster, polygons: Geometries) -> tuple[Mask, Mask]:
    """Return the masks of the top third of each polygon's range of elevation, and of the rest.

    Polygons that are too small to calibrate on, or that have a nodata cell, are left out.
    """
    polygon_indices, rows, columns = find_covered_cells(polygons, dem.grid)
    elevations = dem.read_cells(rows, columns)
    is_top = np.zeros(dem.grid.window.shape, bool)
    is_covered = np.zeros_like(is_top)
    for _, entries in group_indices_by_key(polygon_indices):
        polygon_elevations = elevations[entries]
        if len(entries) >= MIN_POLYGON_CELLS and not np.isnan(polygon_elevations).any():
            top_entries = entries[polygon_elevations >= polygon_elevations.max() - np.ptp(polygon_elevations) / 3]
            is_top[rows[top_entries], columns[top_entries]] = True
            is_covered[rows[entries], columns[entries]] = True
    return is_top, is_covered & ~is_top


def _predict_runout(dem: Raster, is_source: Mask, settings: RunoutSettings) -> dict[str, Mask]:
    sources = ArrayRaster(dem.grid, is_source.astype(np.float32))
    grades = compute_runout(dem, sources, settings).grades.read()
    return {
        "any grade": grades > 0,
        "distal or proximal": grades >= RunoutGrade.DISTAL,
        "proximal": grades == RunoutGrade.PROXIMAL,
        "any grade, uncalibrated": compute_runout(dem, sources).grades.read() > 0,
        "cone": compute_reach_mask(dem, lambda window: sources.read(window) > 0, _CONE_ANGLE).read() > 0,
    }


def _route_from_cell(dem: Raster, row: int, column: int, settings: RunoutSettings) -> Runout:
    """Route from one cell. A source point has no area, so the minimum source area does not apply."""
    sources = np.zeros(dem.grid.window.shape, np.float32)
    sources[row, column] = 1
    return compute_runout(dem, ArrayRaster(dem.grid, sources), settings.model_copy(update={"min_source_area": 0}))


def _score_debris_flows(settings: RunoutSettings) -> dict[str, object]:
    """Return, for each flow, the fraction of its intervals in which a cell of its polygon is reached."""
    dem = _load_dem("chile", "elev_12_5m.tif")
    points, polygons = (
        transform_to_cell_units(layer.geometries, layer.crs, dem.grid)
        for stem in ("dflow_source_pnt", "dflow_runout_ply")
        for layer in [read_features(PUBLIC_DATA_DIRECTORY / "chile" / f"{stem}.shp", "inventory")]
    )
    cell_size, _ = get_geodesic_metrics(dem.grid).cell_size
    scores: dict[str, object] = {}
    for index, point in enumerate(points):
        ((column, row),) = shapely.get_coordinates(point).astype(int).tolist()
        _, rows, columns = find_covered_cells(polygons[[shapely.distance(polygons, point).argmin()]], dem.grid)
        is_reached = _route_from_cell(dem, row, column, settings).grades.read_cells(rows, columns) > 0
        intervals = np.hypot(rows - row, columns - column) * cell_size // _INTERVAL_LENGTH
        scores[f"flow {index + 1}"] = len(np.unique(intervals[is_reached])) / len(np.unique(intervals))
    return scores


def _score_surveyed_lengths() -> dict[str, object]:
    """Compare with `DFLENGTH`, whose unit is not stated and is taken to be feet."""
    dem = _load_dem("oregon", "elev_scottsburg.tif")
    metadata, _, geometries, (surveyed_lengths,) = pyogrio.raw.read(
        PUBLIC_DATA_DIRECTORY / "oregon" / "initiation_points.shp", columns=["DFLENGTH"]
    )
    x, y = shapely.get_coordinates(shapely.from_wkb(geometries)).T
    is_on_grid, rows, columns = dem.grid.locate_points(x, y, metadata["crs"])
    surveyed_lengths = surveyed_lengths[is_on_grid].astype(float) * _METERS_PER_FOOT
    is_usable = (surveyed_lengths > 0) & ~np.isnan(dem.read_cells(rows, columns))
    routed_lengths = []
    for row, column in zip(rows[is_usable], columns[is_usable], strict=True):
        runout = _route_from_cell(dem, row, column, RunoutSettings())
        reached_cells = np.argwhere(runout.grades.read() > 0)
        farthest_cells = reached_cells[np.argsort(np.hypot(*(reached_cells - (row, column)).T))[-1:]]
        paths = [runout.trace_path(*cell) for cell in farthest_cells.tolist()]
        routed_lengths.append(max((path.length for path in paths if path), default=0))
    return {
        "flows": len(routed_lengths),
        "routed at least 90% as far": float(np.mean(routed_lengths >= 0.9 * surveyed_lengths[is_usable])),
        "median surveyed, m": round(np.median(surveyed_lengths[is_usable])),
        "median routed, m": round(np.median(routed_lengths)),
    }


def _measure_scaling() -> list[dict[str, object]]:
    """Time a window of `gorkha` and ten mirrored copies of it, which have the same slopes and the same sources."""
    dem = _load_dem("gorkha", "dem.tif")
    window_elevations = dem.read()[:1000, :1000]
    small_inputs = _build_timing_inputs(dem.grid, window_elevations)
    large_inputs = _build_timing_inputs(dem.grid, np.pad(window_elevations, ((0, 1000), (0, 4000)), "symmetric"))
    # The small grid is timed over ten calls, so that both measurements are exposed to other load for equally long.
    small_seconds, large_seconds = np.min(
        [[_measure_mean_seconds(small_inputs, 10), _measure_mean_seconds(large_inputs, 1)] for _ in range(3)], axis=0
    )
    return [
        {
            "cells": f"{inputs[0].grid.cell_count:,}",
            "sources": float(inputs[1].read().mean()),
            "seconds": seconds[0],
            "ratio": seconds[0] / small_seconds[0],
            "CPU seconds": seconds[1],
            "CPU ratio": seconds[1] / small_seconds[1],
            "peak MB": round(_measure_peak_bytes(inputs) / 1e6),
        }
        for inputs, seconds in ((small_inputs, small_seconds), (large_inputs, large_seconds))
    ]


def _build_timing_inputs(template: Grid, elevations: Floats) -> _Inputs:
    grid = Grid(template.crs, template.transform, *elevations.shape)
    cell_size, _ = get_geodesic_metrics(template).cell_size
    is_steep = np.hypot(*np.gradient(elevations, cell_size)) > _STEEP_GRADIENT
    return ArrayRaster(grid, elevations), ArrayRaster(grid, is_steep)


def _measure_mean_seconds(inputs: _Inputs, call_count: int) -> tuple[float, float]:
    """Return the wall time and the CPU time of one call. Other processes affect the CPU time less."""
    start_cpu_time = time.process_time()
    with measure_usage() as measurement:
        for _ in range(call_count):
            compute_runout(*inputs)
    return measurement.seconds / call_count, (time.process_time() - start_cpu_time) / call_count


def _measure_peak_bytes(inputs: _Inputs) -> int:
    tracemalloc.start()
    compute_runout(*inputs)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes
