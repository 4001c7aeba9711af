"""Tests of the Gaussian neighbourhood means."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from headscarp.encoding.multiscale.neighborhoods import GaussianNeighborhood, MaskedMeanFilter, pad_window_with_halo
from tests.support.surfaces import (
    GRID_CASES,
    add_random_nodata,
    compute_local_offsets,
    make_case_grid,
    make_hills,
    make_undistorted_grid,
)


def compute_means(grid, values, sigma_m):
    neighborhood = GaussianNeighborhood(grid, sigma_m)
    padded_window = pad_window_with_halo(grid.window, [neighborhood])
    padded_values = np.pad(values, neighborhood.halo_cells, constant_values=np.nan)
    mean_filter = MaskedMeanFilter(neighborhood, ~np.isnan(padded_values), padded_window, grid.window)
    return mean_filter.compute_means(padded_values)


# From a sigma of 4 cells, the sums are interpolated between nodes that are half a sigma apart. Along each axis, that
# causes an error of up to 1/32 of the hills' amplitude of 85 m.
@pytest.mark.parametrize(("sigma_cells", "tolerance"), [(1, 1e-6), (2, 1e-6), (4, 5), (32, 3)])
def test_means_match_scipy_gaussian_filter_over_valid_cells(sigma_cells, tolerance):
    values = add_random_nodata(make_hills(90, 110), 0.2).astype(float)
    sums, weights = (
        ndimage.gaussian_filter(array, sigma_cells, mode="constant", truncate=3)
        for array in (np.nan_to_num(values), 1.0 - np.isnan(values))
    )
    assert_allclose(
        compute_means(make_undistorted_grid(90, 110), values, 30 * sigma_cells), sums / weights, atol=tolerance, rtol=0
    )


@pytest.mark.parametrize("location", GRID_CASES)
def test_neighborhood_is_circular_in_true_distance(location):
    grid = make_case_grid(location, 101, 101)
    variances = [compute_means(grid, offsets**2, 200)[50, 50] for offsets in compute_local_offsets(grid)]
    # Truncating the tails removes up to 3% of the variance, and interpolating a parabola adds up to 6%.
    assert_allclose(variances, 200**2, rtol=0.06)
