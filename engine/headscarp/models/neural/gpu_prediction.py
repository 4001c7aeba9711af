"""Evaluation of a trained network in torch, in float64."""

import torch
from torch import Tensor

from headscarp.encoding.columns import Encoding
from headscarp.gpu.batching import copy_to_device
from headscarp.models.gpu_transforms import GpuColumnEncoder
from headscarp.models.neural.layers import run_forward_pass
from headscarp.models.neural.trained_network import TrainedNetwork


class NetworkGpuProgram:
    """The `GpuProgram` of `network`, for inputs in `encoding`."""

    def __init__(self, network: TrainedNetwork, encoding: Encoding, device: str) -> None:
        self._network = network
        self._encoder = GpuColumnEncoder(encoding, device)
        self._layers = network.to_layers(device, torch.float64)
        self._low = copy_to_device(network.scaler.low, device, torch.float64)
        self._high = copy_to_device(network.scaler.high, device, torch.float64)
        self._ranges = torch.where(self._high > self._low, self._high - self._low, 1)
        self.bytes_per_cell = 8 * (3 * self._encoder.column_count + sum(map(len, network.matrices)))

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return the index of each cell of `inputs`, which has shape (factors, cells)."""
        scaled = self._encoder(inputs).clamp_(self._low, self._high).sub_(self._low).div_(self._ranges)
        output_sums = run_forward_pass(self._layers, scaled)[-1][0]
        return self._network.apply_output_activation(output_sums).clamp(0, 1).float()
