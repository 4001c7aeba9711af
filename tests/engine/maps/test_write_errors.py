import errno
import resource

import numpy as np
import pytest

from headscarp.maps.cog import write_cog
from headscarp.maps.polygons import write_polygons
from headscarp.maps.styles import LegendItem
from tests.support.arrays import make_raster


@pytest.mark.parametrize("size_fraction", [0.1, 0.5, 0.8, 0.95, 0.999])
def test_truncated_cog_raises_operating_system_error(tmp_path, size_fraction):
    """A file size limit simulates a disk that fills up while the map is written."""
    values = make_raster(np.random.default_rng(0).random((600, 700)))
    write_cog(values, tmp_path / "complete.tif")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (int(size_fraction * (tmp_path / "complete.tif").stat().st_size), limits[1])
    )
    try:
        with pytest.raises(OSError) as raised:
            write_cog(values, tmp_path / "truncated.tif")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG


@pytest.mark.parametrize("size_fraction", [0.1, 0.5, 0.8, 0.97, 0.999])
def test_truncated_geopackage_raises_operating_system_error(tmp_path, size_fraction):
    class_raster, legend = (
        make_raster(np.random.default_rng(0).integers(1, 3, (100, 100))),
        [LegendItem("a", "#000000")] * 2,
    )
    write_polygons(class_raster, legend, {}, tmp_path / "complete.gpkg")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (int(size_fraction * (tmp_path / "complete.gpkg").stat().st_size), limits[1])
    )
    try:
        with pytest.raises(OSError) as raised:
            write_polygons(class_raster, legend, {}, tmp_path / "truncated.gpkg")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
