import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from headscarp.analysis.comparison import (
    FriedmanTest,
    compute_confidence_intervals,
    compute_kappa_matrix,
    select_interval_count,
)
from tests.support.arrays import make_raster


@pytest.mark.parametrize("seed", range(6))
def test_friedman_test_matches_scipy_with_and_without_ties(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(3 + seed, 30)) + rng.random((3 + seed, 1))).round(seed % 2 * 9)
    actual, expected = FriedmanTest(values), stats.friedmanchisquare(*values)
    assert_allclose([actual.chi_square, actual.p_value], [expected.statistic, expected.pvalue])


def test_kendalls_w_and_dunn_tests_match_rank_formulas():
    values = np.random.default_rng(0).normal(size=(4, 25)) + np.array([[0], [0.2], [1], [2]])
    actual, mean_ranks = FriedmanTest(values), stats.rankdata(values, axis=0).mean(axis=1)
    spearman = stats.spearmanr(values).statistic[np.triu_indices(25, 1)].mean()
    assert actual.kendalls_w == pytest.approx((24 * spearman + 1) / 25)
    pairs = list(actual.compare_pairs(range(4)))
    assert len(pairs) == 6
    assert list(actual.compare_pairs([1, 3])) == [pairs[4]]
    for pair in pairs:
        z = (mean_ranks[pair.first] - mean_ranks[pair.second]) / np.sqrt(4 * 5 / 6 / 25)
        assert (pair.z, pair.p_value) == pytest.approx((z, min(1, 6 * 2 * stats.norm.sf(abs(z)))))
        assert pair.rank_biserial == pytest.approx(2 * np.mean(values[pair.first] > values[pair.second]) - 1)


def test_identical_runs_have_p_value_of_one():
    actual = FriedmanTest(np.tile(np.arange(9.0), (2, 1)))
    assert (actual.p_value, actual.kendalls_w, next(actual.compare_pairs([0, 1])).p_value) == (1, 0, 1)


def test_kappa_matrix_matches_area_weighted_scikit_learn():
    rng = np.random.default_rng(0)
    maps = rng.random((600, 530)) + np.linspace(0, 2, 600)[:, None] * rng.random((3, 600, 530))
    maps[:, :40, :70] = np.nan
    georeferencing = {"transform": Affine(0.01, 0, 10, 0, -0.1, 75), "crs": "EPSG:4326"}
    edges = [np.array([0.5, 1, 1.5]), np.array([0.4, 0.9, 1.7]), np.array([1.0])]
    actual = compute_kappa_matrix([make_raster(values, **georeferencing) for values in maps], edges)
    is_mapped = ~np.isnan(maps[0])
    areas = np.broadcast_to(np.cos(np.radians(74.95 - 0.1 * np.arange(600)))[:, None], is_mapped.shape)[is_mapped]
    first, second = (np.digitize(maps[n][is_mapped], edges[n]) for n in (0, 1))
    assert (
        actual[0][1] == actual[1][0] == pytest.approx(cohen_kappa_score(first, second, sample_weight=areas), abs=1e-3)
    )
    assert (actual[0][0], actual[0][2]) == (pytest.approx(1), None)


def test_interval_count_confidence_reflects_resample_variation():
    aucs = np.array([0.70, 0.795, 0.80, 0.79])
    stable = select_interval_count(aucs, np.tile(aucs[:, None], 100))
    assert (stable.selected_index, stable.best_index, stable.confidence, stable.plausible_index_range) == (
        1,
        2,
        1,
        (1, 1),
    )
    unstable = select_interval_count(aucs, aucs[:, None] + np.outer([0, 1, 0, 0], np.linspace(-0.02, 0.02, 1000)))
    assert (unstable.selected_index, unstable.confidence, unstable.plausible_index_range) == (
        1,
        pytest.approx(0.625, abs=0.002),
        (1, 2),
    )


@pytest.mark.parametrize("nan_indices", [np.s_[:0], np.s_[:, ::7], np.s_[1, ::3]])
def test_confidence_intervals_match_nanquantile_of_each_row(nan_indices):
    resampled = np.random.default_rng(0).normal(size=(5, 1000))
    resampled[nan_indices] = np.nan
    assert_allclose(
        compute_confidence_intervals(resampled), np.nanquantile(resampled, [0.025, 0.975], axis=1).T, rtol=1e-12
    )
    assert compute_confidence_intervals(np.full((2, 9), np.nan)) == [None, None]
