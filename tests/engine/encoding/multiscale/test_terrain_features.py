"""Tests of the terrain features on surfaces whose values are known analytically."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from headscarp.encoding.multiscale.neighborhoods import GaussianNeighborhood
from headscarp.encoding.multiscale.terrain_features import TerrainFeatures
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import (
    GRID_CASES,
    add_random_nodata,
    compute_local_offsets,
    make_case_grid,
    make_hills,
    make_plane,
    make_undistorted_grid,
)

CENTER_CELL = 40, 40


def compute_features(grid, elevations, scale, sigma_m, **options):
    """Return the features of one scale by name, with their bytes converted to the range 0 to 1."""
    group = TerrainFeatures(ArrayRaster(grid, elevations), {scale: GaussianNeighborhood(grid, sigma_m)}, **options)
    return {
        descriptor.name.split(" within")[0]: values / 255
        for descriptor, values in zip(group.descriptors, group.read(grid.window), strict=True)
    }


def compress_gradient(gradient):
    return np.sqrt(gradient / (1 + gradient))


def assert_within_quantization_step(actual, expected):
    assert_allclose(actual, expected, atol=1.01 / 255)


@pytest.mark.parametrize("location", GRID_CASES)
@pytest.mark.parametrize("sigma_m", [60, 240])
def test_features_of_a_plane_are_unbiased_at_edges_and_beside_nodata(location, sigma_m):
    grid = make_case_grid(location, 50, 70)
    elevations = add_random_nodata(make_plane(grid, 25, 120), 0.2)
    elevations[10:30, 20:45] = np.nan
    is_valid = ~np.isnan(elevations)
    features = {name: values[is_valid] for name, values in compute_features(grid, elevations, 2, sigma_m).items()}
    assert_within_quantization_step(features["relative height"], 0.5)
    assert_within_quantization_step(features["mean slope"], np.sqrt(25 / 90))
    assert_within_quantization_step(features["eastness"], (1 + np.sin(np.radians(120))) * 127 / 255)
    assert_within_quantization_step(features["northness"], (1 + np.cos(np.radians(120))) * 127 / 255)
    for name in ("spread of slope", "unevenness", "mean bend"):
        assert_within_quantization_step(features[name], 0)


def test_relief_drop_and_rise_of_a_plane_equal_its_gradient():
    grid = make_undistorted_grid(81, 81)
    gradient = np.tan(np.radians(20))
    features = compute_features(grid, make_plane(grid, 20, 90), 8, 240)
    for name in ("spread of height", "drop to the lowest ground", "rise to the highest ground"):
        assert_within_quantization_step(features[name][CENTER_CELL], compress_gradient(gradient))


@pytest.mark.parametrize("scale", [1, 8])
def test_drop_and_rise_match_scipy_maximum_filter_beside_nodata(scale):
    grid = make_undistorted_grid(30, 45)
    elevations = add_random_nodata(make_hills(30, 45), 0.2)
    is_valid = ~np.isnan(elevations)
    features = compute_features(grid, elevations, scale, 30 * scale, reflects_edges=False)
    for name, heights in ("rise to the highest ground", elevations), ("drop to the lowest ground", -elevations):
        maxima = ndimage.maximum_filter(np.where(is_valid, heights, -np.inf), 2 * scale + 1)
        expected = compress_gradient((maxima - heights)[is_valid] / (30 * scale))
        assert_allclose(features[name][is_valid], expected, atol=0.51 / 255)


@pytest.mark.parametrize("slope", [1, 45, 80])
def test_plane_of_any_steepness_has_no_unevenness(slope):
    grid = make_undistorted_grid(9, 9)
    assert not compute_features(grid, make_plane(grid, slope, 30), 1, 30)["unevenness"].any()


@pytest.mark.parametrize("sign", [1, -1], ids=["dome", "bowl"])
def test_features_at_the_vertex_of_a_paraboloid_match_their_analytic_values(sign):
    grid = make_undistorted_grid(81, 81)
    curvature = 0.002
    east, north = compute_local_offsets(grid)
    elevations = 3000 - sign * curvature / 2 * (east**2 + north**2)
    features = {name: values[CENTER_CELL] for name, values in compute_features(grid, elevations, 2, 60).items()}
    # The squared distance is exponentially distributed, so its mean equals its standard deviation.
    assert features["relative height"] == pytest.approx(0.5 + sign / 4, abs=0.01)
    # The centre cell is flat, so its curvature is 0, and its weight in the mean is 1 / (2π 2²).
    expected_curvature = compress_gradient(2 * curvature * 30 * (1 - 1 / (8 * np.pi)))
    assert_within_quantization_step(features["mean bend"], expected_curvature)
    assert features["unevenness"] > 0.95
    assert features["rise to the highest ground" if sign > 0 else "drop to the lowest ground"] == 0
