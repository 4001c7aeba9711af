"""Frequency ratio and information content, computed from the area and the landslides in each bin of a factor."""

from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats, Mask
from headscarp.design import CountingMethod
from headscarp.encoding.binning import FactorBins
from headscarp.results import RatioRow, RatioTable


@dataclass(frozen=True)
class BinCounts:
    """The area and the landslides in each bin of one factor, within a model's training area.

    Arrays are indexed by code, and areas are in square metres.
    """

    area: Floats
    landslide_area: Floats
    landslide_count: Floats
    """The number of landslides. It can be fractional, because each landslide is divided among its cells."""
    landslide_cell_count: int
    """The number of landslide cells in all bins together."""
    counting: CountingMethod = "area"

    @property
    def landslide_measure(self) -> Floats:
        """The landslide area or the landslide count of each bin, as `counting` selects."""
        return self.landslide_area if self.counting == "area" else self.landslide_count

    @property
    def is_landslide_free(self) -> Mask:
        """True for each bin that has training area but no landslide."""
        return (self.area > 0) & (self.landslide_measure == 0)

    @property
    def frequency_ratios(self) -> Floats:
        """FR = (l / L) / (s / S), where l and s are a bin's landslide measure and area, and L and S are their totals.

        A bin with no training area gives no evidence, so its ratio is 1.
        """
        return self._compute_ratios(self.landslide_measure)

    @property
    def information_content(self) -> Floats:
        """I = ln FR. A landslide-free bin is treated as if it had half a landslide cell, and its I is capped at 0."""
        half_cell_measure = self.landslide_measure.sum() / self.landslide_cell_count / 2
        ratios = self._compute_ratios(np.where(self.is_landslide_free, half_cell_measure, self.landslide_measure))
        return np.log(np.where(self.is_landslide_free, np.minimum(ratios, 1), ratios))

    def _compute_ratios(self, observed: Floats) -> Floats:
        """Divide `observed` by the landslide measure that each bin would have if the density were uniform."""
        expected = self.area / self.area.sum() * self.landslide_measure.sum()
        return np.divide(observed, expected, out=np.ones_like(expected), where=expected > 0)


def build_ratio_table(bins: FactorBins, counts: BinCounts) -> RatioTable:
    """Return the frequency ratio table of one factor, with a row for each of its `bins` from its `counts`."""
    ratios = counts.frequency_ratios
    information = counts.information_content
    rows = [
        RatioRow(
            label=label,
            lower=lower,
            upper=upper,
            area_km2=counts.area[code] / 1e6,
            area_share=counts.area[code] / counts.area.sum(),
            landslide_area_km2=counts.landslide_area[code] / 1e6,
            landslide_count=counts.landslide_count[code],
            landslide_share=counts.landslide_measure[code] / counts.landslide_measure.sum(),
            ratio=ratios[code],
            information=information[code],
            no_landslides=counts.is_landslide_free[code],
        )
        for code, (label, (lower, upper)) in enumerate(zip(bins.labels, bins.bounds, strict=True))
    ]
    return RatioTable(factor=bins.factor.name, kind=bins.factor.kind, rows=rows)
