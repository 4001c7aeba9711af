"""Squared Euclidean distances from many points to a small set of centres.

Both kernels add the same float32 terms in the same order, so they agree on a point that lies exactly at the radius.
"""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Mask
from headscarp.kernels.simd import VECTOR_BYTES, fill_lanes, load_lanes, store_lanes

_POINTS_PER_TILE = 512
_LANE_COUNT = VECTOR_BYTES // 4
_CHUNK_SIZE = 4 * _LANE_COUNT
_POINTS_PER_GROUP = 2 * _CHUNK_SIZE
_RECENT_CENTER_COUNT = 16


def compute_min_squared_distances(points: Floats, centers: Floats) -> Floats:
    """Return the squared distance from each point to its nearest centre, as float32. This uses one core.

    `points` has the shape (axes, points), and `centers` has the shape (centres, axes).
    """
    min_distances = np.full(points.shape[1], np.inf, np.float32)
    _update_min_distances(
        np.ascontiguousarray(points, np.float32), np.ascontiguousarray(centers, np.float32), min_distances
    )
    return min_distances


def is_near_any_center(points: Floats, centers: Floats, squared_radius: float) -> Mask:
    """Return True for each point whose squared distance to some centre is at most `squared_radius`.

    `points` has the shape (axes, points), and `centers` has the shape (centres, axes). This uses one core.
    """
    is_near = np.zeros(points.shape[1], bool)
    points = np.ascontiguousarray(points, np.float32)
    # Repeating a centre changes no result, and the kernel needs whole chunks of them.
    padded_centers = np.pad(centers, ((0, -len(centers) % _CHUNK_SIZE), (0, 0)), "edge")
    _mark_near_points(points, np.ascontiguousarray(padded_centers.T, np.float32), np.float32(squared_radius), is_near)
    return is_near


@njit(cache=True, nogil=True)
def _update_min_distances(points: Any, centers: Any, min_distances: Any) -> None:
    """Compare a tile of points with one centre at a time. The inner loop is over points, so that it is vectorised."""
    distances = np.empty(_POINTS_PER_TILE, np.float32)
    for start in range(0, len(min_distances), _POINTS_PER_TILE):
        tile_minima = min_distances[start : start + _POINTS_PER_TILE]
        for center in centers:
            distances[:] = 0
            for axis in range(len(center)):
                values = points[axis, start : start + _POINTS_PER_TILE]
                coordinate = center[axis]
                for point in range(len(values)):
                    distances[point] += (values[point] - coordinate) * (values[point] - coordinate)
            for point in range(len(tile_minima)):
                tile_minima[point] = min(tile_minima[point], distances[point])


@njit(cache=True, nogil=True)
def _mark_near_points(points: Any, centers_by_axis: Any, squared_radius: Any, is_near: Any) -> None:
    """Test a group of points against the most recently matched centres, and search all centres only for the rest.

    Any centre within the radius is enough, and consecutive points are similar, so the full search is rare.
    """
    recent_centers = np.zeros(_RECENT_CENTER_COUNT, np.int64)
    group = np.zeros((len(points), _POINTS_PER_GROUP), np.float32)
    is_pending = np.empty(_POINTS_PER_GROUP, np.int32)
    group_distances = np.empty(_POINTS_PER_GROUP, np.float32)
    center_distances = np.empty(centers_by_axis.shape[1], np.float32)
    for start in range(0, len(is_near), _POINTS_PER_GROUP):
        results = is_near[start : start + _POINTS_PER_GROUP]
        pending_count = np.int32(len(results))
        is_pending.fill(0)
        for axis in range(len(points)):
            values = points[axis, start:]
            for point in range(len(results)):
                group[axis, point] = values[point]
        for point in range(len(results)):
            is_pending[point] = 1

        for slot in range(_RECENT_CENTER_COUNT):
            center = recent_centers[slot]
            _compute_squared_distances(group, centers_by_axis, center, group_distances)
            matched_count = _clear_matches(group_distances, squared_radius, is_pending)
            if matched_count:
                _move_to_front(recent_centers, slot, center)
                pending_count -= matched_count
                if not pending_count:
                    break

        for point in range(len(results)):
            if is_pending[point]:
                _compute_squared_distances(centers_by_axis, group, point, center_distances)
                center = _find_minimum(center_distances)
                if center_distances[center] <= squared_radius:
                    _compute_squared_distances(group, centers_by_axis, center, group_distances)
                    _clear_matches(group_distances, squared_radius, is_pending)
                    _move_to_front(recent_centers, _RECENT_CENTER_COUNT - 1, center)
            results[point] = not is_pending[point]


@njit(cache=True, nogil=True)
def _compute_squared_distances(points: Any, origins: Any, origin: int, distances: Any) -> None:
    """Measure from column `origin` of `origins` to each column of `points`, which come in whole chunks."""
    for start in range(0, len(distances), _CHUNK_SIZE):
        first = second = third = fourth = fill_lanes(np.float32(0))
        for axis in range(len(points)):
            negated, index = fill_lanes(-origins[axis, origin]), axis * len(distances) + start
            first = first + _square_lanes(load_lanes(points, index) + negated)
            second = second + _square_lanes(load_lanes(points, index + _LANE_COUNT) + negated)
            third = third + _square_lanes(load_lanes(points, index + 2 * _LANE_COUNT) + negated)
            fourth = fourth + _square_lanes(load_lanes(points, index + 3 * _LANE_COUNT) + negated)
        store_lanes(distances, start, first)
        store_lanes(distances, start + _LANE_COUNT, second)
        store_lanes(distances, start + 2 * _LANE_COUNT, third)
        store_lanes(distances, start + 3 * _LANE_COUNT, fourth)


@njit(inline="always")
def _square_lanes(vector: Any) -> Any:
    return vector * vector


@njit(cache=True, nogil=True)
def _clear_matches(distances: Any, squared_radius: Any, is_pending: Any) -> np.int32:
    """Clear `is_pending` where `distances` are within `squared_radius`, and return how many flags that changed."""
    count = np.int32(0)
    for point in range(_POINTS_PER_GROUP):
        is_match = is_pending[point] if distances[point] <= squared_radius else np.int32(0)
        count = np.int32(count + is_match)
        is_pending[point] -= is_match
    return count


@njit(cache=True, nogil=True)
def _find_minimum(distances: Any) -> int:
    """Return the index of the least of `distances`. Their bits sort as integers, whose minimum is vectorised."""
    bits = distances.view(np.uint32)
    minimum = bits[0]
    for index in range(len(bits)):
        minimum = min(minimum, bits[index])
    index = 0
    while bits[index] != minimum:
        index += 1
    return index


@njit(cache=True, nogil=True)
def _move_to_front(recent_centers: Any, slot: int, center: int) -> None:
    for index in range(slot, 0, -1):
        recent_centers[index] = recent_centers[index - 1]
    recent_centers[0] = center
