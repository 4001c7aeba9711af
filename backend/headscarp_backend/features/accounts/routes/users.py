"""Routes with which administrators manage users."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from headscarp_backend.features.accounts import service
from headscarp_backend.features.accounts.callers import Caller
from headscarp_backend.features.accounts.credentials import build_sign_in_link, issue_credential
from headscarp_backend.features.accounts.dependencies import AdministratorCaller, CurrentCaller, ManagedUser
from headscarp_backend.features.accounts.logins import HASHING_CONCURRENCY_LIMIT
from headscarp_backend.features.accounts.passwords import set_password
from headscarp_backend.features.accounts.schemas import InvitedUser, PasswordReset, UserChange, UserRequest, UserView
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.storage.orm import UserRecord

router = APIRouter(tags=["users"])


@router.post("/users", status_code=201, summary="Add a user", dependencies=[HASHING_CONCURRENCY_LIMIT])
def create_user(
    body: UserRequest, caller: AdministratorCaller, request: Request, response: Response, session: DatabaseSession
) -> InvitedUser:
    """Create a user, who sees no project until they create one or are added to one. For administrators."""
    user = service.create_user(session, body.name, is_administrator=body.is_administrator)
    if not body.password:
        return _invite_user(session, request, response, caller, user)
    set_password(session, user, body.password)
    # This stops the idempotency middleware from storing a fast hash of the request, which contains the password.
    response.headers["Cache-Control"] = "no-store"
    return InvitedUser.from_record(user, link=None)


@router.get("/users", summary="List users")
def list_users(_: AdministratorCaller, page: Pagination, session: DatabaseSession) -> list[UserView]:
    """List the users in order of name. For administrators."""
    query = select(UserRecord).order_by(func.lower(UserRecord.name))
    return [UserView.from_record(user) for user in page.paginate_query(session, query)]


@router.get("/users/{user_id}", summary="Read a user")
def get_user(user: ManagedUser) -> UserView:
    """Return the user's name and status. For administrators."""
    return UserView.from_record(user)


@router.patch("/users/{user_id}", summary="Disable, enable or promote a user")
def change_user(user: ManagedUser, body: UserChange, session: DatabaseSession) -> UserView:
    """Change the user's status, with immediate effect. For administrators."""
    service.update_user(session, user, **dict(body))
    return UserView.from_record(user)


@router.post("/users/{user_id}/password-reset", summary="Reset a user's password")
def reset_password(
    user: ManagedUser,
    caller: CurrentCaller,
    request: Request,
    response: Response,
    session: DatabaseSession,
    body: PasswordReset | None = None,
) -> InvitedUser:
    """Remove the user's password, revoke their logins, and suspend their keys and map tokens.

    For administrators. The response has a sign-in link, unless the user is disabled.
    """
    key_in_use = caller.key_id if caller.kind == "key" else None
    set_password(session, user, None, revoke_keys=body.revoke_keys if body else None, key_in_use=key_in_use)
    if user.is_disabled:
        return InvitedUser.from_record(user, link=None)
    return _invite_user(session, request, response, caller, user)


@router.delete("/users/{user_id}", status_code=204, summary="Delete a user")
def delete_user(user: ManagedUser, session: DatabaseSession) -> None:
    """Delete the user. Their data and their audit events remain.

    For administrators. The response is 409 if the user is a project's only owner.
    """
    service.delete_user(session, user)


def _invite_user(
    session: Session, request: Request, response: Response, caller: Caller, user: UserRecord
) -> InvitedUser:
    response.headers["Cache-Control"] = "no-store"
    # An administrator who resets their own password may have just revoked the key that they are using.
    parent_id = None if user.id == caller.user_id else caller.key_id
    token = issue_credential(session, user, "link", parent_id=parent_id)[1]
    return InvitedUser.from_record(user, link=build_sign_in_link(str(request.base_url).rstrip("/"), token))
