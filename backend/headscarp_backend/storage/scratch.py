"""Scratch directories that are eventually removed even if the process that created them is killed."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "headscarp-"
_SUFFIX = ".partial"
# A directory is locked only after it has been created, so a very new one can be in use without a lock.
_MIN_ABANDONED_AGE_SECONDS = 5


@contextmanager
def create_scratch_directory(parent: Path) -> Iterator[Path]:
    """Yield a temporary directory in `parent`, locked while it is in use.

    The kernel releases the lock if the process dies, which tells `remove_abandoned_directories` to delete it.
    """
    with (
        tempfile.TemporaryDirectory(_SUFFIX, _PREFIX, parent, ignore_cleanup_errors=True) as directory,
        _lock_directory(Path(directory), fcntl.LOCK_EX),
    ):
        yield Path(directory)


@contextmanager
def use_process_scratch_directory() -> Iterator[None]:
    """Redirect this process's temporary files to a scratch directory while the context is active."""
    parent = tempfile.gettempdir()
    with create_scratch_directory(Path(parent)) as directory:
        tempfile.tempdir = str(directory)
        try:
            yield
        finally:
            tempfile.tempdir = parent


def remove_abandoned_directories(parent: Path) -> None:
    """Delete the scratch directories in `parent` that no process has locked."""
    for directory in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        # The directory can be locked, already deleted, or owned by another user.
        with suppress(OSError):
            if time.time() - directory.stat().st_mtime > _MIN_ABANDONED_AGE_SECONDS:
                with _lock_directory(directory, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(directory)


@contextmanager
def _lock_directory(directory: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)
