"""Management of users and of project members. Every project keeps at least one owner."""

import uuid

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.credentials import (
    DEFAULT_ADMINISTRATOR_NAME,
    ensure_default_administrator,
    revoke_credentials,
    suspend_credentials,
)
from headscarp_backend.storage.orm import CredentialRecord, MemberRecord, ProjectRecord, UserRecord
from headscarp_backend.storage.orm.accounts import MemberRole
from headscarp_backend.storage.projects import lock_project


def find_user(session: Session, name: str) -> UserRecord | None:
    """Return the user whose name equals `name` case-insensitively, or None."""
    return session.scalar(select(UserRecord).where(func.lower(UserRecord.name) == func.lower(name)))


def get_user_by_name(session: Session, name: str) -> UserRecord:
    """Return the user called `name`, or raise `InputError`."""
    if not (user := find_user(session, name)):
        raise InputError("no_such_user", f"No user is named “{name}”. Check the name, or have an administrator add it.")
    return user


def create_user(session: Session, name: str, *, is_administrator: bool = False) -> UserRecord:
    """Create a user called `name` with no password, or raise `ConflictError` if the name is in use."""
    ensure_default_administrator(session)
    if existing_user := find_user(session, name):
        raise ConflictError("name_taken", f"There is a user named “{existing_user.name}” already. Choose another name.")
    user = UserRecord(name=name, is_administrator=is_administrator)
    session.add(user)
    session.flush()
    return user


def update_user(
    session: Session, user: UserRecord, *, is_administrator: bool | None = None, is_disabled: bool | None = None
) -> None:
    """Set `is_administrator` and `is_disabled` on `user`. None leaves a flag unchanged.

    Disabling revokes logins and sign-in links permanently. API keys and map tokens work again once the user is enabled.
    """
    if is_disabled or is_administrator is False:
        _check_not_default_administrator(user)
    if is_administrator is not None:
        user.is_administrator = is_administrator
    if is_disabled is not None:
        user.is_disabled = is_disabled
    session.flush()
    if is_administrator is False:
        _suspend_unauthorized_map_tokens(session, user)
    if is_disabled:
        revoke_credentials(session, CredentialRecord.user_id == user.id, CredentialRecord.kind.in_(["login", "link"]))


def delete_user(session: Session, user: UserRecord) -> None:
    """Delete `user` with their memberships and credentials. The data that they created stays in its projects."""
    _check_not_default_administrator(user)
    # Locking the projects in a fixed order avoids a deadlock with another deletion.
    query = select(MemberRecord).where(MemberRecord.user_id == user.id).order_by(MemberRecord.project_id)
    for member in session.scalars(query).all():
        remove_member(session, member)
    session.execute(delete(UserRecord).where(UserRecord.id == user.id))


def _check_not_default_administrator(user: UserRecord) -> None:
    if user.name == DEFAULT_ADMINISTRATOR_NAME:
        raise ConflictError(
            "first_user",
            f"“{DEFAULT_ADMINISTRATOR_NAME}” is how the server's commands sign in, so it stays an administrator. "
            "To shut people out of it, reset its password.",
        )


def find_member(session: Session, project_id: uuid.UUID, user: UserRecord) -> MemberRecord | None:
    """Return the membership of `user` in the project `project_id`, or None."""
    return session.scalar(
        select(MemberRecord).where(MemberRecord.project_id == project_id, MemberRecord.user_id == user.id)
    )


def add_member(session: Session, project_id: uuid.UUID, user: UserRecord, role: MemberRole) -> MemberRecord:
    """Give `user` the `role` in the project `project_id`, or raise `ConflictError` if they are a member."""
    lock_project(session, project_id)
    if find_member(session, project_id, user):
        raise ConflictError("already_member", f"“{user.name}” is a member already. Change their role instead.")
    member = MemberRecord(project_id=project_id, user=user, role=role)
    session.add(member)
    session.flush()
    return member


def set_member_role(session: Session, member: MemberRecord, role: MemberRole) -> None:
    """Change the role of `member` to `role`, or raise `ConflictError` if no owner would remain."""
    lock_project(session, member.project_id)
    member.role = role
    _update_project_owner(session, member.project_id, member.user.name)
    _suspend_unauthorized_map_tokens(session, member.user, CredentialRecord.project_id == member.project_id)


def _suspend_unauthorized_map_tokens(session: Session, user: UserRecord, *conditions: ColumnElement[bool]) -> None:
    """Suspend those of the map tokens of `user` that meet `conditions` and that `user` could no longer create."""
    if not user.is_administrator:
        may_create = exists().where(
            MemberRecord.project_id == CredentialRecord.project_id,
            MemberRecord.user_id == user.id,
            MemberRecord.role != "viewer",
        )
        is_own_token = (CredentialRecord.user_id == user.id) & (CredentialRecord.kind == "map")
        suspend_credentials(session, is_own_token, ~may_create, *conditions)


def remove_member(session: Session, member: MemberRecord) -> None:
    """Remove `member` from their project, or raise `ConflictError` if no owner would remain.

    Their map tokens and project-limited keys are revoked, so that adding the user again does not reactivate them.
    """
    project_id = member.project_id
    user_id = member.user_id
    name = member.user.name
    lock_project(session, project_id)
    session.delete(member)
    _update_project_owner(session, project_id, name)
    revoke_credentials(session, CredentialRecord.user_id == user_id, CredentialRecord.project_id == project_id)


def _update_project_owner(session: Session, project_id: uuid.UUID, member_name: str) -> None:
    """Set the project's `owner_id` to its earliest owner, or raise `ConflictError` if it has none."""
    owner_query = select(MemberRecord.user_id).where(
        MemberRecord.project_id == project_id, MemberRecord.role == "owner"
    )
    if not (owner_id := session.scalar(owner_query.order_by(MemberRecord.created_at).limit(1))):
        raise ConflictError(
            "last_owner",
            f"“{member_name}” is the only owner of “{session.get_one(ProjectRecord, project_id).name}”. "
            "Make someone else an owner of it first, or delete it.",
        )
    session.execute(update(ProjectRecord).where(ProjectRecord.id == project_id).values(owner_id=owner_id))
