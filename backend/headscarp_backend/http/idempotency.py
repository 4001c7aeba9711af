"""The `Idempotency-Key` header: a request that creates a resource takes effect once, however often it is sent.

The request's transaction stays open until the response is known, and the response is stored in that transaction. The
response and the resource are therefore committed together. Of two concurrent requests with the same key, the second to
store its response is rolled back.
"""

import asyncio
import hashlib
import hmac
import uuid
from dataclasses import dataclass
from datetime import timedelta

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from python_multipart.multipart import parse_options_header
from sqlalchemy import delete, func, select, tuple_
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headscarp.errors import InputError
from headscarp.limits import MAX_UPLOAD_BYTES
from headscarp_backend.errors import ConflictError
from headscarp_backend.http.buffered_response import BufferedResponse
from headscarp_backend.http.dependencies import MIDDLEWARE_SESSION_KEY, begin_request_transaction
from headscarp_backend.http.error_handlers import EXPECTED_ERRORS, create_problem_response
from headscarp_backend.http.response_headers import CREATION_STATUSES, is_no_store
from headscarp_backend.http.security import set_body_limit
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import IdempotentRequestRecord

IDEMPOTENCY_HEADER = "Idempotency-Key"
MAX_IDEMPOTENCY_KEY_LENGTH = 255

_RESPONSE_RETENTION = timedelta(days=1)
_BODY_TIMEOUT_SECONDS = 2


class RequestFingerprint:
    """A digest of a request's method, URL and body, computed while the body streams through `receive`.

    A multipart boundary is excluded, because clients generate a new one for each attempt. The digest is an HMAC with
    `key`, which is not stored, because the body can contain a password.
    """

    def __init__(self, scope: Scope, receive: Receive, key: str) -> None:
        request_line = repr((scope["method"], scope["path"], scope["query_string"]))
        self._digest = hmac.new(key.encode(), request_line.encode(), "sha256")
        self._boundary = parse_options_header(Headers(scope=scope).get("content-type"))[1].get(b"boundary")
        self._receive = receive
        self._pending_bytes = b""
        self._is_body_complete = False

    async def receive(self) -> Message:
        """Return the next ASGI message, and add its part of the body to the digest."""
        message = await self._receive()
        if message["type"] == "http.request":
            self._update_digest(message.get("body", b""))
            self._is_body_complete = not message.get("more_body")
        return message

    async def compute_digest(self) -> str:
        """Read any part of the body that the route has not consumed, and return the hexadecimal digest."""
        while not self._is_body_complete:
            if (await self.receive())["type"] == "http.disconnect":
                raise ClientDisconnect
        digest = self._digest.copy()
        digest.update(self._pending_bytes)
        return digest.hexdigest()

    def _update_digest(self, chunk: bytes) -> None:
        if self._boundary:
            *parts, remainder = (self._pending_bytes + chunk).split(self._boundary)
            # A boundary can span two chunks, so the end of this one is buffered.
            self._pending_bytes = remainder[-len(self._boundary) :]
            chunk = b"\0boundary\0".join([*parts, remainder[: -len(self._boundary)]])
        self._digest.update(chunk)


@dataclass
class IdempotentAttempt:
    """A request that has an idempotency key. It is stored in the ASGI scope under `IDEMPOTENCY_HEADER`."""

    key: str
    fingerprint: RequestFingerprint
    user_id: uuid.UUID | None = None
    """Set by a route dependency once the caller is authenticated. Keys are scoped to a user."""

    @property
    def key_hash(self) -> str:
        """The SHA-256 hash under which the response is stored."""
        return hashlib.sha256(self.key.encode()).hexdigest()

    def find_stored_response(self, session: Session) -> IdempotentRequestRecord | None:
        """Return the stored response to this user's previous request with this key, if `session` finds one."""
        return session.get(IdempotentRequestRecord, (self.user_id, self.key_hash)) if self.user_id else None


@dataclass
class _Rollback(Exception):
    """Raised inside the request's transaction to roll it back."""

    response: BufferedResponse


@dataclass
class IdempotencyMiddleware:
    """Stores the response to a request that has an idempotency key, and replays it when the request is repeated."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope.get("method") not in ("POST", "PUT", "PATCH")
            or (key := Headers(scope=scope).get(IDEMPOTENCY_HEADER)) is None
        ):
            return await self.app(scope, receive, send)
        attempt = scope[IDEMPOTENCY_HEADER] = IdempotentAttempt(key, RequestFingerprint(scope, receive, key))
        try:
            try:
                response: ASGIApp = await self._run_in_transaction(scope, attempt)
            except _Rollback as rollback:
                resources = scope["app"].state.resources
                stored_response = await run_in_threadpool(_load_stored_response, resources, attempt)
                response = (
                    await _create_replay_response(scope, attempt, stored_response)
                    if stored_response
                    else rollback.response
                )
        except EXPECTED_ERRORS as error:
            response = create_problem_response(error)
        return await response(scope, receive, send)

    async def _run_in_transaction(self, scope: Scope, attempt: IdempotentAttempt) -> BufferedResponse:
        """Run the route, and return its response once the transaction has been committed."""
        response = BufferedResponse()
        async with begin_request_transaction(scope) as session:
            scope[MIDDLEWARE_SESSION_KEY] = session
            await self.app(scope, attempt.fingerprint.receive, response.record_message)
            if response.status >= 400:
                raise _Rollback(response)
            if attempt.user_id and response.status in CREATION_STATUSES:
                values = {"user_id": attempt.user_id, "key_hash": attempt.key_hash, "status": response.status}
                if not is_no_store(response.headers):
                    fingerprint = await _compute_digest_with_timeout(attempt.fingerprint)
                    values |= {"body": response.body, "fingerprint": fingerprint}
                if not await run_in_threadpool(_store_response, session, values):
                    raise _Rollback(response)
        return response


async def _compute_digest_with_timeout(fingerprint: RequestFingerprint) -> str:
    """Limit the wait for the body: a route that ignores it has not read it, and may hold the project's lock by now."""
    try:
        return await asyncio.wait_for(fingerprint.compute_digest(), _BODY_TIMEOUT_SECONDS)
    except TimeoutError:
        raise InputError("invalid_request", "The request's body did not arrive. Nothing was done.") from None


def _store_response(session: Session, values: dict[str, object]) -> bool:
    """Delete expired responses and insert `values`. Return False if another request has used the key."""
    table = IdempotentRequestRecord
    session.flush()
    expired = select(table.user_id, table.key_hash).where(table.created_at < func.now() - _RESPONSE_RETENTION)
    session.execute(
        delete(table).where(tuple_(table.user_id, table.key_hash).in_(expired.with_for_update(skip_locked=True)))
    )
    # If a concurrent request has inserted this key, the insert blocks until that transaction ends.
    return bool(session.scalar(insert(table).values(values).on_conflict_do_nothing().returning(table.status)))


def _load_stored_response(resources: Resources, attempt: IdempotentAttempt) -> IdempotentRequestRecord | None:
    with resources.begin_transaction() as session:
        return attempt.find_stored_response(session)


async def _create_replay_response(
    scope: Scope, attempt: IdempotentAttempt, stored_response: IdempotentRequestRecord
) -> Response:
    if stored_response.body is None:
        raise ConflictError(
            "secret_not_kept",
            f"The request with this {IDEMPOTENCY_HEADER} succeeded, but its answer held a secret and was not kept. "
            f"Revoke what it made, and ask again with a new {IDEMPOTENCY_HEADER}.",
        )
    set_body_limit(Request(scope), 2 * MAX_UPLOAD_BYTES)
    if await attempt.fingerprint.compute_digest() != stored_response.fingerprint:
        raise InputError(
            "idempotency_key_reused",
            f"This {IDEMPOTENCY_HEADER} was used for a request with another address, body or files. "
            "Give each request its own.",
        )
    return Response(stored_response.body, stored_response.status, {"Idempotent-Replayed": "true"}, "application/json")
