"""The unit of a DEM, and checks that its values can be elevations."""

import re
from typing import Any

import numpy as np
from pyproj import CRS

from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.readers.audit import AmbiguousInputError, Choice, Question
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import ElevationUnit
from headscarp.readers.raster.aspect import has_wrap_around
from headscarp.readers.raster.statistics import Band, sample_cell_pairs

METERS_PER_UNIT: dict[ElevationUnit, float] = {
    "metres": 1,
    "feet": 0.3048,
    "decimetres": 0.1,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "kilometres": 1000,
}
# A file's unit is free text. Any that does not match raises a question, so these need not be complete.
_UNIT_PATTERNS: dict[ElevationUnit, str] = {
    "feet": r"\b(ft|ftus|f[eo][eo]t|us ?ft)\b",
    "decimetres": r"\b(dm|d[eé][cz]i ?m[eè]t\w*)\b",
    "centimetres": r"\b(cm|[cz]ent[ií] ?m[eè]t\w*)\b",
    "millimetres": r"\b(mm|mil+[ií] ?m[eè]t\w*)\b",
    "kilometres": r"\b(km|kil[oó] ?m[eè]t\w*)\b",
    "metres": r"^(m|ma?m?sl|m[eè]t(er|re|ro|ri)s?)\b",
}
_PLACEHOLDER_UNITS = ("", "unspecified", "unknown", "none", "elevation")
# The deepest trench and the highest summit, in metres, with a margin for ellipsoidal heights.
_MIN_ELEVATION, _MAX_ELEVATION = -11_000, 8_900
# The shape of the terrain is judged only from at least this many cells. A smaller raster could be a single cliff.
_MIN_JUDGED_CELLS = 2_500
# The mean gradient along rows and columns is at most 0.6 in the steepest mountains.
_MAX_MEAN_GRADIENT = 2
_MIN_MEAN_GRADIENT = 0.001
_LAG = 8


def convert_to_meters(layer: ImportedLayer, band: Band, declared_unit: str) -> Band:
    """Return the DEM `band` in metres. `declared_unit` is the text in which its file names its unit, or is empty."""
    meters_per_unit = resolve_elevation_unit(layer, band.value_range, declared_unit)
    return band if meters_per_unit == 1 else band.map_values(lambda values: values * np.float64(meters_per_unit))


def resolve_elevation_unit(layer: ImportedLayer, value_range: tuple[float, float], declared_unit: str) -> float:
    """Return the metres per unit of elevations in `value_range`, from the options of `layer` or `declared_unit`."""
    unit = layer.options.elevation_unit or _parse_unit(declared_unit)
    if not unit and declared_unit.strip().lower() not in _PLACEHOLDER_UNITS:
        raise _create_unit_error(layer, value_range, f"gives its unit as “{declared_unit[:40]}”")
    if not unit and "foot" in CRS(layer.crs).axis_info[0].unit_name.lower():
        raise _create_unit_error(layer, value_range, "has a CRS in feet, and no unit for its elevations", likely="feet")
    meters_per_unit = METERS_PER_UNIT[unit or "metres"]
    if not _is_on_earth(value_range, meters_per_unit) and not layer.options.accept_values:
        symptom = "runs from {:,.6g} to {:,.6g}, beyond any height on Earth".format(*value_range)
        raise _create_unit_error(layer, value_range, f"{symptom} in {unit or 'metres'}")
    if not unit:
        layer.audit.assumed.append("Elevations are in metres.")
    elif unit != "metres":
        layer.audit.read.append(f"Elevations were converted from {unit} to metres.")
    return meters_per_unit


def check_elevations(layer: ImportedLayer, band: Band, declared_unit: str, *, is_eight_bit: bool) -> None:
    """Raise `AmbiguousInputError` if the unconverted `band` does not look like terrain, unless `layer` accepts it.

    `is_eight_bit` says whether its file stores bytes. If no other unit is given or is in `declared_unit`, its
    slopes are checked as metres.
    """
    if layer.options.accept_values:
        return
    if symptom := describe_non_elevations(band, is_eight_bit=is_eight_bit):
        raise create_not_elevations_error(
            layer.name, symptom, "Elevations from {:.6g} to {:.6g}".format(*band.value_range)
        )
    has_unit = layer.options.elevation_unit or _parse_unit(declared_unit) not in (None, "metres")
    if has_unit or not _is_on_earth(band.value_range, 1) or band.valid_cell_count < _MIN_JUDGED_CELLS:
        return
    step, growth = _measure_roughness(band)
    gradient = step / float(np.mean(get_geodesic_metrics(band.raster.grid).cell_size))
    # Noise has steep slopes in any unit.
    if growth > 2 and (gradient > _MAX_MEAN_GRADIENT or (gradient < _MIN_MEAN_GRADIENT and band.value_range[1] < 9)):
        symptom = f"would have typical slopes of {np.degrees(np.arctan(gradient)):.2g}° if its values were metres"
        raise _create_unit_error(layer, band.value_range, symptom)


def describe_non_elevations(band: Band, *, is_eight_bit: bool) -> str | None:
    """Return the clause that says why `band` does not look like a DEM, or None if it does."""
    low, high = band.value_range
    if low == high:
        return f"every cell holds {low:.6g}"
    is_judged = band.valid_cell_count >= _MIN_JUDGED_CELLS
    # A small raster has few values whatever it holds.
    has_few_values = band.has_few_values and (is_judged or len(band.values) < min(10, band.valid_cell_count / 10))
    if has_few_values and not _is_rounded_plain(band):
        return f"it holds only {len(band.values)} values, as a map of classes does"
    if is_eight_bit:
        return f"it stores bytes, from {low:g} to {high:g}, as a hillshade or another picture does"
    if not is_judged or low < -360 or high > 360:
        return None
    if has_wrap_around(band):
        return "its values wrap around, as those of an aspect do"
    # Public DEMs of 10 to 250 m have a growth of 3.9 or more, and a trend of 0.39 or more.
    growth, has_trend = _measure_roughness(band)[1], _measure_trend(band) > 0.25
    if growth < (2.5 if has_trend else 3.5):
        return "it is much rougher than terrain, as a hillshade, a slope or an image is"
    (median,) = band.compute_quantiles(0.5)
    # Level ground has a shade of 255 sin 45° = 180. Steep terrain lowers the median.
    is_shade = 172 < median < 186 or (120 < median < 200 and (growth < 4.5 or not has_trend))
    if low >= 0 and 215 < high <= 255 and is_shade:
        return "its values vary around 180 and end by 255, as those of a hillshade do"
    if 0 <= low < 1 and high < 90 and not has_trend:
        return "its values lie between 0 and 90 in every part of the area, as those of a slope do"
    return None


def create_not_elevations_error(name: str, symptom: str, preview: str, **answer: Any) -> AmbiguousInputError:
    """Create the error that asks whether the layer `name` is a DEM despite `symptom`.

    `preview` describes the DEM that it would give, and `answer` has any further options that this needs.
    """
    return AmbiguousInputError(
        Question(
            code="not_elevations",
            text=f"“{name}” does not look like elevations: {symptom}. Slopes that are derived from it would be wrong. "
            "Delete it and upload the DEM itself, or say what it is.",
            options=["role", "accept_values"],
            choices=[
                Choice(label="It is a factor", answer={"role": "factor"}, preview="No terrain is derived from it"),
                Choice(label="It does hold elevations", answer={"accept_values": True, **answer}, preview=preview),
            ],
        )
    )


def _parse_unit(text: str) -> ElevationUnit | None:
    words = re.sub(r"[\W_]+", " ", text.lower()).strip()
    return next((unit for unit, pattern in _UNIT_PATTERNS.items() if re.search(pattern, words)), None)


def _is_on_earth(value_range: tuple[float, float], meters_per_unit: float) -> bool:
    return _MIN_ELEVATION <= value_range[0] * meters_per_unit <= value_range[1] * meters_per_unit <= _MAX_ELEVATION


def _is_rounded_plain(band: Band) -> bool:
    """Return True if the few values of `band` are whole metres that change one at a time, and not class numbers."""
    values = band.values
    if len(values) < 10 or values[0] in (0, 1) or (np.diff(values) != 1).any():
        return False
    steps = np.abs(np.subtract(*sample_cell_pairs(band.read_sample_blocks())))
    return bool(steps.sum() < 1.5 * np.count_nonzero(steps))


def _measure_roughness(band: Band) -> tuple[float, float]:
    """Return the mean step between adjacent cells, and the factor by which it grows at a distance of `_LAG` cells.

    The factor is 8 for a plane and 1 for noise. A derivative of terrain has a much lower one than the terrain itself.
    """
    blocks = band.read_sample_blocks()
    near, far = (np.abs(np.subtract(*sample_cell_pairs(blocks, lag))) for lag in (1, _LAG))
    return (float(near.mean()), float(far.mean() / near.mean())) if near.any() and far.size else (0, _LAG)


def _measure_trend(band: Band) -> float:
    """Return the fraction of the variance of `band` that lies between the parts of a 4 × 4 division of its grid."""
    rows, columns = np.nonzero(~np.isnan(band.overview))
    values = band.overview[rows, columns].astype(np.float64)
    parts = 4 * (4 * rows // band.overview.shape[0]) + 4 * columns // band.overview.shape[1]
    means = np.bincount(parts, values) / np.maximum(np.bincount(parts), 1)
    return float(means[parts].var() / values.var()) if np.ptp(values) else 1


def _create_unit_error(
    layer: ImportedLayer, value_range: tuple[float, float], symptom: str, likely: ElevationUnit | None = None
) -> AmbiguousInputError:
    def create_choice(unit: ElevationUnit, label: str, **answer: bool) -> Choice:
        low, high = (value * METERS_PER_UNIT[unit] for value in value_range)
        preview = f"Elevations from {low:,.5g} to {high:,.5g} m"
        return Choice(label=label, answer={"elevation_unit": unit, **answer}, preview=preview)

    choices = [
        create_choice(unit, unit.capitalize())
        for unit, size in METERS_PER_UNIT.items()
        if _is_on_earth(value_range, size)
    ]
    if not _is_on_earth(value_range, 1):
        choices.append(create_choice("metres", "Metres, although the range is impossible", accept_values=True))
    return AmbiguousInputError(
        Question(
            code="unknown_elevation_unit",
            text=f"“{layer.name}” {symptom}. Which unit are its elevations in? If it is no DEM, delete it.",
            options=["elevation_unit"],
            choices=choices,
            likely={"elevation_unit": likely} if likely else None,
        )
    )
