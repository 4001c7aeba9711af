"""The FastAPI dependencies through which routes obtain projects' records, users and keys, with their access checks.

For a project's records, `Authorized…` requires a viewer to read and an editor to write, `Readable…` requires a viewer
whatever the method, and `Owned…` requires an owner. Jobs, members and map tokens have their own rules, which their
functions state.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import ColumnElement, Select, and_, select, true
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp_backend.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from headscarp_backend.features.accounts.authorization import (
    Authorizer,
    RequestAuthorizer,
    create_not_found_error,
    create_scope_error,
    parse_uuid,
)
from headscarp_backend.features.accounts.callers import Caller
from headscarp_backend.features.accounts.queries import PUBLIC_PUBLICATION_QUERY, match_visible_project
from headscarp_backend.http.dependencies import MIDDLEWARE_SESSION_KEY
from headscarp_backend.http.idempotency import IDEMPOTENCY_HEADER, MAX_IDEMPOTENCY_KEY_LENGTH
from headscarp_backend.http.security import allow_cross_origin
from headscarp_backend.storage.orm import (
    CredentialRecord,
    EventRecord,
    JobRecord,
    LayerRecord,
    MapRecord,
    MemberRecord,
    ProjectRecord,
    PublicationRecord,
    ScenarioRecord,
    StudyOrScenario,
    StudyRecord,
    UserRecord,
)
from headscarp_backend.storage.orm.accounts import MemberRole


def select_visible_projects(caller: Caller) -> Select[ProjectRecord]:
    """Select the projects that `caller` may read."""
    return select(ProjectRecord).where(match_visible_project(caller))


def get_project_roles(session: Session, caller: Caller, projects: Sequence[ProjectRecord]) -> list[MemberRole]:
    """Return the effective role of `caller` in each of `projects`, all of which must be visible to it."""
    query = select(MemberRecord.project_id, MemberRecord.role).where(MemberRecord.user_id == caller.user_id)
    roles_by_project = dict(session.execute(query).all())
    return [caller.get_effective_role(roles_by_project.get(project.id)) for project in projects]


def match_visible_map_tokens(caller: Caller, role: MemberRole) -> ColumnElement[bool]:
    """Return the condition that `caller` may see a map token: any if `role` is owner, and otherwise only its own."""
    return and_(
        CredentialRecord.kind == "map", true() if role == "owner" else CredentialRecord.user_id == caller.user_id
    )


def _get_caller(authorizer: RequestAuthorizer) -> Caller:
    return authorizer.caller


CurrentCaller = Annotated[Caller, Depends(_get_caller)]


async def get_current_user(caller: CurrentCaller) -> UserRecord:
    """Return the user of `caller`."""
    return caller.user


def _authorize_project(project_id: str, authorizer: RequestAuthorizer) -> ProjectRecord:
    return authorizer.authorize_record(ProjectRecord, project_id)


def _authorize_layer(layer_id: str, authorizer: RequestAuthorizer) -> LayerRecord:
    return authorizer.authorize_record(LayerRecord, layer_id)


def _authorize_study(study_id: str, authorizer: RequestAuthorizer) -> StudyOrScenario:
    with suppress(NotFoundError):
        return authorizer.authorize_record(StudyRecord, study_id)
    return authorizer.authorize_record(ScenarioRecord, study_id)


def _authorize_map(run_id: str, authorizer: RequestAuthorizer) -> MapRecord:
    return authorizer.authorize_record(MapRecord, run_id)


def _authorize_publication(publication_id: str, authorizer: RequestAuthorizer) -> PublicationRecord:
    return authorizer.authorize_record(PublicationRecord, publication_id)


def _authorize_job(job_id: str, authorizer: RequestAuthorizer) -> JobRecord:
    """Return the job `job_id`. Cancelling it requires an editor, or the user who requested it."""
    job, role = authorizer.get_record_and_role(JobRecord, job_id)
    if not authorizer.is_read_only:
        authorizer.require_role("editor" if job.user_id == authorizer.caller.user_id else role, "editor")
        authorizer.begin_audit_event(job)
    return job


def _get_readable_study(study_id: str, authorizer: RequestAuthorizer) -> StudyOrScenario:
    with suppress(NotFoundError):
        return authorizer.get_record_and_role(StudyRecord, study_id)[0]
    return authorizer.get_record_and_role(ScenarioRecord, study_id)[0]


def _get_readable_map(run_id: str, authorizer: RequestAuthorizer) -> MapRecord:
    return authorizer.get_record_and_role(MapRecord, run_id)[0]


def _get_readable_publication(publication_id: str, authorizer: RequestAuthorizer) -> PublicationRecord:
    return authorizer.get_record_and_role(PublicationRecord, publication_id)[0]


def _get_public_or_readable_publication(publication_id: str, authorizer: RequestAuthorizer) -> PublicationRecord:
    if publication := authorizer.session.scalar(PUBLIC_PUBLICATION_QUERY, {"id": parse_uuid(publication_id)}):
        allow_cross_origin(authorizer.request)
    return publication or authorizer.get_record_and_role(PublicationRecord, publication_id)[0]


def _get_publication_role(publication_id: str, authorizer: RequestAuthorizer) -> MemberRole | None:
    with suppress(UnauthenticatedError, NotFoundError):
        return authorizer.get_record_and_role(PublicationRecord, publication_id)[1]
    return None


def _authorize_owned_project(project_id: str, authorizer: RequestAuthorizer) -> ProjectRecord:
    return authorizer.authorize_record(ProjectRecord, project_id, "owner")


def _authorize_owned_layer(layer_id: str, authorizer: RequestAuthorizer) -> LayerRecord:
    return authorizer.authorize_record(LayerRecord, layer_id, "owner")


def _authorize_owned_publication(publication_id: str, authorizer: RequestAuthorizer) -> PublicationRecord:
    return authorizer.authorize_record(PublicationRecord, publication_id, "owner")


def _authorize_member(member_id: str, authorizer: RequestAuthorizer) -> MemberRecord:
    """Return the member `member_id`. Changing it requires an owner."""
    return authorizer.authorize_record(MemberRecord, member_id, "viewer" if authorizer.is_read_only else "owner")


def _authorize_map_token(map_token_id: str, authorizer: RequestAuthorizer) -> CredentialRecord:
    """Return the map token `map_token_id` to an owner, or to its creator whatever their current role."""
    token, role = authorizer.get_record_and_role(CredentialRecord, map_token_id)
    if token.kind != "map":
        raise create_not_found_error(CredentialRecord)
    if token.user_id != authorizer.caller.user_id:
        authorizer.require_role(role, "owner")
    elif not authorizer.is_read_only:
        authorizer.require_scope("editor")
    authorizer.begin_audit_event(token)
    return token


def _authorize_project_creation(authorizer: RequestAuthorizer) -> Caller:
    authorizer.require_scope("editor")
    if authorizer.caller.project_id:
        raise create_scope_error("no limit to one project")
    authorizer.begin_audit_event()
    return authorizer.caller


CurrentUser = Annotated[UserRecord, Depends(get_current_user)]
AuthorizedProject = Annotated[ProjectRecord, Depends(_authorize_project)]
AuthorizedLayer = Annotated[LayerRecord, Depends(_authorize_layer)]
AuthorizedStudy = Annotated[StudyOrScenario, Depends(_authorize_study)]
AuthorizedMap = Annotated[MapRecord, Depends(_authorize_map)]
AuthorizedPublication = Annotated[PublicationRecord, Depends(_authorize_publication)]
AuthorizedJob = Annotated[JobRecord, Depends(_authorize_job)]
AuthorizedMember = Annotated[MemberRecord, Depends(_authorize_member)]
AuthorizedMapToken = Annotated[CredentialRecord, Depends(_authorize_map_token)]
ReadableStudy = Annotated[StudyOrScenario, Depends(_get_readable_study)]
ReadableMap = Annotated[MapRecord, Depends(_get_readable_map)]
ReadablePublication = Annotated[PublicationRecord, Depends(_get_readable_publication)]
PublicOrReadablePublication = Annotated[PublicationRecord, Depends(_get_public_or_readable_publication)]
PublicationRole = Annotated[MemberRole | None, Depends(_get_publication_role)]
OwnedProject = Annotated[ProjectRecord, Depends(_authorize_owned_project)]
OwnedLayer = Annotated[LayerRecord, Depends(_authorize_owned_layer)]
OwnedPublication = Annotated[PublicationRecord, Depends(_authorize_owned_publication)]
ProjectCreator = Annotated[Caller, Depends(_authorize_project_creation)]


def match_visible_to_account(caller: Caller, table: type[CredentialRecord | EventRecord]) -> ColumnElement[bool]:
    """Return the condition that a row of `table` belongs to `caller`. Every row matches for an administrator."""
    return true() if caller.is_administrator else table.user_id == caller.user_id


def _require_full_access(authorizer: Authorizer) -> Caller:
    if not authorizer.caller.has_full_access:
        raise create_scope_error("the scope full and no limit to one project")
    return authorizer.caller


def _require_non_expiring_credential(authorizer: Authorizer) -> None:
    """Reject a key that expires, since a password, link or administrator that it created would outlive it."""
    query = select(CredentialRecord.expires_at).where(CredentialRecord.id == authorizer.caller.key_id)
    if authorizer.session.scalar(query):
        raise create_scope_error("no expiry, as from `headscarp key create`")


def _authorize_full_access_caller(authorizer: RequestAuthorizer) -> Caller:
    caller = _require_full_access(authorizer)
    authorizer.begin_audit_event()
    return caller


def _authorize_non_expiring_caller(authorizer: RequestAuthorizer) -> Caller:
    caller = _require_full_access(authorizer)
    _require_non_expiring_credential(authorizer)
    authorizer.begin_audit_event(caller.user)
    return caller


def _authorize_key(key_id: str, authorizer: RequestAuthorizer) -> CredentialRecord:
    caller = _require_full_access(authorizer)
    query = select(CredentialRecord).where(
        CredentialRecord.id == parse_uuid(key_id),
        CredentialRecord.kind == "key",
        match_visible_to_account(caller, CredentialRecord),
    )
    if not (key := authorizer.session.scalar(query)):
        raise create_not_found_error(CredentialRecord)
    authorizer.begin_audit_event(key)
    return key


def _require_administrator(authorizer: Authorizer) -> None:
    if not _require_full_access(authorizer).is_administrator:
        raise ForbiddenError("not_administrator", "Only an administrator may do this. Ask one.")
    if not authorizer.is_read_only:
        _require_non_expiring_credential(authorizer)


def _authorize_administrator(authorizer: RequestAuthorizer) -> Caller:
    _require_administrator(authorizer)
    authorizer.begin_audit_event()
    return authorizer.caller


def _authorize_managed_user(user_id: str, authorizer: RequestAuthorizer) -> UserRecord:
    _require_administrator(authorizer)
    if not (user := authorizer.session.scalar(select(UserRecord).where(UserRecord.id == parse_uuid(user_id)))):
        raise create_not_found_error(UserRecord)
    authorizer.begin_audit_event(user)
    return user


AuthorizedKey = Annotated[CredentialRecord, Depends(_authorize_key)]
FullAccessCaller = Annotated[Caller, Depends(_authorize_full_access_caller)]
NonExpiringCaller = Annotated[Caller, Depends(_authorize_non_expiring_caller)]
AdministratorCaller = Annotated[Caller, Depends(_authorize_administrator)]
ManagedUser = Annotated[UserRecord, Depends(_authorize_managed_user)]


async def check_idempotency_key(request: Request, user: CurrentUser) -> None:
    """Validate the idempotency key of `request`, and bind it to `user`. Every private route depends on this.

    A repeated request raises here, so that the route does not run. The middleware then sends the stored response.
    """
    if attempt := request.scope.get(IDEMPOTENCY_HEADER):
        if not 0 < len(attempt.key) <= MAX_IDEMPOTENCY_KEY_LENGTH:
            raise InputError(
                "invalid_request",
                f"{IDEMPOTENCY_HEADER} needs 1 to {MAX_IDEMPOTENCY_KEY_LENGTH} characters. Use a new UUID.",
            )
        attempt.user_id = user.id
        if await run_in_threadpool(attempt.find_stored_response, request.scope[MIDDLEWARE_SESSION_KEY]):
            raise InputError("repeated", "The earlier answer to this request has just expired. Send it again.")
