"""Tests of the nearest-centre kernels against SciPy's distances."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from headscarp.kernels.nearest_center import compute_min_squared_distances, is_near_any_center


@pytest.mark.parametrize(("axis_count", "center_count"), [(1, 1), (2, 5), (3, 40), (11, 256)])
def test_point_is_near_exactly_when_its_nearest_center_is_within_the_radius(axis_count, center_count):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(axis_count, 2000)).astype(np.float32)
    centers = rng.normal(size=(center_count, axis_count))
    exact_distances = cdist(points.T, centers, "sqeuclidean").min(axis=1)
    median = np.median(exact_distances)
    assert_array_equal(is_near_any_center(points, centers, median), exact_distances <= median)

    # The two kernels must agree on a point that lies exactly at the radius.
    kernel_distances = compute_min_squared_distances(points, centers)
    for squared_radius in kernel_distances[:20]:
        assert_array_equal(is_near_any_center(points, centers, squared_radius), kernel_distances <= squared_radius)
