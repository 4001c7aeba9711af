"""Tests of attribution by integrated gradients."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from headscarp.models.neural.integrated_gradients import compute_integrated_gradients
from tests.engine.models.neural.reference import compute_output_sums, make_random_layers, make_unscaled_network

# The first cell is the baseline, with 0 in every column.
COLUMNS = np.random.default_rng(0).random((4, 40), np.float32) * (np.arange(40) > 0)


@pytest.mark.parametrize("has_logistic_output", [False, True])
def test_terms_match_autograd_with_a_fine_midpoint_rule(has_logistic_output):
    layers = make_random_layers(4, 6, 5, 1, standard_deviation=2)
    inputs = torch.tensor(COLUMNS)
    path = (inputs[..., None] * (torch.arange(1000) + 0.5) / 1000).flatten(1).requires_grad_()
    sums = compute_output_sums(layers, path)
    (sums.sigmoid() if has_logistic_output else sums).sum().backward()
    terms, _ = compute_integrated_gradients(make_unscaled_network(layers, has_logistic_output), COLUMNS)
    assert_allclose(terms, inputs * path.grad.view(4, 40, 1000).mean(-1), atol=1e-5)


@pytest.mark.parametrize("standard_deviation", [1, 30])
def test_terms_sum_to_the_output_difference_even_for_a_steep_network(standard_deviation):
    layers = make_random_layers(4, 6, 1, standard_deviation=standard_deviation)
    terms, baseline = compute_integrated_gradients(make_unscaled_network(layers, False), COLUMNS)
    outputs = compute_output_sums(layers, torch.tensor(COLUMNS))[0]
    assert baseline == pytest.approx(float(outputs[0]), rel=1e-5)
    assert_allclose(terms.sum(axis=0), outputs - outputs[0], atol=1e-5 * standard_deviation)
