"""Area-weighted sums over a block of a map.

Neighboring cells usually fall in the same bin, and an addition would wait for the previous one. So each total has
several partial sums, which consecutive cells use in turn.
"""

from typing import Any

import numpy as np
from numba import njit

_PARTIAL_SUM_COUNT = 4


@njit(cache=True, nogil=True)
def sum_areas_by_class(class_indices: Any, areas: Any, class_count: int) -> Any:
    """Return the sum of the `areas` of the cells that have each of `class_indices`, which are below `class_count`."""
    partial_sums = np.zeros((_PARTIAL_SUM_COUNT, class_count))
    for cell in range(len(areas)):
        partial_sums[cell % _PARTIAL_SUM_COUNT, class_indices[cell]] += areas[cell]
    return _add_rows(partial_sums)


@njit(cache=True, nogil=True)
def sum_histogram_moments(values: Any, areas: Any, first_edge: float, last_edge: float, bin_count: int) -> Any:
    """Return the area in each of `bin_count` equal bins, then the area-weighted sums of offsets and of their squares.

    `values` must lie from `first_edge` to `last_edge`, and a value's offset is its distance from `first_edge`.
    """
    partial_sums = np.zeros((_PARTIAL_SUM_COUNT, bin_count + 2))
    scale = bin_count / (last_edge - first_edge)
    for cell in range(len(areas)):
        row = cell % _PARTIAL_SUM_COUNT
        offset = np.float64(values[cell]) - first_edge
        weighted_offset = offset * areas[cell]
        partial_sums[row, np.uint64(min(int(offset * scale), bin_count - 1))] += areas[cell]
        partial_sums[row, np.uint64(bin_count)] += weighted_offset
        partial_sums[row, np.uint64(bin_count + 1)] += weighted_offset * offset
    return _add_rows(partial_sums)


@njit(inline="always")
def _add_rows(partial_sums: Any) -> Any:
    for row in range(1, len(partial_sums)):
        for column in range(partial_sums.shape[1]):
            partial_sums[0, column] += partial_sums[row, column]
    return partial_sums[0]
