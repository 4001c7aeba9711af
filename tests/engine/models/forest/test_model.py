"""Tests of the random forest model."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier

from headscarp.execution import threads
from headscarp.models.forest.model import ForestSettings, RandomForest
from headscarp.progress import Progress
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import CODES, HELD_OUT, LABELS, TRAINING, VALUES, get_table, make_training


@pytest.mark.parametrize("encoding", ["frequency_ratio", "none"])
def test_model_satisfies_the_contract(encoding):
    check_contract(RandomForest, ForestSettings(trees=100, encoding=encoding))


@pytest.mark.parametrize(("inputs", "factors_per_split"), [(CODES, 3), (VALUES, 64)])
def test_votes_and_out_of_bag_error_match_scikit_learn(inputs, factors_per_split):
    """The tolerance is about the difference between two scikit-learn forests with different seeds."""
    training = make_training(inputs[:, TRAINING])
    model = RandomForest(ForestSettings(factors_per_split=factors_per_split)).fit(training)
    matrix = training.encoding.columns(inputs).T
    reference = RandomForestClassifier(500, max_features=factors_per_split, oob_score=True, random_state=0)
    reference.fit(matrix[TRAINING], LABELS[TRAINING])
    expected = np.mean([tree.predict(matrix[HELD_OUT]) for tree in reference], axis=0)
    assert np.abs(model.predict(inputs[:, HELD_OUT]) - expected).mean() < 0.015
    curve = get_table(model, "out_of_bag")
    assert curve.get_column("trees") == list(range(5, 501, 5))
    assert curve.get_column("error")[-1] == pytest.approx(1 - reference.oob_score_, abs=0.015)


def test_out_of_bag_error_is_one_half_for_random_imbalanced_labels():
    labels = np.random.default_rng(1).random(1200) < 0.2
    model = RandomForest(ForestSettings(trees=101)).fit(make_training(VALUES, labels))
    assert get_table(model, "out_of_bag").rows[-1] == [101, pytest.approx(0.5, abs=0.05)]


def test_imbalanced_labels_have_equal_weight():
    codes = np.zeros((1, 1200), np.uint8)
    model = RandomForest(ForestSettings()).fit(make_training(codes, np.arange(1200) >= 60))
    assert model.predict(codes[:, :1])[0] == pytest.approx(0.5, abs=0.08)


def test_cells_per_tree_limits_the_tree_size():
    training = make_training(VALUES, np.arange(1200) % 2 == 0)
    assert RandomForest(ForestSettings(trees=10, cells_per_tree=100)).fit(training).learned["sizes"].max() < 200
    assert RandomForest(ForestSettings(trees=10)).fit(training).learned["sizes"].min() > 200


def test_tuning_selects_the_forest_with_the_lowest_error():
    """One of the twelve factors determines the label, so few factors per split give a higher error."""
    values = np.random.default_rng(0).integers(0, 6, (12, 80)).astype(np.float32)
    training = make_training(values, values[0] % 2 == 0)
    tuned = RandomForest(ForestSettings(trees=40, factors_per_split=1, tune=True)).fit(training)
    table = get_table(tuned, "tuning")
    (chosen,) = (row for row in table.to_records() if row["chosen"])
    assert table.get_column("factors_per_split") == [1, 2, 3, 4, 6, 8, 12]
    assert chosen["error"] == min(table.get_column("error")) < table.get_column("error")[0]
    untuned = RandomForest(ForestSettings(trees=40, factors_per_split=chosen["factors_per_split"])).fit(training)
    assert_array_equal(tuned.predict(values), untuned.predict(values))


def test_forest_depends_on_the_seed_and_not_on_the_core_count(monkeypatch):
    def compute_index(core_count, seed):
        monkeypatch.setattr(threads, "get_cpu_count", lambda: core_count)
        return RandomForest(ForestSettings(trees=160), seed).fit(make_training()).predict(CODES)

    assert_array_equal(compute_index(1, 0), compute_index(5, 0))
    assert (compute_index(1, 0) != compute_index(1, 1)).any()


def test_fit_reports_progress_and_replaces_an_earlier_fit():
    fractions = []
    model = RandomForest(ForestSettings())
    first_index = model.fit(make_training(), Progress(lambda fraction, _: fractions.append(fraction))).predict(CODES)
    assert len(fractions) >= 10
    inverted_index = model.fit(make_training(labels=~LABELS[TRAINING])).predict(CODES)
    assert np.corrcoef(inverted_index, first_index)[0, 1] < -0.9
