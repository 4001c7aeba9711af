"""Authenticate a request and check its role. The dependencies in `dependencies.py` are built from these checks.

A request that changes data gets an audit event, which is stored in the same transaction as the change.
"""

import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session, SessionTransaction

from headscarp_backend.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from headscarp_backend.features.accounts.audit_log import AuditRecorder, AuditSubject
from headscarp_backend.features.accounts.callers import ROLES_BY_RANK, Caller, get_cookie
from headscarp_backend.features.accounts.credentials import find_valid_credential
from headscarp_backend.features.accounts.queries import select_visible_record
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.security import accepts_map_token, allow_cross_origin
from headscarp_backend.storage.orm import (
    CredentialRecord,
    MapRecord,
    ProjectRecord,
    ProjectScopedRecord,
    ScenarioRecord,
)
from headscarp_backend.storage.orm.accounts import CredentialKind, MemberRole

type _ProtectedRecord = ProjectScopedRecord | ProjectRecord | CredentialRecord

_PUBLIC_NAMES: dict[type, str] = {CredentialRecord: "key or token", MapRecord: "run", ScenarioRecord: "study"}
_BEARER_SCHEME = HTTPBearer(auto_error=False, description="An API key. `headscarp key create` prints one.")

BearerCredentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER_SCHEME)]


class _Grant(NamedTuple):
    """A successful role check, and the transaction in which it was made."""

    transaction: SessionTransaction | None
    project_id: uuid.UUID
    minimum_role: MemberRole


@dataclass
class Authorizer:
    """The access checks of one request.

    They cost one query for the credential, and one for the requested record together with the caller's role.
    """

    request: Request
    session: Session
    bearer_token: str | None
    audit_recorder: AuditRecorder
    _caller: Caller | None = None
    _grant: _Grant | None = None

    @property
    def is_read_only(self) -> bool:
        """Whether the request's method is GET or HEAD."""
        return self.request.method in ("GET", "HEAD")

    @property
    def caller(self) -> Caller:
        """The authenticated caller. The first access raises `UnauthenticatedError` without a valid credential."""
        if not self._caller:
            self._caller = self._authenticate_caller()
            if not self.is_read_only:
                self.audit_recorder.track_added_records(self._caller)
        return self._caller

    def _authenticate_caller(self) -> Caller:
        kind, token = select_request_token(self.request, self.bearer_token)
        if not (credential := find_valid_credential(self.session, token, kind)):
            raise create_unauthenticated_error(self.request, self.bearer_token)
        # A page from another origin can make a browser send its cookie, but not a custom header.
        if credential.kind == "login" and not self.is_read_only and "x-requested-with" not in self.request.headers:
            raise ForbiddenError(
                "cross_site_request", "With a login, a request that changes things needs X-Requested-With."
            )
        return Caller.from_credential(credential)

    def get_record_and_role[Record: _ProtectedRecord](
        self, table: type[Record], record_id: str
    ) -> tuple[Record, MemberRole]:
        """Return the record `record_id` of `table`, and the caller's effective role in its project.

        An inaccessible record raises the same `NotFoundError` as a missing one, so that ids reveal nothing.
        """
        query = select_visible_record(self.caller, table)
        if not (row := self.session.execute(query, {"id": parse_uuid(record_id)}).first()):
            raise create_not_found_error(table)
        record, member_role = row
        return record, self.caller.get_effective_role(member_role)

    def authorize_record[Record: _ProtectedRecord](
        self, table: type[Record], record_id: str, minimum_role: MemberRole | None = None
    ) -> Record:
        """Return the record `record_id` of `table` if the caller has `minimum_role`, and begin the audit event.

        `minimum_role` defaults to viewer for a read-only request, and to editor for any other.
        """
        record, role = self.get_record_and_role(table, record_id)
        minimum_role = minimum_role or ("viewer" if self.is_read_only else "editor")
        self.require_role(role, minimum_role)
        self.begin_audit_event(record)
        self._grant = _Grant(self.session.get_transaction(), getattr(record, "project_id", record.id), minimum_role)
        return record

    def require_scope(self, minimum_role: MemberRole) -> None:
        """Raise `ForbiddenError` unless the scope of the caller's credential permits acting as `minimum_role`."""
        if ROLES_BY_RANK.index(self.caller.get_effective_role("owner")) < ROLES_BY_RANK.index(minimum_role):
            raise create_scope_error("the scope " + ("full" if minimum_role == "owner" else "write"))

    def require_role(self, role: MemberRole, minimum_role: MemberRole) -> None:
        """Raise `ForbiddenError` unless both `role` and the credential's scope are at least `minimum_role`."""
        self.require_scope(minimum_role)
        if ROLES_BY_RANK.index(role) < ROLES_BY_RANK.index(minimum_role):
            raise ForbiddenError(
                "role_too_low", f"This needs the role {minimum_role} in the project, and yours is {role}. Ask an owner."
            )

    def begin_audit_event(self, subject: AuditSubject | None = None) -> None:
        """Begin an audit event of the route's name and `subject`, unless the request is read-only."""
        if not self.is_read_only:
            self.audit_recorder.begin_event(
                self.caller, self.request.scope["route"].name, subject, self.request.method == "DELETE"
            )

    def finalize_request(self) -> None:
        """Save the audit event, after checking access again if the request has committed since its first check."""
        # An upload holds no transaction while its body arrives, and its sender may have lost access by the end.
        if (grant := self._grant) and grant.transaction is not self.session.get_transaction():
            self.session.flush()
            self.session.expire_all()
            self._caller = self._authenticate_caller()
            _, role = self.get_record_and_role(ProjectRecord, str(grant.project_id))
            self.require_role(role, grant.minimum_role)
        self.audit_recorder.save_event()


def select_request_token(request: Request, bearer_token: str | None) -> tuple[CredentialKind, str]:
    """Return the kind and the token of the credential that authenticates `request`. The token may be empty."""
    if bearer_token:
        return "key", bearer_token
    if (token := request.query_params.get("token")) and accepts_map_token(request.method, request.scope["route"].path):
        allow_cross_origin(request)
        return "map", token
    return "login", get_cookie(request, "login")


def create_unauthenticated_error(request: Request, bearer_token: str | None) -> UnauthenticatedError:
    """Return the error for `request`, whose credential is missing or is not in force."""
    map_token = request.query_params.get("token")
    detail = "Send a valid key as `Authorization: Bearer KEY`, or sign in. `headscarp key create` makes a key."
    if bearer_token or map_token:
        detail += " After a password reset or a restore, keys and map tokens are suspended until resumed."
    if map_token:
        detail = f"A map token opens only its project's maps, until it expires or is revoked. {detail}"
    return UnauthenticatedError("not_signed_in", detail)


def parse_uuid(text: str) -> uuid.UUID | None:
    """Return `text` as a UUID, or None if it is malformed."""
    with suppress(ValueError):
        return uuid.UUID(text)
    return None


def create_not_found_error(table: type) -> NotFoundError:
    """Return the error for a missing or inaccessible record of `table`, which it names as the REST API does."""
    name = _PUBLIC_NAMES.get(table) or table.__name__.removesuffix("Record").lower()
    return NotFoundError("not_found", f"You have no {name} with this id. It may have been deleted.")


def create_scope_error(requirement: str) -> ForbiddenError:
    """Return the error for a key that lacks `requirement`, such as "the scope write"."""
    return ForbiddenError(
        "scope_too_narrow", f"The key is not allowed this. Use one with {requirement}, or your password."
    )


async def _provide_authorizer(
    request: Request, session: DatabaseSession, bearer: BearerCredentials
) -> AsyncIterator[Authorizer]:
    authorizer = Authorizer(request, session, bearer.credentials if bearer else None, AuditRecorder(session))
    yield authorizer
    if authorizer.audit_recorder.event:
        await run_in_threadpool(authorizer.finalize_request)


RequestAuthorizer = Annotated[Authorizer, Depends(_provide_authorizer, scope="function")]
