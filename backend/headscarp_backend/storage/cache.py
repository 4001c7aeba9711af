"""A host's size-limited disk cache. Every entry can be rebuilt, so deleting one loses no data."""

import hashlib
import os
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from weakref import WeakValueDictionary

import psutil

from headscarp_backend.storage.scratch import create_scratch_directory, remove_abandoned_directories

# An entry whose path was just returned is about to be opened. Once it is open, unlinking it is harmless.
_GRACE_SECONDS = 60
# The cache may be deleted during a build.
_MAX_BUILD_ATTEMPTS = 3


class CacheClearedError(Exception):
    """An entry could not be built, because the cache was deleted meanwhile."""


class DiskCache:
    """A directory of files with LRU eviction. An entry's key must identify everything that its file depends on."""

    def __init__(self, directory: Path, limit_bytes: float) -> None:
        self._directory = directory
        self._limit_bytes = limit_bytes
        self._prefix = ""
        # Entries are not flushed to disk, so those from before a reboot may be incomplete and are never used.
        self._boot_time = round(psutil.boot_time())
        self._build_locks: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()

    def scope_to_project(self, project_id: uuid.UUID) -> DiskCache:
        """Return a view of this cache whose entries are removed after the project `project_id` is deleted."""
        scoped_cache = copy(self)
        scoped_cache._prefix = f"{project_id}_"
        return scoped_cache

    def find_entry(self, key: str) -> Path | None:
        """Return the path of the entry `key` and mark it as recently used, or return None if it is missing."""
        path = self._get_entry_path(key)
        try:
            os.utime(path)
        except FileNotFoundError:
            return None
        return path

    def get_or_build(
        self, key: str, build: Callable[[Path], object], *, on_miss: Callable[[], None] | None = None
    ) -> Path:
        """Return the path of the entry `key`, after calling `build` to write it if it is missing.

        Threads that request the same entry wait for one build. `on_miss` is called before building or waiting, so that
        the caller can release resources that others need.
        """
        if on_miss and not self.find_entry(key):
            on_miss()
        with self._build_locks.setdefault(self._get_entry_path(key), threading.Lock()):
            for _ in range(_MAX_BUILD_ATTEMPTS):
                if self.find_entry(key):
                    break
                with suppress(CacheClearedError), self.create_entries({key: key}) as paths:
                    build(paths[key])
        return self._get_entry_path(key)

    @contextmanager
    def create_entries(self, keys: Mapping[str, str]) -> Iterator[dict[str, Path]]:
        """Yield a scratch path for each name in `keys`, which maps names to cache keys.

        If the block succeeds, each file that it wrote becomes the entry for its key. If it fails because the cache
        directory was deleted, `CacheClearedError` is raised.
        """
        self._directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        with create_scratch_directory(self._directory) as scratch_directory:
            paths = {name: scratch_directory / str(index) for index, name in enumerate(keys)}
            try:
                yield paths
            except Exception as error:
                if scratch_directory.exists():
                    raise
                raise CacheClearedError from error
            for name, path in paths.items():
                # The cache may have been emptied meanwhile; the builder still has its open files.
                with suppress(FileNotFoundError):
                    path.rename(self._get_entry_path(keys[name]))
        self.evict_entries(self._limit_bytes)

    def evict_entries(self, limit_bytes: float) -> None:
        """Remove the least recently used entries beyond `limit_bytes`, except those within the grace period."""
        entries = []
        for path in self._directory.glob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    file_stat = path.stat()
                    entries.append((time.time() - file_stat.st_mtime, file_stat.st_blocks * 512, path))
        total_bytes = 0
        for age, size, path in sorted(entries):
            total_bytes += size
            if total_bytes > limit_bytes and age > _GRACE_SECONDS:
                path.unlink(missing_ok=True)

    def remove_orphans(self, find_existing_projects: Callable[[set[str]], Collection[str]]) -> None:
        """Remove the scratch directories of killed processes, and the entries of deleted projects.

        `find_existing_projects` takes a set of project ids, and returns those that still exist.
        """
        remove_abandoned_directories(self._directory)
        project_ids_by_path = {path: path.name[:36] for path in self._directory.glob(f"{'?' * 36}_*")}
        existing_ids = find_existing_projects(set(project_ids_by_path.values())) if project_ids_by_path else ()
        for path, project_id in project_ids_by_path.items():
            if project_id not in existing_ids:
                path.unlink(missing_ok=True)

    def _get_entry_path(self, key: str) -> Path:
        return self._directory / (self._prefix + hashlib.sha256(f"{self._boot_time} {key}".encode()).hexdigest())
