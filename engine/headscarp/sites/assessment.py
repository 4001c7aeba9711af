"""Assess one site against a published map. The texts in the result are written for planners."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any, Literal

import numpy as np
import shapely
from pydantic import BaseModel, Field

from headscarp.arrays import Geometries
from headscarp.grids.coverage import CellCoverage, compute_coverage, group_geometries_by_block
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.limits import MAX_SITE_CELLS, MAX_SITE_OUTLINE_CELLS, check_limit
from headscarp.sites.flags import Flag, count_flags, format_percent
from headscarp.sites.known_landslides import NearestLandslides
from headscarp.sites.measurement import PublishedMap, SiteMeasurements, measure_sites
from headscarp.sites.rules import NOT_ASSESSED, CautionFlag, PublicationRules, PublishedClass, PublishedLevel
from headscarp.sites.site_zoning import SiteZoning, describe_site_zoning, trace_site_runout

MAP_DISCLAIMER = (
    "The map shows where landslides are likely to start, not where they run to, or when. Its classes are relative to "
    "this area: the lowest does not mean safe, and cannot be compared with another map's."
)
ZONING_DISCLAIMER = (
    "The zoning shows where landslides are likely to start and how far they could travel, but not when. Its levels are "
    "relative to this area: the lowest does not mean safe, and cannot be compared with another map's."
)
_NEAREST_LANDSLIDE_COUNT = 20
_MAX_LISTED_LANDSLIDES = 5000
_LARGE_SITE_REMEDY = "Upload it as a file to check."


class ClassShare(BaseModel):
    """The fraction of a site that lies in one class."""

    name: str
    share: float


class Confidence(BaseModel):
    """How far the site's class can be relied on, with the reasons."""

    level: Literal["high", "moderate", "low", "none"]
    text: str


class NearbyLandslide(BaseModel):
    """A known landslide near a site, with its distance and its GeoJSON geometry."""

    metres: float
    date: date | None
    geometry: dict[str, Any]


class SiteAssessment(BaseModel):
    """The level, required action, class, flags and confidence of one site."""

    zoning: SiteZoning | None = Field(description="Null in a publication of release 0.3.0.")
    class_name: str | None = Field(
        serialization_alias="class",
        description="The highest susceptibility class on the site. Null if that is not a high one and a part of the "
        "site is not assessed.",
    )
    action: str = Field(description="That of the site's most restrictive level.")
    has_special_action: bool = Field(description="Whether something other than susceptibility decides the action.")
    shares: list[ClassShare] = Field(description="Of every class, and then of what is not assessed. They sum to 1.")
    area_m2: float | None
    length_m: float | None
    flags: list[Flag]
    confidence: Confidence
    landslides_nearby: int = Field(description="How many known ones lie within the publication's nearby_metres.")
    nearest_landslides: list[NearbyLandslide] = Field(description="Up to 20 of those.")
    all_nearby_landslides: list[NearbyLandslide] = Field(
        description="All of those, the nearest first. Of over 5,000, only the nearest."
    )
    worst_place: tuple[float, float] | None = Field(
        description="The longitude and latitude of the cell with the highest index, to ask for its reasons."
    )
    note: str


def get_disclaimer(rules: PublicationRules) -> str:
    """Return the statement of what the publication with `rules` does and does not show."""
    return ZONING_DISCLAIMER if rules.zoning else MAP_DISCLAIMER


def assess_site(published: PublishedMap, index: Raster, site: shapely.Geometry) -> SiteAssessment:
    """Assess `site`, a valid geometry in longitude and latitude, against the map `published`.

    `index` is the map's susceptibility index, which locates the site's most susceptible cell. Raises `LimitError` if
    the site is too large to assess within a request.
    """
    rules = published.rules
    sites = np.array([site])
    cell_shapes = transform_to_cell_units(sites, LONLAT_CRS, index.grid)
    _check_site_size(cell_shapes[0], index.grid)

    landslides, nearest = published.landslides.measure_site(site, rules.nearby_metres, _MAX_LISTED_LANDSLIDES)
    measurements = measure_sites(published, sites, LONLAT_CRS, landslides=landslides)
    size = measurements.sizes[0]
    class_code = measurements.class_codes[0]
    dimension = measurements.dimensions[0]
    nearby_landslides = _list_nearby_landslides(nearest)
    zoning = None
    if rules.zoning and published.zoning and measurements.zones:
        is_reached = measurements.has_caution(CautionFlag.below_high_ground)[0]
        runout = trace_site_runout(published.zoning, _iterate_coverage(cell_shapes, index.grid)) if is_reached else None
        zoning = describe_site_zoning(rules.zoning, measurements.zones, cell_shapes[0], index.grid, runout)
    return SiteAssessment(
        zoning=zoning,
        class_name=rules.classes[class_code - 1].name if class_code else None,
        action=measurements.actions[0],
        has_special_action=measurements.has_special_action[0],
        shares=_compute_class_shares(measurements),
        area_m2=size if dimension == 2 else None,
        length_m=size if dimension == 1 else None,
        flags=[flag for flag, _ in count_flags(measurements)],
        confidence=Confidence(level=measurements.confidence_levels[0], text=_describe_confidence(measurements)),
        landslides_nearby=measurements.nearby_landslide_counts[0],
        nearest_landslides=nearby_landslides[:_NEAREST_LANDSLIDE_COUNT],
        all_nearby_landslides=nearby_landslides,
        worst_place=_locate_maximum_index(published, index, cell_shapes, class_code) if class_code else None,
        note=get_disclaimer(rules),
    )


def _check_site_size(cell_shape: shapely.Geometry | None, grid: Grid) -> None:
    left, top, right, bottom = np.nan_to_num(shapely.bounds(cell_shape)).clip(0, (grid.width, grid.height) * 2)
    check_limit((right - left) * (bottom - top), MAX_SITE_CELLS, "cells round this site", _LARGE_SITE_REMEDY)
    outline_length = np.nan_to_num(shapely.length(cell_shape))
    check_limit(outline_length, MAX_SITE_OUTLINE_CELLS, "cells along this site's outline", _LARGE_SITE_REMEDY)


def _compute_class_shares(measurements: SiteMeasurements) -> list[ClassShare]:
    """Return the first site's fraction in each class, followed by its fraction that is not assessed."""
    size = measurements.sizes[0]
    *class_amounts, unassessed_amount = measurements.reported_amounts[0]
    class_shares = [
        ClassShare(name=published_class.name, share=amount / (size or 1))
        for published_class, amount in zip(measurements.rules.classes, class_amounts, strict=True)
    ]
    return [*class_shares, ClassShare(name=NOT_ASSESSED, share=unassessed_amount / size if size else 1)]


def _list_nearby_landslides(nearest: NearestLandslides) -> list[NearbyLandslide]:
    return [
        NearbyLandslide(metres=distance, date=landslide_date, geometry=json.loads(geometry))
        for distance, landslide_date, geometry in zip(
            nearest.distances, nearest.dates.tolist(), shapely.to_geojson(nearest.geometries), strict=True
        )
    ]


def _iterate_coverage(cell_shapes: Geometries, grid: Grid) -> Iterator[CellCoverage]:
    for window, _ in group_geometries_by_block(cell_shapes, grid):
        yield from compute_coverage(cell_shapes, grid, window)


def _locate_maximum_index(
    published: PublishedMap, index: Raster, cell_shapes: Geometries, class_code: int
) -> tuple[float, float]:
    """Return the longitude and latitude of the cell with the highest index among the site's cells of `class_code`."""
    grid = index.grid
    maximum = (-np.inf, 0, 0)
    for _, rows, columns, _ in _iterate_coverage(cell_shapes, grid):
        is_in_class = published.class_raster.read_cells(rows, columns) == class_code
        rows, columns = rows[is_in_class], columns[is_in_class]
        values = index.read_cells(rows, columns)
        if len(values):
            maximum = max(maximum, (float(values.max()), rows[values.argmax()], columns[values.argmax()]))
    _, row, column = maximum
    center = grid.cells_to_map(np.array([row + 0.5]), np.array([column + 0.5]))
    (longitude,), (latitude,) = transform_points(*center, grid.crs, LONLAT_CRS)
    return longitude, latitude


def _describe_confidence(measurements: SiteMeasurements) -> str:
    """Explain the first site's confidence level."""
    rules = measurements.rules
    class_code = measurements.class_codes[0]
    if not class_code:
        if rules.zoning:
            return "The map cannot rate the susceptibility of all of this site."
        return "The map cannot give this site a class."
    rating: PublishedClass | PublishedLevel = rules.classes[class_code - 1]
    noun = "class"
    if rules.zoning and measurements.zones:
        rating, noun = rules.zoning.levels[measurements.zones.levels[0] - 1], "level"
    class_noun = "susceptibility class" if rules.zoning else "class"
    sentences = []
    if rules.validation == "cell":
        sentences.append("The map was not tested on ground or landslides that were new to it.")
    elif rating.held_out_share is not None:
        sentences.append(
            f"This {noun} covers {format_percent(rating.area_share)} of the map. In tests it held "
            f"{format_percent(rating.held_out_share)} of the landslides that were hidden from the model."
        )
    if measurements.has_caution(CautionFlag.unfamiliar)[0]:
        sentences.append("The model learned from no ground like some of this site's.")
    elif measurements.is_uncertain[0]:
        sentences.append(f"Small changes in the data would give this site another {class_noun}.")
    elif measurements.confidence_levels[0] == "low" and rules.validation != "cell":
        sentences.append(
            "The tests show little skill in telling ground that slid from ground that did not, or were too few."
        )
    elif rules.has_members:
        sentences.append(f"Small changes in the data would seldom give this site another {class_noun}.")
    if measurements.has_caution(CautionFlag.unsurveyed)[0]:
        sentences.append("The tests were in the surveyed area alone.")
    if rules.warnings:
        sentences.append("The map's limits give reasons for caution.")
    return " ".join(sentences)
