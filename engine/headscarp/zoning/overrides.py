"""Apply overrides to the cells of a zoning, including those that it carries from the previous version."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from shapely.geometry import shape

from headscarp.arrays import Bytes
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.zoning.footprints import iterate_coverage
from headscarp.zoning.rules import Cause, LevelCode, Override

# The margin absorbs the rounding of an outline that was drawn along cell edges and converted to degrees.
_COVERAGE_TOLERANCE = 1e-3


class CarriedOverrides(NamedTuple):
    """The overrides of an earlier version, and the runout of the landslides that were recorded after them."""

    overrides: Sequence[Override]
    runout_causes: Bytes
    """`Cause.runout` or `Cause.debris_flow` where such a landslide could reach a cell, and 0 elsewhere."""


def apply_overrides(
    levels: Bytes, causes: Bytes, grid: Grid, overrides: Sequence[Override], carried: CarriedOverrides | None = None
) -> None:
    """Apply `overrides` in order to `levels` and `causes` on `grid`, in place.

    An override raises every cell that it touches, but lowers only those that lie wholly inside it. It changes neither
    a known landslide nor a cell with no data. Raises `InputError` for an override that applies to no cell, unless it
    is one of `carried`. Those do not lower the cells of `carried.runout_causes` below moderate.
    """
    for override in overrides:
        later_causes = carried.runout_causes if carried and override in carried.overrides else None
        polygons = transform_to_cell_units(np.array([shape(override.geometry)]), LONLAT_CRS, grid)
        cell_count = 0
        for _, rows, columns, areas in iterate_coverage(polygons, grid):
            fractions = areas / get_geodesic_metrics(grid).compute_areas_at(rows, columns)
            current_levels = levels[rows, columns]
            # A small polygon can cover less than the tolerance of every cell that it touches.
            min_fraction = _COVERAGE_TOLERANCE * min(1, polygons[0].area)
            is_applied = fractions >= np.where(current_levels > override.level, 1 - _COVERAGE_TOLERANCE, min_fraction)
            is_applied &= current_levels > 0
            is_landslide = causes[rows, columns] == Cause.known_landslide
            cell_count += int(np.count_nonzero(is_applied & (~is_landslide | (current_levels == override.level))))
            cells = rows[is_applied & ~is_landslide], columns[is_applied & ~is_landslide]
            is_restricted = levels[cells] >= LevelCode.moderate
            levels[cells] = override.level
            causes[cells] = Cause.override
            if later_causes is not None and override.level < LevelCode.moderate:
                is_reached = is_restricted & (later_causes[cells] > 0)
                reached_cells = cells[0][is_reached], cells[1][is_reached]
                levels[reached_cells] = LevelCode.moderate
                causes[reached_cells] = later_causes[reached_cells]
        if not cell_count and later_causes is None:
            raise InputError(
                "override_without_effect",
                f"The override by {override.author} of {override.date} applies to no cell. Its geometry must overlap "
                "the zoning, and to lower a level it must contain a whole cell that is not on a known landslide.",
            )
