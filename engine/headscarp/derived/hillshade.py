"""Hillshade for the map's background. The API process renders it, so it must not use numba."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from headscarp.arrays import Floats
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster

# The unit vector (east, north, up) towards a light source in the north-west, at an altitude of 45°.
_LIGHT_DIRECTION = (-0.5, 0.5, math.sqrt(0.5))
# Cell size and orientation are treated as constant across this many columns.
_STRIP_WIDTH = 64


def compute_hillshade(dem: Raster) -> Raster:
    """Return the hillshade of `dem`: the cosine of the angle between the light and the surface normal, at least 0."""

    def compute_window(window: Window) -> Floats:
        column_offset = window.column % _STRIP_WIDTH
        strip_count = math.ceil((column_offset + window.width) / _STRIP_WIDTH)
        strips = Window(window.row, window.column - column_offset, window.height, strip_count * _STRIP_WIDTH)
        elevations = dem.read(strips.with_padding(1))
        shape = (window.height, -1, _STRIP_WIDTH)
        dz_dcolumn = _compute_column_derivative(elevations).reshape(shape)
        dz_drow = _compute_column_derivative(elevations.T).T.reshape(shape)
        column_east, column_north, row_east, row_north = _compute_strip_scales(dem.grid, strips)
        east = dz_dcolumn * row_north - dz_drow * column_north
        north = dz_drow * column_east - dz_dcolumn * row_east
        light_east, light_north, light_up = _LIGHT_DIRECTION
        cosines = (light_up - light_east * east - light_north * north) / np.sqrt(1 + east * east + north * north)
        shade = cosines.clip(0, 1).reshape(strips.shape)
        shade[np.isnan(elevations[1:-1, 1:-1])] = np.nan
        return shade[:, column_offset : column_offset + window.width]

    return ComputedRaster(dem.grid, compute_window)


def _compute_column_derivative(elevations: Floats) -> Floats:
    """Return the change in elevation per column (Horn 1981) for `elevations` that are padded by one cell.

    Next to nodata, it is the mean of the valid differences in the 3 × 3 neighbourhood.
    """
    differences = elevations[:, 2:] - elevations[:, :-2]
    derivative = (differences[:-2] + differences[2:]) / 8 + differences[1:-1] / 4
    is_near_nodata = np.isnan(derivative) & ~np.isnan(elevations[1:-1, 1:-1])
    if is_near_nodata.any():
        adjacent_differences = np.diff(sliding_window_view(elevations, (3, 3))[is_near_nodata]).reshape(-1, 6)
        derivative[is_near_nodata] = np.nansum(adjacent_differences, axis=1) / np.isfinite(adjacent_differences).sum(
            axis=1
        ).clip(1)
    return derivative


def _compute_strip_scales(grid: Grid, strips: Window) -> Floats:
    """Return the geodesic steps divided by the signed cell area, with shape (4, rows, strips, 1)."""
    starts = np.arange(strips.column, strips.column + strips.width, _STRIP_WIDTH)
    center_columns = (starts + np.minimum(starts + _STRIP_WIDTH, grid.width) - 1) / 2
    steps = get_geodesic_metrics(grid).compute_steps_at(strips.row + np.arange(strips.height)[:, None], center_columns)
    return (steps / (steps[0] * steps[3] - steps[1] * steps[2])).astype(np.float32)[..., None]
