"""The coordinate grid of a printed map, the ticks of longitude and latitude on its edges, and its scale bar."""

import math
from typing import Literal, NamedTuple

import numpy as np
import shapely

from headscarp.cartography.canvas import MapCanvas, Symbol
from headscarp.cartography.frames import MapFrame

Side = Literal["top", "bottom", "left", "right"]

_GRID_SYMBOL = Symbol("#1d2a2e80", 0.1)
_ARC_SECOND_INTERVALS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 18000, 36000, 108000)
_EDGE_SAMPLE_COUNT = 65
# A label that is nearer to a corner would overhang it.
_CORNER_CLEARANCE_MM = 4


class Tick(NamedTuple):
    """A coordinate on one `side` of a frame, at `position_mm` from that side's left or top end."""

    side: Side
    position_mm: float
    text: str


class ScaleBar(NamedTuple):
    """A bar of `length_mm`, whose `labels` mark its start and the end of each of its equal divisions."""

    length_mm: float
    labels: list[str]
    unit: str


def round_interval_up(value: float) -> float:
    """Return the smallest product of 1, 2 or 5 and a power of ten that is at least `value`."""
    magnitude = 10 ** math.floor(math.log10(value))
    return next(mantissa * magnitude for mantissa in (1, 2, 5, 10) if mantissa * magnitude >= value * (1 - 1e-9))


def select_grid_interval(frame: MapFrame) -> float:
    """Return the distance between the grid lines of `frame`, in the units of its CRS."""
    min_spacing_mm = np.clip(max(frame.width_mm, frame.height_mm) / 8, 18, 39)
    return round_interval_up(min_spacing_mm * frame.units_per_mm)


def list_grid_ticks(frame: MapFrame) -> list[Tick]:
    """List the eastings on the top and bottom of `frame`, and the northings on its left and right."""
    eastings, northings = _list_grid_lines(frame)
    sides: list[tuple[Side, dict[float, float], float]] = [
        ("top", eastings, frame.width_mm),
        ("bottom", eastings, frame.width_mm),
        ("left", northings, frame.height_mm),
        ("right", northings, frame.height_mm),
    ]
    return [
        Tick(side, position, f"{value:.0f}")
        for side, positions, length in sides
        for value, position in positions.items()
        if _CORNER_CLEARANCE_MM <= position <= length - _CORNER_CLEARANCE_MM
    ]


def draw_grid_lines(canvas: MapCanvas) -> None:
    """Draw the grid lines that `list_grid_ticks` labels."""
    frame = canvas.frame
    eastings, northings = _list_grid_lines(frame)
    lines = [
        *(shapely.LineString([(x, 0), (x, frame.height_mm)]) for x in eastings.values()),
        *(shapely.LineString([(0, y), (frame.width_mm, y)]) for y in northings.values()),
    ]
    canvas.draw_geometries(np.array(lines, object), _GRID_SYMBOL)


def list_degree_ticks(frame: MapFrame) -> list[Tick]:
    """List round WGS 84 longitudes on the top and bottom of `frame`, and latitudes on its left and right."""
    x = np.linspace(0, frame.width_mm, _EDGE_SAMPLE_COUNT)
    y = np.linspace(0, frame.height_mm, _EDGE_SAMPLE_COUNT)
    edges: dict[Side, tuple[np.ndarray, np.ndarray, str]] = {
        "top": (x, frame.paper_to_lonlat(x, 0 * x)[0], "EW"),
        "bottom": (x, frame.paper_to_lonlat(x, 0 * x + frame.height_mm)[0], "EW"),
        "left": (y, frame.paper_to_lonlat(0 * y, y)[1], "NS"),
        "right": (y, frame.paper_to_lonlat(0 * y + frame.width_mm, y)[1], "NS"),
    }
    min_spacing_mm = np.clip(max(frame.width_mm, frame.height_mm) / 6, 13, 70)
    ticks = []
    intervals: dict[str, int] = {}
    for side, (positions, degrees, hemispheres) in edges.items():
        seconds = 3600 * np.unwrap(degrees, period=360)
        # Around a pole, a coordinate occurs twice on one edge.
        if abs(np.sign(np.diff(seconds)).sum()) != _EDGE_SAMPLE_COUNT - 1:
            continue
        min_interval = min_spacing_mm * np.ptp(seconds) / positions[-1]
        interval = next((value for value in _ARC_SECOND_INTERVALS if value >= min_interval), _ARC_SECOND_INTERVALS[-1])
        interval = intervals.setdefault(hemispheres, interval)
        order = np.argsort(seconds)
        for value in range(math.ceil(seconds.min() / interval) * interval, math.ceil(seconds.max()), interval):
            position = float(np.interp(value, seconds[order], positions[order]))
            if _CORNER_CLEARANCE_MM <= position <= positions[-1] - _CORNER_CLEARANCE_MM:
                ticks.append(Tick(side, position, _format_angle(value, hemispheres, show_seconds=interval < 60)))
    return ticks


def build_scale_bar(frame: MapFrame, max_length_mm: float) -> ScaleBar:
    """Build the longest bar of two to five round divisions that fits in `max_length_mm`, at the scale of `frame`."""
    max_meters = max_length_mm * frame.scale / 1000
    division_meters = round_interval_up(max_meters / 5.5)
    division_count = int(max_meters / division_meters)
    unit, unit_meters = ("km", 1000) if division_meters >= 1000 else ("m", 1)
    labels = [f"{index * division_meters / unit_meters:g}" for index in range(division_count + 1)]
    return ScaleBar(division_count * division_meters * 1000 / frame.scale, labels, unit)


def _list_grid_lines(frame: MapFrame) -> tuple[dict[float, float], dict[float, float]]:
    """Return the paper x of each grid line's easting, and the paper y of each grid line's northing."""
    interval = select_grid_interval(frame)
    west, south, east, north = frame.bounds

    def list_multiples(low: float, high: float) -> list[float]:
        return [index * interval for index in range(math.ceil(low / interval), math.floor(high / interval) + 1)]

    return (
        {easting: (easting - west) / frame.units_per_mm for easting in list_multiples(west, east)},
        {northing: (north - northing) / frame.units_per_mm for northing in list_multiples(south, north)},
    )


def _format_angle(arc_seconds: int, hemispheres: str, *, show_seconds: bool) -> str:
    arc_seconds = (arc_seconds + 180 * 3600) % (360 * 3600) - 180 * 3600
    minutes, seconds = divmod(abs(arc_seconds), 60)
    seconds_text = f"{seconds:02}″" if show_seconds else ""
    return f"{minutes // 60}°{minutes % 60:02}′{seconds_text}{hemispheres[arc_seconds < 0]}"
