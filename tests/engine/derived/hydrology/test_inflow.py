"""Rivers that enter a DEM, on valleys whose shape and direction are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.derived.hydrology import downsampling, inflow, tiled_routing
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import add_random_nodata, derive_factor_values, make_hills, make_undistorted_grid

GRID = make_undistorted_grid(120, 81)
ROWS, COLUMNS = np.indices(GRID.window.shape)
RIVER_COLUMN = 40


def make_valley(gradient=0.1):
    """Return a valley whose river flows south at `gradient`, between ridges 20 cells away that are 200 m higher."""
    return 1000 - gradient * 30 * ROWS + 200 - 10 * np.abs(np.abs(COLUMNS - RIVER_COLUMN) - 20)


def compute_added_area(elevations, routing="multiple"):
    dem = ArrayRaster(GRID, elevations)
    areas = compute_catchment_area(dem, routing, inflow=inflow.estimate_inflow(dem))
    return areas - compute_catchment_area(dem, routing)


@pytest.mark.parametrize("routing", ["single", "multiple"])
@pytest.mark.parametrize("max_coarse_cells", [10_000, 3000])
def test_entering_river_carries_documented_area(routing, max_coarse_cells, monkeypatch):
    monkeypatch.setattr(downsampling, "MAX_COARSE_CELLS", max_coarse_cells)
    added_areas = compute_added_area(make_valley(), routing)
    # At 10%, the river climbs to its rim in 2 km. A search at half the resolution finds the rim 10 m lower.
    assert_allclose(added_areas[5:, RIVER_COLUMN], 2e6 * 2**1.25, rtol=0.1)
    assert not added_areas[:, : RIVER_COLUMN - 5].any()


def test_river_enters_from_nodata_and_crosses_hole():
    elevations = make_valley()
    elevations[:10] = elevations[20:24, 38:43] = np.nan
    assert_allclose(compute_added_area(elevations)[30:, RIVER_COLUMN], 2e6 * 2**1.25, rtol=0.1)


def test_river_behind_barrier_is_not_drained_backwards():
    elevations = make_valley(gradient=0.01)
    elevations[30] = np.maximum(elevations[30], 1008)
    assert compute_added_area(elevations)[31:, RIVER_COLUMN].min() > 1e7


def test_river_that_rises_inside_gets_no_inflow():
    elevations = make_valley() - 30 * np.maximum(20 - ROWS, 0)
    assert not compute_added_area(elevations).any()


def test_island_with_valleys_gets_no_inflow():
    elevations = make_hills(120, 81) - 700 - 9 * np.hypot((ROWS - 60) * 2 / 3, COLUMNS - 40)
    elevations[elevations < 0] = np.nan
    assert not compute_added_area(elevations).any()


def test_pass_in_divide_of_catchment_gets_no_inflow():
    elevations = make_valley() + 10 * np.maximum(10 - ROWS, 0)
    elevations[np.abs(COLUMNS - RIVER_COLUMN) > 20] = np.nan
    assert not compute_added_area(elevations).any()


def test_setting_selects_inflow_for_twi_and_streams():
    names = "twi", "distance_to_streams"
    twi, distances = derive_factor_values(GRID, make_valley(), *names)
    closed_twi, closed_distances = derive_factor_values(GRID, make_valley(), *names, infer_inflow=False)
    assert twi[3, RIVER_COLUMN] > closed_twi[3, RIVER_COLUMN] + 3
    assert distances[3, RIVER_COLUMN] == pytest.approx(0, abs=1)
    assert closed_distances[3, RIVER_COLUMN] > 200
    assert_array_equal(twi[:, :30], closed_twi[:, :30])


@pytest.mark.parametrize("seed", range(6))
def test_inflow_is_routed_alike_in_tiles_on_ragged_terrain(seed, monkeypatch):
    monkeypatch.setattr(downsampling, "MAX_COARSE_CELLS", (10_000, 1000)[seed % 2])
    elevations = add_random_nodata(make_hills(120, 81, seed).round() - 8 * ROWS, seed / 20, seed)
    expected = derive_factor_values(GRID, elevations, "twi")
    monkeypatch.setattr(tiled_routing, "MAX_IN_MEMORY_CELLS", 0)
    monkeypatch.setattr(tiled_routing, "TILE_SIZE", 48)
    assert_allclose(derive_factor_values(GRID, elevations, "twi"), expected, atol=1e-5)
    assert_array_equal(np.isfinite(expected), np.isfinite(elevations))
