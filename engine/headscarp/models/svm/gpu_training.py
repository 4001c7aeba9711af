"""SVM training in torch, by the alternating direction method of multipliers, or ADMM (Boyd et al. 2011).

libsvm updates two weights in each of thousands of steps, which would leave a GPU idle. The equivalent problem here is
to minimise ½ wᵀKw − yᵀw, subject to Σw = 0 and to each weight lying between 0 and its cell's penalty times its label.

Each ADMM step updates every weight. It solves the problem without the bounds, plus a quadratic term of strength ρ that
pulls towards the previous weights, with one product by (K + ρI)⁻¹. Then it clips the weights to their bounds. The
inverse is only float32, but it is applied only to the change since the last exact gradient, so its error vanishes as
the solver converges.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Floats, Inputs, Mask
from headscarp.encoding.columns import Encoding
from headscarp.gpu.batching import BATCH_BYTES, AdaptiveBatcher, copy_to_device
from headscarp.gpu.fallback import GpuVerificationError
from headscarp.models.gpu_transforms import GpuColumnEncoder
from headscarp.models.svm.cpu_prediction import RbfKernelSum
from headscarp.models.svm.gpu_prediction import RbfKernel

_STOPPING_TOLERANCE = 1e-3
"""libsvm's stopping criterion: the largest allowed gap between the intercepts that any two cells require."""
_VERIFICATION_TOLERANCE = 1e-2
_STEPS_PER_ROUND = 25
"""The number of ADMM steps between two computations of the exact gradient."""
_MAX_ROUNDS = 200
_OVER_RELAXATION = 1.7


def fit_svm_admm(
    encoding: Encoding,
    inputs: Inputs,
    labels: Mask,
    penalties: Floats,
    gamma: float,
    device: str,
    check_cancelled: Callable[[], None],
) -> dict[str, np.ndarray]:
    """Train an SVM on `device`, and return its support `vectors`, their signed `weights` and its `intercept`.

    `inputs` has shape (factors, cells), `penalties` is each cell's C, and `gamma` is the kernel's parameter.
    `check_cancelled` is called before each round. The device must hold three float32 matrices of cells × cells.

    Raises `GpuVerificationError` if the solver does not converge, or if the weights fail the optimality conditions when
    the CPU's kernel evaluates them.
    """
    bounds = np.where(labels, penalties, -penalties)
    columns = GpuColumnEncoder(encoding, device)(copy_to_device(inputs, device))
    weights, intercept = _solve_dual(columns, copy_to_device(bounds, device), gamma, check_cancelled)
    is_support_vector = weights != 0
    parameters = {
        "vectors": inputs[:, is_support_vector],
        "weights": weights[is_support_vector],
        "intercept": np.array([intercept]),
    }

    kernel_sums = RbfKernelSum(encoding, parameters["vectors"], parameters["weights"], gamma).evaluate_inputs(inputs)
    residuals = np.sign(bounds) - kernel_sums
    min_intercept, max_intercept, imbalance = _measure_optimality(*map(torch.tensor, (weights, bounds, residuals)))
    if not max(min_intercept - intercept, intercept - max_intercept, imbalance) <= _VERIFICATION_TOLERANCE:
        raise GpuVerificationError("the CPU found that its machine was not the best")
    return parameters


def _solve_dual(
    columns: Tensor, bounds: Tensor, gamma: float, check_cancelled: Callable[[], None]
) -> tuple[Floats, float]:
    """Return the weights and the intercept. Each weight lies between 0 and its entry in `bounds`, which is signed."""
    cell_count = len(bounds)
    kernel = RbfKernel(columns, gamma)
    batcher = AdaptiveBatcher(BATCH_BYTES // (12 * cell_count))
    # This ρ needed the fewest steps, for values of C from 0.01 to 1,000.
    rho = float(bounds.abs().mean()) ** -0.5
    # One name holds K and then its inverse, so that K is freed as early as possible.
    inverse = torch.cat(list(batcher.map_batches(lambda batch: kernel(columns[:, batch]).float(), cell_count)))
    inverse.diagonal().add_(rho)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(inverse))
    # Subtracting a multiple of this vector from an unconstrained solution enforces Σw = 0.
    correction = inverse.sum(1).double()
    correction /= correction.sum()

    lower_bounds, upper_bounds = bounds.clamp(max=0), bounds.clamp(min=0)
    weights = torch.zeros_like(bounds)
    scaled_dual = torch.zeros_like(bounds)
    residuals = bounds.sign()

    def compute_kernel_sums(batch: slice) -> Tensor:
        return kernel(columns[:, batch]) @ weights

    for _ in range(_MAX_ROUNDS):
        check_cancelled()
        start_weights = weights
        descent = residuals - (residuals - rho * scaled_dual).mean()
        for _ in range(_STEPS_PER_ROUND):
            right_hand_side = torch.add(descent, weights - scaled_dual - start_weights, alpha=rho)
            unbounded = start_weights + inverse @ right_hand_side.float()
            scaled_dual += weights.lerp(unbounded - correction * unbounded.sum(), _OVER_RELAXATION)
            weights = scaled_dual.clamp(lower_bounds, upper_bounds)
            scaled_dual -= weights
        residuals = bounds.sign() - torch.cat(list(batcher.map_batches(compute_kernel_sums, cell_count)))
        min_intercept, max_intercept, imbalance = _measure_optimality(weights, bounds, residuals)
        if max(min_intercept - max_intercept, imbalance) < _STOPPING_TOLERANCE:
            return weights.cpu().numpy(), (min_intercept + max_intercept) / 2
    raise GpuVerificationError("its solver did not settle")


def _measure_optimality(weights: Tensor, bounds: Tensor, residuals: Tensor) -> list[float]:
    """Return the lowest intercept at which no weight would rise, the highest at which none would fall, and |Σw|.

    `residuals` is y − Kw. At the optimum, the first value is at most the second, and the third is 0.
    """
    min_intercept = torch.where(weights < bounds.clamp(min=0), residuals, -torch.inf).max()
    max_intercept = torch.where(weights > bounds.clamp(max=0), residuals, torch.inf).min()
    return torch.stack([min_intercept, max_intercept, weights.sum().abs()]).tolist()
