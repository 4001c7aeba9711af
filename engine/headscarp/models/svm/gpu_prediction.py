"""SVM prediction in torch. The kernel is one matrix product, because -γ |x - v|² = 2γ x·v - γ |x|² - γ |v|²."""

import torch
from torch import Tensor

from headscarp.arrays import NamedArrays
from headscarp.encoding.columns import Encoding
from headscarp.gpu.batching import copy_to_device
from headscarp.models.gpu_transforms import GpuColumnEncoder, log_odds_to_index


class RbfKernel:
    """The RBF kernel with parameter `gamma`, between any cells and `vectors`, which has shape (columns, vectors).

    The tensors must be float64, because the three terms of the exponent nearly cancel, and a rare class can have a
    frequency ratio in the hundreds.
    """

    def __init__(self, vectors: Tensor, gamma: float) -> None:
        squared_norms = vectors.square().sum(0, keepdim=True)
        self._coefficients = gamma * torch.cat([2 * vectors, -torch.ones_like(squared_norms), -squared_norms])

    def __call__(self, columns: Tensor) -> Tensor:
        """Return the kernel matrix, with shape (cells, vectors), for `columns` of shape (columns, cells)."""
        squared_norms = columns.square().sum(0, keepdim=True)
        return (torch.cat([columns, squared_norms, torch.ones_like(squared_norms)]).T @ self._coefficients).exp_()


class SvmGpuProgram:
    """The `GpuProgram` of an SVM with the arrays `learned`, `encoding` and the kernel parameter `gamma`."""

    def __init__(self, learned: NamedArrays, encoding: Encoding, gamma: float, device: str) -> None:
        self._encoder = GpuColumnEncoder(encoding, device)
        self._kernel = RbfKernel(self._encoder(copy_to_device(learned["vectors"], device)), gamma)
        self._means = copy_to_device(learned["means"][:, None], device)
        self._deviations = copy_to_device(learned["deviations"][:, None], device)
        # The sigmoid's slope and offset are folded into the weights and the intercept.
        slope, offset = learned["sigmoid"]
        self._weights = copy_to_device(slope * learned["weights"], device, torch.float64)
        self._intercept = float(slope * learned["intercept"][0] + offset)
        self.bytes_per_cell = 8 * (len(learned["weights"]) + 4 * self._encoder.column_count)

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return the index of each cell of `inputs`, which has shape (factors, cells)."""
        standardized = ((inputs - self._means) / self._deviations).float()
        return log_odds_to_index(self._kernel(self._encoder(standardized)) @ self._weights + self._intercept)
