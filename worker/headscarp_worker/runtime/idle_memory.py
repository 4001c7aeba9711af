"""Release the memory that a worker's jobs have used, once it is idle."""

import gc
import os
import signal
import time
from contextlib import AbstractContextManager

import psutil

from headscarp_backend.jobs.memory import release_free_memory
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_worker.runtime.priority import PriorityLock

MAX_IDLE_BYTES = 2**29
RESTART_AFTER_SECONDS = 30
_POLL_SECONDS = 2


def release_memory_when_idle(priority_lock: PriorityLock) -> AbstractContextManager[None]:
    """Release free memory after each job. If more than `MAX_IDLE_BYTES` stay in use, stop the worker to be restarted.

    What stays is held by libraries' caches, or lies in fragmented heaps.
    """
    released_at = 0.0

    def release_if_idle() -> None:
        nonlocal released_at
        with priority_lock.acquire_if_idle() as is_idle:
            if not is_idle or not (job_end_time := priority_lock.last_job_end_time):
                return
            if released_at < job_end_time:
                released_at = time.monotonic()
                gc.collect()
                release_free_memory()
            elif time.monotonic() - job_end_time > RESTART_AFTER_SECONDS and _get_private_bytes() > MAX_IDLE_BYTES:
                # On this signal, Celery first finishes any job whose message it has just received.
                os.kill(os.getpid(), signal.SIGTERM)

    return run_periodically(release_if_idle, _POLL_SECONDS, "The release of memory")


def _get_private_bytes() -> int:
    """Return the resident set size without the libraries' code, which Linux reports as shared."""
    usage = psutil.Process().memory_info()
    return usage.rss - getattr(usage, "shared", 0)
