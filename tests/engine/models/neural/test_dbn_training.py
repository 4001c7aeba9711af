"""Tests of the fine-tuning of deep belief networks."""

import numpy as np
import torch
from numpy.testing import assert_allclose

from headscarp.models.neural.dbn_training import fine_tune_network
from headscarp.models.neural.layers import collapse_softmax_outputs, flatten_parameters, unflatten_parameters
from tests.engine.models.neural.reference import compute_output_sums, make_random_layers


def test_fine_tuning_matches_autograd_with_torch_adam():
    layers = make_random_layers(3, 5, 4, 2, dtype=torch.float64)
    batches = torch.tensor(np.random.default_rng(0).random((10, 3, 8)))
    *_, tuned_layers = fine_tune_network(layers, iter(batches), 10, 0.05)

    parameters = flatten_parameters(layers).requires_grad_()
    optimizer = torch.optim.Adam([parameters], betas=(0.9, 0.99))
    for step, inputs in enumerate(batches):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / 10)
        optimizer.zero_grad()
        sums = compute_output_sums(unflatten_parameters(parameters, layers), inputs)
        torch.nn.functional.cross_entropy(sums.T, torch.arange(8) // 4).backward()
        optimizer.step()
    assert_allclose(flatten_parameters(tuned_layers), parameters.detach(), atol=1e-9)


def test_collapsed_logistic_output_equals_the_softmax_probability():
    layers = make_random_layers(3, 5, 2)
    inputs = torch.linspace(0, 1, 12).view(3, 4)
    actual = compute_output_sums(collapse_softmax_outputs(layers), inputs).sigmoid()[0]
    assert_allclose(actual, compute_output_sums(layers, inputs).softmax(0)[1], rtol=1e-5)
