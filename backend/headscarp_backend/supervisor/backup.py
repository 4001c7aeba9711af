"""The `backup` and `restore` commands: their connections, locks and transactions."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from psycopg.sql import SQL
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from headscarp_backend.features.accounts.credentials import suspend_restored_credentials
from headscarp_backend.settings import Settings
from headscarp_backend.storage.backup.catalog import get_table_columns, join_identifiers, open_copy_cursor
from headscarp_backend.storage.backup.manifest import BackupManifest
from headscarp_backend.storage.backup.reader import (
    drop_empty_tables,
    load_tables,
    read_verified_manifest,
    translate_archive_errors,
)
from headscarp_backend.storage.backup.writer import create_no_installation_error, create_private_file, write_archive
from headscarp_backend.storage.migrations import MIGRATION_LOCK_ID, upgrade_schema
from headscarp_backend.supervisor.data_directory import open_temporary_engine


def create_backup(settings: Settings, path: Path) -> BackupManifest:
    """Back up the database that `settings` names to the new file `path`, and return the manifest.

    The database is not migrated first, so a backup that is taken before an upgrade also opens in the earlier release.
    """
    if not settings.database_url and not (settings.data_dir / "postgres").exists():
        raise create_no_installation_error(str(settings.data_dir))
    with create_private_file(path) as file, open_temporary_engine(settings) as engine, engine.connect() as connection:
        # This session-level lock is acquired before the snapshot is taken, and excludes migrations until the end.
        connection.execute(select(func.pg_advisory_lock_shared(MIGRATION_LOCK_ID)))
        connection.commit()
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            return write_archive(connection, archive)


def restore_backup(settings: Settings, path: Path, *, keep_keys: bool = False) -> tuple[BackupManifest, int]:
    """Restore the backup at `path` into the empty database that `settings` names.

    The rows are loaded at the backup's revision and then migrated, all in one transaction. Return the manifest and the
    number of keys and map tokens that were suspended, which is none with `keep_keys`.
    """
    with path.open("rb") as file:
        with translate_archive_errors(path):
            archive = ZipFile(file)
            manifest = read_verified_manifest(archive)
        with open_temporary_engine(settings) as engine, engine.begin() as connection:
            cursor = open_copy_cursor(connection)
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK_ID)))
            drop_empty_tables(connection, cursor)
            upgrade_schema(connection, manifest.revision)
            with translate_archive_errors(path):
                load_tables(cursor, archive, manifest)
            upgrade_schema(connection)
            with Session(connection) as session:
                suspended_count = 0 if keep_keys else suspend_restored_credentials(session)
            cursor.execute(SQL("ANALYZE {}").format(join_identifiers(get_table_columns(cursor))))
    return manifest, suspended_count
