"""Truncated, oversized and unsafe files are rejected with a message that names the cause."""

import zipfile

import numpy as np
import openpyxl
import pytest
import rasterio
from pyproj import CRS

from headscarp.errors import InputError, LimitError
from headscarp.grids.crs import parse_crs
from tests.engine.readers.raster.test_layers import DRIVERS
from tests.engine.readers.reading import read_layer
from tests.support.files import (
    DEFAULT_TRANSFORM,
    UTM_CRS,
    make_cell_box,
    make_ramp,
    write_raster,
    write_text,
    write_vector,
    write_zip,
)


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


@pytest.mark.parametrize("suffix", DRIVERS)
def test_truncated_raster_is_rejected(tmp_path, suffix):
    path = write_raster(tmp_path / f"a.{suffix}", make_ramp(300, 300), driver=DRIVERS[suffix])
    truncate_file(path)
    with pytest.raises(InputError, match=f"“a.{suffix}” cannot be read"):
        read_layer(path)


@pytest.mark.parametrize("name", ["a.shp", "a.shx", "a.dbf", "a.gpkg", "a.geojson", "a.kml"])
def test_truncated_vector_file_is_rejected(tmp_path, name):
    path = tmp_path / ("a.shp" if name in ("a.shx", "a.dbf") else name)
    write_vector(path, [make_cell_box(row, 0) for row in range(2000)], number=list(range(2000)))
    truncate_file(tmp_path / name)
    with pytest.raises(InputError, match=f"“{path.name}” cannot be read"):
        read_layer(path, "inventory")


def test_truncated_zip_or_workbook_is_rejected(tmp_path):
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    for path in (tmp_path / "a.xlsx", write_zip(tmp_path / "b.zip", {"b.csv": "lon,lat\n1,2\n"})):
        truncate_file(path)
        with pytest.raises(InputError, match="cut short"):
            read_layer(path, "inventory")


def test_sparse_raster_over_cell_limit_is_rejected_before_reading(tmp_path):
    layout = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 150_000, 150_000, 1, UTM_CRS, DEFAULT_TRANSFORM, "float32", **layout
    ).close()
    with pytest.raises(LimitError, match="22,500,000,000 cells"):
        read_layer(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.zip", "a.kmz", "a.xlsx"])
def test_zip_bomb_is_rejected_before_extraction(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.csv", "0")
        archive.filelist[0].file_size = 2**31
    with pytest.raises(LimitError, match="bytes packed"):
        read_layer(tmp_path / name, "inventory")


@pytest.mark.parametrize("name", ["../escaped.csv", "/escaped.csv", "a\\..\\..\\escaped.csv", "C:\\escaped.csv"])
def test_path_traversal_in_zip_is_rejected(tmp_path, name):
    with pytest.raises(InputError, match="points outside"):
        read_layer(write_zip(tmp_path / "a.zip", {name: "lon,lat\n1,2\n"}), "inventory")


def test_unusable_upload_error_names_the_cause(tmp_path):
    shapefile = write_vector(tmp_path / "a.shp", [make_cell_box(0, 0)])
    empty = write_raster(tmp_path / "empty.tif", np.full((3, 3), -9999, np.float32))
    cases = [
        ([shapefile], "inventory", "needs “a.shx”, “a.dbf”"),
        ([tmp_path / "a.dbf"], "inventory", "no layer among “a.dbf”"),
        (shapefile, "dem", "needs a raster"),
        (empty, "factor", "Every cell"),
    ]
    for paths, role, message in cases:
        with pytest.raises(InputError, match=message):
            read_layer(paths, role)


def test_raster_without_geotransform_is_rejected(tmp_path):
    with pytest.raises(InputError, match="does not say where its cells lie"):
        read_layer(write_raster(tmp_path / "a.tif", make_ramp(), None, None))


def test_crs_that_refers_to_file_or_url_is_rejected(tmp_path, listener):
    path = write_text(tmp_path / "crs.wkt", parse_crs(UTM_CRS))
    wkt_with_grid_path = (
        CRS(UTM_CRS).to_wkt("WKT1_GDAL")[:-1] + f',EXTENSION["PROJ4","+proj=utm +zone=33 +nadgrids={path}"]]'
    )
    for text in (
        wkt_with_grid_path,
        str(path),
        f"+init={path}:a",
        f"{listener.url}/crs",
        f"/vsicurl/{listener.url}/crs",
        "EPSG:0",
        "",
    ):
        with pytest.raises(InputError, match="not a known CRS"):
            parse_crs(text)
    assert not listener.connections
