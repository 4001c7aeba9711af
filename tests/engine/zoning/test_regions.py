import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from headscarp.zoning.regions import Regions


@pytest.mark.parametrize("seed", range(20))
def test_regions_match_scipy_labels(seed):
    rng = np.random.default_rng(seed)
    codes = rng.choice(4, rng.integers(1, 30, 2), p=rng.dirichlet(np.ones(4))).astype(np.uint8)
    expected_labels = np.zeros(codes.shape, int)
    expected_codes = []
    for code in (1, 2, 3):
        labels, count = ndimage.label(codes == code)
        expected_labels += np.where(labels, labels + len(expected_codes), 0)
        expected_codes += [code] * count
    regions = Regions(codes)
    assert_array_equal(regions.label_cells(), expected_labels)
    assert_array_equal(regions.codes, expected_codes)
    assert_array_equal(regions.paint_cells(regions.codes), codes)
    is_small = (np.bincount(expected_labels.ravel())[expected_labels] < 4) & (codes > 0)
    assert_array_equal(regions.find_small_cells(4), [np.flatnonzero(is_small), expected_labels[is_small]])
