"""Let a worker run one thing at a time, at its queue's CPU priority, and let jobs preempt its background work."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from headscarp_backend.broker import ANALYSIS_QUEUE, MODEL_QUEUE

# Requests take precedence over studies, and studies over analyses.
_NICENESS_BY_QUEUE = {MODEL_QUEUE: 8, ANALYSIS_QUEUE: 19}


class PreemptedError(Exception):
    """The worker's background work must stop, because a job or a task is waiting."""


class PriorityLock:
    """The lock that a worker of `queue` holds while it runs a job, a task or background work."""

    def __init__(self, queue: str) -> None:
        self._niceness = _NICENESS_BY_QUEUE.get(queue, 0)
        self.lock = threading.Lock()
        self.is_requested = False
        """Whether a job or a task holds the lock or is waiting for it."""
        self.last_job_end_time: float | None = None
        """The value of `time.monotonic` when the latest job or task ended."""

    @contextmanager
    def acquire_for_job(self) -> Iterator[None]:
        """Preempt any background work, and hold the lock at the queue's CPU priority."""
        self.is_requested = True
        try:
            with self.lock:
                self.lower_priority()
                yield
        finally:
            self.last_job_end_time = time.monotonic()
            self.is_requested = False

    @contextmanager
    def acquire_if_idle(self) -> Iterator[bool]:
        """Yield True, holding the lock, if the worker is idle. The caller must then call `raise_if_preempted` often."""
        is_idle = not self.is_requested and self.lock.acquire(blocking=False)
        try:
            yield is_idle
        finally:
            if is_idle:
                self.lock.release()

    def raise_if_preempted(self) -> None:
        """Raise `PreemptedError` if a job or a task is waiting for the lock."""
        if self.is_requested:
            raise PreemptedError

    def lower_priority(self) -> None:
        """Lower the CPU priority of the calling thread and those that it starts.

        It is not called before there is work, so that the worker starts at full speed.
        """
        if self._niceness > os.getpriority(os.PRIO_PROCESS, 0):
            os.setpriority(os.PRIO_PROCESS, 0, self._niceness)
        # Linux's autogroups share the cores between sessions first. A worker that leads one is alone in it.
        if self._niceness and os.getsid(0) == os.getpid():
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text(str(self._niceness))
