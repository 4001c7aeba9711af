"""Separable convolution whose cost per cell does not grow with the width of the filter.

The output of a wide filter varies slowly, so it is computed only at *nodes* that are a stride apart, and is
interpolated linearly between them. Every sum adds its terms in a fixed order, so a cell's value does not depend on the
block in which it is computed.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers
from headscarp.kernels.simd import VECTOR_BYTES, fill_lanes, load_lanes, store_lanes

# The rows of the ring buffer are an odd multiple of this many values apart, which spreads them over the cache's sets.
_RING_ALIGNMENT = 16


class Divisors(NamedTuple):
    """The numbers that divide a convolution's sums: `default` everywhere, except in one rectangle of the output."""

    default: float
    exceptions: Floats
    """The divisors of the rectangle, as a 2-D float64 array, which may be empty."""
    row: int
    column: int


@njit(cache=True, nogil=True, error_model="numpy")
def convolve_separable(
    values: Floats,
    origin: tuple[int, int],
    is_squared: bool,
    taps: tuple[Floats, Floats],
    strides: tuple[int, int],
    offsets: tuple[int, int],
    divisors: Divisors,
    output: Floats,
) -> None:
    """Fill `output` with `values`, or their squares if `is_squared`, filtered by the outer product of `taps`.

    `values` is 2-D, and NaN counts as 0. The first node's filter starts at its cell `origin`. `strides` is the distance
    between nodes, and `offsets` is the distance from the first node to `output[0, 0]`. All of these pairs are (rows,
    columns). The sums have the type of `output` and `taps`, and are divided by `divisors`.
    """
    height, width = output.shape
    vertical_taps, horizontal_taps = taps
    row_stride, column_stride = strides
    row_offset, column_offset = offsets
    node_count = (column_offset + width - 1) // column_stride + 2
    column_sums = np.empty((node_count - 1) * column_stride + len(horizontal_taps), output.dtype)
    # A ring buffer holds the converted rows that one row of nodes needs, so that they stay in the processor's cache.
    ring_pitch = (len(column_sums) // _RING_ALIGNMENT + 1 | 1) * _RING_ALIGNMENT
    ring = np.empty(len(vertical_taps) * ring_pitch, output.dtype)
    loaded_count = 0
    # Phase p holds the column sums p, p + stride and so on, so that one tap's terms for all nodes are contiguous.
    phase_length = len(column_sums) // column_stride + 1
    phases = np.empty(column_stride * phase_length, output.dtype)
    vertical_starts = np.empty(len(vertical_taps), np.int64)
    horizontal_starts = np.empty(len(horizontal_taps), np.int64)
    for tap in range(len(horizontal_taps)):
        horizontal_starts[tap] = tap % column_stride * phase_length + tap // column_stride
    node_sums = np.empty(node_count, output.dtype)
    upper_row = np.empty(node_count * column_stride, output.dtype)
    lower_row = np.empty(node_count * column_stride, output.dtype)
    row_divisors = np.empty(width, output.dtype)

    for node_row in range((row_offset + height - 1) // row_stride + 2):
        upper_row, lower_row = lower_row, upper_row
        slot = node_row * row_stride % len(vertical_taps)
        for tap in range(len(vertical_taps)):
            start = vertical_starts[tap] = slot * ring_pitch
            slot = slot + 1 if slot + 1 < len(vertical_taps) else 0
            if node_row * row_stride + tap == loaded_count:
                source = values[origin[0] + loaded_count, origin[1] :]
                _convert_row(source, is_squared, ring[start : start + len(column_sums)])
                loaded_count += 1
        _sum_taps(ring, vertical_starts, vertical_taps, column_sums)
        if column_stride == 1:
            _sum_taps(column_sums, horizontal_starts, horizontal_taps, lower_row)
        else:
            _split_phases(column_sums, column_stride, phases)
            _sum_taps(phases, horizontal_starts, horizontal_taps, node_sums)
            _interpolate_nodes(node_sums, column_stride, lower_row)

        first_row = (node_row - 1) * row_stride - row_offset
        above, below = upper_row[column_offset:], lower_row[column_offset:]
        for row in range(max(first_row, 0), min(first_row + row_stride, height)):
            _update_row_divisors(divisors, row, row_divisors)
            if row == first_row:
                for column in range(width):
                    output[row, column] = above[column] / row_divisors[column]
            else:
                fraction = (row - first_row) / row_stride
                for column in range(width):
                    total = output.dtype.type(above[column] + fraction * (below[column] - above[column]))
                    output[row, column] = total / row_divisors[column]


@njit(cache=True, nogil=True, error_model="numpy")
def _convert_row(values: Floats, is_squared: bool, result: Floats) -> None:
    for column in range(len(result)):
        value = result.dtype.type(np.float32(0) if np.isnan(values[column]) else values[column])
        result[column] = value * value if is_squared else value


@njit(cache=True, nogil=True, error_model="numpy")
def _update_row_divisors(divisors: Divisors, row: int, row_divisors: Floats) -> None:
    """Change `row_divisors` from those of the row before `row` to those of `row`."""
    rectangle_row = row - divisors.row
    if row == 0 or rectangle_row == len(divisors.exceptions):
        row_divisors.fill(divisors.default)
    if 0 <= rectangle_row < len(divisors.exceptions):
        target = row_divisors[divisors.column :]
        for column in range(divisors.exceptions.shape[1]):
            target[column] = divisors.exceptions[rectangle_row, column]


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_taps(values: Floats, starts: Integers, taps: Floats, sums: Floats) -> None:
    """Set each `sums[index]` to the sum of `taps[tap] * values[starts[tap] + index]` over the taps."""
    lane_count = VECTOR_BYTES // sums.itemsize
    chunk_size = 4 * lane_count
    zero = sums.dtype.type(0)
    if len(sums) < chunk_size:
        for index in range(len(sums)):
            total = zero
            for tap in range(len(taps)):
                total += taps[tap] * values[starts[tap] + index]
            sums[index] = total
        return
    for chunk_start in range(0, len(sums), chunk_size):
        # The last chunk overlaps the one before it. The four sums stay in registers, and their additions overlap.
        index = min(chunk_start, len(sums) - chunk_size)
        first = second = third = fourth = fill_lanes(zero)
        for tap in range(len(taps)):
            weight, start = fill_lanes(taps[tap]), starts[tap] + index
            first = first + weight * load_lanes(values, start)
            second = second + weight * load_lanes(values, start + lane_count)
            third = third + weight * load_lanes(values, start + 2 * lane_count)
            fourth = fourth + weight * load_lanes(values, start + 3 * lane_count)
        store_lanes(sums, index, first)
        store_lanes(sums, index + lane_count, second)
        store_lanes(sums, index + 2 * lane_count, third)
        store_lanes(sums, index + 3 * lane_count, fourth)


@njit(cache=True, nogil=True, error_model="numpy")
def _split_phases(values: Floats, stride: int, phases: Floats) -> None:
    for phase in range(stride):
        source, target = values[phase::stride], phases[phase * (len(phases) // stride) :]
        for index in range(len(source)):
            target[index] = source[index]


@njit(cache=True, nogil=True, error_model="numpy")
def _interpolate_nodes(node_sums: Floats, stride: int, output: Floats) -> None:
    for offset in range(stride):
        fraction = offset / stride
        target = output[offset::stride]
        for node in range(len(node_sums) - 1):
            target[node] = node_sums[node] + fraction * (node_sums[node + 1] - node_sums[node])
