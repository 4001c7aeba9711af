"""Consistency checks on the locations of a project's layers. A wrong CRS is evident only from the other layers.

The result depends only on the layers, not on the order in which their imports finished.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pyproj import Geod

from headscarp.grids.crs import (
    LONLAT_CRS,
    Bounds,
    compute_lonlat_bounds,
    format_crs_title,
    get_crs_code,
    get_utm_crs_code,
    parse_crs,
)
from headscarp.readers.audit import Question, create_ambiguity_error
from headscarp.readers.datum_shifts import create_datum_question, get_datum_name, is_datum_shift_unknown
from headscarp.readers.options import LayerOptions, LayerRole
from headscarp.readers.position_search import (
    Fit,
    create_reading_question,
    format_position,
    get_center,
    is_in_area_of_use,
    list_fitting_readings,
)

_FEATURES_MARGIN_DEGREES = 1


@dataclass(frozen=True)
class LayerExtent:
    """The metadata of one layer that the georeferencing checks need."""

    name: str
    role: LayerRole
    options: LayerOptions
    bounds: Bounds
    """The bounds in the layer's own coordinates."""
    crs: str | None
    is_vector: bool

    def get_lonlat_bounds(self, crs: str | None = None) -> Bounds | None:
        """Return the bounds in degrees, interpreted in `crs` or the layer's own CRS, or None if that is impossible."""
        crs = crs or self.crs
        return compute_lonlat_bounds(self.bounds, crs) if crs else None


def check_georeferencing(extents: Sequence[LayerExtent]) -> list[Question | None]:
    """Return, for each of `extents` in order of upload, the question that its location raises, or None."""
    georeferenced = [extent for extent in extents if extent.crs]
    by_role = sorted(
        georeferenced, key=lambda extent: (extent.role != "dem", extent.is_vector, extent.role != "factor")
    )
    if not by_role:
        return [None] * len(extents)
    reference = by_role[0]

    def rank_reference(extent: LayerExtent) -> tuple[bool, int]:
        nearby_count = sum(_is_near(extent.get_lonlat_bounds(), other.get_lonlat_bounds()) for other in georeferenced)
        return _has_credible_crs(extent), nearby_count

    # The layer that defines the grid is the reference. A distant layer replaces it only if it is more credible, and its
    # CRS would put the two together.
    alternatives = [
        candidate
        for candidate in by_role
        if not _is_near(reference.get_lonlat_bounds(), candidate.get_lonlat_bounds())
        and _is_near(reference.get_lonlat_bounds(candidate.crs), candidate.get_lonlat_bounds())
    ]
    reference = max([reference, *alternatives], key=rank_reference)
    project_bounds = [reference.get_lonlat_bounds()]
    # DEM tiles extend the project's area transitively: the loop also visits the tiles that it appends.
    for bounds in project_bounds:
        tiles = (extent.get_lonlat_bounds() for extent in georeferenced if extent.role == "dem" == reference.role)
        project_bounds += [tile for tile in tiles if tile not in project_bounds and _is_near(tile, bounds)]
    return [_check_extent(extent, reference, project_bounds) or _check_datum(extent, extents) for extent in extents]


def _check_extent(
    extent: LayerExtent, reference: LayerExtent, project_bounds: Sequence[Bounds | None]
) -> Question | None:
    """Return the question for `extent`, or None if it is plausibly located near `project_bounds`."""
    # Distance features are useful even if they lie outside the grid.
    margin = _FEATURES_MARGIN_DEGREES if extent.role == "features" else 0

    def is_near_project(bounds: Bounds | None) -> bool:
        return any(_is_near(bounds, tile_bounds, margin) for tile_bounds in project_bounds)

    assert reference.crs
    bounds = extent.get_lonlat_bounds()
    if extent.crs and bounds and is_near_project(bounds):
        if extent.options.crs or not _is_outside_area_of_use(extent):
            return None
        symptom = f"lies at {format_position(bounds)}, far outside the area that {format_crs_title(extent.crs)} is for"
        return create_ambiguity_error("misplaced", f"“{extent.name}” {symptom}. Which CRS is it in?", "crs").question
    symptom = "has no CRS that its coordinates fit"
    if extent.crs and bounds:
        distance_km = _measure_distance_km(bounds, project_bounds[0])
        symptom = f"lies at {format_position(bounds)}, {distance_km:,.0f} km from “{reference.name}”"
    code = "misplaced" if extent.crs else "no_crs"
    if fits := _list_fits(extent, reference, is_near_project, project_bounds):
        return create_reading_question(
            extent.name, f"{symptom}, but can be read to lie on “{reference.name}”", code, fits
        )
    text = f"“{extent.name}” {symptom}. Which CRS is it in? If it shows another area, delete it."
    return create_ambiguity_error(code, text, "crs").question if extent.crs else None


def _list_fits(
    extent: LayerExtent,
    reference: LayerExtent,
    is_near_project: Callable[[Bounds], bool],
    project_bounds: Sequence[Bounds | None],
) -> list[Fit]:
    """Return the readings that put `extent` on the project, in its own CRS, that of `reference`, or a usual one."""
    assert project_bounds[0]
    utm_crs = get_utm_crs_code(*get_center(project_bounds[0]))
    own_crs = extent.crs or (extent.options.crs and parse_crs(extent.options.crs))
    candidates = [own_crs, reference.crs, LONLAT_CRS, utm_crs]
    fits = list_fitting_readings(extent.options, extent.bounds, candidates, is_near_project, is_vector=extent.is_vector)
    overlapping = [fit for fit in fits if any(_overlaps(fit.lonlat_bounds, bounds) for bounds in project_bounds)]

    def is_guess(fit: Fit) -> bool:
        crs_code = fit.answer.get("crs")
        is_unconfirmed_datum = crs_code == utm_crs != get_crs_code(reference.crs or "")
        is_loose = not overlapping and "angle_format" in fit.answer
        return is_unconfirmed_datum or is_loose or bool(crs_code and "x_offset" in fit.answer)

    # A reading that overlaps the project excludes those that only come near it.
    return [replace(fit, is_guess=is_guess(fit)) for fit in overlapping or fits]


def _check_datum(extent: LayerExtent, extents: Sequence[LayerExtent]) -> Question | None:
    """Return a question if the shift of the datum of `extent` is unknown. Other `extents` may have been given it."""
    center = get_center(extent.bounds)
    if not extent.crs or extent.options.datum_shift or not is_datum_shift_unknown(extent.crs, *center):
        return None
    project_shifts = [
        (other.name, other.options.datum_shift)
        for other in extents
        if other.crs and other.options.datum_shift and get_datum_name(other.crs) == get_datum_name(extent.crs)
    ]
    return create_datum_question(extent.name, extent.crs, center, project_shifts)


def _overlaps(first: Bounds, second: Bounds | None) -> bool:
    return second is not None and _measure_gap_degrees(first, second) == 0


def _is_near(first: Bounds | None, second: Bounds | None, margin_degrees: float = 0) -> bool:
    """Return True if the gap between two bounds is within half the size of the larger, or within `margin_degrees`."""
    if not first or not second:
        return False
    sizes = [bounds[axis + 2] - bounds[axis] for bounds in (first, second) for axis in (0, 1)]
    return _measure_gap_degrees(first, second) <= max(*sizes, 0.02, 2 * margin_degrees) / 2


def _measure_gap_degrees(first: Bounds, second: Bounds) -> float:
    widths, heights = ([bounds[axis + 2] - bounds[axis] for bounds in (first, second)] for axis in (0, 1))
    x1, y1 = get_center(first)
    x2, y2 = get_center(second)
    longitude_gap = abs((x1 - x2 + 180) % 360 - 180) - sum(widths) / 2
    latitude_gap = abs(y1 - y2) - sum(heights) / 2
    return math.hypot(max(longitude_gap, 0), max(latitude_gap, 0))


def _has_credible_crs(extent: LayerExtent) -> bool:
    return bool(
        extent.options.crs
        or extent.options.datum_shift
        or (extent.crs and get_crs_code(extent.crs) and not _is_outside_area_of_use(extent))
    )


def _is_outside_area_of_use(extent: LayerExtent) -> bool:
    bounds = extent.get_lonlat_bounds()
    return bool(extent.crs and bounds and not is_in_area_of_use(extent.crs, bounds))


def _measure_distance_km(first: Bounds, second: Bounds | None) -> float:
    assert second
    return Geod(ellps="WGS84").inv(*get_center(first), *get_center(second))[2] / 1000
