"""Let a multipart form name finished uploads in its `uploads` fields, in place of sending their files."""

from typing import BinaryIO, cast

from sqlalchemy import delete
from starlette.datastructures import FormData, UploadFile

from headscarp.errors import InputError
from headscarp.limits import MAX_FILES, check_limit
from headscarp_backend.features.accounts.authorization import Authorizer
from headscarp_backend.features.uploads.service import get_upload, open_upload
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadRecord

UPLOADS_FIELD = "uploads"


def consume_named_uploads(authorizer: Authorizer, form: FormData, max_bytes: int) -> FormData:
    """Return `form` with a `files` part in place of each upload that it names. They may total `max_bytes`.

    The uploads are deleted in the request's transaction, so they remain if the request fails. Until it commits, they
    can be read through other connections.
    """
    references = [value for value in form.getlist(UPLOADS_FIELD) if value != ""]
    check_limit(len(references), MAX_FILES, "uploads in the request", "Send fewer at once.")
    # A reference is an upload's id or its URL.
    uploads = [get_upload(authorizer, str(reference).rpartition("/")[2]) for reference in references]
    check_limit(sum(upload.size for upload in uploads), max_bytes, "bytes in the uploads", "Send fewer at once.")
    resources = authorizer.request.app.state.resources
    parts = [UploadFile(cast(BinaryIO, open_upload(resources, upload)), filename=upload.name) for upload in uploads]
    table = ResumableUploadRecord
    deleting = delete(table).where(table.id.in_([upload.id for upload in uploads])).returning(table.id)
    if uploads and len(authorizer.session.scalars(deleting).all()) < len(uploads):
        raise InputError("repeated_file", "An upload is named twice, or another request has just used it.")
    other_items = [(name, value) for name, value in form.multi_items() if name != UPLOADS_FIELD]
    return FormData([*other_items, *(("files", part) for part in parts)])
