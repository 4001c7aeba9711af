"""Calibration on strips of known length, on planes of known slope."""

import numpy as np
import pytest
import shapely

from headscarp.features import Features
from headscarp.grids.rasters import ArrayRaster
from headscarp.runout.calibration import MIN_POLYGON_COUNT, calibrate_runout
from headscarp.runout.settings import RunoutSettings
from tests.support.surfaces import make_case_grid, make_plane, make_undistorted_grid

GRID = make_undistorted_grid(120, 120, cell_size=10)


def make_strips(cell_counts, grid=GRID, values=1.0):
    """Return polygons one cell wide that run south from row 1, each in its own column."""
    strips = [
        shapely.box(*grid.cells_to_map(1 + cell_count, column), *grid.cells_to_map(1, column + 1))
        for column, cell_count in enumerate(cell_counts)
    ]
    return Features.from_geometries(np.array(strips, object), grid.crs, values)


def make_dem(slope, grid=GRID):
    return ArrayRaster(grid, make_plane(grid, slope, 180))


def test_grades_take_the_percentiles_of_the_polygons():
    # The strips' end cells are 105 m to 1,155 m apart, in equal steps, on slopes from 15° to 35°.
    grid = make_undistorted_grid(120, 101, cell_size=10.5)
    elevations = -10.5 * np.arange(120)[:, None] * np.tan(np.radians(np.linspace(15, 35, 101)))
    settings = calibrate_runout(ArrayRaster(grid, elevations), [make_strips(range(11, 112), grid)])
    assert (settings.is_calibrated, settings.calibration_count) == (True, 101)
    assert (settings.proximal_angle, settings.distal_angle) == (25, 16)
    assert (settings.proximal_length, settings.distal_length) == pytest.approx((630, 1102.5), abs=1)


def test_lengths_on_a_grid_in_degrees_are_in_metres():
    grid = make_case_grid("degrees", 60, 60)
    settings = calibrate_runout(make_dem(25, grid), [make_strips([11] * 50, grid)])
    # A second of latitude at 60° N is 30.95 m.
    assert (settings.distal_angle, settings.distal_length) == (25, 310)


def test_short_steep_inventory_is_bounded_and_changes_no_other_setting():
    initial_settings = RunoutSettings(min_source_area=5, channel_angle=9)
    settings = calibrate_runout(make_dem(50), [make_strips([8] * 50)], initial_settings)
    assert (settings.proximal_angle, settings.distal_angle, settings.distal_length) == (50, 30, 100)
    assert (settings.min_source_area, settings.channel_angle) == (5, 9)


def test_minimum_count_of_polygons_is_required():
    assert calibrate_runout(make_dem(25), [make_strips([20] * MIN_POLYGON_COUNT)]).is_calibrated
    assert not calibrate_runout(make_dem(25), [make_strips([20] * (MIN_POLYGON_COUNT - 1))]).is_calibrated


@pytest.mark.parametrize(
    "layers",
    [
        pytest.param([], id="no layers"),
        pytest.param([make_strips([7] * 50)], id="small"),
        pytest.param([make_strips([130] * 50)], id="past the edge"),
        pytest.param([make_strips([20] * 50, values=0)], id="non-landslides"),
        pytest.param([make_strips([20] * 25)] * 2, id="duplicates"),
        pytest.param([Features.from_geometries([None, *shapely.points(range(50), 0)], GRID.crs)], id="points"),
    ],
)
def test_unusable_records_leave_the_defaults(layers):
    assert calibrate_runout(make_dem(25), layers) == RunoutSettings()


def test_polygons_with_nodata_are_not_measured():
    elevations = make_plane(GRID, 25, 180)
    elevations[10, :5] = np.nan
    assert calibrate_runout(ArrayRaster(GRID, elevations), [make_strips([20] * 50)]).calibration_count == 45


def test_two_versions_of_an_inventory_count_once_towards_the_cell_limit(monkeypatch):
    monkeypatch.setattr("headscarp.runout.calibration.MAX_LANDSLIDE_CELLS", 450)
    strips = make_strips([8] * 50)
    assert calibrate_runout(make_dem(25), [strips, strips]).calibration_count == 50
