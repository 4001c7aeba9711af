"""Encode geometries and their properties as GeoJSON."""

from collections.abc import Iterable, Mapping

import numpy as np
import shapely
from pydantic_core import to_json

from headscarp.arrays import Floats, Geometries
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, transform_points


def transform_to_lonlat(features: Features) -> Geometries:
    """Return the geometries of `features` in longitude and latitude, rounded to about a centimetre.

    A geometry whose coordinates are out of range becomes None.
    """

    def transform_vertices(points: Floats) -> Floats:
        return np.column_stack(transform_points(points[:, 0], points[:, 1], features.crs, LONLAT_CRS)).round(7)

    geometries: Geometries = shapely.transform(features.geometries, transform_vertices)
    geometries[~(np.abs(shapely.bounds(geometries)) <= (360, 90, 360, 90)).all(axis=1)] = None
    return geometries


def encode_geojson_features(geometries: Geometries, properties: Iterable[Mapping[str, object]]) -> bytes:
    """Encode each of `geometries` with its item of `properties` as a GeoJSON feature, with commas between them."""
    encoded_rows = (to_json(row, inf_nan_mode="null") for row in properties)
    return b",".join(
        b'{"type":"Feature","geometry":%s,"properties":%s}' % ((geometry or "null").encode(), encoded_properties)
        for geometry, encoded_properties in zip(shapely.to_geojson(geometries), encoded_rows, strict=True)
    )
