"""Reading of vector files through GDAL: shapefiles, GeoPackages, KML, GPX, MapInfo, DXF and file geodatabases."""

import codecs
import re
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from headscarp.limits import MAX_FEATURES, check_limit
from headscarp.readers.audit import AmbiguousInputError
from headscarp.readers.crs_resolution import read_declared_crs
from headscarp.readers.datasets import Dataset
from headscarp.readers.options import LayerOptions
from headscarp.readers.records import Records, format_column
from headscarp.readers.text_decoding import create_encoding_error
from headscarp.readers.text_table import TextTable
from headscarp.readers.vector.file_checks import prepare_vector_file

# These fields only describe how a feature is drawn, so they are not attributes.
_STYLE_FIELDS = {
    "LIBKML": {"id", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"},
    "DXF": {"PaperSpace", "SubClasses", "Linetype", "EntityHandle"},
}
# GDAL gives these formats a fixed set of fields, most of which a file does not use.
_FIXED_SCHEMA_DRIVERS = ("LIBKML", "GPX", "DXF")
# These layers repeat the vertices of a GPX file's routes and tracks.
_GPX_VERTEX_LAYERS = ("route_points", "track_points")
_TEXT_SAMPLE_BYTES = 2**24


def list_vector_layers(dataset: Dataset) -> list[str]:
    """Validate the file of `dataset`, and return the names of its layers that have geometries and features."""
    prepare_vector_file(dataset)
    driver = dataset.format.driver
    if driver == "GPKG" and not _has_feature_table(dataset):
        # GDAL refuses to open a GeoPackage of rasters as a vector file.
        return []
    with _translate_gdal_errors(dataset):
        return [
            name
            for name, geometry_type in pyogrio.list_layers(dataset.path)
            if geometry_type and not (driver == "GPX" and name in _GPX_VERTEX_LAYERS) and count_features(dataset, name)
        ]


def read_vector_records(dataset: Dataset, layer_name: str, options: LayerOptions, *, keeps_z: bool) -> Records:
    """Read the layer `layer_name` of `dataset`, in 2-D unless `keeps_z`. Older formats use `options.encoding`."""
    driver = dataset.format.driver
    encoding = None
    if driver == "ESRI Shapefile":
        encoding = options.encoding or _read_shapefile_encoding(dataset)
    elif driver == "MapInfo File":
        encoding = options.encoding or "UTF-8"
    with _translate_gdal_errors(dataset, encoding):
        feature_count = count_features(dataset, layer_name)
        check_limit(feature_count, MAX_FEATURES, f"features in “{dataset.name}”", "Keep only those in the study area.")
        metadata, _, wkb_geometries, values = pyogrio.raw.read(
            dataset.path, layer=layer_name, encoding=encoding, force_2d=not keeps_z, datetime_as_string=True
        )
        geometries = shapely.from_wkb(wkb_geometries, on_invalid="fix")
    if len(geometries) < feature_count:
        raise dataset.create_read_error(f"only {len(geometries):,} of its {feature_count:,} features can be read")
    columns = {
        name: format_column(column.tolist())
        for name, column in zip(metadata["fields"], values, strict=True)
        if name not in _STYLE_FIELDS.get(driver, ())
    }
    if driver in _FIXED_SCHEMA_DRIVERS:
        columns = {name: texts for name, texts in columns.items() if any(texts)}
    return Records(geometries, read_declared_crs(dataset, metadata["crs"]), TextTable(columns))


def count_features(dataset: Dataset, layer_name: str) -> int:
    """Return the number of features in the layer `layer_name` of the validated `dataset`."""
    # Counting needs no correct text, and Latin-1 decodes any field name.
    encoding = "ISO-8859-1" if dataset.format.driver in ("ESRI Shapefile", "MapInfo File") else None
    return pyogrio.read_info(dataset.path, layer=layer_name, encoding=encoding, force_feature_count=True)["features"]


def _has_feature_table(dataset: Dataset) -> bool:
    with dataset.open_database() as database:
        try:
            return bool(database.execute("SELECT 1 FROM gpkg_contents WHERE data_type = 'features'").fetchone())
        except sqlite3.Error:
            raise dataset.create_read_error() from None


def _read_shapefile_encoding(dataset: Dataset) -> str | None:
    """Return the encoding in the .cpg, None if GDAL is to use the .dbf's language byte, or else UTF-8.

    By default, GDAL would read as Latin-1 both undeclared UTF-8 and any code page whose name it does not know.
    """
    sidecar = dataset.find_sidecar(".cpg")
    if declaration := sidecar and sidecar.read_bytes()[:100].decode("ascii", "ignore").strip():
        name = re.sub(r"(?i)^(?:ansi|oem|windows|cp)?[ _-]*(\d+)$", r"cp\1", declaration)
        name = re.sub(r"^cp8859_?", "iso8859-", name.replace("cp65001", "utf-8"))
        try:
            return codecs.lookup(name).name
        except (LookupError, ValueError):
            return "UTF-8"
    with dataset.path.with_suffix(".dbf").open("rb") as file:
        # The language byte 87 stands for the system's code page.
        return "UTF-8" if file.read(30)[29] in (0, 87) else None


@contextmanager
def _translate_gdal_errors(dataset: Dataset, encoding: str | None = None) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        except UnicodeError:
            raise _create_encoding_error(dataset, encoding or "UTF-8") from None
        except (DataSourceError, DataLayerError, shapely.errors.ShapelyError):
            raise dataset.create_read_error() from None
    if any("couldn't be converted" in str(warning.message) for warning in caught):
        raise _create_encoding_error(dataset, encoding or "in its declared encoding")


def _create_encoding_error(dataset: Dataset, attempted_encoding: str) -> AmbiguousInputError:
    table_paths = filter(None, map(dataset.find_sidecar, (".dbf", ".dat", ".mid")))
    with next(table_paths, dataset.path).open("rb") as file:
        data = file.read(_TEXT_SAMPLE_BYTES)
    if dataset.path.suffix in (".shp", ".tab"):
        # A dBASE header has 32 bytes for each field, of which only the first 11, its name, are text.
        header_size = int.from_bytes(data[8:10], "little")
        data = b" ".join([*(data[start : start + 11] for start in range(32, header_size - 1, 32)), data[header_size:]])
    return create_encoding_error(dataset.name, attempted_encoding, data)
