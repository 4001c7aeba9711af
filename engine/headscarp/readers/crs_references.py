"""The check that a dataset's CRS definitions name no file, which PROJ would open as soon as GDAL parses them."""

import html
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from headscarp.grids.crs import has_file_reference
from headscarp.readers.datasets import Dataset

_MAX_TEXT_BYTES = 2**26
# GDAL parses the rest of a GeoTIFF's citation, which has at most 2,400 bytes, as WKT. JPEG 2000 can embed a GeoTIFF.
_CITATION_MARKER = b"ESRI PE String"
_MAX_CITATION_BYTES = 2**12
_CHUNK_BYTES = 2**20


def check_crs_references(dataset: Dataset, embedded_texts: Iterable[str] = ()) -> None:
    """Raise `InputError` if a CRS in the files of `dataset`, or any of `embedded_texts`, names a file."""
    if any(map(has_file_reference, chain(embedded_texts, _iter_crs_texts(dataset)))):
        raise dataset.create_read_error("its CRS refers to another file")


def _iter_crs_texts(dataset: Dataset) -> Iterator[str]:
    suffixes = [".aux.xml", ".hdr", *[".grd"] * (dataset.format.driver == "RRASTER")]
    for path in filter(None, map(dataset.find_sidecar, suffixes)):
        if path.stat().st_size > _MAX_TEXT_BYTES:
            raise dataset.create_read_error(f"its {path.suffix} file is too large to be a header")
        # The patterns are ASCII, and Latin-1 decodes any byte.
        text = path.read_text("latin-1")
        yield html.unescape(text) if path.suffix == ".xml" else text
    if dataset.format.driver in ("GTiff", "JP2OpenJPEG"):
        yield from _iter_citations(dataset.path)
    if dataset.format.driver == "GPKG":
        with dataset.open_database() as database:
            database.text_factory = lambda data: data.decode("latin-1")
            try:
                rows = database.execute("SELECT * FROM gpkg_spatial_ref_sys").fetchall()
            except sqlite3.Error:
                raise dataset.create_read_error() from None
        yield from (cell.decode("latin-1") if isinstance(cell, bytes) else str(cell) for row in rows for cell in row)


def _iter_citations(path: Path) -> Iterator[str]:
    """Yield the text after each `_CITATION_MARKER` in the file `path`, which is read in overlapping chunks."""
    with path.open("rb") as file:
        for offset in range(0, path.stat().st_size, _CHUNK_BYTES):
            file.seek(offset)
            chunk = file.read(_CHUNK_BYTES + _MAX_CITATION_BYTES)
            start = -1
            while 0 <= (start := chunk.find(_CITATION_MARKER, start + 1)) < _CHUNK_BYTES:
                yield chunk[start : start + _MAX_CITATION_BYTES].partition(b"\0")[0].decode("latin-1")
