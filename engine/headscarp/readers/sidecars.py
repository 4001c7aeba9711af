"""Match sidecar files, such as .prj, .dbf and .aux.xml, to the primary file that they describe, by their names."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from headscarp.readers.formats import (
    ARCHIVE_SUFFIXES,
    ENVI,
    ENVI_DATA_SUFFIXES,
    ESRI_GRID_HEADER_NAME,
    FORMATS_BY_SUFFIX,
)

_RASTER_SUFFIXES = (
    *(suffix for suffix, file_format in FORMATS_BY_SUFFIX.items() if file_format.family == "raster"),
    ".sg-grd-z",
)
_SIDECAR_SUFFIXES = {
    suffix
    for file_format in FORMATS_BY_SUFFIX.values()
    for suffix in file_format.required_sidecars + file_format.optional_sidecars
}
_APPENDED_SUFFIXES = {suffix for file_format in FORMATS_BY_SUFFIX.values() for suffix in file_format.appended_sidecars}
_SIDECAR_PATTERN = re.compile(
    rf"(\.[a-z]\w{{1,3}})?({'|'.join(map(re.escape, _APPENDED_SUFFIXES))})$"
    rf"|({'|'.join(map(re.escape, ENVI_DATA_SUFFIXES))})\.hdr$"
    rf"|({'|'.join(map(re.escape, _SIDECAR_SUFFIXES))})$"
)


def is_raster_name(name: str) -> bool:
    """Return True if the file `name` has the suffix of a raster format."""
    return name.lower().endswith(_RASTER_SUFFIXES)


def get_shared_stem(path: PurePath) -> str:
    """Return the lowercase part of the name of `path` that all the files of its dataset share."""
    if path.suffix.lower() == ".adf":
        return ".adf"
    stem, is_sidecar = _SIDECAR_PATTERN.subn("", path.name.lower())
    return stem if is_sidecar else path.stem.lower()


def is_primary_file(path: PurePath, siblings: Iterable[PurePath] = ()) -> bool:
    """Return True if `path` is an archive or the main file of a supported format. `siblings` are in its directory."""
    name, suffix = path.name.lower(), path.suffix.lower()
    if suffix == ".adf":
        return name == ESRI_GRID_HEADER_NAME
    return suffix in FORMATS_BY_SUFFIX or name.endswith(ARCHIVE_SUFFIXES) or has_raster_header(path, siblings)


def has_raster_header(path: PurePath, siblings: Iterable[PurePath]) -> bool:
    """Return True if `path` can be a binary raster, and `siblings` includes its .hdr file."""
    header_names = (f"{path.stem.lower()}.hdr", f"{path.name.lower()}.hdr")
    return path.suffix.lower() in ENVI_DATA_SUFFIXES and any(other.name.lower() in header_names for other in siblings)


def collect_with_sidecars[PathType: PurePath](primary: PathType, siblings: Iterable[PathType]) -> list[PathType]:
    """Return `primary`, followed by its sidecars among `siblings`, the files of its directory."""
    name, suffix = primary.name.lower(), primary.suffix.lower()
    if suffix == ".adf":
        return [primary, *(path for path in siblings if path.suffix.lower() == suffix and path != primary)]
    # A raster and a shapefile may share a stem, so each takes only the sidecars of its own format.
    sidecar_names = {f"{name}.hdr"} if suffix in ENVI_DATA_SUFFIXES else set()
    for file_format in (FORMATS_BY_SUFFIX.get(suffix), ENVI if suffix in ENVI_DATA_SUFFIXES else None):
        if file_format:
            replacing_suffixes = file_format.required_sidecars + file_format.optional_sidecars
            sidecar_names |= {name.removesuffix(suffix) + sidecar_suffix for sidecar_suffix in replacing_suffixes}
            sidecar_names |= {name + sidecar_suffix for sidecar_suffix in file_format.appended_sidecars}
    return [primary, *(path for path in siblings if path.name.lower() in sidecar_names)]
