"""Return this process's free memory to the operating system."""

import ctypes
import gc
import sys


def release_free_memory() -> None:
    """Release the free pages in the C library's heaps. glibc keeps all that lie below an allocated block."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def freeze_objects() -> None:
    """Exempt the existing objects from garbage collection, and enable it. Call this once the process has started.

    Otherwise each full collection traverses every object of the imported libraries, and stalls the process.
    """
    gc.freeze()
    gc.enable()
