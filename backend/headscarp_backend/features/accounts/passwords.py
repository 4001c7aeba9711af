"""Storage and verification of passwords as argon2id hashes."""

import unicodedata
import uuid
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp_backend.features.accounts.credentials import (
    SUSPENDABLE_KINDS,
    resume_credentials,
    revoke_credentials,
    suspend_credentials,
)
from headscarp_backend.storage.orm import CredentialRecord, UserRecord

MIN_PASSWORD_LENGTH = 12
MAX_PASSWORD_LENGTH = 1000

_HASHER = PasswordHasher()


def set_password(
    session: Session,
    user: UserRecord,
    password: str | None,
    *,
    revoke_keys: bool | None = None,
    key_in_use: uuid.UUID | None = None,
) -> None:
    """Set the password of `user`, or remove it if `password` is None, and revoke their logins and links.

    Their API keys and map tokens are revoked if `revoke_keys` is True, and kept if it is False. By default they are
    suspended, except `key_in_use`, because whoever knew the old password could have created them. A user's first
    password suspends nothing. Removing the password also unlinks their OpenID Connect identity.
    """
    if password is not None and (
        not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH or password.lower() == user.name.lower()
    ):
        raise InputError(
            "weak_password",
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters, "
            "and cannot be the user's name.",
        )
    is_first_password = password and not user.password_hash
    user.password_hash = password and _HASHER.hash(_encode_password(password))
    if password is None:
        user.oidc_identity = None
    # The UPDATE waits for any sign-in that has verified the old password, so that login is revoked below too.
    session.flush()
    retained_kinds = () if revoke_keys else SUSPENDABLE_KINDS
    revoke_credentials(session, CredentialRecord.user_id == user.id, CredentialRecord.kind.not_in(retained_kinds))
    if revoke_keys is None and not is_first_password:
        suspend_credentials(session, CredentialRecord.user_id == user.id)
        resume_credentials(session, CredentialRecord.id == key_in_use)


def verify_password(password_hash: str | None, password: str) -> bool:
    """Return True if `password` matches `password_hash`.

    A missing hash takes as long to reject as a wrong password, so the timing does not reveal which users exist.
    """
    try:
        return _HASHER.verify(password_hash or _get_dummy_hash(), _encode_password(password)) and bool(password_hash)
    except VerifyMismatchError:
        return False


@cache
def _get_dummy_hash() -> str:
    return _HASHER.hash("")


def _encode_password(password: str) -> bytes:
    """Normalise `password`, because keyboards encode the same accented letter in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
