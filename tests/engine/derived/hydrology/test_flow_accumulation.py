"""Catchment areas on surfaces whose drainage is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import make_plane, make_undistorted_grid


@pytest.mark.parametrize("routing", ["single", "multiple"])
@pytest.mark.parametrize("seed", range(4))
def test_basin_with_pits_flats_and_nodata_drains_through_single_outlet(routing, seed):
    elevations = np.random.default_rng(seed).integers(0, 4, (40, 50)).astype(float)
    elevations[10:14, 20:30] = elevations[30, 8] = np.nan
    elevations = np.pad(elevations, 1, constant_values=100)
    elevations[20, 0] = -1

    areas = compute_catchment_area(ArrayRaster(make_undistorted_grid(42, 52), elevations), routing)

    # Some of the rim's own area drains outwards.
    assert 40 * 50 <= areas[20, 0] / 900 <= 42 * 52 + 0.01


def test_flow_does_not_accumulate_along_grid_edge():
    grid = make_undistorted_grid(20, 30)
    areas = compute_catchment_area(ArrayRaster(grid, make_plane(grid, 10, 135)), "single")
    rows, columns = np.indices((20, 30))
    assert_allclose(areas[2:, 2:], 900 * (np.minimum(rows, columns) + 1)[2:, 2:], rtol=1e-4)
