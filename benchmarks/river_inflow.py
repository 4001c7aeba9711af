"""The error of TWI along rivers that enter a cropped DEM, and its change at coasts and in whole catchments."""

import numpy as np
from scipy import ndimage

from benchmarks.timing import print_table
from harness.areas import load_public_area
from headscarp.arrays import Floats, Mask
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area, load_padded_elevations
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, fill_depressions
from headscarp.derived.hydrology.wetness_index import compute_wetness_index
from headscarp.derived.settings import TerrainSettings
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster, Raster

_AREA_NAMES = ("ecuador", "pakistan", "hungary", "gorkha", "wenchuan", "oregon")
_MIN_RIVER_AREA = 1e6
_COAST_WIDTH = 5
_SEA_LEVEL_PERCENTILE = 10


def run_benchmark() -> None:
    """Print a row for each public area. Pairs of errors are without and with `infer_inflow`."""
    print("TWI on the central quarter, minus TWI on the whole DEM")
    print_table([{"area": name} | _measure_dem(load_public_area(name).dem) for name in _AREA_NAMES])


def _measure_dem(dem: Raster) -> dict[str, object]:
    height, width = dem.grid.window.shape
    window = Window(height // 4, width // 4, height // 2, width // 2)
    slices = window.get_slices_in(dem.grid.window)
    elevations = dem.read()
    cropped = ArrayRaster(dem.grid.get_subgrid(window), dem.read(window))
    whole_twi, areas = _compute_twi(dem, infer_inflow=False), compute_catchment_area(dem, "multiple")
    # These cells drain at least 1 km², of which more than half lies outside the crop.
    is_entering = areas[slices] > np.maximum(2 * compute_catchment_area(cropped, "multiple"), _MIN_RIVER_AREA)
    is_entering &= ~np.isnan(cropped.read())
    errors = [_compute_twi(cropped, infer_inflow) - whole_twi[slices] for infer_inflow in (False, True)]
    sea_level = np.nanpercentile(elevations, _SEA_LEVEL_PERCENTILE)
    is_land = elevations > sea_level
    is_coast = is_land & ndimage.binary_dilation(elevations <= sea_level, iterations=_COAST_WIDTH)
    # Rivers that enter across the grid's edge also reach the coast, so their cells are left out.
    is_coast &= _compute_twi(dem, infer_inflow=True) == whole_twi
    island = _clip_dem(dem, is_land)
    coast_changes = np.abs(_compute_twi(island, True) - _compute_twi(island, False))
    is_catchment = _find_interior_catchment(dem)
    catchment = _clip_dem(dem, is_catchment)
    return {
        "cells of entering rivers": int(is_entering.sum()),
        "their mean error": ", ".join(f"{error[is_entering].mean():.2f}" for error in errors),
        "their RMS error": ", ".join(f"{np.sqrt(np.mean(error[is_entering] ** 2)):.2f}" for error in errors),
        "RMS error of all cells": ", ".join(f"{np.sqrt(np.nanmean(error**2)):.3f}" for error in errors),
        "coast changed by over 0.5": f"{np.mean(coast_changes[is_coast] > 0.5):.2%}",
        "changed cells of a catchment": int(
            np.sum(_compute_twi(catchment, True) != _compute_twi(catchment, False), where=is_catchment)
        ),
    }


def _compute_twi(dem: Raster, infer_inflow: bool) -> Floats:
    return compute_wetness_index(dem, TerrainSettings(infer_inflow=infer_inflow)).read()


def _clip_dem(dem: Raster, is_selected: Mask) -> Raster:
    return ArrayRaster(dem.grid, np.where(is_selected, dem.read(), np.nan))


def _find_interior_catchment(dem: Raster) -> Mask:
    """Return the largest catchment of `dem` that is more than two cells from any missing cell."""
    elevations = load_padded_elevations(dem)
    is_open = ~ndimage.binary_erosion(np.isfinite(elevations), np.ones((5, 5))).ravel()
    order, directions, offsets = fill_depressions(elevations)
    cells = order[directions[order] < len(offsets)]
    links = list(zip(cells.tolist(), (cells + offsets[directions[cells]]).tolist(), strict=True))
    cell_counts = np.ones(elevations.size, np.int64)
    for cell, receiver in reversed(links):
        cell_counts[receiver] += cell_counts[cell]
        is_open[receiver] |= is_open[cell]
    is_catchment = np.zeros(elevations.size, bool)
    is_catchment[np.where(is_open, 0, cell_counts).argmax()] = True
    for cell, receiver in links:
        is_catchment[cell] |= is_catchment[receiver]
    return is_catchment.reshape(elevations.shape)[FLOOD_PADDING:-FLOOD_PADDING, FLOOD_PADDING:-FLOOD_PADDING]
