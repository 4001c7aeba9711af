"""Collect the vector layers of a printed map as SVG, and its labels as plain data.

Labels stay out of the SVG, so that users' text is never parsed as markup. All coordinates are millimetres on paper.
"""

import math
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries
from headscarp.cartography.frames import MapFrame

MM_PER_POINT = 25.4 / 72

_SVG_UNITS_PER_MM = 50
_SIMPLIFICATION_TOLERANCE_MM = 0.04
_CLIP_MARGIN_MM = 3
_COLLISION_CELL_MM = 12
_MAX_LABEL_LENGTH = 60


class Symbol(NamedTuple):
    """The style of a layer. Colours are `#rrggbb` or `#rrggbbaa`."""

    stroke: str = "none"
    width_mm: float = 0
    fill: str = "none"
    dash_mm: float = 0
    radius_mm: float = 0.5
    """Of the circle that marks a point."""


class LabelStyle(NamedTuple):
    """The type of a label."""

    size_points: float
    color: str
    is_bold: bool = False
    is_italic: bool = False


@dataclass(frozen=True)
class Label:
    """`text` centred on `x` and `y`, and rotated clockwise by `angle` degrees."""

    text: str
    x: float
    y: float
    angle: float
    style: LabelStyle


class MapCanvas:
    """The layers and labels in `frame`. Later layers cover earlier ones, and earlier labels exclude later ones."""

    def __init__(self, frame: MapFrame) -> None:
        self.frame = frame
        self.labels: list[Label] = []
        self._elements: dict[int, list[str]] = defaultdict(list)
        self._label_boxes: dict[tuple[int, int], list[shapely.Geometry]] = defaultdict(list)
        self._box = shapely.box(0, 0, frame.width_mm, frame.height_mm)

    def clip_geometries(self, geometries: Geometries) -> Geometries:
        """Return the parts of `geometries` that lie in the frame or just outside it, without invisible detail."""
        margin = _CLIP_MARGIN_MM
        bounds = -margin, -margin, self.frame.width_mm + margin, self.frame.height_mm + margin
        parts = shapely.get_parts(shapely.clip_by_rect(geometries, *bounds))
        simplified = shapely.simplify(parts, _SIMPLIFICATION_TOLERANCE_MM, preserve_topology=False)
        return shapely.get_parts(np.where(shapely.is_empty(simplified), parts, simplified))

    def draw_geometries(self, geometries: Geometries, *symbols: Symbol, z_index: int = 0) -> None:
        """Draw `geometries` once with each of `symbols`, above every layer with a lower `z_index`.

        A line is never filled, and a point is a circle.
        """
        parts = self.clip_geometries(geometries)
        dimensions = shapely.get_dimensions(parts)
        points = (shapely.get_coordinates(parts[dimensions == 0]) * _SVG_UNITS_PER_MM).round().astype(int).tolist()
        line_data = _format_path_data(parts[dimensions == 1], "")
        polygon_data = _format_path_data(shapely.get_rings(shapely.orient_polygons(parts[dimensions == 2])), "z")
        for symbol in symbols:
            radius = round(symbol.radius_mm * _SVG_UNITS_PER_MM)
            arcs = f"a{radius} {radius} 0 0 1 {2 * radius} 0a{radius} {radius} 0 0 1 {-2 * radius} 0z"
            circle_data = "".join(f"M{x - radius} {y}{arcs}" for x, y in points)
            stroke = f'stroke="{symbol.stroke}" stroke-width="{symbol.width_mm * _SVG_UNITS_PER_MM:g}"'
            if symbol.dash_mm:
                stroke += f' stroke-dasharray="{symbol.dash_mm * _SVG_UNITS_PER_MM:g}" stroke-linecap="butt"'
            for data, fill in ((polygon_data, symbol.fill), (line_data, "none"), (circle_data, symbol.fill)):
                if data:
                    self._elements[z_index].append(f'<path fill="{fill}" {stroke} d="{data}"/>')

    def draw_dots(self, points: Floats, symbol: Symbol) -> None:
        """Draw `points`, of shape (count, 2), as dots in the fill of `symbol`. Dots that coincide are drawn once."""
        step_mm = symbol.radius_mm
        positions = np.unique((points / step_mm).round() @ [1, 1j]) * step_mm * _SVG_UNITS_PER_MM
        # A very short line with round caps takes much less space than a circle.
        data = "".join(f"M{position.real:.0f} {position.imag:.0f}h1" for position in positions.tolist())
        width = 2 * symbol.radius_mm * _SVG_UNITS_PER_MM
        self._elements[0].append(f'<path fill="none" stroke="{symbol.fill}" stroke-width="{width:g}" d="{data}"/>')

    def add_label(self, text: str, x: float, y: float, style: LabelStyle, angle: float = 0) -> bool:
        """Add a label, and return True, unless it would leave the frame or overlap an earlier label."""
        text = _truncate_text(text)
        half_width = estimate_text_width(text, style) / 2 + 0.3
        half_height = style.size_points * MM_PER_POINT / 2
        cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        offsets = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (half_width, half_height)
        box = shapely.polygons(offsets @ [[cosine, sine], [-sine, cosine]] + (x, y))
        left, top, right, bottom = (int(value // _COLLISION_CELL_MM) for value in box.bounds)
        cells = list(product(range(left, right + 1), range(top, bottom + 1)))
        neighbors = [other for cell in cells for other in self._label_boxes[cell]]
        if not self._box.contains(box) or shapely.intersects(box, neighbors).any():
            return False
        for cell in cells:
            self._label_boxes[cell].append(box)
        self.labels.append(Label(text, float(x), float(y), angle, style))
        return True

    def label_point(self, text: str, x: float, y: float, style: LabelStyle, gap_mm: float = 1.4) -> bool:
        """Label the point at `x` and `y` on its first free side, and return False if no side is free."""
        x_offset = estimate_text_width(_truncate_text(text), style) / 2 + gap_mm
        y_offset = style.size_points * MM_PER_POINT / 2 + gap_mm
        offsets = (x_offset, -0.5), (-x_offset, -0.5), (0, -y_offset), (0, y_offset)
        return any(self.add_label(text, x + dx, y + dy, style) for dx, dy in offsets)

    def label_line(
        self, text: str, line: shapely.Geometry, style: LabelStyle, spacing_mm: float, offset_mm: float = 0
    ) -> None:
        """Label `line` about every `spacing_mm`, upright, on its straightest stretches and `offset_mm` above it."""
        width = estimate_text_width(_truncate_text(text), style)
        if line.length < 1.5 * width:
            return
        label_count = max(1, round(line.length / spacing_mm))
        fractions = (np.arange(label_count)[:, None] + np.linspace(0.25, 0.75, 9)) / label_count
        starts, ends = (
            shapely.get_coordinates(
                shapely.line_interpolate_point(line, (fractions * line.length + shift).clip(0))
            ).reshape(label_count, -1, 2)
            for shift in (-width / 2, width / 2)
        )
        for label_starts, label_ends in zip(starts, ends, strict=True):
            chords = label_ends - label_starts
            lengths = np.hypot(*chords.T)
            for index in np.argsort(-lengths)[:4]:
                angle = (math.degrees(math.atan2(chords[index, 1], chords[index, 0])) + 90) % 180 - 90
                normal = np.array([math.sin(math.radians(angle)), -math.cos(math.radians(angle))])
                x, y = label_starts[index] + chords[index] / 2 + offset_mm * normal
                if lengths[index] < 0.85 * width or self.add_label(text, x, y, style, angle):
                    break

    def to_svg(self) -> str:
        """Return the layers as an SVG document of the frame's size."""
        width, height = self.frame.width_mm, self.frame.height_mm
        paths = "".join(path for z_index in sorted(self._elements) for path in self._elements[z_index])
        view_box = f"0 0 {width * _SVG_UNITS_PER_MM} {height * _SVG_UNITS_PER_MM}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" viewBox="{view_box}" '
            f'stroke-linejoin="round" stroke-linecap="round">{paths}</svg>'
        )


def estimate_text_width(text: str, style: LabelStyle) -> float:
    """Estimate the width of `text` in millimetres, from the number of its narrow and wide characters."""
    em_count = sum(1 if unicodedata.east_asian_width(character) in "WF" else 0.52 for character in text)
    return em_count * style.size_points * MM_PER_POINT * (1.08 if style.is_bold else 1)


def smooth_lines(lines: Geometries) -> Geometries:
    """Round the corners of `lines` by one step of Chaikin's algorithm, keeping their end points."""
    vertices, line_indices = shapely.get_coordinates(lines, return_index=True)
    if not len(vertices):
        return lines
    has_previous = np.diff(line_indices, prepend=-1) == 0
    is_interior = (has_previous & np.roll(has_previous, -1))[:, None]
    cuts: list[Floats] = [
        np.where(is_interior, 0.75 * vertices + 0.25 * np.roll(vertices, shift, axis=0), vertices) for shift in (1, -1)
    ]
    return shapely.linestrings(np.stack(cuts, axis=1).reshape(-1, 2), indices=line_indices.repeat(2))


def _truncate_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"


def _format_path_data(lines: Geometries, terminator: str) -> str:
    """Format `lines` as SVG path data. The pairs that follow a move command are implicit line commands."""
    vertices, line_indices = shapely.get_coordinates(lines, return_index=True)
    numbers = list(map(str, (vertices * _SVG_UNITS_PER_MM).round().astype(int).ravel().tolist()))
    starts = (2 * np.flatnonzero(np.diff(line_indices, prepend=-1))).tolist()
    return "".join(f"M{' '.join(numbers[start:stop])}{terminator}" for start, stop in pairwise([*starts, len(numbers)]))
