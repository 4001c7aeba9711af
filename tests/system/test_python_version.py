"""`make` explains what to do when the interpreter or the existing virtual environment is unsupported."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check-python"


@pytest.fixture
def old_python(tmp_path):
    """An executable that reports Python 3.11.9, and runs `-c` programs with that `sys.version_info`."""
    path = tmp_path / "python3.11"
    program = "import sys; sys.version_info = (3, 11, 9); exec(sys.argv[1])"
    path.write_text(f'#!/bin/sh\n[ "$1" = -c ] && exec {sys.executable} -c "{program}" "$2"\necho Python 3.11.9\n')
    path.chmod(0o755)
    return path


def run_check(directory, interpreter):
    return subprocess.run([SCRIPT, interpreter], cwd=directory, capture_output=True, text=True)


def test_supported_interpreter_passes(tmp_path):
    assert run_check(tmp_path, sys.executable).returncode == 0


def test_old_interpreter_is_rejected_with_instructions(tmp_path, old_python):
    result = run_check(tmp_path, old_python)
    assert result.returncode == 1
    assert "is Python 3.11.9" in result.stderr
    assert "PYTHON=python3.15" in result.stderr


def test_old_virtual_environment_is_rejected_with_instructions(tmp_path, old_python):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/python").symlink_to(old_python)
    result = run_check(tmp_path, sys.executable)
    assert result.returncode == 1
    assert ".venv has Python 3.11.9" in result.stderr
    assert "rm -r .venv" in result.stderr
