"""Find a study's slope, which is used for the baseline score, the score on slopes and `Sampling.max_slope`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from headscarp.derived.surface import compute_surface_derivatives
from headscarp.encoding.binning import FactorStatistics, get_class_label
from headscarp.grids.rasters import ComputedRaster, Raster

MIN_SLOPE_DEGREES = 5
_SLOPE_PATTERN = re.compile(r"(?<![a-z])(slope|slp|pendiente|pente|hangneigung)(?![a-z])", re.I)
_OTHER_QUANTITY_PATTERN = re.compile(
    r"aspect|length|position|dist|break|curv|std|dev|var|unit|stab|form|shape|dir|dip", re.I
)
_OTHER_UNIT_PATTERN = re.compile(r"%|perc|pct|rad(?!ient)|tan|sin|log|cl(a?ss|s)|rank|score|index|norm", re.I)


@dataclass(frozen=True)
class SlopeSource:
    """A raster of slope, with the name that the study's summary shows for it."""

    raster: Raster
    name: str
    is_in_degrees: bool = True
    """If False, the values can rank cells by steepness but cannot be compared with an angle."""


def find_slope(factor_statistics: Sequence[FactorStatistics], dem: Raster | None) -> SlopeSource | None:
    """Return the slope of `dem`, or without a DEM the factor in `factor_statistics` that is named as a slope.

    Factors in degrees take precedence over those in other units. Returns None unless exactly one factor remains.
    """
    if dem:
        raster = ComputedRaster(dem.grid, lambda window: compute_surface_derivatives(dem, window)[0])
        return SlopeSource(raster, "the DEM")
    candidates = [
        SlopeSource(statistics.factor.raster, statistics.factor.name, _is_in_degrees(statistics))
        for statistics in factor_statistics
        if _is_slope_name(statistics.factor.name) and _is_ordinal(statistics)
    ]
    preferred = [candidate for candidate in candidates if candidate.is_in_degrees] or candidates
    return preferred[0] if len(preferred) == 1 else None


def _is_slope_name(name: str) -> bool:
    return bool(_SLOPE_PATTERN.search(name)) and not _OTHER_QUANTITY_PATTERN.search(name)


def _is_ordinal(statistics: FactorStatistics) -> bool:
    """Return False for classes with text labels, whose values follow the labels' order and not the steepness."""
    factor = statistics.factor
    return factor.kind == "continuous" or all(
        get_class_label(factor, value) == f"{value:.8g}" for value in statistics.values
    )


def _is_in_degrees(statistics: FactorStatistics) -> bool:
    factor = statistics.factor
    has_degree_range = statistics.values[0] >= 0 and 2 * MIN_SLOPE_DEGREES < statistics.values[-1] <= 90
    return bool(has_degree_range) and factor.kind == "continuous" and not _OTHER_UNIT_PATTERN.search(factor.name)
