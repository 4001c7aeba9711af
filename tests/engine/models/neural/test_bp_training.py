"""Tests of Levenberg–Marquardt, on a network with two inputs, two hidden units and nine parameters."""

from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from scipy.special import expit

from headscarp.models.neural.bp_training import compute_jacobian, iterate_levenberg_marquardt
from headscarp.models.neural.layers import flatten_parameters, unflatten_parameters
from headscarp.models.neural.sampling import WeightedSamples
from tests.engine.models.neural.reference import compute_output_sums, make_random_layers

RNG = np.random.default_rng(0)
# There are more cells than fit in one block of the Jacobian.
INPUTS = RNG.uniform(-2, 2, (2, 1500))
SAMPLE_WEIGHTS = RNG.uniform(0.5, 1.5, 1500)
NOISE = RNG.normal(0, 0.05, 1500)
TRUE_PARAMETERS = np.array([2, -1, 1, 3, 0.5, -1, 1, -0.7, 0.2])
IS_WEIGHT = np.array([1, 1, 1, 1, 0, 0, 1, 1, 0], bool)
INITIAL_PARAMETERS = TRUE_PARAMETERS + RNG.normal(0, 0.5, 9)


def compute_outputs(parameters):
    return parameters[6:8] @ expit(parameters[:4].reshape(2, 2) @ INPUTS + parameters[4:6, None]) + parameters[8]


TARGETS = compute_outputs(TRUE_PARAMETERS) + NOISE


def iterate_parameters(damping, weight_decay):
    """Yield the parameters after each Levenberg–Marquardt step from `INITIAL_PARAMETERS`."""
    initial_network = unflatten_parameters(torch.tensor(INITIAL_PARAMETERS), make_random_layers(2, 2, 1))
    samples = WeightedSamples(*map(torch.tensor, (INPUTS, TARGETS, SAMPLE_WEIGHTS)))
    for network in iterate_levenberg_marquardt(initial_network, samples, damping, weight_decay, lambda: None):
        yield flatten_parameters(network).numpy()


def test_jacobian_matches_autograd():
    layers = make_random_layers(2, 5, 1, dtype=torch.float64)
    inputs = torch.tensor(INPUTS[:, :20])
    expected = torch.autograd.functional.jacobian(
        lambda parameters: compute_output_sums(unflatten_parameters(parameters, layers), inputs)[0],
        flatten_parameters(layers),
    )
    assert_allclose(compute_jacobian(layers, inputs)[1], expected.T, atol=1e-12)


@pytest.mark.parametrize("weight_decay", [0, 0.1])
def test_steps_converge_monotonically_to_the_minpack_solution(weight_decay):
    def compute_residuals(parameters):
        errors = SAMPLE_WEIGHTS**0.5 * (compute_outputs(parameters) - TARGETS)
        return np.r_[errors, weight_decay**0.5 * parameters[IS_WEIGHT]]

    expected = least_squares(compute_residuals, INITIAL_PARAMETERS, method="lm", xtol=1e-13, ftol=1e-13).x
    iterates = list(islice(iterate_parameters(0.01, weight_decay), 100))
    assert len(iterates) < 100
    assert_allclose(iterates[-1], expected, atol=1e-4)
    assert np.all(np.diff([np.square(compute_residuals(parameters)).sum() for parameters in iterates]) < 1e-12)


def test_damping_is_divided_by_10_after_a_successful_step():
    expected = INITIAL_PARAMETERS
    for damping, actual in zip([1000, 100, 10], iterate_parameters(1000, 0), strict=False):
        differences = [compute_outputs(expected + step) - compute_outputs(expected - step) for step in 1e-6 * np.eye(9)]
        jacobian = np.array(differences) / 2e-6
        hessian = jacobian * SAMPLE_WEIGHTS @ jacobian.T + damping * np.eye(9)
        expected = expected + np.linalg.solve(
            hessian, jacobian * SAMPLE_WEIGHTS @ (TARGETS - compute_outputs(expected))
        )
        assert_allclose(actual, expected, atol=1e-6)
