"""Browser logins with a password, a sign-in link or an API key, and the throttling of password attempts.

Attempts are counted in the database, so the limits hold across processes and restarts. Every limit applies to one
account, because a limit per IP address would let one person lock out everyone behind a proxy. A browser in which the
user has signed in before has a separate quota, which other clients cannot exhaust.
"""

import asyncio
import math
import uuid
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Interval, delete, func, select
from sqlalchemy.orm import Session

from headscarp_backend.errors import RateLimitError, UnauthenticatedError
from headscarp_backend.features.accounts.callers import get_cookie, get_cookie_name
from headscarp_backend.features.accounts.credentials import (
    find_valid_credential,
    hash_token,
    issue_credential,
    revoke_credentials,
)
from headscarp_backend.features.accounts.passwords import verify_password
from headscarp_backend.features.accounts.service import find_user
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.resources import Resources
from headscarp_backend.settings import API_ROOT
from headscarp_backend.storage.orm import CredentialRecord, PasswordAttemptRecord, UserRecord
from headscarp_backend.storage.orm.accounts import CredentialKind

THROTTLE_WINDOW = timedelta(minutes=15)
MAX_ATTEMPTS_PER_SOURCE = 5
MAX_ATTEMPTS_PER_ACCOUNT = 50

_HASHING_SEMAPHORE = asyncio.Semaphore(2)


def record_password_attempt(session: Session, account: str, address: str, browser_id: uuid.UUID | None) -> str:
    """Record a failed attempt on `account` and return its source, or raise `RateLimitError`.

    The source is `browser_id` if there is one, and otherwise the IP `address`. Call this before verifying the password,
    so that concurrent attempts are all counted.
    """
    source = str(browser_id or address)
    session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(account, 0))))
    session.execute(
        delete(PasswordAttemptRecord).where(PasswordAttemptRecord.created_at < func.now() - THROTTLE_WINDOW)
    )
    remaining_time = func.age(PasswordAttemptRecord.created_at + THROTTLE_WINDOW, func.now(), type_=Interval)
    attempts = session.execute(
        select(PasswordAttemptRecord.source, remaining_time).where(PasswordAttemptRecord.account == account)
    ).all()
    # A limit of N stays exceeded until the Nth most recent attempt leaves the window.
    source_delays = [delay for attempt_source, delay in attempts if attempt_source == source]
    delays = sorted(source_delays, reverse=True)[MAX_ATTEMPTS_PER_SOURCE - 1 :]
    if not browser_id:
        delays += sorted((delay for _, delay in attempts), reverse=True)[MAX_ATTEMPTS_PER_ACCOUNT - 1 :]
    if delays:
        retry_after = max(1, math.ceil(max(delays).total_seconds()))
        minutes = math.ceil(retry_after / 60)
        detail = f"Too many wrong passwords. Try again in {minutes} min, or ask for a sign-in link."
        raise RateLimitError("too_many_attempts", detail, retry_after)
    session.add(PasswordAttemptRecord(account=account, source=source))
    return source


def clear_password_attempts(session: Session, account: str, source: str) -> None:
    """Delete the recorded attempts on `account` from `source`, after a correct password."""
    session.execute(
        delete(PasswordAttemptRecord).where(
            PasswordAttemptRecord.account == account, PasswordAttemptRecord.source == source
        )
    )


async def _acquire_hashing_slot(session: DatabaseSession) -> AsyncIterator[None]:
    """Limit concurrent password hashes, each of which uses 64 MB.

    A waiting request holds no thread and no database connection, so a flood of sign-ins delays no other route.
    """
    await run_in_threadpool(session.commit)
    async with _HASHING_SEMAPHORE:
        yield


HASHING_CONCURRENCY_LIMIT = Depends(_acquire_hashing_slot, scope="function")


def authenticate_user(
    resources: Resources, session: Session, request: Request, name: str, password: str
) -> UserRecord | None:
    """Return the enabled user with this `name` and `password`, or None.

    The attempt is counted in a separate transaction, which survives a rollback of `session`. On success the user's row
    is locked, so the password cannot change until the transaction of `session` ends.
    """
    with resources.begin_transaction() as throttle_session:
        user = find_user(throttle_session, name)
        browser = find_valid_credential(throttle_session, get_cookie(request, "browser"), "browser")
        # Users sometimes type a password into the name field, so an unknown name is stored only as a hash.
        account = str(user.id) if user else hash_token(name.lower())
        browser_id = browser.id if browser and browser.user is user else None
        address = request.client.host if request.client else ""
        source = record_password_attempt(throttle_session, account, address, browser_id)
    if not verify_password(user.password_hash if user else None, password) or not user:
        return None
    unchanged_user_query = select(UserRecord).where(
        UserRecord.id == user.id, UserRecord.password_hash == user.password_hash, ~UserRecord.is_disabled
    )
    with resources.begin_transaction() as throttle_session:
        clear_password_attempts(throttle_session, account, source)
    return session.scalar(unchanged_user_query.with_for_update(key_share=True))


def log_in_with_token(session: Session, request: Request, response: Response, token: str) -> None:
    """Log the browser in with `token`, which belongs to a sign-in link or an API key.

    A link is revoked by its first use.
    """
    credential = find_valid_credential(session, token, "key", "link")
    if not credential or (
        credential.kind == "link" and not revoke_credentials(session, CredentialRecord.id == credential.id)
    ):
        raise UnauthenticatedError(
            "bad_credentials", "This link or key is wrong, used or expired. `headscarp link` prints a new link."
        )
    log_in(session, request, response, credential.user, credential if credential.kind == "key" else None)


def log_in(
    session: Session,
    request: Request,
    response: Response,
    user: UserRecord,
    key: CredentialRecord | None = None,
    days: int | None = None,
) -> None:
    """Set the cookies on `response` that log the browser in as `user`, replacing those of `request`.

    A login that is created from `key` has that key's limits and is revoked with it. Any other login also marks the
    browser as known, for throttling, and lasts `days` if that is given.
    """

    def set_credential_cookie(kind: CredentialKind, **fields: Any) -> None:
        _revoke_cookie_credential(session, request, kind)
        credential, token = issue_credential(session, user, kind, **fields)
        assert credential.expires_at
        response.set_cookie(
            get_cookie_name(request, kind),
            token,
            max_age=round((credential.expires_at - datetime.now(UTC)).total_seconds()),
            path=API_ROOT,
            httponly=True,
            samesite="strict",
            secure=request.url.scheme == "https",
        )

    response.headers["Cache-Control"] = "no-store"
    if key:
        set_credential_cookie("login", parent_id=key.id, name=key.name, scope=key.scope, project_id=key.project_id)
    else:
        set_credential_cookie("login", days=days)
        set_credential_cookie("browser")


def log_out(session: Session, request: Request, response: Response) -> None:
    """Revoke the login that `request` carries, and delete its cookie through `response`."""
    _revoke_cookie_credential(session, request, "login")
    response.delete_cookie(get_cookie_name(request, "login"), path=API_ROOT)


def _revoke_cookie_credential(session: Session, request: Request, kind: CredentialKind) -> None:
    revoke_credentials(
        session, CredentialRecord.token_hash == hash_token(get_cookie(request, kind)), CredentialRecord.kind == kind
    )
