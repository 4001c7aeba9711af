"""A reader of GeoJSON and Esri JSON. GDAL's are not used, because they fetch any URL that a file gives as its CRS."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from headscarp.grids.crs import LONLAT_CRS
from headscarp.limits import MAX_FEATURES, MAX_TABLE_BYTES, check_limit
from headscarp.readers.crs_resolution import read_declared_crs
from headscarp.readers.datasets import Dataset
from headscarp.readers.options import LayerOptions
from headscarp.readers.records import Records, format_column
from headscarp.readers.text_decoding import decode_text
from headscarp.readers.text_table import TextTable
from headscarp.readers.vector.esri_json import convert_esri_features, get_esri_crs_names, is_esri_feature_set

_GEOMETRY_TYPES = [multi + name for multi in ("", "multi") for name in ("point", "linestring", "polygon")]


def read_geojson(dataset: Dataset, options: LayerOptions, *, keeps_z: bool) -> Records:
    """Read the records of the GeoJSON or Esri JSON file `dataset`, decoded with `options.encoding` if that is set.

    GeoJSON is in WGS 84 unless the document has a `crs` member. Its geometries are 2-D unless `keeps_z`.
    """
    check_limit(dataset.path.stat().st_size, MAX_TABLE_BYTES, f"bytes in “{dataset.name}”", "Save it as a GeoPackage.")
    text = decode_text(dataset.name, dataset.path.read_bytes(), options.encoding)
    try:
        document = json.loads(text, object_hook=partial(_parse_geometry_object, keeps_z=keeps_z))
        features = convert_esri_features(document) if is_esri_feature_set(document) else _collect_features(document)
        check_limit(len(features), MAX_FEATURES, f"features in “{dataset.name}”", "Keep those in the study area.")
        geometries = np.array([feature.get("geometry") or None for feature in features], object)
        invalid_indices = np.flatnonzero(~shapely.is_valid_input(geometries))
        if len(invalid_indices):
            index = invalid_indices[0]
            raise dataset.create_read_error(f"feature {index + 1} has the geometry {str(geometries[index])[:80]}")
        properties = [dict(feature.get("properties") or {}) for feature in features]
        crs_names = _list_crs_names(document)
    except json.JSONDecodeError as error:
        raise dataset.create_read_error(f"line {error.lineno} is not valid JSON ({error.msg})") from None
    except (
        AttributeError,
        LookupError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
        shapely.errors.ShapelyError,
    ):
        raise dataset.create_read_error("it is neither a FeatureCollection, a Feature nor a geometry") from None
    names = dict.fromkeys(name for attributes in properties for name in attributes)
    columns = {name: format_column([attributes.get(name) for attributes in properties]) for name in names}
    if isinstance(document, dict) and document.get("exceededTransferLimit"):
        raise dataset.create_read_error("it is one page of a longer response, as exceededTransferLimit shows")
    crs = next(filter(None, (read_declared_crs(dataset, name) for name in crs_names)), None)
    return Records(geometries, crs, TextTable(columns))


def _list_crs_names(document: Any) -> list[str]:
    if is_esri_feature_set(document):
        return get_esri_crs_names(document)
    member = document.get("crs") if isinstance(document, dict) else None
    properties = member.get("properties", {}) if isinstance(member, dict) else {"name": member or LONLAT_CRS}
    return [str(properties.get("name") or properties.get("code") or "")]


def _parse_geometry_object(member: dict[str, Any], *, keeps_z: bool) -> Any:
    """Convert `member` to a Shapely geometry if it is one. As nested lists, coordinates need ten times the memory."""
    object_type = str(member.get("type")).strip().lower()
    # An invalid geometry is returned unchanged, so that the error message can quote it.
    with suppress(LookupError, TypeError, ValueError, shapely.errors.ShapelyError):
        if object_type in _GEOMETRY_TYPES:
            coordinates = _select_dimensions(member["coordinates"], keeps_z)
            return (
                None
                if object_type == "point" and None in coordinates
                else shape({"type": object_type, "coordinates": coordinates})
            )
        if object_type == "geometrycollection":
            return shapely.GeometryCollection(member["geometries"])
    return member


def _select_dimensions(coordinates: list[Any], keeps_z: bool) -> list[Any]:
    """Return x and y of nested `coordinates`, and if `keeps_z`, z or NaN. Programs omit z and m inconsistently."""
    if coordinates and isinstance(coordinates[0], list):
        return [_select_dimensions(part, keeps_z) for part in coordinates]
    if keeps_z and coordinates:
        return [*coordinates[:2], np.nan if coordinates[2:3] in ([], [None]) else coordinates[2]]
    return coordinates[:2]


def _collect_features(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, shapely.Geometry):
        return [{"geometry": document}]
    if isinstance(document, list):
        return [feature for part in document for feature in _collect_features(part)]
    return [document] if "geometry" in document else _collect_features(document["features"])
