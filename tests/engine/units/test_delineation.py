import numpy as np
import pytest
from scipy import ndimage

from headscarp.units.delineation import delineate_slope_units
from tests.support.arrays import make_raster


def test_parallel_valleys_give_one_unit_to_each_side():
    """Three straight valleys run south, with their floors in the columns 15, 45 and 75."""
    rows, columns = np.indices((60, 91))
    elevations = 5.0 * np.abs(columns % 30 - 15) - 0.5 * rows
    labels = delineate_slope_units(make_raster(elevations), channel_hectares=5).read()
    sides = [np.unique(labels[2:-2, start + 2 : start + 14]) for start in range(0, 90, 15)]
    assert [len(side) for side in sides] == [1] * 6
    assert len(np.unique(sides)) == 6


@pytest.mark.parametrize("seed", range(4))
def test_units_are_connected_numbered_and_large_enough_and_cover_exactly_the_dem(seed):
    elevations = 2000 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(120, 140)), 6)
    elevations[:20, :30] = np.nan
    elevations[60:62, 70:72] = np.nan
    labels = delineate_slope_units(make_raster(elevations), channel_hectares=1).read()
    assert np.array_equal(np.isnan(labels), np.isnan(elevations))
    cell_counts = np.bincount(np.nan_to_num(labels).astype(int).ravel())[1:]
    assert cell_counts.min() >= 30
    assert 60 < cell_counts.mean() < 300
    assert all(ndimage.label(labels == unit_id)[1] == 1 for unit_id in range(1, len(cell_counts) + 1))


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (40, 40)])
def test_level_dem_gives_every_cell_a_unit(shape):
    assert (delineate_slope_units(make_raster(np.zeros(shape))).read() >= 1).all()
