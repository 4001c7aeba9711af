import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats.contingency import association, crosstab
from sklearn.linear_model import LinearRegression

from headscarp.analysis.screening import (
    compute_cramers_v,
    compute_rough_set,
    compute_variance_inflation,
    screen_factors,
)
from headscarp.design import Design
from headscarp.study import Study
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_center


@pytest.mark.parametrize("seed", range(4))
def test_vif_and_cramers_v_match_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4))
    r_squared = [
        LinearRegression().fit(predictors := np.delete(values, n, 1), values[:, n]).score(predictors, values[:, n])
        for n in range(4)
    ]
    assert_allclose(compute_variance_inflation(np.corrcoef(values.T)), 1 / (1 - np.array(r_squared)), rtol=1e-6)
    first, second = np.digitize(values[:, :2].T, [-1, 0, 2]).astype(np.uint8) * 50
    assert compute_cramers_v(first, second) == pytest.approx(association(crosstab(first, second).count))


def test_reduct_drops_noise_and_duplicate_factor():
    a, b, noise = np.indices((2, 2, 3), np.uint8).reshape(3, -1)
    result = compute_rough_set(["a", "copy", "b", "noise"], np.stack([a, a, b, noise]), (a & b) > 0)
    # Without b, only the half of the rows where a is 0 are settled.
    assert (result.dependency, result.significance, result.reduct) == (1, [0, 0, 0.5, 0], ["copy", "b"])


def test_screening_detects_collinear_factors():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 1000, (3, 60, 60))
    factors = [
        make_factor(values, name=name) for name, values in {"a": a, "b": b, "sum": a + b, "c": c, "flat": 0 * a}.items()
    ]
    factors.append(make_factor(a // 500, "categorical", "half"))
    landslides = make_features([make_cell_center(*cell) for cell in rng.integers(0, 60, (40, 2))])
    result = screen_factors(Study(factors, [landslides], design=Design(validation="cell")), 8)
    assert result.correlations.factors == ["a", "b", "sum", "c"]
    assert result.correlations.pearson[0][2] == pytest.approx(0.5**0.5, abs=0.03)
    assert result.correlations.vif == [None, None, None, pytest.approx(1, abs=0.01)]
    assert result.cramers_v[0][5] > 0.9 > 0.1 > result.cramers_v[3][5]
