"""Statistics that compare the runs of one study.

Paired bootstrap intervals show whether one run predicts better than another. Friedman's test shows whether their
indices differ. Cohen's kappa measures the agreement between their classified maps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from headscarp.arrays import Floats
from headscarp.encoding.breaks import classify_values
from headscarp.execution.threads import map_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.validation.metrics import CONFIDENCE_QUANTILES, compute_confidence_interval, correct_for_chance

AUC_TOLERANCE = 0.01
_KAPPA_CHUNK_SIZE = 2**13


def compute_confidence_intervals(resampled: Floats) -> list[tuple[float, float] | None]:
    """Return the central 95% interval of each row of `resampled`, ignoring NaN. A row of NaN gives None."""
    is_valid = ~np.isnan(resampled)
    if not is_valid.any() or (is_valid != is_valid[0]).any():
        return list(map(compute_confidence_interval, resampled))
    # Sorting first is several times faster than numpy's selection among unsorted values.
    sorted_values = np.sort(resampled.compress(is_valid[0], axis=1))
    lows, highs = np.quantile(sorted_values, CONFIDENCE_QUANTILES, axis=1, overwrite_input=True).tolist()
    return list(zip(lows, highs, strict=True))


@dataclass(frozen=True)
class IntervalCountSelection:
    """The smallest sufficient interval count. Indices refer to the candidate counts, in increasing order."""

    selected_index: int
    best_index: int
    confidence: float
    """The fraction of resamples in which the selected count is within the tolerance of that resample's best AUC."""
    plausible_index_range: tuple[int, int]
    """The central 95% range of the indices that the resamples would select."""


def select_interval_count(aucs: Floats, resampled: Floats) -> IntervalCountSelection:
    """Select the first of `aucs` that is within `AUC_TOLERANCE` of the best.

    `aucs` is ordered by increasing interval count, and `resampled` has the shape (interval counts, resamples).
    """
    resampled = resampled[:, ~np.isnan(resampled).any(axis=0)]
    selected_index = int(np.argmax(aucs >= aucs.max() - AUC_TOLERANCE))
    is_sufficient = resampled >= resampled.max(axis=0) - AUC_TOLERANCE
    low, high = np.quantile(is_sufficient.argmax(axis=0), CONFIDENCE_QUANTILES, method="inverted_cdf").tolist()
    confidence = float(is_sufficient[selected_index].mean())
    return IntervalCountSelection(selected_index, int(aucs.argmax()), confidence, (low, high))


class PairwiseComparison(NamedTuple):
    """Dunn's (1964) test between the runs at the indices `first` and `second`. The fields are table columns."""

    first: int
    second: int
    mean_difference: float
    """The mean susceptibility index of the first run minus that of the second."""
    rank_biserial: float
    """The fraction of spatial blocks in which the first run is higher, minus the fraction in which it is lower."""
    z: float
    p_value: float
    """The two-sided p-value, with Bonferroni's correction."""


class FriedmanTest:
    """Friedman's (1937) test of whether runs' indices differ, with the correction for ties.

    The subjects are spatial blocks, because over millions of correlated cells every difference would be significant.
    """

    def __init__(self, block_means: Floats) -> None:
        """Run the test on `block_means`, the mean indices with the shape (runs, spatial blocks)."""
        run_count, block_count = block_means.shape
        ranks = np.stack([_compute_centered_ranks(values) for values in block_means.T], axis=1)
        self._block_means = block_means
        self._rank_sums = ranks.sum(axis=1)
        self._variance = float((ranks**2).sum()) / (run_count - 1)
        self.chi_square = float(self._rank_sums @ self._rank_sums) / self._variance if self._variance else 0.0
        self.p_value = float(chdtrc(run_count - 1, self.chi_square))
        self.kendalls_w = self.chi_square / block_count / (run_count - 1)
        """The effect size: 0 if the blocks rank the runs at random, and 1 if they all rank them alike."""

    def compare_pairs(self, run_indices: Sequence[int]) -> Iterator[PairwiseComparison]:
        """Yield Dunn's test for each pair of `run_indices`. The ranks and the correction are those of all runs."""
        run_count = len(self._block_means)
        block_means = self._block_means[list(run_indices)]
        rank_sums = self._rank_sums[list(run_indices)]
        standard_error = (2 * self._variance) ** 0.5 or 1
        for position, first in enumerate(run_indices):
            later = slice(position + 1, None)
            differences = block_means[position] - block_means[later]
            z = (rank_sums[position] - rank_sums[later]) / standard_error
            p_values = np.minimum(1, ndtr(-np.abs(z)) * run_count * (run_count - 1))
            rows = np.stack([differences.mean(axis=1), np.sign(differences).mean(axis=1), z, p_values], axis=1)
            for second, row in zip(run_indices[later], rows.tolist(), strict=True):
                yield PairwiseComparison(first, second, *row)


def _compute_centered_ranks(values: Floats) -> Floats:
    """Return each value's rank minus the mean rank. Tied values get their average rank."""
    sorted_values = np.sort(values)
    first_positions = np.searchsorted(sorted_values, values, "left")
    end_positions = np.searchsorted(sorted_values, values, "right")
    return (first_positions + end_positions - len(values)) / 2


def compute_kappa_matrix(
    maps: Sequence[Raster], edges: Sequence[Floats], progress: Progress = SILENT
) -> list[list[float | None]]:
    """Compute Cohen's (1960) kappa, weighted by area, between each pair of `maps`, classified at their `edges`.

    The maps must have the same mapped cells. The entry for two maps with different class counts is None.

    Kappa needs only the diagonal of a pair's contingency table and each map's class areas. For one class, both are
    entries of M Mᵀ, where M has a row per map and holds √area for the cells in that class and 0 elsewhere.
    """
    grid = maps[0].grid
    class_counts = [len(map_edges) + 1 for map_edges in edges]

    def sum_shared_areas(block: Window) -> Floats:
        """Return the area that both maps of a pair put in each class, with the shape (classes, maps, maps)."""
        is_mapped = ~np.isnan(maps[0].read(block))
        block_areas = np.zeros((max(class_counts), len(maps), len(maps)))
        if not is_mapped.any():
            return block_areas
        class_indices = np.stack(
            [
                classify_values(raster.read(block), map_edges)[is_mapped]
                for raster, map_edges in zip(maps, edges, strict=True)
            ]
        )
        root_areas = np.sqrt(get_geodesic_metrics(grid).compute_window_areas(block)[is_mapped], dtype=np.float32)
        for start in range(0, len(root_areas), _KAPPA_CHUNK_SIZE):
            chunk = slice(start, start + _KAPPA_CHUNK_SIZE)
            for class_index, pair_areas in enumerate(block_areas):
                membership = (class_indices[:, chunk] == class_index) * root_areas[chunk]
                pair_areas += membership @ membership.T
        return block_areas

    shared_areas = sum(map_in_threads(sum_shared_areas, grid.blocks, progress), start=np.zeros(1))
    class_areas = np.diagonal(shared_areas, axis1=1, axis2=2)
    total_areas = class_areas.sum(axis=0)
    class_fractions = class_areas / total_areas
    # The totals differ by rounding. Dividing by the pair's own maximum makes identical maps agree exactly.
    agreements = (shared_areas.sum(axis=0) / np.maximum.outer(total_areas, total_areas)).tolist()
    chance_agreements = (class_fractions.T @ class_fractions).tolist()
    return [
        [
            correct_for_chance(agreement, chance_agreement) if first_count == second_count else None
            for second_count, agreement, chance_agreement in zip(class_counts, agreement_row, chance_row, strict=True)
        ]
        for first_count, agreement_row, chance_row in zip(class_counts, agreements, chance_agreements, strict=True)
    ]
