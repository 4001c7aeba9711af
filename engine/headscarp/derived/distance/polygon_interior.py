"""A scanline test for the cells whose centres are inside polygons, by the nonzero winding rule.

Each edge that crosses a row adds 1 or -1, by its direction, to all later cells in the row. All exterior rings have the
same orientation, so the sum is 0 only outside every polygon, even if polygons overlap. Rasterising with GDAL instead
would need a Python dictionary for each polygon.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely
from pyproj import CRS, Transformer

from headscarp.arrays import Geometries, Integers, Mask
from headscarp.derived.distance.edges import expand_run_lengths, explode_geometries, extract_edges
from headscarp.derived.distance.topocentric_frame import TopocentricFrame
from headscarp.grids.crs import Bounds, get_world_width, transform_points
from headscarp.grids.grid import Grid, Window


class ScanlineIntersector:
    """A finder of the points at which polygons in `crs` cross the centre lines of the rows of `grid`."""

    def __init__(self, grid: Grid, crs: str, frame: TopocentricFrame) -> None:
        self._grid, self._crs, self._frame = grid, crs, frame
        self._boxes = _compute_clip_boxes(grid, crs)

    def find_crossings(self, parts: Geometries) -> Integers:
        """Return the row crossings of the polygons in `parts`, each encoded as an integer.

        The code is twice the flat index in rows of width + 1 cells, plus 1 if the edge runs towards higher rows.
        """
        edges = self._frame.densify_edges(extract_edges(self._clip_polygons(parts)), self._crs)
        rows, columns = self._grid.transform_to_cells(edges.vertices[:, 0], edges.vertices[:, 1], self._crs)
        edges = edges.select_by_mask(np.isfinite(rows[edges.starts] + rows[edges.ends]))
        next_rows = np.ceil(np.nan_to_num(rows) - 0.5).clip(0, self._grid.height).astype(np.int64)
        first, last = next_rows[edges.starts], next_rows[edges.ends]
        edge_indices, offset = expand_run_lengths(np.abs(last - first))
        row = np.minimum(first, last)[edge_indices] + offset
        start = edges.starts[edge_indices]
        end = edges.ends[edge_indices]
        fraction = (row + 0.5 - rows[start]) / (rows[end] - rows[start])
        column = np.ceil(columns[start] + fraction * (columns[end] - columns[start]) - 0.5)
        flat_indices = row * (self._grid.width + 1) + column.clip(0, self._grid.width).astype(np.int64)
        crossings: Integers = 2 * flat_indices + (last > first)[edge_indices]
        return crossings

    def _clip_polygons(self, parts: Geometries) -> Geometries:
        """Clip the polygons in `parts` to the grid's vicinity, as distant vertices may be invalid in its CRS."""
        polygons = parts[shapely.get_dimensions(parts) == 2]
        bounds = shapely.bounds(polygons)
        clipped_batches = []
        for box in self._boxes:
            within = ((bounds[:, :2] >= box[:2]) & (bounds[:, 2:] <= box[2:])).all(axis=1)
            intersecting = ((bounds[:, 2:] >= box[:2]) & (bounds[:, :2] <= box[2:])).all(axis=1)
            repaired = shapely.make_valid(polygons[intersecting & ~within], method="structure")
            clipped = np.concatenate(
                [polygons[within], explode_geometries(shapely.intersection(repaired, shapely.box(*box)))]
            )
            # A part that ends on the seam of a global grid must be assigned to one side of it.
            shift = np.subtract(box[:2], self._boxes[0][:2])
            clipped_batches.append(shapely.transform(clipped, partial(np.add, -shift)) if shift.any() else clipped)
        polygons = np.concatenate(clipped_batches)
        oriented: Geometries = shapely.orient_polygons(polygons[shapely.get_dimensions(polygons) == 2])
        return oriented


class PolygonInterior:
    """The cells of `grid` inside polygons, from the batches of their `crossings`. It holds 16 bytes per crossing."""

    def __init__(self, grid: Grid, crossings: Sequence[Integers]) -> None:
        ordered = np.sort(np.concatenate(crossings))
        self._stride, self._flat_indices = grid.width + 1, ordered >> 1
        self._winding_numbers = np.concatenate([[0], np.cumsum(2 * (ordered & 1) - 1)])

    def compute_mask(self, window: Window) -> Mask:
        """Return a mask, with the shape of `window`, of the cells whose centres are inside a polygon."""
        row_starts = (window.row + np.arange(window.height)) * self._stride
        flat_indices = row_starts[:, None] + window.column + np.arange(window.width)
        initial_windings = self._winding_numbers[np.searchsorted(self._flat_indices, row_starts)]
        inside: Mask = (
            self._winding_numbers[np.searchsorted(self._flat_indices, flat_indices, "right")]
            != initial_windings[:, None]
        )
        return inside


def _compute_clip_boxes(grid: Grid, crs: str) -> list[Bounds]:
    """Return the bounds of `grid` in `crs`, followed for a geographic CRS by copies shifted by ±360°."""
    if CRS(crs).is_geographic and (world_width := get_world_width(crs)):
        transformer = Transformer.from_crs(grid.crs, crs, always_xy=True)
        west, south, east, north = transformer.transform_bounds(*grid.bounds, densify_pts=200)
        east += world_width if east < west else 0
        return [(west + shift, south, east + shift, north) for shift in (0, -world_width, world_width)]
    # Interior points are sampled too: if the grid is far larger than the projection's domain, its transformed outline
    # does not enclose it.
    rows, columns = np.meshgrid(np.linspace(0, grid.height, 129), np.linspace(0, grid.width, 129))
    x, y = transform_points(*grid.cells_to_map(rows, columns), grid.crs, crs)
    is_finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_finite], y[is_finite]
    return [(float(x.min()), float(y.min()), float(x.max()), float(y.max()))] if is_finite.any() else []
