"""Training of deep belief networks, with all folds in one batch: pre-training, adding a head, and fine-tuning.

Fine-tuning back-propagates the softmax's cross-entropy (Zhidan, equations 6 and 7), with the Adam optimiser (Kingma and
Ba 2015).
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from headscarp.models.neural.layers import (
    LOGISTIC_GAIN,
    OUTPUT_GAIN,
    Layer,
    Network,
    collapse_softmax_outputs,
    create_random_layer,
    flatten_parameters,
    run_backward_pass,
    run_forward_pass,
    unflatten_parameters,
)
from headscarp.models.neural.monitor import TrainingMonitor
from headscarp.models.neural.rbm import pretrain_layers
from headscarp.models.neural.sampling import generate_minibatches
from headscarp.models.neural.settings import BeliefSettings
from headscarp.progress import Progress
from headscarp.tables import Table

_ADAM_BETA_1, _ADAM_BETA_2, _ADAM_EPSILON = 0.9, 0.99, 1e-8
# The biases of the head are initialised to centre its units on this many cells.
_CENTERING_CELL_COUNT = 512
_MIN_EVALUATION_INTERVAL = 20
_MAX_EVALUATION_COUNT = 99


def train_belief_networks(
    monitors: Sequence[TrainingMonitor], settings: BeliefSettings, seed: int, progress: Progress
) -> list[Table]:
    """Train a network with `settings` and `seed` for each of `monitors`, which record the fine-tuning at intervals.

    Returns each fold's table of reconstruction errors during pre-training.
    """
    rng = np.random.default_rng(seed)
    folds = [monitor.training_samples for monitor in monitors]
    pretraining_batches = generate_minibatches(folds, settings.pretraining_batch, rng)
    network, errors = pretrain_layers(pretraining_batches, settings, rng, progress.begin_stage(0, 0.5, "Pre-training"))

    centering_batch = next(generate_minibatches(folds, _CENTERING_CELL_COUNT, rng))
    head_hidden_layers = [(settings.head_units, LOGISTIC_GAIN)] if settings.head_units else []
    for unit_count, gain in [*head_hidden_layers, (2, OUTPUT_GAIN)]:
        layer_inputs = run_forward_pass(network, centering_batch)[-1].sigmoid_()
        network.append(create_random_layer(layer_inputs, unit_count, gain, rng))
    _record_folds(monitors, 0, network)

    iteration_count = settings.iterations
    interval = max(_MIN_EVALUATION_INTERVAL, math.ceil(iteration_count / _MAX_EVALUATION_COUNT))
    batches = generate_minibatches(folds, settings.batch, rng)
    steps = fine_tune_network(network, batches, iteration_count, settings.fine_tuning_rate)
    fine_tuning_progress = progress.begin_stage(0.5, 1, "Fine-tuning")
    for iteration, tuned_network in enumerate(fine_tuning_progress.track_items(steps, iteration_count), 1):
        if iteration % interval == 0 or iteration == iteration_count:
            _record_folds(monitors, iteration, tuned_network)

    return [
        Table.from_rows(
            "reconstruction",
            "Reconstruction error in pre-training",
            ["layer", "iteration", "error"],
            ((layer, iteration, fold_errors[fold]) for layer, iteration, fold_errors in errors),
        )
        for fold in range(len(monitors))
    ]


def fine_tune_network(
    network: Network, batches: Iterator[Tensor], iteration_count: int, learning_rate: float
) -> Iterator[Network]:
    """Take `iteration_count` Adam steps on `batches`, with a rate that decays linearly from `learning_rate` to zero.

    `network` is not changed. After each step, this yields one and the same copy of it, which is updated in place. In
    each batch, the first half of the cells have the first softmax output as their class, and the rest have the second.
    """
    parameters = flatten_parameters(network)
    gradient, first_moment, second_moment = (torch.zeros_like(parameters) for _ in range(3))
    network = unflatten_parameters(parameters, network)
    layer_gradients = unflatten_parameters(gradient, network)
    for step, inputs in zip(range(1, iteration_count + 1), batches, strict=False):
        _compute_gradients(network, inputs, layer_gradients)
        first_moment.lerp_(gradient, 1 - _ADAM_BETA_1)
        second_moment.lerp_(gradient.square_(), 1 - _ADAM_BETA_2)
        denominator = second_moment.div(1 - _ADAM_BETA_2**step).sqrt_().add_(_ADAM_EPSILON)
        step_size = learning_rate * (1 - (step - 1) / iteration_count) / (1 - _ADAM_BETA_1**step)
        parameters.addcdiv_(first_moment, denominator, value=-step_size)
        yield network


def _compute_gradients(network: Network, inputs: Tensor, layer_gradients: list[Layer]) -> None:
    """Write the gradient of the mean cross-entropy of the batch `inputs` to `layer_gradients`."""
    batch_size = inputs.shape[-1]
    activations = run_forward_pass(network, inputs)
    errors = activations[-1].softmax(-2)
    errors[..., 0, : batch_size // 2] -= 1
    errors[..., 1, batch_size // 2 :] -= 1
    deltas = run_backward_pass(network, activations, errors.div_(batch_size))
    for gradient, delta, layer_inputs in zip(layer_gradients, deltas, activations, strict=False):
        torch.matmul(delta, layer_inputs.mT, out=gradient.weights)
        torch.sum(delta, -1, keepdim=True, out=gradient.biases)


def _record_folds(monitors: Sequence[TrainingMonitor], iteration: int, batched_network: Network) -> None:
    """Give each monitor its own fold's network, with the softmax converted to one logistic output."""
    layers = collapse_softmax_outputs(batched_network)
    for fold, monitor in enumerate(monitors):
        monitor.record_iteration(iteration, [Layer(layer.weights[fold], layer.biases[fold]) for layer in layers])
