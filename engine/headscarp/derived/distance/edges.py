"""Decomposition of points, lines and polygons into straight edges."""

from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers, Mask


class Edges(NamedTuple):
    """Edges as pairs of indices into `vertices`, which has shape (vertices, 2). A point is an edge of zero length."""

    vertices: Floats
    starts: Integers
    ends: Integers

    def select_by_mask(self, mask: Mask) -> "Edges":
        """Return the edges for which `mask` is True."""
        return Edges(self.vertices, self.starts[mask], self.ends[mask])

    def split_evenly(self, segment_counts: Integers) -> "Edges":
        """Split each edge into its number of equal segments in `segment_counts`, preserving order and direction."""
        edge_indices, segment_indices = expand_run_lengths(segment_counts)
        is_inner = segment_indices > 0
        first = self.vertices[self.starts[edge_indices[is_inner]]]
        last = self.vertices[self.ends[edge_indices[is_inner]]]
        new_vertices = (
            first + (last - first) * (segment_indices[is_inner] / segment_counts[edge_indices[is_inner]])[:, None]
        )
        starts = np.where(is_inner, len(self.vertices) + np.cumsum(is_inner) - 1, self.starts[edge_indices])
        ends = np.where(
            segment_indices == segment_counts[edge_indices] - 1, self.ends[edge_indices], np.roll(starts, -1)
        )
        return Edges(np.concatenate([self.vertices, new_vertices]), starts, ends)


def expand_run_lengths(lengths: Integers) -> tuple[Integers, Integers]:
    """Return the run index and the offset within its run of each element of consecutive runs with `lengths`."""
    run_indices = np.repeat(np.arange(len(lengths)), lengths)
    return run_indices, np.arange(len(run_indices)) - (np.cumsum(lengths) - lengths)[run_indices]


def explode_geometries(geometries: Geometries) -> Geometries:
    """Return the single points, lines and polygons in `geometries`, omitting missing and empty ones."""
    while (is_multipart := shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOINT).any():
        geometries = np.concatenate([geometries[~is_multipart], shapely.get_parts(geometries[is_multipart])])
    parts: Geometries = geometries[shapely.get_num_coordinates(geometries) > 0]
    return parts


def extract_edges(parts: Geometries) -> Edges:
    """Return the edges of the single-part geometries `parts`, in vertex order within each line or ring."""
    has_holes = shapely.get_num_interior_rings(parts) > 0
    paths = np.concatenate([parts[~has_holes], shapely.get_rings(parts[has_holes])])
    vertex_counts = shapely.get_num_coordinates(paths)
    path_indices, offsets = expand_run_lengths(vertex_counts)
    starts = np.flatnonzero(offsets < np.maximum(vertex_counts - 1, 1)[path_indices])
    return Edges(shapely.get_coordinates(paths), starts, starts + (vertex_counts > 1)[path_indices[starts]])
