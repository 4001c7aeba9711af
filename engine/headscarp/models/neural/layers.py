"""Dense layers in torch, and the forward and backward passes through them, without autograd.

Every layer of a network is logistic, except the last, which is linear. Activations have the shape (units, cells). In a
batch of networks, one for each fold, every tensor has an additional leading axis of folds.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headscarp.gpu.batching import copy_to_device

LOGISTIC_GAIN = 4.0
"""The initialisation gain of a hidden layer in a deep network (Glorot and Bengio 2010).

It compensates for the logistic function's slope of ¼, so that differences between cells survive many layers.
"""
OUTPUT_GAIN = 0.1
"""The initialisation gain of the output layer, which gives every cell nearly the same output before training."""


class Layer(NamedTuple):
    """The parameters of one dense layer."""

    weights: Tensor
    """The weights, with shape (units, inputs)."""
    biases: Tensor
    """The biases, with shape (units, 1)."""

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return the units' weighted sums of `inputs`, without an activation function."""
        return (self.weights @ inputs).add_(self.biases)


Network = Sequence[Layer]


def to_float32_tensor(array: np.ndarray, device: str | torch.device) -> Tensor:
    """Copy `array` to `device` as float32.

    Training draws all random numbers with numpy and copies them like this, so that every device gets the same ones.
    """
    return copy_to_device(array, device, torch.float32)


@contextmanager
def single_threaded_inference() -> Iterator[None]:
    """Restrict torch to the calling thread and disable autograd, until the block ends.

    On matrices this small, torch's threads cost more than they save, and would make sums depend on the thread count.
    """
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(thread_count)


def create_random_layer(inputs: Tensor, unit_count: int, gain: float, rng: np.random.Generator) -> Layer:
    """Create a layer of `unit_count` units, with biases that make each unit's mean weighted sum of `inputs` zero.

    `rng` draws normal weights with a standard deviation of `gain` / √(number of inputs). All folds get the same ones.
    """
    *fold_shape, input_count, _ = inputs.shape
    values = rng.normal(0, gain / input_count**0.5, (unit_count, input_count))
    weights = to_float32_tensor(values, inputs.device).repeat(*fold_shape, 1, 1)
    return Layer(weights, -weights @ inputs.mean(-1, keepdim=True))


def run_forward_pass(network: Network, inputs: Tensor) -> list[Tensor]:
    """Return `inputs`, followed by the activations of each layer of `network`."""
    activations = [inputs]
    for layer in network[:-1]:
        activations.append(layer(activations[-1]).sigmoid_())
    return [*activations, network[-1](activations[-1])]


def run_backward_pass(network: Network, activations: Sequence[Tensor], output_deltas: Tensor) -> list[Tensor]:
    """Return the derivatives δ of some quantity with respect to the weighted sums of each layer of `network`.

    `output_deltas` is δ for the last layer, and `activations` is the result of `run_forward_pass`. For the other
    layers, δₗ = (Wₗ₊₁ᵀ δₗ₊₁) hₗ (1 − hₗ) (Rumelhart, Hinton and Williams 1986).
    """
    deltas = [output_deltas]
    for layer, hidden in zip(network[:0:-1], activations[-2:0:-1], strict=True):
        deltas.append((layer.weights.mT @ deltas[-1]).mul_(torch.addcmul(hidden, hidden, hidden, value=-1)))
    return deltas[::-1]


def collapse_softmax_outputs(network: Network) -> list[Layer]:
    """Return `network` with its two softmax outputs replaced by their difference.

    The logistic function of that difference equals the softmax probability of the second output.
    """
    return [*network[:-1], Layer(*(tensor.diff(dim=-2) for tensor in network[-1]))]


def flatten_parameters(network: Network) -> Tensor:
    """Return a new vector with all parameters of `network`: each layer's weights, followed by its biases."""
    return torch.cat([tensor.flatten() for layer in network for tensor in layer])


def unflatten_parameters(vector: Tensor, template: Network) -> list[Layer]:
    """Return layers that have the shapes of those in `template` and are views of `vector`."""
    shapes = [tensor.shape for layer in template for tensor in layer]
    tensors = list(map(Tensor.view, vector.split_with_sizes([shape.numel() for shape in shapes]), shapes))
    return list(map(Layer, tensors[::2], tensors[1::2]))
