"""Tests of the models' torch training code, against the CPU kernels and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from headscarp.gpu.choice import using
from headscarp.models.forest import gpu_training
from headscarp.models.forest.gpu_training import LevelwiseTreeBuilder
from headscarp.models.forest.tree_builder import TreeBuilder
from headscarp.models.forest.trees import RankTable, TreeArrays
from headscarp.models.registry import MODELS, create_model, read_settings
from headscarp.progress import Progress
from tests.engine.gpu.small_models import BP, DBN, FOREST, RAW_VALUES, SVM, fit_model, parametrize_models
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import CODES, HELD_OUT, LABELS, VALUES, get_inputs, make_training


def make_cpu_builder(values, labels, is_categorical=None):
    rank_table = RankTable.from_values(values)
    if is_categorical is None:
        is_categorical = np.zeros(len(values), bool)
    return TreeBuilder(rank_table, rank_table.ranks, labels, is_categorical)


def build_trees(cpu_builder, draw_counts_by_tree, factors_per_split, device):
    """Build a tree on `device` for each row of `draw_counts_by_tree`, with the row's index as its seed."""
    samples = [(draw_counts, seed) for seed, draw_counts in enumerate(draw_counts_by_tree)]
    return LevelwiseTreeBuilder(cpu_builder, device).build_trees(samples, factors_per_split, lambda: None)


@pytest.mark.parametrize("value_count", [1, 9, 300])
def test_trees_on_one_factor_equal_scikit_learn_trees(device, value_count):
    """Large, uneven draw counts ensure that no two splits are tied."""
    rng = np.random.default_rng(value_count)
    values = (rng.integers(0, value_count, (1, 500)) / 8).astype(np.float32)
    labels = rng.random(500) < 0.5 + 0.4 * np.sin(values[0])
    draw_counts_by_tree = rng.integers(1, 20_000, (3, 500)) * (rng.random((3, 500)) < 0.63)
    trees = build_trees(make_cpu_builder(values, labels), draw_counts_by_tree, 1, device)
    for tree, draw_counts in zip(trees, draw_counts_by_tree, strict=True):
        expected = TreeArrays.from_scikit_learn(DecisionTreeClassifier().fit(values.T, labels, draw_counts))
        assert_array_equal(tree.factors, expected.factors)
        assert_array_equal(tree.thresholds, expected.thresholds)


@pytest.mark.parametrize("seed", range(4))
def test_trees_equal_cpu_trees_when_all_factors_are_tried_without_ties(device, seed):
    """Every combination of values occurs many times, so no two factors split a node in the same way."""
    rng = np.random.default_rng(seed)
    values = np.stack([rng.integers(0, size, 3000) for size in (4, 1, 5, 3)]).astype(np.float32)
    labels = rng.random(3000) < 0.3 + 0.1 * values[0]
    cpu_builder = make_cpu_builder(values, labels, is_categorical=rng.random(4) < 0.5)
    draw_counts_by_tree = rng.integers(1, 20_000, (2, 3000))
    trees = build_trees(cpu_builder, draw_counts_by_tree, 4, device)
    for tree, draw_counts in zip(trees, draw_counts_by_tree, strict=True):
        expected = cpu_builder.build_tree(draw_counts, 4, 0).to_arrays()
        for name, actual in tree.to_arrays().items():
            assert_array_equal(actual, expected[name], strict=True)


def test_root_factor_frequencies_match_the_cpu_when_some_factors_are_constant(device):
    labels = np.arange(20) < 10
    noisy_factors = [labels ^ (np.arange(20) % period == 0) for period in (7, 3)]
    cpu_builder = make_cpu_builder(np.vstack([labels, *noisy_factors, np.zeros((3, 20))]), labels)
    actual = [tree.factors[0] for tree in build_trees(cpu_builder, np.ones((2000, 20), int), 2, device)]
    seeds = np.random.default_rng(0).integers(2**63, size=2000)
    expected = [cpu_builder.build_tree(np.ones(20), 2, seed).factors[0] for seed in seeds]
    # The tolerance is three standard errors. If constant factors did not count as tried, the frequencies would be
    # 2/3, 1/3 and 0.
    assert_allclose(np.bincount(actual) / 2000, np.bincount(expected) / 2000, atol=0.047)


@parametrize_models({"name": "rf"}, {"name": "rf", "factors_per_split": 2} | RAW_VALUES)
def test_forest_differs_from_the_cpu_forest_less_than_another_seed_does(fields, device):
    fields = fields | {"trees": 200}
    model = fit_model(fields, device)
    cpu_model = fit_model(fields)
    assert (model.device, model.notes) == (device, [])
    inputs, labels = get_inputs(model.settings)[:, HELD_OUT], LABELS[HELD_OUT]
    index = model.predict(inputs)
    expected = cpu_model.predict(inputs)
    other_seed_index = fit_model(fields, seed=1).predict(inputs)
    assert np.abs(index - expected).mean() < min(0.02, np.abs(other_seed_index - expected).mean())
    assert roc_auc_score(labels, index) == pytest.approx(roc_auc_score(labels, expected), abs=0.01)
    assert model.tables[0].rows[-1] == pytest.approx(cpu_model.tables[0].rows[-1], abs=0.02)


def test_forest_depends_on_the_seed_and_not_on_the_batch_size_or_device(device, monkeypatch):
    expected = fit_model(FOREST, "cpu").predict(CODES)
    other_seed_index = fit_model(FOREST, device, seed=1).predict(CODES)
    monkeypatch.setattr(gpu_training, "_TRAINING_BATCH_BYTES", 1)
    assert_array_equal(fit_model(FOREST, device).predict(CODES), expected)
    assert (other_seed_index != expected).any()


@pytest.mark.parametrize(
    ("inputs", "c", "gamma"),
    [(CODES, 1, 0.3), (CODES, 0.1, 0.3), (VALUES, 1, 0.3), (VALUES, 30, 1), (VALUES, 1, 0.01)],
)
def test_svm_decision_values_match_libsvm_with_balanced_labels(device, inputs, c, gamma):
    labels = (LABELS & (np.arange(1200) % 2 == 0))[:300]
    training = make_training(inputs[:, :300], labels)
    fields = {"name": "svm", "c": c, "gamma": gamma}
    model = fit_model(fields, device, training)
    assert (model.device, model.notes) == (device, [])
    standardized = (inputs - model.learned["means"][:, None]) / model.learned["deviations"][:, None]
    matrix = training.encoding.columns(standardized.astype(inputs.dtype)).T
    reference = SVC(C=c, gamma=gamma, class_weight="balanced", tol=1e-6).fit(matrix[:300], labels)
    assert_allclose(model.compute_decision_values(inputs), reference.decision_function(matrix), atol=5e-3)
    assert_allclose(model.predict(inputs), fit_model(fields, None, training).predict(inputs), atol=5e-3)


@parametrize_models(FOREST, SVM)
def test_training_succeeds_on_two_cells_with_identical_inputs(fields, device):
    model = fit_model(fields, device, make_training(np.zeros((1, 2), np.uint8), np.array([True, False])))
    assert model.notes == []
    assert 0 <= model.predict(np.zeros((1, 1), np.uint8))[0] <= 1


@parametrize_models({"name": "bp"}, DBN | {"iterations": 120, "pretraining_iterations": 40})
def test_network_matches_the_cpu_network_despite_rounding_differences(fields, device):
    """Inputs that differ in their last bit simulate the different rounding of a GPU."""
    perturbed = np.vstack([np.nextafter(VALUES[:3, :600], VALUES[:3, 600:]), VALUES[3, :600]])
    model = fit_model(fields | RAW_VALUES, device, make_training(perturbed))
    index = model.predict(VALUES)
    expected = fit_model(fields | RAW_VALUES).predict(VALUES)
    assert model.notes == []
    assert np.abs(index - expected).mean() < 0.02
    assert roc_auc_score(LABELS, index) == pytest.approx(roc_auc_score(LABELS, expected), abs=0.01)


@parametrize_models(FOREST | {"trees": 20}, SVM | RAW_VALUES, BP)
def test_model_satisfies_the_contract_on_the_device(fields, device):
    settings = read_settings(fields)
    with using(device):
        check_contract(MODELS[type(settings)], settings)


@parametrize_models(FOREST, SVM, BP)
def test_progress_listener_can_cancel_training(fields, device):
    class CancelledError(Exception):
        pass

    def cancel_after_start(fraction, _):
        if fraction > 0.2:
            raise CancelledError

    with using(device), pytest.raises(CancelledError):
        create_model(read_settings(fields), 0).fit(make_training(), Progress(cancel_after_start))
