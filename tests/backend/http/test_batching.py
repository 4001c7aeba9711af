import asyncio
import threading

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from headscarp_backend.http.batching import BatchLoader


def test_keys_that_arrive_during_a_batch_form_the_next_batch(resources):
    batches = []
    has_started, may_finish = threading.Event(), threading.Event()

    def load_batch(_, keys):
        batches.append(sorted(keys))
        has_started.set()
        may_finish.wait(10)
        return {key: len(batches) for key in keys if key != "missing"}

    async def load_values():
        loader = BatchLoader(load_batch)
        tasks = [asyncio.create_task(loader.load_value(resources, "a"))]
        await asyncio.to_thread(has_started.wait, 10)
        tasks += [asyncio.create_task(loader.load_value(resources, key)) for key in ("a", "b", "a", "missing", "b")]
        await asyncio.sleep(0)
        tasks.pop().cancel()
        may_finish.set()
        return await asyncio.gather(*tasks)

    assert asyncio.run(load_values()) == [1, 2, 2, 2, None]
    assert batches == [["a"], ["a", "b", "missing"]]


def test_error_reaches_every_request_of_its_batch_and_no_later_one(resources):
    async def load_values():
        loader = BatchLoader(lambda _, keys: {key: 1 / key for key in keys})
        errors = await asyncio.gather(*(loader.load_value(resources, key) for key in (0, 1)), return_exceptions=True)
        return list(map(type, errors)), await loader.load_value(resources, 4)

    assert asyncio.run(load_values()) == ([ZeroDivisionError] * 2, pytest.approx(0.25))


def test_keys_that_arrive_while_a_batch_loses_its_connection_are_loaded(resources):
    has_started, may_fail = threading.Event(), threading.Event()

    def load_batch(session, keys):
        if keys == ["first"]:
            has_started.set()
            may_fail.wait(10)
            session.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
        return dict.fromkeys(keys, session.scalar(text("SELECT 1")))

    async def load_values():
        loader = BatchLoader(load_batch)
        first = asyncio.create_task(loader.load_value(resources, "first"))
        await asyncio.to_thread(has_started.wait, 10)
        second = asyncio.create_task(loader.load_value(resources, "second"))
        await asyncio.sleep(0)
        may_fail.set()
        return await asyncio.wait_for(asyncio.gather(first, second, return_exceptions=True), 10)

    error, value = asyncio.run(load_values())
    assert (type(error), value) == (OperationalError, 1)
