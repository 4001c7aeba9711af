"""Inject faults into the processes and files of the tests' own server."""

import os
import shutil
import subprocess
import time
import uuid
from contextlib import suppress

import httpx

from harness.server import wait_until
from headscarp_backend.jobs.leases import JobLease
from tests.support.projects import execute_sql

# A mount in a private namespace is invisible to other processes, and ends with the namespace's last process.
UNSHARE = ("unshare", "--mount", *(("--map-root-user",) if os.geteuid() else ()))


def find_job_worker(server, resources, job_id):
    ((name,),) = execute_sql(resources, "SELECT worker FROM jobs WHERE id = :id", id=job_id)
    (worker,) = server.find_children(name)
    return worker


def kill_and_await_recovery(process, client):
    """Kill `process`, and wait until the API, the database and the broker respond again."""

    def is_healthy():
        time.sleep(0.1)
        with suppress(httpx.TransportError):
            return client.get("/health").json().get("code") in (None, "no_worker")

    process.kill()
    wait_until(lambda: not process.is_running() and is_healthy(), "health")


def kill_worker(server, resources, client, job_id):
    kill_and_await_recovery(find_job_worker(server, resources, job_id), client)


def kill_api(server, resources, client, job_id):
    kill_and_await_recovery(*server.find_children("headscarp_backend.app"), client)


def kill_redis(server, resources, client, job_id):
    """Kill Redis, which persists nothing and so loses its data."""
    kill_and_await_recovery(*server.find_children("redis-server"), client)


def kill_postgres(server, resources, client, job_id):
    kill_and_await_recovery(*server.find_children("bin/postgres"), client)


def deliver_twice(server, resources, client, job_id):
    resources.broker.send_job(job_id, client.get_json(f"/jobs/{job_id}")["kind"])
    assert JobLease.acquire_next(resources, uuid.UUID(job_id), "a second worker") is None


def delete_cache(server, resources, client, job_id):
    with suppress(FileNotFoundError):
        shutil.rmtree(server.data_dir / "cache")


def can_mount(directory):
    mount = [*UNSHARE, "mount", "-t", "tmpfs", "none", directory]
    return shutil.which("unshare") and subprocess.run(mount, capture_output=True).returncode == 0


def build_small_volume_prefix(directory, megabytes):
    """Return the prefix that runs a command with a volume of `megabytes` mounted at `directory`."""
    return [*UNSHARE, "sh", "-c", f'mount -t tmpfs -o size={megabytes}m none "$0" && exec "$@"', directory]


def fill_volume(volume, last_used=None):
    usage = os.statvfs(volume)
    with (volume / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, usage.f_bavail * usage.f_frsize)
    os.utime(volume / "filler", None if last_used is None else (last_used, last_used))
