"""FastAPI dependencies that every feature uses: the process's resources, a database session and input checks."""

import math
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from sqlalchemy.orm import Session
from starlette.types import Scope

from headscarp.errors import InputError
from headscarp_backend.http.concurrency_limit import acquire_concurrency_slot
from headscarp_backend.resources import Resources

# The key, in the ASGI scope, of a session whose transaction a middleware began and will commit.
MIDDLEWARE_SESSION_KEY = "middleware_session"

_UNSTORABLE_CHARACTER_PATTERN = re.compile("[\0\ud800-\udfff]")


async def _get_resources(request: Request) -> Resources:
    return request.app.state.resources


AppResources = Annotated[Resources, Depends(_get_resources)]


@asynccontextmanager
async def open_read_session(resources: Resources) -> AsyncIterator[Session]:
    """Wait for a concurrency slot, and yield a session that must not write."""
    # Under READ COMMITTED, each statement takes its own snapshot anyway. Autocommit saves the round trips for BEGIN and
    # COMMIT, so entering and leaving the context needs no thread.
    with resources.begin_transaction(autocommit=True) as session:
        async with acquire_concurrency_slot(session, is_read_only=True):
            yield session


async def run_read_session[Result](resources: Resources, action: Callable[[Session], Result]) -> Result:
    """Call `action` in a thread with a read-only session, for a route that does not always need one."""
    async with open_read_session(resources) as session:
        return await run_in_threadpool(action, session)


async def _open_session(request: Request) -> AsyncIterator[Session]:
    resources = await _get_resources(request)
    if request.method in ("GET", "HEAD"):
        async with open_read_session(resources) as session:
            yield session
    else:
        async with (
            begin_request_transaction(request.scope) as session,
            acquire_concurrency_slot(session, is_read_only=False),
        ):
            yield session


def begin_request_transaction(scope: Scope) -> AbstractAsyncContextManager[Session]:
    """Return a context with the transaction that a middleware began for the request in `scope`, or with a new one."""
    if MIDDLEWARE_SESSION_KEY in scope:
        return nullcontext(scope[MIDDLEWARE_SESSION_KEY])
    return contextmanager_in_threadpool(scope["app"].state.resources.begin_transaction())


# With scope="function" the commit precedes the response, so a success response implies that the data is stored.
DatabaseSession = Annotated[Session, Depends(_open_session, scope="function")]


async def reject_unstorable_values(request: Request) -> None:
    """Raise `InputError` if the path, query or JSON body of `request` has a value that cannot be stored.

    Python parses non-finite numbers, NUL characters and lone surrogates, but PostgreSQL and JSON do not accept them.
    """
    values: list[object] = [*request.path_params.values(), *(value for _, value in request.query_params.multi_items())]
    if request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
        # The route's own validation rejects a body that is not valid JSON.
        with suppress(ValueError, RecursionError):
            values.append(await request.json())
    for value in values:
        if isinstance(value, list):
            values += value
        elif isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, float) and not math.isfinite(value):
            raise InputError("invalid_request", f"The request holds the number {value}. Give a finite one, or null.")
        elif isinstance(value, str) and _UNSTORABLE_CHARACTER_PATTERN.search(value):
            raise InputError(
                "invalid_request", f"The text {value[:80]!a} holds a NUL, or half of a surrogate pair. Remove it."
            )
