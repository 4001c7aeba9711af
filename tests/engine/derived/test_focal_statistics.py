"""Relief and roughness, compared with NumPy's statistics of each neighbourhood."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from tests.support.surfaces import add_random_nodata, derive_factor_values, make_hills, make_undistorted_grid


@pytest.mark.parametrize("size", [3, 5, 11, 21])
def test_relief_and_roughness_match_range_and_deviation_of_valid_cells(size):
    elevations = add_random_nodata(make_hills(14, 530, seed=size), 0.2).astype(np.float32)
    is_valid = ~np.isnan(elevations)
    padded = np.pad(elevations.astype(float), size // 2, constant_values=np.nan)
    neighborhoods = sliding_window_view(padded, (size, size))[is_valid]
    relief, roughness = derive_factor_values(
        make_undistorted_grid(14, 530),
        elevations,
        "relief",
        "roughness",
        relief_window=size,
        roughness_window=size,
        reflect_edges=False,
    )
    assert_allclose(relief[is_valid], np.nanmax(neighborhoods, (1, 2)) - np.nanmin(neighborhoods, (1, 2)), atol=1e-4)
    assert_allclose(roughness[is_valid], np.nanstd(neighborhoods, (1, 2)), atol=1e-4)


def test_relief_and_roughness_of_plane_are_the_same_at_edges_and_holes():
    rows, columns = np.indices((40, 530))
    elevations = 3.0 * rows + 2 * columns
    elevations[15:22, 490:500] = np.nan
    relief, roughness = derive_factor_values(make_undistorted_grid(40, 530), elevations, "relief", "roughness")
    assert_allclose(relief, 10 * (3 + 2) + 0 * elevations)
    # The variance of five consecutive integers is 2.
    assert_allclose(roughness, np.sqrt(2 * (3**2 + 2**2)) + 0 * elevations, rtol=1e-6)


def test_flat_terrain_at_high_elevation_has_zero_roughness():
    assert not derive_factor_values(
        make_undistorted_grid(30, 30), np.full((30, 30), 5432.1), "roughness", roughness_window=21
    ).any()
