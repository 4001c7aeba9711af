"""The topographic wetness index on surfaces whose specific catchment area is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.surfaces import (
    compute_local_offsets,
    derive_factor_values,
    make_case_grid,
    make_plane,
    make_undistorted_grid,
)


@pytest.mark.parametrize("routing", ["single", "multiple"])
@pytest.mark.parametrize("location", ["utm", "degrees", "web mercator", "oblong cells", "feet"])
def test_specific_catchment_area_on_plane_equals_upslope_length(location, routing):
    grid = make_case_grid(location, 20, 61)
    north = compute_local_offsets(grid)[1][:, 30]
    length = north[0] - north + (north[0] - north[1])
    twi = derive_factor_values(grid, make_plane(grid, 12, 180), "twi", twi_routing=routing)
    assert_allclose(twi[:, 30], np.log(length / np.tan(np.radians(12))), atol=0.01)


def test_specific_catchment_area_on_cone_equals_half_radius():
    grid = make_undistorted_grid(101, 101)
    radius = np.hypot(*compute_local_offsets(grid))
    ring = (radius > 600) & (radius < 1400)
    twi = derive_factor_values(grid, 1000 - 0.4 * radius, "twi")
    # Routing in eight directions distributes the flow slightly unevenly around the cone.
    assert_allclose(twi[ring], np.log(radius[ring] / 2 / 0.4), atol=0.2)


def test_flat_terrain_uses_minimum_slope():
    twi = derive_factor_values(make_undistorted_grid(9, 9), np.zeros((9, 9)), "twi", twi_minimum_slope=1)
    assert twi.min() == pytest.approx(np.log(30 / np.tan(np.radians(1))), abs=1e-3)
