"""Conversion of an Esri JSON feature set, as ArcGIS exports it, to geometries and attributes."""

from datetime import datetime, timedelta
from typing import Any

import shapely

from headscarp.readers.vector.geometry_repair import fill_rings


def is_esri_feature_set(document: Any) -> bool:
    """Return True if the parsed JSON `document` is an Esri feature set and not GeoJSON."""
    return (
        isinstance(document, dict)
        and "type" not in document
        and not {"geometryType", "spatialReference", "fields"}.isdisjoint(document)
    )


def convert_esri_features(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the features of `document` in GeoJSON's layout, with Shapely geometries and with dates as ISO text."""
    date_fields = {field["name"] for field in document.get("fields", ()) if field.get("type") == "esriFieldTypeDate"}
    return [
        {
            "geometry": _convert_geometry(feature.get("geometry") or {}),
            "properties": {
                name: _format_timestamp(value) if name in date_fields and isinstance(value, int | float) else value
                for name, value in (feature.get("attributes") or {}).items()
            },
        }
        for feature in document["features"]
    ]


def get_esri_crs_names(document: dict[str, Any]) -> list[str]:
    """Return the texts that may define the CRS of `document`. A well-known ID belongs to either EPSG or ESRI."""
    reference = document.get("spatialReference") or {}
    code = reference.get("latestWkid") or reference.get("wkid")
    return [f"EPSG:{code}", f"ESRI:{code}"] if code else [str(reference.get("wkt", ""))]


def _format_timestamp(milliseconds: float) -> str:
    return (datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)).isoformat()


def _convert_geometry(geometry: dict[str, Any]) -> Any:
    """Return `geometry` as a Shapely geometry, as None if it is empty, or unchanged if it has curves."""
    if "x" in geometry:
        return None if geometry["x"] is None else shapely.Point(float(geometry["x"]), float(geometry["y"]))
    if "points" in geometry:
        return shapely.MultiPoint([point[:2] for point in geometry["points"]])
    paths = [[point[:2] for point in path] for path in geometry.get("paths") or geometry.get("rings") or ()]
    if not paths:
        return geometry if {"curveRings", "curvePaths"} & geometry.keys() else None
    if "paths" in geometry:
        return shapely.MultiLineString(paths) if len(paths) > 1 else shapely.LineString(paths[0])
    # Rings are not grouped into polygons, so a ring inside another is its hole.
    return fill_rings(shapely.MultiLineString([[*path, path[0]] for path in paths]))
