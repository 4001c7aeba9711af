"""Tests of the support vector machine model and of its Platt scaling."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.svm import SVC

from headscarp.encoding.columns import Encoding
from headscarp.models.svm.model import Svm, SvmSettings
from headscarp.models.svm.platt_scaling import fit_sigmoid
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import CODES, LABELS, VALUES, make_training


@pytest.mark.parametrize("encoding", ["frequency_ratio", "none"])
def test_model_satisfies_the_contract(encoding):
    check_contract(Svm, SvmSettings(encoding=encoding))


@pytest.mark.parametrize(("inputs", "class_count"), [(CODES, None), (VALUES, 6), (VALUES, 255)])
def test_decision_values_match_scikit_learn_with_balanced_labels(inputs, class_count):
    labels = LABELS & (np.arange(1200) % 2 == 0)
    overrides = {"encoding": Encoding(np.array([0, 0, 0, class_count]))} if class_count else {}
    training = make_training(inputs, labels, **overrides)
    columns = training.encoding.columns(inputs).astype(float)
    if class_count:
        columns[:3] = (columns[:3] - columns[:3].mean(1, keepdims=True)) / columns[:3].std(1, keepdims=True)
    matrix = columns.T.astype(np.float32)
    expected = SVC(C=1, gamma=0.3, class_weight="balanced").fit(matrix, labels).decision_function(matrix)
    # The solver stops within 1e-3 of the optimum, at a point that can depend on rounding.
    assert_allclose(Svm(SvmSettings()).fit(training).compute_decision_values(inputs), expected, atol=3e-3)


def test_sigmoid_recovers_known_log_odds_from_imbalanced_labels():
    """For unit normal distributions at ±1 and balanced labels, the log-odds are 2x."""
    labels = np.arange(40_000) < 8000
    decision_values = np.random.default_rng(0).normal(np.where(labels, 1, -1)) + 0.5
    assert fit_sigmoid(decision_values, labels) == pytest.approx((2, -1), abs=0.06)


@pytest.mark.parametrize("seed", range(10))
def test_index_increases_with_the_decision_value_after_training_on_few_noisy_cells(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(14) < rng.choice([1, 2, 3, 7])
    model = Svm(SvmSettings(), seed).fit(make_training(VALUES[:, rng.choice(1200, 14)], labels))
    index = model.predict(VALUES)[np.argsort(model.compute_decision_values(VALUES))]
    assert (np.diff(index) >= 0).all()
    assert index[-1] - index[0] > 0.03


def test_sigmoid_is_not_overconfident_when_the_svm_overfits():
    labels = np.random.default_rng(0).random(300) < 0.5
    model = Svm(SvmSettings(c=100, gamma=5)).fit(make_training(VALUES[:, :300], labels))
    assert ((model.compute_decision_values(VALUES[:, :300]) > 0) == labels).all()
    assert model.predict(VALUES[:, :300]).max() < expit(1)


def test_subsampling_to_training_cells_retains_the_minority_label():
    labels = np.arange(1200) < 20
    model = Svm(SvmSettings(training_cells=100)).fit(make_training(VALUES, labels))
    assert model.tables[0].get_column("training_cells") == [100]
    assert (model.learned["weights"] > 0).sum() == 20
