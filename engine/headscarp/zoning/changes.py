"""Compare two zonings: the polygons whose level differs, and their areas."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.errors import InputError
from headscarp.grids.grid import Grid, Window
from headscarp.tables import Table
from headscarp.zoning.causes import resample_codes
from headscarp.zoning.inputs import check_zoning_grid_size
from headscarp.zoning.regions import Regions, sum_areas, trace_regions
from headscarp.zoning.rules import LevelCode
from headscarp.zoning.zones import Zoning

_CODE_COUNT = len(LevelCode) + 1


@dataclass(frozen=True, eq=False)
class ZoningChanges:
    """Parallel arrays with one entry per connected area that changed from one level to another, and their totals."""

    crs: str
    polygons: Geometries
    old_levels: Integers
    """Level codes, with 0 for no data."""
    new_levels: Integers
    areas_km2: Floats
    table: Table
    """The number of polygons and their area for each pair of levels."""


def compare_zonings(old: Zoning, new: Zoning) -> ZoningChanges:
    """Find the ground whose level code differs between `old` and `new`.

    If their grids differ, `old` is resampled to the grid of `new`, extended to cover both.
    """
    grid = new.grid if old.grid == new.grid else _extend_grid(new.grid, old.grid)
    check_zoning_grid_size(grid)
    old_levels = resample_codes(old.levels, old.grid, grid)
    new_levels = resample_codes(new.levels, new.grid, grid)
    transitions = np.where(old_levels == new_levels, np.uint8(0), old_levels * np.uint8(_CODE_COUNT) + new_levels)
    polygons = trace_regions(transitions, grid)
    regions = Regions(transitions)
    codes = regions.codes
    areas = sum_areas(grid, (len(codes) + 1,), regions.label_cells())[1:]

    rows = []
    for code in np.unique(codes).tolist():
        old_code, new_code = divmod(code, _CODE_COUNT)
        names = _get_level_name(old, old_code), _get_level_name(new, new_code)
        rows.append([old_code, new_code, *names, np.count_nonzero(codes == code), areas[codes == code].sum()])
    columns = ["old_code", "new_code", "old_level", "new_level", "polygons", "area_km2"]
    table = Table.from_rows("zoning_changes", "Changes of level", columns, rows)
    return ZoningChanges(grid.crs, polygons, codes // _CODE_COUNT, codes % _CODE_COUNT, areas, table)


def _get_level_name(zoning: Zoning, code: int) -> str:
    return zoning.record.rules.get_level(code).name if code else "no data"


def _extend_grid(grid: Grid, other: Grid) -> Grid:
    """Add rows and columns to `grid` until it covers `other`."""
    outline = shapely.segmentize(shapely.box(0, 0, other.width, other.height), 16)
    outline_columns, outline_rows = shapely.get_coordinates(outline).T
    rows, columns = grid.transform_to_cells(*other.cells_to_map(outline_rows, outline_columns), other.crs)
    if not np.isfinite([rows, columns]).all():
        raise InputError("different_grids", "old cannot be transformed to the CRS of new. Compare zonings of one area.")
    top = min(0, math.floor(rows.min()))
    left = min(0, math.floor(columns.min()))
    bottom = max(grid.height, math.ceil(rows.max()))
    right = max(grid.width, math.ceil(columns.max()))
    return grid.get_subgrid(Window(top, left, bottom - top, right - left))
