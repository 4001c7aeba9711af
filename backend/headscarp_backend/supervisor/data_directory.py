"""Sharing of a data directory between long-running servers and short-lived commands.

`serve.lock` is held while `headscarp serve` runs. `servers.lock` is held by whichever process runs the embedded
servers, and the file `serving` shows that this process is `serve`.
"""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine
from sqlalchemy.orm import Session
from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay

import headscarp
from headscarp_backend.errors import ConflictError, UnavailableError
from headscarp_backend.settings import Settings
from headscarp_backend.storage.database import create_database_engine
from headscarp_backend.storage.migrations import migrate_database
from headscarp_backend.supervisor.embedded_servers import (
    is_database_reachable,
    resolve_server_urls,
    run_embedded_servers,
)

_DATABASE_TIMEOUT_SECONDS = 600


@contextmanager
def lock_data_directory(settings: Settings) -> Iterator[None]:
    """Lock the data directory in `settings` for `headscarp serve`.

    Raises `ConflictError` if another server holds it, and waits if a short-lived command does.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(_create_file_lock(settings, "serve").acquire(timeout=1))
        except Timeout:
            raise ConflictError(
                "already_running",
                f"Headscarp is already running on {settings.data_dir}. Stop it, or use another --data-dir.",
            ) from None
        stack.enter_context(_create_file_lock(settings, "servers"))
        (settings.data_dir / "serving").touch()
        stack.callback((settings.data_dir / "serving").unlink, missing_ok=True)
        yield


def is_server_running(settings: Settings) -> bool:
    """Return True if `headscarp serve` is running on the data directory in `settings`."""
    with suppress(Timeout), _create_file_lock(settings, "serve").acquire(timeout=0.1):
        return False
    return True


@contextmanager
def acquire_runtime_directory(settings: Settings) -> Iterator[Path]:
    """Yield a directory under `running/` that no other process uses, and keep temporary files in it.

    Its scratch files are deleted by the next process that acquires it.
    """
    with ExitStack() as stack:
        for slot in itertools.count(1):
            with suppress(Timeout):
                stack.enter_context(_create_file_lock(settings, f"running/{slot}/folder").acquire(blocking=False))
                break
        directory = settings.data_dir / f"running/{slot}"
        reset_scratch_directory(directory)
        yield directory


def reset_scratch_directory(directory: Path) -> None:
    """Empty `scratch/` in `directory`, and make it this process's temporary directory.

    Scratch files can be too large for /tmp, which is often held in memory.
    """
    scratch_directory = directory / "scratch"
    shutil.rmtree(scratch_directory, ignore_errors=True)
    scratch_directory.mkdir(0o700)
    tempfile.tempdir = str(scratch_directory)


def configure_numba_cache(settings: Settings) -> None:
    """Put numba's cache in the data directory in `settings` if the package directory is read-only.

    numba's own fallback is the home directory, which a service account may be unable to write to.
    """
    if not os.access(Path(headscarp.__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir / "kernels"))


@contextmanager
def open_temporary_engine(settings: Settings) -> Iterator[Engine]:
    """Yield an engine for the database in `settings`, running the embedded server meanwhile if necessary."""
    with ExitStack() as stack:
        engine = create_database_engine(settings.database_url or _acquire_embedded_database(settings, stack))
        stack.callback(engine.dispose)
        yield engine


@contextmanager
def open_temporary_session(settings: Settings) -> Iterator[Session]:
    """Migrate the database in `settings`, and yield a session whose transaction commits on exit."""
    with open_temporary_engine(settings) as engine:
        migrate_database(engine)
        with Session(engine) as session, session.begin():
            yield session


def _acquire_embedded_database(settings: Settings, stack: ExitStack) -> str:
    """Return the URL of the embedded database. If this process has to start it, `stack` stops it."""
    retrying = Retrying(
        retry=retry_if_result(lambda url: url is None), stop=stop_after_delay(_DATABASE_TIMEOUT_SECONDS)
    )
    try:
        return str(retrying(_start_or_share_database, settings, stack))
    except RetryError:
        raise UnavailableError(
            "database_unavailable",
            "The running server's database is not answering. If it uses HEADSCARP_DATABASE_URL, set that here too.",
        ) from None


def _start_or_share_database(settings: Settings, stack: ExitStack) -> str | None:
    serving_marker = settings.data_dir / "serving"
    try:
        stack.enter_context(_create_file_lock(settings, "servers").acquire(timeout=0.1))
    except Timeout:
        # Another short-lived command can stop its server at any moment, so only the server of `serve` is shared.
        url = resolve_server_urls(settings).database_url
        return url if url and serving_marker.exists() and is_database_reachable(url) else None
    serving_marker.unlink(missing_ok=True)
    resolved_settings, _ = stack.enter_context(run_embedded_servers(settings))
    return resolved_settings.database_url


def _create_file_lock(settings: Settings, name: str) -> FileLock:
    settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    return FileLock(settings.data_dir / f"{name}.lock")
