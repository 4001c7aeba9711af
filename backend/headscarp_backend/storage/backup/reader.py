"""Verification of a backup archive, and loading of its rows into an empty database."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import psycopg
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection

from headscarp.errors import InputError
from headscarp_backend.errors import ConflictError
from headscarp_backend.storage.backup.catalog import (
    get_foreign_keys,
    get_sequence_values,
    get_table_columns,
    get_trigger_functions,
    join_identifiers,
)
from headscarp_backend.storage.backup.manifest import (
    MANIFEST_FILENAME,
    BackupManifest,
    ManifestHeader,
    get_archive_member_name,
)
from headscarp_backend.storage.migrations import (
    create_newer_schema_error,
    get_current_revision,
    list_revisions,
)

_CHUNK_BYTES = 2**20
# The exceptions that zipfile, pydantic and PostgreSQL raise for a corrupt archive.
_CORRUPTION_ERRORS = (
    *(BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError),
    *(psycopg.DataError, psycopg.IntegrityError),
)


@contextmanager
def translate_archive_errors(path: Path) -> Iterator[None]:
    """Convert an exception that indicates corruption of the archive at `path` to an `InputError`."""
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        # The messages of the other exceptions can quote a row, so only their type is reported.
        cause = error if isinstance(error, BadZipFile) else type(error).__name__
        raise InputError(
            "damaged_backup",
            f"{path} is damaged, or is not a backup of Headscarp ({cause}). Nothing was restored. Try another copy.",
        ) from None


def read_verified_manifest(archive: ZipFile) -> BackupManifest:
    """Return the manifest of `archive` after verifying every checksum, so that corrupt data is never loaded."""
    manifest_json = archive.read(MANIFEST_FILENAME)
    if (revision := ManifestHeader.model_validate_json(manifest_json).revision) not in list_revisions():
        raise create_newer_schema_error("The backup", revision)
    if member := archive.testzip():
        raise BadZipFile(f"{member} has changed")
    return BackupManifest.model_validate_json(manifest_json)


def drop_empty_tables(connection: Connection, cursor: psycopg.Cursor[Any]) -> None:
    """Drop Headscarp's tables, or raise `ConflictError` if they contain a user or a project.

    `headscarp migrate` may already have created them at a later revision than the backup's. `cursor` must belong to
    `connection`.
    """
    if not get_current_revision(connection):
        return
    tables = [*get_table_columns(cursor), "alembic_version"]
    # Checking before the lock as well prevents a mistaken restore from blocking a database that is in use.
    _check_database_empty(cursor)
    cursor.execute(SQL("LOCK {}").format(join_identifiers(tables)))
    _check_database_empty(cursor)
    functions = get_trigger_functions(cursor, tables)
    cursor.execute(SQL("DROP TABLE {}").format(join_identifiers(tables)))
    for function in functions:
        cursor.execute(SQL("DROP FUNCTION {}").format(function))


def _check_database_empty(cursor: psycopg.Cursor[Any]) -> None:
    if cursor.execute("SELECT 1 FROM users UNION ALL SELECT 1 FROM projects LIMIT 1").fetchone():
        raise ConflictError(
            "not_empty",
            "This installation already has users or projects, and is left as it is. "
            "Restore into a new --data-dir or a new database, before `headscarp serve` first runs there.",
        )


def load_tables(cursor: psycopg.Cursor[Any], archive: ZipFile, manifest: BackupManifest) -> None:
    """Load the rows and sequence values of `archive` through `cursor`, and check them against `manifest`.

    The tables must be empty and at the manifest's revision.
    """
    tables = get_table_columns(cursor)
    database_columns = {(name, column) for name, columns in tables.items() for column in columns}
    archive_columns = {
        (name, column) for name, table_manifest in manifest.tables.items() for column in table_manifest.columns
    }
    if database_columns != archive_columns or set(manifest.sequences) - set(get_sequence_values(cursor, tables)):
        raise BadZipFile(f"its tables are not those of schema {manifest.revision}")
    # Foreign keys are added back after all rows are loaded, so the order of the tables does not matter.
    foreign_keys = get_foreign_keys(cursor, tables)
    for table, constraint, _ in foreign_keys:
        cursor.execute(SQL("ALTER TABLE {} DROP CONSTRAINT {}").format(table, constraint))
    for name, table_manifest in manifest.tables.items():
        statement = SQL("COPY {} ({}) FROM STDIN").format(Identifier(name), join_identifiers(table_manifest.columns))
        with archive.open(get_archive_member_name(name)) as member, cursor.copy(statement) as copy:
            while chunk := member.read(_CHUNK_BYTES):
                copy.write(chunk)
        if cursor.rowcount != table_manifest.rows:
            raise BadZipFile(f"{name} has {cursor.rowcount} of its {table_manifest.rows} rows")
    for foreign_key in foreign_keys:
        cursor.execute(SQL("ALTER TABLE {} ADD CONSTRAINT {} {}").format(*foreign_key))
    for name, last_value in manifest.sequences.items():
        cursor.execute("SELECT setval(%s, %s)", (name, last_value))
