"""Tests of written COGs, as GDAL reads them."""

import struct

import numpy as np
import pytest
import rasterio
from affine import Affine
from numpy.testing import assert_array_equal
from pyproj import CRS

from headscarp.grids.grid import BLOCK_SIZE
from headscarp.grids.rasters import DerivedRaster, save
from headscarp.maps import cog_header
from headscarp.maps.cog import write_cog
from tests.support.arrays import make_raster


@pytest.mark.parametrize("is_big", [False, True])
@pytest.mark.parametrize(
    ("shape", "overview_count"), [((1, 1), 0), ((512, 512), 0), ((513, 7), 1), ((3, 2049), 3), ((1025, 1100), 2)]
)
def test_every_level_is_read_back_in_cog_layout(tmp_path, monkeypatch, shape, overview_count, is_big):
    if is_big:
        monkeypatch.setattr(cog_header, "_MAX_CLASSIC_BYTES", 0)
    values = np.random.default_rng(0).random(shape, np.float32)
    values[values < 0.1] = np.nan
    path = tmp_path / "map.tif"
    write_cog(make_raster(values), path)
    data = path.read_bytes()
    assert data[2] == (43 if is_big else 42)
    with rasterio.open(path) as dataset:
        assert dataset.tags(ns="IMAGE_STRUCTURE") == {"LAYOUT": "COG", "COMPRESSION": "DEFLATE", "INTERLEAVE": "BAND"}
        assert len(dataset.overviews(1)) == overview_count
        end = len(data)
        for level in range(overview_count + 1):
            overview = level - 1 if level else None
            with rasterio.open(path, overview_level=overview) as level_dataset:
                assert np.isnan(level_dataset.nodata)
                assert_array_equal(level_dataset.read(1), values[:: 2**level, :: 2**level])
                positions = [position for position, _ in level_dataset.block_windows(1)]
            for row, column in reversed(positions):
                offset, size = (
                    int(dataset.get_tag_item(f"BLOCK_{name}_{column}_{row}", "TIFF", 1, overview))
                    for name in ("OFFSET", "SIZE")
                )
                assert struct.unpack_from("<I", data, offset - 4) == (size,)
                assert data[offset + size : end] == data[offset + size - 4 : offset + size]
                end = offset - 4


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.001, 0, 70, 0, -0.001, 35)),
        ("EPSG:2263", Affine(30, 5, 900_000, 4, -30, 200_000)),
        (CRS("+proj=laea +lat_0=31.5 +lon_0=77.25 +ellps=GRS80").to_wkt(), Affine(10, 0, 0, 0, 10, 0)),
    ],
)
def test_georeferencing_tags_and_palette_are_kept(tmp_path, crs, transform):
    raster = make_raster(np.resize([1, 2, np.nan], (600, 4)), transform, crs)
    tags = {"classes": '[{"name": "très <haut> & 高"}]'}
    write_cog(raster, tmp_path / "map.tif", tags, palette=["#102030", "#ffee00"])
    with rasterio.open(tmp_path / "map.tif") as dataset:
        assert (dataset.crs, dataset.transform, dataset.nodata) == (raster.grid.crs, transform, 0)
        assert dataset.tags()["classes"] == tags["classes"]
        assert [dataset.colormap(1)[code] for code in (1, 2)] == [(16, 32, 48, 255), (255, 238, 0, 255)]
        assert_array_equal(dataset.read(1), np.resize([1, 2, 0], (600, 4)))


def test_empty_blocks_are_written_without_being_read(tmp_path):
    values = np.full((2, 5 * BLOCK_SIZE), np.nan)
    values[:, -2] = 7
    source, windows = save(make_raster(values)), []
    write_cog(DerivedRaster(source, lambda window: windows.append(window) or source.read(window)), tmp_path / "map.tif")
    assert windows == source.grid.blocks[-1:]
    with rasterio.open(tmp_path / "map.tif") as dataset:
        assert_array_equal(dataset.read(1), values)
        assert dataset.block_size(1, 0, 0) > 0
