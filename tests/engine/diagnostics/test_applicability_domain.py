import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from headscarp.diagnostics.applicability import ApplicabilityDomain
from headscarp.kernels.nearest_center import compute_min_squared_distances


@pytest.mark.parametrize(("axes", "count"), [(0, 3), (1, 1), (7, 513), (30, 2000)])
def test_nearest_center_distances_match_scipy(axes, count):
    points, centers = np.split(np.random.default_rng(0).normal(size=(count + 9, axes)), [count])
    assert_allclose(
        compute_min_squared_distances(points.T, centers), cdist(points, centers, "sqeuclidean").min(axis=1), rtol=1e-4
    )


@pytest.mark.parametrize("count", [300, 60_000])
def test_domain_contains_similar_cells_but_no_new_class_value_or_combination(count):
    def make_values(seed, count):
        """Rain rises with elevation, and rock 2 never occurs."""
        rng = np.random.default_rng(seed)
        elevation = rng.uniform(0, 2000, count)
        rows = elevation, elevation / 2 + rng.normal(0, 40, count), rng.choice([0, 1, 3], count), np.full(count, 7)
        return np.array(rows, np.float32)

    domain = ApplicabilityDomain.from_training_values(make_values(0, count), np.array([0, 0, 4, 0]))
    assert domain.contains_cells(make_values(0, count)).all()
    assert domain.contains_cells(make_values(1, 5000)).mean() > 0.95
    cells = [[1000, 500, 1, 7], [1000, 500, 2, 7], [2200, 1100, 1, 7], [1900, 100, 1, 7], [1000, 500, 1, 8]]
    assert domain.contains_cells(np.array(cells, np.float32).T).tolist() == [True, False, False, False, False]


def test_categorical_domain_contains_only_training_classes():
    domain = ApplicabilityDomain.from_training_values(np.array([[0, 2, 2]], np.float32), np.array([3]))
    assert domain.contains_cells(np.array([[0, 1, 2]], np.float32)).tolist() == [True, False, True]


def test_context_is_outside_if_any_input_is_over_5_percent_beyond_its_training_range():
    domain = ApplicabilityDomain.from_training_values(np.array([[0, 2]], np.float32), np.array([3]))
    cells = np.uint8([[95, 0], [205, 255], [94, 9], [206, 9], [150, 9]]).T
    assert domain.contains_context(cells).all()
    domain = domain.with_context(np.uint8([[100, 200], [0, 255]]))
    assert domain.contains_context(cells).tolist() == [True, True, False, False, True]
