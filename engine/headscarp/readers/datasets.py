"""Discovery of the datasets in an upload. Each is staged with its sidecars in its own directory, under a safe name."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from headscarp.errors import InputError
from headscarp.formatting import format_quoted_names
from headscarp.readers.archives import extract_archive
from headscarp.readers.formats import (
    ARCHIVE_SUFFIXES,
    ENVI,
    ENVI_DATA_SUFFIXES,
    ESRI_GRID_DIRECTORY,
    ESRI_GRID_HEADER_NAME,
    FORMATS_BY_SIGNATURE,
    FORMATS_BY_SUFFIX,
    TITLES_BY_SIGNATURE,
    UNSUPPORTED_FORMAT_TITLES,
    FileFormat,
)

_SIGNATURE_BYTES = 16


@dataclass(frozen=True)
class Dataset:
    """A staged data file, with its sidecar files in the same directory."""

    name: str
    """The main file's name in the upload."""
    format: FileFormat
    path: Path

    @property
    def stem(self) -> str:
        """The main file's name in the upload, without its directory or suffix."""
        return PurePosixPath(self.name).stem

    def find_sidecar(self, suffix: str) -> Path | None:
        """Return the path of the sidecar whose `suffix` replaces or follows the main file's, or None."""
        candidates = (self.path.with_name(stem + suffix) for stem in (self.path.stem, self.path.name))
        return next((path for path in candidates if path.exists()), None)

    def open_database(self) -> closing[sqlite3.Connection]:
        """Open a GeoPackage read-only in plain SQLite, without creating journal files beside it."""
        return closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?immutable=1", uri=True))

    def create_read_error(self, cause: str = "") -> InputError:
        """Create the error for a dataset that cannot be read in its format. `cause` replaces the generic reason."""
        article = "an" if self.format.title.startswith(("A", "E", "I", "O", "R ", "SR")) else "a"
        actual_title = _identify_content(self.path)
        if actual_title and actual_title not in self.format.title:
            cause = f"its content is in the {actual_title} format"
        return InputError(
            "unreadable_file",
            f"“{self.name}” cannot be read as {article} {self.format.title}: "
            f"{cause or 'it is cut short, damaged or in another format'}. Save it again and upload that.",
        )


def find_datasets(files: Mapping[str, Path], staging_directory: Path) -> tuple[list[Dataset], list[str]]:
    """Stage the datasets among `files`, including those inside archives, in the empty `staging_directory`.

    `files` maps uploaded names to paths. The result is the datasets in order of name, and the names of data files that
    cannot be read.
    """
    files = _extract_archives(files, staging_directory)
    files_by_lowercase_name = {name.lower(): path for name, path in files.items()}
    formats = dict(filter(None, (_identify_dataset(name, files_by_lowercase_name) for name in files)))
    # If there is a file of another format, these are assumed to be notes and metadata.
    note_names = {
        name for name in formats if _get_suffix(name) in (".txt", ".json") and formats[name].family != "raster"
    }
    names = sorted(formats.keys() - note_names or formats)
    unread_names = [name for name in files if name.lower().endswith((*ARCHIVE_SUFFIXES, *UNSUPPORTED_FORMAT_TITLES))]
    if not names or (unread_names and names[0] in note_names):
        raise _create_unsupported_error(files, unread_names)
    datasets = [
        _stage_dataset(name, formats[name], files_by_lowercase_name, staging_directory / f"dataset{index}")
        for index, name in enumerate(names)
    ]
    return datasets, unread_names


def _identify_dataset(name: str, files: Mapping[str, Path]) -> tuple[str, FileFormat] | None:
    """Return the name and format of the dataset that the file `name` stands for, or None if it is a sidecar or unknown.

    `files` is keyed by lowercase name.
    """
    lowercase_name, suffix = name.lower(), _get_suffix(name)
    if ".gdb/" in lowercase_name:
        return name[: lowercase_name.index(".gdb/") + 4], FORMATS_BY_SUFFIX[".gdb"]
    if suffix == ".adf":
        # The page uploads the files of a directory without its name.
        directory_name = name.rpartition("/")[0] or name
        is_header = PurePosixPath(lowercase_name).name == ESRI_GRID_HEADER_NAME
        return (directory_name, ESRI_GRID_DIRECTORY) if is_header else None
    if suffix in ENVI_DATA_SUFFIXES:
        header = files.get(f"{lowercase_name.removesuffix(suffix)}.hdr") or files.get(f"{lowercase_name}.hdr")
        if header and _read_signature(header).startswith(b"ENVI"):
            return name, ENVI
    for signature, file_format in FORMATS_BY_SIGNATURE.get(suffix, {}).items():
        if _read_signature(files[lowercase_name]).lower().startswith(signature):
            return name, file_format
    return (name, FORMATS_BY_SUFFIX[suffix]) if suffix in FORMATS_BY_SUFFIX.keys() - {".gdb"} else None


def _create_unsupported_error(files: Mapping[str, Path], unread_names: list[str]) -> InputError:
    cause = f"There is no layer among {format_quoted_names(files) or 'the files'}."
    for name in (*unread_names, *files):
        if name.lower().endswith(ARCHIVE_SUFFIXES):
            cause = f"“{name}” is an archive inside another, which is not unpacked."
            break
        if title := UNSUPPORTED_FORMAT_TITLES.get(_get_suffix(name)) or _identify_content(files[name]):
            cause = f"“{name}” is in the {title} format, which is not read under that name."
            if title != "TIFF":
                cause = f"“{name}” is in the {title} format, which is not read. Convert it to GeoTIFF or GeoPackage."
            break
    return InputError(
        "unsupported_format",
        f"{cause} Upload one of {', '.join(FORMATS_BY_SUFFIX)}, "
        "together with its sidecar files, loose or in one archive.",
    )


def _get_suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _read_signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SIGNATURE_BYTES)


def _identify_content(path: Path) -> str | None:
    """Return the title of the format that the first bytes of `path` indicate, or None."""
    content = _read_signature(path) if path.is_file() else b""
    return next((title for signature, title in TITLES_BY_SIGNATURE.items() if content.startswith(signature)), None)


def _extract_archives(files: Mapping[str, Path], directory: Path) -> dict[str, Path]:
    extracted: dict[str, Path] = {}
    for index, (name, path) in enumerate(files.items()):
        if suffix := next((suffix for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)), None):
            members = extract_archive(name, path, directory / f"archive{index}")
            prefix = name[: -len(suffix)]
            extracted |= {f"{prefix}/{member_name}": member_path for member_name, member_path in members.items()}
        else:
            extracted[name] = path
    # A KMZ's main document takes the name of the archive.
    return {re.sub(r"/doc\.kml$", ".kml", name): path for name, path in extracted.items()}


def _stage_dataset(name: str, file_format: FileFormat, files: Mapping[str, Path], directory: Path) -> Dataset:
    """Link the file `name` and its permitted sidecars into a new `directory`. `files` is keyed by lowercase name."""
    directory.mkdir()
    if file_format.member_pattern:
        return _stage_directory(name, file_format, files, directory)
    suffix = _get_suffix(name)
    stem = name.lower().removesuffix(suffix)
    # An SRTM tile's location is recorded only in its file name.
    tile_match = re.search(r"[ns]\d\d[ew]\d\d\d", PurePosixPath(stem).name) if suffix == ".hgt" else None
    dataset = Dataset(name, file_format, directory / f"{tile_match[0] if tile_match else 'data'}{suffix}")
    paths_by_suffix = {
        sidecar_suffix: files.get(stem + sidecar_suffix) or files.get(stem + suffix + sidecar_suffix)
        for sidecar_suffix in file_format.required_sidecars
    }
    missing = [
        PurePosixPath(name).stem + sidecar_suffix for sidecar_suffix, path in paths_by_suffix.items() if not path
    ]
    if missing:
        raise InputError("missing_sidecar", f"“{name}” needs {format_quoted_names(missing)}. Upload them together.")
    appended_suffixes = [suffix + sidecar_suffix for sidecar_suffix in file_format.appended_sidecars]
    for file_suffix in (suffix, *file_format.optional_sidecars, *appended_suffixes):
        paths_by_suffix[file_suffix] = files.get(stem + file_suffix)
    for file_suffix, path in paths_by_suffix.items():
        if path:
            (directory / (dataset.path.stem + file_suffix)).symlink_to(path.resolve())
    # GDAL opens a mask with any driver, including those that read other files.
    if (mask := dataset.find_sidecar(".msk")) and _identify_content(mask) != "TIFF":
        raise dataset.create_read_error("its .msk file is not a TIFF")
    return dataset


def _stage_directory(name: str, file_format: FileFormat, files: Mapping[str, Path], directory: Path) -> Dataset:
    """Link the data files of the directory `name` into a subdirectory of `directory`."""
    dataset = Dataset(name, file_format, directory / ("data.gdb" if file_format.family == "vector" else "data"))
    dataset.path.mkdir()
    prefix = "" if name.lower() == ESRI_GRID_HEADER_NAME else f"{name.lower()}/"
    for file_name, path in files.items():
        if member_match := re.fullmatch(f"{re.escape(prefix)}({file_format.member_pattern})", file_name):
            (dataset.path / member_match[1]).symlink_to(path.resolve())
    return dataset
