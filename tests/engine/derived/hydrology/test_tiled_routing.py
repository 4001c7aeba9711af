"""Routing by tiles, compared with routing the whole grid."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from headscarp.derived.hydrology import downsampling, tiled_routing
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster, ComputedRaster
from tests.support.surfaces import derive_factor_values, make_case_grid, make_plane, make_undistorted_grid

TERRAIN_KINDS = "noise", "hills", "terraces", "flat", "plane", "islands", "corridor", "large hole", "nodata"


def use_tiles(monkeypatch, tile_size):
    monkeypatch.setattr(tiled_routing, "MAX_IN_MEMORY_CELLS", 0)
    monkeypatch.setattr(tiled_routing, "TILE_SIZE", tile_size)


def make_terrain(kind, grid, rng):
    noise = rng.normal(size=grid.window.shape)
    rows, columns = np.indices(noise.shape)
    hills = 100 + 60 * ndimage.gaussian_filter(noise, 4)
    is_hole = ndimage.gaussian_filter(rng.normal(size=noise.shape), 2) > 0.2
    # The lake has one outlet, so its flow paths are long and wind between the islands.
    islands = np.pad(50.0 * (noise[1:-1, 1:-1] > 0.4), 1, constant_values=40)
    islands[:3, 5] = -1
    return {
        "noise": noise,
        "hills": hills,
        "terraces": np.where(is_hole, np.nan, hills.round()),
        "flat": np.zeros_like(noise),
        "plane": make_plane(grid, 10, 180),
        "islands": islands,
        "corridor": np.where(abs(rows - columns) < 5, hills, np.nan),
        "large hole": np.where(np.pad(np.ones_like(noise[3:-3, 3:-3]), 3), np.nan, hills),
        "nodata": np.full_like(noise, np.nan),
    }[kind]


@pytest.mark.parametrize("routing", ["single", "multiple"])
@pytest.mark.parametrize(("tile_size", "height", "width"), [(13, 40, 51), (32, 64, 159), (48, 101, 70)])
@pytest.mark.parametrize("kind", TERRAIN_KINDS)
def test_tiled_areas_equal_whole_grid_areas(kind, tile_size, height, width, routing, monkeypatch):
    grid = make_case_grid("degrees", height, width)
    elevations = make_terrain(kind, grid, np.random.default_rng(tile_size))
    dem = ArrayRaster(grid, elevations)
    use_tiles(monkeypatch, tile_size)

    actual = tiled_routing.compute_catchment_raster(dem, routing).read()

    has_data = ~np.isnan(elevations)
    # The float32 sums are added in a different order.
    assert_allclose(actual[has_data], compute_catchment_area(dem, routing)[has_data], rtol=1e-5)


def test_tiled_wetness_index_equals_whole_grid_index(monkeypatch):
    grid = make_undistorted_grid(90, 600)
    elevations = make_terrain("terraces", grid, np.random.default_rng(0))
    expected = derive_factor_values(grid, elevations, "twi")
    use_tiles(monkeypatch, 64)
    assert_allclose(derive_factor_values(grid, elevations, "twi"), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", TERRAIN_KINDS)
def test_areas_in_part_of_grid_equal_whole_grid_areas(kind, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    grid = make_undistorted_grid(52, 62)
    elevations = make_terrain(kind, grid, rng)
    dem = ArrayRaster(grid, elevations)
    routing = ("single", "multiple")[seed % 2]
    windows = [Window(*rng.integers(0, 42, 2).tolist(), 9, 11) for _ in range(2)]
    use_tiles(monkeypatch, 13)
    monkeypatch.setattr(downsampling, "MAX_COARSE_CELLS", 300)

    actual = tiled_routing.compute_catchment_raster(dem, routing, blocks=windows).read()

    is_compared = np.zeros(elevations.shape, bool)
    for window in windows:
        is_compared[window.get_slices_in(grid.window)] = True
    is_compared &= ~np.isnan(elevations)
    assert_allclose(actual[is_compared], compute_catchment_area(dem, routing)[is_compared], rtol=1e-5)


def test_only_tiles_near_catchment_are_read_for_routing(monkeypatch):
    grid = make_undistorted_grid(100, 120)
    rows, columns = np.indices(grid.window.shape)
    # A valley runs south between ridges at the columns 40 and 80.
    elevations = 1000 - 5 * rows + 10 * np.abs(columns % 40 - 20)
    tile_reads = set()

    def read_window(window):
        if window != grid.window:
            tile_reads.add(window)
        return elevations[window.get_slices_in(grid.window)]

    use_tiles(monkeypatch, 10)
    tiled_routing.compute_catchment_raster(ComputedRaster(grid, read_window), "multiple", blocks=[Window(12, 55, 5, 9)])

    assert 4 * 2 <= len(tile_reads) < 120 / 3
