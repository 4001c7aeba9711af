"""A test that repeats the tests of the SIMD kernels for a generic processor."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENGINE_TESTS_DIRECTORY = Path(__file__).parents[1]
KERNEL_TESTS = [
    "encoding/multiscale",
    "kernels",
    "models/auto",
    "models/forest/test_cpu_prediction.py",
    "models/forest/test_tree_builder.py",
    "models/neural/test_cpu_prediction.py",
    "models/svm",
]


@pytest.mark.slow
def test_kernels_pass_their_tests_without_instruction_set_extensions(tmp_path):
    """On x86-64 this leaves SSE2. It recompiles every kernel, which takes too long for CI."""
    generic_cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-x", *(ENGINE_TESTS_DIRECTORY / path for path in KERNEL_TESTS)]
    result = subprocess.run(command, env=os.environ | generic_cpu, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
