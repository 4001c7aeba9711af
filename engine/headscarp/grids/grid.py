"""Grids of cells, and the windows and blocks in which they are processed."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from affine import Affine

from headscarp.arrays import Floats, Integers, Mask
from headscarp.grids.crs import Bounds, get_world_width, transform_points

BLOCK_SIZE = 512


class Window(NamedTuple):
    """A rectangle of cells whose upper left cell is at `row` and `column`. It may extend outside its grid."""

    row: int
    column: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width in cells."""
        return self.height, self.width

    @property
    def ranges(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The (start, stop) of the rows and of the columns, in the form that rasterio accepts as a window."""
        return (self.row, self.row + self.height), (self.column, self.column + self.width)

    def with_padding(self, cells: int) -> "Window":
        """Return this window extended by `cells` on every side. A negative value shrinks it."""
        return Window(self.row - cells, self.column - cells, self.height + 2 * cells, self.width + 2 * cells)

    def downsample(self, factor: int) -> "Window":
        """Return this window on a grid whose cells are `factor` times as large. `factor` must divide its origin."""
        return Window(*(-(-cells // factor) for cells in self))

    def intersect_with(self, other: "Window") -> "Window | None":
        """Return the intersection of this window and `other`, or None if it is empty."""
        row = max(self.row, other.row)
        column = max(self.column, other.column)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.column + self.width, other.column + other.width) - column
        return Window(row, column, height, width) if height > 0 and width > 0 else None

    def get_slices_in(self, outer: "Window") -> tuple[slice, slice]:
        """Return the row and column slices that select this window from an array that covers `outer`."""
        row, column = self.row - outer.row, self.column - outer.column
        return slice(row, row + self.height), slice(column, column + self.width)


@dataclass(frozen=True)
class Grid:
    """A grid of `height` × `width` cells in `crs`.

    `transform` maps (column, row) to (x, y). Integer coordinates are cell corners, so centres are at +0.5.
    """

    crs: str
    transform: Affine
    height: int
    width: int

    @property
    def window(self) -> Window:
        """The window that covers the whole grid."""
        return Window(0, 0, self.height, self.width)

    @property
    def cell_count(self) -> int:
        """The number of cells, with or without data."""
        return self.height * self.width

    @property
    def blocks_per_row(self) -> int:
        """The number of blocks across the grid's width."""
        return math.ceil(self.width / BLOCK_SIZE)

    @cached_property
    def blocks(self) -> list[Window]:
        """The square windows of side `BLOCK_SIZE` that tile the grid in row-major order, clipped at its edges."""
        return _build_blocks(self.height, self.width)

    def get_block_index(self, row: Any, column: Any) -> Any:
        """Return the index in `blocks` of the block that contains `row` and `column`, which may be arrays."""
        return row // BLOCK_SIZE * self.blocks_per_row + column // BLOCK_SIZE

    def list_overlapping_blocks(self, window: Window) -> list[Window]:
        """Return the blocks that have a cell in `window`, in row-major order."""
        rows, columns = (
            range(max(start, 0) // BLOCK_SIZE * BLOCK_SIZE, min(stop, length), BLOCK_SIZE)
            for (start, stop), length in zip(window.ranges, self.window.shape, strict=True)
        )
        blocks = self.blocks
        return [blocks[self.get_block_index(row, column)] for row in rows for column in columns]

    @property
    def bounds(self) -> Bounds:
        """The bounding box (west, south, east, north) in the grid's CRS."""
        x, y = self.cells_to_map(np.array([0, 0, 1.0, 1]) * self.height, np.array([0, 1.0, 0, 1]) * self.width)
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def cells_to_map(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """Convert fractional `rows` and `columns` to x and y in the grid's CRS."""
        transform = self.transform
        return (
            transform.c + transform.a * columns + transform.b * rows,
            transform.f + transform.d * columns + transform.e * rows,
        )

    def transform_to_cells(self, x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats]:
        """Convert `x` and `y` in `crs` to fractional rows and columns, which are not finite where that fails."""
        x, y = transform_points(x, y, crs, self.crs)
        return self.map_to_cells(self.unwrap_longitudes(x), y)

    def locate_points(self, x: Floats, y: Floats, crs: str) -> tuple[Mask, Integers, Integers]:
        """Return a mask of the points (`x`, `y`) in `crs` that lie on the grid, and the rows and columns of those."""
        rows, columns = self.transform_to_cells(x, y, crs)
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        return inside, rows[inside].astype(np.int64), columns[inside].astype(np.int64)

    def unwrap_longitudes(self, x: Floats) -> Floats:
        """Shift each `x` by one world width if that brings it nearer to the grid's centre.

        Some grids use longitudes from 0 to 360, and some cross the antimeridian.
        """
        world_width = get_world_width(self.crs)
        if not world_width:
            return x
        west, _, east, _ = self.bounds
        with np.errstate(invalid="ignore"):
            offsets = x - (west + east) / 2
            return np.where(np.abs(offsets) > (0.5 + 1e-12) * world_width, x - world_width * np.sign(offsets), x)

    def map_to_cells(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert `x` and `y` in the grid's CRS to fractional rows and columns."""
        transform = self.transform
        with np.errstate(invalid="ignore"):
            # Subtracting the origin first keeps a point on a cell's edge exactly on it.
            x, y = x - transform.c, y - transform.f
            return (transform.a * y - transform.d * x) / transform.determinant, (
                transform.e * x - transform.b * y
            ) / transform.determinant

    def get_subgrid(self, window: Window) -> "Grid":
        """Return the grid of the cells in `window`, which may extend outside this grid."""
        return Grid(self.crs, self.transform @ Affine.translation(window.column, window.row), *window.shape)

    def north_up(self) -> "Grid":
        """Return an unrotated grid with the same extent and cell size, whose first cell is in the north-west."""
        transform = self.transform
        if transform.b == transform.d == 0 and transform.a > 0 > transform.e:
            return self
        cell_width = math.hypot(transform.a, transform.d)
        cell_height = math.hypot(transform.b, transform.e)
        if abs(transform.d) > abs(transform.a):
            cell_width, cell_height = cell_height, cell_width
        west, south, east, north = self.bounds
        height = math.ceil((north - south) / cell_height - 1e-6)
        width = math.ceil((east - west) / cell_width - 1e-6)
        return Grid(self.crs, Affine(cell_width, 0, west, 0, -cell_height, north), height, width)


# The cache is shared because each request creates new Grid objects, and a large grid has thousands of blocks.
@lru_cache(maxsize=64)
def _build_blocks(height: int, width: int) -> list[Window]:
    return [
        Window(row, column, min(BLOCK_SIZE, height - row), min(BLOCK_SIZE, width - column))
        for row in range(0, height, BLOCK_SIZE)
        for column in range(0, width, BLOCK_SIZE)
    ]
