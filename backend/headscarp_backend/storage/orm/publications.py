"""The publications table."""

import uuid
from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from headscarp_backend.storage.orm.json_columns import json_column
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp_backend.storage.schemas.publications import PublicationSnapshot


class PublicationRecord(ProjectScopedRecord):
    """A frozen, numbered version of a map. It keeps its row after withdrawal, so that its number is never reused."""

    __tablename__ = "publications"
    __table_args__ = (UniqueConstraint("project_id", "number", name="publications_number_key"),)

    number: Mapped[int]
    map_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("maps.id"), index=True)
    """The map that was published. None after withdrawal."""
    snapshot = json_column(lambda: PublicationSnapshot, "edition")
    is_public: Mapped[bool] = mapped_column(default=False)
    withdrawn_at: Mapped[datetime | None]
