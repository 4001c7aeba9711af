"""Write one small synthetic DEM in each raster format."""

import struct

import numpy as np
import rasterio.shutil
from rasterio.io import MemoryFile

from tests.support.files import NORTH, WEST, write_raster

ELEVATIONS = (300 + np.add.outer(3 * np.arange(40), 2 * np.arange(60)) + np.arange(60) % 3).astype(np.int16)
FORMAT_FILE_NAMES = {
    "NetCDF": ("dem.nc", "netCDF", {}),
    "NetCDF-4": ("dem.nc", "netCDF", {"FORMAT": "NC4", "COMPRESS": "DEFLATE"}),
    "GMT": ("dem.grd", "netCDF", {}),
    "JPEG 2000": ("dem.jp2", "JP2OpenJPEG", {"REVERSIBLE": "YES", "QUALITY": 100}),
    "ENVI": ("dem.dat", "ENVI", {}),
    "ENVI as .img": ("dem.img", "ENVI", {"SUFFIX": "ADD"}),
    "ENVI without suffix": ("dem", "ENVI", {}),
    "GeoPackage": ("dem.gpkg", "GPKG", {}),
    "Idrisi": ("dem.rst", "RST", {}),
    "R": ("dem.grd", "RRASTER", {}),
    "ESRI directory": ("dem/hdr.adf", "AIG", {}),
}


def convert_raster(path, driver, **options):
    with MemoryFile() as source, rasterio.Env(GDAL_PAM_ENABLED="NO"):
        rasterio.shutil.copy(write_raster(source.name, ELEVATIONS), path, driver, **options)
    return path


def write_dem_in_format(directory, format_name):
    """Write `ELEVATIONS` on the default grid, and return the path of the main file."""
    name, driver, options = FORMAT_FILE_NAMES[format_name]
    if driver == "AIG":
        _write_esri_grid((directory / name).parent)
        return directory / name
    return convert_raster(directory / name, driver, **options)


def _write_esri_grid(directory):
    """Write `ELEVATIONS` as a floating-point grid of one tile. GDAL cannot write this format."""
    directory.mkdir()
    height, width = ELEVATIONS.shape
    header = bytearray(b"GRID1.2\0".ljust(308, b"\0"))
    struct.pack_into(">i", header, 16, 2)
    struct.pack_into(">dd", header, 256, 10, 10)
    struct.pack_into(">5i", header, 288, 1, 1, width, 1, height)
    cells = ELEVATIONS.astype(">f4").tobytes()

    def add_file_header(content):
        return b"\0\0\x27\x0a\xff\xff".ljust(24, b"\0") + struct.pack(">i72x", (100 + len(content)) // 2) + content

    contents = {
        "hdr.adf": header,
        "dblbnd.adf": struct.pack(">4d", WEST, NORTH - 10 * height, WEST + 10 * width, NORTH),
        "sta.adf": struct.pack(">4d", ELEVATIONS.min(), ELEVATIONS.max(), ELEVATIONS.mean(), ELEVATIONS.std()),
        "prj.adf": b"Projection UTM\nZone 33\nDatum WGS84\nSpheroid WGS84\nUnits METERS\nZunits NO\nParameters\n",
        "w001001.adf": add_file_header(struct.pack(">H", len(cells) // 2) + cells),
        "w001001x.adf": add_file_header(struct.pack(">ii", 50, len(cells) // 2)),
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content)
