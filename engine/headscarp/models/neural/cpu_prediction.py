"""Evaluation of a trained network on one CPU core.

One vector of cells at a time passes through all the layers, so its activations stay in the L1 cache. Four units are
computed together, and share each input that is loaded. Every cell has its own vector lane, so its result does not
depend on the other cells of the call.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.encoding.columns import Encoding
from headscarp.kernels.float_vectors import (
    LANE_COUNT,
    broadcast_scalar,
    compute_sigmoid,
    load_vector,
    multiply_add,
    store_vector,
)
from headscarp.models.neural.trained_network import TrainedNetwork

_UNITS_PER_GROUP = 4
_VECTORS_PER_TILE = 8
_CELLS_PER_BLOCK = 2**12


def predict_outputs(network: TrainedNetwork, encoding: Encoding, inputs: Inputs) -> Floats:
    """Return the unclipped float32 output of `network` for each cell of `inputs`. This uses one core.

    `inputs` has shape (factors, cells), and `encoding` converts it to the network's columns.
    """
    kernel = NetworkKernel(network.matrices, network.has_logistic_output)
    if encoding.ratios is not None:
        return kernel(inputs, network.scaler(encoding.ratios))
    outputs = np.empty(inputs.shape[1], np.float32)
    for start in range(0, len(outputs), _CELLS_PER_BLOCK):
        block = slice(start, start + _CELLS_PER_BLOCK)
        outputs[block] = kernel(network.scaler(encoding.columns(inputs[:, block])))
    return outputs


class NetworkKernel:
    """The `matrices` of a `TrainedNetwork`, packed in the order in which the kernel reads them.

    Each group of four units has a row with their biases, followed by a row with their weights for each input.
    """

    def __init__(self, matrices: Sequence[Floats], has_logistic_output: bool) -> None:
        packed = []
        for matrix in matrices:
            padded = np.pad(matrix, ((0, -len(matrix) % _UNITS_PER_GROUP), (0, 0)))
            groups = padded.reshape(-1, _UNITS_PER_GROUP, matrix.shape[1])
            packed.append(groups.transpose(0, 2, 1).reshape(-1, _UNITS_PER_GROUP))
        self._weights = np.ascontiguousarray(np.concatenate(packed), np.float32)
        self._widths = np.array([matrices[0].shape[1] - 1, *map(len, matrices)])
        self._has_logistic_output = has_logistic_output

    def __call__(self, inputs: Inputs, tables: Floats | None = None) -> Floats:
        """Return the output for each cell of `inputs`, which has shape (columns, cells).

        `inputs` holds scaled values or, if there are `tables`, byte codes. `tables` then has the scaled value of each
        code, with shape (columns, 256).
        """
        if len(inputs) != self._widths[0]:
            raise ValueError(f"inputs must have {self._widths[0]} rows, one for each network input, got {len(inputs)}")
        inputs = np.ascontiguousarray(inputs)
        return _compute_outputs(inputs, tables, self._weights, self._widths, self._has_logistic_output)


@njit(cache=True, nogil=True)
def _compute_outputs(
    inputs: Inputs, tables: Floats | None, weights: Floats, widths: Integers, has_logistic_output: bool
) -> Floats:
    """Evaluate the network, whose input and layers have `widths` units.

    Each row of `scratch` is one vector. It starts with two buffers of activations, which the layers read and write
    alternately, followed by the inputs of each vector of cells in the current tile.
    """
    cell_count = inputs.shape[1]
    outputs = np.empty(cell_count + LANE_COUNT, np.float32)
    buffer_rows = widths.max() + _UNITS_PER_GROUP
    scratch = np.zeros((2 * buffer_rows + _VECTORS_PER_TILE * len(inputs), LANE_COUNT), np.float32)
    for tile_start in range(0, cell_count, _VECTORS_PER_TILE * LANE_COUNT):
        # A vector load stalls just after scalar stores to the same address, so the whole tile is gathered first.
        starts = range(tile_start, min(tile_start + _VECTORS_PER_TILE * LANE_COUNT, cell_count), LANE_COUNT)
        for vector, start in enumerate(starts):
            input_row = 2 * buffer_rows + vector * len(inputs)
            # The first call has a constant count, so its loop can be unrolled.
            if start + LANE_COUNT <= cell_count:
                _gather_inputs(inputs, tables, start, LANE_COUNT, scratch, input_row)
            else:
                _gather_inputs(inputs, tables, start, cell_count - start, scratch, input_row)
        for vector, start in enumerate(starts):
            source_row = 2 * buffer_rows + vector * len(inputs)
            target_row = weight_row = 0
            for layer in range(1, len(widths) - 1):
                for unit in range(0, widths[layer], _UNITS_PER_GROUP):
                    _compute_weighted_sums(
                        weights, weight_row, scratch, source_row, widths[layer - 1], target_row + unit
                    )
                    weight_row += widths[layer - 1] + 1
                for row in range(target_row, target_row + widths[layer]):
                    store_vector(scratch, row, compute_sigmoid(load_vector(scratch, row)))
                source_row, target_row = target_row, buffer_rows - target_row
            total = broadcast_scalar(weights[weight_row, 0])
            for offset in range(widths[-2]):
                weight = weights[np.uintp(weight_row + 1 + offset), 0]
                total = multiply_add(total, weight, load_vector(scratch, source_row + offset))
            store_vector(outputs, start // LANE_COUNT, compute_sigmoid(total) if has_logistic_output else total)
    return outputs[:cell_count]


@njit(inline="always")
def _gather_inputs(
    inputs: Inputs, tables: Floats | None, start: int, cell_count: int, scratch: Floats, target_row: int
) -> None:
    """Copy the scaled inputs of `cell_count` cells from `start` to the rows of `scratch` from `target_row`."""
    for column in range(len(inputs)):
        for lane in range(cell_count):
            value = inputs[column, np.uintp(start + lane)]
            scratch[np.uintp(target_row + column), lane] = value if tables is None else tables[column, value]


@njit(inline="always")
def _compute_weighted_sums(
    weights: Floats, weight_row: int, scratch: Floats, source_row: int, input_count: int, target_row: int
) -> None:
    """Write the weighted sums of the four units whose biases are in `weight_row` to four rows from `target_row`."""
    sum_0 = broadcast_scalar(weights[weight_row, 0])
    sum_1 = broadcast_scalar(weights[weight_row, 1])
    sum_2 = broadcast_scalar(weights[weight_row, 2])
    sum_3 = broadcast_scalar(weights[weight_row, 3])
    for offset in range(input_count):
        # An unsigned index avoids numba's check for a negative one.
        row = np.uintp(weight_row + 1 + offset)
        values = load_vector(scratch, source_row + offset)
        sum_0 = multiply_add(sum_0, weights[row, 0], values)
        sum_1 = multiply_add(sum_1, weights[row, 1], values)
        sum_2 = multiply_add(sum_2, weights[row, 2], values)
        sum_3 = multiply_add(sum_3, weights[row, 3], values)
    store_vector(scratch, target_row, sum_0)
    store_vector(scratch, target_row + 1, sum_1)
    store_vector(scratch, target_row + 2, sum_2)
    store_vector(scratch, target_row + 3, sum_3)
