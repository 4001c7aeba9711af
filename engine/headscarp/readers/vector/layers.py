"""Interpretation of records by role: as an inventory, a factor, an area, zones, or features to measure distances to."""

from dataclasses import replace

import numpy as np
import shapely

from headscarp.arrays import Floats, Mask
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.formatting import format_count, format_quoted_names
from headscarp.limits import MAX_CHECKED_SITES, check_limit
from headscarp.readers.audit import Audit, create_ambiguity_error
from headscarp.readers.coordinate_readings import CoordinateReading
from headscarp.readers.crs_resolution import check_angle_format, resolve_crs
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.label_choices import format_label_counts
from headscarp.readers.location_accuracy import select_accurate_records
from headscarp.readers.options import AREA_ROLES, INVENTORY_ROLES, NONE_OPTION
from headscarp.readers.records import Records, get_distinct_values
from headscarp.readers.vector.dates import read_dates
from headscarp.readers.vector.geometry_repair import (
    compute_trimmed_bounds,
    convert_outlines,
    normalize_geometries,
    repair_geometries,
    split_by_dimension,
    split_merged_landslides,
)
from headscarp.readers.vector.labels import read_labels
from headscarp.readers.vector.names import NAMING_NOTE, build_site_names, find_identifying_field, find_name_field
from headscarp.readers.vector.polygon_values import read_polygon_values


def read_vector_layer(layer: ImportedLayer, records: Records) -> None:
    """Filter, repair and interpret `records` according to the role and options of `layer`, and store them in it."""
    audit = layer.audit
    records = locate_records(layer, records)
    crs = records.crs
    assert crs
    if layer.role in INVENTORY_ROLES:
        features = _read_inventory(layer, records, crs)
    elif layer.role == "zones":
        features = _read_zones(layer, records, crs)
    else:
        features = _read_factor_or_area(layer, records, crs)
    if not len(features):
        raise InputError("empty_layer", f"Nothing is left of “{layer.name}”. {' '.join(audit.dropped)}")
    layer.data = features
    layer.counts["features"] = len(features)


def locate_records(layer: ImportedLayer, records: Records) -> Records:
    """Return the `records` that the filter of `layer` keeps, with their final coordinates and CRS."""
    layer.audit.read.append(f"It has {format_count(len(records), 'record')}.")
    records = _filter_records(layer, records)
    reading = CoordinateReading.from_options(layer.options)
    geometries, bounds = normalize_geometries(records.geometries, reading)
    if not len(bounds):
        raise InputError("empty_layer", f"No record of “{layer.name}” has a location.")
    if reading != CoordinateReading():
        layer.audit.repaired.append(f"Read the coordinates with {reading.describe()}, as asked.")
    layer.is_vector = True
    layer.bounds = compute_trimmed_bounds(bounds)
    crs = resolve_crs(layer, records.crs)
    if (bounds[:, :2] == bounds[:, 2:]).all():
        check_angle_format(layer, bounds[:, :2])
    return replace(records, geometries=geometries, crs=crs)


def _filter_records(layer: ImportedLayer, records: Records) -> Records:
    name = layer.options.filter_field
    filter_values = layer.options.filter_values
    if not name:
        if filter_values:
            choices = [(column_name, column_name) for column_name in records.columns]
            raise create_ambiguity_error(
                "unknown_field", f"Which attribute holds {format_quoted_names(filter_values)}?", "filter_field", choices
            )
        return records
    texts = records.get_column(name, "filter_field")
    values = get_distinct_values(texts)
    casefolded_values = {value.casefold() for value in filter_values or ()}
    if not casefolded_values or casefolded_values - {value.casefold() for value in values}:
        raise create_ambiguity_error(
            "unknown_filter_value",
            f"“{name}” holds {format_quoted_names(values)}. Which of those should be kept?",
            "filter_values",
            [(value, [value]) for value in values[:20]],
        )
    is_selected = np.array([text.casefold() in casefolded_values for text in texts])
    _audit_dropped_records(layer, ~is_selected, f"whose “{name}” is not {format_quoted_names(filter_values or ())}")
    return records.select(is_selected)


def _read_inventory(layer: ImportedLayer, records: Records, crs: str) -> Features:
    is_accurate = select_accurate_records(layer, records)
    _audit_dropped_records(layer, ~is_accurate, "whose location is not accurate enough")
    records = records.select(is_accurate)
    records = replace(records, geometries=convert_outlines(records.geometries, layer.audit, requires_all=False))
    labels = read_labels(layer, records)
    has_label = ~np.isnan(labels)
    _audit_dropped_records(
        layer, ~has_label, "with no label" if layer.role == "inventory" else "not labelled as stable"
    )
    records = records.select(has_label)
    labels = labels[has_label]
    geometries, record_indices = split_merged_landslides(records.geometries, layer.audit)
    dates = read_dates(layer, records)[record_indices]
    if len(geometries) > len(records):
        records = records.select(record_indices)
    records = replace(records, geometries=repair_geometries(geometries, layer.audit, keeps_all_dimensions=True))
    features = replace(_create_features(records, crs, labels[record_indices]), dates=dates)
    landslide_count = int(features.values.sum())
    unlocated_count = int(shapely.is_missing(features.geometries).sum())
    non_landslide_count = len(features) - landslide_count
    layer.counts = {"landslides": landslide_count, "non_landslides": non_landslide_count}
    layer.audit.read.append(f"That is {format_label_counts(landslide_count, non_landslide_count)}.")
    if unlocated_count:
        layer.audit.dropped.append(f"Studies will drop {format_count(unlocated_count, 'record')} with no location.")
    return features


def _read_factor_or_area(layer: ImportedLayer, records: Records, crs: str) -> Features:
    geometries = records.geometries
    if layer.role != "features":
        geometries = convert_outlines(geometries, layer.audit, requires_all=layer.role not in AREA_ROLES)
    geometries = repair_geometries(geometries, layer.audit, keeps_all_dimensions=layer.role == "features")
    records = replace(records, geometries=geometries)
    dimensions = shapely.get_dimensions(records.geometries)
    if layer.role == "features":
        layer.kind = "continuous"
        layer.audit.read.append("The factor is the distance to the nearest feature, in metres on the ground.")
        _audit_dropped_records(layer, dimensions < 0, "with no location")
        return _create_features(records.select(dimensions >= 0), crs, name_field=layer.options.field)
    is_polygon = dimensions == 2
    if not is_polygon.any():
        raise create_ambiguity_error(
            "not_polygons",
            f"“{layer.name}” holds points or lines, which cover no ground. Is it one of these instead?",
            "role",
            [("Features to measure distances to", "features"), ("A landslide inventory", "inventory")],
            likely="features" if layer.role == "factor" else None,
        )
    _audit_dropped_records(layer, ~is_polygon, "with no polygon")
    records = records.select(is_polygon)
    if layer.role in AREA_ROLES:
        return _create_features(records, crs)
    values = read_polygon_values(layer, records)
    has_value = ~np.isnan(values)
    _audit_dropped_records(layer, ~has_value, "with no value")
    return _create_features(records.select(has_value), crs, values[has_value])


def _create_features(
    records: Records, crs: str, values: Floats | float = 1.0, name_field: str | None = None
) -> Features:
    """Convert `records` to undated features, which are named by `name_field` or by an attribute with a name's title."""
    name_field = name_field or find_name_field(records)
    return replace(
        Features.from_geometries(records.geometries, crs, values),
        names=None if name_field in (None, NONE_OPTION) else records.get_column(str(name_field), "field").tolist(),
        attributes=records.attributes,
    )


def _read_zones(layer: ImportedLayer, records: Records, crs: str) -> Features:
    """Return a named feature for each of `records`, even those without a geometry, so that each gets a result row."""
    check_limit(len(records), MAX_CHECKED_SITES, "zones", "Split the file.")
    geometries = convert_outlines(records.geometries, layer.audit, requires_all=True)
    geometries = repair_geometries(geometries, layer.audit, keeps_all_dimensions=True)
    if unlocated_count := int(shapely.is_missing(geometries).sum()):
        layer.audit.dropped.append(f"{format_count(unlocated_count, 'record')} with no location cannot be assessed.")
    field = layer.options.field or find_identifying_field(records) or NONE_OPTION
    texts = [""] * len(records) if field == NONE_OPTION else records.get_column(field, "field").tolist()
    if not layer.options.field:
        layer.audit.assumed.append(NAMING_NOTE + ("its place in the file." if field == NONE_OPTION else f"“{field}”."))
    names = build_site_names(texts)
    features = replace(Features.from_geometries(geometries, crs), names=names, attributes=records.attributes)
    return split_mixed_sites(features, layer.audit)


def split_mixed_sites(sites: Features, audit: Audit) -> Features:
    """Repeat each of `sites` for its polygons, its lines and its points, which are measured in different units."""
    mixed_indices = np.flatnonzero(shapely.get_type_id(sites.geometries) == shapely.GeometryType.GEOMETRYCOLLECTION)
    if not len(mixed_indices):
        return sites
    parts = [[geometry] for geometry in sites.geometries]
    for index in mixed_indices:
        parts[index] = split_by_dimension(sites.geometries[index])[::-1]
    audit.repaired.append(f"Split {format_count(len(mixed_indices), 'record')} into polygons, lines and points.")
    repeated = sites.select(np.repeat(np.arange(len(sites)), list(map(len, parts))))
    return replace(repeated, geometries=np.array([part for site_parts in parts for part in site_parts], object))


def _audit_dropped_records(layer: ImportedLayer, is_dropped: Mask, reason: str) -> None:
    if is_dropped.any():
        layer.audit.dropped.append(f"Left out {format_count(int(is_dropped.sum()), 'record')} {reason}.")
