"""The two networks of the Ruijin preset for the baseline script, as an analyst would write them in torch."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap
from torch.nn.functional import cross_entropy, mse_loss
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from benchmarks.script import Predictor


@torch.no_grad()
def fit_bp(inputs: Any, labels: Any) -> Predictor:
    """Train one hidden layer of 15 units on `inputs` and `labels`, by Levenberg–Marquardt with early stopping."""
    scale_inputs, (x, y, validation_x, validation_y) = _split_samples(inputs, labels, 3000)
    network = nn.Sequential(nn.Linear(x.shape[1], 15), nn.Sigmoid(), nn.Linear(15, 1), nn.Flatten(-2))
    compute_gradients = vmap(grad(lambda weights, row: functional_call(network, weights, row[None])[0]), (None, 0))

    def load_and_evaluate(weights: Tensor) -> Tensor:
        vector_to_parameters(weights, network.parameters())
        return (network(x) - y.float()).square().sum()

    weights = best_weights = parameters_to_vector(network.parameters())
    damping = 0.01
    best_loss = torch.inf
    epochs_without_improvement = 0
    for _ in range(1000):
        squared_error = load_and_evaluate(weights)
        residuals = y.float() - network(x)
        gradients = compute_gradients(dict(network.named_parameters()), x)
        jacobian = torch.cat([gradient.flatten(1) for gradient in gradients.values()], 1)
        hessian = jacobian.T @ jacobian
        negative_gradient = jacobian.T @ residuals
        while damping < 1e10:
            candidate = weights + torch.linalg.solve(hessian + damping * torch.eye(len(weights)), negative_gradient)
            if load_and_evaluate(candidate) < squared_error:
                weights = candidate
                damping /= 10
                break
            damping *= 10
        loss = float(mse_loss(network(validation_x), validation_y.float()))
        epochs_without_improvement += 1
        if loss < best_loss:
            best_weights = weights
            best_loss = loss
            epochs_without_improvement = 0
        if epochs_without_improvement >= 6 or damping >= 1e10 or residuals.square().mean() <= 0.01:
            break
    vector_to_parameters(best_weights, network.parameters())
    return torch.no_grad()(lambda features: network(scale_inputs(features)).clamp(0, 1).numpy())


def fit_dbn(inputs: Any, labels: Any) -> Predictor:
    """Pretrain two restricted Boltzmann machines on `inputs`, then fine-tune the network on `labels` with Adam."""
    scale_inputs, (x, y, validation_x, validation_y) = _split_samples(inputs, labels, 20_000)
    first_layer = _pretrain_layer(x, 50)
    second_layer = _pretrain_layer(first_layer(x).sigmoid().detach(), 25)
    network = nn.Sequential(
        first_layer, nn.Sigmoid(), second_layer, nn.Sigmoid(), nn.Linear(25, 10), nn.Sigmoid(), nn.Linear(10, 2)
    )
    optimizer = torch.optim.Adam(network.parameters(), 0.01, (0.9, 0.99))
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, 400)
    best_network = network
    best_loss = torch.inf
    for step in range(1, 401):
        batch = torch.randint(len(y), (64,))
        optimizer.zero_grad()
        torch.autograd.backward(cross_entropy(network(x[batch]), y[batch].long()))
        optimizer.step()
        scheduler.step()
        if step % 20 == 0:
            loss = float(cross_entropy(network(validation_x).detach(), validation_y.long()))
            if loss < best_loss:
                best_network = deepcopy(network)
                best_loss = loss
    return torch.no_grad()(lambda features: best_network(scale_inputs(features)).softmax(1)[:, 1].numpy())


def _split_samples(inputs: Any, labels: Any, max_sample_count: int) -> tuple[Callable[[Any], Tensor], list[Tensor]]:
    """Return a min-max scaling function, and the scaled inputs and labels of an 80/20 training and validation split."""
    torch.manual_seed(0)
    indices = torch.randperm(len(labels))[:max_sample_count]
    x = torch.from_numpy(inputs)[indices]
    y = torch.from_numpy(labels)[indices]
    minimum = x.amin(0)
    value_range = (x.amax(0) - minimum).clamp(min=1e-9)

    def scale_inputs(values: Any) -> Tensor:
        return ((torch.as_tensor(values) - minimum) / value_range).clamp(0, 1)

    split = len(y) * 4 // 5
    return scale_inputs, [scale_inputs(x[:split]), y[:split], scale_inputs(x[split:]), y[split:]]


@torch.no_grad()
def _pretrain_layer(inputs: Tensor, unit_count: int) -> nn.Linear:
    """Train a restricted Boltzmann machine by one-step contrastive divergence with momentum."""
    layer = nn.Linear(inputs.shape[1], unit_count)
    visible_biases = inputs.mean(0).logit(0.01)
    layer.weight.normal_(0, 4 / inputs.shape[1] ** 0.5)
    layer.bias.copy_(-layer.weight @ inputs.mean(0))
    parameters = layer.weight, layer.bias, visible_biases
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    for step in range(400):
        visible = inputs[torch.randint(len(inputs), (32,))]
        hidden = layer(visible).sigmoid()
        reconstructed_visible = (hidden.bernoulli() @ layer.weight + visible_biases).sigmoid()
        reconstructed_hidden = layer(reconstructed_visible).sigmoid()
        gradients = (
            hidden.T @ visible - reconstructed_hidden.T @ reconstructed_visible,
            (hidden - reconstructed_hidden).sum(0),
            (visible - reconstructed_visible).sum(0),
        )
        momentum = 0.5 if step < 100 else 0.9
        for parameter, velocity, gradient in zip(parameters, velocities, gradients, strict=True):
            parameter += velocity.mul_(momentum).add_(gradient, alpha=0.03 / 32)
    return layer
