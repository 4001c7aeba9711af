"""Tests of the logistic regression model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from headscarp.models.logistic import LogisticModel, LogisticSettings
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import CODES, FACTOR_NAMES, LABELS, VALUES, make_training


@pytest.mark.parametrize("encoding", ["frequency_ratio", "none"])
def test_model_satisfies_the_contract(encoding):
    check_contract(LogisticModel, LogisticSettings(encoding=encoding))


@pytest.mark.parametrize("inputs", [CODES, VALUES])
def test_coefficients_minimize_the_penalized_loss_with_balanced_labels(inputs):
    labels = LABELS & (np.arange(1200) % 4 == 0)
    training = make_training(inputs, labels)
    columns = training.encoding.columns(inputs).astype(float)
    if inputs is VALUES:
        columns[:3] = (columns[:3] - columns[:3].mean(1, keepdims=True)) / columns[:3].std(1, keepdims=True)

    def compute_loss(parameters):
        coefficients, intercept = parameters[:-1], parameters[-1]
        log_odds = coefficients @ columns + intercept
        log_loss = np.logaddexp(0, -log_odds[labels]).mean() + np.logaddexp(0, log_odds[~labels]).mean()
        return 0.5 * 600 * log_loss + coefficients @ coefficients / 2

    expected = minimize(compute_loss, np.zeros(len(columns) + 1), jac="3-point").x
    model = LogisticModel(LogisticSettings(tolerance=1e-9)).fit(training)
    (table,) = model.tables
    assert table.columns[0] == "factor"
    assert list(dict.fromkeys(table.get_column("factor"))) == [*FACTOR_NAMES, "(intercept)"]
    assert_allclose(table.get_column("coefficient"), expected, atol=1e-3)
    assert_allclose(model.predict(inputs), expit(expected[:-1] @ columns + expected[-1]), atol=1e-3)
    expected_terms = training.encoding.sum_by_factor(expected[:-1, None] * columns)
    assert_allclose(model.attribute(inputs).terms, expected_terms, atol=3e-3)


def test_index_is_strictly_increasing_far_outside_the_training_range():
    model = LogisticModel(LogisticSettings()).fit(make_training(VALUES, LABELS))
    inputs = np.repeat(VALUES[:, :1], 200, axis=1)
    inputs[0] = np.linspace(-20_000, 20_000, 200)
    assert (np.diff(model.predict(inputs)) > 0).all()
