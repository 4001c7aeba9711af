"""The implementation of the account commands.

No permissions are checked, because anyone who can run these commands has direct access to the database.
"""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.accounts import service
from headscarp_backend.features.accounts.audit_log import AuditRecorder, AuditSubject
from headscarp_backend.features.accounts.credentials import (
    build_sign_in_link,
    ensure_default_administrator,
    issue_credential,
    issue_token,
    resume_credentials,
    revoke_credentials,
)
from headscarp_backend.features.accounts.passwords import set_password
from headscarp_backend.features.accounts.queries import IS_UNEXPIRED
from headscarp_backend.settings import Settings
from headscarp_backend.storage.orm import CredentialRecord, EventRecord, MemberRecord, ProjectRecord, UserRecord
from headscarp_backend.storage.orm.accounts import KeyScope, MemberRole
from headscarp_backend.supervisor.data_directory import open_temporary_session


class AccountAdmin:
    """Runs account commands in one database session, and collects their output in `output_lines`."""

    def __init__(self, session: Session, address: str, audit_recorder: AuditRecorder) -> None:
        self._session = session
        self._address = address
        self._audit_recorder = audit_recorder
        self.output_lines: list[str] = []

    def create_key(
        self, user_name: str, name: str, scope: KeyScope, project_id: uuid.UUID | None, days: int | None
    ) -> None:
        """Create an API key called `name` for `user_name`, and output its token.

        `scope`, `project_id` and `days` limit its permissions, its project and its lifetime.
        """
        user = self._get_enabled_user(user_name)
        if project_id:
            self._get_project(project_id)
        self._begin_audit_event("create_key")
        _, token = issue_credential(self._session, user, "key", days, name=name, scope=scope, project_id=project_id)
        self.output_lines.append(token)

    def list_keys(self) -> None:
        """Output a table of all unexpired API keys and map tokens."""
        columns = (
            CredentialRecord.id,
            CredentialRecord.kind,
            UserRecord.name,
            CredentialRecord.name,
            CredentialRecord.scope,
            CredentialRecord.project_id,
            CredentialRecord.expires_at,
            CredentialRecord.is_suspended,
        )
        query = select(*columns).join(UserRecord).where(CredentialRecord.kind.in_(["key", "map"]), IS_UNEXPIRED)
        rows = self._session.execute(query.order_by(CredentialRecord.created_at))
        self._append_table("id kind user name scope project expires suspended", rows)

    def revoke_key(self, key_id: uuid.UUID) -> None:
        """Revoke the API key or map token `key_id`."""
        key = self._get_key(key_id)
        self._begin_audit_event("revoke_map_token" if key.kind == "map" else "revoke_key", key, deletes=True)
        revoke_credentials(self._session, CredentialRecord.id == key_id)

    def resume_keys(self, key_ids: list[uuid.UUID]) -> None:
        """Resume the API keys and map tokens `key_ids`."""
        keys = [self._get_key(key_id) for key_id in key_ids]
        self._begin_audit_event("change_key", keys[0] if len(keys) == 1 else None)
        resume_credentials(self._session, CredentialRecord.id.in_(key_ids))

    def resume_restored_keys(self) -> None:
        """Resume the API keys and map tokens that were suspended only because a backup was restored."""
        self._begin_audit_event("change_key")
        resume_credentials(self._session, CredentialRecord.is_suspended_by_restore.is_(True))

    def create_sign_in_link(self, name: str) -> None:
        """Output a new sign-in link for the user `name`."""
        user = self._get_enabled_user(name)
        self._begin_audit_event("create_link", user)
        self.output_lines.append(build_sign_in_link(self._address, issue_token(self._session, user, "link")))

    def add_user(self, name: str, is_administrator: bool) -> None:
        """Create the user `name`, and output their sign-in link."""
        self._begin_audit_event("create_user")
        user = service.create_user(self._session, name, is_administrator=is_administrator)
        self.create_sign_in_link(user.name)

    def list_users(self) -> None:
        """Output a table of all users, in order of name."""
        columns = (
            UserRecord.name,
            UserRecord.is_administrator,
            UserRecord.is_disabled,
            UserRecord.password_hash.is_not(None),
            UserRecord.id,
        )
        rows = self._session.execute(select(*columns).order_by(func.lower(UserRecord.name)))
        self._append_table("name administrator disabled password id", rows)

    def set_password(self, name: str, password: str | None, revoke_keys: bool | None) -> None:
        """Set the password of the user `name`, or if that is None remove it and output a sign-in link."""
        user = self._get_user(name)
        self._begin_audit_event("change_password" if password else "reset_password", user)
        set_password(self._session, user, password, revoke_keys=revoke_keys)
        if password is None and user.is_disabled:
            self.output_lines.append(
                f"“{user.name}” is disabled. Once enabled, they need a link from `headscarp link`."
            )
        elif password is None:
            self.create_sign_in_link(name)

    def update_user(self, name: str, **changes: bool) -> None:
        """Apply `changes`, which are `is_administrator` or `is_disabled`, to the user `name`."""
        user = self._get_user(name)
        self._begin_audit_event("change_user", user)
        service.update_user(self._session, user, **changes)

    def delete_user(self, name: str) -> None:
        """Delete the user `name` with their memberships and credentials."""
        user = self._get_user(name)
        self._begin_audit_event("delete_user", user, deletes=True)
        service.delete_user(self._session, user)

    def list_members(self) -> None:
        """Output a table of the members of every project."""
        query = (
            select(ProjectRecord.id, ProjectRecord.name, UserRecord.name, MemberRecord.role)
            .select_from(MemberRecord)
            .join(ProjectRecord)
            .join(UserRecord, UserRecord.id == MemberRecord.user_id)
            .order_by(ProjectRecord.created_at, MemberRecord.created_at)
        )
        self._append_table("id project user role", self._session.execute(query))

    def set_member(self, project_id: uuid.UUID, name: str, role: MemberRole | None) -> None:
        """Give the user `name` the `role` in the project `project_id`, or remove them if `role` is None."""
        project = self._get_project(project_id)
        user = self._get_user(name)
        member = service.find_member(self._session, project.id, user)
        if member and role:
            self._begin_audit_event("change_member", member)
            service.set_member_role(self._session, member, role)
        elif role:
            self._begin_audit_event("add_member")
            service.add_member(self._session, project.id, user, role)
        elif member:
            self._begin_audit_event("remove_member", member, deletes=True)
            service.remove_member(self._session, member)
        else:
            raise NotFoundError("not_found", f"“{user.name}” is not a member. `headscarp member list` shows who is.")

    def list_events(self, project_id: uuid.UUID | None, user_name: str | None, limit: int) -> None:
        """Output the newest `limit` audit events, optionally filtered by `project_id` and `user_name`."""
        query = select(
            EventRecord.created_at,
            EventRecord.user_name,
            EventRecord.action,
            EventRecord.subject,
            EventRecord.project_name,
            EventRecord.project_id,
        )
        if project_id:
            query = query.where(EventRecord.project_id == project_id)
        if user_name:
            query = query.where(func.lower(EventRecord.user_name) == func.lower(user_name))
        rows = self._session.execute(query.order_by(EventRecord.created_at.desc()).limit(limit))
        self._append_table("time user action subject project id", rows)

    def _begin_audit_event(self, action: str, subject: AuditSubject | None = None, *, deletes: bool = False) -> None:
        self._audit_recorder.begin_event(None, action, subject, deletes)

    def _get_key(self, key_id: uuid.UUID) -> CredentialRecord:
        if not (key := self._session.scalar(select(CredentialRecord).where(CredentialRecord.id == key_id))):
            raise NotFoundError("not_found", "No key or map token has this id. `headscarp key list` shows them all.")
        return key

    def _get_user(self, name: str) -> UserRecord:
        return service.get_user_by_name(self._session, name)

    def _get_enabled_user(self, name: str) -> UserRecord:
        if (user := self._get_user(name)).is_disabled:
            raise ConflictError("user_disabled", f"“{user.name}” is disabled. `headscarp user enable` changes that.")
        return user

    def _get_project(self, project_id: uuid.UUID) -> ProjectRecord:
        if not (project := self._session.get(ProjectRecord, project_id)):
            raise NotFoundError("not_found", "No project has this id. `headscarp member list` shows them all.")
        return project

    def _append_table(self, headings: str, rows: Iterable[Iterable[object]]) -> None:
        self.output_lines += ["\t".join(map(_format_cell, row)) for row in (headings.split(), *rows)]


@contextmanager
def open_account_admin(settings: Settings) -> Iterator[AccountAdmin]:
    """Yield an `AccountAdmin` for the database in `settings`.

    On exit, the audit event is saved and the transaction is committed. The output is printed only after the commit.
    """
    address_path = settings.data_dir / "address"
    address = settings.public_url or (address_path.read_text() if address_path.exists() else "http://127.0.0.1:8000")
    with open_temporary_session(settings) as session:
        ensure_default_administrator(session)
        audit_recorder = AuditRecorder(session)
        audit_recorder.track_added_records(None)
        admin = AccountAdmin(session, address, audit_recorder)
        yield admin
        audit_recorder.save_event()
    for line in admin.output_lines:
        print(line)


def _format_cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    # A name can come from an uploaded file, so control characters must not reach the terminal.
    text = "-" if value is None else str(value)
    return "".join(character if character.isprintable() else " " for character in text)
