"""Restricted Boltzmann machines (RBMs), and greedy pre-training of a stack of them (Hinton, Osindero and Teh 2006).

An RBM learns by contrastive divergence (Hinton 2002; Zhidan, equations 4 and 5). For data v, the hidden units are on
with probability h = σ(W v + b). States s drawn with that probability give the reconstruction v′ = σ(Wᵀ s + a), which in
turn gives h′. The update is ΔW = ε ⟨h vᵀ − h′ v′ᵀ⟩ + ρ ΔW, with the learning rate ε and the momentum ρ, and likewise
for the biases.
"""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor

from headscarp.models.neural.layers import LOGISTIC_GAIN, Layer, create_random_layer, to_float32_tensor
from headscarp.models.neural.settings import BeliefSettings
from headscarp.progress import Progress

_MAX_CACHED_CELLS = 2**14
_EVALUATION_CELL_COUNT = 512
_EVALUATIONS_PER_LAYER = 10

ReconstructionErrors = list[tuple[int, int, list[float]]]
"""For each evaluation: the layer, counted from 1, the iteration, and each fold's reconstruction error."""


class Rbm:
    """A batch of RBMs, one for each fold. Visible data has shape (folds, visible units, cells).

    `dropout` is the probability that a hidden unit is omitted for a cell during an update.
    """

    def __init__(self, hidden_layer: Layer, visible_biases: Tensor, dropout: float) -> None:
        self.hidden_layer = hidden_layer
        self.visible_biases = visible_biases
        self.dropout = dropout
        self._velocities = [torch.zeros_like(parameter) for parameter in (*hidden_layer, visible_biases)]

    @classmethod
    def from_data(cls, visible: Tensor, unit_count: int, dropout: float, rng: np.random.Generator) -> "Rbm":
        """Create an untrained RBM with `unit_count` hidden units, `dropout`, and weights drawn by `rng`.

        Its visible biases reproduce the means of the data `visible` (Hinton 2012, section 8).
        """
        means = visible.mean(-1, keepdim=True)
        return cls(create_random_layer(visible, unit_count, LOGISTIC_GAIN, rng), means.logit(0.01), dropout)

    def update_parameters(self, visible: Tensor, noise: Tensor, learning_rate: float, momentum: float) -> None:
        """Take one contrastive divergence step on the batch `visible`, with `learning_rate` and `momentum`.

        `noise` is uniform on 0..1, with shape (hidden units, cells).
        """
        retention = 1 - self.dropout
        # One random number decides both whether a unit is retained, if it is below `retention`, and whether the unit is
        # on, if it is below `retention` times the unit's probability.
        dropout_mask = (noise < retention).float()
        hidden = self.hidden_layer(visible).sigmoid_().mul_(dropout_mask)
        hidden_states = torch.sub(hidden, noise / retention).sign_().relu_()
        reconstruction = self._reconstruct_visible(hidden_states)
        reconstructed_hidden = self.hidden_layer(reconstruction).sigmoid_().mul_(dropout_mask)

        weight_velocity, hidden_bias_velocity, visible_bias_velocity = self._velocities
        step_size = learning_rate / visible.shape[-1]
        weight_velocity.baddbmm_(hidden, visible.mT, beta=momentum, alpha=step_size)
        weight_velocity.baddbmm_(reconstructed_hidden, reconstruction.mT, alpha=-step_size)
        hidden_bias_velocity.mul_(momentum).add_(
            hidden.sub_(reconstructed_hidden).sum(-1, keepdim=True), alpha=step_size
        )
        visible_bias_velocity.mul_(momentum).add_((visible - reconstruction).sum(-1, keepdim=True), alpha=step_size)
        for parameter, velocity in zip((*self.hidden_layer, self.visible_biases), self._velocities, strict=True):
            parameter += velocity

    def compute_reconstruction_error(self, visible: Tensor) -> Tensor:
        """Return each fold's mean squared error in reconstructing `visible` from the hidden units' expected states."""
        expected_states = self.hidden_layer(visible).sigmoid_().mul_(1 - self.dropout)
        return (self._reconstruct_visible(expected_states) - visible).square_().mean((-2, -1))

    def _reconstruct_visible(self, hidden_states: Tensor) -> Tensor:
        return torch.baddbmm(self.visible_biases, self.hidden_layer.weights.mT, hidden_states).sigmoid_()


def pretrain_layers(
    batches: Iterator[Tensor], settings: BeliefSettings, rng: np.random.Generator, progress: Progress
) -> tuple[list[Layer], ReconstructionErrors]:
    """Train the RBMs of `settings` in order, each on the hidden probabilities of the one below.

    At most 16,384 cells for each fold are taken from `batches`, and training cycles through them. `rng` draws the
    weights and the hidden states. Returns each RBM's hidden layer, and the reconstruction errors during training.
    """
    batch_size = settings.pretraining_batch
    iteration_count = settings.pretraining_iterations
    evaluation_batch_count = _EVALUATION_CELL_COUNT // batch_size
    cached_batch_count = int(np.clip(iteration_count, evaluation_batch_count, _MAX_CACHED_CELLS // batch_size))
    cached_batches = list(islice(batches, cached_batch_count))
    evaluation_iterations = np.linspace(0, iteration_count, _EVALUATIONS_PER_LAYER + 1).round().tolist()

    layers: list[Layer] = []
    errors: ReconstructionErrors = []
    for depth, unit_count in enumerate(settings.layers, 1):
        if layers:
            cached_batches = [layers[-1](visible).sigmoid_() for visible in cached_batches]
        evaluation_data = torch.cat(cached_batches[:evaluation_batch_count], -1)
        rbm = Rbm.from_data(evaluation_data, unit_count, settings.dropout, rng)
        errors.append((depth, 0, rbm.compute_reconstruction_error(evaluation_data).tolist()))
        layer_progress = progress.begin_step(depth - 1, len(settings.layers))
        iterations = layer_progress.track_items(range(1, iteration_count + 1), iteration_count)
        for iteration, visible in zip(iterations, cycle(cached_batches)):
            is_before_switch = iteration <= settings.momentum_switch * iteration_count
            momentum = settings.momentum if is_before_switch else settings.final_momentum
            noise = to_float32_tensor(rng.random((unit_count, batch_size), np.float32), visible.device)
            rbm.update_parameters(visible, noise, settings.learning_rate, momentum)
            if iteration in evaluation_iterations:
                errors.append((depth, iteration, rbm.compute_reconstruction_error(evaluation_data).tolist()))
        layers.append(rbm.hidden_layer)
    return layers, errors
