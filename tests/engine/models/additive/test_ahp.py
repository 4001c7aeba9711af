"""Tests of the AHP comparison matrix and its consistency ratio."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from headscarp.models.additive.ahp import Comparisons, compute_priorities


def test_rounded_fractions_give_the_same_weights_as_exact_fractions():
    rounded = Comparisons(factors=list("abc"), matrix=[[1, 0.13, 0.33], [8, 1, 3], ["3", "1/3", 1]])
    assert_allclose(rounded.reciprocal_matrix, [[1, 1 / 8, 1 / 3], [8, 1, 3], [3, 1 / 3, 1]])
    assert_allclose(compute_priorities(np.outer([1, 2, 4], [1, 1 / 2, 1 / 4])).weights, np.array([1, 2, 4]) / 7)


@pytest.mark.parametrize(
    ("matrix", "expected_message"),
    [
        (
            [[1, 2, 4, "1/8"], [0.5, 1, 2, 4], [0.25, 0.5, 1, 2], [8, 0.25, 0.5, 1]],
            "judgements: “a” against “d” is 1/8",
        ),
        ([[1, 3, 1, 1], [3, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1]], "“a” against “b” is 3, and the reverse is 3"),
        ([[2, 1, 1, 1], *[[1] * 4] * 3], "“a” against “a”"),
        ([[1, 1, 1, 1]] * 3, "4 rows of 4"),
        ([[1, "1/0", 1, 1]] * 4, "nor a fraction"),
    ],
)
def test_invalid_matrix_raises_an_error_that_names_the_problem(matrix, expected_message):
    with pytest.raises(ValidationError, match=expected_message):
        Comparisons(factors=list("abcd"), matrix=matrix)


@pytest.mark.parametrize("size", [5, 12, 16, 30])
def test_random_matrices_have_a_mean_consistency_ratio_of_1(size):
    rng = np.random.default_rng(0)
    log_scale = np.log([*range(1, 10), *(1 / np.arange(2, 10))])
    ratios = []
    for _ in range(300):
        upper_triangle = np.triu(rng.choice(log_scale, (size, size)), 1)
        ratios.append(compute_priorities(np.exp(upper_triangle - upper_triangle.T)).consistency_ratio)
    assert np.mean(ratios) == pytest.approx(1, abs=0.07)
