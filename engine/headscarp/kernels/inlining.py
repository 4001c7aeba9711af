"""Compilation of the small functions that kernels call in their inner loops."""

from typing import Any

from numba import njit


def compile_inline[Function](function: Function) -> Function:
    """Compile `function` to be inlined, without reference counting. It must not allocate arrays.

    Counting the references to its array arguments can cost more than a small function's arithmetic.
    """
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    return njit(cache=True, nogil=True, **options)(function)
