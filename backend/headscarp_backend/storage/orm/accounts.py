"""Users, credentials, project members, audit events and the stored responses of idempotent requests."""

import uuid
from datetime import datetime
from typing import Literal

from sqlalchemy import Index, Text, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from headscarp_backend.storage.orm.base import BaseRecord, CreationTimestamp, UuidPrimaryKey, cascading_foreign_key
from headscarp_backend.storage.orm.projects import ProjectScopedRecord

MemberRole = Literal["viewer", "editor", "owner"]
KeyScope = Literal["read", "write", "full"]
CredentialKind = Literal["key", "map", "link", "login", "browser"]


class UserRecord(BaseRecord):
    """A user account. Its name is unique, ignoring case."""

    __tablename__ = "users"
    __table_args__ = (Index("users_name_index", text("lower(name)"), unique=True),)

    id: Mapped[UuidPrimaryKey]
    name: Mapped[str] = mapped_column(unique=True)
    is_administrator: Mapped[bool]
    is_disabled: Mapped[bool] = mapped_column(default=False, server_default=text("false"))
    password_hash: Mapped[str | None]
    oidc_identity: Mapped[str | None] = mapped_column(unique=True)
    """The issuer and the subject, separated by a space, with which the user signs in through OpenID Connect."""
    created_at: Mapped[CreationTimestamp]


class CredentialRecord(BaseRecord):
    """An API key, a map token, a sign-in link, a login, or the token of a browser in which its user has signed in.

    Only the token's hash is stored.
    """

    __tablename__ = "credentials"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[uuid.UUID] = mapped_column(unique=True, default=uuid.uuid4, server_default=text("gen_random_uuid()"))
    user_id: Mapped[uuid.UUID] = cascading_foreign_key("users")
    kind: Mapped[CredentialKind] = mapped_column(Text)
    name: Mapped[str | None]
    scope: Mapped[KeyScope] = mapped_column(Text, default="full", server_default="full")
    project_id: Mapped[uuid.UUID | None] = cascading_foreign_key("projects")
    """If set, the only project that the credential gives access to."""
    parent_id: Mapped[uuid.UUID | None] = cascading_foreign_key("credentials")
    """The key that created this credential. Deleting that key deletes this credential."""
    is_suspended: Mapped[bool] = mapped_column(default=False, server_default=text("false"))
    """A suspended key or map token is kept, but authenticates nobody until it is resumed."""
    is_suspended_by_restore: Mapped[bool] = mapped_column(default=False, server_default=text("false"))
    """Whether the restore of a backup is the only cause of its suspension."""
    expires_at: Mapped[datetime | None]
    created_at: Mapped[CreationTimestamp]

    user: Mapped[UserRecord] = relationship()


class MemberRecord(ProjectScopedRecord):
    """The role of one user in one project."""

    __tablename__ = "members"
    __table_args__ = (UniqueConstraint("project_id", "user_id", name="members_user_key"),)

    user_id: Mapped[uuid.UUID] = cascading_foreign_key("users")
    role: Mapped[MemberRole] = mapped_column(Text)

    user: Mapped[UserRecord] = relationship(lazy="joined", innerjoin=True)


class PasswordAttemptRecord(BaseRecord):
    """A recent password attempt that failed or is still being verified."""

    __tablename__ = "password_attempts"

    id: Mapped[UuidPrimaryKey]
    account: Mapped[str] = mapped_column(index=True)
    source: Mapped[str]
    created_at: Mapped[CreationTimestamp] = mapped_column(index=True)


class EventRecord(BaseRecord):
    """An audit event. It has copies of names and no foreign keys, so that it outlives the records that it describes."""

    __tablename__ = "events"

    id: Mapped[UuidPrimaryKey]
    user_id: Mapped[uuid.UUID | None] = mapped_column(index=True)
    user_name: Mapped[str | None]
    key_name: Mapped[str | None]
    action: Mapped[str]
    subject_id: Mapped[uuid.UUID | None]
    subject: Mapped[str | None]
    project_id: Mapped[uuid.UUID | None] = mapped_column(index=True)
    project_name: Mapped[str | None]
    job_id: Mapped[uuid.UUID | None]
    created_at: Mapped[CreationTimestamp] = mapped_column(index=True)


class IdempotentRequestRecord(BaseRecord):
    """The response to a request with an `Idempotency-Key`, stored in the same transaction as the request's changes."""

    __tablename__ = "answered_requests"

    user_id: Mapped[uuid.UUID] = cascading_foreign_key("users", primary_key=True)
    key_hash: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str | None]
    status: Mapped[int]
    body: Mapped[bytes | None]
    """Null, like `fingerprint`, if the response contained a secret."""
    created_at: Mapped[CreationTimestamp] = mapped_column(index=True)
