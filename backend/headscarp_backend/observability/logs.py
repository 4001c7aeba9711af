"""Logging to standard error, as one JSON object per line or as plain text on a terminal.

Pass a record's structured fields as `extra={"fields": {...}}`.
"""

import json
import logging
import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import Full, Queue

from headscarp_backend.settings import Settings

logger = logging.getLogger(__name__)

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

# Headscarp logs none of these itself, but a library's error message can quote them.
_SECRET_PATTERN = re.compile(
    r"hs_[\w.-]{16,}"  # the token of an API key, a login, a sign-in link or a map token
    r"|(?<=://)[^/\s]+(?=@)"  # the user name and password in a URL
    r"|(?<=password=)\S+"
    r"|(?<=\?)[\w-]+=\S*"  # a query string
)
_STANDARD_FIELDS = "time", "level", "logger", "message", "exception"
_MAX_QUEUED_RECORDS = 10_000
_FLUSH_TIMEOUT_SECONDS = 2
_BATCH_DELAY_SECONDS = 0.02


def configure_logging(settings: Settings, **fields: object) -> None:
    """Send this process's logs to standard error, in the format and at the level that `settings` specifies.

    `fields` are added to every record. Other libraries log only from the WARNING level up. Uncaught exceptions and
    Python warnings are logged too.
    """
    use_text_format = settings.log_format == "text" if settings.log_format else sys.stderr.isatty()
    level = (settings.log_level or "info").upper()
    queue: Queue[logging.LogRecord] = Queue(_MAX_QUEUED_RECORDS)
    handler = _NonBlockingQueueHandler(queue)
    handler.setFormatter(TextFormatter() if use_text_format else JsonFormatter())
    handler.setLevel(level)
    handler.addFilter(_FieldInjector(fields))
    _StandardErrorListener(queue).start()
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("headscarp_backend", "headscarp_worker"):
        logging.getLogger(package).setLevel(level)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logger.critical("The process met an error.", exc_info=error)
    threading.excepthook = lambda failure: logger.error("A thread met an error.", exc_info=failure.exc_value)


@contextmanager
def add_log_fields(**fields: object) -> Iterator[None]:
    """Add `fields` to the records that any thread of this process logs while the context is active.

    A context variable would not reach the thread pools that a job uses.
    """
    injector = _FieldInjector(fields)
    handlers = list(logging.getLogger().handlers)
    for handler in handlers:
        handler.addFilter(injector)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(injector)


class JsonFormatter(logging.Formatter):
    """Formats a record as one line of JSON, with secrets redacted."""

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_collect_fields(record, self), default=str)


class TextFormatter(logging.Formatter):
    """Formats a record for a terminal, with secrets redacted.

    Continuation lines are indented and control characters are escaped, so user input cannot forge a record.
    """

    def format(self, record: logging.LogRecord) -> str:
        fields = _collect_fields(record, self)
        timestamp = time.strftime("%X", time.localtime(record.created))
        level_prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        extra_fields = [f"{name}={value}" for name, value in fields.items() if name not in _STANDARD_FIELDS]
        first_line = " ".join([timestamp, f"{level_prefix}{fields['message']}", *extra_fields])
        lines = first_line, *str(fields.get("exception", "")).splitlines()
        return "\n  | ".join(map(_escape_control_characters, lines))


def _collect_fields(record: logging.LogRecord, formatter: logging.Formatter) -> dict[str, object]:
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage(),
        **getattr(record, "process_fields", {}),
        "request_id": REQUEST_ID.get(),
        **getattr(record, "fields", {}),
        "exception": formatter.formatException(record.exc_info) if record.exc_info else None,
    }
    return {
        name: _SECRET_PATTERN.sub("[hidden]", value) if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }


def _escape_control_characters(line: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)


class _FieldInjector(logging.Filter):
    def __init__(self, fields: Mapping[str, object]) -> None:
        super().__init__()
        self._fields = fields

    def filter(self, record: logging.LogRecord) -> bool:
        record.process_fields = {**getattr(record, "process_fields", {}), **self._fields}
        return True


class _NonBlockingQueueHandler(QueueHandler):
    """Formats each record on the logging thread, where `REQUEST_ID` is set, and drops it if the queue is full."""

    queue: Queue[logging.LogRecord]

    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(Full):
            super().enqueue(record)

    def handleError(self, record: logging.LogRecord) -> None:
        # The base class would write the record's unredacted arguments to standard error, which can block.
        message = "A log record could not be formatted."
        self.enqueue(self.prepare(logging.LogRecord(record.name, logging.ERROR, "", 0, message, (), sys.exc_info())))

    def flush(self) -> None:
        # `logging` calls this at exit. `QueueListener.stop` would wait forever if standard error were blocked.
        with self.queue.all_tasks_done:
            self.queue.all_tasks_done.wait_for(lambda: not self.queue.unfinished_tasks, _FLUSH_TIMEOUT_SECONDS)


class _StandardErrorListener(QueueListener):
    """Writes to the file descriptor. A blocked `StreamHandler` would hold locks that the interpreter needs to exit."""

    queue: Queue[logging.LogRecord]

    def dequeue(self, block: bool) -> logging.LogRecord:
        if self.queue.empty():
            # Waking this thread for every record would add about 10% to the duration of a fast request.
            time.sleep(_BATCH_DELAY_SECONDS)
        return super().dequeue(block)

    def handle(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), f"{record.message}\n".encode())
