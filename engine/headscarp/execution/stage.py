"""A stage of a run: independent items, such as folds or blocks, that can be computed anywhere and in any order."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

from headscarp.arrays import NamedArrays
from headscarp.execution.threads import get_cpu_count, map_in_threads
from headscarp.progress import SILENT, Progress


class Stage(ABC):
    """The items of one stage, and their results.

    Each item is either computed here or restored from what another process serialised. Both must leave the same
    bytes, because an executor may compute an item twice and use whichever result comes first.
    """

    name: str
    """Identifies the stage within its run. It is part of the stored names of its checkpoints and tasks."""
    digest = ""
    """Identifies the model behind the results. Results with different digests are never mixed."""
    is_blockwise = True
    """Whether each item is a block that uses one core and reports no progress, so that blocks run in threads."""
    batch_size = 1
    """The largest number of blocks that one thread takes at a time. `_list_batch` lets it compute them together."""
    shared_indices: Container[int] = ()
    """The items whose results every process needs in order to compute later stages."""
    parameters: Sequence[float] = ()
    """What another process needs, apart from the study and the shared results, to create the same stage."""

    def __init__(self, indices: Sequence[int]) -> None:
        self.indices = indices
        self._completed: set[int] = set()
        self._thread_state = threading.local()

    @property
    def remaining_indices(self) -> list[int]:
        """The items that have been neither computed nor restored."""
        return [index for index in self.indices if index not in self._completed]

    def is_completed(self, index: int) -> bool:
        """Return True if item `index` has been computed or restored."""
        return index in self._completed

    def compute_item(self, index: int, progress: Progress = SILENT) -> None:
        """Compute item `index` and keep its result."""
        self._compute_result(index, progress)
        self._completed.add(index)

    def restore_item(self, index: int, arrays: NamedArrays) -> None:
        """Keep `arrays`, which came from `serialize_item`, as the result of item `index`."""
        self._restore_result(index, arrays)
        self._completed.add(index)

    @abstractmethod
    def serialize_item(self, index: int) -> NamedArrays:
        """Return the result of the completed item `index` as plain arrays."""

    def map_items[Result](
        self, function: Callable[[int, Progress], Result], indices: Sequence[int], progress: Progress
    ) -> Iterator[tuple[int, Result]]:
        """Yield each of `indices`, in order, with the result of `function(index, item_progress)`.

        Blocks run in threads, and other items one after another. `progress` covers the whole stage.
        """
        item_count = len(self.indices)
        results: Iterator[Result]
        if self.is_blockwise:
            results = chain.from_iterable(
                map_in_threads(partial(self._map_batch, function), self._split_batches(indices))
            )
        else:
            results = (function(index, progress.begin_step(len(self._completed), item_count)) for index in indices)
        for result, index in zip(results, indices, strict=True):
            yield index, result
            progress.report(len(self._completed) / item_count)

    def _split_batches(self, indices: Sequence[int]) -> list[Sequence[int]]:
        """Divide `indices` into batches of nearly equal size, with the same number for each core if they suffice."""
        core_count = get_cpu_count()
        batch_count = min(len(indices), core_count * math.ceil(len(indices) / (core_count * self.batch_size)))
        offsets = [batch * len(indices) // batch_count for batch in range(batch_count)]
        return [indices[start:stop] for start, stop in pairwise([*offsets, len(indices)])]

    def _map_batch[Result](self, function: Callable[[int, Progress], Result], batch: Sequence[int]) -> list[Result]:
        self._thread_state.batch = batch
        try:
            return [function(index, SILENT) for index in batch]
        finally:
            self._thread_state.batch = ()

    def _list_batch(self, index: int) -> list[int]:
        """Return `index`, followed by the other remaining items of the batch that the calling thread is processing."""
        batch = getattr(self._thread_state, "batch", ())
        return [index, *(other for other in batch if other != index and not self.is_completed(other))]

    @abstractmethod
    def _compute_result(self, index: int, progress: Progress) -> None: ...

    @abstractmethod
    def _restore_result(self, index: int, arrays: NamedArrays) -> None: ...
