"""Recognition of an aspect by its wrap-around at north, and conversion of its values to compass degrees."""

import re

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster
from headscarp.progress import Progress
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.raster.statistics import Band, copy_with_statistics, sample_cell_pairs

# A name decides only if the values never wrap around, as on a single hillside.
_ASPECT_NAME_PATTERN = re.compile(r"aspect|(?<![a-z])asp(?![a-z])|exposi|orientaci|direction|azimuth|坡向", re.I)
_FLAT_CODE = -1
_MIN_WRAPPING_PAIRS = 5
_TOLERANCE = 1e-4


def is_aspect(layer: ImportedLayer, band: Band) -> bool:
    """Return True if the options of `layer` declare `band` an aspect, or if its values behave as directions."""
    if layer.options.kind:
        return layer.options.kind == "aspect"
    period = _find_period(band)
    if not period:
        return False
    spans_half_turn = band.value_range[1] > period / 2 and (period == 360 or not band.is_integral)
    return (spans_half_turn and bool(_ASPECT_NAME_PATTERN.search(layer.name))) or has_wrap_around(band)


def has_wrap_around(band: Band) -> bool:
    """Return True if adjacent cells of `band` differ by nearly a full turn about as often as by half a turn, or more.

    In any other measurement, the larger of two differences is much the rarer.
    """
    period = _find_period(band)
    if not period or band.has_few_values:
        return False
    first, second = sample_cell_pairs(band.read_sample_blocks())
    # A constant, such as the code of flat ground or a fill, would differ from its neighbours by any amount.
    is_directed = ~np.isin(first, (_FLAT_CODE, 0, period)) & ~np.isin(second, (_FLAT_CODE, 0, period))
    turns = np.abs(first - second)[is_directed] / period
    return bool(np.count_nonzero(turns > 0.85) >= max(_MIN_WRAPPING_PAIRS, 0.6 * np.sum(np.abs(turns - 0.5) < 0.075)))


def convert_to_compass_degrees(layer: ImportedLayer, band: Band, progress: Progress) -> Band:
    """Return the aspect `band` in degrees from 0 to 360, or raise `InputError` if its values cannot be directions."""
    period = _find_period(band)
    low, high = band.value_range
    if not period or (period < 360 and (band.is_integral or max(high, high - low) < np.pi)):
        raise InputError(
            "not_an_aspect", f"“{layer.name}” runs from {low:g} to {high:g}, not over 0 to 360° or 0 to 2π radians."
        )
    is_signed = low < _FLAT_CODE
    if period == 360 and not is_signed:
        return band
    unit = "degrees" if period == 360 else "radians"
    layer.audit.repaired.append(f"Its {unit}, from {low:.4g} to {high:.4g}, were converted to degrees from 0 to 360.")

    def read_degrees(window: Window) -> Floats:
        values = band.raster.read(window)
        degrees = values * (360 / period)
        return degrees % 360 if is_signed else np.where(values < 0, _FLAT_CODE, np.minimum(degrees, 360))

    return copy_with_statistics(ComputedRaster(band.raster.grid, read_degrees), progress)


def _find_period(band: Band) -> float | None:
    """Return the full turn, in radians or degrees, that contains the values of `band`, or None."""
    low, high = band.value_range
    for period in (2 * np.pi, 360):
        is_unsigned = low >= _FLAT_CODE and high <= period + _TOLERANCE
        if is_unsigned or max(-low, high) <= period / 2 + _TOLERANCE:
            return period
    return None
