"""Draw the inset that locates one sheet in the mapped area and among the other sheets of its series."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from headscarp.cartography.canvas import LabelStyle, MapCanvas, Symbol
from headscarp.cartography.fills import colorize_codes, encode_background, lighten_color, sample_codes
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.series import Sheet, SheetSeries
from headscarp.grids.rasters import Raster

_PIXEL_MM = 0.15
_WHITE_FRACTION = 0.4
_SHEET_SYMBOL = Symbol("#1d2a2e", 0.12)
_CURRENT_SHEET_SYMBOL = Symbol("#0b4fd1", 0.55, "#0b4fd133")
_MIN_LABEL_POINTS = 4
_MAX_LABEL_POINTS = 11
# A sheet that is smaller than this in the inset is also circled.
_MIN_VISIBLE_SHEET_MM = 2


def draw_index_map(
    series: SheetSeries, sheet: Sheet, levels: Raster, colors: Sequence[str], max_size_mm: tuple[float, float]
) -> tuple[MapCanvas, bytes]:
    """Return the canvas and the JPEG background of the inset of `sheet`, which shows `levels` in `colors`."""
    boxes = shapely.box(*np.array([other.frame.bounds for other in series.sheets]).T)
    west, south, east, north = bounds = shapely.total_bounds([series.footprint, *boxes])
    projection = sheet.frame.projection
    size_meters = 1.08 * np.array([east - west, north - south]) / projection.units_per_meter
    scale = math.ceil((1000 * size_meters / max_size_mm).max())
    width_mm, height_mm = np.maximum(1000 * size_meters / scale, 0.5 * min(max_size_mm)).tolist()
    frame = MapFrame.from_center(projection, scale, tuple(bounds), (width_mm, height_mm))
    codes = sample_codes(levels, frame.get_grid(_PIXEL_MM))
    colors = [lighten_color(color, _WHITE_FRACTION) for color in colors]

    canvas = MapCanvas(frame)
    boxes = frame.transform_to_paper(boxes, frame.crs)
    current_box = boxes[series.sheets.index(sheet)]
    sheet_width_mm = sheet.frame.width_mm * series.scale / scale
    canvas.draw_geometries(boxes, _SHEET_SYMBOL)
    canvas.draw_geometries(np.array([current_box]), _CURRENT_SHEET_SYMBOL)
    if sheet_width_mm < _MIN_VISIBLE_SHEET_MM:
        canvas.draw_geometries(np.array([current_box.centroid.buffer(_MIN_VISIBLE_SHEET_MM)]), _CURRENT_SHEET_SYMBOL)
    style = LabelStyle(min(_MAX_LABEL_POINTS, 1.1 * sheet_width_mm), "#1d2a2e")
    if len(boxes) > 1 and style.size_points >= _MIN_LABEL_POINTS:
        for other, center in zip(series.sheets, shapely.centroid(boxes), strict=True):
            canvas.add_label(other.name, center.x, center.y, style._replace(is_bold=other == sheet))
    return canvas, encode_background(colorize_codes(codes, colors))
