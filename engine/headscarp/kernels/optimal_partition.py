"""The partitions of sorted values into classes with the least within-class sum of squares (Fisher 1958).

Minimising that sum maximises the *score*, which is Σ (a class's sum)² / (its size). The best partition of the first i
values into k classes is a last class, after the best partition of the values before it into k − 1. The start of that
last class never decreases as i or k grows, so bisection on i takes O(n log n) steps for each k (Wu 1991).
"""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers


def find_class_starts(values: Floats, counts: Integers, max_class_count: int) -> list[Integers]:
    """Return, for each number of classes from 1 to `max_class_count`, where each class but the first starts.

    `values` must be distinct, increasing, and no fewer than `max_class_count`. `counts` says how often each occurs.
    It holds `max_class_count` × 4 bytes for each value.
    """
    value_count = len(values)
    sizes = np.append(0.0, np.cumsum(counts))
    median = values[np.searchsorted(sizes[1:], sizes[-1] / 2)]
    sums = np.append(0.0, np.cumsum(counts * (values.astype(np.float64) - median)))
    scores = sums**2 / np.maximum(sizes, 1)
    last_starts = np.zeros((max_class_count, value_count + 1), np.uint32)
    for row in range(1, max_class_count):
        previous_scores, scores = scores, np.empty_like(scores)
        # No later row reads the last one, so that needs only the partition of all the values.
        first_stop = row + 1 if row < max_class_count - 1 else value_count
        _add_class(sizes, sums, previous_scores, last_starts[row - 1], row, first_stop, scores, last_starts[row])

    partitions = []
    for class_count in range(1, max_class_count + 1):
        starts = np.full(class_count, value_count)
        for row in range(class_count - 1, 0, -1):
            starts[row - 1] = last_starts[row, starts[row]]
        partitions.append(starts[:-1])
    return partitions


@njit(cache=True, nogil=True, error_model="numpy")
def _add_class(
    sizes: Any,
    sums: Any,
    previous_scores: Any,
    previous_starts: Any,
    previous_class_count: int,
    first_stop: int,
    scores: Any,
    starts: Any,
) -> None:
    """Fill the best `scores`, and the `starts` of the last class, of the first `first_stop` or more values.

    The stops are visited from the last one back, at a stride that halves, so two solved stops bound each search.
    """
    last_stop = len(sizes) - 1
    stride = 1
    while stride <= last_stop - first_stop:
        stride *= 2
    stop = last_stop
    while stride:
        while stop >= first_stop:
            lowest = max(previous_class_count, previous_starts[stop])
            if stop - stride >= first_stop:
                lowest = max(lowest, starts[stop - stride])
            highest = stop - 1 if stop == last_stop else min(stop - 1, starts[stop + stride])
            best_score = -1.0
            best_start: Any = np.uint64(0)
            total, size = sums[stop], sizes[stop]
            # Rounding can put `lowest` above `highest`.
            for start in range(np.uint64(min(lowest, highest)), np.uint64(highest + 1)):
                score = previous_scores[start] + (total - sums[start]) ** 2 / (size - sizes[start])
                if score > best_score:
                    best_score, best_start = score, start
            scores[stop], starts[stop] = best_score, best_start
            stop -= 2 * stride
        stride //= 2
        stop = last_stop - stride
