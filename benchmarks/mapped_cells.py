"""The cost of studies whose landslides, or whose grids, are far larger than what their models need."""

import math
import resource
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine

from benchmarks.timing import print_table
from headscarp.arrays import Floats
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.features import Features
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster, save
from headscarp.models.auto.model import AutoSettings
from headscarp.runs import run_pipeline
from headscarp.study import Study
from headscarp.workflow.factor_rasters import find_required_blocks

MAX_LIDAR_LANDSLIDE_CELLS = 4_950_000
_LIDAR_SIDE = 3163
_LIDAR_LANDSLIDE_COUNT = 1000
_CORRIDOR_SIDE = 12_000
_CORRIDOR_WIDTH = 200
_CORRIDOR_LANDSLIDE_COUNT = 370
_SQUARE_SIDE = math.isqrt(_CORRIDOR_SIDE * _CORRIDOR_WIDTH)
# The wavelength in cells, the azimuth and the phase of each wave of the synthetic terrain.
_WAVES = np.column_stack([np.geomspace(12, 900, 8), np.random.default_rng(0).uniform(0, 2 * math.pi, (8, 2))])


class StudyInputs(NamedTuple):
    dem: Raster
    landslides: Features
    study_areas: Sequence[Features] = ()


def run_benchmark() -> None:
    """Print the time and peak memory of `auto` with its terrain factors. Each case runs in a process of its own."""
    cases: dict[str, tuple[Callable[[int], StudyInputs], int]] = {
        "Warm-up": (generate_corridor_inputs, 6000),
        "1 m DEM, 2.3 million cells under landslides": (generate_lidar_inputs, 2_300_000),
        "1 m DEM, at the limit of cells under landslides": (generate_lidar_inputs, MAX_LIDAR_LANDSLIDE_CELLS),
        "A diagonal corridor": (generate_corridor_inputs, _CORRIDOR_SIDE),
        "The corridor as the study area of a full DEM": (generate_clipped_corridor_inputs, _CORRIDOR_SIDE),
        "A square study area on that DEM": (generate_clipped_square_inputs, _CORRIDOR_SIDE),
        "A square of as many cells": (generate_square_inputs, _SQUARE_SIDE),
    }
    rows = []
    for name, arguments in cases.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            rows.append({"case": name} | executor.submit(measure_study, *arguments).result())
    print_table(rows[1:])


def measure_study(generate_inputs: Callable[[int], StudyInputs], size: int) -> dict[str, object]:
    """Generate inputs of `size`, then map them with `auto`. The peak memory is that of the whole process, on Linux."""
    inputs = generate_inputs(size)
    start_cpu_seconds = time.process_time()
    blocks = find_required_blocks(inputs.study_areas, inputs.dem.grid)
    factors = derive_terrain(inputs.dem, TerrainSettings(), blocks=blocks)
    terrain_cpu_seconds = time.process_time() - start_cpu_seconds
    study = Study(factors, [inputs.landslides], inputs.study_areas, dem=inputs.dem)
    with tempfile.TemporaryDirectory() as directory_name:
        run_pipeline(study, AutoSettings(), 8, Path(directory_name))
    return {
        "grid cells": study.cells.grid.cell_count,
        "mapped cells": study.cells.count,
        "landslide cells": len(study.inventory.landslide_cell_ids),
        "CPU seconds": time.process_time() - start_cpu_seconds,
        "of which terrain": terrain_cpu_seconds,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    }


def generate_lidar_inputs(landslide_cell_count: int) -> StudyInputs:
    """Generate a study of ten million cells of 1 m, of which about `landslide_cell_count` lie under landslides."""
    spacing = _LIDAR_SIDE / math.ceil(math.sqrt(_LIDAR_LANDSLIDE_COUNT))
    centers = np.arange(spacing / 2, _LIDAR_SIDE, spacing)
    rows, columns = (axis.ravel() for axis in np.meshgrid(centers, centers))
    radius = math.sqrt(landslide_cell_count / len(rows) / math.pi)
    return _add_landslides(_generate_dem(_LIDAR_SIDE, 1, math.inf), rows, columns, radius)


def generate_corridor_inputs(side: int, dem_width: float = _CORRIDOR_WIDTH) -> StudyInputs:
    """Generate a study along the diagonal of a grid of `side` × `side` cells, with a DEM of `dem_width` columns."""
    rng = np.random.default_rng(0)
    rows = rng.uniform(0, side, _CORRIDOR_LANDSLIDE_COUNT)
    columns = rows + rng.uniform(-_CORRIDOR_WIDTH / 2, _CORRIDOR_WIDTH / 2, len(rows))
    return _add_landslides(_generate_dem(side, 10, dem_width), rows, columns, 2)


def generate_clipped_corridor_inputs(side: int) -> StudyInputs:
    """Generate a study whose DEM covers a grid of `side` × `side` cells, and whose study area is its diagonal."""
    half_width = _CORRIDOR_WIDTH / 2
    columns = np.array([-half_width, half_width, side + half_width, side - half_width])
    return _add_study_area(generate_corridor_inputs(side, math.inf), np.array([0, 0, side, side]), columns)


def generate_clipped_square_inputs(side: int) -> StudyInputs:
    """Generate a study whose DEM covers a grid of `side` × `side` cells, with a square study area at its centre."""
    start, stop = (side - _SQUARE_SIDE) / 2, (side + _SQUARE_SIDE) / 2
    rows, columns = np.random.default_rng(0).uniform(start, stop, (2, _CORRIDOR_LANDSLIDE_COUNT))
    inputs = _add_landslides(_generate_dem(side, 10, math.inf), rows, columns, 2)
    return _add_study_area(inputs, np.array([start, start, stop, stop]), np.array([start, stop, stop, start]))


def generate_square_inputs(side: int) -> StudyInputs:
    """Generate a study whose DEM covers the whole of a grid of `side` × `side` cells."""
    rows, columns = np.random.default_rng(0).uniform(0, side, (2, _CORRIDOR_LANDSLIDE_COUNT))
    return _add_landslides(_generate_dem(side, 10, math.inf), rows, columns, 2)


def _generate_dem(side: int, cell_size: float, band_width: float) -> Raster:
    """Return synthetic elevations within `band_width` columns along the grid's diagonal, with no data elsewhere."""
    grid = Grid(parse_crs("EPSG:32650"), Affine(cell_size, 0, 400_000, 0, -cell_size, 2_900_000), side, side)

    def compute_elevations(window: Window) -> Floats:
        rows, columns = np.ix_(*(np.arange(*cell_range) for cell_range in window.ranges))
        elevations = np.full(window.shape, np.nan)
        if abs(window.row - window.column) < band_width + max(window.shape):
            lengths, azimuths, phases = _WAVES.T
            row_waves = lengths * np.exp(1j * (2 * math.pi * rows * np.cos(azimuths) / lengths + phases))
            column_waves = np.exp(2j * math.pi * columns.T * np.sin(azimuths) / lengths)
            elevations = np.where(
                np.abs(rows - columns) <= band_width / 2,
                1000 + 0.04 * cell_size * (row_waves @ column_waves.T).imag,
                np.nan,
            )
        return elevations

    return save(ComputedRaster(grid, compute_elevations))


def _add_landslides(dem: Raster, rows: Floats, columns: Floats, radius_cells: float) -> StudyInputs:
    """Return `dem` with a round landslide of `radius_cells` at each of `rows` and `columns`."""
    outlines = shapely.buffer(
        shapely.points(*dem.grid.cells_to_map(rows, columns)), radius_cells * dem.grid.transform.a
    )
    return StudyInputs(dem, Features.from_geometries(outlines, dem.grid.crs))


def _add_study_area(inputs: StudyInputs, rows: Floats, columns: Floats) -> StudyInputs:
    """Return `inputs` with a study area whose corners are at `rows` and `columns`."""
    grid = inputs.dem.grid
    polygons = shapely.polygons([np.column_stack(grid.cells_to_map(rows, columns))])
    return inputs._replace(study_areas=[Features.from_geometries(polygons, grid.crs)])
