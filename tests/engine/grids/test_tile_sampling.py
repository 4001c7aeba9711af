"""Sampling of rasters onto map tiles, and downsampling for overviews."""

import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Transformer

from headscarp.grids.grid import Grid
from headscarp.grids.tile_sampling import downsample_raster, sample_tile
from tests.support.arrays import make_raster


def compute_source_coordinates(source, target):
    """Return the columns and rows in `source` of the cell centres of `target`."""
    cell_rows, cell_columns = np.indices(target.window.shape) + 0.5
    transformed = Transformer.from_crs(target.crs, source.crs, always_xy=True).transform(
        *(target.transform @ (cell_columns, cell_rows))
    )
    return ~source.transform @ transformed


@pytest.mark.parametrize("seed", range(4))
def test_bilinear_sampling_reproduces_plane_and_preserves_nodata(seed):
    rng = np.random.default_rng(seed)
    cell_rows, cell_columns = np.indices((60, 80)) + 0.5
    values = 3 * cell_columns - 2 * cell_rows
    values[20:25, 30:35] = np.nan
    rotated = Affine.translation(500_000, 5_000_000) @ Affine.rotation(rng.uniform(0, 360)) @ Affine.scale(30, -30)
    source = make_raster(values, rotated, "EPSG:32633")
    x, y = Transformer.from_crs(32633, 3857).transform(*(rotated @ (40, 30)))
    target = Grid("EPSG:3857", Affine(17, 0, x - 2500, 0, -17, y + 2000), 231, 300)
    columns, rows = compute_source_coordinates(source.grid, target)
    sampled = sample_tile(lambda _: source, source.grid, target, smooth=True)

    def is_within(top, bottom, left, right, margin):
        return (rows > top - margin) & (rows < bottom + margin) & (columns > left - margin) & (columns < right + margin)

    is_interior = is_within(0, 60, 0, 80, -0.51) & ~is_within(20, 25, 30, 35, 0.51)
    assert_allclose(sampled[is_interior], (3 * columns - 2 * rows)[is_interior], atol=0.01)
    assert np.isnan(sampled[~is_within(0, 60, 0, 80, 0.01) | is_within(20, 25, 30, 35, -0.01)]).all()
    assert not np.isnan(sampled[is_within(0, 60, 0, 80, -0.01) & ~is_within(20, 25, 30, 35, 0.01)]).any()


def test_tile_across_global_grid_seam_samples_both_sides():
    source = make_raster(np.tile(np.arange(360), (180, 1)), Affine(1, 0, 0, 0, -1, 90), "EPSG:4326")
    target = Grid("EPSG:4326", Affine(0.25, 0, -8, 0, -0.25, 10), 4, 64)
    assert_array_equal(sample_tile(lambda _: source, source.grid, target)[0], np.arange(-32, 32) // 4 % 360)


def test_downsampling_averages_valid_cells():
    nan = np.nan
    coarse = downsample_raster(make_raster([[1, 2, nan, nan, 7], [3, 6, nan, nan, nan], [5, nan, 2, 4, 9]]))
    assert_array_equal(coarse.read(), [[3, nan, 7], [5, 3, 9]])
