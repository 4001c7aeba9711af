"""Raise the operating system's error for a file that GDAL could not write. GDAL does not report errno."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def raise_on_write_error(output_directory: Path, expected_bytes: int, error_type: type[Exception]) -> Iterator[None]:
    """Raise `OSError` if the body raises `error_type`.

    The body writes about `expected_bytes` to `output_directory` and to the temporary directory.
    """
    try:
        yield
    except error_type as error:
        # Allocating the same size raises the operating system's error, such as ENOSPC.
        for directory in (output_directory, None):
            with tempfile.TemporaryFile(dir=directory) as file:
                os.posix_fallocate(file.fileno(), 0, expected_bytes)
        raise OSError(f"A map could not be written. {error}") from error
