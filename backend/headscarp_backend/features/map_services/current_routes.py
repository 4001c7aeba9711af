"""The addresses that always lead to a project's current version."""

import uuid
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request
from fastapi.responses import RedirectResponse

from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.accounts.authorization import RequestAuthorizer, parse_uuid
from headscarp_backend.features.map_services.metadata import build_publication_metadata, format_service_title
from headscarp_backend.features.maps.metadata import get_base_url
from headscarp_backend.features.maps.wmts import XmlResponse, build_capabilities
from headscarp_backend.features.publications.service import get_current_publication
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.security import allow_cross_origin
from headscarp_backend.storage.orm import ProjectRecord, PublicationRecord

_CURRENT_PATH = "/projects/{project_id}/publications/current"
_REDIRECT_OPTIONS: dict[str, Any] = {"response_class": RedirectResponse, "status_code": 307}

router = APIRouter(prefix=_CURRENT_PATH)


def get_current_url(request: Request, project_id: uuid.UUID) -> str:
    """Return the absolute URL of the current version of `project_id`, at the address of `request`."""
    return get_base_url(request, _CURRENT_PATH.format(project_id=project_id))


def _get_readable_current_publication(project_id: str, authorizer: RequestAuthorizer) -> PublicationRecord:
    """Return the current version of `project_id` if it is public, or if the caller may read the project.

    An older public version is never substituted for a private one, because the caller would take it to be current.
    """
    parsed_id = parse_uuid(project_id)
    publication = get_current_publication(authorizer.session, parsed_id) if parsed_id else None
    if publication and publication.is_public:
        allow_cross_origin(authorizer.request)
    else:
        authorizer.get_record_and_role(ProjectRecord, project_id)
    if not publication:
        raise NotFoundError("no_publication", "This project has no published map, or every version was withdrawn.")
    return publication


CurrentPublication = Annotated[PublicationRecord, Depends(_get_readable_current_publication)]


@router.get("", **_REDIRECT_OPTIONS)
def redirect_to_current_publication(publication: CurrentPublication, request: Request) -> str:
    """Redirect to the project's latest version that is not withdrawn. It needs no login if that version is public."""
    return get_base_url(request, f"/publications/{publication.id}")


@router.get("/wmts.xml", response_class=XmlResponse)
def get_current_wmts(publication: CurrentPublication, request: Request, session: DatabaseSession) -> XmlResponse:
    """Describe the current version as a WMTS service whose layer and URLs are the same for every version."""
    # A GIS saves the layer's identifier and caches the capabilities, so neither may name one version.
    metadata = replace(
        build_publication_metadata(publication, request, session),
        id=publication.project_id,
        title=format_service_title(publication, "current version"),
        base_url=get_current_url(request, publication.project_id),
    )
    return XmlResponse(build_capabilities(metadata))


@router.head("/{resource:path}", include_in_schema=False, **_REDIRECT_OPTIONS)
@router.get("/{resource:path}", **_REDIRECT_OPTIONS)
def redirect_to_current_resource(publication: CurrentPublication, resource: str, request: Request) -> str:
    """Redirect to `resource` of the current version, such as `tilejson.json`, `features` or `files/zoning.tif`."""
    url = get_base_url(request, f"/publications/{publication.id}/{quote(resource)}")
    return f"{url}?{request.url.query}" if request.url.query else url
