"""Call a function at a fixed interval, in a background thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from headscarp_backend.storage.database import is_transient_database_error

logger = logging.getLogger(__name__)

_MIN_RETRY_SECONDS = 1


@contextmanager
def run_periodically(action: Callable[[], object], interval_seconds: float, description: str) -> Iterator[None]:
    """Call `action` every `interval_seconds` until the context exits.

    An error is logged under `description` and does not end the thread, because nothing would start it again.
    """
    stop_event = threading.Event()

    def repeat_action() -> None:
        has_failed = False
        while not stop_event.wait(max(interval_seconds, _MIN_RETRY_SECONDS) if has_failed else interval_seconds):
            try:
                action()
                has_failed = False
            except Exception as error:
                if not is_transient_database_error(error):
                    logger.exception("%s met an error.", description)
                elif not has_failed:
                    logger.warning("%s is waiting for the database.", description)
                has_failed = True

    threading.Thread(target=repeat_action, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
