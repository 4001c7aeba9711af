"""Divide an area into a series of map sheets."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import rasterio.features
import shapely

from headscarp.cartography.frames import MapFrame, project_area, round_scale_up
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS, Bounds, compute_lonlat_bounds, transform_geometries
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.limits import check_limit
from headscarp.maps.tiles import CogOverviewRaster
from headscarp.progress import SILENT, Progress

PaperSize = Literal["A4", "A3", "A2", "A1", "A0"]
Orientation = Literal["landscape", "portrait"]

# A footprint is traced on at most this many cells a side.
_FOOTPRINT_RESOLUTION = 1024


class _Paper(NamedTuple):
    long_side_mm: int
    short_side_mm: int
    panel_width_mm: int
    """Of the panel beside a landscape map."""
    panel_height_mm: int
    """Of the panel below a portrait map."""
    max_sheet_count: int


_PAPERS: dict[PaperSize, _Paper] = {
    "A4": _Paper(297, 210, 78, 82, 200),
    "A3": _Paper(420, 297, 92, 88, 200),
    "A2": _Paper(594, 420, 118, 105, 200),
    "A1": _Paper(841, 594, 152, 125, 200),
    "A0": _Paper(1189, 841, 200, 160, 100),
}
# The margin around a map holds its coordinates, and leaves the edge that printers cannot reach.
_MARGIN_MM = 16
# Above this many rows × columns, a series is refused without testing which of its sheets are empty.
_MAX_CANDIDATE_SHEETS = 40_000
_LIMIT_REMEDY = "Choose a smaller scale or larger paper, or give the bounds of a part of the map."


@dataclass(frozen=True)
class PageLayout:
    """The size of a page, and the position of its map and its panel of text, in millimetres from the upper left."""

    paper: PaperSize
    orientation: Orientation

    @property
    def page_size(self) -> tuple[int, int]:
        """The width and the height of the page."""
        long_side, short_side, *_ = _PAPERS[self.paper]
        return (long_side, short_side) if self.orientation == "landscape" else (short_side, long_side)

    @property
    def map_origin(self) -> tuple[int, int]:
        """The position of the map's upper left corner."""
        return _MARGIN_MM, _MARGIN_MM

    @property
    def map_size(self) -> tuple[int, int]:
        """The width and the height of the map."""
        width, height = (side - 2 * _MARGIN_MM for side in self.page_size)
        paper = _PAPERS[self.paper]
        if self.orientation == "landscape":
            return width - paper.panel_width_mm - _MARGIN_MM // 2, height
        return width, height - paper.panel_height_mm - _MARGIN_MM // 2

    @property
    def panel_box(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the panel."""
        width, height = self.page_size
        paper = _PAPERS[self.paper]
        inset = _MARGIN_MM // 2
        if self.orientation == "landscape":
            return width - inset - paper.panel_width_mm, inset, paper.panel_width_mm, height - 2 * inset
        return inset, height - inset - paper.panel_height_mm, width - 2 * inset, paper.panel_height_mm


class Sheet(NamedTuple):
    """One sheet, at `row` and `column` of its series, counted from the north-west."""

    row: int
    column: int
    frame: MapFrame

    @property
    def name(self) -> str:
        """The row as letters, followed by the column as a number: A1, A2, … and AA1 after Z1."""
        return f"{format_letters(self.row)}{self.column + 1}"


@dataclass(frozen=True)
class SheetSeries:
    """Sheets of one layout and scale that adjoin without overlapping, in row-major order."""

    layout: PageLayout
    sheets: list[Sheet]
    footprint: shapely.Geometry
    """All of the mapped ground, in the CRS of the sheets."""

    @property
    def scale(self) -> int:
        """The denominator of the scale."""
        return self.sheets[0].frame.scale

    def get_adjoining_names(self, sheet: Sheet) -> dict[str, str]:
        """Return the names of the sheets that adjoin `sheet`, by the keys top, bottom, left and right."""
        sides = {(-1, 0): "top", (1, 0): "bottom", (0, -1): "left", (0, 1): "right"}
        return {
            side: other.name
            for other in self.sheets
            if (side := sides.get((other.row - sheet.row, other.column - sheet.column)))
        }


def format_letters(index: int) -> str:
    """Format `index`, from 0, as A to Z, and then AA, AB and so on."""
    prefix_number, letter_index = divmod(index, 26)
    return (format_letters(prefix_number - 1) if prefix_number else "") + chr(ord("A") + letter_index)


def trace_footprint(raster: Raster, progress: Progress = SILENT) -> shapely.Geometry:
    """Return a multipolygon, in the CRS of `raster`, that covers its cells with data and little else."""
    grid = raster.grid
    # A power of two divides the blocks.
    step = min(BLOCK_SIZE, 2 ** _count_halvings(grid))
    is_mapped = np.zeros((math.ceil(grid.height / step), math.ceil(grid.width / step)), bool)
    for block in progress.track_items(grid.blocks, len(grid.blocks)):
        has_data = np.logical_or.reduceat(~np.isnan(raster.read(block)), range(0, block.height, step), axis=0)
        has_data = np.logical_or.reduceat(has_data, range(0, block.width, step), axis=1)
        is_mapped[block.row // step :, block.column // step :][: len(has_data), : has_data.shape[1]] = has_data
    shapes = rasterio.features.shapes(is_mapped.view(np.uint8), is_mapped)
    polygons = shapely.MultiPolygon([shapely.geometry.shape(polygon) for polygon, _ in shapes])
    return shapely.transform(
        polygons,
        lambda points: np.column_stack(grid.transform @ tuple(np.minimum(step * points, (grid.width, grid.height)).T)),
    )


def estimate_footprint(path: Path, grid: Grid) -> shapely.Geometry:
    """Trace the footprint of the COG at `path`, which is on `grid`, from an overview. Narrow parts may be missing."""
    footprint = trace_footprint(CogOverviewRaster(path, grid, _count_halvings(grid)))
    return footprint or trace_footprint(CogOverviewRaster(path, grid))


def plan_series(
    footprint: shapely.Geometry,
    grid: Grid,
    paper: PaperSize,
    scale: int | None = None,
    orientation: Orientation | None = None,
    bounds: Bounds | None = None,
) -> SheetSeries:
    """Cover `footprint`, which is in the CRS of `grid`, with sheets of `paper` at 1:`scale`, omitting empty sheets.

    By default, `scale` is the largest conventional one that fits on one sheet, and `orientation` is the one that needs
    fewer sheets or allows a larger scale. With `bounds`, in degrees, only the part of `footprint` in them is covered.
    Raises `LimitError` if the series is too long.
    """
    area = _clip_to_bounds(footprint, grid, bounds) if bounds else footprint
    orientations: tuple[Orientation, ...] = (orientation,) if orientation else ("landscape", "portrait")
    layouts = [PageLayout(paper, name) for name in orientations]
    projection, area = project_area(area, grid.crs, grid.crs, max(max(layout.map_size) for layout in layouts))
    shapely.prepare(area)
    west, south, east, north = area.bounds
    size_meters = np.array([east - west, north - south]) / projection.units_per_meter
    max_sheet_count = _PAPERS[paper].max_sheet_count

    def list_sheets(layout: PageLayout) -> list[Sheet]:
        fitting_scales = 1000 * size_meters / layout.map_size
        sheet_scale = scale or round_scale_up(fitting_scales.max())
        column_count, row_count = (math.ceil(value / sheet_scale) for value in fitting_scales)
        if row_count * column_count > _MAX_CANDIDATE_SHEETS:
            check_limit(row_count * column_count, max_sheet_count, f"sheets of {paper}", _LIMIT_REMEDY)
        width_mm, height_mm = layout.map_size
        extent = MapFrame.from_center(
            projection, sheet_scale, area.bounds, (column_count * width_mm, row_count * height_mm)
        )
        rows, columns = np.indices((row_count, column_count)).reshape(2, -1)
        wests, norths = extent.transform @ (columns * width_mm, rows * height_mm)
        easts, souths = extent.transform @ ((columns + 1) * width_mm, (rows + 1) * height_mm)
        frame = replace(extent, width_mm=width_mm, height_mm=height_mm)
        return [
            Sheet(int(rows[index]), int(columns[index]), replace(frame, west=wests[index], north=norths[index]))
            for index in np.flatnonzero(shapely.intersects(area, shapely.box(wests, souths, easts, norths)))
        ]

    layout, sheets = min(
        ((layout, list_sheets(layout)) for layout in layouts),
        key=lambda candidate: (len(candidate[1]), candidate[1][0].frame.scale),
    )
    check_limit(len(sheets), max_sheet_count, f"sheets of {paper}", _LIMIT_REMEDY)
    return SheetSeries(layout, sheets, transform_geometries(np.array([footprint]), grid.crs, projection.crs)[0])


def _count_halvings(grid: Grid) -> int:
    return max(0, math.ceil(math.log2(max(grid.window.shape) / _FOOTPRINT_RESOLUTION)))


def _clip_to_bounds(footprint: shapely.Geometry, grid: Grid, bounds: Bounds) -> shapely.Geometry:
    """Return the part of `footprint` in `bounds`, or raise `InputError` if there is none."""
    # Bounds that reach far from the map may not be transformable to its CRS.
    west, south, east, north = compute_lonlat_bounds(grid.bounds, grid.crs) or bounds
    shift = 360 * round((west + east - bounds[0] - bounds[2]) / 720)
    box = shapely.box(bounds[0] + shift, bounds[1], bounds[2] + shift, bounds[3])
    if bounds[2] - bounds[0] >= 360:
        box = shapely.box(west, bounds[1], east, bounds[3])
    box = box.intersection(shapely.box(west, south, east, north))
    (cell_box,) = transform_to_cell_units(np.array([shapely.segmentize(box, (east - west) / 32)]), LONLAT_CRS, grid)
    area = (
        footprint.intersection(shapely.affinity.affine_transform(cell_box, grid.transform.to_shapely()))
        if box.area
        else box
    )
    if not area.area:
        raise InputError(
            "bounds_off_the_map", f"bounds contain no mapped ground, got {list(bounds)} as west, south, east and north."
        )
    return area
