"""Training of the `bp` network by Levenberg–Marquardt (Marquardt 1963; Hagan and Menhaj 1994; Ruijin, section 4.2.3).

The objective is Σ w (y − f(x))² + λ ‖W‖², where w is a cell's weight, λ is the weight decay, and W is the network's
weights without its biases. With J the Jacobian of f with respect to the parameters θ, a step solves
(Jᵀ w J + λ + μ) Δθ = Jᵀ w (y − f) − λ W. The damping μ is multiplied by 10 until a step lowers the objective, and is
then divided by 10.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from headscarp.limits import check_limit
from headscarp.models.neural.layers import (
    OUTPUT_GAIN,
    Layer,
    Network,
    create_random_layer,
    flatten_parameters,
    run_backward_pass,
    run_forward_pass,
    unflatten_parameters,
)
from headscarp.models.neural.monitor import TrainingMonitor
from headscarp.models.neural.sampling import WeightedSamples
from headscarp.models.neural.settings import PerceptronSettings
from headscarp.progress import Progress

_MIN_DAMPING, _MAX_DAMPING = 1e-10, 1e10
_MAX_PARAMETER_COUNT = 4000
_CELLS_PER_BLOCK = 1024
# The hidden units start nearly linear, so that early stopping leaves a smooth function.
_HIDDEN_GAIN = 1.0


def train_perceptron(monitor: TrainingMonitor, settings: PerceptronSettings, seed: int, progress: Progress) -> None:
    """Train a network with one hidden layer on the samples of `monitor`, which records every iteration.

    The initial weights come from `seed`. Training stops at the iteration limit, patience or error goal in `settings`.
    It holds a few matrices of parameters × parameters, and raises `LimitError` if there are over 4,000 parameters.
    """
    rng = np.random.default_rng(seed)
    samples = monitor.training_samples
    hidden_layer = create_random_layer(samples.inputs, settings.hidden_units, _HIDDEN_GAIN, rng)
    output_layer = create_random_layer(hidden_layer(samples.inputs).sigmoid_(), 1, OUTPUT_GAIN, rng)
    output_layer.biases.add_(0.5)
    initial_network = [hidden_layer, output_layer]
    remedy = "Use fewer hidden units, frequency ratios or fewer factors."
    check_limit(len(flatten_parameters(initial_network)), _MAX_PARAMETER_COUNT, "weights in the network", remedy)
    monitor.record_iteration(0, initial_network)

    iteration = 0
    networks = iterate_levenberg_marquardt(
        initial_network,
        samples,
        settings.damping,
        settings.weight_decay,
        check_cancelled=lambda: progress.report(iteration / settings.iterations),
    )
    for iteration, network in zip(range(1, settings.iterations + 1), networks, strict=False):
        monitor.record_iteration(iteration, network)
        has_stalled = iteration - monitor.best_iteration >= settings.patience
        if has_stalled or monitor.evaluate_network(network, samples)[0] <= settings.error_goal:
            break
    progress.report(1)


def iterate_levenberg_marquardt(
    network: Network, samples: WeightedSamples, damping: float, weight_decay: float, check_cancelled: Callable[[], None]
) -> Iterator[Network]:
    """Yield the network after each step from `network`, until no step lowers the objective on `samples`.

    `damping` is the initial μ, and `weight_decay` is λ. `check_cancelled` is called several times in each step.
    """
    decays = flatten_parameters(
        [Layer(torch.full_like(layer.weights, weight_decay), torch.zeros_like(layer.biases)) for layer in network]
    )

    def compute_objective(parameters: Tensor) -> float:
        residuals = samples.labels - run_forward_pass(unflatten_parameters(parameters, network), samples.inputs)[-1][0]
        return float(samples.weights.double() @ residuals.double().square() + decays @ parameters.square())

    parameters = flatten_parameters(network)
    objective = compute_objective(parameters)
    while True:
        hessian, descent = _build_normal_equations(unflatten_parameters(parameters, network), samples, check_cancelled)
        descent -= decays * parameters
        while True:
            check_cancelled()
            cholesky_factor, error_code = torch.linalg.cholesky_ex(hessian + torch.diag(decays + damping))
            candidate = parameters + torch.cholesky_solve(descent[:, None], cholesky_factor)[:, 0]
            if not error_code and (candidate_objective := compute_objective(candidate)) < objective:
                break
            damping *= 10
            if damping > _MAX_DAMPING:
                return
        parameters, objective = candidate, candidate_objective
        damping = max(damping / 10, _MIN_DAMPING)
        yield unflatten_parameters(parameters, network)


def compute_jacobian(network: Network, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Return the outputs of `network` for `inputs` of shape (columns, cells), and their derivatives.

    The derivatives have shape (parameters, cells), with the parameters in the order of `flatten_parameters`.
    """
    activations = run_forward_pass(network, inputs)
    deltas = run_backward_pass(network, activations, torch.ones_like(activations[-1]))
    derivatives = []
    for delta, layer_inputs in zip(deltas, activations, strict=False):
        derivatives += [(delta[:, None] * layer_inputs).flatten(0, 1), delta]
    return activations[-1][0], torch.cat(derivatives)


def _build_normal_equations(
    network: Network, samples: WeightedSamples, check_cancelled: Callable[[], None]
) -> tuple[Tensor, Tensor]:
    """Return Jᵀ w J and Jᵀ w (y − f). They are summed over blocks of cells, so the whole of J is never in memory."""
    descent = torch.zeros_like(flatten_parameters(network))
    hessian = torch.diag(descent)
    blocks = zip(*(torch.split(tensor, _CELLS_PER_BLOCK, -1) for tensor in samples), strict=True)
    for inputs, labels, weights in blocks:
        check_cancelled()
        outputs, jacobian = compute_jacobian(network, inputs)
        root_weights = weights.sqrt()
        jacobian *= root_weights
        hessian.addmm_(jacobian, jacobian.T)
        descent.addmv_(jacobian, root_weights * (labels - outputs))
    return hessian, descent
