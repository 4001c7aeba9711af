"""A CRS that names a file is rejected before GDAL or PROJ parses it."""

import re
import sqlite3
from contextlib import closing
from xml.sax.saxutils import escape

import pytest
import rasterio.shutil
from pyproj import CRS

from headscarp.errors import InputError
from headscarp.grids.crs import get_crs_code, has_file_reference
from tests.engine.readers.reading import read_layer
from tests.support.files import make_cell_center, make_ramp, write_raster, write_text, write_vector

GRID_CRS = CRS("+proj=utm +zone=33 +ellps=intl +nadgrids=GRID +type=crs").to_wkt()
PATH_CRS = GRID_CRS.replace('"GRID"', '"/data/other"')


@pytest.mark.parametrize(
    "text",
    [
        PATH_CRS,
        PATH_CRS.replace("difference file", "difference file]"),
        "+nadgrids=@a+b,/data/other +wktext",
        "+nadgrids=@null ,/data/other",
        "+init=/data/other:a",
        'EXTENSION["PROJ4_GRIDS","a""],/data/other"]',
    ],
)
def test_path_is_detected(text):
    assert has_file_reference(text)


@pytest.mark.parametrize(
    "text",
    [GRID_CRS, CRS(3857).to_wkt("WKT1_GDAL"), "+init=epsg:4326", 'EXTENSION["PROJ4_GRIDS","g2012a.gtx,egm96_15.gtx"]'],
)
def test_plain_grid_name_is_accepted(text):
    assert not has_file_reference(text)


def write_auxiliary_file(directory):
    write_text(directory / "a.tif.aux.xml", f"<PAMDataset><SRS>{escape(PATH_CRS, {'P': '&#80;'})}</SRS></PAMDataset>")
    return write_raster(directory / "a.tif", make_ramp())


def write_citation(directory):
    crs = (
        CRS("+proj=laea +lat_0=45 +lon_0=15 +ellps=intl +type=crs")
        .to_wkt("WKT1_GDAL")
        .replace("unknown", "u" * 1500, 1)
    )
    path = write_raster(directory / "a.tif", make_ramp(), crs=crs, GEOTIFF_KEYS_FLAVOR="ESRI_PE")
    citation = re.search(rb"PE String = ([^|]*)", path.read_bytes())[1]
    path.write_bytes(path.read_bytes().replace(citation, PATH_CRS.encode().ljust(len(citation))))
    return path


def write_geopackage(directory):
    path = write_vector(directory / "a.gpkg", [make_cell_center(0, 0)])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE gpkg_spatial_ref_sys SET organization = 'x', definition = ?", [PATH_CRS])
    return path


def write_netcdf(directory):
    source = write_raster(directory / "source.tif", make_ramp(), crs=None)
    with rasterio.open(source, "r+") as file:
        file.update_tags(1, grid_mapping="Band1", spatial_ref=PATH_CRS)
    rasterio.shutil.copy(source, directory / "a.nc", driver="netCDF")
    return directory / "a.nc"


@pytest.mark.parametrize("write_file", [write_auxiliary_file, write_citation, write_geopackage, write_netcdf])
def test_crs_with_a_path_is_rejected(tmp_path, write_file):
    with pytest.raises(InputError, match="its CRS refers to another file"):
        read_layer(write_file(tmp_path), "inventory")


def test_web_mercator_in_an_auxiliary_file_is_read(tmp_path):
    write_text(tmp_path / "a.tif.aux.xml", f"<PAMDataset><SRS>{CRS(3857).to_wkt('WKT1_GDAL')}</SRS></PAMDataset>")
    assert get_crs_code(read_layer(write_raster(tmp_path / "a.tif", make_ramp())).crs) == "EPSG:3857"
