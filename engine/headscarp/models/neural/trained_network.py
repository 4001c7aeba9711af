"""A trained network and the scaling of its inputs, as numpy arrays that can be saved."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Floats, NamedArrays
from headscarp.gpu.batching import copy_to_device
from headscarp.models.neural.layers import Layer, Network


class MinMaxScaler(NamedTuple):
    """Scales each column to 0..1 by its range in the training cells. Both fields have shape (columns, 1)."""

    low: Floats
    high: Floats

    @classmethod
    def from_columns(cls, columns: Floats) -> "MinMaxScaler":
        """Create a scaler from the training `columns`, which have shape (columns, cells)."""
        return cls(columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True))

    def __call__(self, columns: Floats) -> Floats:
        """Return `columns` scaled, and clipped to the training range, because the network is untrained beyond it."""
        scaled = np.clip(columns, self.low, self.high)
        scaled -= self.low
        scaled /= np.where(self.high > self.low, self.high - self.low, 1)
        return scaled


@dataclass(frozen=True)
class TrainedNetwork:
    """A network with logistic hidden layers and one output unit."""

    scaler: MinMaxScaler
    matrices: list[Floats]
    """One matrix for each layer, with a row for each unit: its bias, followed by its weights."""
    has_logistic_output: bool
    """Whether the output unit is logistic. Otherwise it is linear."""

    @classmethod
    def from_layers(cls, scaler: MinMaxScaler, layers: Network, has_logistic_output: bool) -> "TrainedNetwork":
        """Copy `layers`, which were trained on columns scaled by `scaler`, from their device."""
        matrices = [torch.cat([layer.biases, layer.weights], 1).cpu().numpy() for layer in layers]
        return cls(scaler, matrices, has_logistic_output)

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> "TrainedNetwork":
        """Restore the network from the `arrays` that `to_arrays` returned."""
        matrices = [arrays[f"layer{index}"] for index in range(int(arrays["depth"]))]
        return cls(MinMaxScaler(arrays["low"], arrays["high"]), matrices, bool(arrays["logistic"]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays under the keys that saved models use."""
        return {
            "depth": np.array(len(self.matrices)),
            "logistic": np.array(self.has_logistic_output),
            "low": self.scaler.low,
            "high": self.scaler.high,
            **{f"layer{index}": matrix for index, matrix in enumerate(self.matrices)},
        }

    def to_layers(self, device: str, dtype: torch.dtype = torch.float32) -> Network:
        """Copy the layers to `device` as `dtype`."""
        return [
            Layer(copy_to_device(matrix[:, 1:], device, dtype), copy_to_device(matrix[:, :1], device, dtype))
            for matrix in self.matrices
        ]

    def apply_output_activation(self, weighted_sums: Tensor) -> Tensor:
        """Return the network's unclipped output from the `weighted_sums` of its last layer."""
        return weighted_sums.sigmoid() if self.has_logistic_output else weighted_sums
