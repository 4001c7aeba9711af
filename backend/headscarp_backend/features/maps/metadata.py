"""The metadata that TileJSON, WMTS and STAC documents share, and TileJSON 3.0.0."""

import math
import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import urlencode

import numpy as np
from fastapi import Request
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from headscarp.grids.crs import LONLAT_CRS, Bounds, compute_lonlat_bounds, transform_points
from headscarp.grids.grid import Grid
from headscarp_backend.features.accounts.credentials import find_valid_credential
from headscarp_backend.settings import API_ROOT

MAX_MERCATOR_LATITUDE = math.degrees(math.atan(math.sinh(math.pi)))
_MAX_ZOOM = 24


@dataclass(frozen=True)
class MapMetadata:
    """A tiled raster as other programs see it. It refers to no database record, so any route can describe one."""

    id: uuid.UUID
    title: str
    created_at: datetime
    grid: Grid
    styles: list[str]
    """The values that the `style` parameter of its tiles accepts, with the default first."""
    base_url: str
    """The URL under which its `tiles/`, files and documents are served."""
    token: str | None
    description: str | None = None
    is_queryable: bool = False
    """Whether `legend.png` and the feature info of each tile are also served under `base_url`."""

    def build_url(self, path: str, **query: str) -> str:
        """Return the URL of `path` under `base_url`, with `query` and the map token as its parameters."""
        return self.append_token(f"{self.base_url}/{path}", **query)

    def append_token(self, url: str, **query: str) -> str:
        """Return `url`, which has no parameters, with `query` and the map token as its parameters."""
        query_string = urlencode(query | ({"token": self.token} if self.token else {}), safe="{}")
        return f"{url}?{query_string}" if query_string else url

    @property
    def bounds(self) -> Bounds:
        """The grid's bounds in degrees. If the grid crosses the antimeridian, east is greater than 180."""
        return compute_lonlat_bounds(self.grid.bounds, self.grid.crs) or (-180, -90, 180, 90)

    @property
    def tile_bounds(self) -> Bounds:
        """The bounds clipped to Web Mercator. Tile clients accept no bounds that cross the antimeridian."""
        west, south, east, north = self.bounds
        if west < -180 or east > 180:
            west, east = -180, 180
        return west, max(south, -MAX_MERCATOR_LATITUDE), east, min(north, MAX_MERCATOR_LATITUDE)

    @property
    def max_zoom(self) -> int:
        """The lowest zoom level at which the shorter side of the central cell spans two pixels."""
        rows = np.array([0, 0, 1]) + self.grid.height / 2
        columns = np.array([0, 1, 0]) + self.grid.width / 2
        lon, lat = transform_points(*self.grid.cells_to_map(rows, columns), self.grid.crs, LONLAT_CRS)
        longitude_offsets = (lon[1:] - lon[0] + 180) % 360 - 180
        latitude_offsets = (lat[1:] - lat[0]) / math.cos(math.radians(lat[0]))
        side_degrees = np.hypot(longitude_offsets, latitude_offsets).min()
        return int(np.clip(np.ceil(np.log2(2 * 360 / 256 / side_degrees)), 0, _MAX_ZOOM))


def get_base_url(request: Request, path: str) -> str:
    """Return the absolute URL of the API's `path`, at the address that `request` was sent to."""
    return f"{str(request.base_url).rstrip('/')}{API_ROOT}{path}"


def get_map_token(request: Request, session: Session) -> str | None:
    """Return the `token` parameter of `request` if it is a valid map token.

    Any other value could be an API key, which must not be copied into a document that is meant to be shared.
    """
    token = request.query_params.get("token", "")
    return token if find_valid_credential(session, token, "map") else None


class TileJson(BaseModel):
    """A TileJSON 3.0.0 document for one style of a map's tiles."""

    tilejson: Literal["3.0.0"] = "3.0.0"
    name: str
    scheme: Literal["xyz"] = "xyz"
    tiles: list[str]
    minzoom: int = 0
    maxzoom: int = Field(description="The zoom level that resolves single cells. Higher levels are also served.")
    bounds: Bounds

    @classmethod
    def from_metadata(cls, metadata: MapMetadata, style: str) -> TileJson:
        """Describe the tiles of `metadata` in `style`."""
        url = metadata.build_url("tiles/{z}/{x}/{y}.png", style=style)
        return cls(name=metadata.title, tiles=[url], maxzoom=metadata.max_zoom, bounds=metadata.tile_bounds)
