"""The worst class of several maps, such as those of different types of landslide, and which of them governs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats
from headscarp.encoding.breaks import classify_values, compute_quantile_breaks
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.results import RateCurves
from headscarp.units.cells import CELL_SAMPLE_SIZE

# This keeps the lowest value of a class above the edge, which belongs to the class below.
_MIN_CLASS_POSITION = 1e-3


def convert_to_class_scale(index: Raster, limits: Sequence[float]) -> Raster:
    """Return `index` on a scale where its class k, counted from 0, spans (k, k + 1].

    `limits` are the lowest value, the class edges and the highest value. Maps with equally many classes can be compared
    on this scale, whatever the units of their indices.
    """
    class_limits = np.array(limits)
    widths = np.diff(class_limits)

    def read_window(window: Window) -> Floats:
        values = index.read(window)
        classes = classify_values(values, class_limits[1:-1]).clip(max=len(widths) - 1)
        positions = (values - class_limits[classes]) / np.where(widths > 0, widths, 1)[classes]
        return classes + positions.clip(_MIN_CLASS_POSITION, 1)

    return ComputedRaster(index.grid, read_window)


def compute_envelope(members: Sequence[Raster]) -> Raster:
    """Return the maximum of `members`. A cell that one of them lacks has no data, as its worst class is unknown."""

    def read_window(window: Window) -> Floats:
        return np.stack([member.read(window) for member in members]).max(axis=0)

    return ComputedRaster(members[0].grid, read_window)


def compute_governing_members(members: Sequence[Raster]) -> Raster:
    """Return, for each cell, the sum of 2ⁱ over the `members` i that are in its worst class on the class scale."""

    def read_window(window: Window) -> Floats:
        classes = np.ceil([member.read(window) for member in members])
        worst_classes = classes.max(axis=0)
        bits = np.tensordot(2.0 ** np.arange(len(members)), classes == worst_classes, 1)
        return np.where(np.isnan(worst_classes), np.nan, bits)

    return ComputedRaster(members[0].grid, read_window)


@dataclass(frozen=True)
class MemberRates:
    """A member on the class scale, with its own rate curves and the number of landslides that they count."""

    index: Raster
    rates: RateCurves
    landslide_count: int
    unsurveyed: Raster | None = None
    """Above 0 on the ground that its curves leave out."""


def compute_envelope_rates(members: Sequence[MemberRates], domain: StudyDomain) -> RateCurves:
    """Compute a lower bound of the envelope's rate curves for the landslides of all `members` together.

    The ground above any threshold of the envelope includes each member's ground above that threshold. It therefore
    holds at least the landslides that the member's own curve gives for that ground. A landslide that only another
    member's ground catches is not counted, because no held-out score of that exists. The result's area is
    the ground of `domain` that is surveyed for every member.
    """
    cell_ids = domain.sample_surveyed_cells(CELL_SAMPLE_SIZE, np.random.default_rng(0))
    areas = domain.get_cell_areas(cell_ids)
    member_weights = [
        areas * ~(domain.cells.read_values(member.unsurveyed, cell_ids) > 0) if member.unsurveyed else areas
        for member in members
    ]
    member_values = np.array([domain.cells.read_values(member.index, cell_ids) for member in members])
    envelope_values = member_values.max(axis=0)
    area_steps = np.array(members[0].rates.area_share)
    thresholds = compute_quantile_breaks(envelope_values, np.linspace(0, 1, 1001)[1:-1], areas)

    def compute_area_above(values: Floats, weights: Floats) -> Floats:
        """Return the fraction of the area above each of `thresholds`, from the highest down, between 0 and 1."""
        bin_areas = np.bincount(np.searchsorted(thresholds, values), weights, len(thresholds) + 1)
        return np.append(0, np.cumsum(bin_areas[::-1]) / weights.sum())

    envelope_areas = compute_area_above(envelope_values, np.min(member_weights, axis=0))
    member_areas = [
        np.interp(area_steps, envelope_areas, compute_area_above(values, weights))
        for values, weights in zip(member_values, member_weights, strict=True)
    ]

    def combine_curves(name: str) -> list[float]:
        curves = [
            np.interp(fractions, member.rates.area_share, getattr(member.rates, name))
            for member, fractions in zip(members, member_areas, strict=True)
        ]
        return np.average(curves, axis=0, weights=[member.landslide_count for member in members]).round(5).tolist()

    return RateCurves(
        area_share=area_steps.tolist(),
        success_rate=combine_curves("success_rate"),
        prediction_rate=combine_curves("prediction_rate"),
    )
