"""Lay out a figure: lettered panels that show the same ground, with legends, a scale bar and a north arrow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import shapely

from headscarp.cartography.canvas import MapCanvas
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.graticule import build_scale_bar, list_degree_ticks
from headscarp.cartography.series import format_letters
from headscarp.progress import Progress
from headscarp_backend.features.exports.map_blocks import LegendEntry, describe_map
from headscarp_backend.features.exports.typesetting import compile_template

_CONTENT_WIDTH_MM = 170
_GUTTER_MM = 5
_MAX_HEIGHT_TO_WIDTH = 1.2


@dataclass(frozen=True)
class FigurePanel:
    """One map of a figure."""

    title: str
    canvas: MapCanvas
    background: bytes
    legend: Sequence[LegendEntry]
    is_ramp: bool = False
    """Whether the entries of `legend` are the evenly spaced stops of a colour ramp."""


def fit_panel_frame(area: shapely.Geometry, crs: str, panel_count: int) -> MapFrame:
    """Return the frame that shows `area`, which is in `crs`, in each of `panel_count` panels."""
    column_count = _count_columns(panel_count)
    width_mm = (_CONTENT_WIDTH_MM - _GUTTER_MM * (column_count - 1)) / column_count
    return MapFrame.from_area(area, crs, (width_mm, _MAX_HEIGHT_TO_WIDTH * width_mm))


def render_figure(
    title: str, footer: str, panels: Sequence[FigurePanel], output_format: Literal["pdf", "png"], progress: Progress
) -> bytes:
    """Render `panels`, whose frame is from `fit_panel_frame`. A legend that all of them share is printed once."""
    frame = panels[0].canvas.frame
    column_count = _count_columns(len(panels))
    has_shared_legend = all(panel.legend == panels[0].legend and not panel.is_ramp for panel in panels)
    ticks = list_degree_ticks(frame)
    panel_documents = []
    for index, panel in enumerate(panels):
        sides = ("bottom", "left") if index % column_count == 0 else ("bottom",)
        panel_ticks = [tick for tick in ticks if tick.side in sides]
        panel_documents.append(
            {
                "title": f"({format_letters(index).lower()}) {panel.title}" if len(panels) > 1 else panel.title,
                "map": describe_map(panel.canvas, panel.background, degree_ticks=panel_ticks),
                "legend": [] if has_shared_legend else panel.legend,
                "is_ramp": panel.is_ramp,
            }
        )
    document = {
        "title": title,
        "footer": footer,
        "column_count": column_count,
        "panels": panel_documents,
        "legend": panels[0].legend if has_shared_legend else [],
        "scale_bar": build_scale_bar(frame, 40)._asdict(),
        "north_angle": frame.north_angle,
    }
    return compile_template("figure.typ", document, progress, output_format=output_format)


def _count_columns(panel_count: int) -> int:
    return {1: 1, 2: 2, 4: 2}.get(panel_count, 3 if panel_count <= 9 else 4)
