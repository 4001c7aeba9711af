"""Measure wall time and the peak memory of other processes, and print the results."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

# psutil is a dependency of the backend, and the engine's benchmarks must run without it.
if TYPE_CHECKING:
    import psutil

_MEMORY_POLL_SECONDS = 0.05


@dataclass
class Measurement:
    """The wall time of a block, and the largest resident set size of any one monitored process."""

    seconds: float = 0
    peak_gb: float = 0


@contextmanager
def measure_usage(*processes: "psutil.Process") -> Iterator[Measurement]:
    """Measure the block's wall time and the peak memory of `processes`. The result is complete after the block.

    On Linux the peak is the kernel's high-water mark, over the process's whole lifetime. Elsewhere it is polled.
    """
    measurement = Measurement()
    finished = threading.Event()

    def poll_memory(process: "psutil.Process") -> None:
        while not finished.wait(_MEMORY_POLL_SECONDS):
            measurement.peak_gb = max(measurement.peak_gb, process.memory_info().rss / 1e9)

    for process in processes:
        threading.Thread(target=poll_memory, args=[process], daemon=True).start()
    start_time = time.perf_counter()
    try:
        yield measurement
    finally:
        measurement.seconds = time.perf_counter() - start_time
        finished.set()
    for process in processes:
        status_path = Path(f"/proc/{process.pid}/status")
        if status_path.exists():
            kibibytes = int(status_path.read_text().partition("VmHWM:")[2].split()[0])
            measurement.peak_gb = max(measurement.peak_gb, kibibytes * 1024 / 1e9)


def measure_best_seconds(function: Callable[[Path], object], repeat_count: int) -> float:
    """Return the shortest time of `repeat_count` calls to `function`, after one warm-up call.

    Each call receives an empty temporary directory.
    """
    durations = []
    for _ in range(repeat_count + 1):
        with tempfile.TemporaryDirectory() as output_directory, measure_usage() as measurement:
            function(Path(output_directory))
        durations.append(measurement.seconds)
    return min(durations[1:])


def print_timing(label: str, seconds: float, remark: str = "") -> None:
    """Print `label`, `seconds` and `remark` in aligned columns."""
    print(f"  {label:<46}{seconds:8.3f} s  {remark}", flush=True)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print `rows` as a Markdown table. Every row must have the same keys, which are the column headings."""
    lines: list[Sequence[object]] = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    for line in lines:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line) + " |")
    print(flush=True)
