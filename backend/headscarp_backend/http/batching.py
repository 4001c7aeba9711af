"""Combine the database lookups of concurrent requests, so that they share one thread switch and one query."""

import asyncio
from collections.abc import Callable, Hashable, Mapping

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from headscarp_backend.http.dependencies import open_read_session
from headscarp_backend.resources import Resources


class BatchLoader[Key: Hashable, Value]:
    """Looks up keys with `load_batch`, which takes a session and distinct keys, and maps those it finds to values.

    One batch runs at a time, and the keys that arrive meanwhile form the next. Nothing is cached and no key joins a
    running batch, so a lookup sees every transaction that was committed before it was requested.
    """

    def __init__(self, load_batch: Callable[[Session, list[Key]], Mapping[Key, Value]]) -> None:
        self._load_batch = load_batch
        self._pending: list[tuple[Key, asyncio.Future[Value | None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def load_value(self, resources: Resources, key: Key) -> Value | None:
        """Return the value of `key`, or None if it has none. Other requests share the value, so do not modify it."""
        future: asyncio.Future[Value | None] = asyncio.get_running_loop().create_future()
        self._pending.append((key, future))
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run_batches(resources))
        return await future

    async def _run_batches(self, resources: Resources) -> None:
        while self._pending:
            # This is the same list, so it grows with the load during the wait for a concurrency slot.
            batch = self._pending
            try:
                async with open_read_session(resources) as session:
                    self._pending = []
                    values = await run_in_threadpool(self._load_batch, session, list({key for key, _ in batch}))
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                batch.clear()
                continue
            for key, future in batch:
                if not future.done():
                    future.set_result(values.get(key))
