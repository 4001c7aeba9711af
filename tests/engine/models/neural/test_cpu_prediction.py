"""Tests of the networks' CPU prediction kernel."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from headscarp.encoding.columns import Encoding
from headscarp.models.neural.cpu_prediction import NetworkKernel, predict_outputs
from tests.engine.models.neural.reference import compute_output_sums, make_random_layers, make_unscaled_network

RNG = np.random.default_rng(0)
CODES = RNG.integers(0, 6, (3, 40_001)).astype(np.uint8)
RATIOS = RNG.uniform(-0.2, 1.2, (3, 6)).astype(np.float32)
VALUES = np.take_along_axis(RATIOS, CODES, axis=1)


@pytest.mark.parametrize(
    ("encoding", "inputs"), [(Encoding.from_ratios(RATIOS), CODES), (Encoding(np.zeros(3, int)), VALUES)]
)
@pytest.mark.parametrize(("widths", "has_logistic_output"), [((3, 1, 1), False), ((3, 15, 2, 21, 1), True)])
def test_outputs_match_torch_on_clipped_inputs_in_any_block(encoding, inputs, widths, has_logistic_output):
    layers = make_random_layers(*widths)
    network = make_unscaled_network(layers, has_logistic_output)
    sums = compute_output_sums(layers, torch.tensor(VALUES.clip(0, 1)))[0]
    actual = predict_outputs(network, encoding, inputs)
    assert_allclose(actual, sums.sigmoid() if has_logistic_output else sums, atol=2e-6)
    blocks = [predict_outputs(network, encoding, block) for block in np.split(inputs, [1, 1, 38], axis=1)]
    assert_array_equal(np.concatenate(blocks), actual)


def test_vector_sigmoid_matches_scipy_over_the_whole_range():
    sums = np.r_[np.linspace(-100, 100, 20_001), -1e30, 1e30, np.nan].astype(np.float32)
    identity_kernel = NetworkKernel([np.array([[0, 1]])], has_logistic_output=True)
    assert_allclose(identity_kernel(sums[None]), expit(sums.astype(float)), rtol=5e-6, atol=1e-17)
