"""The `If-Match` header: a change takes effect only if the resource is as its sender last read it."""

import asyncio
from collections import deque
from contextlib import AsyncExitStack
from dataclasses import dataclass

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import func, select
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headscarp_backend.http.buffered_response import BufferedResponse
from headscarp_backend.http.dependencies import begin_request_transaction
from headscarp_backend.http.error_handlers import EXPECTED_ERRORS, create_problem_response, list_allowed_methods
from headscarp_backend.http.response_headers import ResponseHeadersMiddleware
from headscarp_backend.http.security import DEFAULT_MAX_BODY_BYTES

_FORWARDED_HEADERS = b"host", b"authorization", b"cookie", b"accept"
# Each conditional request holds a database connection for its lock, and must not exhaust the pool.
_LOCK_SLOTS = asyncio.Semaphore(8)


@dataclass
class PreconditionMiddleware:
    """Responds with 412 to a changing request whose `If-Match` lacks the ETag that a GET request would return.

    A path with no GET route, such as /runs/{id}/classes, is compared with the resource above it.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("POST", "PUT", "PATCH", "DELETE") or not (
            if_match := ",".join(Headers(scope=scope).getlist("if-match"))
        ):
            return await self.app(scope, receive, send)
        allowed_methods = list_allowed_methods(scope["app"], scope["path"])
        if scope["method"] not in allowed_methods:
            return await self.app(scope, receive, send)
        path = scope["path"] if "GET" in allowed_methods else scope["path"].rpartition("/")[0]
        response = BufferedResponse()
        try:
            receive = await _prefetch_body(scope, receive)
            async with AsyncExitStack() as stack:
                responder = await self._check_precondition(scope, path, if_match, stack) or self.app
                await responder(scope, receive, response.record_message)
        except EXPECTED_ERRORS as error:
            return await create_problem_response(error)(scope, receive, send)
        # The lock has been released, so the client's next request cannot meet it.
        return await response(scope, receive, send)

    async def _check_precondition(
        self, scope: Scope, path: str, if_match: str, stack: AsyncExitStack
    ) -> ASGIApp | None:
        """Lock `path` until `stack` closes. Return the response that refuses the request, or None if it may proceed."""
        # The first read checks the caller's access, so that nobody else can take the lock.
        current = await self._read_resource(scope, path)
        if current.status < 400:
            await stack.enter_async_context(_LOCK_SLOTS)
            # Of two concurrent changes with the same ETag, only one may succeed.
            session = await stack.enter_async_context(begin_request_transaction(scope))
            lock_query = select(func.pg_try_advisory_xact_lock(func.hashtextextended(path.lower(), 1)))
            if not await run_in_threadpool(session.scalar, lock_query):
                return _create_failure_response(path)
            current = await self._read_resource(scope, path)
        if current.status >= 400 and current.status != 405:
            return current
        # The weak form is accepted, because a proxy that compresses a response weakens its ETag.
        etags = {etag.strip().removeprefix("W/") for etag in if_match.split(",")}
        is_match = current.status < 400 and etags & {"*", current.headers.get("etag")}
        return None if is_match else _create_failure_response(path)

    async def _read_resource(self, scope: Scope, path: str) -> BufferedResponse:
        async def receive_empty_body() -> Message:
            return {"type": "http.request"}

        headers = [(name, value) for name, value in scope["headers"] if name in _FORWARDED_HEADERS]
        read_scope = {**scope, "method": "GET", "path": path, "query_string": b"", "headers": headers}
        representation = BufferedResponse(is_error_only=True)
        await ResponseHeadersMiddleware(self.app)(read_scope, receive_empty_body, representation.record_message)
        return representation


async def _prefetch_body(scope: Scope, receive: Receive) -> Receive:
    """Read the whole body, so that a slow sender holds no lock, and return a function that replays it.

    A body over the default limit is left unread, because only a route that has authorised its sender accepts one.
    """
    if int(Headers(scope=scope).get("content-length", 0)) > DEFAULT_MAX_BODY_BYTES:
        return receive
    messages = deque([await receive()])
    while messages[-1].get("more_body"):
        messages.append(await receive())

    async def replay_message() -> Message:
        return messages.popleft() if messages else await receive()

    return replay_message


def _create_failure_response(path: str) -> Response:
    detail = f"If-Match does not have the current ETag of {path}, so nothing was changed. Read it again."
    return create_problem_response(HTTPException(412, detail))
