import numpy as np
import pytest

from headscarp.readers.near_copies import has_matching_cells, has_matching_points, is_revised_name


@pytest.mark.parametrize("seed", range(20))
def test_corrected_points_match_and_independent_points_do_not(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 1000, (rng.integers(20, 500), 2))
    assert has_matching_points(points, rng.permutation(points)[: len(points) * 3 // 4])
    assert has_matching_points(points, points + rng.uniform(-300, 300, 2))
    assert has_matching_points(points, points + rng.normal(0, 1, points.shape))
    assert not has_matching_points(points, rng.uniform(0, 1000, (rng.integers(20, 500), 2)))


def test_sparse_masks_do_not_match_by_their_zeros():
    first, second = (np.random.default_rng(0).random((2, 10_000)) < 0.02).astype(np.float32)
    assert not has_matching_cells(first, second)
    assert has_matching_cells(first, np.append(first[:-100], np.zeros(100)))


@pytest.mark.parametrize(
    ("name", "other_name", "expected"),
    [
        ("lsl", "LSL_corrected (1)", True),
        ("roads v2", "roads", True),
        ("stack band 1", "stack band 2", False),
        ("slides 2005", "slides", False),
        ("old", "new", False),
    ],
)
def test_revision_words_are_ignored_in_names(name, other_name, expected):
    assert is_revised_name(name, other_name) == expected
