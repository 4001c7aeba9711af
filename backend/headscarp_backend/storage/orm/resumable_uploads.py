"""Files that are arriving by the tus protocol, and have not yet been made into layers."""

import uuid
from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from headscarp_backend.storage.orm.base import BaseRecord, cascading_foreign_key
from headscarp_backend.storage.orm.projects import ProjectScopedRecord


class ResumableUploadRecord(ProjectScopedRecord):
    """One file of `size` bytes, of which the first `received_size` are stored. Only its user can see it."""

    __tablename__ = "resumable_uploads"

    user_id: Mapped[uuid.UUID] = cascading_foreign_key("users")
    name: Mapped[str]
    metadata_header: Mapped[str]
    """The `Upload-Metadata` header of the request that created it."""
    size: Mapped[int] = mapped_column(BigInteger)
    received_size: Mapped[int] = mapped_column(BigInteger, default=0)
    expires_at: Mapped[datetime]


class ResumableUploadChunkRecord(BaseRecord):
    """The bytes of an upload from the offset `start`."""

    __tablename__ = "resumable_upload_chunks"

    upload_id: Mapped[uuid.UUID] = cascading_foreign_key("resumable_uploads", primary_key=True)
    start: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    data: Mapped[bytes]
