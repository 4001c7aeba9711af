"""Calibrate the travel angles and lengths of slides on an inventory's polygons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries
from headscarp.features import Features
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.rasterization import find_covered_cells, transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.limits import MAX_LANDSLIDE_CELLS, check_limit
from headscarp.runout.settings import DEFAULT_RUNOUT_SETTINGS, RunoutSettings

MIN_POLYGON_CELLS = 8
MIN_POLYGON_COUNT = 40

# The fraction of polygons that may be more mobile than each grade, in angle and in length.
_PROXIMAL_EXCEEDANCE = 0.5
_DISTAL_EXCEEDANCE = 0.05
# An inventory that outlines only scarps is steep and short, and must not calibrate the runout away.
_MAX_DISTAL_ANGLE = 30.0
_MIN_DISTAL_LENGTH = 100.0


class _Travel(NamedTuple):
    """The travel angle in degrees and the horizontal length in metres of each landslide."""

    angles: Floats
    lengths: Floats


def calibrate_runout(
    dem: Raster, landslides: Sequence[Features], settings: RunoutSettings = DEFAULT_RUNOUT_SETTINGS
) -> RunoutSettings:
    """Return `settings` with the slides' angles and lengths measured from the polygons of `landslides` on `dem`.

    Each polygon is measured from its highest cell to its lowest. The proximal grade takes the medians, and the distal
    grade takes the 5th percentile of the angles and the 95th of the lengths. `settings` is returned unchanged if fewer
    than `MIN_POLYGON_COUNT` distinct polygons cover `MIN_POLYGON_CELLS` cells and lie wholly on valid cells. The debris
    flows' settings never change, because an inventory of short slides is no evidence against long flows.
    """
    angles, lengths = _measure_travel(dem, _select_polygons(dem, landslides))
    if len(angles) < MIN_POLYGON_COUNT:
        return settings
    # Rounding keeps the settings readable. The outer bounds are those of the fields.
    exceedances = np.array([_PROXIMAL_EXCEEDANCE, _DISTAL_EXCEEDANCE])
    proximal_angle, distal_angle = np.quantile(angles, exceedances).round(1).clip(1, 80).tolist()
    proximal_length, distal_length = np.ceil(np.quantile(lengths, 1 - exceedances)).clip(max=20_000).tolist()
    calibrated_fields = {
        "proximal_angle": proximal_angle,
        "proximal_length": proximal_length,
        "distal_angle": min(distal_angle, _MAX_DISTAL_ANGLE),
        "distal_length": max(distal_length, _MIN_DISTAL_LENGTH),
        "calibration_count": len(angles),
    }
    return RunoutSettings.model_validate(settings.model_dump() | calibrated_fields)


def _select_polygons(dem: Raster, landslides: Sequence[Features]) -> Geometries:
    """Return the distinct landslide polygons that lie wholly on the grid of `dem`, in its cell units."""
    grid = dem.grid
    layer_shapes = [
        transform_to_cell_units(layer.geometries[layer.values > 0], layer.crs, grid) for layer in landslides
    ]
    shapes = np.concatenate([np.empty(0, object), *layer_shapes])
    left, top, right, bottom = shapely.bounds(shapes).T
    is_on_grid = (left > -0.5) & (top > -0.5) & (right < grid.width + 0.5) & (bottom < grid.height + 0.5)
    polygons: Geometries = shapes[is_on_grid & (shapely.get_dimensions(shapes) == 2)]
    _, first_occurrences = np.unique(shapely.to_wkb(shapely.normalize(polygons)), return_index=True)
    polygons = polygons[first_occurrences]
    check_limit(
        shapely.area(polygons).sum(),
        MAX_LANDSLIDE_CELLS,
        "cells under the inventory's polygons",
        "Check that the layer holds landslides, or use a coarser grid.",
    )
    return polygons


def _measure_travel(dem: Raster, polygons: Geometries) -> _Travel:
    """Measure those of `polygons`, in cell units, that are large enough, have no nodata cell and are not level."""
    if not len(polygons):
        return _Travel(np.empty(0), np.empty(0))
    polygon_indices, rows, columns = find_covered_cells(polygons, dem.grid)
    elevations = dem.read_cells(rows, columns)
    # NaN sorts last, so a polygon with a nodata cell has a drop of NaN.
    order = np.lexsort([elevations, polygon_indices])
    _, starts, cell_counts = np.unique(polygon_indices[order], return_index=True, return_counts=True)
    toes = order[starts]
    crowns = order[starts + cell_counts - 1]
    drops = elevations[crowns].astype(np.float64) - elevations[toes]
    metrics = get_geodesic_metrics(dem.grid)
    crown_positions = metrics.compute_geocentric_positions(rows[crowns], columns[crowns])
    lengths = np.linalg.norm(crown_positions - metrics.compute_geocentric_positions(rows[toes], columns[toes]), axis=1)
    is_usable = (cell_counts >= MIN_POLYGON_CELLS) & (drops > 0)
    return _Travel(np.degrees(np.arctan2(drops, lengths))[is_usable], lengths[is_usable])
