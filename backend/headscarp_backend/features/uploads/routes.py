"""The tus 1.0.0 protocol, with its creation, expiration and termination extensions.

The protocol's own specification describes these routes, so the OpenAPI document omits them.
"""

from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import suppress
from email.utils import formatdate
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from headscarp.errors import InputError
from headscarp.limits import MAX_UPLOAD_BYTES
from headscarp_backend.features.accounts.authorization import RequestAuthorizer
from headscarp_backend.features.uploads import service
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.security import add_response_headers, set_body_limit
from headscarp_backend.settings import API_ROOT
from headscarp_backend.storage.files import CHUNK_BYTES
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadRecord

_VERSION = "1.0.0"
_CONTENT_TYPE = "application/offset+octet-stream"


async def _check_protocol_version(request: Request) -> None:
    add_response_headers(request, {"Tus-Resumable": _VERSION, "Tus-Version": _VERSION, "Cache-Control": "no-store"})
    if request.method != "OPTIONS" and request.headers.get("tus-resumable") != _VERSION:
        raise HTTPException(412, f"Send the header Tus-Resumable: {_VERSION}.")


def _get_upload(upload_id: str, authorizer: RequestAuthorizer) -> ResumableUploadRecord:
    return service.get_upload(authorizer, upload_id)


router = APIRouter(include_in_schema=False, dependencies=[Depends(_check_protocol_version)])
OwnUpload = Annotated[ResumableUploadRecord, Depends(_get_upload)]


@router.options("/projects/{project_id}/uploads")
async def describe_upload_protocol() -> Response:
    """Name the protocol's extensions and the size limit."""
    headers = {"Tus-Extension": "creation,expiration,termination", "Tus-Max-Size": str(MAX_UPLOAD_BYTES)}
    return Response(status_code=204, headers=headers)


@router.post("/projects/{project_id}/uploads")
def create_upload(
    project_id: str,
    authorizer: RequestAuthorizer,
    upload_length: Annotated[int, Header(ge=0, lt=2**63)],
    upload_metadata: Annotated[str, Header(max_length=8192)] = "",
) -> Response:
    """Create an upload of `Upload-Length` bytes, whose `Upload-Metadata` has its `filename`."""
    project = service.authorize_uploader(authorizer, project_id)
    name = _parse_file_name(upload_metadata)
    upload = service.create_upload(
        authorizer.session, project.id, authorizer.caller.user_id, name, upload_length, upload_metadata
    )
    return Response(status_code=201, headers=_build_headers(upload) | {"Location": f"{API_ROOT}/uploads/{upload.id}"})


@router.head("/uploads/{upload_id}")
def get_upload_offset(upload: OwnUpload) -> Response:
    """Return the number of bytes that are stored, as `Upload-Offset`."""
    headers = {"Upload-Length": str(upload.size), "Upload-Metadata": upload.metadata_header}
    return Response(headers=_build_headers(upload) | headers)


@router.patch("/uploads/{upload_id}")
async def append_to_upload(
    upload: OwnUpload,
    upload_offset: Annotated[int, Header(ge=0)],
    request: Request,
    resources: AppResources,
    session: DatabaseSession,
) -> Response:
    """Append the body at `Upload-Offset`. What arrives is kept even if the connection drops."""
    if request.headers.get("content-type") != _CONTENT_TYPE:
        raise HTTPException(415, f"Send the header Content-Type: {_CONTENT_TYPE}.")
    if upload_offset != upload.received_size:
        raise service.create_offset_error(upload_offset)
    set_body_limit(request, upload.size - upload_offset)
    # A slow client must not hold a database connection.
    await run_in_threadpool(session.commit)
    async for chunk in _receive_chunks(request):
        upload = await run_in_threadpool(service.append_chunk, resources, upload.id, upload.received_size, chunk)
    return Response(status_code=204, headers=_build_headers(upload))


@router.delete("/uploads/{upload_id}", status_code=204)
def delete_upload(upload: OwnUpload, session: DatabaseSession) -> None:
    """Delete the upload."""
    session.delete(upload)


async def _receive_chunks(request: Request) -> AsyncIterator[bytes]:
    """Yield the body of `request` in chunks of `CHUNK_BYTES`, and then the rest, until it ends or is cut short."""
    buffer = bytearray()
    with suppress(ClientDisconnect):
        async for data in request.stream():
            buffer += data
            while len(buffer) >= CHUNK_BYTES:
                yield buffer.take_bytes(CHUNK_BYTES)
    if buffer:
        yield buffer.take_bytes()


def _parse_file_name(metadata_header: str) -> str:
    values = dict(pair.strip().partition(" ")[::2] for pair in metadata_header.split(","))
    with suppress(ValueError):
        if (name := b64decode(values.get("filename", ""), validate=True).decode()) and "\0" not in name:
            return name
    raise InputError("invalid_request", "Upload-Metadata needs the key `filename`, with a name in base64 of UTF-8.")


def _build_headers(upload: ResumableUploadRecord) -> dict[str, str]:
    expiry = formatdate(upload.expires_at.timestamp(), usegmt=True)
    return {"Upload-Offset": str(upload.received_size), "Upload-Expires": expiry}
