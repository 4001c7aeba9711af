"""Projects, the base class of their records, and one-time setup steps."""

import uuid
from typing import Any

from sqlalchemy import ForeignKey, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from headscarp_backend.storage.orm.base import BaseRecord, CreationTimestamp, UuidPrimaryKey, cascading_foreign_key


class ProjectRecord(BaseRecord):
    """One study area. Deleting it deletes every record that belongs to it."""

    __tablename__ = "projects"

    id: Mapped[UuidPrimaryKey]
    owner_id: Mapped[uuid.UUID] = mapped_column(ForeignKey("users.id"), index=True)
    """The owner who has been a member longest. Access is determined by `members`, and not by this column."""
    name: Mapped[str]
    is_synthetic: Mapped[bool] = mapped_column(default=False)
    last_study_number: Mapped[int] = mapped_column(server_default=text("0"))
    """The number of the latest study or scenario. It never falls, so a deleted study's number is not used again."""
    created_at: Mapped[CreationTimestamp]

    layers: Mapped[list[Any]] = relationship("LayerRecord", viewonly=True, lazy="raise")
    """Readable only if the query that loaded the project has also loaded these."""


class ProjectScopedRecord(BaseRecord):
    """A record that belongs to a project, and has that project's access rules."""

    __abstract__ = True

    id: Mapped[UuidPrimaryKey] = mapped_column(sort_order=-2)
    project_id: Mapped[uuid.UUID] = cascading_foreign_key("projects", sort_order=-1)
    created_at: Mapped[CreationTimestamp]


class MilestoneRecord(BaseRecord):
    """A completed setup step that must run only once for each database."""

    __tablename__ = "milestones"

    name: Mapped[str] = mapped_column(primary_key=True)
