"""Attribution by integrated gradients (Sundararajan, Taly and Yan 2017; Zhidan, section 5.2.3).

With the baseline 0, the term of column i is xᵢ ∫₀¹ ∂f(αx)/∂xᵢ dα, and the terms sum to f(x) − f(0).
"""

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Floats
from headscarp.models.neural.layers import (
    Network,
    run_backward_pass,
    run_forward_pass,
    single_threaded_inference,
    to_float32_tensor,
)
from headscarp.models.neural.trained_network import TrainedNetwork

_QUADRATURE_POINT_COUNT = 50
_CELLS_PER_BATCH = 32


@single_threaded_inference()
def compute_integrated_gradients(network: TrainedNetwork, columns: Floats) -> tuple[Floats, float]:
    """Return the terms of `network` for the unscaled `columns`, both with shape (columns, cells), and f(0).

    The baseline is 0 after scaling, which is each column's training minimum. This always runs on the CPU, because
    explanations need few cells.
    """
    layers = network.to_layers("cpu")
    inputs = to_float32_tensor(network.scaler(columns), "cpu")
    # Gauss–Legendre quadrature is far more accurate than the same number of evenly spaced steps.
    nodes, node_weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINT_COUNT)
    alphas = to_float32_tensor((nodes + 1) / 2, "cpu")
    weights = to_float32_tensor(node_weights / 2, "cpu")
    baseline = network.apply_output_activation(run_forward_pass(layers, inputs.new_zeros(len(inputs), 1))[-1])

    all_terms = []
    for batch in torch.split(inputs, _CELLS_PER_BATCH, 1):
        gradients = _compute_input_gradients(network, layers, (batch[..., None] * alphas).flatten(1))
        terms = batch * (gradients.view(*batch.shape, _QUADRATURE_POINT_COUNT) @ weights)
        # The quadrature error exceeds rounding only for a very steep network. It is distributed over the terms in
        # proportion to their magnitudes.
        remainder = network.apply_output_activation(run_forward_pass(layers, batch)[-1]) - baseline - terms.sum(0)
        all_terms.append(terms + remainder * torch.nn.functional.normalize(terms.abs(), p=1, dim=0, eps=1e-30))
    return torch.cat(all_terms, 1).numpy(), float(baseline)


def _compute_input_gradients(network: TrainedNetwork, layers: Network, inputs: Tensor) -> Tensor:
    activations = run_forward_pass(layers, inputs)
    outputs = network.apply_output_activation(activations[-1])
    output_deltas = outputs * (1 - outputs) if network.has_logistic_output else torch.ones_like(outputs)
    return layers[0].weights.T @ run_backward_pass(layers, activations, output_deltas)[0]
