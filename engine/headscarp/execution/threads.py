"""Run functions on all cores. Threads suffice, because numpy, GDAL and the kernels release the GIL."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from headscarp.progress import SILENT, Progress


@cache
def get_cpu_count() -> int:
    """Return the number of cores that this process may use, within its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress = SILENT
) -> Iterator[Result]:
    """Yield `function(item)` in the order of `items`, holding at most two results per core in memory."""
    # A single item needs no thread, and pyproj would have to initialise itself in a new one.
    results = _map_in_pool(function, items) if len(items) > 1 else map(function, items)
    return progress.track_items(results, len(items))


def run_in_threads[Item](
    function: Callable[[Item], object], items: Sequence[Item], progress: Progress = SILENT
) -> None:
    """Call `function` on each of `items`, on all cores, and discard the results."""
    deque(map_in_threads(function, items, progress), maxlen=0)


def _map_in_pool[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(get_cpu_count())
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 2 * get_cpu_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
