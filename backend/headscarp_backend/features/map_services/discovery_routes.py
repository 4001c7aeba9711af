"""The routes of a publication's TileJSON, WMTS and STAC documents, and of the legend and feature info of its tiles."""

import math
from html import escape
from pathlib import Path
from typing import Annotated, Literal

import shapely
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from shapely.geometry import mapping

from headscarp.maps.styles import LegendItem
from headscarp.results import SUSCEPTIBILITY_FILE
from headscarp_backend.features.accounts.dependencies import PublicOrReadablePublication
from headscarp_backend.features.exports.typesetting import compile_template
from headscarp_backend.features.map_services.current_routes import get_current_url
from headscarp_backend.features.map_services.metadata import PublicationMetadata
from headscarp_backend.features.maps.discovery_routes import GeoJsonFeatureResponse
from headscarp_backend.features.maps.metadata import MapMetadata, TileJson
from headscarp_backend.features.maps.stac import FLOAT_BAND, Link, StacItem, build_asset
from headscarp_backend.features.maps.wmts import TILE_PIXELS, XmlResponse, build_capabilities
from headscarp_backend.features.publications.files import get_media_type, get_publication_files
from headscarp_backend.features.publications.schemas import REACH_COLOR
from headscarp_backend.features.publications.service import get_snapshot
from headscarp_backend.features.publications.tile_routes import PublicationStyle
from headscarp_backend.features.sites.service import assess_published_site
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.storage.orm import FileRecord, Json
from headscarp_backend.storage.schemas.publications import PublicationSnapshot

router = APIRouter(prefix="/publications/{publication_id}")

RequestedStyle = Annotated[PublicationStyle, Query(description="What the tiles show.")]
PixelIndex = Annotated[int, Query(ge=0, lt=TILE_PIXELS)]


@router.get("/tilejson.json")
def get_publication_tilejson(metadata: PublicationMetadata, style: RequestedStyle = "zoning") -> TileJson:
    """Describe the publication's tiles for web maps. A map token in the request is copied into their URL."""
    return TileJson.from_metadata(metadata, style)


@router.get("/wmts.xml", response_class=XmlResponse)
def get_publication_wmts(metadata: PublicationMetadata) -> XmlResponse:
    """Describe the publication as a WMTS service, with legends and feature info. A map token is copied into it."""
    return XmlResponse(build_capabilities(metadata))


@router.get("/stac.json", response_class=GeoJsonFeatureResponse)
def get_publication_stac_item(
    publication: PublicOrReadablePublication, metadata: PublicationMetadata, request: Request, session: DatabaseSession
) -> StacItem:
    """Describe the publication's files as a STAC item. A map token in the request is copied into its URLs."""
    snapshot = publication.snapshot
    files = get_publication_files(session, publication)
    assets = {_get_asset_key(name): _build_file_asset(metadata, files[name]) for name in snapshot.files}
    properties = {
        "headscarp:version": publication.number,
        "headscarp:auc": snapshot.auc,
        "headscarp:validation": snapshot.validation,
        "headscarp:classes": [{"code": code, "name": item.name} for code, item in enumerate(snapshot.legend, 1)],
    }
    latest_url = metadata.append_token(f"{get_current_url(request, publication.project_id)}/stac.json")
    links = [Link(rel="latest-version", href=latest_url, type="application/geo+json")]
    if snapshot.zoning:
        level_fields = {"code", "name", "action", "is_restricted", "colour"}
        properties["headscarp:levels"] = [level.model_dump(include=level_fields) for level in snapshot.zoning.levels]
        links.append(Link(rel="service", href=metadata.build_url("features"), type="application/json"))
    return StacItem.from_metadata(metadata, assets, properties, links)


@router.get("/legend.png", response_class=PngResponse)
def get_publication_legend(
    publication: PublicOrReadablePublication, resources: AppResources, style: RequestedStyle = "zoning"
) -> PngResponse:
    """Return the legend of the tiles in `style`, as an image."""
    entries = [
        {"text": item.name, "color": item.colour} for item in _list_legend_items(get_snapshot(publication), style)
    ]
    document = {"title": "Legend", "entries": entries}

    def write_legend(path: Path) -> None:
        path.write_bytes(compile_template("legend.typ", document, output_format="png", allow_install=False))

    cache = resources.cache.scope_to_project(publication.project_id)
    return PngResponse(cache.get_or_build(f"legend {publication.id} {style}", write_legend).read_bytes())


@router.get("/tiles/{z}/{x}/{y}/info", responses={200: {"content": {HTMLResponse.media_type: {}}}})
def get_publication_feature_info(
    publication: PublicOrReadablePublication,
    tile_request: RequestedTile,
    resources: AppResources,
    session: DatabaseSession,
    i: PixelIndex = TILE_PIXELS // 2,
    j: PixelIndex = TILE_PIXELS // 2,
    info_format: Annotated[Literal["json", "html"], Query(alias="format")] = "json",
) -> Response:
    """Return the level and action at the column `i` and row `j` of a tile, as GeoJSON or as an HTML table."""
    z, x, y = tile_request.tile
    x_fraction, y_fraction = ((index + (pixel + 0.5) / TILE_PIXELS) / 2**z for index, pixel in ((x, i), (y, j)))
    point = shapely.Point(360 * x_fraction - 180, math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y_fraction)))))
    assessment = assess_published_site(session, resources.cache, publication, point)
    properties: Json = {"action": assessment.action}
    if zoning := assessment.zoning:
        zone_number = next(iter(zoning.zones), None)
        properties = {"level": zoning.level.name, **properties, "zone": zone_number, "explanation": zoning.cause.text}
    properties |= {"class": assessment.class_name, "map_version": publication.number}
    if info_format == "html":
        texts = ((name.replace("_", " "), escape(str(value))) for name, value in properties.items() if value)
        rows = "".join(f'<tr><th align="left">{name}</th><td>{text}</td></tr>' for name, text in texts)
        return HTMLResponse(f'<!doctype html><meta charset="utf-8"><table>{rows}</table>')
    feature = {"type": "Feature", "geometry": mapping(point), "properties": properties}
    return JSONResponse({"type": "FeatureCollection", "features": [feature]})


def _list_legend_items(snapshot: PublicationSnapshot, style: PublicationStyle) -> list[LegendItem]:
    if style == "reach":
        return [LegendItem("stripes: a landslide could reach this ground", REACH_COLOR)]
    if style == "zoning" and snapshot.zoning:
        return snapshot.map_legend[::-1]
    *classes, not_assessed = snapshot.legend
    return [*classes[::-1], not_assessed]


def _get_asset_key(file_name: str) -> str:
    """Return the stem of `file_name` for a GeoTIFF, as in a run's item, and otherwise its stem and its suffix."""
    return file_name.removesuffix(".tif").replace(".", "_")


def _build_file_asset(metadata: MapMetadata, file: FileRecord) -> Json:
    asset = build_asset(metadata.build_url(f"files/{file.name}"), file, get_media_type(file))
    if file.name == SUSCEPTIBILITY_FILE:
        return asset | FLOAT_BAND
    return asset if Path(file.name).suffix in (".tif", ".gpkg") else asset | {"roles": ["metadata"]}
