"""Creation, lookup and revocation of API keys, map tokens, sign-in links and logins."""

import hashlib
import secrets
import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from headscarp_backend.features.accounts.queries import select_valid_credential
from headscarp_backend.storage.orm import CredentialRecord, UserRecord
from headscarp_backend.storage.orm.accounts import CredentialKind

DEFAULT_ADMINISTRATOR_NAME = "administrator"
SUSPENDABLE_KINDS = "key", "map"
CREDENTIAL_LIFETIMES = {"link": timedelta(days=1), "login": timedelta(days=30), "browser": timedelta(days=365)}


def ensure_default_administrator(session: Session) -> UserRecord:
    """Return the built-in administrator, creating that user if necessary."""
    session.execute(
        insert(UserRecord).values(name=DEFAULT_ADMINISTRATOR_NAME, is_administrator=True).on_conflict_do_nothing()
    )
    return session.scalars(select(UserRecord).where(UserRecord.name == DEFAULT_ADMINISTRATOR_NAME)).one()


def issue_credential(
    session: Session,
    user: UserRecord,
    kind: CredentialKind,
    days: int | None = None,
    parent_id: uuid.UUID | None = None,
    **fields: Any,
) -> tuple[CredentialRecord, str]:
    """Create a credential of `kind` for `user`, and return its record and its secret token.

    `days` overrides the default lifetime of `kind`. The credential expires no later than the API key `parent_id`.
    `fields` sets other columns of the record. Expired credentials are deleted as a side effect.
    """
    lifetime = timedelta(days=days) if days else CREDENTIAL_LIFETIMES.get(kind)
    expiry_times = [datetime.now(UTC) + lifetime if lifetime else None]
    if parent_id:
        parent_expiry_query = select(CredentialRecord.expires_at).where(CredentialRecord.id == parent_id)
        expiry_times.append(session.scalars(parent_expiry_query).one())
    expires_at = min(filter(None, expiry_times), default=None)
    token = f"hs_{secrets.token_urlsafe(32)}"
    credential = CredentialRecord(
        token_hash=hash_token(token), user=user, kind=kind, parent_id=parent_id, expires_at=expires_at, **fields
    )
    session.add(credential)
    session.flush()
    revoke_credentials(session, CredentialRecord.expires_at < func.now())
    return credential, token


def issue_token(session: Session, user: UserRecord, kind: CredentialKind) -> str:
    """Create a credential of `kind` for `user` with the default lifetime, and return its token."""
    return issue_credential(session, user, kind)[1]


def build_sign_in_link(address: str, token: str) -> str:
    """Return the sign-in URL for `token` on the server at `address`.

    The token is in the fragment, which browsers do not send, so it appears in no access log.
    """
    return f"{address}/#/sign-in/{token}"


def find_valid_credential(session: Session, token: str, *kinds: CredentialKind) -> CredentialRecord | None:
    """Return the credential for `token` if it is of one of `kinds`, is in force and has an enabled user."""
    return session.scalar(select_valid_credential(*kinds), {"token_hash": hash_token(token)}) if token else None


def revoke_credentials(session: Session, *conditions: ColumnElement[bool]) -> int:
    """Delete the credentials that match `conditions`, and return their count.

    Credentials that were created from them are deleted by cascade, and are not counted.
    """
    statement = delete(CredentialRecord).where(*conditions).returning(CredentialRecord.id)
    return len(session.scalars(statement, execution_options={"synchronize_session": False}).all())


def suspend_credentials(session: Session, *conditions: ColumnElement[bool]) -> None:
    """Suspend the keys and map tokens that match `conditions`, with all that were created from them.

    Logins and sign-in links that were created from them are revoked.
    """
    table = CredentialRecord
    is_suspendable = table.kind.in_(SUSPENDABLE_KINDS)
    suspending = update(table).where(is_suspendable).values(is_suspended=True, is_suspended_by_restore=False)
    while ids := session.scalars(suspending.where(*conditions).returning(table.id)).all():
        conditions = (table.parent_id.in_(ids),)
        revoke_credentials(session, ~is_suspendable, *conditions)


def resume_credentials(session: Session, condition: ColumnElement[bool]) -> None:
    """Resume the keys and map tokens that match `condition`. Those that were created from them stay suspended."""
    session.execute(update(CredentialRecord).where(condition).values(is_suspended=False, is_suspended_by_restore=False))


def set_suspension(session: Session, credential: CredentialRecord, *, is_suspended: bool) -> None:
    """Suspend or resume the key or map token `credential`."""
    (suspend_credentials if is_suspended else resume_credentials)(session, CredentialRecord.id == credential.id)


def suspend_restored_credentials(session: Session) -> int:
    """Suspend every key and map token that is in force, and return their count. Revoke every login and sign-in link.

    A backup cannot know which of its credentials have been revoked since it was made.
    """
    table = CredentialRecord
    revoke_credentials(session, table.kind.in_(["login", "link"]))
    suspending = update(table).where(table.kind.in_(SUSPENDABLE_KINDS), ~table.is_suspended).returning(table.id)
    return len(session.scalars(suspending.values(is_suspended=True, is_suspended_by_restore=True)).all())


def hash_token(token: str) -> str:
    """Return the SHA-256 digest of `token`. Tokens have 256 random bits, so they need no slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
