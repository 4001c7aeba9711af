"""Tests of natural breaks and of classification by breaks."""

from itertools import combinations, pairwise

import ckmeans
import numpy as np
import pytest

from headscarp.encoding.breaks import classify_values, compute_natural_breaks, list_natural_breaks


@pytest.mark.parametrize("seed", range(10))
def test_natural_breaks_match_an_exhaustive_search(seed):
    values = np.sort(np.random.default_rng(seed).lognormal(size=14)).astype(np.float32)

    def compute_sum_of_squares(split_indices):
        return sum(len(cluster) * cluster.var() for cluster in np.split(values, split_indices))

    expected = min(combinations(range(1, 14), 3), key=compute_sum_of_squares)
    classes = classify_values(values, compute_natural_breaks(values, 4))
    assert np.cumsum(np.bincount(classes))[:3].tolist() == list(expected)


def test_adjacent_float32_values_fall_on_opposite_sides_of_an_edge():
    values = (np.arange(6, dtype=np.int32) + np.float32(1).view(np.int32)).view(np.float32)
    assert classify_values(values, compute_natural_breaks(values, 6)).tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("decimal_count", [1, 6])
def test_natural_breaks_for_every_class_count_match_ckmeans(decimal_count):
    values = np.random.default_rng(0).lognormal(size=3000).round(decimal_count).astype(np.float32)
    for class_count, edges in enumerate(list_natural_breaks(values, 20), 1):
        clusters = ckmeans.ckmeans(values.astype(np.float64), class_count)
        assert edges.tolist() == [(lower[-1] + upper[0]) / 2 for lower, upper in pairwise(clusters)]


def test_each_distinct_value_is_a_class_if_there_are_too_few():
    assert [edges.tolist() for edges in list_natural_breaks(np.array([5, 1, 1, 2]), 4)] == [
        [],
        [3.5],
        *[[1.5, 3.5]] * 2,
    ]
