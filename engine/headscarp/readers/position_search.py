"""The search for the CRS and the reading of coordinates under which a layer lies where other evidence says it does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pyproj import CRS

from headscarp.grids.crs import Bounds, compute_lonlat_bounds, format_crs_title, get_crs_code
from headscarp.readers.audit import Choice, Question
from headscarp.readers.coordinate_readings import CoordinateReading
from headscarp.readers.options import LayerOptions

# National grids and UTM zones are often used this many degrees beyond their official extent.
_AREA_OF_USE_MARGIN_DEGREES = 10
_MAX_CHOICES = 6


@dataclass(frozen=True)
class Fit:
    """A change to a layer's options that gives it a plausible position."""

    answer: dict[str, Any]
    label: str
    lonlat_bounds: Bounds
    is_guess: bool = False
    """Whether the position depends on something that the project does not confirm, such as a datum."""


def list_fitting_readings(
    options: LayerOptions,
    bounds: Bounds,
    crs_candidates: Sequence[str | None],
    is_plausible: Callable[[Bounds], bool],
    *,
    is_vector: bool = True,
) -> list[Fit]:
    """Return the changes to `options` after which `bounds`, in degrees, satisfy `is_plausible`, the fewest first.

    The first of `crs_candidates` is the layer's present CRS. Only the CRS of a raster can change.
    """
    present = CoordinateReading.from_options(options)
    fits = []
    for index, crs in enumerate(crs_candidates):
        if not crs:
            continue
        for reading in present.list_alternatives(crs, bounds) if is_vector else [present]:
            reread_bounds = present.reread_bounds(bounds, reading)
            lonlat_bounds = reread_bounds and compute_lonlat_bounds(reread_bounds, crs)
            answer = reading.get_changed_options(present)
            phrases = [f"with {reading.describe()}"] if answer else []
            if index:
                answer["crs"] = get_crs_code(crs) or crs
                phrases.insert(0, format_crs_title(crs))
            if answer and lonlat_bounds and is_plausible(lonlat_bounds):
                label = " ".join(phrases)
                fits.append(Fit(answer, label if index else f"Read it {label}", lonlat_bounds))
    distinct_fits: dict[tuple[float, ...], Fit] = {}
    for fit in sorted(fits, key=lambda fit: len(fit.answer)):
        distinct_fits.setdefault(tuple(round(degrees, 4) for degrees in fit.lonlat_bounds), fit)
    return list(distinct_fits.values())


def create_reading_question(name: str, symptom: str, code: str, fits: Sequence[Fit]) -> Question:
    """Create the question that offers `fits` for the layer `name`, whose position has the `symptom`.

    The question has `code`, unless exchanging x and y is its best answer. That answer is likely if it is the simplest.
    """
    fits = sorted(fits, key=lambda fit: fit.is_guess)
    best = fits[0]
    is_evident = not best.is_guess and all(len(fit.answer) > len(best.answer) or fit.is_guess for fit in fits[1:])
    return Question(
        code="swapped_coordinates" if list(best.answer) == ["swap_xy"] else code,
        text=f"“{name}” {symptom}. Which reading of its coordinates is right?",
        options=list(dict.fromkeys([*best.answer, "crs"])),
        choices=[
            Choice(label=fit.label, answer=fit.answer, preview=f"It lies around {format_position(fit.lonlat_bounds)}")
            for fit in fits[:_MAX_CHOICES]
        ],
        likely=best.answer if is_evident else None,
    )


def is_in_area_of_use(crs: str, lonlat_bounds: Bounds) -> bool:
    """Return True if the centre of `lonlat_bounds` is in or near the area that `crs` is for, or if it has none."""
    code = get_crs_code(crs)
    area = CRS(code).area_of_use if code else None
    if not area:
        return True
    longitude, latitude = get_center(lonlat_bounds)
    width = (area.east - area.west) % 360 or 360
    margin = _AREA_OF_USE_MARGIN_DEGREES
    is_longitude_inside = (longitude - area.west + margin) % 360 <= width + 2 * margin
    return is_longitude_inside and area.south - margin <= latitude <= area.north + margin


def get_center(bounds: Bounds) -> tuple[float, float]:
    """Return the x and y of the centre of `bounds`."""
    return (bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2


def format_position(lonlat_bounds: Bounds) -> str:
    """Format the centre of `lonlat_bounds` in degrees."""
    longitude, latitude = get_center(lonlat_bounds)
    longitude = (longitude + 180) % 360 - 180
    return f"{abs(latitude):.2f}° {'NS'[latitude < 0]}, {abs(longitude):.2f}° {'EW'[longitude < 0]}"
