"""The ways in which a file's coordinates can be read: axis order, angle format, signs and a zone prefix."""

from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, get_args

import numpy as np
from pyproj import CRS

from headscarp.arrays import Floats
from headscarp.grids.crs import Bounds
from headscarp.readers.options import AngleFormat, LayerOptions

_ZONE_PREFIX_UNIT = 1e6
# For each format, the number that stands for one degree, and the number of sexagesimal fields.
_ANGLE_LAYOUTS = {"ddd.mmss": (1, 2), "ddd.mm": (1, 1), "dddmmss": (10_000, 2), "dddmm": (100, 1)}
_MIN_DISTINCT_PACKED_ANGLES = 25


@dataclass(frozen=True)
class CoordinateReading:
    """The layer options that convert a file's numbers to x and y. They are applied in this order."""

    swap_xy: bool = False
    angle_format: AngleFormat = "decimal"
    negate_x: bool = False
    negate_y: bool = False
    x_offset: float = 0.0

    @classmethod
    def from_options(cls, options: LayerOptions) -> "CoordinateReading":
        """Return the reading that `options` selects."""
        return cls(**options.model_dump(include=set(asdict(cls())), exclude_none=True))

    def convert_points(self, points: Floats) -> Floats:
        """Convert `points` of shape (n, 2). A number that is not an angle in `angle_format` becomes NaN."""
        points = points[:, ::-1] if self.swap_xy else points
        if self.angle_format != "decimal":
            points = unpack_angles(points, self.angle_format)
        return points * self._signs + (self.x_offset, 0)

    def reread_bounds(self, bounds: Bounds, reading: "CoordinateReading") -> Bounds | None:
        """Convert `bounds`, which this reading gave, to those that `reading` gives, or None if it is invalid."""
        points = (np.reshape(bounds, (2, 2)) - (self.x_offset, 0)) * self._signs
        if self.angle_format != "decimal":
            reading = replace(reading, angle_format="decimal")
        points = reading.convert_points(points[:, ::-1] if self.swap_xy else points)
        west, south, east, north = np.sort(points, axis=0).ravel().tolist()
        return (west, south, east, north) if np.isfinite(points).all() else None

    def list_alternatives(self, crs: str, bounds: Bounds) -> list["CoordinateReading"]:
        """Return this reading and the others that are possible in `crs`. `bounds` are those that this one gave."""
        definition = CRS(crs)
        swaps = (self.swap_xy, not self.swap_xy)
        if definition.is_geographic:
            angle_formats = get_args(AngleFormat) if self.angle_format == "decimal" else [self.angle_format]
            return [CoordinateReading(*values) for values in product(swaps, angle_formats, *[(False, True)] * 2)]
        readings = []
        for swap_xy, negate_x, negate_y in product(swaps, (False, True), (False, True)):
            reading = CoordinateReading(swap_xy, "decimal", negate_x, negate_y)
            readings.append(reading)
            reread = self.reread_bounds(bounds, reading)
            if reread and (offset := _find_prefix_offset(reread[0], definition)):
                readings.append(replace(reading, x_offset=offset))
        return readings

    def get_changed_options(self, previous: "CoordinateReading") -> dict[str, Any]:
        """Return the options in which this reading differs from `previous`."""
        return {name: value for name, value in asdict(self).items() if value != getattr(previous, name)}

    def describe(self) -> str:
        """Return a phrase for how this reading differs from the numbers as they are written."""
        phrases = {
            "x and y exchanged": self.swap_xy,
            f"angles written as {self.angle_format}": self.angle_format != "decimal",
            "the sign of x reversed": self.negate_x,
            "the sign of y reversed": self.negate_y,
            f"{self.x_offset:,.0f} added to x": self.x_offset,
        }
        return ", and ".join(phrase for phrase, applies in phrases.items() if applies) or "the numbers as written"

    @property
    def _signs(self) -> tuple[int, int]:
        return -1 if self.negate_x else 1, -1 if self.negate_y else 1


def unpack_angles(numbers: Floats, angle_format: str) -> Floats:
    """Convert `numbers` in `angle_format` to decimal degrees, with NaN where minutes or seconds exceed 60."""
    degree_value, field_count = _ANGLE_LAYOUTS[angle_format]
    # Rounding removes the binary error that would turn 0.38 into 37 minutes and 99.99 seconds.
    degrees, remainder = np.divmod(np.round(np.abs(numbers) / degree_value * 1e10), 1e10)
    minutes, seconds = np.divmod(remainder, 1e8) if field_count == 2 else (remainder / 1e8, np.zeros_like(remainder))
    angles = np.copysign(degrees + minutes / 60 + seconds / 1e6 / 3600, numbers)
    return np.where((minutes <= 60) & (seconds <= 60e6), angles, np.nan)


def has_packed_angle_digits(points: Floats) -> bool:
    """Return True if the digits of `points` show them to be ddd.mmss and not decimal degrees.

    In decimal degrees, the third and fourth decimals are below 60 with a probability of 0.6. That holds by chance for
    25 independent numbers once in 350,000 layers.
    """
    sample = points[:: len(points) // 5000 + 1]
    if np.isnan(unpack_angles(sample, "ddd.mmss")).any():
        return False
    minutes, seconds = np.divmod(np.round(np.abs(np.unique(sample)) * 1e8), 1e6)
    # Numbers that are rounded, or that span few hundredths of a degree, are not independent.
    is_varied = len(np.unique(minutes)) >= 4 and len(np.unique(seconds // 1e4)) >= 15
    return is_varied and int(np.count_nonzero(seconds)) >= _MIN_DISTINCT_PACKED_ANGLES


def _find_prefix_offset(easting: float, crs: CRS) -> float:
    """Return the number that adds or removes the zone number in the millions of `easting` as `crs` needs, or 0."""
    prefix, crs_prefix = easting // _ZONE_PREFIX_UNIT, _get_false_easting(crs) // _ZONE_PREFIX_UNIT
    # Another number before a UTM easting is that of a Gauss-Krüger zone, which has another scale.
    is_other_projection = bool(crs.utm_zone and prefix != int(crs.utm_zone[:-1]))
    if prefix < 0 or (prefix and crs_prefix) or is_other_projection:
        return 0.0
    return (crs_prefix - prefix) * _ZONE_PREFIX_UNIT


def _get_false_easting(crs: CRS) -> float:
    conversion = (crs.source_crs if crs.is_bound and crs.source_crs else crs).coordinate_operation
    parameters = conversion.params if conversion else []
    return next((float(parameter.value) for parameter in parameters if parameter.name == "False easting"), 0.0)
