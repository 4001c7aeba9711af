"""What an idle worker does with its memory, in a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

from harness.server import suspend_processes, wait_for_broker_poll_timeout, wait_until
from tests.support.projects import create_populated_project

LOW_LIMITS = """
from headscarp_worker.runtime import idle_memory
idle_memory.MAX_IDLE_BYTES = idle_memory.RESTART_AFTER_SECONDS = 0
idle_memory._POLL_SECONDS = 0.05
"""
SCRIPT = """
import time, psutil
from headscarp_worker.runtime import idle_memory
from headscarp_worker.runtime.priority import PriorityLock

def get_megabytes():
    return psutil.Process().memory_info().rss // 2**20

idle_memory._POLL_SECONDS = 0.05
lock = PriorityLock("queue")
with idle_memory.release_memory_when_idle(lock):
    with lock.acquire_for_job():
        # The blocks that stay allocated keep the C library from shrinking its heap.
        blocks = [b"x" * 50_000 for _ in range(4000)]
        blocks = blocks[99::100]
        busy_megabytes = get_megabytes()
    while get_megabytes() > busy_megabytes - 150:
        time.sleep(0.05)
    print("released", flush=True)
    idle_memory.RESTART_AFTER_SECONDS = 0
    time.sleep(0.3)
    print("kept running", flush=True)
    idle_memory.MAX_IDLE_BYTES = 0
    time.sleep(30)
"""


def test_idle_worker_releases_free_memory_and_stops_only_if_too_much_remains():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=60)
    assert (result.stdout.splitlines(), result.returncode) == (["released", "kept running"], -signal.SIGTERM)


@pytest.mark.slow
def test_celery_worker_that_keeps_too_much_memory_is_restarted_and_takes_the_next_job(server, client, area, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LOW_LIMITS)
    python_path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    path = f"/projects/{create_populated_project(client, area, ('slope',))}/screenings"
    with suspend_processes(*server.find_children("headscarp.models")):
        wait_for_broker_poll_timeout()
        with server.run_remote_worker(tmp_path / "host", PYTHONPATH=python_path) as supervisor:
            (worker,) = wait_until(supervisor.children, "the worker")
            client.get_job_result(client.request_json("POST", path, {})["job_id"])
            wait_until(lambda: not worker.is_running(), "the idle worker to stop")
            client.get_job_result(client.request_json("POST", path, {"seed": 1})["job_id"])
    log = (tmp_path / "host.log").read_text()
    assert '"exit_code": 0' in log
    assert log.count("Job started") == 2
