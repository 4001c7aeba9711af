"""Uploads, and files that are stored in the database as chunks."""

import uuid

from sqlalchemy import BigInteger, Identity
from sqlalchemy.orm import Mapped, mapped_column

from headscarp_backend.storage.orm.base import BaseRecord, cascading_foreign_key
from headscarp_backend.storage.orm.projects import ProjectScopedRecord


class UploadRecord(ProjectScopedRecord):
    """The files of one upload request. They are kept so that their layers can be imported again."""

    __tablename__ = "uploads"

    sequence: Mapped[int] = mapped_column(BigInteger, Identity())


class FileRecord(ProjectScopedRecord):
    """A file of an upload, a map, a publication or a job."""

    __tablename__ = "files"

    upload_id: Mapped[uuid.UUID | None] = cascading_foreign_key("uploads")
    map_id: Mapped[uuid.UUID | None] = cascading_foreign_key("maps")
    publication_id: Mapped[uuid.UUID | None] = cascading_foreign_key("publications")
    job_id: Mapped[uuid.UUID | None] = cascading_foreign_key("jobs")
    name: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    sha256: Mapped[str]


class FileChunkRecord(BaseRecord):
    """One chunk of a file's bytes. `number` is its index, from 0."""

    __tablename__ = "file_pieces"

    file_id: Mapped[uuid.UUID] = cascading_foreign_key("files", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
