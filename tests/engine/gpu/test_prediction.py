"""Tests of the models' torch prediction code, against the CPU kernels and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel

from headscarp.encoding.columns import Encoding
from headscarp.execution.threads import map_in_threads
from headscarp.gpu import batching
from headscarp.gpu.batching import GpuPredictor
from headscarp.gpu.choice import using
from headscarp.models.forest.gpu_prediction import ForestGpuProgram
from headscarp.models.forest.trees import NEGATIVE_LEAF, POSITIVE_LEAF, TreeArrays
from headscarp.models.svm.gpu_prediction import SvmGpuProgram
from tests.engine.gpu.small_models import (
    AUTO,
    BP,
    DBN,
    FOREST,
    RAW_VALUES,
    SVM,
    fit_model,
    parametrize_models,
    predict_on_device,
)
from tests.engine.models.samples import CODES, LABELS, TRAINING, VALUES, get_inputs


@parametrize_models(AUTO, FOREST, FOREST | RAW_VALUES, SVM, SVM | RAW_VALUES, BP, BP | RAW_VALUES, DBN)
def test_index_matches_the_cpu_kernel_for_any_batches_and_threads(fields, device, monkeypatch):
    model = fit_model(fields)
    inputs = get_inputs(model.settings).copy()
    # Add a class that the model has not seen, and values far outside the training range.
    inputs[-1, ::7] = 6
    inputs[0, ::11] = 255
    expected = model.predict(inputs)
    monkeypatch.setattr(batching, "BATCH_BYTES", 1)
    with using(device):
        actual = model.predict(inputs)
        blocks = list(map_in_threads(model.predict, np.split(inputs, [1, 1, 38, 300, 500], axis=1)))
    assert (model.device, model.notes, actual.dtype) == (device, [], np.float32)
    assert_allclose(actual, expected, rtol=0, atol=0 if fields["name"] == "rf" else 1e-5)
    assert_array_equal(np.concatenate(blocks), actual)


@pytest.mark.parametrize("leaf_scale", [1, 30])
def test_auto_members_match_the_cpu_kernel_at_extreme_log_odds(device, leaf_scale):
    model = fit_model(AUTO)
    model.learned["leaves"] *= leaf_scale
    expected = model.members(CODES)
    with using(device):
        assert_allclose(model.members(CODES), expected, rtol=1e-4)
    assert model.notes == []


def test_forest_votes_match_scikit_learn_with_single_leaf_trees(device):
    forest = RandomForestClassifier(7, random_state=0).fit(VALUES[:, TRAINING].T, LABELS[TRAINING])
    leaves = [
        TreeArrays(np.array([vote], np.int8), np.empty(0, np.float32), np.array([1]))
        for vote in (POSITIVE_LEAF, NEGATIVE_LEAF, POSITIVE_LEAF)
    ]
    trees = TreeArrays.concatenate_trees([leaves[0], *map(TreeArrays.from_scikit_learn, forest), *leaves[1:]])
    predictor = GpuPredictor(lambda device: ForestGpuProgram(trees, Encoding(np.zeros(4, int)), device), device)
    assert_array_equal(np.rint(10 * predictor(VALUES)), 2 + sum(tree.predict(VALUES.T) for tree in forest))


def test_svm_index_matches_scikit_learn_with_a_ratio_in_the_hundreds(device):
    rng = np.random.default_rng(0)
    encoding = Encoding.from_ratios([[0.1, 1.3, 700.1], *rng.uniform(0, 2, (2, 3))])
    codes = rng.integers(0, 3, (3, 300), np.uint8)
    weights = rng.uniform(-1, 1, 20)
    learned = {"vectors": codes[:, :20], "weights": weights, "intercept": np.array([0.2])}
    learned |= {"means": np.zeros(3), "deviations": np.ones(3), "sigmoid": np.array([1.5, -0.1])}
    matrix = encoding.columns(codes).T.astype(float)
    expected = expit(1.5 * (rbf_kernel(matrix, matrix[:20], 5) @ weights + 0.2) - 0.1)
    predictor = GpuPredictor(lambda device: SvmGpuProgram(learned, encoding, 5, device), device)
    assert_allclose(predictor(codes), expected, rtol=1e-6)


@parametrize_models(AUTO, FOREST, SVM, BP)
def test_wrong_number_of_factors_raises_value_error(fields, device):
    model = fit_model(fields)
    with pytest.raises(ValueError, match=r"must have 4 rows.*got 3"):
        predict_on_device(model, CODES[:3], device)
