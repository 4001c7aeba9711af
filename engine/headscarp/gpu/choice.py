"""Selection of the torch device on which this process trains models and predicts."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_device_overrides: list[str | None] = []


def get_torch_device() -> str | None:
    """Return the torch device for the models' GPU code, or None if the CPU kernels should do the work."""
    return _device_overrides[-1] if _device_overrides else _detect_device()


def is_device_selected() -> bool:
    """Return True inside `using`, where the device is used even if the CPU would be faster."""
    return bool(_device_overrides)


@contextmanager
def using(device: str | None) -> Iterator[None]:
    """Use `device` in place of the detected device, in every thread of the process, until the block ends.

    None selects the CPU kernels, and "cpu" runs the GPU code on the CPU.
    """
    _device_overrides.append(device)
    try:
        yield
    finally:
        _device_overrides.pop()


@cache
def _detect_device() -> str | None:
    """Return "cuda" if both the NVIDIA driver and torch find a GPU, and otherwise None.

    The driver is queried first, because torch takes seconds to import. It respects `CUDA_VISIBLE_DEVICES`.
    """
    try:
        if ctypes.CDLL("libcuda.so.1").cuInit(0) != 0:
            return None
    except OSError:
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    # Otherwise matrix products may use TF32, which keeps only three significant digits.
    torch.set_float32_matmul_precision("highest")
    return "cuda"
