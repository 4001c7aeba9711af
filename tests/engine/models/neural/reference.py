"""Random networks for tests, and a reference forward pass that autograd can differentiate."""

from itertools import pairwise

import numpy as np
import torch

from headscarp.models.neural.layers import Layer
from headscarp.models.neural.trained_network import MinMaxScaler, TrainedNetwork


def make_random_layers(*widths, standard_deviation=1.0, dtype=torch.float32):
    """Return layers with normal parameters. `widths` is the number of inputs, followed by each layer's units."""
    rng = np.random.default_rng(0)

    def draw_tensor(*shape):
        return torch.tensor(rng.normal(0, standard_deviation, shape), dtype=dtype)

    return [
        Layer(draw_tensor(unit_count, input_count), draw_tensor(unit_count, 1))
        for input_count, unit_count in pairwise(widths)
    ]


def compute_output_sums(layers, inputs):
    """Return the weighted sums of the last of `layers`."""
    for weights, biases in layers[:-1]:
        inputs = torch.sigmoid(weights @ inputs + biases)
    return layers[-1].weights @ inputs + layers[-1].biases


def make_unscaled_network(layers, has_logistic_output):
    """Return a `TrainedNetwork` whose scaler only clips its inputs to 0..1."""
    ones = np.ones((layers[0].weights.shape[1], 1), np.float32)
    return TrainedNetwork.from_layers(MinMaxScaler(0 * ones, ones), layers, has_logistic_output)
