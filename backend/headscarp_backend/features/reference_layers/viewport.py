"""Select and simplify the features of a layer for one view of a web map, so that any layer gives a small response."""

from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.grids.crs import LONLAT_CRS, MERCATOR, MERCATOR_WIDTH, Bounds, transform_points
from headscarp_backend.features.layers.vector_rendering import GeometryIndex

MAX_VISIBLE_FEATURES = 4000
# The view is assumed to be this many pixels along its longer side.
_VIEW_PIXELS = 2000
_MAX_MERCATOR_LATITUDE = 85.06


class VisibleFeatures(NamedTuple):
    """The features in a view, the largest first. Coordinates are longitudes and latitudes."""

    numbers: Integers
    geometries: Geometries
    label_points: Geometries
    omitted_count: int
    """The number of features beyond `MAX_VISIBLE_FEATURES` whose bounds touch the view."""


def select_visible_features(index: GeometryIndex, view: Bounds) -> VisibleFeatures:
    """Return the largest features of `index` that touch `view`, clipped to it and simplified to its pixels.

    `view` is in degrees, and its longitudes may exceed 180. The result's longitudes continue in the same way.
    """
    west, east = np.array(view[::2]) / 360 * MERCATOR_WIDTH
    latitudes = np.clip(view[1::2], -_MAX_MERCATOR_LATITUDE, _MAX_MERCATOR_LATITUDE)
    _, (south, north) = transform_points(np.zeros(2), latitudes, LONLAT_CRS, MERCATOR)
    min_x, min_y, max_x, max_y = index.bounds
    shifts = MERCATOR_WIDTH * np.round((west + east - min_x - max_x) / (2 * MERCATOR_WIDTH))
    numbers = np.flatnonzero((max_x + shifts >= west) & (min_x + shifts <= east) & (max_y >= south) & (min_y <= north))
    omitted_count = max(len(numbers) - MAX_VISIBLE_FEATURES, 0)
    sizes = np.hypot(max_x[numbers] - min_x[numbers], max_y[numbers] - min_y[numbers])
    numbers = numbers[np.argsort(-sizes, kind="stable")[:MAX_VISIBLE_FEATURES]]

    geometries = index.read_geometries(numbers)
    coordinates, geometry_indices = shapely.get_coordinates(geometries, return_index=True)
    coordinates[:, 0] += shifts[numbers][geometry_indices]
    geometries = shapely.set_coordinates(geometries, coordinates)
    pixel_size = max(east - west, north - south) / _VIEW_PIXELS
    geometries = shapely.clip_by_rect(shapely.simplify(geometries, pixel_size), west, south, east, north)
    is_visible = ~shapely.is_empty(geometries)
    geometries = geometries[is_visible]
    return VisibleFeatures(
        numbers[is_visible], _to_lonlat(geometries), _to_lonlat(_find_label_points(geometries)), omitted_count
    )


def _find_label_points(geometries: Geometries) -> Geometries:
    """Return the middle of each line of `geometries`, and a point on each of the others."""
    points = shapely.point_on_surface(geometries)
    line_types = shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING
    is_line = np.isin(shapely.get_type_id(geometries), line_types)
    points[is_line] = shapely.line_interpolate_point(geometries[is_line], 0.5, normalized=True)
    return points


def _to_lonlat(geometries: Geometries) -> Geometries:
    def transform_vertices(points: Floats) -> Floats:
        # pyproj would wrap the longitudes at the antimeridian.
        _, latitudes = transform_points(np.zeros(len(points)), points[:, 1], MERCATOR, LONLAT_CRS)
        return np.column_stack([points[:, 0] / MERCATOR_WIDTH * 360, latitudes]).round(6)

    return shapely.transform(geometries, transform_vertices)
