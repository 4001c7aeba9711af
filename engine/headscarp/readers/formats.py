"""The accepted file formats. Each is opened by one named driver, with only the sidecars that are listed here."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class FileFormat:
    """A file format, with its title in messages, the family of its reader, its GDAL driver and its sidecar suffixes."""

    title: str
    family: Literal["raster", "vector", "geojson", "text", "workbook"]
    driver: str = ""
    required_sidecars: tuple[str, ...] = ()
    optional_sidecars: tuple[str, ...] = ()
    appended_sidecars: tuple[str, ...] = ()
    """The sidecar suffixes that are appended to the full file name, as in dem.tif.aux.xml."""
    member_pattern: str = ""
    """For a format that is a directory, the regular expression that the lowercase names of its data files match."""


def _define_raster_format(
    title: str, driver: str, required_sidecars: tuple[str, ...] = (), optional_sidecars: tuple[str, ...] = ()
) -> FileFormat:
    appended_sidecars = (".aux.xml", ".msk") if driver == "GTiff" else (".aux.xml",)
    return FileFormat(title, "raster", driver, required_sidecars, (*optional_sidecars, ".prj"), appended_sidecars)


_GEOTIFF = _define_raster_format("GeoTIFF", "GTiff", optional_sidecars=(".tfw", ".tifw", ".tiffw", ".wld"))
_ESRI_BINARY = _define_raster_format("ESRI grid", "EHdr", (".hdr",), (".blw", ".bilw", ".wld"))
_NETCDF = _define_raster_format("NetCDF file", "netCDF")
_GEOJSON = FileFormat("GeoJSON", "geojson")
_TEXT = FileFormat("text table", "text", optional_sidecars=(".prj",))
_WORKBOOK = FileFormat("workbook", "workbook")
ASCII_GRID = _define_raster_format("ASCII grid", "AAIGrid")
ENVI = _define_raster_format("ENVI raster", "ENVI", (".hdr",))
GEOPACKAGE_RASTER = _define_raster_format("GeoPackage raster", "GPKG")
ESRI_GRID_DIRECTORY = FileFormat("ESRI grid directory", "raster", "AIG", member_pattern=r"\w{1,20}\.adf")
ESRI_GRID_HEADER_NAME = "hdr.adf"

FORMATS_BY_SUFFIX = {
    ".tif": _GEOTIFF,
    ".tiff": _GEOTIFF,
    ".asc": ASCII_GRID,
    ".sdat": _define_raster_format("SAGA grid", "SAGA", (".sgrd",)),
    ".img": _define_raster_format("ERDAS image", "HFA", optional_sidecars=(".ige",)),
    ".flt": _ESRI_BINARY,
    ".bil": _ESRI_BINARY,
    ".bip": _ESRI_BINARY,
    ".bsq": _ESRI_BINARY,
    ".hgt": _define_raster_format("SRTM tile", "SRTMHGT"),
    ".adf": ESRI_GRID_DIRECTORY,
    ".nc": _NETCDF,
    ".nc4": _NETCDF,
    ".jp2": _define_raster_format("JPEG 2000 image", "JP2OpenJPEG", optional_sidecars=(".j2w", ".jp2w", ".wld")),
    ".envi": ENVI,
    ".rst": _define_raster_format("Idrisi raster", "RST", (".rdc",), (".ref",)),
    ".grd": _define_raster_format("R grid", "RRASTER", (".gri",)),
    ".shp": FileFormat("shapefile", "vector", "ESRI Shapefile", (".shx", ".dbf"), (".prj", ".cpg")),
    ".gpkg": FileFormat("GeoPackage", "vector", "GPKG", appended_sidecars=("-wal",)),
    ".kml": FileFormat("KML file", "vector", "LIBKML"),
    ".gdb": FileFormat("file geodatabase", "vector", "OpenFileGDB", member_pattern=r"\w{1,40}\.gdbtabl[ex]"),
    ".gpx": FileFormat("GPX file", "vector", "GPX"),
    ".dxf": FileFormat("DXF drawing", "vector", "DXF", optional_sidecars=(".prj",)),
    ".tab": FileFormat("MapInfo table", "vector", "MapInfo File", (".dat", ".map", ".id")),
    ".mif": FileFormat("MapInfo interchange file", "vector", "MapInfo File", optional_sidecars=(".mid",)),
    ".geojson": _GEOJSON,
    ".json": _GEOJSON,
    ".csv": _TEXT,
    ".tsv": _TEXT,
    ".txt": _TEXT,
    ".xlsx": _WORKBOOK,
    ".xls": _WORKBOOK,
    ".ods": _WORKBOOK,
}

# A file with one of these suffixes, or with none, is an ENVI raster if it has an ENVI header.
ENVI_DATA_SUFFIXES = ("", ".dat", ".bin", ".raw", ".img", ".bil", ".bip", ".bsq", ".flt")
# Several programs use each of these suffixes. The first bytes of the file identify its format.
FORMATS_BY_SIGNATURE = {
    ".txt": {b"ncols": ASCII_GRID},
    ".grd": {
        b"ncols": ASCII_GRID,
        b"dsaa": _define_raster_format("Surfer grid", "GSAG"),
        b"dsbb": _define_raster_format("Surfer grid", "GSBG"),
        b"dsrb": _define_raster_format("Surfer grid", "GS7BG"),
        b"cdf": _NETCDF,
        b"\x89hdf": _NETCDF,
    },
}

ZIP_SUFFIXES = (".zip", ".kmz", ".sg-grd-z")
TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
ARCHIVE_SUFFIXES = (*ZIP_SUFFIXES, *TAR_SUFFIXES, ".7z", ".rar")

# Data formats that are not read. Messages name them, so that such a file is neither ignored nor called damaged.
UNSUPPORTED_FORMAT_TITLES = {
    ".hdf": "HDF4",
    ".h5": "HDF5",
    ".he5": "HDF5",
    ".grib": "GRIB",
    ".grb": "GRIB",
    ".grib2": "GRIB",
    ".grb2": "GRIB",
    ".ecw": "ECW",
    ".sid": "MrSID",
    ".ers": "ER Mapper",
    ".pix": "PCI Geomatics",
    ".mpr": "ILWIS",
    ".dem": "USGS DEM",
    ".dt1": "DTED",
    ".dt2": "DTED",
    ".xyz": "XYZ",
    ".las": "LAS point cloud",
    ".laz": "LAS point cloud",
    ".mbtiles": "MBTiles",
    ".vrt": "GDAL virtual dataset",
    ".e00": "ArcInfo interchange",
    ".mdb": "Access database",
    ".dwg": "AutoCAD DWG",
    ".dgn": "MicroStation DGN",
    ".gml": "GML",
    ".fgb": "FlatGeobuf",
    ".parquet": "Parquet",
}
UNSUPPORTED_DATA_SUFFIXES = tuple(UNSUPPORTED_FORMAT_TITLES)

# The first bytes of formats that users save under the suffix of another.
TITLES_BY_SIGNATURE = {
    b"II*\0": "TIFF",
    b"MM\0*": "TIFF",
    b"II+\0": "TIFF",
    b"MM\0+": "TIFF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"\0\0\0\x0cjP": "JPEG 2000",
    b"%PDF": "PDF",
    b"\x0e\x03\x13\x01": "HDF4",
    b"GRIB": "GRIB",
    b"EHFA_HEADER": "ERDAS",
    b"<VRTDataset": "GDAL virtual dataset",
    b"7z\xbc\xaf": "7z",
    b"Rar!": "RAR",
}
