"""Prediction for `auto` in torch. `boosting` describes the trees.

The leaf values and the curves are converted to fixed-point integers, so their sum is exact, and depends on neither the
order of addition nor the batch size.
"""

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import NamedArrays
from headscarp.gpu.batching import copy_to_device
from headscarp.models.gpu_transforms import log_odds_to_index

# The largest possible sum is scaled to this, which leaves a margin for rounding in an int32.
_MAX_FIXED_POINT_SUM = 2**30


class AutoGpuProgram:
    """The `GpuProgram` of an `auto` model with the arrays `learned`. With `by_member`, it adds each member's index."""

    def __init__(self, learned: NamedArrays, device: str, by_member: bool = False) -> None:
        self._by_member = by_member
        tests = learned["tests"]
        leaf_values = learned["leaves"].astype(float)
        curves = learned["curves"].astype(float)
        max_log_odds = sum(np.abs(table).max(axis=2).sum(axis=1).max() for table in (leaf_values, curves))
        self._resolution = max(max_log_odds, 1) / _MAX_FIXED_POINT_SUM
        self._leaf_values = copy_to_device(np.rint(leaf_values / self._resolution), device, torch.int32)
        self._curves = copy_to_device(np.rint(curves / self._resolution), device, torch.int32)

        # Each of these has shape (members, levels, trees).
        features, lows, spans = np.ascontiguousarray(tests.transpose(3, 0, 2, 1))
        self._features = copy_to_device(features, device, torch.int64)
        self._lows = copy_to_device(lows[..., None], device, torch.uint8)
        self._spans = copy_to_device(spans[..., None], device, torch.uint8)
        self.bytes_per_cell = 16 * (tests.shape[1] + curves.shape[1])

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return the index for `inputs` of shape (features, cells), and in further rows each member's if requested."""
        indices = inputs.long()
        sums = torch.stack(
            [self._sum_member(member, inputs, indices) for member in range(len(self._features))]
        ).double()
        means = sums.mean(0)
        return log_odds_to_index((torch.vstack([means, sums]) if self._by_member else means) * self._resolution)

    def _sum_member(self, member: int, inputs: Tensor, indices: Tensor) -> Tensor:
        """Return the fixed-point log-odds of `member`. `indices` is `inputs` as int64."""
        leaves = inputs.new_zeros(self._features.shape[2], inputs.shape[1])
        for features, lows, spans in zip(self._features[member], self._lows[member], self._spans[member], strict=True):
            # The subtraction wraps around, so a byte below `low` becomes larger than `span`.
            leaves = inputs.index_select(0, features).sub_(lows).le_(spans).add_(leaves, alpha=2)
        tree_sums = self._leaf_values[member].gather(1, leaves.long()).sum(0, dtype=torch.int32)
        return tree_sums + self._curves[member].gather(1, indices).sum(0, dtype=torch.int32)
