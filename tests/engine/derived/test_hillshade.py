"""Hillshade on planes, and compared with gdaldem."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.derived.hillshade import compute_hillshade
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import (
    GRID_CASES,
    add_random_nodata,
    make_case_grid,
    make_hills,
    make_plane,
    make_undistorted_grid,
)


@pytest.mark.parametrize("location", GRID_CASES)
def test_hillshade_is_cosine_of_incidence_angle(location):
    grid = make_case_grid(location, 8, 8)
    for slope, aspect, angle in [(45, 315, 0), (0, 0, 45), (30, 135, 75), (60, 135, 90)]:
        shade = compute_hillshade(ArrayRaster(grid, make_plane(grid, slope, aspect))).read()
        assert_allclose(shade, np.cos(np.radians(angle)), atol=1e-4)


def test_hillshade_matches_gdaldem_within_one_gray_level(gdaldem):
    grid = make_undistorted_grid(60, 60)
    elevations = make_hills(60, 60)
    gray_levels = 1 + 254 * compute_hillshade(ArrayRaster(grid, elevations)).read()
    assert_allclose(gray_levels[1:-1, 1:-1], gdaldem("hillshade", grid, elevations)[1:-1, 1:-1], atol=0.6)


def test_windowed_reads_match_full_read():
    shade = compute_hillshade(
        ArrayRaster(make_case_grid("degrees", 90, 200), add_random_nodata(make_hills(90, 200), 0.1))
    )
    padded = np.pad(shade.read(), 100, constant_values=np.nan)
    for window_fields in np.random.default_rng(0).integers((-20, -20, 1, 1), (90, 200, 80, 80), (30, 4)):
        window = Window(*window_fields.tolist())
        assert_array_equal(shade.read(window), padded[window.get_slices_in(shade.grid.window.with_padding(100))])
