"""Receive a multipart upload. Its body is streamed to scratch files, and only after the request is authorised."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import IO, Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile

from headscarp.errors import InputError
from headscarp.limits import MAX_FILES, MAX_UPLOAD_BYTES
from headscarp.readers.options import LIST_OPTIONS
from headscarp_backend.features.accounts.authorization import RequestAuthorizer
from headscarp_backend.features.accounts.dependencies import AuthorizedProject
from headscarp_backend.features.layers.schemas import UploadFields
from headscarp_backend.features.uploads.forms import UPLOADS_FIELD, consume_named_uploads
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.security import set_body_limit

_FORM_OVERHEAD_BYTES = 2**20
_MAX_FILE_NAME_LENGTH = 500


@dataclass(frozen=True)
class LayerUpload:
    """The files of an upload, by name, and its validated form fields."""

    files: dict[str, IO[bytes]]
    fields: UploadFields


@asynccontextmanager
async def receive_form(request: Request, session: DatabaseSession, max_bytes: int) -> AsyncIterator[FormData]:
    """Commit `session`, and yield the form of `request`. A body larger than `max_bytes` is rejected."""
    # A slow client must not hold a database connection.
    await run_in_threadpool(session.commit)
    set_body_limit(request, max_bytes)
    async with request.form(max_files=MAX_FILES) as form:
        yield form


async def _receive_layer_upload(
    request: Request, _: AuthorizedProject, session: DatabaseSession, authorizer: RequestAuthorizer
) -> AsyncIterator[LayerUpload]:
    async with receive_form(request, session, MAX_UPLOAD_BYTES + _FORM_OVERHEAD_BYTES) as sent_form:
        form = await run_in_threadpool(consume_named_uploads, authorizer, sent_form, MAX_UPLOAD_BYTES)
        yield LayerUpload(fields=parse_form_fields(form, UploadFields), files=get_form_files(form))


ReceivedLayerUpload = Annotated[LayerUpload, Depends(_receive_layer_upload, scope="function")]


def build_upload_body_schema(
    form_model: type[BaseModel] = UploadFields, *, requires_files: bool = True
) -> dict[str, Any]:
    """Return the OpenAPI request body of a form with files and the fields of `form_model`.

    FastAPI would read a declared body before it checks the credential, so upload routes declare none.
    """
    schema = form_model.model_json_schema()
    schema["properties"]["files"] = {"type": "array", "items": {"type": "string", "format": "binary"}}
    if requires_files:
        description = "The URLs or ids of finished tus uploads, which stand in for `files`."
        schema["properties"][UPLOADS_FIELD] = {"type": "array", "items": {"type": "string"}, "description": description}
    schema["examples"] = [{"role": "dem", "files": ["dem.tif"]} if requires_files else {"files": ["parcels.gpkg"]}]
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def parse_form_fields[FormModel: BaseModel](form: FormData, form_model: type[FormModel]) -> FormModel:
    """Validate the non-file fields of `form` as `form_model`. An empty field counts as omitted."""
    values: dict[str, Any] = {name: value for name, value in form.items() if name != "files" and value != ""}
    for name in values.keys() & LIST_OPTIONS:
        if name in ("filter_values", "class_order") or len(form.getlist(name)) > 1:
            values[name] = form.getlist(name)
    try:
        return form_model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def get_form_files(form: FormData) -> dict[str, IO[bytes]]:
    """Return the `files` parts of `form` by file name. The names are labels, and must never be used as paths."""
    parts = [part for part in form.getlist("files") if isinstance(part, UploadFile) and part.filename]
    if not parts:
        raise InputError("no_files", "The upload holds no file. Send each one as a multipart part named `files`.")
    files: dict[str, IO[bytes]] = {_sanitize_file_name(part.filename or ""): part.file for part in parts}
    if len({name.lower() for name in files}) < len(parts):
        raise InputError("repeated_file", "Two of the upload's files have the same name. Upload them separately.")
    return files


def _sanitize_file_name(name: str) -> str:
    """Remove control characters from `name` and normalise its separators. Truncation keeps the extension."""
    return re.sub(r"[\x00-\x1f]", "", name).replace("\\", "/")[-_MAX_FILE_NAME_LENGTH:]
