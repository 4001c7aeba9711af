"""Tests of the restricted Boltzmann machines and of pre-training."""

from itertools import repeat

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit

from headscarp.models.neural.dbn import LrcDbnSettings
from headscarp.models.neural.layers import Layer
from headscarp.models.neural.rbm import Rbm, pretrain_layers
from headscarp.progress import SILENT


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_updates_match_a_cell_by_cell_reference(dropout):
    rng = np.random.default_rng(0)
    weights, hidden_biases, visible_biases = (rng.normal(size=shape) for shape in [(4, 3), 4, 3])
    hidden_layer = Layer(torch.tensor(weights)[None], torch.tensor(hidden_biases)[None, :, None])
    rbm = Rbm(hidden_layer, torch.tensor(visible_biases)[None, :, None], dropout)
    velocities = [0, 0, 0]
    for momentum in (0.5, 0.5, 0.9):
        batch = rng.random((6, 3))
        batch_noise = rng.random((6, 4))
        rbm.update_parameters(torch.tensor(batch.T)[None], torch.tensor(batch_noise.T), 0.7, momentum)

        velocities = [momentum * velocity for velocity in velocities]
        for visible, noise in zip(batch, batch_noise, strict=True):
            is_retained = noise < 1 - dropout
            hidden = expit(weights @ visible + hidden_biases) * is_retained
            reconstruction = expit((noise < (1 - dropout) * hidden) @ weights + visible_biases)
            reconstructed_hidden = expit(weights @ reconstruction + hidden_biases) * is_retained
            gradients = (
                np.outer(hidden, visible) - np.outer(reconstructed_hidden, reconstruction),
                hidden - reconstructed_hidden,
                visible - reconstruction,
            )
            velocities = [
                velocity + 0.7 * gradient / 6 for velocity, gradient in zip(velocities, gradients, strict=True)
            ]
        weights, hidden_biases, visible_biases = map(np.add, (weights, hidden_biases, visible_biases), velocities)

    assert_allclose(rbm.hidden_layer.weights.squeeze(), weights, atol=1e-12)
    assert_allclose(rbm.hidden_layer.biases.squeeze(), hidden_biases, atol=1e-12)
    assert_allclose(rbm.visible_biases.squeeze(), visible_biases, atol=1e-12)


def test_pretraining_reduces_the_reconstruction_error_of_each_layer():
    patterns = torch.eye(4).repeat_interleave(3, 0).repeat(1, 8)[None]
    settings = LrcDbnSettings(layers=(20, 10), learning_rate=0.1, pretraining_iterations=200)
    _, errors = pretrain_layers(repeat(patterns), settings, np.random.default_rng(0), SILENT)
    first_errors, second_errors = ([error for layer, _, (error,) in errors if layer == depth] for depth in (1, 2))
    # Predicting only the means would give an error equal to the variance, ¼ × ¾.
    assert first_errors[-1] < 0.05 * 3 / 16 < first_errors[0]
    assert second_errors[-1] < second_errors[0] / 2


def test_momentum_switches_after_the_configured_fraction_of_each_layers_iterations(monkeypatch):
    momenta = []
    monkeypatch.setattr(Rbm, "update_parameters", lambda self, visible, noise, rate, momentum: momenta.append(momentum))
    settings = LrcDbnSettings(layers=(2, 2), pretraining_iterations=8)
    pretrain_layers(repeat(torch.zeros(1, 3, 32)), settings, np.random.default_rng(0), SILENT)
    assert momenta == 2 * ([0.5] * 2 + [0.9] * 6)
