"""Slope, aspect and curvature on analytic surfaces, and compared with gdaldem."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.surfaces import (
    GRID_CASES,
    add_random_nodata,
    compute_angle_difference,
    compute_local_offsets,
    derive_factor_values,
    make_case_grid,
    make_hills,
    make_plane,
    make_undistorted_grid,
)

INTERIOR = np.s_[1:-1, 1:-1]
DERIVATIVE_NAMES = ("slope", "aspect", "plan_curvature", "profile_curvature")


@pytest.mark.parametrize("location", GRID_CASES)
def test_plane_slope_and_aspect_are_recovered_at_edges_and_near_nodata(location):
    grid = make_case_grid(location, 30, 70)
    rng = np.random.default_rng(1)
    for slope, aspect in rng.uniform((2, 0), (70, 360), (6, 2)):
        elevations = add_random_nodata(make_plane(grid, slope, aspect), 0.3)
        slopes, aspects, plan, profile = (
            values[~np.isnan(elevations)] for values in derive_factor_values(grid, elevations, *DERIVATIVE_NAMES)
        )
        assert_allclose(slopes, slope, atol=0.002)
        # The meridians converge by up to 0.04° between the middle of the polar grid and its edge.
        assert compute_angle_difference(aspects, aspect).max() < 0.05
        assert_allclose([plan, profile], 0, atol=0.001)


@pytest.mark.parametrize("location", GRID_CASES)
def test_curvatures_match_analytic_second_derivatives(location):
    grid = make_case_grid(location, 21, 21)
    x, y = compute_local_offsets(grid)
    xx = 6e-4
    xy = -2e-4
    yy = -4e-4
    east, north = 0.5 + xx * x + xy * y, -0.3 + xy * x + yy * y
    elevations = 0.5 * x - 0.3 * y + (xx * x * x + yy * y * y) / 2 + xy * x * y
    plan, profile = derive_factor_values(grid, elevations, "plan_curvature", "profile_curvature")
    squared_gradient = east**2 + north**2
    along_contour = (xx * north**2 - 2 * xy * east * north + yy * east**2) / squared_gradient
    along_gradient = (xx * east**2 + 2 * xy * east * north + yy * north**2) / squared_gradient
    assert_allclose(plan[INTERIOR], -100 * along_contour[INTERIOR], atol=2e-4)
    assert_allclose(profile[INTERIOR], -100 * along_gradient[INTERIOR], atol=2e-4)


def test_slope_and_aspect_match_gdaldem(gdaldem):
    grid = make_undistorted_grid(120, 90)
    elevations = make_hills(120, 90)
    slope, aspect = derive_factor_values(grid, elevations, "slope", "aspect")
    assert_allclose(slope[INTERIOR], gdaldem("slope", grid, elevations)[INTERIOR], atol=0.001)
    # gdaldem sums float32 elevations, so its aspect is imprecise on the gentlest slopes.
    assert (
        compute_angle_difference(aspect, gdaldem("aspect", grid, elevations))[INTERIOR][slope[INTERIOR] > 1].max()
        < 0.03
    )


def test_flat_terrain_has_flat_aspect_and_zero_curvature():
    elevations = add_random_nodata(np.full((20, 20), 4321.123), 0.3)
    for values, expected in zip(
        derive_factor_values(make_undistorted_grid(20, 20), elevations, *DERIVATIVE_NAMES), (0, -1, 0, 0), strict=True
    ):
        assert (values[~np.isnan(elevations)] == expected).all()


def test_north_facing_aspect_is_below_360_degrees():
    grid = make_undistorted_grid(9, 9, latitude=0.01)
    aspect = derive_factor_values(grid, make_plane(grid, 20, 0), "aspect")
    assert ((aspect >= 0) & (aspect < 360)).all()


def test_single_row_grid_has_slope_along_row():
    grid = make_undistorted_grid(1, 12)
    assert_allclose(derive_factor_values(grid, make_plane(grid, 25, 90), "slope"), 25, atol=0.001)
