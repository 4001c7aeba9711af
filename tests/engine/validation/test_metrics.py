import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import mannwhitneyu, norm
from sklearn import metrics

from headscarp.errors import InputError
from headscarp.validation.metrics import (
    FoldPredictions,
    bootstrap_aucs,
    compute_confidence_interval,
    compute_confusion,
    compute_mean_auc,
    compute_mean_roc,
    compute_rate_curves,
    compute_reliability,
    compute_score,
    find_youden_threshold,
)
from headscarp.validation.samples import Samples


def make_predictions(positive, negative, *weights):
    samples = Samples.from_cell_ids(np.arange(len(positive)), np.arange(len(negative)), *weights)
    return FoldPredictions(samples, np.concatenate([positive, negative]))


def test_mean_auc_matches_mann_whitney_weighted_by_landslides():
    rng, folds, expected = np.random.default_rng(0), [], []
    for count, shift in ((30, 3), (10, 0)):
        positive, negative = rng.integers(0, 8, count) + shift, rng.integers(0, 8, 200)
        expected.append(mannwhitneyu(positive, negative).statistic / count / 200)
        folds.append(make_predictions(positive, negative))
    auc, roc = compute_mean_auc(folds), compute_mean_roc(folds)
    assert auc == pytest.approx(0.75 * expected[0] + 0.25 * expected[1])
    assert np.trapezoid(roc.true_positive_rate, roc.false_positive_rate) == pytest.approx(auc, abs=0.003)


def test_large_and_small_landslides_have_equal_weight():
    assert make_predictions([1.0] * 9 + [0], [0.5], np.array([1 / 9] * 9 + [1])).auc == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(4))
def test_confusion_kappa_and_brier_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    fold = make_predictions(rng.beta(3, 2, 50), rng.beta(2, 3, 300), rng.random(50), rng.random(300))
    labels, weights, predicted = fold.samples.labels, fold.samples.weights, fold.index > 0.45
    actual = compute_confusion([fold], [0.45])
    counts = actual.true_negatives, actual.false_positives, actual.false_negatives, actual.true_positives
    assert_allclose(counts, metrics.confusion_matrix(labels, predicted, sample_weight=weights).ravel(), atol=1e-5)
    expected = [
        metrics.precision_score(labels, predicted, sample_weight=weights),
        metrics.precision_score(~labels, ~predicted, sample_weight=weights),
        metrics.accuracy_score(labels, predicted, sample_weight=weights),
        metrics.cohen_kappa_score(labels, predicted, sample_weight=weights),
    ]
    assert_allclose([actual.ppr, actual.npr, actual.accuracy, actual.kappa], expected, atol=1e-5)
    balanced_weights = weights / np.where(labels, weights[labels].sum(), weights[~labels].sum())
    assert compute_reliability([fold])[0] == pytest.approx(
        metrics.brier_score_loss(labels, fold.index, sample_weight=balanced_weights)
    )


def test_youden_threshold_lies_in_best_separating_gap():
    assert find_youden_threshold(make_predictions([0.1, 0.7, 0.8, 0.9], [0.0, 0.2, 0.2, 0.3])) == pytest.approx(0.5)


def test_calibrated_index_has_diagonal_reliability_table():
    rng = np.random.default_rng(0)
    index = rng.random(100_000)
    is_landslide = rng.random(100_000) < index
    table = compute_reliability([make_predictions(index[is_landslide], index[~is_landslide][:5000])])[1]
    assert_allclose(table.get_column("landslide_share"), np.arange(0.05, 1, 0.1), atol=0.03)


def test_rate_curves_weight_background_by_area():
    fold = make_predictions([3, 3, 3, 1], [9]).with_background(np.array([3, 2, 1]), np.array([10.0, 60, 30]))
    rates = compute_rate_curves(fold, [fold])
    assert_allclose(
        np.interp([0.05, 0.4, 0.85], rates.area_share, rates.prediction_rate), [0.375, 0.75, 0.875], atol=1e-3
    )


def test_each_bootstrap_auc_matches_auc_of_resampled_blocks():
    rng = np.random.default_rng(0)
    folds = [make_predictions(rng.integers(2, 9, 20), rng.integers(0, 7, 90), rng.random(20)) for _ in range(2)]
    block_ids = [rng.integers(0, 4, 110) + 4 * fold_index for fold_index in range(2)]
    actual = bootstrap_aucs(folds, block_ids, seed=5)
    for draw_counts, auc in zip(np.random.default_rng(5).multinomial(8, [1 / 8] * 8, 40), actual, strict=False):
        weights = [
            fold.samples.weights * draw_counts[fold_block_ids]
            for fold, fold_block_ids in zip(folds, block_ids, strict=True)
        ]
        fold_results = [
            (
                metrics.roc_auc_score(fold.samples.labels, fold.index, sample_weight=fold_weights),
                fold_weights[:20].sum(),
            )
            for fold, fold_weights in zip(folds, weights, strict=True)
            if fold_weights.any()
        ]
        resampled_auc = np.average(
            [fold_auc for fold_auc, _ in fold_results], weights=[weight for _, weight in fold_results]
        )
        assert auc == pytest.approx(
            min(1, compute_mean_auc(folds) + 2**0.5 * (resampled_auc - compute_mean_auc(folds)))
        )
    assert np.isnan(bootstrap_aucs(folds[:1], block_ids[:1], seed=5)).all(), "Four spatial blocks are too few."


def test_five_fold_interval_has_95_percent_coverage_without_signal():
    rng, covered_count, block_ids = np.random.default_rng(0), 0, np.arange(400) % 40
    for seed in range(200):
        inputs, labels, folds = rng.normal(size=(400, 12)), np.arange(400) < 80, []
        for fold in range(5):
            is_test = block_ids % 5 == fold
            direction = inputs[~is_test & labels].mean(axis=0) - inputs[~is_test & ~labels].mean(axis=0)
            folds.append(make_predictions(inputs[is_test & labels] @ direction, inputs[is_test & ~labels] @ direction))
        low, high = compute_score(folds, [block_ids[block_ids % 5 == fold] for fold in range(5)], seed).auc_interval
        covered_count += low < 0.5 < high
    assert 180 <= covered_count <= 197


def test_interval_has_95_percent_coverage_with_correlated_cells():
    rng, block_ids, covered_count = np.random.default_rng(0), np.tile(np.repeat(np.arange(40), 10), 2), 0
    for seed in range(100):
        positive, negative = np.repeat(rng.normal(size=(2, 40)), 10, axis=1) + rng.normal(0, 0.3, (2, 400))
        low, high = compute_confidence_interval(
            bootstrap_aucs([make_predictions(positive + 1, negative)], [block_ids], seed)
        )
        covered_count += low < norm.cdf(1 / np.sqrt(2 * 1.09)) < high
    assert 88 <= covered_count <= 99


def test_subsampling_preserves_label_weight_and_landslide_balance():
    weights = np.concatenate([np.full(5000, 1 / 5000), np.ones(99)])
    subsample = Samples.from_cell_ids(np.arange(5099), np.arange(10), weights).subsample_per_label(1000)
    assert (subsample.landslide_weight, len(subsample.cell_ids)) == (pytest.approx(100), 1010)
    assert subsample.weights[subsample.labels & (subsample.cell_ids < 5000)].sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_roc_matches_scikit_learn_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    labels, weights = rng.random(300) < 0.3, rng.random(300)
    index = (labels + rng.normal(0, 1, 300)).round(seed).astype(np.float32)
    actual = FoldPredictions(Samples(np.arange(300), labels, weights), index).roc
    assert_allclose(actual, metrics.roc_curve(labels, index, sample_weight=weights, drop_intermediate=False))


def test_nan_index_raises_input_error():
    with pytest.raises(InputError, match="no index"):
        compute_mean_auc(
            [FoldPredictions(Samples(np.arange(2), np.array([True, False]), np.ones(2)), np.array([np.nan, 0]))]
        )
