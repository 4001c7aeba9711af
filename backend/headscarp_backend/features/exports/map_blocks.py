"""Describe drawn maps and their legends for the templates."""

from collections.abc import Sequence
from typing import Any, Literal

from headscarp.cartography.canvas import LabelStyle, MapCanvas, Symbol
from headscarp.cartography.graticule import Tick, build_scale_bar, list_grid_ticks
from headscarp.grids.crs import format_crs_title
from headscarp.maps.styles import LegendItem
from headscarp_backend.features.exports.pdf import PdfBlock
from headscarp_backend.features.exports.typesetting import ImageFile

type SampleShape = Literal["point", "line", "area"]
type LegendEntry = dict[str, Any]
"""The argument of `render-legend-sample` in `common.typ`, with the entry's `text`."""


def describe_map(
    canvas: MapCanvas,
    background: bytes,
    grid_ticks: Sequence[Tick] = (),
    degree_ticks: Sequence[Tick] = (),
    tick_size_points: float = 6.5,
) -> dict[str, Any]:
    """Return the argument of `render-map-frame` for `canvas` over the JPEG `background`."""
    return {
        "width": canvas.frame.width_mm,
        "height": canvas.frame.height_mm,
        "images": [ImageFile(".jpg", background), ImageFile(".svg", canvas.to_svg().encode())],
        "labels": [
            {"x": label.x, "y": label.y, "angle": label.angle, **_describe_text(label.text, label.style)}
            for label in canvas.labels
        ],
        "grid_ticks": [tick._asdict() for tick in grid_ticks],
        "degree_ticks": [tick._asdict() for tick in degree_ticks],
        "tick_size": tick_size_points,
    }


def build_map_block(canvas: MapCanvas, background: bytes, legend: Sequence[LegendEntry] = ()) -> PdfBlock:
    """Build a document's map, with grid coordinates, a scale bar, a north arrow and `legend`.

    A page may be scaled down to fit, so the map has no numeric scale.
    """
    frame = canvas.frame
    return {
        "kind": "map",
        "map": describe_map(canvas, background, list_grid_ticks(frame)),
        "caption": format_crs_title(frame.crs),
        "scale_bar": build_scale_bar(frame, 0.3 * frame.width_mm)._asdict(),
        "north_angle": frame.north_angle,
        "legend": legend,
    }


def build_symbol_entry(text: str, shape: SampleShape, *symbols: Symbol) -> LegendEntry:
    """Build the legend entry `text`, whose sample is a `shape` drawn with each of `symbols`."""
    return {"text": text, "shape": shape, "symbols": [symbol._asdict() for symbol in symbols]}


def build_label_entry(text: str, sample: str, style: LabelStyle) -> LegendEntry:
    """Build the legend entry `text`, whose sample is the label `sample` in `style`."""
    return {"text": text, "shape": "label", "label": _describe_text(sample, style)}


def build_swatch_entries(items: Sequence[LegendItem]) -> list[LegendEntry]:
    """Build a legend entry with a swatch for each of `items`."""
    return [{"text": item.name, "shape": "swatch", "color": item.colour} for item in items]


def _describe_text(text: str, style: LabelStyle) -> dict[str, Any]:
    return {
        "text": text,
        "size": style.size_points,
        "color": style.color,
        "is_bold": style.is_bold,
        "is_italic": style.is_italic,
    }
