"""PostgreSQL connections, retries after transient errors, and maintenance statements."""

from collections.abc import Callable, Sequence
from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine, event, func, select, text
from sqlalchemy.exc import InvalidatePoolError
from sqlalchemy.orm import Session
from tenacity import Retrying, retry_if_exception, wait_fixed

from headscarp_backend.errors import is_disk_full, iter_exception_chain
from headscarp_backend.storage.connections import MonitoredConnection, open_connection
from headscarp_backend.storage.orm import (
    CheckpointRecord,
    FeatureRecord,
    FileChunkRecord,
    MapRecord,
    RasterTileRecord,
    RunRecord,
    StudyRecord,
)
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadChunkRecord

# Connection failure, server shutdown or start-up, too many connections, and transaction rollback such as a deadlock.
_TRANSIENT_SQLSTATE_PREFIXES = ("08", "57P", "53300", "40")
_RETRY_DELAY_SECONDS = 0.5
_LARGE_TABLES = (
    ResumableUploadChunkRecord,
    CheckpointRecord,
    StudyRecord,
    RunRecord,
    MapRecord,
    FeatureRecord,
    RasterTileRecord,
    FileChunkRecord,
)


def create_database_engine(url: str) -> Engine:
    """Create a pooled engine for `url`, which can be any connection string that libpq accepts."""
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: open_connection(url),
        # Exceptions are logged, and a statement's parameters can contain secrets.
        hide_parameters=True,
        # The most recently used connection has the statements prepared, and needs no ping.
        pool_use_lifo=True,
        pool_size=8,
        max_overflow=40,
    )

    @event.listens_for(engine, "checkout")
    def ping_if_suspect(connection: MonitoredConnection, *_: object) -> None:
        # `pool_pre_ping` would add a round trip to every request.
        if connection.may_be_disconnected():
            try:
                engine.dialect.do_ping(connection)  # type: ignore[arg-type]
            except psycopg.OperationalError as error:
                raise InvalidatePoolError from error

    return engine


def open_binary_cursor(session: Session) -> psycopg.Cursor[Any]:
    """Flush `session`, and open a binary psycopg cursor in its transaction for bulk transfers."""
    session.flush()
    connection = session.connection().connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    return connection.cursor(binary=True)


def is_transient_database_error(error: BaseException) -> bool:
    """Return True if `error` was caused by a transient PostgreSQL failure."""
    # An error that the client library raises by itself, such as a refused connection, has no SQLSTATE.
    return any(
        isinstance(cause, psycopg.OperationalError)
        and (not cause.sqlstate or cause.sqlstate.startswith(_TRANSIENT_SQLSTATE_PREFIXES))
        for cause in iter_exception_chain(error)
    )


def retry_on_transient_error[Result](action: Callable[[], Result]) -> Result:
    """Call `action` and return its result, retrying indefinitely while the database is down or a disk is full."""
    return Retrying(retry=retry_if_exception(_is_retryable), wait=wait_fixed(_RETRY_DELAY_SECONDS))(action)


def _is_retryable(error: BaseException) -> bool:
    # Tenacity also passes in a KeyboardInterrupt, whose context can be a transient error.
    return isinstance(error, Exception) and (is_transient_database_error(error) or is_disk_full(error))


def label_transaction(session: Session, label: str) -> None:
    """Tag the current transaction of `session` with `label`, so that `terminate_transactions` can find it."""
    session.execute(text("SELECT set_config('application_name', :label, true)"), {"label": label})


def terminate_transactions(session: Session, labels: Sequence[str]) -> None:
    """Terminate the connections whose transactions have one of `labels`.

    Only the connections of the current role are considered, because PostgreSQL forbids terminating others.
    """
    condition = "application_name = ANY(:labels) AND usename = session_user AND pid <> pg_backend_pid()"
    statement = text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {condition}")
    session.execute(statement, {"labels": labels})


def compact_database(engine: Engine) -> tuple[int, int]:
    """Return the space of deleted rows to the file system, and report the database's bytes before and after.

    Ordinary vacuuming only makes that space reusable for new rows. Each large table is locked while it is rewritten.
    """
    size_query = select(func.pg_database_size(func.current_database()))
    with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        bytes_before = connection.scalars(size_query).one()
        for table in _LARGE_TABLES:
            connection.execute(text(f"VACUUM FULL {table.__tablename__}"))
        return bytes_before, connection.scalars(size_query).one()
