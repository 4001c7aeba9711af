"""Routes with which users sign in, sign out and manage their own account."""

from fastapi import APIRouter, Request, Response

from headscarp_backend.errors import ForbiddenError, UnauthenticatedError
from headscarp_backend.features.accounts import logins
from headscarp_backend.features.accounts.dependencies import CurrentCaller, NonExpiringCaller
from headscarp_backend.features.accounts.passwords import set_password
from headscarp_backend.features.accounts.schemas import Me, PasswordChange, PasswordSignIn, TokenSignIn
from headscarp_backend.http.dependencies import AppResources, DatabaseSession

public_router = APIRouter(tags=["accounts"])
router = APIRouter(tags=["accounts"])


@public_router.post("/sign-in", status_code=204, summary="Sign in", dependencies=[logins.HASHING_CONCURRENCY_LIMIT])
def sign_in(
    body: PasswordSignIn | TokenSignIn,
    request: Request,
    response: Response,
    resources: AppResources,
    session: DatabaseSession,
) -> None:
    """Log a browser in with a cookie. After five wrong passwords, the response is 429 for up to 15 minutes."""
    if isinstance(body, TokenSignIn):
        logins.log_in_with_token(session, request, response, body.token.strip())
    elif user := logins.authenticate_user(resources, session, request, body.name, body.password):
        logins.log_in(session, request, response, user)
    else:
        raise UnauthenticatedError(
            "bad_credentials",
            "The name or the password is wrong, or the user is disabled. An administrator can reset a password.",
        )


@router.post("/sign-out", status_code=204, summary="Sign out")
def sign_out(request: Request, response: Response, session: DatabaseSession) -> None:
    """Revoke this browser's login."""
    logins.log_out(session, request, response)


@router.get("/me", summary="Read the current user")
def get_me(caller: CurrentCaller) -> Me:
    """Return the calling user and the limits of the key in use."""
    return Me.from_record(caller.user, scope=caller.scope, project_id=caller.project_id, key_id=caller.key_id)


@router.put(
    "/me/password", status_code=204, summary="Change your password", dependencies=[logins.HASHING_CONCURRENCY_LIMIT]
)
def change_password(
    body: PasswordChange,
    caller: NonExpiringCaller,
    request: Request,
    response: Response,
    resources: AppResources,
    session: DatabaseSession,
) -> None:
    """Change the caller's password, revoke their other logins, and suspend their other keys and their map tokens.

    A key that expires cannot do this, and a user who signs in only through OpenID Connect cannot add a password.
    """
    user = caller.user
    if user.oidc_identity and not user.password_hash:
        # A password would bypass the provider's checks, and would still work after the user had left.
        raise ForbiddenError("oidc_only", "You sign in through your organisation, and so cannot add a password.")
    if user.password_hash and not logins.authenticate_user(
        resources, session, request, user.name, body.current_password
    ):
        raise ForbiddenError("wrong_password", "The current password is wrong. An administrator can reset it.")
    key_in_use = caller.key_id if caller.kind == "key" else None
    set_password(session, user, body.password, revoke_keys=body.revoke_keys, key_in_use=key_in_use)
    if caller.kind == "login":
        logins.log_in(session, request, response, user)
