"""Store files in the database and read them back, streamed in chunks."""

import hashlib
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from sqlalchemy.orm import Session

from headscarp_backend.errors import NotFoundError
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.database import open_binary_cursor
from headscarp_backend.storage.orm import FileRecord
from headscarp_backend.storage.sessions import release_if_read_only

CHUNK_BYTES = 4 * 2**20


def iter_chunks(source: IO[bytes]) -> Iterator[bytes]:
    """Iterate over the rest of `source` in chunks of at most `CHUNK_BYTES`."""
    return iter(lambda: source.read(CHUNK_BYTES), b"")


def save_file(session: Session, source: IO[bytes], name: str, project_id: uuid.UUID, **owner: uuid.UUID) -> FileRecord:
    """Store the contents of `source` as the file `name` in `project_id`.

    `owner` is one of `upload_id`, `map_id`, `publication_id` and `job_id`. The file is deleted with that record.
    """
    file = FileRecord(project_id=project_id, name=name, size=0, sha256="", **owner)
    session.add(file)
    digest = hashlib.sha256()
    statement = "COPY file_pieces (file_id, number, data) FROM STDIN (FORMAT BINARY)"
    with open_binary_cursor(session).copy(statement) as copy:
        copy.set_types(["uuid", "int4", "bytea"])
        for chunk_index, chunk in enumerate(iter_chunks(source)):
            copy.write_row((file.id, chunk_index, chunk))
            digest.update(chunk)
            file.size += len(chunk)
    file.sha256 = digest.hexdigest()
    return file


def save_files(session: Session, paths: Iterable[Path], project_id: uuid.UUID, **owner: uuid.UUID) -> None:
    """Store each file in `paths` under its base name. `owner` is as for `save_file`."""
    for path in paths:
        with path.open("rb") as source:
            save_file(session, source, path.name, project_id, **owner)


def iter_file_chunks(session: Session, file: FileRecord) -> Iterator[bytes]:
    """Yield the chunks of `file` in order, or raise `NotFoundError` if it is deleted meanwhile."""
    cursor = open_binary_cursor(session)
    bytes_read = 0
    chunk_index = 0
    while bytes_read < file.size:
        query = "SELECT data FROM file_pieces WHERE file_id = %s AND number = %s"
        row = cursor.execute(query, (file.id, chunk_index)).fetchone()
        if not row:
            raise NotFoundError("not_found", f"“{file.name}” was deleted while it was being read.")
        yield row[0]
        bytes_read += len(row[0])
        chunk_index += 1


def copy_file_to_path(session: Session, file: FileRecord, path: Path) -> Path:
    """Write the contents of `file` to `path`, and return `path`."""
    with path.open("wb") as target:
        target.writelines(iter_file_chunks(session, file))
    return path


def move_to_cache(cache: DiskCache, file: FileRecord, path: Path) -> None:
    """Move `path`, from which `file` was stored, to `cache` if there is space, so that no reader has to fetch it."""
    with suppress(OSError):
        cache.scope_to_project(file.project_id).get_or_build(_build_cache_key(file), partial(shutil.move, path))


def get_cached_path(session: Session, cache: DiskCache, file: FileRecord) -> Path:
    """Return the path of `file` in `cache`, which the caller must open at once.

    If the file has to be fetched first, a read-only `session` is released meanwhile.
    """
    return cache.scope_to_project(file.project_id).get_or_build(
        _build_cache_key(file),
        partial(copy_file_to_path, session, file),
        on_miss=partial(release_if_read_only, session),
    )


def _build_cache_key(file: FileRecord) -> str:
    return f"file {file.sha256}"
