"""Group files into uploads and infer their roles from their names, for both the page and `headscarp run`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from headscarp.limits import check_limit
from headscarp.readers.options import LayerRole
from headscarp.readers.sidecars import (
    collect_with_sidecars,
    get_shared_stem,
    has_raster_header,
    is_primary_file,
    is_raster_name,
)
from headscarp_backend.features.tools.schemas import FileGroup, FileGroups

# A GIS leaves these indexes, styles and project files beside its data, so they are not reported as unused.
_AUXILIARY_PATTERN = re.compile(
    r"\.(sbn|sbx|qix|qmd|qml|qgz|qgs|ovr|ind|gpkg-shm|shp\.xml|vat\.(dbf|cpg))$|^arc(\.dir|\d{4}\.(dat|nit|\d{3}))$",
    re.IGNORECASE,
)
# Files with the same stem are compared pairwise, so their count bounds the cost of a request.
_MAX_FILES_PER_STEM = 100


def group_paths(paths: Iterable[str]) -> FileGroups:
    """Group the relative file `paths` into uploads. A sidecar joins only a primary file in its own directory."""
    original_paths = {PurePosixPath(path): path for path in paths}
    paths_by_stem = defaultdict(list)
    for path in original_paths:
        paths_by_stem[path.parent, get_shared_stem(path)].append(path)
    groups = [group for siblings in paths_by_stem.values() for group in _group_siblings(siblings, original_paths)]
    grouped_paths = {path for group in groups for path in (group.path, *group.sidecars)}
    unused = [
        original
        for path, original in original_paths.items()
        if not (original in grouped_paths or _AUXILIARY_PATTERN.search(path.name) or is_metadata_file(path.name))
    ]
    return FileGroups(groups=groups, unused=unused)


def _group_siblings(siblings: list[PurePosixPath], original_paths: dict[PurePosixPath, str]) -> Iterator[FileGroup]:
    """Yield a group for each primary file among `siblings`, which share a directory and a stem."""
    check_limit(len(siblings), _MAX_FILES_PER_STEM, "files whose names differ only in suffix", "Select fewer files.")
    first_raster = next((original_paths[path] for path in siblings if is_raster_name(path.name)), None)
    for path in siblings:
        # A geodatabase is a directory, so a file with its suffix has some other format.
        if not is_primary_file(path, siblings) or path.suffix.lower() == ".gdb":
            continue
        is_raster = is_raster_name(path.name) or has_raster_header(path, siblings)
        # The files of an ESRI grid have fixed names, and its directory has the name that the user chose.
        role = infer_role(path.parent.name if path.suffix.lower() == ".adf" else path.name, is_raster=is_raster)
        # A factor that is uploaded both as a raster and as polygons would be counted twice by a model.
        duplicate_of = first_raster if role == "factor" and not is_raster else None
        yield FileGroup(
            path=original_paths[path],
            sidecars=[original_paths[sidecar] for sidecar in collect_with_sidecars(path, siblings)[1:]],
            role=role,
            is_excluded=duplicate_of is not None or is_metadata_file(path.name),
            duplicate_of=duplicate_of,
        )


def is_metadata_file(name: str) -> bool:
    """Return True if the file `name` suggests documentation, such as a README or a licence."""
    return name.lower().startswith(("readme", "licence", "license", "metadata"))


def infer_role(name: str, *, is_raster: bool = False) -> LayerRole | None:
    """Return the role that the file `name` suggests, or None if it suggests none or is ambiguous.

    `is_raster` marks a raster whose suffix does not identify it as one.
    """
    words = re.sub("[^a-z0-9]+", " ", name.lower())

    def has_match(pattern: str) -> bool:
        return bool(re.search(pattern, words))

    if has_match(r"\b((non?|not) ?((land)?slide|ls\b)|nls\b|stable|absen|negative)|slide free"):
        return "non_landslides"
    if has_match(r"\b(surveyed|searched)\b|survey area"):
        return None if has_match("slide|inventory") else "surveyed_area"
    if has_match(r"slide|inventory|scarp|\blsl\b"):
        return "inventory"
    if is_raster or is_raster_name(name):
        is_derived = has_match("slope|aspect|curv|class|shade|twi|relief|rough")
        return "dem" if not is_derived and has_match(r"\b(dem|dtm|dsm|elevation|hgt)\b|srtm|aw3d") else "factor"
    if has_match(r"mask|boundary|study|outline|\baoi\b"):
        return "study_area"
    if has_match("road|river|stream|fault|lineament"):
        return "features"
    if has_match("geol|litho|land ?(cover|use)|soil"):
        return "factor"
    return "zones" if has_match("district|parcel|cadast|building") else None
