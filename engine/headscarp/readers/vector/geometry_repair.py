"""Normalisation and repair of geometries, and splitting of records that hold many landslides."""

from functools import reduce

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.formatting import format_count
from headscarp.grids.crs import Bounds
from headscarp.limits import MAX_FEATURES, check_limit
from headscarp.readers.audit import Audit
from headscarp.readers.coordinate_readings import CoordinateReading

_MAX_PARTS_PER_LANDSLIDE = 5
# A track that was walked around an outline ends within this fraction of its length from its start.
_MAX_OUTLINE_GAP = 0.02
_COLLECTION = shapely.GeometryType.GEOMETRYCOLLECTION


def normalize_geometries(geometries: Geometries, reading: CoordinateReading) -> tuple[Geometries, Floats]:
    """Return `geometries` in 2-D as `reading` converts them, and their bounds. Empty or non-finite ones become None."""
    geometries = geometries.copy()
    has_z = shapely.get_coordinate_dimension(geometries) > 2
    geometries[has_z] = shapely.force_2d(geometries[has_z])
    points, record_indices = shapely.get_coordinates(geometries, return_index=True)
    is_valid = np.zeros(len(geometries), bool)
    is_valid[record_indices] = True
    is_valid[record_indices[~np.isfinite(reading.convert_points(points)).all(axis=1)]] = False
    geometries[~is_valid] = None
    if reading != CoordinateReading():
        geometries = shapely.transform(geometries, reading.convert_points)
    return geometries, shapely.bounds(geometries[is_valid])


def compute_trimmed_bounds(bounds: Floats) -> Bounds:
    """Return the union of `bounds` without the outermost 5% on each side, so that outliers do not affect it."""
    trim_count = max(len(bounds) // 20, int(len(bounds) >= 5))
    west, south = np.sort(bounds[:, :2], axis=0)[trim_count].tolist()
    east, north = np.sort(bounds[:, 2:], axis=0)[-1 - trim_count].tolist()
    return west, south, east, north


def convert_outlines(geometries: Geometries, audit: Audit, *, requires_all: bool) -> Geometries:
    """Return `geometries` with closed lines as polygons, which is how CAD programs and GPS receivers record outlines.

    With `requires_all`, nothing is converted unless every line is closed.
    """
    line_indices = np.flatnonzero(shapely.get_dimensions(geometries) == 1)
    line_indices = line_indices[shapely.get_type_id(geometries[line_indices]) != _COLLECTION]
    lines = shapely.line_merge(geometries[line_indices])
    parts, part_indices = shapely.get_parts(lines, return_index=True)
    gaps = shapely.distance(shapely.get_point(parts, 0), shapely.get_point(parts, -1))
    is_open = (gaps > _MAX_OUTLINE_GAP * shapely.length(parts)) | (shapely.get_num_points(parts) < 4)
    is_closed = (np.bincount(part_indices, is_open, len(lines)) == 0) & ~shapely.is_empty(lines)
    if not is_closed.any() or (requires_all and not is_closed.all()):
        return geometries
    geometries = geometries.copy()
    for index, line in zip(line_indices[is_closed], lines[is_closed], strict=True):
        geometries[index] = fill_rings(line) or geometries[index]
    audit.repaired.append(f"Converted {format_count(int(is_closed.sum()), 'closed line')} to polygons.")
    return geometries


def fill_rings(rings: shapely.Geometry) -> shapely.Geometry:
    """Return the area that an odd number of the lines in `rings` enclose, so that a ring within a ring is a hole."""
    polygons = [shapely.Polygon(shapely.get_coordinates(ring)) for ring in shapely.get_parts(rings)]
    return reduce(shapely.symmetric_difference, shapely.make_valid(polygons, method="structure", keep_collapsed=False))


def split_merged_landslides(geometries: Geometries, audit: Audit) -> tuple[Geometries, Integers]:
    """Return one geometry per landslide and the index in `geometries` that each came from. Splits are added to `audit`.

    A multipart geometry is split if it has more than `_MAX_PARTS_PER_LANDSLIDE` parts, consists of points, or is the
    layer's only record. Otherwise it is one landslide in several parts.
    """
    part_counts = shapely.get_num_geometries(geometries)
    # A polygon with a track or a marker is one landslide.
    is_mixed = shapely.get_type_id(geometries) == _COLLECTION
    is_mixed[is_mixed] = [
        len(split_by_dimension(geometry)) > 1 for geometry in shapely.make_valid(geometries[is_mixed])
    ]
    is_merged = (
        (part_counts > 1)
        & ~is_mixed
        & (
            (part_counts > _MAX_PARTS_PER_LANDSLIDE)
            | (len(part_counts) == 1)
            | (shapely.get_dimensions(geometries) == 0)
        )
    )
    output_counts = np.where(is_merged, part_counts, 1)
    check_limit(output_counts.sum(), MAX_FEATURES, "landslides", "Keep only those in the study area.")
    record_indices = np.repeat(np.arange(len(part_counts)), output_counts)
    separated = geometries[record_indices]
    separated[is_merged[record_indices]] = shapely.get_parts(geometries[is_merged])
    if is_merged.any():
        records_text = format_count(int(is_merged.sum()), "merged record")
        parts_text = format_count(int(part_counts[is_merged].sum()), "part")
        audit.repaired.append(f"Split {records_text} into {parts_text}.")
    return separated, record_indices


def repair_geometries(geometries: Geometries, audit: Audit, *, keeps_all_dimensions: bool = False) -> Geometries:
    """Return valid copies of `geometries`, and add the changes to `audit`. Empty geometries become None.

    A geometry collection is reduced to its parts of the highest dimension, unless `keeps_all_dimensions` is true.
    """
    geometries = geometries.copy()
    type_ids = shapely.get_type_id(geometries)
    shape_indices = np.flatnonzero(type_ids > shapely.GeometryType.POINT)
    invalid_indices = shape_indices[~shapely.is_valid(geometries[shape_indices])]
    if len(invalid_indices):
        geometries[invalid_indices] = shapely.make_valid(geometries[invalid_indices], method="structure")
        audit.repaired.append(f"Repaired {format_count(len(invalid_indices), 'invalid shape')}.")
    reduced_count = 0
    for index in shape_indices[shapely.get_type_id(geometries[shape_indices]) == _COLLECTION]:
        geometries[index] = shapely.union_all(geometries[index])
        # A collection that the repair of a polygon created has only collapsed slivers in its lower dimensions.
        is_original = type_ids[index] == _COLLECTION
        if not (is_original and keeps_all_dimensions):
            *lower_parts, geometries[index] = split_by_dimension(geometries[index]) or [None]
            reduced_count += bool(is_original and lower_parts)
    if reduced_count:
        audit.dropped.append(f"Left out the points or lines that accompany {format_count(reduced_count, 'shape')}.")
    geometries[shapely.is_empty(geometries)] = None
    return geometries


def split_by_dimension(geometry: shapely.Geometry) -> list[shapely.Geometry]:
    """Return the points, the lines and the polygons of `geometry`, each as one geometry, omitting those it lacks."""
    parts = shapely.get_parts(geometry)
    dimensions = shapely.get_dimensions(parts)
    return [shapely.union_all(parts[dimensions == dimension]) for dimension in np.unique(dimensions)]
