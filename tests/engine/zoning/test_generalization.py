import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal
from rasterio.features import shapes
from scipy import ndimage

from headscarp.zoning.generalization import generalize_levels


def make_noisy_levels(seed, shape=(150, 150)):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=shape), 4) + rng.normal(0, 0.04, shape)
    susceptibility = np.array([1, 3, 4], np.uint8)[np.digitize(field, [0.02, 0.08])]
    min_levels = rng.choice(np.array([0, 2, 3, 4], np.uint8), shape, p=[0.994, 0.002, 0.002, 0.002])
    susceptibility[40:60, 40:60] = min_levels[40:60, 40:60] = 0
    return susceptibility, min_levels


@pytest.mark.parametrize(("seed", "min_cell_count"), [(0, 4), (1, 16), (2, 60)])
def test_zones_reach_minimum_size_and_protected_cells_keep_their_level(seed, min_cell_count):
    susceptibility, min_levels = make_noisy_levels(seed)
    levels = generalize_levels(susceptibility, min_levels, min_cell_count)
    assert (levels >= min_levels).all()
    assert (levels[susceptibility == 4] >= 3).all()
    assert_array_equal(levels == 0, susceptibility == 0)
    areas = [shapely.geometry.shape(polygon).area for polygon, _ in shapes(levels, levels > 0)]
    assert min(areas) >= min_cell_count
    assert (levels == susceptibility).mean() > 0.5


def test_high_speck_becomes_a_moderate_zone():
    susceptibility = np.ones((30, 30), np.uint8)
    susceptibility[4:7, 4:7] = 4
    expected = np.ones_like(susceptibility)
    expected[3:8, 3:8] = 3
    assert_array_equal(generalize_levels(susceptibility, np.zeros_like(susceptibility), 16), expected)


def test_moderate_speck_is_removed_and_protected_speck_grows():
    susceptibility = np.ones((30, 30), np.uint8)
    susceptibility[4:7, 4:7] = 3
    min_levels = np.zeros_like(susceptibility)
    min_levels[20, 20] = 4
    expected = np.ones_like(susceptibility)
    expected[18:23, 19:22] = expected[19:22, 18:23] = 4
    assert_array_equal(generalize_levels(susceptibility, min_levels, 16), expected)


def test_diagonal_channel_becomes_one_zone():
    levels = generalize_levels(np.ones((40, 40), np.uint8), 3 * np.eye(40, dtype=np.uint8), 16)
    assert ndimage.label(levels == 3)[1] == 1
    assert (levels.diagonal() == 3).all()


def test_change_to_input_has_only_local_effect():
    susceptibility, min_levels = make_noisy_levels(3)
    before = generalize_levels(susceptibility, min_levels, 16)
    susceptibility[100:105, 100:105] = 1 if before[102, 102] == 4 else 4
    changed_cells = np.argwhere(generalize_levels(susceptibility, min_levels, 16) != before)
    assert len(changed_cells)
    assert np.abs(changed_cells - 102).max() <= 2 + 16


def test_island_in_no_data_keeps_its_level():
    susceptibility = np.zeros((9, 9), np.uint8)
    susceptibility[3:5, 3:5] = 4
    assert_array_equal(generalize_levels(susceptibility, np.zeros_like(susceptibility), 16), susceptibility)
