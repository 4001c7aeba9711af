"""Draw landslides, overrides and the user's roads, settlements and boundaries on a printed map."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from headscarp.arrays import Geometries, Integers
from headscarp.cartography.canvas import LabelStyle, MapCanvas, Symbol
from headscarp.cartography.frames import MapFrame
from headscarp.grids.crs import LONLAT_CRS
from headscarp.progress import SILENT, Progress
from headscarp.zoning.rules import Override

LANDSLIDE_SYMBOL = Symbol("#1a0d0d", 0.2, "#1a0d0d66", radius_mm=0.55)
STREAM_SYMBOLS = tuple(Symbol("#1667b8", width_mm) for width_mm in (0.16, 0.26, 0.4, 0.6))
OVERRIDE_SYMBOL = Symbol("#a3009e", 0.5)

_OVERRIDE_LABEL = LabelStyle(8, OVERRIDE_SYMBOL.stroke, is_bold=True)
_SETTLEMENT_LABEL = LabelStyle(9, "#111111", is_bold=True)
_ROAD_LABEL = LabelStyle(7.5, "#111111", is_italic=True)
_BOUNDARY_LABEL = LabelStyle(7.5, "#5b2a86")
_ROAD_LABEL_SPACING_MM = 160
# A landslide whose outline is shorter than this is drawn as a dot, so that it stays visible.
_MIN_OUTLINE_MM = 1.4
_DOT_RADIUS_MM = 0.22
# A chunk with more points than this is drawn as dots.
_MAX_POINT_SYMBOLS = 5000
# Each reference layer has the next of these pairs: the colour of its points and lines, and that of its boundaries.
_REFERENCE_COLORS = ("#ffffff", "#5b2a86"), ("#ffe900", "#00605a"), ("#35d07f", "#111111"), ("#c79bff", "#0b3f91")
_MIN_BOUNDARY_AREA_MM2 = 4
_MIN_LABELED_AREA_MM2 = 150
# At most one label of each kind is tried for this much paper.
_AREA_PER_LABEL_MM2 = 250
_BATCH_SIZE = 20_000


@dataclass(frozen=True)
class LayerSelection:
    """Some geometries of a `ProjectedLayer`, with their indices in it."""

    geometries: Geometries
    """In paper coordinates."""
    indices: Integers


class ProjectedLayer:
    """Geometries in `crs`, indexed in the projection of `frame` so that each sheet of a series reads only its own."""

    def __init__(self, geometries: Geometries, crs: str, frame: MapFrame, progress: Progress = SILENT) -> None:
        self._frame = frame
        starts = range(0, len(geometries), _BATCH_SIZE)
        batches = [
            frame.transform_to_paper(geometries[start : start + _BATCH_SIZE], crs)
            for start in progress.track_items(starts, len(starts))
        ]
        self._tree = shapely.STRtree(np.concatenate([np.empty(0, object), *batches]))

    def select_geometries(self, frame: MapFrame) -> LayerSelection:
        """Return the geometries near `frame`, which has the same projection and scale as the layer's frame."""
        left, top = ~self._frame.transform @ (frame.west, frame.north)
        indices = np.sort(self._tree.query(shapely.box(left, top, left + frame.width_mm, top + frame.height_mm)))
        return LayerSelection(shapely.transform(self._tree.geometries[indices], lambda xy: xy - (left, top)), indices)


def draw_landslides(
    canvas: MapCanvas,
    chunks: Iterable[Geometries],
    symbol: Symbol = LANDSLIDE_SYMBOL,
    progress: Progress = SILENT,
) -> None:
    """Draw the landslides in `chunks`, which are in degrees. Those too small to outline at this scale become dots."""
    centers = [np.empty((0, 2))]
    for chunk in chunks:
        landslides = canvas.frame.transform_to_paper(chunk, LONLAT_CRS)
        is_point = shapely.get_dimensions(landslides) == 0
        is_small = (shapely.length(landslides) < _MIN_OUTLINE_MM) & (~is_point | (is_point.sum() > _MAX_POINT_SYMBOLS))
        canvas.draw_geometries(landslides[~is_small], symbol)
        centers.append(shapely.get_coordinates(shapely.centroid(landslides[is_small])))
        progress.report(0)
    canvas.draw_dots(np.concatenate(centers), Symbol(fill=symbol.fill[: len("#rrggbb")], radius_mm=_DOT_RADIUS_MM))


def draw_overrides(canvas: MapCanvas, overrides: Sequence[Override]) -> None:
    """Outline `overrides`, and label them O1, O2 and so on."""
    polygons = np.array([shapely.geometry.shape(override.geometry) for override in overrides], object)
    polygons = canvas.frame.transform_to_paper(polygons, LONLAT_CRS)
    canvas.draw_geometries(polygons, Symbol("#ffffff", 1.8 * OVERRIDE_SYMBOL.width_mm), OVERRIDE_SYMBOL)
    visible_polygons = shapely.clip_by_rect(polygons, 0, 0, canvas.frame.width_mm, canvas.frame.height_mm)
    for number, polygon in enumerate(visible_polygons, 1):
        if polygon:
            center = polygon.point_on_surface()
            canvas.label_point(f"O{number}", center.x, center.y, _OVERRIDE_LABEL)


def get_reference_symbols(dimension: int, style_index: int) -> list[Symbol]:
    """Return the symbols of a settlement (`dimension` 0), a road (1) or a boundary (2), in the style `style_index`."""
    fill, boundary_color = _REFERENCE_COLORS[style_index % len(_REFERENCE_COLORS)]
    return [
        [Symbol("#111111", 0.3, fill, radius_mm=0.85)],
        [Symbol("#111111", 0.75), Symbol(fill, 0.4)],
        [Symbol(boundary_color, 0.25, dash_mm=1.2)],
    ][dimension]


def draw_reference_features(
    canvas: MapCanvas, geometries: Geometries, names: Sequence[str], style_index: int, progress: Progress = SILENT
) -> set[int]:
    """Draw points as settlements, lines as roads and polygons as boundaries, and return the dimensions that occur.

    `geometries` are in paper coordinates. Each has one of `names`, which is empty for no label.
    """
    parts, indices = shapely.get_parts(geometries, return_index=True)
    dimensions = shapely.get_dimensions(parts)
    is_drawn = (dimensions < 2) | (shapely.area(parts) >= _MIN_BOUNDARY_AREA_MM2)
    parts, indices, dimensions = parts[is_drawn], indices[is_drawn], dimensions[is_drawn]
    for dimension in (2, 1, 0):
        symbols = get_reference_symbols(dimension, style_index)
        canvas.draw_geometries(parts[dimensions == dimension], *symbols, z_index=2 - dimension)
        progress.report(0.1)
    frame = canvas.frame
    max_label_count = int(frame.width_mm * frame.height_mm / _AREA_PER_LABEL_MM2)
    part_names = np.array(names, object)[indices]
    is_named = part_names.astype(bool)

    for index in np.flatnonzero(is_named & (dimensions == 0))[:max_label_count]:
        canvas.label_point(part_names[index], parts[index].x, parts[index].y, _SETTLEMENT_LABEL)
    progress.report(0.4)

    # A road is often stored as many short lines with one name.
    roads = defaultdict(list)
    for index in np.flatnonzero(is_named & (dimensions == 1)):
        roads[part_names[index]].append(parts[index])
    for name in sorted(roads, key=lambda name: -shapely.length(roads[name]).sum())[:max_label_count]:
        for line in canvas.clip_geometries(np.array([shapely.line_merge(shapely.multilinestrings(roads[name]))])):
            canvas.label_line(name, line, _ROAD_LABEL, _ROAD_LABEL_SPACING_MM, offset_mm=2)
        progress.report(0.7)

    is_labeled = is_named & (shapely.area(parts) >= _MIN_LABELED_AREA_MM2)
    visible_parts = shapely.clip_by_rect(parts[is_labeled], 0, 0, frame.width_mm, frame.height_mm)
    for name, polygon in list(zip(part_names[is_labeled], visible_parts, strict=True))[:max_label_count]:
        if polygon.area >= _MIN_LABELED_AREA_MM2:
            center = polygon.point_on_surface()
            canvas.add_label(name, center.x, center.y, _BOUNDARY_LABEL)
    return set(dimensions.tolist())
