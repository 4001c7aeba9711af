"""The accuracy of an inventory's locations, as an attribute states it or as their rounding shows it."""

import re

import numpy as np
import shapely
from pyproj import CRS

from headscarp.arrays import Floats, Mask
from headscarp.formatting import format_count
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.records import Records
from headscarp.readers.text_table import encode_texts

# A larger error puts a landslide several cells away on the usual 10 to 30 m grids, and so on another slope.
_ACCEPTABLE_ERROR_M = 100
_METRES_PER_DEGREE = 111_000
_MIN_ROUNDED_POINTS = 10
_MAX_ACCURACY_CLASSES = 12
_MAX_CHOICES = 6
_ACCURACY_NAME_PATTERN = re.compile(
    r"accu|acur|(?<![a-z])acc(?![a-z])|pr[eé]cis|[ui]ncert|genau|exact|error|精度|误差|точн"
)
_OTHER_SUBJECT_PATTERN = re.compile(r"date|time|area|vol|elev|height|vert")
_DISTANCE_PATTERN = re.compile(r"(\d+(?:[.,]\d+)?)\s*([^\W\d]*)\W*$")
_METRES_PER_UNIT = {"": 1.0, "ft": 0.3048, "mi": 1609.0} | dict.fromkeys(["km", "км", "公里", "千米"], 1000.0)


def is_rounded(points: Floats, step: float) -> bool:
    """Return True if there are enough `points` to tell, and all their coordinates are multiples of `step`."""
    points = points[np.isfinite(points).all(axis=1)]
    return len(points) >= _MIN_ROUNDED_POINTS and bool(_find_multiples(points, step).all())


def select_accurate_records(layer: ImportedLayer, records: Records) -> Mask:
    """Return which of `records` are within the option `max_location_error`, and add to the audit of `layer`.

    Without that option, `AmbiguousInputError` is raised if any location is too coarse for a slope.
    """
    field, errors = read_stated_errors(records) or (None, _estimate_rounding_errors(records))
    cause = f"By “{field}”," if field else "The coordinates are rounded, so"
    limit = layer.options.max_location_error
    coarse_count = int(np.count_nonzero(errors > _ACCEPTABLE_ERROR_M))
    finding = (
        f"{cause} {coarse_count:,} of the {format_count(len(records), 'location')} can be wrong by more than "
        f"{_ACCEPTABLE_ERROR_M} m, and by up to {errors.max(initial=0):,.0f} m."
    )
    if coarse_count and limit is None:
        limits = sorted({_ACCEPTABLE_ERROR_M, *np.ceil(errors[errors > _ACCEPTABLE_ERROR_M]).tolist()})[:-1]
        choices: list[tuple[str, float | str, str]] = [
            (f"Keep those that are accurate to {value:,.0f} m", value, format_count(count, "record"))
            for value in limits[:_MAX_CHOICES]
            if (count := int(np.count_nonzero(errors <= value)))
        ]
        raise create_ambiguity_error(
            "coarse_locations",
            f"{finding} A model would learn from cells that did not fail. "
            f"Which records of “{layer.name}” should be kept?",
            "max_location_error",
            [*choices, ("Keep them all", NONE_OPTION, format_count(len(records), "record"))],
        )
    if coarse_count:
        layer.audit.read.append(finding)
    return errors <= (limit if isinstance(limit, float) else np.inf)


def read_stated_errors(records: Records) -> tuple[str, Floats] | None:
    """Return the attribute that states the accuracy, and each record's error in metres, or 0 if it states none.

    The attribute is recognised by its name, or by a few distances with units of which some are kilometres.
    """
    for name, texts in records.columns.arrays.items():
        is_named = bool(_ACCURACY_NAME_PATTERN.search(name.lower()))
        sample = set(texts[:1000].to_pylist())
        has_classes = len(sample) <= min(_MAX_ACCURACY_CLASSES, len(records) // 3) and any(
            re.fullmatch(r"[<>±~≤ ]*\d+ ?(km|км|公里|千米)", text.lower()) for text in sample
        )
        if (is_named or has_classes) and not _OTHER_SUBJECT_PATTERN.search(name.lower()):
            values, codes = encode_texts(texts)
            default_unit = "km" if re.search(r"(?<![a-z])km(?![a-z])", name.lower()) else ""
            errors = np.array([_parse_distance(value, default_unit) for value in values])[codes]
            if errors.any():
                return name, errors
    return None


def _parse_distance(text: str, default_unit: str) -> float:
    match = _DISTANCE_PATTERN.search(text.lower())
    if not match or text.startswith("-"):
        return 0.0
    unit = re.sub(r"^kil\w+", "km", match[2]) or default_unit
    number = re.sub(r"(?<=[1-9]),(?=\d{3}$)", "", match[1]).replace(",", ".")
    return float(number) * _METRES_PER_UNIT.get(unit, 1.0)


def _estimate_rounding_errors(records: Records) -> Floats:
    """Return half of the step for each point that is rounded to 0.01° or 1 km or more, unless chance explains them."""
    assert records.crs
    is_geographic = CRS(records.crs).is_geographic
    steps = (0.01, 1 / 60, 0.1, 1.0) if is_geographic else (1e3, 1e4)
    errors = np.zeros(len(records))
    point_indices = np.flatnonzero(shapely.get_type_id(records.geometries) == shapely.GeometryType.POINT)
    sample_indices = point_indices[:: len(point_indices) // 5000 + 1]
    for step in steps:
        sample = shapely.get_coordinates(records.geometries[sample_indices])
        rounded = sample[_find_multiples(sample, step)]
        # Points on a line, or at one location, say nothing about rounding.
        is_scattered = all(len(np.unique(coordinates)) >= 3 for coordinates in rounded.T)
        if len(rounded) >= max(_MIN_ROUNDED_POINTS, len(sample) / 5) and is_scattered:
            is_multiple = _find_multiples(shapely.get_coordinates(records.geometries[point_indices]), step)
            errors[point_indices[is_multiple]] = step / 2 * (_METRES_PER_DEGREE if is_geographic else 1)
    return errors


def _find_multiples(points: Floats, step: float) -> Mask:
    return (np.abs(points / step - np.round(points / step)) < 1e-6).all(axis=1)
