"""A publication's zones as OGC API Features (Part 1: Core, with GeoJSON). The one collection is `zones`."""

import math
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request
from pydantic_core import to_json
from sqlalchemy.orm import Session

from headscarp.grids.crs import Bounds
from headscarp.zoning.filenames import ZONES_FILE
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.accounts.dependencies import PublicOrReadablePublication
from headscarp_backend.features.accounts.request_limits import limit_publication_requests
from headscarp_backend.features.map_services.metadata import PublicationMetadata
from headscarp_backend.features.map_services.zone_file import ZoneFile
from headscarp_backend.features.maps.metadata import get_base_url
from headscarp_backend.features.maps.stac import compute_footprint
from headscarp_backend.features.publications.files import get_publication_files
from headscarp_backend.features.publications.service import get_snapshot
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.responses import GeoJsonResponse
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import Json, PublicationRecord

_COLLECTION_PATH = "features/collections/zones"
_CONFORMANCE_URI = "http://www.opengis.net/spec/ogcapi-features-1/1.0/conf"
_CRS84_URI = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
_FEATURE_SCHEMA = {
    "type": "object",
    "required": ["type", "geometry", "properties"],
    "properties": {"type": {"const": "Feature"}},
}
_JSON_TYPE = "application/json"
_MAX_PAGE_SIZE = 1000
# `f` names the format, and `datetime` matches every zone, because zones have no time.
_ITEM_PARAMETERS = {"bbox", "datetime", "f", "limit", "offset", "token"}
_ITEMS_LIMIT = limit_publication_requests(slot_count=2)


def _require_zoning(publication: PublicOrReadablePublication) -> None:
    if not get_snapshot(publication).zoning:
        raise ConflictError("no_zoning", f"Version {publication.number} has no zones. Use its WMTS or classes.gpkg.")


router = APIRouter(prefix="/publications/{publication_id}/features", dependencies=[Depends(_require_zoning)])


@router.get("")
def get_features_landing_page(metadata: PublicationMetadata, request: Request) -> Json:
    """Describe the OGC API Features service of the publication's zones. Give this URL to a GIS."""
    links = [
        _build_link("self", metadata.build_url("features")),
        _build_link("service-desc", get_base_url(request, "/openapi.json"), "application/vnd.oai.openapi+json"),
        _build_link("conformance", metadata.build_url("features/conformance")),
        _build_link("data", metadata.build_url("features/collections")),
    ]
    return {"title": metadata.title, "description": metadata.description, "links": links}


@router.get("/conformance")
def get_features_conformance() -> Json:
    """List the conformance classes of OGC API Features that the service implements."""
    return {"conformsTo": [f"{_CONFORMANCE_URI}/{name}" for name in ("core", "geojson")]}


@router.get("/collections")
def list_feature_collections(metadata: PublicationMetadata) -> Json:
    """List the service's collections, of which `zones` is the only one."""
    links = [_build_link("self", metadata.build_url("features/collections"))]
    return {"collections": [get_zone_collection(metadata)], "links": links}


@router.get("/collections/zones")
def get_zone_collection(metadata: PublicationMetadata) -> Json:
    """Describe the collection of the publication's zones."""
    return {
        "id": "zones",
        "title": metadata.title,
        "description": metadata.description,
        "itemType": "feature",
        "crs": [_CRS84_URI],
        "extent": {"spatial": {"bbox": [compute_footprint(metadata.bounds)[0]], "crs": _CRS84_URI}},
        "links": [
            _build_link("self", metadata.build_url(_COLLECTION_PATH)),
            _build_link("items", metadata.build_url(f"{_COLLECTION_PATH}/items"), GeoJsonResponse.media_type),
        ],
    }


@router.get("/collections/zones/items", response_class=GeoJsonResponse, dependencies=[_ITEMS_LIMIT])
def list_zones(
    publication: PublicOrReadablePublication,
    metadata: PublicationMetadata,
    request: Request,
    resources: AppResources,
    session: DatabaseSession,
    bbox: Annotated[str | None, Query(description="west,south,east,north, in degrees.")] = None,
    limit: Annotated[int, Query(ge=1, description=f"A page has at most {_MAX_PAGE_SIZE} zones.")] = 100,
    start_index: Annotated[int, Query(alias="offset", ge=0, le=2**31)] = 0,
) -> GeoJsonResponse:
    """Return a page of the zones that intersect `bbox`, in longitude and latitude, with their levels and actions."""
    if unknown_names := sorted(request.query_params.keys() - _ITEM_PARAMETERS):
        raise HTTPException(400, f"{unknown_names[0]} is not a parameter of this request. Filter with bbox.")
    zone_file = _open_zone_file(session, resources, publication)
    row_ids = zone_file.find_rows(_parse_bbox(bbox) if bbox else None)
    page_size = min(limit, _MAX_PAGE_SIZE)
    features = zone_file.read_features(row_ids[start_index : start_index + page_size])

    def build_page_link(relation: str, offset: int) -> Json:
        query = {"limit": str(page_size), "offset": str(offset)} | ({"bbox": bbox} if bbox else {})
        url = metadata.build_url(f"{_COLLECTION_PATH}/items", **query)
        return _build_link(relation, url, GeoJsonResponse.media_type)

    links = [build_page_link("self", start_index)]
    if start_index + page_size < len(row_ids):
        links.append(build_page_link("next", start_index + page_size))
    page = {"features": features, "numberMatched": len(row_ids), "numberReturned": len(features), "links": links}
    return GeoJsonResponse(to_json({"type": "FeatureCollection", **page}))


@router.get(
    "/collections/zones/items/{zone_number}",
    response_class=GeoJsonResponse,
    responses={200: {"content": {GeoJsonResponse.media_type: {"schema": _FEATURE_SCHEMA}}}},
    dependencies=[_ITEMS_LIMIT],
)
def get_zone(
    publication: PublicOrReadablePublication,
    zone_number: Annotated[int, Path(ge=0, le=2**31)],
    metadata: PublicationMetadata,
    resources: AppResources,
    session: DatabaseSession,
) -> GeoJsonResponse:
    """Return the zone `zone_number` as one GeoJSON feature."""
    zone_file = _open_zone_file(session, resources, publication)
    features = zone_file.read_features(zone_file.find_rows(zone_number=zone_number))
    if not features:
        raise NotFoundError("no_such_zone", f"Version {publication.number} has no zone {zone_number}.")
    links = [
        _build_link("self", metadata.build_url(f"{_COLLECTION_PATH}/items/{zone_number}"), GeoJsonResponse.media_type),
        _build_link("collection", metadata.build_url(_COLLECTION_PATH)),
    ]
    return GeoJsonResponse(to_json(features[0] | {"links": links}))


def _open_zone_file(session: Session, resources: Resources, publication: PublicationRecord) -> ZoneFile:
    file = get_publication_files(session, publication)[ZONES_FILE]
    return ZoneFile(get_cached_path(session, resources.cache, file), publication.snapshot, publication.number)


def _build_link(relation: str, url: str, media_type: str = _JSON_TYPE) -> Json:
    return {"rel": relation, "href": url, "type": media_type}


def _parse_bbox(text: str) -> Bounds:
    """Parse the parameter `bbox`, which has four numbers, or six if it includes heights."""
    with suppress(ValueError):
        numbers = list(map(float, text.split(",")))
        west, south, east, north = numbers[:2] + numbers[3:5] if len(numbers) == 6 else numbers
        if south <= north and all(map(math.isfinite, numbers)):
            return west, south, east, north
    raise HTTPException(400, f"bbox must be west,south,east,north in degrees, got “{text[:100]}”.")
