"""Status messages and progress bars. They go to standard error, so standard output has only the results."""

import sys

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_CONSOLE = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_status(text: str) -> None:
    """Print `text` to standard error, above any progress bars."""
    _CONSOLE.print(text)


def create_progress_bars() -> Progress:
    """Create a transient progress display, which is disabled unless standard error is a terminal."""
    return Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=_CONSOLE,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not _CONSOLE.is_terminal,
    )
