"""Wait for a job to end, without holding a thread or a connection.

A trigger sends a notification for each job that ends or is deleted. One connection of the API listens for those, and
wakes the requests that are waiting.
"""

import asyncio
import logging
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError, OperationalError

from headscarp_backend.jobs.service import ACTIVE_STATUSES
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord

logger = logging.getLogger(__name__)

_PING_INTERVAL_SECONDS = 10
_RETRY_SECONDS = 0.5

_waiters: dict[asyncio.Event, str] = {}
_stopping = threading.Event()


async def wait_for_job_end(resources: Resources, job_id: uuid.UUID, timeout: float) -> None:
    """Return when `job_id` has ended or been deleted, `timeout` seconds have passed, or the API is stopping."""
    wake_event = asyncio.Event()
    _waiters[wake_event] = str(job_id)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not _stopping.is_set() and await run_in_threadpool(_is_possibly_active, resources, job_id):
                    await wake_event.wait()
                    wake_event.clear()
    finally:
        del _waiters[wake_event]


@contextmanager
def listen_for_ended_jobs(resources: Resources) -> Iterator[None]:
    """Listen for notifications while the API runs. Enter this context on the API's event loop."""
    wake = partial(asyncio.get_running_loop().call_soon_threadsafe, _wake_waiters)

    def handle_stop_signal(server_handler: Callable[..., Any], *arguments: Any) -> None:
        _stopping.set()
        wake()
        server_handler(*arguments)

    # The server lets its requests finish before it tells the application to stop, so the signal is the only warning.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        if callable(handler := signal.getsignal(signal_number)):
            signal.signal(signal_number, partial(handle_stop_signal, handler))
    threading.Thread(target=_listen_for_notifications, args=(resources, wake), daemon=True).start()
    try:
        yield
    finally:
        _stopping.set()


def _is_possibly_active(resources: Resources, job_id: uuid.UUID) -> bool:
    try:
        with resources.begin_transaction() as session:
            return session.scalar(select(JobRecord.status).where(JobRecord.id == job_id)) in ACTIVE_STATUSES
    except OperationalError:
        return True


def _wake_waiters(job_id: str | None = None) -> None:
    for wake_event, awaited_id in _waiters.items():
        if job_id in (awaited_id, None):
            wake_event.set()


def _listen_for_notifications(resources: Resources, wake: Callable[..., Any]) -> None:
    while not _stopping.is_set():
        try:
            with closing(_open_dedicated_connection(resources)) as connection:
                connection.execute("LISTEN job_ended")
                # Any job may have ended while no connection was listening.
                wake()
                while not _stopping.is_set():
                    for notification in connection.notifies(timeout=_PING_INTERVAL_SECONDS):
                        wake(notification.payload)
                    # A connection to a host that has vanished reports no error until it sends something.
                    connection.execute("SELECT 1")
        except DBAPIError, psycopg.Error:
            logger.debug("The database is not answering the listener for ended jobs.")
            _stopping.wait(_RETRY_SECONDS)


def _open_dedicated_connection(resources: Resources) -> psycopg.Connection[Any]:
    pooled = resources.engine.raw_connection()
    connection = pooled.driver_connection
    assert isinstance(connection, psycopg.Connection)
    pooled.detach()
    connection.autocommit = True
    return connection
