"""Tests of the frequency ratio, information content, weights of evidence and entropy calculations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy
from scipy.stats.contingency import odds_ratio

from headscarp.encoding.frequency_ratio import BinCounts
from headscarp.models.additive.entropy import compute_entropies
from headscarp.models.additive.frequency_ratio import FrequencyRatioModel, RatioSumSettings
from headscarp.models.additive.weights_of_evidence import compute_evidence_weights
from tests.engine.models.samples import CODES, make_training


def make_bin_counts(cell_counts, landslide_counts):
    """Return the counts of cells of 100 m², where each landslide is one cell."""
    landslides = np.array(landslide_counts, float)
    return BinCounts(100.0 * np.array(cell_counts), 100.0 * landslides, landslides, sum(landslide_counts))


def test_frequency_ratio_index_is_the_sum_of_the_ratios():
    training = make_training()
    expected = [
        sum(counts.frequency_ratios[code] for counts, code in zip(training.bin_counts, cell_codes, strict=True))
        for cell_codes in CODES.T
    ]
    assert_allclose(FrequencyRatioModel(RatioSumSettings()).fit(training).predict(CODES), expected, rtol=1e-6)


def test_landslide_free_bin_counts_as_half_a_cell_capped_at_zero_and_empty_bin_is_neutral():
    counts = make_bin_counts([500, 490, 10, 0], [20, 0, 0, 0])
    assert_allclose(counts.frequency_ratios, [2, 0, 0, 1])
    assert_allclose(counts.information_content, [np.log(2), np.log(0.5 / 20 / 0.49), 0, 0])
    assert counts.is_landslide_free.tolist() == [False, True, True, False]
    assert compute_evidence_weights(counts)[0, 2] == 0


def test_contrast_is_the_log_odds_ratio_with_woolf_standard_error():
    cells = np.array([5000, 3000, 900])
    landslides = np.array([10, 45, 60])
    non_landslides = cells - landslides
    positive, _, contrast, deviation = compute_evidence_weights(make_bin_counts(cells, landslides))
    for code in range(3):
        contingency = [[counts[code], counts.sum() - counts[code]] for counts in (landslides, non_landslides)]
        expected = odds_ratio(contingency, kind="sample")
        assert contrast[code] == pytest.approx(np.log(expected.statistic))
        assert deviation[code] == pytest.approx(np.ptp(np.log(expected.confidence_interval())) / 2 / 1.959964)
    # By Bayes' rule, the prior odds and W⁺ give the odds within the bin.
    assert_allclose(np.exp(positive) * landslides.sum() / non_landslides.sum(), landslides / non_landslides)


def test_entropies_match_scipy():
    densities = [np.array([0, 1.0, 5]), np.array([2.0, 2]), np.array([3.0])]
    assert_allclose(compute_entropies(densities), [entropy(densities[0], base=3), 1, 1])
