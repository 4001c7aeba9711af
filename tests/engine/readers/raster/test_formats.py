"""Raster formats and archives: each gives the same DEM, and none reads anything outside the upload."""

import ctypes
import io
import os
import re
import struct
import tarfile
import zlib

import libarchive
import numpy as np
import pytest
import rasterio.shutil
from affine import Affine
from numpy.testing import assert_array_equal
from pyproj import CRS
from scipy.io import netcdf_file

from headscarp.errors import InputError, LimitError
from headscarp.grids.crs import get_crs_code
from headscarp.readers.raster.isolation import load_gdal_libraries
from headscarp.readers.sidecars import collect_with_sidecars
from tests.engine.readers.reading import read_all_layers, read_layer, read_question
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS, make_cell_box, write_raster, write_text, write_vector
from tests.support.raster_formats import ELEVATIONS, FORMAT_FILE_NAMES, convert_raster, write_dem_in_format


def read_with_sidecars(path, role="dem", **options):
    return read_layer(collect_with_sidecars(path, sorted(path.parent.iterdir())), role, **options)


def assert_is_expected_dem(layer):
    assert_array_equal(layer.data.read(), ELEVATIONS)
    assert layer.data.grid.transform.almost_equals(DEFAULT_TRANSFORM)
    assert get_crs_code(layer.crs) == UTM_CRS


@pytest.mark.parametrize("format_name", FORMAT_FILE_NAMES)
def test_each_format_gives_the_same_dem(tmp_path, format_name):
    assert_is_expected_dem(read_with_sidecars(write_dem_in_format(tmp_path, format_name)))


@pytest.mark.parametrize("format_name", FORMAT_FILE_NAMES)
def test_truncated_file_is_rejected(tmp_path, format_name):
    path = write_dem_in_format(tmp_path, format_name)
    data_path = {"R": path.with_suffix(".gri"), "ESRI directory": path.with_name("w001001.adf")}.get(format_name, path)
    data_path.write_bytes(data_path.read_bytes()[: data_path.stat().st_size // 2])
    with pytest.raises(InputError, match="cannot be read"):
        read_with_sidecars(path)


def write_rar(path, members):
    """Write `members` without compression in the RAR 4 format, for which there is no free encoder."""

    def pack_header(fields):
        return struct.pack("<H", zlib.crc32(fields) & 0xFFFF) + fields

    content = b"Rar!\x1a\x07\x00" + pack_header(struct.pack("<BHHHI", 0x73, 0, 13, 0, 0))
    for name, data in members.items():
        sizes = 32 + len(name), len(data), len(data)
        fields = struct.pack(
            "<BHHIIBIIBBHI", 0x74, 0x8000, *sizes, 3, zlib.crc32(data), 0, 20, 0x30, len(name), 0o100644
        )
        content += pack_header(fields + name.encode()) + data
    path.write_bytes(content + pack_header(struct.pack("<BHH", 0x7B, 0x4000, 7)))


def write_archive(path, members):
    if path.suffix == ".rar":
        write_rar(path, members)
        return path
    format_name = {".7z": "7zip", ".zip": "zip"}.get(path.suffix, "pax")
    filter_name = {".gz": "gzip", ".tgz": "gzip", ".xz": "xz", ".bz2": "bzip2"}.get(path.suffix)
    with libarchive.file_writer(str(path), format_name, filter_name) as archive:
        for name, data in members.items():
            archive.add_file_from_memory(name, len(data), data)
    return path


ARCHIVE_NAMES = ["a.zip", "a.7z", "a.rar", "a.tar", "a.tar.gz", "a.tgz", "a.tar.xz", "a.tar.bz2"]


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archived_grid_directory_is_read_and_named(tmp_path, name):
    directory = write_dem_in_format(tmp_path, "ESRI directory").parent
    members = {f"terrain/{path.name}": path.read_bytes() for path in directory.iterdir()}
    path = write_archive(tmp_path / name, members | {"info/arc.dir": b"x"})
    layer = read_layer([path], "dem")
    assert_is_expected_dem(layer)
    assert layer.name == "terrain"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3 + 1])
    with pytest.raises(InputError, match="cut short"):
        read_layer([path], "dem")


@pytest.mark.parametrize("name", ["a.7z", "a.rar", "a.tar"])
def test_path_traversal_in_archive_is_rejected(tmp_path, name):
    with pytest.raises(InputError, match="points outside"):
        read_layer([write_archive(tmp_path / name, {"../a.csv": b"lon,lat\n1,2\n"})], "inventory")


@pytest.mark.parametrize("link_type", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_link_in_archive_is_not_followed(tmp_path, link_type):
    member = tarfile.TarInfo("dem.tif")
    member.type, member.linkname = link_type, str(write_raster(tmp_path / "outside.tif", ELEVATIONS))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match="no layer"):
        read_layer([tmp_path / "a.tar"], "dem")


def test_tar_bomb_is_rejected_before_extraction(tmp_path):
    member = tarfile.TarInfo("a.csv")
    member.size = 2**31
    (tmp_path / "a.tar").write_bytes(member.tobuf())
    with pytest.raises(LimitError, match="bytes packed"):
        read_layer([tmp_path / "a.tar"], "inventory")


def test_netcdf_variables_become_factors_with_north_up(tmp_path):
    rain = np.arange(12, dtype=np.float32).reshape(3, 4) + 0.5
    with netcdf_file(tmp_path / "climate.nc", "w") as file:
        for name, unit, values in (("lat", "degrees_north", [27, 27.5, 28]), ("lon", "degrees_east", [85, 86, 87, 88])):
            file.createDimension(name, len(values))
            variable = file.createVariable(name, "d", [name])
            variable[:], variable.units = values, unit
        for name, values in (("rain", rain), ("snow", 2 * rain)):
            file.createVariable(name, "f", ["lat", "lon"])[:] = values
    rain_layer, snow_layer = read_all_layers(tmp_path / "climate.nc")
    assert (rain_layer.name, snow_layer.name, get_crs_code(rain_layer.crs)) == ("rain", "snow", "EPSG:4326")
    assert rain_layer.data.grid.transform == Affine(1, 0, 84.5, 0, -0.5, 28.25)
    assert_array_equal(snow_layer.data.read(), 2 * rain[::-1])
    assert read_layer(tmp_path / "climate.nc", source=snow_layer.options.source).value_range == (1, 23)


def test_geopackage_offers_its_raster_and_vector_tables(tmp_path):
    path = write_dem_in_format(tmp_path, "GeoPackage")
    write_vector(path, [make_cell_box(0, 0)], layer="scars", options={"append": True})
    assert_is_expected_dem(read_layer(path, "dem"))
    assert {choice.label for choice in read_question(path, "inventory").choices} == {"dem.gpkg: dem", "dem.gpkg: scars"}


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [("a.ecw", b"x", "ECW"), ("a.hdf", b"x", "HDF4"), ("a.png", b"\x89PNG", "PNG"), ("a.tif", b"\xff\xd8\xff", "JPEG")],
)
def test_unread_format_is_named_and_not_called_damaged(tmp_path, name, content, title):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{title} format") as error:
        read_layer([tmp_path / name], "dem")
    assert "damaged" not in error.value.detail


@pytest.fixture(params=["file", "address"])
def external_source(request, tmp_path, listener):
    """Yield a path or URL outside the upload, and assert that the test neither read it nor connected to it."""
    (tmp_path / "other").mkdir()
    path = write_text(tmp_path / "other/outside.ref", CRS("EPSG:32650").to_wkt())
    os.utime(path, (0, path.stat().st_mtime))
    yield str(path) if request.param == "file" else f"/vsicurl/{listener.url}/outside.ref"
    assert (path.stat().st_atime, listener.connections) == (0, [])


@pytest.mark.parametrize("format_name", FORMAT_FILE_NAMES)
def test_vrt_in_place_of_any_format_is_rejected(tmp_path, external_source, format_name):
    path = write_dem_in_format(tmp_path, format_name)
    path.write_text(f"""<VRTDataset rasterXSize="30" rasterYSize="20"><GeoTransform>5,1,0,5,0,-1</GeoTransform>
        <VRTRasterBand dataType="Byte" subClass="VRTRawRasterBand"><SourceFilename>{external_source}</SourceFilename>
        </VRTRasterBand></VRTDataset>""")
    with pytest.raises(InputError, match=r"cannot be read|needs “dem\.gri”"):
        read_with_sidecars(path)


@pytest.mark.parametrize(
    ("format_name", "suffix", "pattern", "replacement"),
    [
        ("R", ".grd", r"(?s)projection=.*", "projection=+init={}:a"),
        ("R", ".grd", r"(?s)projection=.*", "projection=+proj=utm +zone=33 +nadgrids={}"),
        ("R", ".grd", r"wkt=.*", "wkt={}"),
        ("Idrisi", ".rdc", r"ref. system.*", "ref. system : ../../../../../..{}"),
    ],
)
def test_header_that_names_another_file_is_rejected(
    tmp_path, external_source, format_name, suffix, pattern, replacement
):
    path = write_dem_in_format(tmp_path, format_name)
    header = path.with_suffix(suffix)
    header.write_text(re.sub(pattern, replacement.format(external_source), header.read_text()))
    with pytest.raises(InputError, match="refers to another file"):
        read_with_sidecars(path)


@pytest.mark.parametrize("attribute", ["crs_wkt", "spatial_ref", "srid", "proj4", "proj4_params", "grid_mapping"])
@pytest.mark.parametrize("template", ["{}", "+init={}:a", "+proj=utm +zone=33 +nadgrids={}"])
def test_netcdf_crs_attribute_does_not_open_another_file(tmp_path, external_source, attribute, template):
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for name in "yx":
            file.createDimension(name, 3)
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.standard_name, axis.units = [1000, 2000, 3000], f"projection_{name}_coordinate", "m"
        crs, rain = file.createVariable("crs", "i", []), file.createVariable("rain", "f", ["y", "x"])
        rain[:], rain.grid_mapping = 1.5, "crs"
        for variable in (crs, rain):
            setattr(variable, attribute, template.format(external_source))
    try:
        assert read_question(tmp_path / "a.nc").code == "no_crs"
    except InputError as error:
        assert "refers to another file" in error.detail


@pytest.mark.parametrize("reference", ["link", "storage", "virtual"])
def test_netcdf4_that_refers_to_another_file_is_rejected(tmp_path, external_source, reference):
    path = write_dem_in_format(tmp_path, "NetCDF-4")
    hdf5, identifier, target = load_gdal_libraries(), ctypes.c_int64, external_source.encode()
    for function in (hdf5.H5Pcreate, hdf5.H5Screate_simple, hdf5.H5Dcreate2):
        function.restype = identifier
    default = identifier(0)
    file = identifier(hdf5.H5Fopen(bytes(path), 1, default))
    if reference == "link":
        hdf5.H5Lcreate_external(target, b"/a", file, b"outside", default, default)
    else:
        properties = identifier(hdf5.H5Pcreate(identifier.in_dll(hdf5, "H5P_CLS_DATASET_CREATE_ID_g")))
        space = identifier(hdf5.H5Screate_simple(2, (ctypes.c_uint64 * 2)(4, 4), None))
        if reference == "storage":
            hdf5.H5Pset_external(properties, target, identifier(0), identifier(16))
        else:
            hdf5.H5Pset_virtual(properties, space, target, b"/a", space)
        byte_type = identifier.in_dll(hdf5, "H5T_STD_U8LE_g")
        hdf5.H5Dclose(identifier(hdf5.H5Dcreate2(file, b"outside", byte_type, space, default, properties, default)))
    hdf5.H5Fclose(file)
    with pytest.raises(InputError, match="refers to another file"):
        read_layer(path, "dem")


@pytest.mark.parametrize("format_name", ["GeoPackage", "JPEG 2000", "NetCDF", "ENVI", "Idrisi"])
def test_overview_file_in_metadata_is_not_opened(tmp_path, external_source, format_name):
    path = write_dem_in_format(tmp_path, format_name)
    if format_name == "GeoPackage":
        with rasterio.open(path, "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=external_source)
    item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{external_source}</MDI></Metadata>'
    write_text(path.with_name(f"{path.name}.aux.xml"), f"<PAMDataset>{item}</PAMDataset>")
    with pytest.raises(InputError, match="OVERVIEW_FILE"):
        read_with_sidecars(path)


def test_jpeg2000_with_linked_crs_opens_no_connection(tmp_path, listener):
    path = convert_raster(tmp_path / "a.jp2", "JP2OpenJPEG", GeoJP2="NO")
    crs_name = b"urn:ogc:def:crs:EPSG::32633"
    assert crs_name in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(crs_name, f"{listener.url}/".encode().ljust(len(crs_name), b"a")))
    assert read_question([path], "dem").code == "no_crs"
    assert not listener.connections
