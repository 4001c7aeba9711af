"""A 3-D Cartesian frame for points on the ellipsoid, in which no map projection distorts distances."""

import math

import numpy as np

from headscarp.arrays import Floats, Integers
from headscarp.derived.distance.edges import Edges
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid

_EQUATORIAL_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


class TopocentricFrame:
    """Coordinates in metres east, north and up from the centre of `grid`.

    The axes follow the local surface, so the axis-aligned bounding boxes of nearby features are thin.
    """

    def __init__(self, grid: Grid) -> None:
        rows, columns = np.meshgrid(np.linspace(0, grid.height, 9), np.linspace(0, grid.width, 9))
        longitudes, latitudes = transform_points(
            *grid.cells_to_map(rows.ravel(), columns.ravel()), grid.crs, LONLAT_CRS
        )
        points = _lonlat_to_geocentric(longitudes, latitudes)
        center = rows.size // 2
        longitude = math.radians(longitudes[center])
        latitude = math.radians(latitudes[center])
        east = np.array([-math.sin(longitude), math.cos(longitude), 0])
        up = np.array([east[1] * math.cos(latitude), -east[0] * math.cos(latitude), math.sin(latitude)])
        self._origin = points[center]
        self._axes = np.stack([east, np.cross(up, east), up])
        self._radius = (
            _EQUATORIAL_RADIUS * math.sqrt(1 - _ECCENTRICITY_SQUARED) / (1 - _ECCENTRICITY_SQUARED * up[2] ** 2)
        )
        # A chord of length L deviates from the surface by L² / 8R. Limiting that to 1/400 of a cell leaves a margin for
        # lines that are straight in their CRS but curved on the ellipsoid.
        self._max_chord_length = math.sqrt(8 * self._radius * min(get_geodesic_metrics(grid).cell_size) / 400)
        self.bounding_radius = 1.1 * float(np.linalg.norm(points - self._origin, axis=1).max())
        """An upper bound on the distance, in metres, from the origin to any cell."""

    def transform_coordinates(self, x: Floats, y: Floats, crs: str) -> Floats:
        """Convert `x` and `y` in `crs` to this frame, adding a last axis of length 3. Invalid points become NaN."""
        points = _lonlat_to_geocentric(*transform_points(x, y, crs, LONLAT_CRS)) - self._origin
        rotated: Floats = np.einsum("...j,ij->...i", points, self._axes)
        return rotated

    def build_chords(self, edges: Edges, crs: str) -> Floats:
        """Return short chords that follow `edges` in `crs`, with shape (chords, 2, 3).

        Edges that are too far away to be the nearest to any cell are omitted.
        """
        points = self.transform_coordinates(edges.vertices[:, 0], edges.vertices[:, 1], crs)
        origin_distances = np.linalg.norm(points, axis=1)
        lengths = self._measure_edges(edges, points, crs)
        min_distance = np.fmin.reduce(origin_distances, initial=np.inf)
        is_candidate = origin_distances[edges.starts] - 2 * lengths <= min_distance + 2 * self.bounding_radius
        edges = edges.select_by_mask(is_candidate).split_evenly(self._count_segments(lengths[is_candidate]))
        new_vertices = edges.vertices[len(points) :]
        points = np.concatenate([points, self.transform_coordinates(new_vertices[:, 0], new_vertices[:, 1], crs)])
        chords: Floats = points[np.column_stack([edges.starts, edges.ends])]
        return chords[np.isfinite(chords).all(axis=(1, 2))]

    def densify_edges(self, edges: Edges, crs: str) -> Edges:
        """Split `edges` in `crs` into segments that are short enough to be treated as straight in any CRS."""
        points = self.transform_coordinates(edges.vertices[:, 0], edges.vertices[:, 1], crs)
        return edges.split_evenly(self._count_segments(np.nan_to_num(self._measure_edges(edges, points, crs))))

    def compute_arc_lengths(self, chord_lengths: Floats) -> Floats:
        """Convert `chord_lengths` c to arc lengths 2R arcsin(c / 2R), for the mean radius R at the origin."""
        arcs: Floats = 2 * self._radius * np.arcsin(np.minimum(chord_lengths / (2 * self._radius), 1))
        return arcs

    def _measure_edges(self, edges: Edges, points: Floats, crs: str) -> Floats:
        starts, ends = points[edges.starts], points[edges.ends]
        lengths: Floats = np.linalg.norm(ends - starts, axis=1)
        # An edge that circles the Earth ends near its start, so wide edges are measured through their midpoints.
        first, last = edges.vertices[edges.starts], edges.vertices[edges.ends]
        wide = np.flatnonzero(np.abs(last[:, 0] - first[:, 0]) > 180)
        midpoints = self.transform_coordinates(
            (first[wide, 0] + last[wide, 0]) / 2, (first[wide, 1] + last[wide, 1]) / 2, crs
        )
        lengths[wide] = np.linalg.norm([midpoints - starts[wide], ends[wide] - midpoints], axis=2).sum(axis=0)
        return lengths

    def _count_segments(self, lengths: Floats) -> Integers:
        return (lengths // self._max_chord_length).astype(np.intp) + 1


def _lonlat_to_geocentric(longitudes: Floats, latitudes: Floats) -> Floats:
    longitudes = np.radians(longitudes)
    latitudes = np.radians(np.where(abs(latitudes) <= 90.001, latitudes, np.nan))
    with np.errstate(invalid="ignore"):
        sine = np.sin(latitudes)
        normal_radius = _EQUATORIAL_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sine * sine)
        axis_distance = normal_radius * np.cos(latitudes)
        z = normal_radius * (1 - _ECCENTRICITY_SQUARED) * sine
        return np.stack([axis_distance * np.cos(longitudes), axis_distance * np.sin(longitudes), z], axis=-1)
