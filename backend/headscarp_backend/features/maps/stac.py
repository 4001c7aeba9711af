"""A STAC 1.1.0 item, whose assets are a map's files."""

from collections.abc import Mapping, Sequence
from datetime import UTC
from typing import Any, Literal

import shapely
from pydantic import BaseModel, Field
from shapely.geometry import mapping

from headscarp.grids.crs import Bounds, get_crs_code
from headscarp_backend.features.maps.metadata import MapMetadata
from headscarp_backend.storage.orm import FileRecord, Json

FLOAT_BAND = {"data_type": "float32", "nodata": "nan"}

_EXTENSIONS = [
    "https://stac-extensions.github.io/projection/v2.0.0/schema.json",
    "https://stac-extensions.github.io/file/v2.1.0/schema.json",
]
# A multihash starts with the code of its function (0x12 for SHA-256) and the digest's length (0x20 bytes).
_SHA256_MULTIHASH_PREFIX = "1220"


class Link(BaseModel):
    """A link from a STAC item to a related document."""

    rel: str
    href: str
    type: str


class StacItem(BaseModel):
    """A STAC item whose assets are a map's files."""

    type: Literal["Feature"] = "Feature"
    stac_version: Literal["1.1.0"] = "1.1.0"
    stac_extensions: list[str] = _EXTENSIONS
    id: str
    bbox: Bounds = Field(description="Across the antimeridian, west is greater than east.")
    geometry: dict[str, Any]
    properties: dict[str, Any] = Field(description="Its `datetime` is that of the study or the publication.")
    assets: dict[str, dict[str, Any]]
    links: list[Link]

    @classmethod
    def from_metadata(
        cls, metadata: MapMetadata, assets: Mapping[str, Json], extra_properties: Json, extra_links: Sequence[Link] = ()
    ) -> StacItem:
        """Describe `metadata` and its `assets`, and add `extra_properties` and `extra_links` to the standard ones."""
        grid = metadata.grid
        bbox, geometry = compute_footprint(metadata.bounds)
        properties = {
            "title": metadata.title,
            **({"description": metadata.description} if metadata.description else {}),
            "datetime": metadata.created_at.astimezone(UTC),
            "proj:code": get_crs_code(grid.crs),
            "proj:wkt2": grid.crs,
            "proj:shape": [grid.height, grid.width],
            "proj:transform": tuple(grid.transform)[:6],
            **extra_properties,
        }
        links = [
            Link(rel="self", href=metadata.build_url("stac.json"), type="application/geo+json"),
            Link(rel="tilejson", href=metadata.build_url("tilejson.json"), type="application/json"),
            Link(rel="wmts", href=metadata.build_url("wmts.xml"), type="application/xml"),
            *extra_links,
        ]
        return cls(
            id=str(metadata.id), bbox=bbox, geometry=geometry, properties=properties, assets=dict(assets), links=links
        )


def compute_footprint(bounds: Bounds) -> tuple[Bounds, Json]:
    """Return the GeoJSON bounding box and geometry of `bounds`. The geometry is split at the antimeridian."""
    west, south, east, north = bounds
    south, north = max(south, -90), min(north, 90)
    if east - west >= 360:
        west, east = -180, 180
    if west < -180:
        west += 360
    if east > 180:
        east -= 360
    geometry: shapely.Polygon | shapely.MultiPolygon
    if west <= east:
        geometry = shapely.box(west, south, east, north)
    else:
        geometry = shapely.MultiPolygon([shapely.box(west, south, 180, north), shapely.box(-180, south, east, north)])
    return (west, south, east, north), dict(mapping(geometry))


def build_asset(url: str, file: FileRecord, media_type: str) -> Json:
    """Describe `file`, which is served at `url` as `media_type`."""
    return {
        "href": url,
        "type": media_type,
        "roles": ["data"],
        "file:size": file.size,
        "file:checksum": _SHA256_MULTIHASH_PREFIX + file.sha256,
    }
