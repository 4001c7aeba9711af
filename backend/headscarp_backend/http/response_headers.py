"""Headers that are derived from the response body: `ETag` for reads and `Location` for created resources."""

import hashlib
import json
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.routing import Match
from starlette.staticfiles import NotModifiedResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headscarp_backend.settings import API_ROOT

CREATION_STATUSES = (201, 202)


def is_not_modified(scope: Scope, response_headers: Headers) -> bool:
    """Return True if the request in `scope` has an `If-None-Match` that matches the ETag in `response_headers`.

    `If-Modified-Since` is ignored, because a map can change twice within its resolution of one second.
    """
    if_none_match = Headers(scope=scope).get("if-none-match", "")
    cached_etags = [etag.strip().removeprefix("W/") for etag in if_none_match.split(",")]
    return "etag" in response_headers and (
        cached_etags == ["*"] or response_headers["etag"].removeprefix("W/") in cached_etags
    )


def is_no_store(response_headers: Headers) -> bool:
    """Return True if `response_headers` forbids storing the response, which marks it as containing a secret."""
    return "no-store" in response_headers.get("cache-control", "")


@dataclass
class ResponseHeadersMiddleware:
    """Adds `ETag` and `Location`, and responds with 304 where the client's copy is current.

    Streamed responses pass through unchanged, because files set their own ETags.
    """

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handled_statuses = (200,) if scope.get("method") in ("GET", "HEAD") else CREATION_STATUSES
        # The start message carries the headers, so it is delayed until the body is known.
        delayed_messages: list[Message] = []

        async def send_with_headers(message: Message) -> None:
            if message.get("status") in handled_statuses:
                return delayed_messages.append(message)
            if not delayed_messages:
                return await send(message)
            start_message = delayed_messages.pop()
            headers = MutableHeaders(scope=start_message)
            body = None if message.get("more_body") else message.get("body")
            if body and start_message["status"] in CREATION_STATUSES:
                if headers.get("content-type") == "application/json" and (location := _find_location(scope, body)):
                    headers.setdefault("Location", location)
            elif body and not is_no_store(headers):
                if "etag" not in headers:
                    # A page's body can be unchanged while the list has grown, so the total count is hashed too.
                    digest = hashlib.sha256(body + headers.get("x-total-count", "").encode())
                    headers["ETag"] = f'"{digest.hexdigest()[:32]}"'
                if is_not_modified(scope, headers):
                    return await NotModifiedResponse(headers)(scope, receive, send)
            await send(start_message)
            return await send(message)

        await self.app(scope, receive, send_with_headers)


def _find_location(scope: Scope, body: bytes) -> str | None:
    """Return the path of the job that `body` names, or else of the created resource if it has a GET route."""
    resource = json.loads(body)
    if "job_id" in resource:
        return f"{API_ROOT}/jobs/{resource['job_id']}"
    if "id" not in resource:
        return None
    path = f"{API_ROOT}/{scope['path'].rpartition('/')[2]}/{resource['id']}"
    probe_scope = {"type": "http", "method": "GET", "path": path}
    return path if any(route.matches(dict(probe_scope))[0] != Match.NONE for route in scope["app"].routes) else None
