"""Limit the number of requests that use the database concurrently, and admit them in order of arrival.

Python runs one thread at a time, so more concurrent requests would only be slower. They would also exhaust the
connection pool, and then deadlock because some of them need a second connection.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial

from sqlalchemy import event
from sqlalchemy.orm import Session

from headscarp_backend.storage.sessions import mark_read_only

_MAX_CONCURRENT_REQUESTS = 6
_SLOT_TIMEOUT_SECONDS = 1
_RELEASE_SLOT_KEY = "release_slot"

_slots = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)


@asynccontextmanager
async def acquire_concurrency_slot(session: Session, *, is_read_only: bool) -> AsyncIterator[None]:
    """Wait for a slot, and hold it until the block ends, `session` commits or the slot times out.

    A request continues after it has lost its slot, so slow requests do not block the others. If `is_read_only` is true,
    `release_if_read_only` may commit `session` early.
    """
    await _slots.acquire()
    loop = asyncio.get_running_loop()
    # `cache` makes the release idempotent, since the timer, a commit and the block's end can each call it.
    release_slot = cache(_slots.release)
    timer = loop.call_later(_SLOT_TIMEOUT_SECONDS, release_slot)
    session.info[_RELEASE_SLOT_KEY] = partial(loop.call_soon_threadsafe, release_slot)
    if is_read_only:
        mark_read_only(session)
    try:
        yield
    finally:
        session.info.pop(_RELEASE_SLOT_KEY, None)
        timer.cancel()
        release_slot()


@event.listens_for(Session, "after_commit")
def _release_slot_after_commit(session: Session) -> None:
    if release_slot := session.info.pop(_RELEASE_SLOT_KEY, None):
        release_slot()
