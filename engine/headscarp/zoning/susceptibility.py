"""Relate a susceptibility index to shares of held-out landslides, through the map's prediction-rate curve."""

from collections.abc import Callable

import numpy as np

from headscarp.arrays import Floats, Mask
from headscarp.errors import InputError
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.results import RateCurves
from headscarp.zoning.rules import ZoningRules

_MAX_SAMPLE_SIZE = 1_000_000


class RankedSample:
    """A seeded sample of the surveyed cells of a map, in descending order of its index."""

    def __init__(self, index: Raster, find_unsurveyed_cells: Callable[[Window], Mask]) -> None:
        """Sample `index` outside `find_unsurveyed_cells`. Raises `InputError` if no surveyed cell has a value."""
        grid = index.grid
        rng = np.random.default_rng(0)
        samples = []
        for block in grid.blocks:
            values = index.read(block)
            is_sampled = ~np.isnan(values) & (rng.random(block.shape) < _MAX_SAMPLE_SIZE / grid.cell_count)
            is_sampled &= ~find_unsurveyed_cells(block)
            rows, columns = np.nonzero(is_sampled)
            samples.append((values[is_sampled], block.row + rows, block.column + columns))
        values, rows, columns = map(np.concatenate, zip(*samples, strict=True))
        if not values.size:
            raise InputError("empty_surveyed_area", "No cell of surveyed_areas has an index. Check their CRS.")
        order = np.argsort(-values)
        self.rows = rows[order]
        self.columns = columns[order]
        self._values = values[order]
        self._areas = get_geodesic_metrics(grid).compute_areas_at(self.rows, self.columns)
        self._cumulative_fractions = np.cumsum(self._areas) / self._areas.sum()

    def find_thresholds(self, rates: RateCurves, rules: ZoningRules) -> tuple[float, float]:
        """Return the index above which susceptibility is moderate, then high, for `rules.landslide_shares`."""
        high_fraction, restricted_fraction = rules.landslide_shares
        return self.find_threshold(rates, restricted_fraction), self.find_threshold(rates, high_fraction)

    def find_threshold(self, rates: RateCurves, landslide_fraction: float) -> float:
        """Return the greatest index above which the cells hold `landslide_fraction` of held-out landslides.

        Cells with equal values stay together, so they can hold more than that fraction according to `rates`.
        """
        area_fraction = np.interp(landslide_fraction, rates.prediction_rate, rates.area_share)
        last_value = self._values[np.searchsorted(self._cumulative_fractions[:-1], area_fraction)]
        return float(np.nextafter(last_value, -np.inf))

    def compute_landslide_fractions(self, rates: RateCurves) -> Floats:
        """Return the fraction of the held-out landslides that `rates` expects at each sampled cell, given its rank."""
        captured = np.interp(self._cumulative_fractions, rates.area_share, rates.prediction_rate)
        value_indices = np.cumsum(np.diff(self._values, prepend=self._values[0]) != 0)
        densities = np.bincount(value_indices, np.diff(captured, prepend=0)) / np.bincount(value_indices, self._areas)
        return densities[value_indices] * self._areas
