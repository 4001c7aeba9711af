import numpy as np
import pytest

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.errors import InputError
from headscarp.grids.rasters import save
from headscarp.units.cells import MappedCells
from tests.support.arrays import make_factor, make_raster
from tests.support.files import make_ramp


def test_disjoint_factors_raise_error_naming_the_sparsest():
    top = np.where(np.arange(20)[:, None] < 5, make_ramp(), np.nan)
    with pytest.raises(InputError, match="“rain” covers the least"):
        MappedCells([make_factor(np.where(np.isnan(top), 1, np.nan)), make_factor(top, name="rain")], None)


def test_factors_derived_from_sparse_disk_raster_equal_those_from_an_array():
    """`save` knows which blocks are empty, so only the first DEM lets the derivation skip them."""
    elevations = np.full((40, 1600), np.nan)
    elevations[5:30, 490:540] = np.random.default_rng(0).normal(500, 5, (25, 50))
    dem = make_raster(elevations)
    settings = TerrainSettings(solar_horizon_distance=100)
    sparse_factors = derive_terrain(save(dem), settings)
    for actual, expected in zip(sparse_factors, derive_terrain(dem, settings), strict=True):
        assert np.array_equal(actual.raster.read(), expected.raster.read(), equal_nan=True)
    cells = MappedCells(sparse_factors, None)
    assert [cells.get_mapped_window(block)[0] for block in cells.block_indices] == [(5, 490, 25, 22), (5, 512, 25, 28)]
