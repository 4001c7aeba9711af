"""Writing of a backup archive from one snapshot of the database."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection

from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.storage.backup.catalog import (
    get_sequence_values,
    get_table_columns,
    join_identifiers,
    open_copy_cursor,
)
from headscarp_backend.storage.backup.manifest import (
    MANIFEST_FILENAME,
    BackupManifest,
    TableManifest,
    get_archive_member_name,
)
from headscarp_backend.storage.migrations import get_current_revision
from headscarp_backend.storage.orm import ResumableUploadChunkRecord, ResumableUploadRecord

# Files that are still being uploaded belong to no layer yet, may be very large, and can be sent again.
_EMPTIED_TABLES = ResumableUploadRecord.__tablename__, ResumableUploadChunkRecord.__tablename__


def write_archive(connection: Connection, archive: ZipFile) -> BackupManifest:
    """Write every table that `connection` sees to `archive`, and return the manifest.

    The caller's transaction must be REPEATABLE READ, so that all tables come from one snapshot.
    """
    cursor = open_copy_cursor(connection)
    created_at = datetime.now(UTC)
    revision = get_current_revision(connection)
    if not revision:
        raise create_no_installation_error("The database")
    tables = {}
    for name, columns in get_table_columns(cursor).items():
        template = (
            "COPY (SELECT {1} FROM {0} LIMIT 0) TO STDOUT" if name in _EMPTIED_TABLES else "COPY {} ({}) TO STDOUT"
        )
        statement = SQL(template).format(Identifier(name), join_identifiers(columns))
        with (
            archive.open(get_archive_member_name(name), "w", force_zip64=True) as member,
            cursor.copy(statement) as copy,
        ):
            member.writelines(copy)
        tables[name] = TableManifest(columns=columns, rows=cursor.rowcount)
    manifest = BackupManifest(
        format="headscarp backup",
        revision=revision,
        release=version("headscarp"),
        created_at=created_at,
        tables=tables,
        sequences={name: value for name, value in get_sequence_values(cursor, tables).items() if value is not None},
    )
    archive.writestr(MANIFEST_FILENAME, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def create_private_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner can read, and rename it to `path` once it is complete and synced.

    An existing file is never replaced.
    """
    if os.path.lexists(path):
        raise ConflictError("backup_exists", f"{path} already exists. Choose another file name for the backup.")
    if not path.parent.is_dir():
        raise NotFoundError("not_found", f"The directory {path.parent} does not exist. Create it first.")
    descriptor, temporary_path = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        # This fails if `path` was created concurrently. So would a hard link, but FAT file systems have no hard links.
        path.touch(0o600, exist_ok=False)
        Path(temporary_path).replace(path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
    directory_descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory_descriptor)
    finally:
        os.close(directory_descriptor)


def create_no_installation_error(location: str) -> NotFoundError:
    """Create the error for a data directory or database, named by `location`, that has no Headscarp data."""
    return NotFoundError(
        "no_installation", f"{location} holds no installation. Give the server's --data-dir or HEADSCARP_DATABASE_URL."
    )
