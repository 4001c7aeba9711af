"""Responses for stored files, with range and conditional requests, and for GeoJSON."""

from collections.abc import Iterable, Mapping
from datetime import UTC
from email.utils import format_datetime
from typing import Any

from fastapi.responses import FileResponse
from sqlalchemy.orm import Session
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import NotModifiedResponse
from starlette.types import Message, Receive, Scope, Send

from headscarp.arrays import Geometries
from headscarp.reports.geojson import encode_geojson_features
from headscarp_backend.http.response_headers import is_not_modified
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import FileRecord


def build_file_route_options(*media_types: str) -> dict[str, Any]:
    """Return the decorator arguments that document a route which serves a file of one of `media_types`."""
    partial_content = {"description": "The part that `Range` asks for."}
    responses = {200: {"content": {media_type: {} for media_type in media_types}}, 206: partial_content}
    return {"response_class": FileResponse, "responses": responses}


def create_file_response(session: Session, resources: Resources, file: FileRecord, media_type: str) -> FileResponse:
    """Create a response that serves `file` as `media_type`, copying it to the host's cache if necessary."""
    # The cached copy's modification time records its last use, so the database's timestamp is sent instead.
    last_modified = format_datetime(file.created_at.astimezone(UTC), usegmt=True)
    return _StoredFileResponse(
        get_cached_path(session, resources.cache, file),
        media_type=media_type,
        filename=file.name,
        headers={"ETag": f'"{file.sha256}"', "Last-Modified": last_modified},
    )


class _StoredFileResponse(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD") and is_not_modified(scope, self.headers):
            return await NotModifiedResponse(self.headers)(scope, receive, send)

        async def send_or_raise(message: Message) -> None:
            # Starlette rejects an invalid range in plain text. Raising converts that to a problem document.
            if message.get("status", 200) >= 400:
                content_range = Headers(raw=message["headers"]).get("content-range")
                detail = "The Range header names no part of this file. Give bytes=FIRST-LAST, within its size."
                raise HTTPException(
                    message["status"], detail, {"Content-Range": content_range} if content_range else None
                )
            await send(message)

        return await super().__call__(scope, receive, send_or_raise)


class GeoJsonResponse(Response):
    """A response whose body is already encoded as GeoJSON."""

    media_type = "application/geo+json"


def create_geojson_response(geometries: Geometries, properties: Iterable[Mapping[str, object]]) -> GeoJsonResponse:
    """Create a FeatureCollection that pairs each of `geometries` with the corresponding item of `properties`."""
    encoded_features = encode_geojson_features(geometries, properties)
    return GeoJsonResponse(b'{"type":"FeatureCollection","features":[%s]}' % encoded_features)
