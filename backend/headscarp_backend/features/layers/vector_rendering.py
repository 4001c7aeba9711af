"""Render vector layers as tiles.

A layer is cached in Web Mercator, in a file that can be searched by bounds without parsing its geometries. Features
that are too small to show their shape are drawn as dots, which are cheap in any number.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw
from sqlalchemy.orm import Session

from headscarp.arrays import Bytes, Floats, Geometries, Integers
from headscarp.execution.threads import map_in_threads
from headscarp.features import Features
from headscarp.grids.crs import MERCATOR, transform_geometries
from headscarp.maps.tiles import Tile
from headscarp_backend.features.layers.versions import get_cached_feature_file
from headscarp_backend.features.tiles.png import encode_png
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.orm import LayerVersionRecord

_FEATURES_PER_CHUNK = 5000

# Tiles are drawn at twice their size and then downsampled, which antialiases them. These sizes are in canvas pixels.
_CANVAS_SIZE = 512
_MAX_DOT_RADIUS = 7.0
_MIN_DOT_RADIUS = 1.5
_MIN_SHAPE_SIZE = 8
_MARGIN = 8
_OUTLINE_COLOR = (17, 17, 17, 255)


@dataclass(frozen=True)
class GeometryIndex:
    """The memory-mapped bounds, values and geometries of a vector layer, in Web Mercator."""

    bounds: Floats
    """West, south, east and north, of shape (4, feature_count). They are NaN for a feature without a location."""
    values: Floats
    _end_offsets: Floats
    _wkb: np.ndarray

    @classmethod
    def from_version(cls, session: Session, cache: DiskCache, version: LayerVersionRecord) -> GeometryIndex:
        """Open the index of `version` in `cache`, and build it first if it is missing."""
        path = get_cached_feature_file(session, cache, version, "shapes", _write_index)
        index = np.load(path, mmap_mode="r")
        wkb = np.memmap(path, np.uint8, "r", index.offset + index.nbytes)
        return cls(np.asarray(index[:4]), np.asarray(index[4]), np.asarray(index[5]), np.asarray(wkb))

    def read_geometries(self, indices: Integers) -> Geometries:
        """Parse the geometries of the features at `indices`."""
        starts = np.where(indices, self._end_offsets[indices - 1], 0).astype(int)
        ends = self._end_offsets[indices].astype(int)
        encoded = [self._wkb[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
        return shapely.from_wkb(np.array(encoded, object))


def _write_index(features: Features, path: Path) -> None:
    """Write to `path` an array of each feature's bounds, value and WKB end offset, followed by all the WKB."""

    def encode_chunk(geometries: Geometries) -> tuple[Floats, np.ndarray]:
        projected = transform_geometries(geometries, features.crs, MERCATOR)
        projected[~np.isfinite(shapely.bounds(projected)).all(axis=1)] = shapely.GeometryCollection()
        return shapely.bounds(projected), shapely.to_wkb(projected)

    chunks = np.array_split(features.geometries, len(features) // _FEATURES_PER_CHUNK + 1)
    bounds, encoded = map(np.concatenate, zip(*map_in_threads(encode_chunk, chunks), strict=True))
    index = np.vstack([bounds.T, features.values, np.cumsum(list(map(len, encoded)))])
    with path.open("wb") as file:
        np.save(file, np.ascontiguousarray(index))
        file.writelines(encoded)


class VectorTileCanvas:
    """An RGBA image of one tile, on which any number of layers can be drawn."""

    def __init__(self, tile: Tile) -> None:
        west, _, east, north = tile.grid.bounds
        self._origin = np.array([west, north])
        self._scale = np.array([1, -1]) * _CANVAS_SIZE / (east - west)
        self._image = Image.new("RGBA", (_CANVAS_SIZE, _CANVAS_SIZE))

    def draw_features(self, index: GeometryIndex, colors: Bytes, *, has_outline: bool = True) -> None:
        """Draw the features of `index` that touch the tile, in RGB `colors` of shape (3, feature_count).

        If `has_outline` is true, polygons and dots get a dark outline, and polygons are translucent.
        """
        top_left = self._to_pixels(index.bounds[[0, 3]].T)
        bottom_right = self._to_pixels(index.bounds[[2, 1]].T)
        visible_indices = np.flatnonzero(((bottom_right > -_MARGIN) & (top_left < _CANVAS_SIZE + _MARGIN)).all(axis=1))
        if not visible_indices.size:
            return
        radius = _compute_dot_radius(top_left) if has_outline else _MIN_DOT_RADIUS
        sizes = (bottom_right[visible_indices] - top_left[visible_indices]).max(axis=1)
        is_dot = sizes < max(2 * radius, _MIN_SHAPE_SIZE)
        # The largest shapes are drawn first, so that none hides another and a hole never erases a shape inside it.
        shape_indices = visible_indices[~is_dot][np.argsort(-sizes[~is_dot], kind="stable")]
        self._draw_shapes(index.read_geometries(shape_indices), colors[:, shape_indices].T, has_outline)
        dot_indices = visible_indices[is_dot]
        centers = (top_left[dot_indices] + bottom_right[dot_indices]) / 2
        self._draw_dots(centers, colors[:, dot_indices].T, radius, has_outline)

    def to_png(self) -> bytes:
        """Downsample the canvas to the tile's size, and encode it."""
        return encode_png(np.asarray(self._image.reduce(2)))

    def _to_pixels(self, points: Floats) -> Floats:
        return (points - self._origin) * self._scale

    def _draw_shapes(self, geometries: Geometries, colors: Bytes, has_outline: bool) -> None:
        pixel_geometries = shapely.transform(geometries, self._to_pixels)
        limit = _CANVAS_SIZE + _MARGIN
        clipped = shapely.clip_by_rect(pixel_geometries, -_MARGIN, -_MARGIN, limit, limit)
        parts, geometry_indices = shapely.get_parts(clipped, return_index=True)
        fills = colors[geometry_indices].tolist()
        drawing = ImageDraw.Draw(self._image)

        rings, part_indices = shapely.get_rings(parts, return_index=True)
        outlines = _list_coordinates(rings)
        # A polygon's first ring is its exterior, and the rest are holes.
        hole_mask = np.diff(part_indices, prepend=-1) == 0
        for path, part_index, is_hole in zip(outlines, part_indices.tolist(), hole_mask.tolist(), strict=True):
            drawing.polygon(path, (0, 0, 0, 0) if is_hole else (*fills[part_index], 170 if has_outline else 255))
        if has_outline:
            for path in outlines:
                drawing.line(path, _OUTLINE_COLOR, 2)

        dimensions = shapely.get_dimensions(parts)
        non_polygon_indices = np.flatnonzero((dimensions < 2) & ~shapely.is_empty(parts))
        paths = _list_coordinates(parts[non_polygon_indices])
        for path, part_index in zip(paths, non_polygon_indices.tolist(), strict=True):
            if dimensions[part_index]:
                drawing.line(path, _OUTLINE_COLOR, 6)
                drawing.line(path, (*fills[part_index], 255), 2)
            else:
                drawing.circle(path, _MAX_DOT_RADIUS - 1, (*fills[part_index], 255), _OUTLINE_COLOR, 2)

    def _draw_dots(self, centers: Floats, colors: Bytes, radius: float, has_outline: bool) -> None:
        """Draw all the dots together, with one array assignment for each pixel offset within a disc."""
        padding = 2 * _MARGIN + int(_MAX_DOT_RADIUS)
        canvas = np.pad(np.asarray(self._image).view(np.uint32)[..., 0], padding)
        columns, rows = np.floor(centers).astype(int).T + padding
        flat_indices, first_indices = np.unique(rows * len(canvas) + columns, return_index=True)
        fills = np.column_stack([colors[first_indices], np.full(len(first_indices), 255)]).astype(np.uint8, order="C")
        if has_outline:
            discs = [(radius + 0.6, np.array(_OUTLINE_COLOR, np.uint8)), (radius * 0.75 - 0.1, fills)]
        else:
            discs = [(radius, fills)]
        row_offsets, column_offsets = np.mgrid[-_MARGIN:_MARGIN, -_MARGIN:_MARGIN]
        flat_offsets = row_offsets * len(canvas) + column_offsets
        for disc_radius, rgba in discs:
            for offset in flat_offsets[np.hypot(row_offsets, column_offsets) <= disc_radius]:
                canvas.ravel()[flat_indices + offset] = rgba.view(np.uint32).ravel()
        self._image = Image.fromarray(canvas[padding:-padding, padding:-padding, None].copy().view(np.uint8))


def _compute_dot_radius(positions: Floats) -> float:
    """Return a radius that shrinks as the layer's pixel `positions` get denser, so that dots do not hide the map."""
    positions = positions[np.isfinite(positions[:, 0])]
    sample = positions[:: len(positions) // 1000 + 1]
    width, height = np.diff(np.quantile(sample, [0.05, 0.95], axis=0), axis=0)[0]
    spacing = max(width, height) / np.sqrt(len(positions))
    return float(np.clip(spacing / 9, _MIN_DOT_RADIUS, _MAX_DOT_RADIUS)) if len(positions) > 20 else _MAX_DOT_RADIUS


def _list_coordinates(geometries: Geometries) -> list[list[float]]:
    """Return the coordinates of each of `geometries` as `[x0, y0, x1, y1, ...]`."""
    coordinates = shapely.get_coordinates(geometries).ravel().tolist()
    ends = 2 * np.cumsum(shapely.get_num_coordinates(geometries))
    return [coordinates[start:end] for start, end in pairwise([0, *ends.tolist()])]
