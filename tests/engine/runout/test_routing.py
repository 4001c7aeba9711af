"""Runout on surfaces whose reach follows from their geometry."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from headscarp.errors import LimitError
from headscarp.grids.rasters import ArrayRaster, ComputedRaster, save
from headscarp.progress import Progress
from headscarp.runout.routing import compute_runout
from headscarp.runout.settings import RunoutGrade, RunoutSettings
from tests.support.surfaces import (
    GRID_CASES,
    add_random_nodata,
    compute_local_offsets,
    make_case_grid,
    make_hills,
    make_undistorted_grid,
)

CELL_SIZE = 10
# No cell drains this much, so the surface has no channel.
NO_CHANNELS = {"min_channel_area": 1e12}
SHORT_SLIDES = {"proximal_angle": 40, "proximal_length": 30, "distal_angle": 30, "distal_length": 100}


def to_gradient(degrees):
    return math.tan(math.radians(degrees))


def route(elevations, is_source, grid=None, **settings):
    grid = grid or make_undistorted_grid(*elevations.shape, CELL_SIZE)
    settings = RunoutSettings(**{"min_source_area": 0} | settings)
    return compute_runout(ArrayRaster(grid, elevations), ArrayRaster(grid, is_source), settings)


def make_mask(shape, index):
    mask = np.zeros(shape, bool)
    mask[index] = True
    return mask


def extrude_profile(distances, heights, row_count=80, column_count=41):
    """Return a surface that varies only from row to row, through `heights` at `distances` in metres from row 0."""
    return np.tile(np.interp(np.arange(row_count) * CELL_SIZE, distances, heights)[:, None], column_count)


def make_valley(distances, heights, row_count):
    """Return a V-shaped valley along column 20, whose sides slope at 31°."""
    return extrude_profile(distances, heights, row_count) + 0.6 * CELL_SIZE * np.abs(np.arange(41) - 20)


def find_last_row(runout, grade):
    return np.nonzero(runout.grades.read() >= grade)[0].max()


def test_slides_stop_where_their_energy_lines_meet_a_flat():
    elevations = extrude_profile([0, 100], [100, 0])
    runout = route(elevations, make_mask(elevations.shape, (0, 20)), proximal_length=500, **NO_CHANNELS)
    assert find_last_row(runout, RunoutGrade.PROXIMAL) == 100 / to_gradient(30) // CELL_SIZE
    assert find_last_row(runout, RunoutGrade.DISTAL) == 100 / to_gradient(20) // CELL_SIZE
    assert runout.grades.read()[0, 20] == RunoutGrade.NONE


def test_slides_stop_at_their_lengths_on_a_long_slope():
    elevations = extrude_profile([0, 800], [800, 0])
    runout = route(elevations, make_mask(elevations.shape, (5, 20)), proximal_length=105, distal_length=305)
    assert find_last_row(runout, RunoutGrade.PROXIMAL) == 5 + 10
    assert find_last_row(runout, RunoutGrade.DISTAL) == 5 + 30
    assert find_last_row(runout, RunoutGrade.CHANNEL) == 79


def test_slide_spreads_symmetrically_and_never_upslope():
    elevations = extrude_profile([0, 800], [560, 0])
    is_reached = route(elevations, make_mask(elevations.shape, (10, 20))).grades.read() >= RunoutGrade.DISTAL
    assert_array_equal(is_reached, is_reached[:, ::-1])
    assert not is_reached[:11].any()
    assert is_reached[15, 15:26].all()


def test_slope_gentler_than_every_travel_angle_has_no_runout():
    elevations = extrude_profile([0, 800], [800 * to_gradient(10), 0])
    assert not route(elevations, make_mask(elevations.shape, np.s_[:10])).grades.read().any()


def test_ridge_shields_the_ground_behind_it():
    open_elevations = extrude_profile([0, 200], [200, 0])
    is_source = make_mask(open_elevations.shape, 0)
    assert route(open_elevations, is_source).grades.read()[45].all()
    # The crest, 60 m high at 350 m, is below the 20° energy line, so a cone would pass over it.
    elevations = extrude_profile([0, 200, 290, 350, 410], [200, 0, 0, 60, 0])
    grades = route(elevations, is_source).grades.read()
    assert grades[25].all()
    assert not grades[35:].any()


@pytest.mark.parametrize("pit_elevation", [-15, np.nan], ids=["pit", "gap"])
def test_slide_crosses_a_pit_or_a_gap(pit_elevation):
    elevations = extrude_profile([0, 100], [100, 0])
    elevations[14:18, 5:36] = pit_elevation
    runout = route(elevations, make_mask(elevations.shape, (0, 20)), **NO_CHANNELS)
    assert find_last_row(runout, RunoutGrade.DISTAL) == 100 / to_gradient(20) // CELL_SIZE
    assert_array_equal(runout.trace_path(27, 20).rows, np.arange(28))
    assert_array_equal(np.isnan(runout.grades.read()), np.isnan(elevations))


def test_slopes_inside_a_deep_closed_basin_have_runout():
    radii = CELL_SIZE * np.hypot(*(np.indices((121, 121)) - 60))
    elevations = np.clip(radii - 300, 0, 250)
    runout = route(elevations, make_mask(elevations.shape, (20, 60)), **NO_CHANNELS)
    assert find_last_row(runout, RunoutGrade.DISTAL) == 20 + 100 / to_gradient(20) // CELL_SIZE


def test_debris_flow_follows_a_long_channel_although_slides_are_short():
    # The valley is longer than a block of the grid, and has a dam 10 m above its bed.
    elevations = make_valley([0, 7000], [7000 * to_gradient(15), 0], 700)
    elevations[300] += 10
    runout = route(elevations, make_mask(elevations.shape, (20, 5)), **SHORT_SLIDES)
    grades = runout.grades.read()
    assert (grades[50:, 20] == RunoutGrade.CHANNEL).all()
    assert not grades[50:, :15].any()
    assert not grades[50:, 26:].any()
    path = runout.trace_path(699, 20)
    assert (path.grade, path.rows[0], path.columns[0]) == (RunoutGrade.CHANNEL, 20, 5)


def test_debris_flow_stops_at_its_travel_angle_in_a_gentle_channel():
    elevations = make_valley([0, 500, 3000], [300 + 2500 * to_gradient(5), 2500 * to_gradient(5), 0], 300)
    runout = route(elevations, make_mask(elevations.shape, (0, 20)))
    expected_length = (300 - 500 * to_gradient(5)) / (to_gradient(11) - to_gradient(5))
    assert find_last_row(runout, RunoutGrade.CHANNEL) == expected_length // CELL_SIZE


def test_debris_flow_spends_its_kinetic_head_in_a_level_channel():
    elevations = make_valley([0, 1000], [600, 0], 300)
    runout = route(elevations, make_mask(elevations.shape, (0, 20)))
    assert find_last_row(runout, RunoutGrade.CHANNEL) == 100 + 12 / to_gradient(3.5) // CELL_SIZE


def test_debris_flow_spreads_over_a_fan():
    rows, columns = CELL_SIZE * np.indices((200, 121))
    fan = -to_gradient(7) * np.hypot(rows - 1000, columns - 600)
    valley = 0.5 * (1000 - rows) + 0.6 * np.abs(columns - 600)
    elevations = np.where(rows <= 1000, valley, fan)
    grades = route(elevations, make_mask(elevations.shape, (0, 60))).grades.read()
    assert (grades[120, 50:71] == RunoutGrade.CHANNEL).all()


@pytest.mark.parametrize("case_name", GRID_CASES)
def test_reach_is_in_true_metres(case_name):
    grid = make_case_grid(case_name, 101, 101)
    radii = np.hypot(*compute_local_offsets(grid))
    elevations = np.maximum(300 - radii, 0)
    runout = route(elevations, radii == radii.min(), grid, distal_length=5000)
    is_reached = runout.grades.read() >= RunoutGrade.DISTAL
    expected_radius = 300 / to_gradient(20)
    assert not is_reached[radii > expected_radius + 1].any()
    # Along a row or a column the path is straight. Elsewhere its eight directions lengthen it by up to 18%.
    for index in np.s_[50, 51:], np.s_[:50, 50]:
        assert_array_equal(is_reached[index], radii[index] < expected_radius)
    assert is_reached[(radii > 1) & (radii < expected_radius / 1.18)].all()
    assert runout.trace_path(50, 60).length == pytest.approx(radii[50, 60], rel=1e-3)


@pytest.mark.parametrize("cell_size", [2, 10, 50])
def test_reach_does_not_depend_on_cell_size(cell_size):
    distances = np.arange(0, 700, cell_size)
    elevations = np.tile(np.maximum(150 - distances, 0.0)[:, None], 9)
    grid = make_undistorted_grid(*elevations.shape, cell_size)
    runout = route(elevations, make_mask(elevations.shape, 0), grid)
    assert find_last_row(runout, RunoutGrade.DISTAL) == 150 / to_gradient(20) // cell_size


def test_patches_below_the_minimum_area_are_not_sources():
    elevations = extrude_profile([0, 100], [100, 0])
    large_patch = make_mask(elevations.shape, ([0, 1, 2, 3], [3, 4, 5, 6]))
    small_patch = make_mask(elevations.shape, np.s_[0, 33:36])
    grades = route(elevations, large_patch | small_patch, min_source_area=350).grades.read()
    assert grades.any()
    assert_array_equal(grades, route(elevations, large_patch).grades.read())


@pytest.fixture(scope="module")
def hills():
    """Return hills with gaps, which span two blocks, and a mask of scattered sources."""
    elevations = add_random_nodata(make_hills(60, 560) / 3, 0.01)
    return elevations, np.random.default_rng(1).random(elevations.shape) < 0.01


def test_runout_of_more_sources_includes_that_of_each_subset(hills):
    elevations, is_source = hills
    is_in_subset = np.random.default_rng(2).random(elevations.shape) < 0.5
    grades = np.nan_to_num(route(elevations, is_source).grades.read())
    for subset in is_in_subset, ~is_in_subset:
        subset_grades = np.nan_to_num(route(elevations, is_source & subset).grades.read())
        assert (grades >= subset_grades).all()
        assert (grades > subset_grades).any()


@pytest.mark.parametrize(
    "settings",
    [{"distal_angle": 25}, {"proximal_angle": 35}, {"channel_angle": 25}, {"distal_length": 100}],
    ids=lambda settings: next(iter(settings)),
)
def test_less_mobile_settings_reach_a_subset(hills, settings):
    grades = np.nan_to_num(route(*hills).grades.read())
    restricted_grades = np.nan_to_num(route(*hills, **settings).grades.read())
    assert (grades >= restricted_grades).all()
    assert (grades > restricted_grades).any()


def test_paths_lead_from_a_source_at_the_travel_angle_or_more(hills):
    elevations, is_source = hills
    runout = route(elevations, is_source)
    grades = runout.grades.read()
    for grade, angle in (RunoutGrade.CHANNEL, 11), (RunoutGrade.DISTAL, 20), (RunoutGrade.PROXIMAL, 30):
        for row, column in np.random.default_rng(3).choice(np.argwhere(grades == grade), 30):
            path = runout.trace_path(row, column)
            assert is_source[path.rows[0], path.columns[0]]
            assert (path.grade, path.rows[-1], path.columns[-1]) == (grade, row, column)
            assert (np.abs(np.diff([path.rows, path.columns])).max(axis=0) == 1).all()
            drop = elevations[path.rows[0], path.columns[0]] - elevations[row, column]
            assert math.degrees(math.atan2(drop, path.length)) > angle - 0.01
    for row, column in np.argwhere(grades == 0)[0], np.argwhere(np.isnan(grades))[0], (-1, 5):
        assert runout.trace_path(row, column) is None


def test_path_is_traced_from_saved_rasters():
    elevations = extrude_profile([0, 100], [100, 0])
    runout = route(elevations, make_mask(elevations.shape, (0, 20)))
    path = replace(runout, grades=save(runout.grades), steps=save(runout.steps)).trace_path(20, 20)
    assert_array_equal([path.rows, path.columns], [np.arange(21), np.full(21, 20)])
    assert path.length == pytest.approx(200, rel=1e-4)


def find_external_cells(elevations, **settings):
    return route(elevations, np.zeros(elevations.shape), **settings).external.read()


def test_ground_below_a_slope_that_leaves_the_grid_is_external():
    # The slope falls 80 m on the grid, so it is taken to rise 80 m beyond it.
    external = find_external_cells(extrude_profile([0, 80], [80, 0], 200, 121), **NO_CHANNELS)
    assert_array_equal(np.flatnonzero(external[:, 60]), np.arange(160 / to_gradient(20) // CELL_SIZE + 1))


def test_plain_and_interior_hill_have_no_external_cells():
    radii = CELL_SIZE * np.hypot(*(np.indices((261, 261)) - 130))
    assert not find_external_cells(np.maximum(200 - radii, 0)).any()


def test_channel_that_enters_the_grid_is_external():
    external = find_external_cells(make_valley([0, 3000], [3000 * to_gradient(15), 0], 300), **SHORT_SLIDES)
    assert external[:, 20].all()


def test_ground_below_a_gap_is_external_unless_the_gap_is_small():
    radii = CELL_SIZE * np.hypot(*(np.indices((261, 261)) - 130))
    elevations = np.maximum(200 - radii, 0)
    elevations[130, 135] = np.nan
    assert np.nansum(find_external_cells(elevations, min_source_area=1000)) == 0
    elevations[radii < 100] = np.nan
    external = find_external_cells(elevations, min_source_area=1000)
    assert_array_equal(np.isnan(external), np.isnan(elevations))
    assert external[(radii > 120) & (radii < 300)].all()
    assert not external[radii > 700].any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 5)])
def test_degenerate_grids_have_no_runout(shape):
    runout = route(np.full(shape, np.nan), np.ones(shape))
    assert np.isnan([runout.grades.read(), runout.external.read()]).all()
    runout = route(np.zeros(shape), np.ones(shape))
    assert not np.any([runout.grades.read(), runout.external.read()])


def test_oversized_grid_is_refused_before_reading():
    raster = ComputedRaster(make_undistorted_grid(10_001, 10_000), lambda window: pytest.fail("The raster was read."))
    with pytest.raises(LimitError, match="limited to 100,000,000 cells"):
        compute_runout(raster, raster)


def test_sources_on_another_grid_are_refused():
    dem, sources = (ArrayRaster(make_undistorted_grid(4, 4, size), np.ones((4, 4))) for size in (10, 20))
    with pytest.raises(ValueError, match="sources must be on the grid of dem"):
        compute_runout(dem, sources)


def test_progress_rises_to_one(hills):
    dem, sources = (ArrayRaster(make_undistorted_grid(*values.shape), values) for values in hills)
    fractions = []
    compute_runout(dem, sources, progress=Progress(lambda fraction, _: fractions.append(fraction)))
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == pytest.approx(1)
