"""The routes through which a browser signs in at an OpenID Connect provider. Scripts use keys, and none of these."""

import logging
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from headscarp.errors import HeadscarpError
from headscarp_backend.errors import UnauthenticatedError
from headscarp_backend.features.accounts import logins, oidc
from headscarp_backend.http.dependencies import AppResources
from headscarp_backend.settings import API_ROOT

logger = logging.getLogger(__name__)
router = APIRouter(prefix="/oidc", include_in_schema=False)

_COOKIE_NAME = "headscarp_oidc"
_COOKIE_PATH = f"{API_ROOT}/oidc"
_PENDING_SECONDS = 600
# Logins are short, so that someone whom the provider no longer admits soon loses access.
_LOGIN_DAYS = 1


@router.get("/provider")
async def get_oidc_provider(resources: AppResources) -> dict[str, str | None]:
    """Return the provider's label for the sign-in page, which is null if there is no provider."""
    return {"label": resources.settings.oidc_label if resources.settings.oidc_issuer else None}


@router.get("/sign-in")
async def begin_oidc_sign_in(
    request: Request, resources: AppResources, return_to: Annotated[str, Query(max_length=500)] = "/"
) -> RedirectResponse:
    """Send the browser to the provider. Afterwards it returns to the page with the fragment `return_to`."""
    try:
        url, pending = await oidc.begin_sign_in(resources.settings, _build_redirect_uri(request), return_to)
    except HeadscarpError as error:
        return _redirect_with_error(error)
    response = RedirectResponse(url, 303, {"Cache-Control": "no-store"})
    response.set_cookie(
        _COOKIE_NAME,
        urlsafe_b64encode(pending.model_dump_json().encode()).decode(),
        max_age=_PENDING_SECONDS,
        path=_COOKIE_PATH,
        httponly=True,
        # A strict cookie would not be sent on the redirect from the provider's site.
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response


@router.get("/callback")
async def finish_oidc_sign_in(
    request: Request, resources: AppResources, code: str = "", state: str = ""
) -> RedirectResponse:
    """Log the browser in as the user whom the provider has authenticated."""
    try:
        pending = _read_pending_sign_in(request, state)
        if not code:
            raise UnauthenticatedError("oidc_rejected", "The provider refused the sign-in.")
        claims = await oidc.fetch_claims(resources.settings, _build_redirect_uri(request), code, pending)
        response = RedirectResponse(f"/#{quote(pending.return_to, safe='/?&=%,:+')}", 303)

        def log_in_user() -> None:
            with resources.begin_transaction() as session:
                user = oidc.resolve_user(session, resources.settings, claims)
                logins.log_in(session, request, response, user, days=_LOGIN_DAYS)

        await run_in_threadpool(log_in_user)
    except HeadscarpError as error:
        response = _redirect_with_error(error)
    response.delete_cookie(_COOKIE_NAME, path=_COOKIE_PATH)
    return response


def _read_pending_sign_in(request: Request, state: str) -> oidc.PendingSignIn:
    with suppress(ValueError):
        pending = oidc.PendingSignIn.model_validate_json(urlsafe_b64decode(request.cookies.get(_COOKIE_NAME, "")))
        if pending.state == state:
            return pending
    raise UnauthenticatedError("oidc_expired", "The sign-in did not begin in this browser, or has expired.")


def _build_redirect_uri(request: Request) -> str:
    return f"{str(request.base_url).rstrip('/')}{_COOKIE_PATH}/callback"


def _redirect_with_error(error: HeadscarpError) -> RedirectResponse:
    """Log `error`, and return to the sign-in page, which words it by its code."""
    logger.warning("A sign-in through OpenID Connect failed. %s", error.detail, extra={"fields": {"code": error.code}})
    return RedirectResponse(f"/?sign_in_error={error.code}#/", 303)
