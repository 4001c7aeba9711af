"""Execute two of a study's runs at a time, so that the serial steps of one use the cores that the other leaves idle."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Self

from headscarp.progress import Progress
from headscarp_backend.jobs.leases import LeaseLostError

_MAX_ACTIVE_RUNS = 2


class RunOverlap[Result]:
    """Executes runs in threads. Leaving its context stops those that are still active, at their next report."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_MAX_ACTIVE_RUNS)
        self._active: dict[object, Future[Result]] = {}
        self._has_exclusive_run = False
        self._is_closing = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing.set()
        self._pool.shutdown()

    def wait_for_capacity(self, *, is_exclusive: bool) -> list[Result]:
        """Wait until a further run may start. Return the results of those that end meanwhile, or raise an error of one.

        A run that `is_exclusive` overlaps no other.
        """
        results = []
        while len(self._active) >= (1 if is_exclusive or self._has_exclusive_run else _MAX_ACTIVE_RUNS):
            ended, _ = wait(self._active.values(), return_when=FIRST_COMPLETED)
            results += [future.result() for future in self._active.values() if future in ended]
            self._active = {key: future for key, future in self._active.items() if future not in ended}
        self._has_exclusive_run = is_exclusive
        return results

    def start_run(self, execute_run: Callable[[Progress], Result], progress: Progress) -> None:
        """Start `execute_run` after `wait_for_capacity`. It reports to `progress` while it is the oldest active run."""
        key = object()

        def report_progress(fraction: float, message: str) -> None:
            if progress.listener:
                is_oldest = next(iter(self._active), key) is key
                # An empty report changes nothing, but still detects a cancellation.
                progress.listener(*((fraction, message) if is_oldest else (0, "")))
            # This comes second, because the listener's own error may tell the run to save its finished items.
            if self._is_closing.is_set():
                raise LeaseLostError

        future = self._pool.submit(execute_run, replace(progress, listener=report_progress))
        # Other threads read the dictionary, so it is replaced and never modified.
        self._active = self._active | {key: future}
