"""Store resumable uploads chunk by chunk in the database, so that any API process can continue any of them."""

import io
import uuid
from datetime import UTC, datetime, timedelta
from typing import IO, Any

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.limits import MAX_FILES, MAX_UPLOAD_BYTES, check_limit
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.accounts.authorization import Authorizer, parse_uuid
from headscarp_backend.resources import Resources
from headscarp_backend.storage.database import open_binary_cursor
from headscarp_backend.storage.orm import ProjectRecord
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadRecord
from headscarp_backend.storage.projects import lock_project

_RETENTION = timedelta(days=3)
_MAX_PENDING_BYTES = 3 * MAX_UPLOAD_BYTES
_MAX_PENDING_FILES = 3 * MAX_FILES
_CHUNK_SQL = """
SELECT start, data FROM resumable_upload_chunks WHERE upload_id = %s AND start <= %s ORDER BY start DESC LIMIT 1
"""


def authorize_uploader(authorizer: Authorizer, project_id: str) -> ProjectRecord:
    """Return the project `project_id` if the caller may upload to it. A partial upload is not an audit event."""
    project, role = authorizer.get_record_and_role(ProjectRecord, project_id)
    authorizer.require_role(role, "editor")
    return project


def get_upload(authorizer: Authorizer, upload_id: str) -> ResumableUploadRecord:
    """Return the caller's unexpired upload `upload_id`, provided that they may still upload to its project."""
    table = ResumableUploadRecord
    query = select(table).where(
        table.id == parse_uuid(upload_id), table.user_id == authorizer.caller.user_id, table.expires_at > func.now()
    )
    if not (upload := authorizer.session.scalar(query)):
        raise NotFoundError("not_found", "You have no upload with this id. It may have expired, or been used.")
    authorize_uploader(authorizer, str(upload.project_id))
    return upload


def create_upload(
    session: Session, project_id: uuid.UUID, user_id: uuid.UUID, name: str, size: int, metadata_header: str
) -> ResumableUploadRecord:
    """Add an empty upload of the file `name`, which will have `size` bytes."""
    check_limit(size, MAX_UPLOAD_BYTES, "bytes in the file", "Split it into tiles.")
    lock_project(session, project_id)
    table = ResumableUploadRecord
    pending = select(func.count(), func.coalesce(func.sum(table.size), 0)).where(table.user_id == user_id)
    file_count, byte_count = session.execute(pending).one()
    remedy = "Use or delete some. They expire 3 days after their last byte."
    check_limit(file_count + 1, _MAX_PENDING_FILES, "unused uploads of yours", remedy)
    check_limit(int(byte_count) + size, _MAX_PENDING_BYTES, "bytes in unused uploads of yours", remedy)
    upload = table(
        project_id=project_id,
        user_id=user_id,
        name=name,
        size=size,
        metadata_header=metadata_header,
        expires_at=datetime.now(UTC) + _RETENTION,
    )
    session.add(upload)
    session.flush()
    return upload


def append_chunk(resources: Resources, upload_id: uuid.UUID, start: int, data: bytes) -> ResumableUploadRecord:
    """Store `data` at the offset `start` in a transaction of its own, and return the upload's new state.

    Raises `ConflictError` unless `start` is the number of bytes received so far.
    """
    table = ResumableUploadRecord
    advancing = update(table).where(table.id == upload_id, table.received_size == start).returning(table)
    values = {"received_size": start + len(data), "expires_at": datetime.now(UTC) + _RETENTION}
    with resources.begin_transaction() as session:
        if not (upload := session.scalar(advancing.values(values))):
            raise create_offset_error(start)
        statement = "INSERT INTO resumable_upload_chunks (upload_id, start, data) VALUES (%s, %s, %b)"
        open_binary_cursor(session).execute(statement, (upload_id, start, data))
    return upload


def create_offset_error(offset: int) -> ConflictError:
    """Create the error for a request that would continue an upload at the wrong `offset`."""
    return ConflictError(
        "wrong_offset", f"The upload does not continue at byte {offset}. Ask for its offset with HEAD."
    )


def open_upload(resources: Resources, upload: ResumableUploadRecord) -> IO[bytes]:
    """Open the complete `upload` for reading. It holds one chunk in memory, and no connection between reads."""
    if upload.received_size < upload.size:
        raise InputError(
            "upload_incomplete",
            f"“{upload.name}” has {upload.received_size:,} of its {upload.size:,} bytes. Resume it.",
        )
    return io.BufferedReader(_UploadReader(resources, upload.id, upload.size))


class _UploadReader(io.RawIOBase):
    def __init__(self, resources: Resources, upload_id: uuid.UUID, size: int) -> None:
        self._resources = resources
        self._upload_id = upload_id
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._position == self._size:
            return 0
        with self._resources.begin_transaction(autocommit=True) as session:
            row = open_binary_cursor(session).execute(_CHUNK_SQL, (self._upload_id, self._position)).fetchone()
        if not row:
            raise NotFoundError("not_found", "An upload was deleted, or used by another request, while it was read.")
        data = memoryview(row[1])[self._position - row[0] :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
