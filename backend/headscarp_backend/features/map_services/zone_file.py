"""Read the zones of a publication's GeoPackage as GeoJSON features in longitude and latitude."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import mapping
lazy from pyogrio import raw as ogr

from headscarp.arrays import Integers
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, Bounds, transform_geometries
from headscarp.reports.geojson import transform_to_lonlat
from headscarp_backend.storage.orm import Json
from headscarp_backend.storage.schemas.publications import PublicationSnapshot

# A straight edge is curved in another CRS, so edges are divided before they are transformed.
_MAX_EDGE_CELLS = 50
_SEGMENTS_PER_BOX_SIDE = 32


@dataclass(frozen=True)
class ZoneFile:
    """The file `zoning.gpkg` at `path`, of the publication that has `snapshot` and `version_number`."""

    path: Path
    snapshot: PublicationSnapshot
    version_number: int

    def find_rows(self, bounds: Bounds | None = None, zone_number: int | None = None) -> Integers:
        """Return the sorted row ids of the zones that intersect `bounds`, in degrees, and have `zone_number`."""
        mask = self._transform_box(bounds) if bounds else None
        if mask is not None and mask.is_empty:
            return np.empty(0, np.int64)
        condition = None if zone_number is None else f"zone = {zone_number:d}"
        _, row_ids, _, _ = self._read(columns=["zone"], mask=mask, where=condition, read_geometry=bool(mask))
        return np.sort(row_ids)

    def read_features(self, row_ids: Integers) -> list[Json]:
        """Return the zones in the rows `row_ids`. The id of each feature is its zone number."""
        if not len(row_ids):
            return []
        layer_info, _, wkb, columns = self._read(fids=row_ids)
        grid = self.snapshot.grid.to_grid()
        polygons = shapely.segmentize(shapely.from_wkb(wkb), _MAX_EDGE_CELLS * abs(grid.transform.determinant) ** 0.5)
        polygons = transform_to_lonlat(Features.from_geometries(polygons, grid.crs))
        polygons = shapely.transform(polygons, self._unwrap_points, interleaved=False)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        records = [dict(zip(layer_info["fields"], row, strict=True), map_version=self.version_number) for row in rows]
        return [
            {"type": "Feature", "id": record["zone"], "geometry": mapping(polygon), "properties": record}
            for record, polygon in zip(records, shapely.orient_polygons(polygons), strict=True)
        ]

    def _read(self, **options: Any) -> Any:
        # The prefix names the driver, because a cache entry has no suffix.
        return ogr.read(f"GPKG:{self.path}", layer="zones", return_fids=True, **options)

    def _unwrap_points(self, longitudes: Any, latitudes: Any) -> tuple[Any, Any]:
        return self.snapshot.unwrap_longitudes(longitudes), latitudes

    def _transform_box(self, bounds: Bounds) -> shapely.Geometry:
        """Return the part of `bounds` that lies on the map, in the map's CRS, which may be undefined farther away."""
        west, south, east, north = bounds
        east += 360 * (east < west)
        # `make_valid` turns a box with no width or height into a line or a point.
        boxes = shapely.make_valid([shapely.box(west + shift, south, east + shift, north) for shift in (-360, 0, 360)])
        map_west, map_south, map_east, map_north = self.snapshot.bounds or (-180, -90, 180, 90)
        area = shapely.union_all(shapely.intersection(boxes, shapely.box(map_west, map_south, map_east, map_north)))
        area = shapely.segmentize(area, (map_east - map_west) / _SEGMENTS_PER_BOX_SIDE)
        return transform_geometries(np.array([area]), LONLAT_CRS, self.snapshot.grid.to_grid().crs)[0]
