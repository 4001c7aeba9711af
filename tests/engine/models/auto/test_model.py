"""Tests of the `auto` model and of its boosting and prediction kernels."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from headscarp.encoding.columns import Encoding
from headscarp.encoding.multiscale.features import LOCAL_FEATURE_SIZE
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.rasters import ArrayRaster
from headscarp.models.auto.boosting import fit_leaf_values
from headscarp.models.auto.cpu_prediction import CompiledEnsemble, round_leaf_values
from headscarp.models.auto.model import AutoEnsemble, AutoSettings
from headscarp.models.forest.model import ForestSettings
from headscarp.models.training import Training
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from tests.engine.models.contract import check_contract
from tests.support.surfaces import make_undistorted_grid

SMALL_SETTINGS = AutoSettings(trees=40)
RNG = np.random.default_rng(0)
FEATURES = RNG.integers(0, 256, (5, 5000), np.uint8)
NOISE = RNG.random(5000)


def make_feature_training(labels, inputs=FEATURES, sizes=(0,) * 5, sample_weights=None, spatial_blocks=None):
    if sample_weights is None:
        sample_weights = np.ones(len(labels))
    if spatial_blocks is None:
        spatial_blocks = np.arange(len(labels)) % 40
    return Training(inputs, labels, Encoding(np.array(sizes)), list("abcde"), sample_weights, spatial_blocks)


def test_model_satisfies_the_contract():
    check_contract(AutoEnsemble, SMALL_SETTINGS)


@pytest.mark.parametrize(("member_count", "tree_count", "is_rounded"), [(9, 30, True), (2, 600, False)])
def test_prediction_kernel_matches_a_numpy_evaluation_of_the_trees(member_count, tree_count, is_rounded):
    rng = np.random.default_rng(1)
    features = rng.integers(0, 5, (member_count, tree_count, 6))
    lows, highs = np.sort(rng.integers(0, 256, (2, *features.shape)), axis=0)
    leaf_values = rng.standard_normal((member_count, tree_count, 64), np.float32)
    leaf_values = round_leaf_values(leaf_values) if is_rounded else leaf_values
    curves = rng.standard_normal((member_count, 5, 256), np.float32)
    inputs = FEATURES[:, :2100]
    test_results = (lows[..., None] <= inputs[features]) & (inputs[features] <= highs[..., None])
    leaves = (test_results * np.uint8([32, 16, 8, 4, 2, 1])[:, None]).sum(axis=2)
    tree_sums = np.take_along_axis(leaf_values, leaves, 2).sum(axis=1, dtype=float)
    expected = tree_sums + np.take_along_axis(curves, inputs[None], 2).sum(axis=1)
    tests = np.stack([features, lows, highs - lows], axis=-1, dtype=np.int32)
    actual = CompiledEnsemble(tests, leaf_values, curves).predict_log_odds(inputs)
    assert_allclose(actual, np.vstack([expected.mean(axis=0), expected]), atol=1e-4)


def test_rounding_moves_no_leaf_by_more_than_a_30000th_of_the_largest():
    leaf_values = np.random.default_rng(0).standard_normal((2, 30, 64), np.float32)
    assert_allclose(round_leaf_values(leaf_values), leaf_values, atol=np.abs(leaf_values).max() / 30_000, rtol=0)


def test_refitted_model_predicts_with_its_new_trees():
    model = AutoEnsemble(SMALL_SETTINGS)
    for labels in FEATURES[0] > 128, FEATURES[0] <= 128:
        assert roc_auc_score(labels, model.fit(make_feature_training(labels)).predict(FEATURES)) > 0.99


def test_boosting_converges_to_the_weighted_log_odds():
    is_low = FEATURES[2] <= 99
    weights = (0.5 + FEATURES[4] / 255).astype(np.float32)
    labels = np.where(is_low, 0.9, 0.2) > NOISE
    leaf_values = fit_leaf_values(FEATURES, labels, weights, np.tile(np.int32([2, 0, 99]), (40, 1, 1)), 0.5, 1.0)
    expected = [logit(np.average(labels[side], weights=weights[side])) for side in (~is_low, is_low)]
    assert_allclose(leaf_values.sum(axis=0), expected, atol=1e-3)


def test_curves_match_scikit_learn_ridge_logistic_regression():
    classes = FEATURES[:1] // 64
    labels = np.array([0.01, 0.02, 0.03, 0.06])[classes[0]] > NOISE
    training = make_feature_training(labels, classes, [4], spatial_blocks=np.zeros(5000, int))
    curves = AutoEnsemble(SMALL_SETTINGS).fit(training).learned["curves"][0, 0, :4]
    inverse_penalty = np.sqrt(labels.sum()) / 0.03 / 5000
    reference = LogisticRegression(alpha=1 / inverse_penalty, class_weight="balanced", tol=1e-8)
    reference.fit(np.eye(4)[classes[0]], labels)
    assert_allclose(curves, reference.decision_function(np.eye(4)) / 2, atol=1e-3)


def test_model_learns_an_interaction_nearly_as_well_as_the_true_probabilities():
    probabilities = expit(4 * ((FEATURES[0] > 128) ^ (FEATURES[1] > 128)) - 3)
    labels = probabilities > NOISE
    model = AutoEnsemble(AutoSettings()).fit(make_feature_training(labels[:3000], FEATURES[:, :3000]))
    index = model.predict(FEATURES[:, 3000:])
    assert roc_auc_score(labels[3000:], index) > roc_auc_score(labels[3000:], probabilities[3000:]) - 0.03


def test_local_feature_keeps_its_effect_when_a_regional_feature_explains_every_landslide():
    labels = NOISE < 0.04
    is_steep = np.where(labels, 0.8, 0.2) > FEATURES[0] / 256
    inputs = np.uint8([labels, is_steep])

    def compute_steepness_effect(sizes):
        model = AutoEnsemble(SMALL_SETTINGS).fit(make_feature_training(labels, inputs, sizes))
        return np.diff(logit(model.predict(np.uint8([[0, 0], [0, 1]]))))

    regional_effect = compute_steepness_effect([0, 0])
    local_effect = compute_steepness_effect([0, LOCAL_FEATURE_SIZE])
    # Steepness alone multiplies the odds by 16. The tolerance allows for the shrinkage of the curves.
    assert local_effect - 2 / 3 * regional_effect == pytest.approx(np.log(16) / 3, abs=0.1)


def test_large_and_small_landslides_have_equal_weight():
    # Class 0 has one landslide of 6,000 cells, and class 1 has forty landslides of one cell.
    classes = np.repeat(np.uint8([0, 1, 0, 1]), [6000, 40, 1000, 1000])[None]
    sample_weights = np.repeat([1 / 6000, 1], [6000, 2040])
    model = AutoEnsemble(SMALL_SETTINGS).fit(
        make_feature_training(np.arange(8040) < 6040, classes, [2], sample_weights)
    )
    assert_allclose(model.predict(np.uint8([[0, 1]])), [1 / 21.5, 40 / 60.5], atol=0.07)


def test_members_average_to_the_index_and_disagree_on_a_class_that_occurs_in_one_spatial_block():
    spatial_blocks = np.arange(5000) % 40
    # Class 1 has landslides in every block, and class 2 occurs only in block 0.
    inputs = np.uint8([np.where((spatial_blocks == 0) & (NOISE < 0.5), 2, FEATURES[0] > 200)])
    labels = ((FEATURES[0] > 200) & (NOISE < 0.3)) | (inputs[0] == 2)
    model = AutoEnsemble(SMALL_SETTINGS).fit(make_feature_training(labels, inputs, [3], spatial_blocks=spatial_blocks))
    cells = np.uint8([[1, 2]])
    members = model.members(cells)
    assert members.shape == (5, 2)
    assert_array_equal(model.predict_with_members(cells), np.vstack([model.predict(cells), members]))
    assert_allclose(expit(logit(members).mean(axis=0)), model.predict(cells), atol=1e-5)
    assert members[:, 1].std() > 5 * members[:, 0].std()


def test_every_member_learns_when_all_landslides_are_in_one_spatial_block():
    labels = FEATURES[0] > 250
    training = make_feature_training(labels, spatial_blocks=np.where(labels, 0, np.arange(5000) % 40))
    model = AutoEnsemble(SMALL_SETTINGS).fit(training)
    assert min(roc_auc_score(labels, member) for member in model.members(FEATURES)) > 0.95


def test_seed_determines_the_model():
    training = make_feature_training(FEATURES[0] / 255 > NOISE)
    first, same_seed, other_seed = (AutoEnsemble(SMALL_SETTINGS, seed).fit(training) for seed in (1, 1, 2))
    assert_array_equal(first.predict(FEATURES), same_seed.predict(FEATURES))
    assert (first.predict(FEATURES) != other_seed.predict(FEATURES)).any()


@pytest.mark.parametrize("seed", range(3))
def test_removing_one_landslide_in_400_changes_few_classes(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(0, 256, (20, 20_000), np.uint8)
    labels = expit(inputs[:3].sum(axis=0) / 80 - 8) > rng.random(20_000)

    def predict_classes(cell_ids):
        training = make_feature_training(labels[cell_ids], inputs[:, cell_ids], [0] * 20, None, cell_ids % 40)
        index = AutoEnsemble(AutoSettings()).fit(replace(training, cell_ids=cell_ids)).predict(inputs)
        return np.digitize(index, [0.2, 0.4, 0.6, 0.8])

    cell_ids = np.arange(20_000)
    remaining_ids = np.delete(cell_ids, np.flatnonzero(labels)[200::400])
    assert 0 < np.mean(predict_classes(cell_ids) != predict_classes(remaining_ids)) < 0.02


def test_wrong_number_of_features_raises_value_error():
    model = AutoEnsemble(SMALL_SETTINGS).fit(make_feature_training(FEATURES[0] / 255 > NOISE))
    with pytest.raises(ValueError, match="must have 5 rows of uint8, got 4 rows"):
        model.predict(FEATURES[:4])


@pytest.mark.parametrize("has_dem", [True, False])
def test_study_predicts_landslides_that_only_neighborhood_features_explain(has_dem):
    grid = make_undistorted_grid(150, 150)
    rng = np.random.default_rng(0)
    rock, noise = rng.random((2, 150, 150)) < 0.5
    elevations = 3000 * ndimage.gaussian_filter(rng.standard_normal((150, 150)), 3)
    cause = np.hypot(*np.gradient(elevations)) if has_dem else ndimage.gaussian_filter(1.0 * rock, 2)
    rows, columns = rng.permutation(np.argwhere(cause > np.quantile(cause, 0.85)))[:150].T + 0.5
    landslides = Features.from_geometries(shapely.points(*grid.cells_to_map(rows, columns)), grid.crs)
    factors = [
        Factor("rock", "categorical", ArrayRaster(grid, rock)),
        Factor("noise", "categorical", ArrayRaster(grid, noise)),
    ]
    study = Study(factors, [landslides], dem=ArrayRaster(grid, elevations) if has_dem else None)
    # The true cause would have an AUC of 0.925.
    assert CrossValidator(study, SMALL_SETTINGS, 8).compute_validation_score().auc > 0.88
    assert CrossValidator(study, ForestSettings(trees=20), 8).compute_validation_score().auc < 0.7
