"""The disk reserve of the embedded PostgreSQL server."""

import shutil

from headscarp_backend.supervisor.embedded_servers import DISK_RESERVE_BYTES, update_disk_reserve


def test_disk_reserve_is_allocated_with_ample_space_and_released_when_nearly_full(tmp_path, monkeypatch):
    reserve_path, usage = tmp_path / "reserve", shutil.disk_usage(tmp_path)
    for free, expects_reserve in ((10**9, True), (10**8, True), (10**6, False), (10**8, False)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        update_disk_reserve(reserve_path)
        assert (reserve_path.exists() and reserve_path.stat().st_blocks * 512 >= DISK_RESERVE_BYTES) == expects_reserve
