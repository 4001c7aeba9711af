"""The size and orientation of grid cells on the WGS 84 ellipsoid, independent of the CRS's units and distortion."""

from functools import lru_cache

import numpy as np
from pyproj import Geod

from headscarp.arrays import Floats, Integers
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS, format_crs_title, transform_points
from headscarp.grids.grid import Grid, Window

_NODE_COUNT = 65
_ELLIPSOID = Geod(ellps="WGS84")


class GeodesicMetrics:
    """Geodesic measurements of the cells of `grid`, computed on a lattice of nodes and interpolated bilinearly.

    A cell's steps are four values in metres: the displacement east and north for one column, then for one row.
    """

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._row_spacing = max(grid.height - 1, 1) / (_NODE_COUNT - 1)
        self._column_spacing = max(grid.width - 1, 1) / (_NODE_COUNT - 1)
        nodes = np.arange(_NODE_COUNT)
        rows, columns = np.meshgrid(0.5 + nodes * self._row_spacing, 0.5 + nodes * self._column_spacing, indexing="ij")
        self._steps = np.stack([*_measure_step(grid, rows, columns, 0, 1), *_measure_step(grid, rows, columns, 1, 0)])
        self._areas = np.abs(self._steps[0] * self._steps[3] - self._steps[1] * self._steps[2])
        if not (self._areas >= 0).all():
            raise InputError(
                "off_the_earth",
                f"Part of the grid has no place on the Earth in {format_crs_title(grid.crs)}. Check its CRS.",
            )

    @property
    def cell_size(self) -> tuple[float, float]:
        """The width and the height, in metres, of the cell at the grid's centre."""
        steps = self._steps[:, _NODE_COUNT // 2, _NODE_COUNT // 2]
        return float(np.hypot(*steps[:2])), float(np.hypot(*steps[2:]))

    def compute_steps_at(self, rows: Floats | Integers, columns: Floats | Integers) -> Floats:
        """Return the steps, in metres, of the cells at `rows` and `columns`, with shape (4, cells)."""
        return np.stack([self._interpolate_at(field, rows, columns) for field in self._steps])

    def compute_window_steps(self, window: Window) -> Floats:
        """Return the steps, in metres, of every cell in `window`, with shape (4, height, width)."""
        return self.compute_lattice_steps(*(np.arange(*bounds) for bounds in window.ranges))

    def compute_lattice_steps(self, rows: Integers, columns: Integers) -> Floats:
        """Return the steps, in metres, where each of `rows` meets each of `columns`, with shape (4, rows, columns)."""
        return np.stack([self._interpolate_lattice(field, rows, columns) for field in self._steps])

    def compute_areas_at(self, rows: Integers, columns: Integers) -> Floats:
        """Return the areas, in square metres, of the cells at `rows` and `columns`."""
        return self._interpolate_at(self._areas, rows, columns)

    def compute_geocentric_positions(self, rows: Integers, columns: Integers) -> Floats:
        """Return the Earth-centred coordinates, in metres, of the cell centres at `rows` and `columns`.

        The result has shape (cells, 3).
        """
        longitudes, latitudes = np.radians(_cells_to_lonlat(self._grid, rows + 0.5, columns + 0.5))
        normal_radius = _ELLIPSOID.a / np.sqrt(1 - _ELLIPSOID.es * np.sin(latitudes) ** 2)
        axis_distance = normal_radius * np.cos(latitudes)
        z = normal_radius * (1 - _ELLIPSOID.es) * np.sin(latitudes)
        return np.stack([axis_distance * np.cos(longitudes), axis_distance * np.sin(longitudes), z], axis=1)

    def compute_window_areas(self, window: Window) -> Floats:
        """Return the area, in square metres, of every cell in `window`, with shape (height, width)."""
        return self._interpolate_lattice(self._areas, *(np.arange(*bounds) for bounds in window.ranges))

    def _interpolate_at(self, field: Floats, rows: Floats | Integers, columns: Floats | Integers) -> Floats:
        row, row_fraction = _find_lattice_interval(rows / self._row_spacing)
        column, column_fraction = _find_lattice_interval(columns / self._column_spacing)
        upper = field[row, column] * (1 - column_fraction) + field[row, column + 1] * column_fraction
        lower = field[row + 1, column] * (1 - column_fraction) + field[row + 1, column + 1] * column_fraction
        return upper * (1 - row_fraction) + lower * row_fraction

    def _interpolate_lattice(self, field: Floats, rows: Integers, columns: Integers) -> Floats:
        row, row_fraction = _find_lattice_interval(rows / self._row_spacing)
        column, column_fraction = _find_lattice_interval(columns / self._column_spacing)
        node_rows = np.ascontiguousarray(
            field[:, column] * (1 - column_fraction) + field[:, column + 1] * column_fraction
        )
        values: Floats = np.diff(node_rows, axis=0)[row]
        values *= row_fraction[:, None]
        values += node_rows[row]
        return values


@lru_cache(maxsize=32)
def get_geodesic_metrics(grid: Grid) -> GeodesicMetrics:
    """Return the cached `GeodesicMetrics` of `grid`."""
    return GeodesicMetrics(grid)


def _find_lattice_interval(position: Floats) -> tuple[Integers, Floats]:
    """Return the node before each `position`, which is in lattice units, and the fraction of the way to the next."""
    node = np.clip(np.floor(position), 0, _NODE_COUNT - 2).astype(np.intp)
    return node, position - node


def _measure_step(
    grid: Grid, rows: Floats, columns: Floats, row_offset: float, column_offset: float
) -> tuple[Floats, Floats]:
    """Return the metres east and north of a step by `row_offset` and `column_offset`, as a central difference."""
    center = _cells_to_lonlat(grid, rows, columns)
    east = np.zeros_like(rows)
    north = np.zeros_like(rows)
    for half_step in (0.5, -0.5):
        end = _cells_to_lonlat(grid, rows + half_step * row_offset, columns + half_step * column_offset)
        azimuth, _, length = _ELLIPSOID.inv(*center, *end)
        east += 2 * half_step * length * np.sin(np.radians(azimuth))
        north += 2 * half_step * length * np.cos(np.radians(azimuth))
    return east, north


def _cells_to_lonlat(grid: Grid, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Convert cell coordinates to degrees. Latitudes are clipped, as a global grid may extend just past the poles."""
    longitudes, latitudes = transform_points(*grid.cells_to_map(rows, columns), grid.crs, LONLAT_CRS)
    return longitudes, np.where(np.abs(latitudes) < 92, latitudes.clip(-90, 90), np.nan)
