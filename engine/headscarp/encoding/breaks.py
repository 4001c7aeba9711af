"""Class breaks by the natural, quantile and equal-interval methods, and classification of values by those breaks."""

import numpy as np

from headscarp.arrays import Bytes, Floats
from headscarp.design import BreaksMethod


def compute_breaks(sample: Floats, class_count: int, method: BreaksMethod, minimum: float, maximum: float) -> Floats:
    """Return the increasing edges that split values into at most `class_count` classes by `method`.

    Natural and quantile breaks are computed from `sample`, and equal intervals from `minimum` and `maximum`. Equal
    values always fall in the same class, so there can be fewer classes than requested.
    """
    if method == "natural":
        return compute_natural_breaks(sample, class_count)
    fractions = np.arange(1, class_count) / class_count
    if method == "quantile":
        return compute_quantile_breaks(sample, fractions)
    return minimum + fractions * (maximum - minimum) if maximum > minimum else np.empty(0)


def compute_quantile_breaks(sample: Floats, fractions: Floats, weights: Floats | None = None) -> Floats:
    """Return the distinct edges that come closest to having each of `fractions` of `sample` below them.

    Each edge lies midway between two consecutive distinct values. `weights` gives each value of `sample` a weight.
    """
    values, value_indices = np.unique(sample, return_inverse=True)
    cumulative_weights = np.cumsum(np.bincount(value_indices, weights))
    if len(values) < 2:
        return np.empty(0)
    positions = np.interp(fractions, cumulative_weights[:-1] / cumulative_weights[-1], np.arange(len(values) - 1))
    lower_indices = np.unique(np.round(positions)).astype(np.intp)
    return (values[lower_indices].astype(np.float64) + values[lower_indices + 1]) / 2


def compute_natural_breaks(values: Floats, class_count: int) -> Floats:
    """Return the edges of the `class_count` classes of `values` that have the least within-class sum of squares.

    The optimum is exact (Fisher 1958; Jenks 1967). Each edge lies midway between the values on its two sides. If there
    are fewer distinct values than `class_count`, each value is a class.
    """
    return list_natural_breaks(values, class_count)[-1]


def list_natural_breaks(values: Floats, max_class_count: int) -> list[Floats]:
    """Return the `compute_natural_breaks` of `values` for 1 to `max_class_count` classes, at the cost of the last."""
    from headscarp.kernels.optimal_partition import find_class_starts

    distinct_values, counts = np.unique(values, return_counts=True)
    distinct_values = distinct_values.astype(np.float64)
    partitions = find_class_starts(distinct_values, counts, min(max_class_count, len(distinct_values)))
    partitions += partitions[-1:] * (max_class_count - len(partitions))
    return [(distinct_values[starts - 1] + distinct_values[starts]) / 2 for starts in partitions]


def classify_values(values: Floats, edges: Floats) -> Bytes:
    """Return the number of `edges` that each of the float32 `values` exceeds, so a class includes its upper edge."""
    # Rounding each edge down to float32 keeps every comparison exact without converting the values to float64.
    rounded_edges = edges.astype(np.float32)
    rounded_edges = np.where(rounded_edges > edges, np.nextafter(rounded_edges, np.float32(-np.inf)), rounded_edges)
    classes = np.zeros(values.shape, np.uint8)
    for edge in rounded_edges:
        classes += (values > edge).view(np.uint8)
    return classes
