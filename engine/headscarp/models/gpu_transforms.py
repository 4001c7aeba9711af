"""Torch versions of the steps before and after a model: `Encoding.columns` and `scaling.index_of`.

Expanding the columns on the device means that only one byte per factor and cell is transferred. Computing the index
there matters because that step alone would take the CPU longer than the whole model takes on a GPU.
"""

import numpy as np
import torch
from torch import Tensor

from headscarp.encoding.columns import Encoding
from headscarp.gpu.batching import copy_to_device
from headscarp.models.scaling import TAIL_LOG_ODDS_THRESHOLD


class GpuColumnEncoder:
    """Computes `encoding.columns` on `device`."""

    def __init__(self, encoding: Encoding, device: str) -> None:
        factor_indices = encoding.column_factor_indices
        self.column_count = len(factor_indices)
        class_codes = np.arange(self.column_count) - encoding.first_column_indices[factor_indices]
        self._ratios = None if encoding.ratios is None else copy_to_device(encoding.ratios, device, torch.float64)
        self._factor_indices = copy_to_device(factor_indices, device)
        self._is_one_hot = copy_to_device(encoding.sizes[factor_indices, None] > 0, device)
        self._class_codes = copy_to_device(class_codes[:, None], device)

    def __call__(self, inputs: Tensor) -> Tensor:
        """Expand `inputs` of shape (factors, cells) into a float64 tensor of shape (columns, cells).

        In float64, neither the batch's shape nor TF32 changes a matrix product by an amount that float32 can represent.
        """
        if self._ratios is not None:
            return self._ratios.gather(1, inputs.long())
        values = inputs.index_select(0, self._factor_indices).double()
        return torch.where(self._is_one_hot, (values == self._class_codes).double(), values)


def log_odds_to_index(log_odds: Tensor) -> Tensor:
    """Convert `log_odds` to a float32 index from 0 to 1, by the same formula as `scaling.index_of`."""
    magnitude = log_odds.abs()
    tail = (magnitude - TAIL_LOG_ODDS_THRESHOLD).clamp_(min=0).log1p_()
    compressed = magnitude.clamp(max=TAIL_LOG_ODDS_THRESHOLD) + tail
    return torch.copysign(compressed, log_odds).sigmoid_().float()
