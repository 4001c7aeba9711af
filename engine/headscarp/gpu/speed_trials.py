"""Measure whether a kind of work is faster on this machine's GPU than on its CPU cores."""

import logging
import threading
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

# Near a tie, the choice would vary between processes for no gain.
_MIN_SPEEDUP = 1.2

logger = logging.getLogger(__name__)


class Workload(NamedTuple):
    """A kind of work. All work of one kind is assumed to be faster on the same device."""

    model_name: str
    task: str
    size_class: int
    """The base-4 logarithm of the amount of work, rounded up."""

    @classmethod
    def from_size(cls, model_name: str, task: str, size: int) -> "Workload":
        """Return the workload of `task` on `size` items, such as cells."""
        return cls(model_name, task, (size.bit_length() + 1) // 2)


class SpeedTrials:
    """Times each workload on both devices when it first occurs, and remembers which is faster."""

    def __init__(self) -> None:
        self._speedups: dict[Workload, float] = {}
        # Other threads wait during a trial, so that they do not slow one of its runs.
        self._lock = threading.Lock()

    def is_gpu_faster(
        self, workload: Workload, run_on_cpu: Callable[[], object], run_on_gpu: Callable[[], object], cpu_copies: int
    ) -> bool:
        """Return True if `run_on_gpu` beats `run_on_cpu`, of which the CPU can run `cpu_copies` at once."""
        with self._lock:
            if workload not in self._speedups:
                # The first run on a GPU also loads its kernels and allocates its buffers.
                gpu_seconds = min(_measure_seconds(run_on_gpu) for _ in range(2))
                self._speedups[workload] = speedup = _measure_seconds(run_on_cpu) / cpu_copies / gpu_seconds
                logger.info("The GPU is %.2g times as fast as the CPU at %s", speedup, workload)
            return self._speedups[workload] >= _MIN_SPEEDUP


def _measure_seconds(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return perf_counter() - start
