"""Batches that fit in GPU memory, and CUDA streams that overlap one thread's transfers with another's computation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Floats, Inputs

BATCH_BYTES = 2**29
"""The device memory that a batch is sized for, until the device runs out of memory."""

_MIN_BATCH_CELLS = 256
# One stream uploads, one computes and one downloads. More streams would only use more memory.
_STREAM_COUNT = 3


class GpuProgram(Protocol):
    """A fitted model whose parameters are on a torch device."""

    bytes_per_cell: int
    """An estimate of the device memory that each cell of a batch needs during a call."""

    def __call__(self, inputs: Tensor) -> Tensor:
        """Map `inputs` of shape (factors, cells) to a tensor whose last axis is the cells."""


class AdaptiveBatcher:
    """Splits work into batches, and permanently halves the batch size whenever the device runs out of memory."""

    def __init__(self, batch_size: int, min_batch_size: int = 1) -> None:
        self.batch_size = max(batch_size, min_batch_size)
        self._min_batch_size = min_batch_size

    def map_batches[Result](self, function: Callable[[slice], Result], item_count: int) -> Iterator[Result]:
        """Yield `function(batch)` for consecutive slices that cover `item_count` items.

        A batch that runs out of memory is retried at half its size. `torch.OutOfMemoryError` is raised only if a batch
        of the minimum size does not fit.
        """
        start = 0
        while start < item_count:
            size = min(self.batch_size, item_count - start)
            try:
                result = function(slice(start, start + size))
            except torch.OutOfMemoryError:
                if size <= self._min_batch_size:
                    raise
                self.batch_size = min(self.batch_size, max(size // 2, self._min_batch_size))
            else:
                start += size
                yield result


class GpuPredictor:
    """Runs a `GpuProgram` in batches on numpy arrays with any number of cells. Any thread may call it."""

    def __init__(self, create_program: Callable[[str], GpuProgram], device: str) -> None:
        self._device = device
        with _acquire_stream(device):
            self._program = create_program(device)
        self._batcher = AdaptiveBatcher(BATCH_BYTES // self._program.bytes_per_cell, _MIN_BATCH_CELLS)

    def __call__(self, inputs: Inputs) -> Floats:
        """Return the program's output for `inputs` of shape (factors, cells)."""
        cell_count = inputs.shape[1]
        with _acquire_stream(self._device):
            outputs = list(self._batcher.map_batches(lambda batch: self._enqueue_batch(inputs[:, batch]), cell_count))
        return np.concatenate([output.numpy() for output in outputs], axis=-1)

    def _enqueue_batch(self, inputs: Inputs) -> Tensor:
        """Queue one batch's upload, computation and download. The result is valid once the stream is synchronised."""
        dtype = torch.uint8 if inputs.dtype == np.uint8 else torch.float32
        is_cuda = self._device == "cuda"
        staging_buffer = torch.empty(inputs.shape, dtype=dtype, pin_memory=is_cuda)
        staging_buffer.numpy()[:] = inputs
        return self._program(staging_buffer.to(self._device, non_blocking=is_cuda)).to("cpu", non_blocking=is_cuda)


def copy_to_device(array: np.ndarray, device: str | torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Copy `array` to `device`, as `dtype` if given, without waiting for the work that the device has queued."""
    return torch.tensor(array, dtype=dtype).to(device, non_blocking=True)


@contextmanager
def _acquire_stream(device: str) -> Iterator[None]:
    """Wait for a free CUDA stream and make it current. On exit, synchronise it and return it to the pool."""
    if device != "cuda":
        yield
        return
    pool = _get_stream_pool()
    stream = pool.get()
    try:
        with torch.cuda.stream(stream):
            try:
                yield
            finally:
                stream.synchronize()
    finally:
        pool.put(stream)


@cache
def _get_stream_pool() -> SimpleQueue[torch.cuda.Stream]:
    """Return the free streams. They are reused, because torch reserves freed memory for the stream that used it."""
    pool: SimpleQueue[torch.cuda.Stream] = SimpleQueue()
    for _ in range(_STREAM_COUNT):
        pool.put(torch.cuda.Stream())  # type: ignore[no-untyped-call]
    return pool
