"""Tests of the SVM's tabulated kernel sum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from headscarp.encoding.columns import Encoding
from headscarp.models.svm.cpu_prediction import RbfKernelSum


@pytest.mark.parametrize("has_raw_values", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_kernel_sum_matches_a_direct_computation_in_any_block(seed, has_raw_values):
    """The cases mix the kinds of factor, and include unknown codes and values far from every support vector."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 8, 20, 255], rng.integers(1, 14))
    inputs = np.stack([rng.integers(0, size + 1, 700) for size in sizes]).astype(np.uint8)
    encoding = Encoding.from_ratios([rng.exponential(1, size) for size in sizes])
    if has_raw_values:
        encoding = Encoding(sizes * (rng.random(len(sizes)) < rng.choice([0, 0.5, 1])))
        inputs = np.where(encoding.sizes[:, None], inputs, rng.normal(size=inputs.shape)).astype(np.float32)
    vectors = np.minimum(inputs, sizes[:, None] - 1).astype(inputs.dtype)[:, : rng.choice([1, 64, 65, 300])]
    inputs[encoding.sizes == 0, -1] = 1e30 if has_raw_values else 0
    weights = rng.uniform(-1, 1, vectors.shape[1])
    gamma = rng.choice([0.01, 0.3, 5])

    kernel_sum = RbfKernelSum(encoding, vectors, weights, gamma)
    actual = kernel_sum.evaluate_inputs(inputs)
    squared_distances = cdist(encoding.columns(inputs).T, encoding.columns(vectors).T, "sqeuclidean")
    assert_allclose(actual, np.exp(-gamma * squared_distances) @ weights, atol=2e-5)
    assert_array_equal(kernel_sum.evaluate_inputs(np.tile(inputs, 100)[:, 3:]), np.tile(actual, 100)[3:])
