"""Describe this worker's numerical environment and its cores."""

import os
import platform
import socket
from functools import cache
from importlib.metadata import version
from pathlib import Path

lazy from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

from headscarp.execution.threads import get_cpu_count
from headscarp.gpu.choice import get_torch_device
from headscarp_backend.broker import WorkerProfile

_PACKAGES = ("headscarp", "numba", "numpy", "pyproj", "rasterio", "scikit-learn", "scipy", "shapely", "torch")
# Containers on one host have different host names, but share a kernel.
_BOOT_ID_PATH = Path("/proc/sys/kernel/random/boot_id")


@cache
def get_worker_profile() -> WorkerProfile:
    """Return the profile of this process."""
    # numpy and its BLAS select their code, and so their rounding, by the processor.
    processor = platform.machine(), get_host_cpu_name(), get_host_cpu_features().flatten()
    cpu_ids = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(get_cpu_count())
    return WorkerProfile(
        fingerprint=" ".join([*map(version, _PACKAGES), *processor, *platform.libc_ver(), get_torch_device() or "cpu"]),
        host=_BOOT_ID_PATH.read_text() if _BOOT_ID_PATH.exists() else socket.gethostname(),
        cpu_ids=sorted(cpu_ids),
        cpu_count=get_cpu_count(),
    )
