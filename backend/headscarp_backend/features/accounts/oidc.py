"""Sign-in through an OpenID Connect provider, by the authorization code flow with PKCE."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session
lazy import httpx2
lazy from authlib.common.errors import AuthlibBaseError
lazy from authlib.integrations.starlette_client import OAuth

from headscarp_backend.errors import ForbiddenError, NotFoundError, UnauthenticatedError, UnavailableError
from headscarp_backend.features.accounts.audit_log import AuditRecorder
from headscarp_backend.features.accounts.credentials import DEFAULT_ADMINISTRATOR_NAME
from headscarp_backend.features.accounts.service import create_user, find_user
from headscarp_backend.settings import Settings
from headscarp_backend.storage.orm import UserRecord

_PROVIDER_TIMEOUT_SECONDS = 10
_MAX_NAME_LENGTH = 200


class PendingSignIn(BaseModel):
    """What the browser keeps while it is at the provider, and which ties the provider's response to that browser."""

    state: str
    nonce: str
    code_verifier: str
    return_to: str
    """The fragment of the page at which the sign-in began."""


async def begin_sign_in(settings: Settings, redirect_uri: str, return_to: str) -> tuple[str, PendingSignIn]:
    """Return the provider's URL to send the browser to, and the values that the browser must bring back."""
    with _translate_provider_errors():
        authorization = await (await _load_client(settings)).create_authorization_url(redirect_uri)
    return authorization["url"], PendingSignIn.model_validate(authorization | {"return_to": return_to})


async def fetch_claims(settings: Settings, redirect_uri: str, code: str, pending: PendingSignIn) -> Mapping[str, Any]:
    """Exchange `code` for an ID token, verify that, and return the user's claims."""
    with _translate_provider_errors():
        client = await _load_client(settings)
        token = await client.fetch_access_token(redirect_uri, code=code, code_verifier=pending.code_verifier)
        if not (claims := await client.parse_id_token(token, pending.nonce)):
            raise UnauthenticatedError("oidc_rejected", "The provider sent no ID token.")
        # Some providers put only the subject in the ID token.
        if settings.oidc_name_claim not in claims:
            return {**await client.userinfo(token=token | {"userinfo": claims}), **claims}
    return dict(claims)


def resolve_user(session: Session, settings: Settings, claims: Mapping[str, Any]) -> UserRecord:
    """Return the enabled user whom `claims` identify, or raise `ForbiddenError`.

    The first sign-in links the provider's subject to the user of the same name. Later ones use only the subject,
    because a provider can give a name to someone else.
    """
    identity = f"{claims['iss']} {claims['sub']}"
    user = session.scalar(select(UserRecord).where(UserRecord.oidc_identity == identity))
    if not user:
        user = _find_or_create_user(session, settings, claims)
        user.oidc_identity = identity
        audit_recorder = AuditRecorder(session)
        audit_recorder.begin_event(None, "link_identity", user)
        audit_recorder.save_event()
    if user.is_disabled:
        raise ForbiddenError("user_disabled", f"“{user.name}” is disabled.")
    return user


def _find_or_create_user(session: Session, settings: Settings, claims: Mapping[str, Any]) -> UserRecord:
    name = claims.get(settings.oidc_name_claim)
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= _MAX_NAME_LENGTH):
        raise ForbiddenError("oidc_unverified", f"The provider sent no usable claim {settings.oidc_name_claim!r}.")
    if settings.oidc_name_claim == "email" and claims.get("email_verified") not in (True, "true"):
        raise ForbiddenError("oidc_unverified", "The provider has not verified the email address.")
    user = find_user(session, name)
    domains = (settings.oidc_domains or "").lower().replace(",", " ").split()
    if not user and any(name.lower().endswith(f"@{domain}") for domain in domains):
        return create_user(session, name)
    # Only ASCII letters may differ in case. Unicode folds the Kelvin sign to k, which would link a different address.
    is_same_name = user and user.name.encode().lower() == name.encode().lower()
    if not (user and is_same_name) or user.oidc_identity or user.name == DEFAULT_ADMINISTRATOR_NAME:
        raise ForbiddenError("oidc_unknown_user", f"No user named “{name}” is waiting to be linked.")
    return user


async def _load_client(settings: Settings) -> Any:
    if not settings.oidc_issuer:
        raise NotFoundError("oidc_not_configured", "This server has no OpenID Connect provider.")
    client = _create_client(settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret)
    issuer = str((await client.load_server_metadata()).get("issuer"))
    if issuer.rstrip("/") != settings.oidc_issuer.rstrip("/"):
        raise UnavailableError("oidc_unavailable", f"The provider's issuer is {issuer}, not {settings.oidc_issuer}.")
    return client


@cache
def _create_client(issuer: str, client_id: str, client_secret: str | None) -> Any:
    """Create the client, which caches the provider's metadata and keys."""
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=client_secret,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "timeout": _PROVIDER_TIMEOUT_SECONDS,
        },
    )


@contextmanager
def _translate_provider_errors() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise UnauthenticatedError("oidc_rejected", f"The provider's response was not accepted: {error}") from None
    except (httpx2.HTTPError, ValueError) as error:
        raise UnavailableError("oidc_unavailable", f"The provider is not answering: {error!r}") from None
