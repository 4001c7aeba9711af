"""Checks that a vector file matches its suffix, is complete and is self-contained.

GDAL selects a driver by content, and some drivers read other files, so these checks precede it.
"""

import re
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

from headscarp.readers.crs_references import check_crs_references
from headscarp.readers.datasets import Dataset

# A driver that finds one of these near the start of a file claims it, and reads what the file refers to.
_FOREIGN_SIGNATURE_PATTERN = re.compile(
    rb"<OGRVRT|gdal_streamed_alg|GDALTileIndexDataset|WFS_Capabilities|pds\.nasa\.gov|LBLSIZE", re.IGNORECASE
)
_HEADER_BYTES = 2**16
_MAX_TABLE_HEADER_BYTES = 2**20


def prepare_vector_file(dataset: Dataset) -> None:
    """Raise `InputError` unless GDAL can safely read all of `dataset`. A GeoPackage's write-ahead log is merged."""
    match dataset.path.suffix:
        case ".shp":
            _check_shapefile(dataset)
        case ".gpkg":
            _merge_write_ahead_log(dataset)
            _check_geopackage(dataset)
            check_crs_references(dataset)
        case ".kml" | ".gpx":
            _check_xml(dataset)
        case ".dxf":
            _check_dxf(dataset)
        case ".tab":
            _check_mapinfo_table(dataset)
        case ".mif":
            _check_text_header(dataset, rb"\s*version\s")


def _check_shapefile(dataset: Dataset) -> None:
    """Reject a truncated shapefile, whose missing records GDAL would read as features without a geometry."""
    if not _read_header(dataset).startswith(b"\0\0\x27\x0a"):
        raise dataset.create_read_error()
    sizes, headers = {}, {}
    for suffix in (".shp", ".shx", ".dbf"):
        path = dataset.path.with_suffix(suffix)
        with path.open("rb") as file:
            sizes[suffix] = path.stat().st_size
            headers[suffix] = file.read(32)
    record_count, header_size, record_size = (
        int.from_bytes(headers[".dbf"][part], "little") for part in (slice(4, 8), slice(8, 10), slice(10, 12))
    )
    declared_sizes = {suffix: 2 * int.from_bytes(headers[suffix][24:28]) for suffix in (".shp", ".shx")}
    for suffix, size in (declared_sizes | {".dbf": header_size + record_count * record_size}).items():
        if sizes[suffix] < max(size, 32):
            raise dataset.create_read_error(f"its {suffix} is cut short")
    if record_count != (declared_sizes[".shx"] - 100) // 8:
        raise dataset.create_read_error("its .dbf and its shapes have different numbers of records")


def _check_geopackage(dataset: Dataset) -> None:
    """Reject tables and views that need GDAL's SQLite extensions, which can read other files.

    Plain SQLite lacks those extensions, so it fails to compile a query on such a table or view.
    """
    try:
        with dataset.open_database() as database:
            names = database.execute("SELECT name FROM sqlite_master WHERE type NOT IN ('index', 'trigger')").fetchall()
            if ("gpkg_contents",) not in names:
                raise dataset.create_read_error()
            for (name,) in names:
                database.execute('EXPLAIN SELECT * FROM "{}"'.format(str(name).replace('"', '""')))
    except sqlite3.Error as error:
        needs_extension = str(error).startswith(("no such module", "no such function"))
        cause = "it has a table or a view that needs an extension" if needs_extension else ""
        raise dataset.create_read_error(cause) from None


def _merge_write_ahead_log(dataset: Dataset) -> None:
    """Replace the staged link with a copy of the GeoPackage that has the rows which were committed only to its log."""
    log_path = dataset.path.with_name(f"{dataset.path.name}-wal")
    if not log_path.is_symlink():
        return
    # SQLite modifies both files, and the originals belong to the user.
    for path in (dataset.path, log_path):
        original_path = path.resolve()
        path.unlink()
        shutil.copyfile(original_path, path)
    try:
        with closing(sqlite3.connect(dataset.path)) as database:
            database.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error:
        raise dataset.create_read_error("it does not match its -wal file") from None


def _check_xml(dataset: Dataset) -> None:
    """Parse the whole file, because GDAL reads a truncated GPX file up to the break without an error."""
    try:
        with dataset.path.open("rb") as file:
            for _, element in ElementTree.iterparse(file):
                root_tag = element.tag
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError):
        raise dataset.create_read_error() from None
    if f".{root_tag.rpartition('}')[2]}" != dataset.path.suffix:
        raise dataset.create_read_error()
    _check_text_header(dataset, b"")


def _check_dxf(dataset: Dataset) -> None:
    _check_text_header(dataset, rb"\s*(0|999)\s*\n|AutoCAD Binary DXF")
    with dataset.path.open("rb") as file:
        file.seek(max(dataset.path.stat().st_size - 1024, 0))
        if b"EOF" not in file.read():
            raise dataset.create_read_error("it is cut short")


def _check_mapinfo_table(dataset: Dataset) -> None:
    _check_text_header(dataset, rb"\s*!table")
    if dataset.path.stat().st_size > _MAX_TABLE_HEADER_BYTES:
        raise dataset.create_read_error("its .tab file is too large to be a header")
    # GDAL ends a line at a carriage return too, so the keywords are searched for anywhere.
    if re.search(rb"create\s+view|open\s+table|IsSeamless\W*TRUE", dataset.path.read_bytes(), re.IGNORECASE):
        raise dataset.create_read_error("it is a view or a seamless table, which refers to other tables")


def _check_text_header(dataset: Dataset, start_pattern: bytes) -> None:
    header = _read_header(dataset).removeprefix(b"\xef\xbb\xbf")
    is_gml = dataset.path.suffix != ".kml" and b"opengis.net/gml" in header
    if is_gml or _FOREIGN_SIGNATURE_PATTERN.search(header) or not re.match(start_pattern, header, re.IGNORECASE):
        raise dataset.create_read_error()


def _read_header(dataset: Dataset) -> bytes:
    with dataset.path.open("rb") as file:
        return file.read(_HEADER_BYTES)
