"""Routes for API keys and map tokens."""

import uuid
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from headscarp_backend.features.accounts.authorization import RequestAuthorizer
from headscarp_backend.features.accounts.credentials import issue_credential, revoke_credentials, set_suspension
from headscarp_backend.features.accounts.dependencies import (
    AuthorizedKey,
    AuthorizedMapToken,
    AuthorizedProject,
    CurrentCaller,
    FullAccessCaller,
    NonExpiringCaller,
    get_project_roles,
    match_visible_map_tokens,
    match_visible_to_account,
)
from headscarp_backend.features.accounts.queries import IS_UNEXPIRED
from headscarp_backend.features.accounts.schemas import KeyRequest, MapTokenRequest, NewToken, TokenChange, TokenView
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination, Paginator
from headscarp_backend.storage.orm import CredentialRecord, ProjectRecord

router = APIRouter(tags=["keys"])


@router.post("/keys", status_code=201, summary="Create a key")
def create_key(
    body: KeyRequest,
    caller: FullAccessCaller,
    authorizer: RequestAuthorizer,
    response: Response,
    session: DatabaseSession,
) -> NewToken:
    """Create a key that acts as the caller, within its scope.

    A key can create other keys only if its scope is `full` and it is not limited to a project.
    """
    if body.project_id:
        authorizer.get_record_and_role(ProjectRecord, str(body.project_id))
    response.headers["Cache-Control"] = "no-store"
    credential, token = issue_credential(session, caller.user, "key", parent_id=caller.key_id, **dict(body))
    return NewToken.from_credential(credential, token)


@router.get("/keys", summary="List keys")
def list_keys(
    caller: FullAccessCaller,
    page: Pagination,
    session: DatabaseSession,
    user_id: Annotated[uuid.UUID | None, Query(description="The keys' user. For administrators.")] = None,
) -> list[TokenView]:
    """List the caller's unexpired keys, newest first."""
    has_requested_user = CredentialRecord.user_id == (user_id or caller.user_id)
    return _paginate_credentials(
        session,
        page,
        CredentialRecord.kind == "key",
        has_requested_user,
        match_visible_to_account(caller, CredentialRecord),
    )


@router.get("/keys/{key_id}", summary="Read a key")
def get_key(key: AuthorizedKey) -> TokenView:
    """Return the key without its secret, which is not stored."""
    return TokenView.model_validate(key)


@router.patch("/keys/{key_id}", summary="Suspend or resume a key")
def change_key(key: AuthorizedKey, body: TokenChange, _: NonExpiringCaller, session: DatabaseSession) -> TokenView:
    """Suspend the key and all that was created with it, or resume it. A key that expires cannot do this."""
    set_suspension(session, key, is_suspended=body.is_suspended)
    return TokenView.model_validate(key)


@router.delete("/keys/{key_id}", status_code=204, summary="Revoke a key")
def revoke_key(key: AuthorizedKey, session: DatabaseSession) -> None:
    """Revoke the key and every login, key and map token created with it. An administrator can revoke any key."""
    revoke_credentials(session, CredentialRecord.id == key.id)


@router.post("/projects/{project_id}/map-tokens", status_code=201, summary="Create a map token")
def create_map_token(
    project: AuthorizedProject,
    body: MapTokenRequest,
    caller: CurrentCaller,
    response: Response,
    session: DatabaseSession,
) -> NewToken:
    """Create a token that, as `?token=`, lets anyone read the project's maps and nothing else.

    It works only while its creator is a member of the project.
    """
    response.headers["Cache-Control"] = "no-store"
    limits: dict[str, Any] = {"scope": "read", "project_id": project.id, "parent_id": caller.key_id}
    credential, token = issue_credential(session, caller.user, "map", **dict(body), **limits)
    return NewToken.from_credential(credential, token)


@router.get("/projects/{project_id}/map-tokens", summary="List map tokens")
def list_map_tokens(
    project: AuthorizedProject, caller: CurrentCaller, page: Pagination, session: DatabaseSession
) -> list[TokenView]:
    """List unexpired map tokens, newest first: all of them for an owner, and otherwise the caller's own."""
    (role,) = get_project_roles(session, caller, [project])
    return _paginate_credentials(
        session, page, CredentialRecord.project_id == project.id, match_visible_map_tokens(caller, role)
    )


@router.get("/map-tokens/{map_token_id}", summary="Read a map token")
def get_map_token(token: AuthorizedMapToken) -> TokenView:
    """Return the map token without its secret, which is not stored. For its creator and the project's owners."""
    return TokenView.model_validate(token)


@router.patch("/map-tokens/{map_token_id}", summary="Suspend or resume a map token")
def change_map_token(
    token: AuthorizedMapToken, body: TokenChange, authorizer: RequestAuthorizer, session: DatabaseSession
) -> TokenView:
    """Suspend or resume the map token. For the project's owners, and for its creator while they are an editor."""
    authorizer.authorize_record(ProjectRecord, str(token.project_id), "editor")
    set_suspension(session, token, is_suspended=body.is_suspended)
    return TokenView.model_validate(token)


@router.delete("/map-tokens/{map_token_id}", status_code=204, summary="Revoke a map token")
def revoke_map_token(token: AuthorizedMapToken, session: DatabaseSession) -> None:
    """Revoke the map token. For its creator and the project's owners."""
    revoke_credentials(session, CredentialRecord.id == token.id)


def _paginate_credentials(session: Session, page: Paginator, *conditions: ColumnElement[bool]) -> list[TokenView]:
    query = select(CredentialRecord).where(IS_UNEXPIRED, *conditions).order_by(CredentialRecord.created_at.desc())
    return [TokenView.model_validate(credential) for credential in page.paginate_query(session, query)]
