"""Solar radiation, compared with a direct integration of the sun's path."""

import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose

from headscarp.grids.grid import Grid
from tests.support.surfaces import (
    GRID_CASES,
    compute_local_offsets,
    compute_lonlat,
    derive_factor_values,
    make_case_grid,
    make_plane,
    make_undistorted_grid,
)


def integrate_annual_radiation(latitude, slope=0.0, aspect=0.0, horizon=lambda azimuth: 0, sky_view=None):
    """Return the annual radiation in kWh/m² by integrating over the sun's path, with the default atmosphere."""
    latitude, slope, aspect = np.radians([latitude, slope, aspect])
    declination = np.arcsin(np.sin(np.radians(23.44)) * np.sin(np.arange(73)[:, None] / 73 * 2 * np.pi))
    hour_angle = np.linspace(-np.pi, np.pi, 480, endpoint=False)
    altitude = np.arcsin(
        np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
    )
    azimuth = np.pi + np.arctan2(
        np.sin(hour_angle), np.cos(hour_angle) * np.sin(latitude) - np.tan(declination) * np.cos(latitude)
    )
    beam = 1.361 * 8766 * 0.6 ** (1 / np.sin(altitude).clip(1e-3)) * (altitude > 0)
    incidence = np.sin(altitude) * np.cos(slope) + np.cos(altitude) * np.sin(slope) * np.cos(azimuth - aspect)
    direct = np.mean(beam * incidence.clip(0) * (altitude > horizon(azimuth)))
    return direct + np.mean(beam * np.sin(altitude)) * 0.3 / 0.7 * (sky_view or (1 + np.cos(slope)) / 2)


@pytest.mark.parametrize("location", GRID_CASES)
def test_radiation_on_plane_matches_reference(location):
    grid = make_case_grid(location, 12, 12)
    latitude = GRID_CASES[location][2]
    for slope, aspect in [(0, 0), (30, 0), (30, 180), (45, 100), (15, 290)]:
        radiation = derive_factor_values(grid, make_plane(grid, slope, aspect), "solar_radiation")
        expected = integrate_annual_radiation(latitude, slope, aspect)
        # Sixteen directions only approximate the boundary of the sky that the plane itself blocks.
        assert_allclose(radiation, expected, atol=0.015 * integrate_annual_radiation(latitude))


@pytest.mark.parametrize("radius_cells", [30, 300], ids=["near", "far"])
def test_crater_rim_shades_floor_within_horizon_distance(radius_cells):
    grid = make_undistorted_grid(2 * radius_cells + 1, 2 * radius_cells + 1, cell_size=10)
    radius = np.hypot(*compute_local_offsets(grid))
    rim = np.radians(25)
    elevations = np.where(radius > 6 * radius_cells, radius * np.tan(rim), 0)
    radiation = derive_factor_values(grid, elevations, "solar_radiation")[radius_cells, radius_cells]
    # Distant terrain is sampled with a position error of up to 8 cells, which raises the horizon by about 1°.
    expected = integrate_annual_radiation(45, horizon=lambda _: rim, sky_view=np.cos(rim) ** 2)
    assert radiation == pytest.approx(expected, 0.015)
    unshaded = derive_factor_values(grid, elevations, "solar_radiation", solar_horizon_distance=5 * radius_cells)[
        radius_cells, radius_cells
    ]
    assert unshaded == pytest.approx(integrate_annual_radiation(45), 0.002)


@pytest.mark.parametrize("latitude", [45, -45])
def test_ridge_casts_shadow_in_both_hemispheres(latitude):
    elevations = np.zeros((21, 81))
    elevations[8:13] = 120
    radiation = derive_factor_values(make_undistorted_grid(21, 81, latitude=latitude), elevations, "solar_radiation")
    for row, ridge_azimuth in ((4, np.pi), (16, 0)):

        def compute_horizon(azimuth, ridge_azimuth=ridge_azimuth):
            return np.arctan(np.cos(azimuth - ridge_azimuth))

        expected = integrate_annual_radiation(latitude, horizon=compute_horizon, sky_view=(1 + np.cos(np.pi / 4)) / 2)
        assert radiation[row, 40] == pytest.approx(expected, 0.015)


def test_radiation_on_flat_terrain_varies_smoothly_with_latitude():
    grid = Grid("EPSG:4326", Affine(0.1, 0, 0, 0, -0.1, 70), 600, 3)
    radiation = derive_factor_values(grid, np.zeros((600, 3)), "solar_radiation")[:, 1]
    assert_allclose(
        radiation[::50], [integrate_annual_radiation(latitude) for latitude in compute_lonlat(grid)[1][::50, 1]], 0.002
    )
    assert np.abs(np.diff(radiation, 2)).max() < 0.2
