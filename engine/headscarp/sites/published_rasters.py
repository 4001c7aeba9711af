"""Build a publication's rasters of susceptibility classes and caution flags, so that they agree with its zoning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster, save
from headscarp.sites.rules import CautionFlag, ClassTerms
from headscarp.sites.zones import ZoningRasters
from headscarp.zoning.rules import Cause, LevelCode

# Two fifths of the ensemble's members, with a margin for rounding.
_MIN_UNSTABLE_FRACTION = 0.399

_RUNOUT_CAUTIONS = CautionFlag.below_high_ground | CautionFlag.below_unassessed_ground
_BELOW_UNASSESSED_CAUSES = Cause.below_unassessed_ground, Cause.below_unmapped_slopes


@dataclass(frozen=True)
class CautionInputs:
    """The rasters that caution flags are derived from. An optional one is None if the map lacks it."""

    index: Raster
    applicability: Raster | None = None
    """0 outside the model's area of applicability."""
    class_change: Raster | None = None
    """The fraction of the ensemble's members that give a cell a different class."""
    dem: Raster | None = None
    surveyed: Raster | None = None
    """NaN outside the surveyed area that the user gave."""
    unsurveyed: Raster | None = None
    """1 on ground that the study inferred to be unsurveyed."""


def build_published_class_raster(class_raster: Raster, applicability: Raster, classes: Sequence[ClassTerms]) -> Raster:
    """Copy `class_raster`, whose codes start at 1, and mark the cells that must not be presented as safe.

    A cell whose `applicability` is 0 and whose entry in `classes` is not high gets the code `len(classes) + 1`.
    """
    lower_codes = [code for code, terms in enumerate(classes, 1) if not terms.is_high]

    def read_codes(window: Window) -> Floats:
        codes = class_raster.read(window)
        return np.where((applicability.read(window) == 0) & np.isin(codes, lower_codes), len(classes) + 1, codes)

    return save(ComputedRaster(class_raster.grid, read_codes))


def build_assessed_raster(cautions: Raster, levels: Raster | None = None) -> Raster:
    """Return a raster that is 0 where `cautions` is unfamiliar or unsurveyed, or `levels` is not assessed, else 1."""

    def read_mask(window: Window) -> Floats:
        is_assessed = cautions.read(window).astype(np.uint8) & (CautionFlag.unfamiliar | CautionFlag.unsurveyed) == 0
        if levels:
            is_assessed &= levels.read(window) != LevelCode.not_assessed
        return np.asarray(is_assessed, np.float32)

    return ComputedRaster(cautions.grid, read_mask)


def build_caution_raster(inputs: CautionInputs) -> Raster:
    """Build a raster of each cell's `CautionFlag` bits from `inputs`, without those that runout gives."""

    def read_bits(window: Window) -> Floats:
        bits = np.zeros(window.shape, np.uint8)
        if inputs.applicability:
            bits[inputs.applicability.read(window) == 0] |= CautionFlag.unfamiliar.value
        if inputs.class_change:
            bits[inputs.class_change.read(window) >= _MIN_UNSTABLE_FRACTION] |= CautionFlag.unsteady.value
        if inputs.surveyed:
            bits[np.isnan(inputs.surveyed.read(window))] |= CautionFlag.unsurveyed.value
        if inputs.unsurveyed:
            bits[inputs.unsurveyed.read(window) > 0] |= CautionFlag.unsurveyed.value
        elevations = inputs.dem.read(window) if inputs.dem else np.nan
        bits[np.isnan(elevations) & ~np.isnan(inputs.index.read(window))] |= CautionFlag.no_elevation.value
        return bits.astype(np.float32)

    return ComputedRaster(inputs.index.grid, read_bits)


def set_runout_cautions(cautions: Raster, zoning: ZoningRasters) -> Raster:
    """Copy `cautions`, with the flags about the ground above each cell taken from `zoning`."""

    def read_bits(window: Window) -> Floats:
        bits = cautions.read(window).astype(np.uint8) & ~np.uint8(_RUNOUT_CAUTIONS)
        # An override can clear ground that runout reaches.
        is_reached = (zoning.runout_steps.read(window) > 0) & (zoning.levels.read(window) > LevelCode.low)
        bits[is_reached] |= CautionFlag.below_high_ground.value
        bits[np.isin(zoning.causes.read(window), _BELOW_UNASSESSED_CAUSES)] |= CautionFlag.below_unassessed_ground.value
        return bits.astype(np.float32)

    return save(ComputedRaster(cautions.grid, read_bits))
