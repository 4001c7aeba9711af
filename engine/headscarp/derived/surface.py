"""Surface derivatives from each cell's eight neighbours: gradient, slope, aspect and curvature.

Finite differences are taken along the grid's rows and columns, and converted to metres east and north with the cell's
geodesic steps. The kernels process one row at a time, in loops that the compiler can vectorise.
"""

import math

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster

SURFACE_DERIVATIVE_NAMES = ("slope", "aspect", "plan_curvature", "profile_curvature")
FLAT_ASPECT = -1.0

_HALO = 2
_KNOT_SPACING = 64
# arctan(x) / x in powers of x², within 2e-8 on 0..1 (Abramowitz and Stegun 4.4.49), highest power first.
_ARCTANGENT_COEFFICIENTS = tuple(
    np.float32(math.degrees(term))
    for term in (
        *(0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393),
        *(-0.1420889944, 0.1999355085, -0.3333314528, 1.0),
    )
)


def compute_gradient(dem: Raster, window: Window) -> Floats:
    """Return the gradient east and north (Horn 1981) in `window` of `dem`, in m/m, with shape (2, height, width)."""
    result = np.empty((2, *window.shape), np.float32)
    _fill_gradient(_read_padded_elevations(dem, window), *_compute_knot_scales(dem.grid, window), result)
    return result


def compute_surface_derivatives(dem: Raster, window: Window) -> Floats:
    """Return the factors in `SURFACE_DERIVATIVE_NAMES` for `window` of `dem`, with shape (4, height, width).

    Slope is arctan |∇z| in degrees. Aspect is the direction of -∇z in degrees clockwise from true north, or
    `FLAT_ASPECT`. Plan and profile curvature are -100 ∂²z/∂s², for s in metres along the contour and along the gradient
    (Zevenbergen and Thorne 1987). They are positive on convex terrain, and 0 on flat terrain.
    """
    result = np.empty((4, *window.shape), np.float32)
    _fill_surface_derivatives(_read_padded_elevations(dem, window), *_compute_knot_scales(dem.grid, window), result)
    return result


def compute_drainage_capacity(dem: Raster, window: Window, min_gradient: float) -> Floats:
    """Return the contour length, in metres, times the gradient or `min_gradient` if greater, in `window` of `dem`.

    The contour length is the diameter, along the contour, of the ellipse that is inscribed in the cell.
    """
    result = np.empty(window.shape, np.float32)
    elevations = _read_padded_elevations(dem, window)
    _fill_drainage_capacity(elevations, *_compute_knot_scales(dem.grid, window), np.float32(min_gradient), result)
    return result


def _read_padded_elevations(dem: Raster, window: Window) -> Floats:
    return np.ascontiguousarray(dem.read(window.with_padding(_HALO)), np.float32)


def _compute_knot_scales(grid: Grid, window: Window) -> tuple[Integers, Floats]:
    """Return the knot columns relative to `window`, and the scales at those knots, with shape (height, 4, knots).

    The scales are the columns and rows per metre east, then per metre north. The knots are fixed to the grid, so a
    cell's value does not depend on the window in which it is read.
    """
    first_knot = window.column // _KNOT_SPACING * _KNOT_SPACING
    knots = np.arange(first_knot, window.column + window.width + _KNOT_SPACING, _KNOT_SPACING).clip(max=grid.width)
    rows = window.row + np.arange(window.height)
    steps = get_geodesic_metrics(grid).compute_lattice_steps(rows, knots)
    column_east, column_north, row_east, row_north = steps
    inverse = np.stack([row_north, -column_north, -row_east, column_east], axis=1)
    inverse /= (column_east * row_north - column_north * row_east)[:, None]
    return knots - window.column, inverse.astype(np.float32)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_gradient(elevations: Floats, knots: Integers, knot_scales: Floats, result: Floats) -> None:
    """Write the gradient into `result`, by applying the chain rule to each row's finite differences."""
    width = result.shape[2]
    differences = np.empty((5, width), np.float32)
    scales = np.empty((4, width), np.float32)
    for row in range(result.shape[1]):
        _compute_row_differences(elevations, row, differences)
        _interpolate_row_scales(knots, knot_scales[row], scales)
        for column in range(width):
            dz_dcolumn, dz_drow = differences[0, column], differences[1, column]
            result[0, row, column] = dz_dcolumn * scales[0, column] + dz_drow * scales[1, column]
            result[1, row, column] = dz_dcolumn * scales[2, column] + dz_drow * scales[3, column]


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_drainage_capacity(
    elevations: Floats, knots: Integers, knot_scales: Floats, min_gradient: np.float32, result: Floats
) -> None:
    """Write the result of `compute_drainage_capacity`. The cell's steps in metres are the inverse of its scales."""
    width = result.shape[1]
    differences = np.empty((5, width), np.float32)
    scales = np.empty((4, width), np.float32)
    for row in range(result.shape[0]):
        _compute_row_differences(elevations, row, differences)
        _interpolate_row_scales(knots, knot_scales[row], scales)
        for column in range(width):
            east = differences[0, column] * scales[0, column] + differences[1, column] * scales[1, column]
            north = differences[0, column] * scales[2, column] + differences[1, column] * scales[3, column]
            gradient = np.sqrt(east * east + north * north)
            # A flat cell has no contour direction, so a diagonal one is assumed.
            east = np.float32(math.sqrt(0.5)) if gradient == 0 else east / gradient
            north = np.float32(math.sqrt(0.5)) if gradient == 0 else north / gradient
            column_term = scales[3, column] * north + scales[1, column] * east
            row_term = scales[2, column] * north + scales[0, column] * east
            determinant = scales[0, column] * scales[3, column] - scales[1, column] * scales[2, column]
            contour_length = np.sqrt(column_term * column_term + row_term * row_term) / np.abs(determinant)
            result[row, column] = contour_length * (min_gradient if gradient < min_gradient else gradient)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_surface_derivatives(elevations: Floats, knots: Integers, knot_scales: Floats, result: Floats) -> None:
    """Write slope, aspect and both curvatures into `result`, sharing each row's finite differences among them."""
    width = result.shape[2]
    differences = np.empty((5, width), np.float32)
    scales = np.empty((4, width), np.float32)
    east_gradients = np.empty(width, np.float32)
    north_gradients = np.empty(width, np.float32)
    for row in range(result.shape[1]):
        _compute_row_differences(elevations, row, differences)
        _interpolate_row_scales(knots, knot_scales[row], scales)
        for column in range(width):
            dz_dcolumn, dz_drow = differences[0, column], differences[1, column]
            east_gradients[column] = dz_dcolumn * scales[0, column] + dz_drow * scales[1, column]
            north_gradients[column] = dz_dcolumn * scales[2, column] + dz_drow * scales[3, column]
        _compute_row_angles(east_gradients, north_gradients, result[0, row], result[1, row])
        _compute_row_curvatures(differences, scales, east_gradients, north_gradients, True, result[2, row])
        _compute_row_curvatures(differences, scales, east_gradients, north_gradients, False, result[3, row])


@njit(cache=True, nogil=True, error_model="numpy")
def _compute_row_differences(elevations: Floats, row: int, differences: Floats) -> None:
    """Write the five finite differences of each cell in `row` into `differences`.

    They are the first differences per column and per row, then the second differences per column, per row and mixed.
    The main loop has no branch, so cells that are next to nodata are corrected in a second pass.
    """
    above = elevations[row + 1]
    middle = elevations[row + 2]
    below = elevations[row + 3]
    missing_count = 0
    for column in range(differences.shape[1]):
        # Subtracting the centre first is exact, so no precision is lost at high elevations.
        center = middle[column + 2]
        upper_left = above[column + 1] - center
        upper = above[column + 2] - center
        upper_right = above[column + 3] - center
        left = middle[column + 1] - center
        right = middle[column + 3] - center
        lower_left = below[column + 1] - center
        lower = below[column + 2] - center
        lower_right = below[column + 3] - center
        main_diagonal = lower_right - upper_left
        antidiagonal = upper_right - lower_left
        dz_dcolumn = (main_diagonal + antidiagonal) * np.float32(0.125) + (right - left) * np.float32(0.25)
        dz_drow = (main_diagonal - antidiagonal) * np.float32(0.125) + (lower - upper) * np.float32(0.25)
        differences[0, column] = dz_dcolumn
        differences[1, column] = dz_drow
        differences[2, column] = left + right
        differences[3, column] = upper + lower
        differences[4, column] = ((upper_left + lower_right) - (upper_right + lower_left)) * np.float32(0.25)
        missing_count += np.isnan(dz_dcolumn + dz_drow)
    if missing_count:
        for column in range(differences.shape[1]):
            if np.isnan(differences[0, column] + differences[1, column]) and not np.isnan(middle[column + 2]):
                _fit_plane_near_nodata(elevations, row + _HALO, column + _HALO, differences)


@njit(cache=True, nogil=True, error_model="numpy")
def _fit_plane_near_nodata(elevations: Floats, row: int, column: int, differences: Floats) -> None:
    """Replace a cell's first differences by those of the least-squares plane through it and its valid neighbours.

    If those neighbours are collinear, the next ring of cells is included. If that is collinear too, the gradient across
    the line is 0. Second differences that need a missing cell are set to 0.
    """
    center = elevations[row, column]
    dz_dcolumn = dz_drow = 0.0
    for radius in range(1, _HALO + 1):
        xx = xy = yy = xz = yz = 0.0
        for y in range(-radius, radius + 1):
            for x in range(-radius, radius + 1):
                rise = elevations[row + y, column + x] - center
                if not np.isnan(rise):
                    xx = xx + x * x
                    xy = xy + x * y
                    yy = yy + y * y
                    xz = xz + x * rise
                    yz = yz + y * rise
        determinant = xx * yy - xy * xy
        if determinant > 0:
            dz_dcolumn = (xz * yy - yz * xy) / determinant
            dz_drow = (yz * xx - xz * xy) / determinant
            break
        if xx + yy > 0:
            dz_dcolumn, dz_drow = xz / (xx + yy), yz / (xx + yy)
    differences[0, column - _HALO] = dz_dcolumn
    differences[1, column - _HALO] = dz_drow
    for difference_index in range(2, 5):
        if np.isnan(differences[difference_index, column - _HALO]):
            differences[difference_index, column - _HALO] = 0


@njit(cache=True, nogil=True, error_model="numpy")
def _interpolate_row_scales(knots: Integers, knot_scales: Floats, scales: Floats) -> None:
    """Fill `scales` for every column of a row, by linear interpolation between the `knots`."""
    for knot in range(len(knots) - 1):
        start = max(knots[knot], 0)
        stop = min(knots[knot + 1], scales.shape[1])
        knot_offset = np.int32(start - knots[knot])
        for component in range(4):
            base = knot_scales[component, knot]
            rate = (knot_scales[component, knot + 1] - base) / np.float32(knots[knot + 1] - knots[knot])
            values = scales[component, start:stop]
            for offset in range(len(values)):
                values[offset] = base + rate * np.float32(np.int32(offset + knot_offset))


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _compute_arctangent(opposite: np.float32, adjacent: np.float32) -> np.float32:
    """Return arctan(opposite / adjacent) in degrees, for non-negative arguments. A libm call would not vectorise."""
    is_steep = opposite > adjacent
    ratio = (adjacent if is_steep else opposite) / (opposite if is_steep else adjacent)
    square = ratio * ratio
    terms = _ARCTANGENT_COEFFICIENTS
    series = ((terms[0] * square + terms[1]) * square + terms[2]) * square + terms[3]
    series = ((series * square + terms[4]) * square + terms[5]) * square + terms[6]
    angle = ((series * square + terms[7]) * square + terms[8]) * ratio
    return np.float32(90) - angle if is_steep else angle


@njit(cache=True, nogil=True, error_model="numpy")
def _compute_row_angles(east_gradients: Floats, north_gradients: Floats, slopes: Floats, aspects: Floats) -> None:
    """Fill `slopes` and `aspects`, in degrees, from the gradients of one row."""
    for column in range(len(east_gradients)):
        east, north = east_gradients[column], north_gradients[column]
        magnitude = np.sqrt(east * east + north * north)
        slopes[column] = _compute_arctangent(magnitude, np.float32(1))
        aspect = _compute_arctangent(np.abs(east), np.abs(north))
        aspect = np.float32(180) - aspect if north > 0 else aspect
        aspect = np.float32(360) - aspect if east > 0 else aspect
        aspect = np.float32(0) if aspect >= np.float32(360) else aspect
        aspects[column] = np.float32(FLAT_ASPECT) if magnitude == 0 else aspect


@njit(cache=True, nogil=True, error_model="numpy")
def _compute_row_curvatures(
    differences: Floats, scales: Floats, east_gradients: Floats, north_gradients: Floats, is_plan: bool, result: Floats
) -> None:
    """Write -100 × the second directional derivative into `result`: along the contour if `is_plan`, or the gradient."""
    for column in range(len(east_gradients)):
        east = north_gradients[column] if is_plan else east_gradients[column]
        north = -east_gradients[column] if is_plan else north_gradients[column]
        column_step = east * scales[0, column] + north * scales[2, column]
        row_step = east * scales[1, column] + north * scales[3, column]
        second_derivative = (
            differences[2, column] * column_step * column_step + differences[3, column] * row_step * row_step
        )
        second_derivative += np.float32(2) * differences[4, column] * column_step * row_step
        squared_magnitude = east * east + north * north
        result[column] = (
            np.float32(0) if squared_magnitude == 0 else np.float32(-100) * second_derivative / squared_magnitude
        )
