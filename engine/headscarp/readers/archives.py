"""Extraction of zip, tar, 7z and RAR archives, with checks on their member names and sizes."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from headscarp.errors import InputError
from headscarp.limits import MAX_FILES, MAX_UNPACKED_BYTES, check_limit
from headscarp.readers.formats import TAR_SUFFIXES

_ALWAYS_ALLOWED_BYTES = 256 * 2**20
_MAX_COMPRESSION_RATIO = 200
_CHUNK_BYTES = 2**20
# The names of libarchive's readers. It is given exactly one, because others read files or start programs.
_LIBARCHIVE_FORMATS_BY_SIGNATURE = {
    b"7z\xbc\xaf\x27\x1c": "7zip",
    b"Rar!\x1a\x07\x00": "rar",
    b"Rar!\x1a\x07\x01": "rar5",
}


class _Member(NamedTuple):
    name: str
    size: int
    chunks: Iterable[bytes] | None
    """The content, which must be consumed before the next member is read. None for a directory or a link."""


@contextmanager
def open_archive(name: str, path: Path) -> Iterator[zipfile.ZipFile]:
    """Open the zip archive at `path`, after checking it against the size limits. `name` is used in messages.

    `zipfile` never reads past a member's declared size, so checking the declared sizes is sufficient.
    """
    with _translate_errors(name, zipfile.BadZipFile, UnicodeDecodeError), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        _check_size(name, path, len(members), sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise _create_password_error(name)
        yield archive


def extract_archive(name: str, path: Path, output_directory: Path) -> dict[str, Path]:
    """Extract the archive `name` at `path` into a new `output_directory`, and return the files' paths by member name.

    The extracted files are named by their index, so a member's name is never used as a path. Links are skipped.
    """
    output_directory.mkdir()
    files = {}
    declared_bytes = written_bytes = 0
    for index, member in enumerate(_iter_members(name, path)):
        declared_bytes += member.size
        _check_size(name, path, index + 1, declared_bytes)
        member_path = PureWindowsPath(member.name)
        if member_path.anchor or ".." in member_path.parts:
            raise InputError(
                "unsafe_archive", f"“{name}” holds “{member.name[:80]}”, which points outside it. Zip the files again."
            )
        if member.chunks is None or member_path.name.startswith(".") or "__MACOSX" in member_path.parts:
            continue
        # Bytes of a name that are not UTF-8 arrive as surrogates, which cannot be stored.
        member_name = str(PurePosixPath(*member_path.parts)).encode(errors="surrogateescape").decode(errors="replace")
        target = files[member_name] = output_directory / str(index)
        with target.open("wb") as target_file:
            for chunk in member.chunks:
                written_bytes += target_file.write(chunk)
                _check_size(name, path, index + 1, written_bytes)
    return files


def _iter_members(name: str, path: Path) -> Iterator[_Member]:
    with path.open("rb") as file:
        header = file.read(8)
    for signature, format_name in _LIBARCHIVE_FORMATS_BY_SIGNATURE.items():
        if header.startswith(signature):
            return _iter_libarchive_members(name, path, format_name)
    return _iter_tar_members(name, path) if name.lower().endswith(TAR_SUFFIXES) else _iter_zip_members(name, path)


def _iter_zip_members(name: str, path: Path) -> Iterator[_Member]:
    def iter_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
        with _translate_errors(name, zipfile.BadZipFile), archive.open(member) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    with open_archive(name, path) as archive:
        for member in archive.infolist():
            yield _Member(member.filename, member.file_size, None if member.is_dir() else iter_chunks(archive, member))


def _iter_tar_members(name: str, path: Path) -> Iterator[_Member]:
    def iter_chunks(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
        with _translate_errors(name, tarfile.TarError, OSError):
            file = archive.extractfile(member)
            assert file
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    with _translate_errors(name, tarfile.TarError, OSError), tarfile.open(path) as archive:
        for member in archive:
            yield _Member(member.name, member.size, iter_chunks(archive, member) if member.isfile() else None)


def _iter_libarchive_members(name: str, path: Path, format_name: str) -> Iterator[_Member]:
    # The import loads a system library, which no other format needs.
    import libarchive

    def iter_chunks(member: libarchive.ArchiveEntry) -> Iterator[bytes]:
        with _translate_errors(name, libarchive.ArchiveError):
            yield from member.get_blocks(_CHUNK_BYTES)

    with (
        _translate_errors(name, libarchive.ArchiveError),
        libarchive.file_reader(str(path), format_name, "none") as archive,
    ):
        for member in archive:
            pathname = member.pathname or ""
            member_name = pathname.decode(errors="replace") if isinstance(pathname, bytes) else pathname
            is_file = stat.S_ISREG(member.mode) and not member.islnk
            yield _Member(member_name, member.size or 0, iter_chunks(member) if is_file else None)


@contextmanager
def _translate_errors(name: str, *format_errors: type[Exception]) -> Iterator[None]:
    read_errors: tuple[type[Exception], ...] = (*format_errors, zlib.error, lzma.LZMAError, EOFError)
    try:
        yield
    except NotImplementedError:
        raise InputError(
            "unsupported_format",
            f"“{name}” uses a compression method, such as Deflate64, that is not read. Upload it unpacked.",
        ) from None
    except read_errors as error:
        raise (_create_password_error if "encrypt" in str(error).lower() else _create_read_error)(name) from None


def _check_size(name: str, path: Path, member_count: int, unpacked_bytes: int) -> None:
    check_limit(member_count, 10 * MAX_FILES, f"files in “{name}”", "Pack only the layer's own files.")
    check_limit(
        unpacked_bytes,
        min(MAX_UNPACKED_BYTES, max(_ALWAYS_ALLOWED_BYTES, _MAX_COMPRESSION_RATIO * path.stat().st_size)),
        f"bytes packed in “{name}”",
        "Upload the files unpacked, or as compressed GeoTIFF.",
    )


def _create_password_error(name: str) -> InputError:
    return InputError("unreadable_file", f"“{name}” needs a password. Upload it without one.")


def _create_read_error(name: str) -> InputError:
    return InputError(
        "unreadable_file",
        f"“{name}” is cut short, damaged or packed in an unusual way. Save it again, or upload it unpacked.",
    )
