"""Start-up of the `headscarp` command."""

import subprocess
import sys


def test_help_imports_no_database_web_or_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "headscarp_backend", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported_modules
    assert imported_modules & {"sqlalchemy", "psycopg", "redis", "fastapi", "httpx", "numpy"} == set()
