"""Interpolation of measurements at stations, such as rain gauges, by inverse distance weighting."""

import math

import numpy as np
import shapely
from affine import Affine
from scipy.spatial import KDTree

from headscarp.arrays import Floats
from headscarp.features import Features
from headscarp.grids.align import align
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster, save

NEIGHBOR_COUNT = 12
_MAX_EVALUATED_CELLS = 2**20
# About 6 mm, on the unit sphere.
_MIN_DISTANCE = 1e-9


def interpolate_stations(stations: Features, grid: Grid) -> Raster:
    """Return the values of the point features `stations`, interpolated to every cell of `grid`.

    A cell has the mean of the nearest `NEIGHBOR_COUNT` stations, with the weights (1/d − 1/R)², where d is a station's
    distance on the ground and R is that of the next station. A weight reaches zero as its station leaves the
    neighbourhood, so the surface is continuous. It passes through the stations, and stays within their range.
    """
    if grid.cell_count > _MAX_EVALUATED_CELLS:
        # The surface is smooth at the scale of a cell, so a large grid is resampled from a coarser one.
        step = math.ceil(math.sqrt(grid.cell_count / _MAX_EVALUATED_CELLS))
        transform = grid.transform @ Affine.scale(step) @ Affine.translation(-1, -1)
        coarse_grid = Grid(grid.crs, transform, grid.height // step + 3, grid.width // step + 3)
        return align(save(_weight_stations(stations, coarse_grid)), grid, "continuous")
    return _weight_stations(stations, grid)


def _weight_stations(stations: Features, grid: Grid) -> Raster:
    points, feature_indices = shapely.get_coordinates(stations.geometries, return_index=True)
    positions, inverse = np.unique(
        _to_unit_vectors(points[:, 0], points[:, 1], stations.crs), axis=0, return_inverse=True
    )
    values = np.bincount(inverse, stations.values[feature_indices]) / np.bincount(inverse)
    tree = KDTree(positions)
    neighbor_count = min(NEIGHBOR_COUNT, len(values))

    def compute_window(window: Window) -> Floats:
        rows, columns = np.indices(window.shape).reshape(2, -1) + 0.5
        cells = _to_unit_vectors(*grid.cells_to_map(rows + window.row, columns + window.column), grid.crs)
        is_on_earth = np.isfinite(cells).all(axis=1)
        # If there is no further station, R is infinite, and the weights are those of plain inverse distance squared.
        distances, indices = tree.query(cells[is_on_earth], neighbor_count + 1)
        closeness = 1 / np.maximum(distances, _MIN_DISTANCE)
        weights = (closeness[:, :-1] - closeness[:, -1:]) ** 2 + np.finfo(np.float64).tiny
        result = np.full(len(cells), np.nan)
        result[is_on_earth] = np.average(values[indices[:, :-1]], axis=1, weights=weights)
        return result.reshape(window.shape)

    return ComputedRaster(grid, compute_window)


def _to_unit_vectors(x: Floats, y: Floats, crs: str) -> Floats:
    longitudes, latitudes = np.radians(transform_points(x, y, crs, LONLAT_CRS))
    with np.errstate(invalid="ignore"):
        radii = np.cos(latitudes)
        return np.column_stack([radii * np.cos(longitudes), radii * np.sin(longitudes), np.sin(latitudes)])
