"""The disk cache."""

import os
import shutil
import time

import pytest

from headscarp_backend.storage.cache import DiskCache


def test_full_cache_evicts_the_least_recently_used_entry(tmp_path):
    cache = DiskCache(tmp_path, 250_000)
    for key, age in (("first", 900), ("second", 600)):
        path = cache.get_or_build(key, lambda path: path.write_bytes(os.urandom(100_000)))
        os.utime(path, (time.time() - age,) * 2)
    cache.find_entry("first")
    cache.get_or_build("third", lambda path: path.write_bytes(os.urandom(100_000)))
    assert [key for key in ("first", "second", "third") if cache.find_entry(key)] == ["first", "third"]


def test_failed_build_leaves_no_entry(tmp_path):
    def build_entry(path):
        path.write_text("half")
        raise OSError("No space left on device")

    with pytest.raises(OSError):
        DiskCache(tmp_path, 1e6).get_or_build("key", build_entry)
    assert list(tmp_path.iterdir()) == []


def test_entry_is_rebuilt_if_the_cache_is_deleted_during_its_build(tmp_path):
    build_paths = []

    def build_entry(path):
        if not build_paths:
            shutil.rmtree(tmp_path / "cache")
        build_paths.append(path)
        path.write_text("whole")

    assert DiskCache(tmp_path / "cache", 1e6).get_or_build("key", build_entry).read_text() == "whole"
