"""Describe what the zoning says about one site. The texts are written for planners."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from pydantic import BaseModel, Field
from shapely.geometry import mapping, shape

from headscarp.grids.coverage import CellCoverage
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.runout.paths import get_grades, trace_path
from headscarp.runout.settings import RunoutGrade
from headscarp.sites.rules import PublishedZoning
from headscarp.sites.zones import CAUSE_NAMES, CAUSE_TEXTS, SiteZones, ZoningRasters
from headscarp.zoning.rules import Cause, Level, LevelCode, Override


class SiteCause(BaseModel):
    """One reason for the level of a part of a site."""

    code: str = Field(description="The name of a zoning's cause, or no_data.")
    text: str
    level: LevelCode
    share: float = Field(description="The fraction of the site that has this cause and level.")


class LevelShare(BaseModel):
    """The fraction of a site that lies in one level."""

    code: LevelCode
    name: str
    share: float


class SiteRunout(BaseModel):
    """A path along which a landslide could reach a site."""

    source: dict[str, Any] = Field(description="A GeoJSON Point, in longitude and latitude.")
    path: dict[str, Any] = Field(description="A GeoJSON LineString from the source to the site.")
    length_m: float
    text: str


class SiteZoning(BaseModel):
    """The level of a site, and its reasons."""

    level: Level = Field(description="The most restrictive on the site. Ground with no data counts as not assessed.")
    zones: list[int] = Field(description="The numbers of the site's zones that have that level.")
    cause: SiteCause
    causes: list[SiteCause] = Field(description="All on the site, with the governing cause first.")
    shares: list[LevelShare] = Field(description="Of every level. They sum to 1.")
    overrides: list[Override] = Field(description="Those that set the level of a part of the site.")
    runout: SiteRunout | None = Field(description="Null unless a landslide from above could reach the site.")


def describe_site_zoning(
    zoning: PublishedZoning,
    zones: SiteZones,
    cell_shape: shapely.Geometry | None,
    grid: Grid,
    runout: SiteRunout | None,
) -> SiteZoning:
    """Describe the only site of `zones`, whose geometry in the cell units of `grid` is `cell_shape`."""
    amounts = zones.amounts_by_level[0]
    size = amounts.sum()
    parts = zones.ranked_parts
    fractions_by_cause: dict[tuple[int, int], float] = {}
    for level, cause, amount in zip(parts.levels.tolist(), parts.causes.tolist(), parts.amounts, strict=True):
        fractions_by_cause[level, cause] = fractions_by_cause.get((level, cause), 0) + (amount / size if size else 1)
    causes = [
        SiteCause(code=CAUSE_NAMES[cause], text=CAUSE_TEXTS[cause], level=LevelCode(level), share=fraction)
        for (level, cause), fraction in fractions_by_cause.items()
    ]
    fractions = amounts / size if size else np.array(list(LevelCode)) == LevelCode.not_assessed
    overridden_levels = parts.levels[parts.causes == Cause.override].tolist()
    return SiteZoning(
        level=zoning.rules.get_level(zones.levels[0]),
        zones=zones.zone_numbers[0],
        cause=causes[0],
        causes=causes,
        shares=[
            LevelShare(code=level.code, name=level.name, share=fraction)
            for level, fraction in zip(zoning.levels, fractions.tolist(), strict=True)
        ],
        overrides=[
            override
            for override in zoning.overrides
            if override.level in overridden_levels and _is_near_site(override, cell_shape, grid)
        ],
        runout=runout,
    )


def trace_site_runout(rasters: ZoningRasters, coverages: Iterable[CellCoverage]) -> SiteRunout | None:
    """Trace the runout to one of the restricted cells of `coverages`, or return None if it reaches none of them.

    A cell whose level the runout governs is preferred, then a higher grade, and then a larger part of the site.
    """
    candidates: list[tuple[Any, ...]] = []
    for _, rows, columns, amounts in coverages:
        grades = get_grades(np.nan_to_num(rasters.runout_steps.read_cells(rows, columns)).astype(np.uint8))
        is_governed = np.isin(rasters.causes.read_cells(rows, columns), (Cause.runout, Cause.debris_flow))
        indices = np.flatnonzero((grades > 0) & (rasters.levels.read_cells(rows, columns) > LevelCode.low))
        fields = is_governed, grades, amounts, rows, columns
        best_indices = indices[np.lexsort([field[indices] for field in reversed(fields)])[-1:]]
        candidates += zip(*(field[best_indices].tolist() for field in fields), strict=True)
    if not candidates or not (path := trace_path(rasters.runout_steps, *max(candidates)[-2:])):
        return None
    grid = rasters.levels.grid
    centers = grid.cells_to_map(path.rows + 0.5, path.columns + 0.5)
    longitudes, latitudes = transform_points(*centers, grid.crs, LONLAT_CRS)
    points = np.column_stack([np.unwrap(longitudes, period=360), latitudes]).round(7)
    subject = "A debris flow" if path.grade == RunoutGrade.CHANNEL else "A landslide"
    return SiteRunout(
        source=mapping(shapely.Point(points[0])),
        path=mapping(shapely.LineString(points)),
        length_m=path.length,
        text=f"{subject} could reach the site along a path of {round(path.length, -1):,.0f} m from the slopes above.",
    )


def _is_near_site(override: Override, cell_shape: shapely.Geometry | None, grid: Grid) -> bool:
    """Return whether `override` can touch a cell that `cell_shape` touches."""
    polygons = transform_to_cell_units(np.array([shape(override.geometry)]), LONLAT_CRS, grid)
    return bool(shapely.dwithin(polygons[0], cell_shape, np.sqrt(2)))
