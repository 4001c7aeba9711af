import numpy as np
import pytest
from affine import Affine
from scipy.ndimage import gaussian_filter

from benchmarks.cone import compute_reach_mask
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster


def compute_reach(elevations, sources, degrees, cell_size=(10, 10)):
    grid = Grid("EPSG:3035", Affine(cell_size[0], 0, 4_321_000, 0, -cell_size[1], 3_210_000), *elevations.shape)
    return compute_reach_mask(
        ArrayRaster(grid, elevations), lambda window: sources[window.get_slices_in(grid.window)], degrees
    ).read()


def test_single_peak_reaches_height_over_tangent_across_blocks():
    elevations = np.zeros((700, 600))
    elevations[500, 450] = 1003
    distances = 10 * np.hypot(*(np.indices(elevations.shape) - np.array([500, 450])[:, None, None]))
    assert np.array_equal(compute_reach(elevations, elevations > 0, 45) == 1, (distances < 1003) & (distances > 0))


@pytest.mark.parametrize(("seed", "degrees", "cell_size"), [(0, 20, (10, 10)), (1, 11, (30, 20)), (2, 35, (5, 10))])
def test_reach_matches_brute_force_on_rough_terrain_with_nodata(seed, degrees, cell_size):
    rng = np.random.default_rng(seed)
    elevations = (900 * gaussian_filter(rng.normal(size=(530, 40)), 5) + rng.normal(size=(530, 40))).astype("f4")
    elevations[rng.random(elevations.shape) < 0.02] = np.nan
    sources = gaussian_filter(rng.normal(size=elevations.shape), 2) > 0.25
    rows, columns = np.indices(elevations.shape)
    clearance = np.full(elevations.shape, -np.inf)
    for row, column in np.argwhere(sources):
        drop = np.tan(np.radians(degrees)) * np.hypot(cell_size[1] * (rows - row), cell_size[0] * (columns - column))
        clearance = np.fmax(clearance, elevations[row, column] - drop - elevations)
    is_reached = compute_reach(elevations, sources, degrees, cell_size) == 1
    assert 0.05 < is_reached.mean() < 0.95
    assert not is_reached[clearance < -1e-3].any()
    # A cell may inherit a slightly suboptimal source. The difference is smaller than a DEM's error.
    assert is_reached[clearance > 0.5].all()
