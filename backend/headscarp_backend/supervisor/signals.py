"""Orderly shutdown on SIGINT, SIGTERM and SIGHUP."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from headscarp.errors import HeadscarpError

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class _StopRequested(KeyboardInterrupt):
    """Unwinds the main thread. It is a KeyboardInterrupt because only that makes psycopg cancel a running query."""


@contextmanager
def exit_on_stop_signal() -> Iterator[None]:
    """Leave the block normally when a stop signal arrives. Use this for a command that runs until it is stopped."""
    _install_signal_handlers()
    with suppress(_StopRequested):
        yield


@contextmanager
def fail_on_stop_signal() -> Iterator[None]:
    """Raise `HeadscarpError` when a stop signal arrives. Use this for a command that should run to completion."""
    _install_signal_handlers()
    try:
        yield
    except _StopRequested:
        raise HeadscarpError("stopped", "It was stopped before it had finished.") from None


def _install_signal_handlers() -> None:
    for signal_number in _STOP_SIGNALS:
        # `nohup` ignores SIGHUP, and that choice is preserved.
        if signal_number != signal.SIGHUP or signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, _handle_stop_signal)


def _handle_stop_signal(_signal_number: int, _frame: FrameType | None) -> None:
    # A second signal must not interrupt the clean-up.
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, signal.SIG_IGN)
    raise _StopRequested
