import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.grids.grid import Window
from headscarp.maps.cog import write_cog
from headscarp.maps.tiles import CogOverviewRaster
from tests.support.arrays import make_raster


@pytest.fixture(scope="module")
def stored_cog(tmp_path_factory):
    source = make_raster(np.random.default_rng(0).integers(0, 99, (601, 1100)))
    path = tmp_path_factory.mktemp("cog") / "a.tif"
    write_cog(source, path)
    return path, source.grid


@pytest.mark.parametrize("use_cache", [False, True])
@pytest.mark.parametrize(("max_level", "overview"), [(0, {}), (1, {"overview_level": 0}), (9, {"overview_level": 1})])
def test_overview_values_and_transform_match_gdal(stored_cog, use_cache, max_level, overview):
    level = CogOverviewRaster(*stored_cog, max_level, use_cache=use_cache)
    with rasterio.open(stored_cog[0], **overview) as dataset:
        assert_allclose(level.grid.transform, dataset.transform)
        assert_array_equal(level.read(), dataset.read(1))


def test_cached_blocks_are_read_only(stored_cog):
    with pytest.raises(ValueError, match="read-only"):
        CogOverviewRaster(*stored_cog, use_cache=True).read(Window(0, 0, 5, 5))[:] = 0
