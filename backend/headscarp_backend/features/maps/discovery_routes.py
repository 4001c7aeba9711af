"""Routes that describe a map to other programs, as TileJSON, WMTS and STAC."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse

from headscarp.results import COG_MEDIA_TYPE
from headscarp_backend.features.accounts.dependencies import AuthorizedMap
from headscarp_backend.features.maps.colors import DIAGNOSTIC_RAMPS
from headscarp_backend.features.maps.files import get_map_file, list_raster_names
from headscarp_backend.features.maps.metadata import MapMetadata, TileJson, get_base_url, get_map_token
from headscarp_backend.features.maps.readiness import check_map_ready, get_class_areas
from headscarp_backend.features.maps.rendering import TileStyle
from headscarp_backend.features.maps.stac import FLOAT_BAND, StacItem, build_asset
from headscarp_backend.features.maps.wmts import XmlResponse, build_capabilities
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.storage.orm import Json, MapRecord, ProjectRecord

router = APIRouter(tags=["discovery"])


class GeoJsonFeatureResponse(JSONResponse):
    """A model serialised as one GeoJSON feature."""

    media_type = "application/geo+json"


def _build_metadata(map: AuthorizedMap, request: Request, session: DatabaseSession) -> MapMetadata:
    check_map_ready(map)
    project = session.get_one(ProjectRecord, map.project_id)
    title = f"{project.name}: landslide susceptibility ({map.provenance.description})"
    return MapMetadata(
        id=map.id,
        title=f"{title}, from synthetic data" if project.is_synthetic else title,
        created_at=map.created_at,
        grid=map.grid.to_grid(),
        styles=["classes", "index", *(name for name in list_raster_names(session, map) if name in DIAGNOSTIC_RAMPS)],
        base_url=get_base_url(request, f"/runs/{map.id}"),
        token=get_map_token(request, session),
    )


RequestedMetadata = Annotated[MapMetadata, Depends(_build_metadata)]


@router.get("/runs/{run_id}/tilejson.json")
def get_tilejson(
    map: AuthorizedMap,
    metadata: RequestedMetadata,
    session: DatabaseSession,
    style: Annotated[TileStyle, Query(description="What the tiles show.")] = "classes",
) -> TileJson:
    """Describe the map's tiles for MapLibre and OpenLayers. A map token in the request is copied into their URL."""
    if style not in metadata.styles:
        get_map_file(session, map, f"{style}.tif")
    return TileJson.from_metadata(metadata, style)


@router.get("/runs/{run_id}/wmts.xml", response_class=XmlResponse)
def get_wmts(metadata: RequestedMetadata) -> XmlResponse:
    """Describe the map as a WMTS service with one style per kind of tile. A map token is copied into its URLs."""
    return XmlResponse(build_capabilities(metadata))


@router.get("/runs/{run_id}/stac.json", response_class=GeoJsonFeatureResponse)
def get_stac_item(map: AuthorizedMap, metadata: RequestedMetadata, session: DatabaseSession) -> StacItem:
    """Describe the map's GeoTIFFs as a STAC item. A map token in the request is copied into its URLs."""
    files = {name: get_map_file(session, map, f"{name}.tif") for name in list_raster_names(session, map)}
    assets = {
        name: build_asset(metadata.build_url(file.name), file, COG_MEDIA_TYPE) | FLOAT_BAND
        for name, file in files.items()
    }
    return StacItem.from_metadata(metadata, assets, _build_stac_properties(map))


def _build_stac_properties(map: MapRecord) -> Json:
    properties: Json = {}
    if model := map.provenance.model:
        properties["headscarp:model"] = model.settings.model_dump(mode="json")
        properties["headscarp:validation"] = model.validation
    if map.metrics:
        properties["headscarp:auc"] = map.metrics.auc
    classes = [area.model_dump(include={"name", "lower", "upper"}) for area in get_class_areas(map)]
    return properties | {"headscarp:classes": classes}
