"""The formula of each terrain feature, as a kernel that writes one byte per cell to `result`.

The arrays are neighbourhood means unless they are named otherwise. Differences of nearly equal numbers are taken in
float64, and everything else in float32, whose vectors have twice as many lanes.
"""

import math

import numpy as np

from headscarp.arrays import Bytes, Floats
from headscarp.encoding.multiscale.features import (
    compile_formula,
    encode_gradient,
    encode_signed,
    encode_unit_interval,
)
from headscarp.kernels.simd import VECTOR_BYTES, fill_lanes, load_lanes, select_greater, store_lanes

# These are added to denominators that are 0 on flat terrain.
_RELIEF_EPSILON_M = np.float32(0.1)
_GRADIENT_EPSILON = 0.01
_NORM_EPSILON = np.float32(1e-6)
_LANE_COUNT = VECTOR_BYTES // 4


@compile_formula
def compute_relative_height(height: Floats, elevation: Floats, squared_elevation: Floats, result: Bytes) -> None:
    """Compute the cell's `height` above the mean, in standard deviations from -2 to 2 (Gallant and Wilson 2000)."""
    for cell in range(len(result)):
        deviation = _compute_deviation(elevation[cell], squared_elevation[cell])
        result[cell] = encode_signed(height[cell] / (np.float32(2) * (deviation + _RELIEF_EPSILON_M)))


@compile_formula
def compute_relief(elevation: Floats, squared_elevation: Floats, scale_m: np.float32, result: Bytes) -> None:
    """Compute the standard deviation of elevation, divided by `scale_m`."""
    for cell in range(len(result)):
        result[cell] = encode_gradient(_compute_deviation(elevation[cell], squared_elevation[cell]) / scale_m)


@compile_formula
def compute_mean_slope(slope: Floats, result: Bytes) -> None:
    """Compute the square root of the mean slope as a fraction of 90°."""
    for cell in range(len(result)):
        result[cell] = encode_unit_interval(np.sqrt(np.float32(slope[cell] * (1 / 90))))


@compile_formula
def compute_slope_deviation(slope: Floats, squared_slope: Floats, result: Bytes) -> None:
    """Compute the square root of the standard deviation of slope as a fraction of 45°."""
    for cell in range(len(result)):
        deviation = _compute_deviation(slope[cell], squared_slope[cell])
        result[cell] = encode_unit_interval(np.sqrt(deviation / np.float32(45)))


@compile_formula
def compute_aspect_variation(slope: Floats, east_gradient: Floats, north_gradient: Floats, result: Bytes) -> None:
    """Compute √(1 - |mean gradient| / tan(mean slope)), which is 0 on a plane and 1 if all aspects occur equally."""
    for cell in range(len(result)):
        steepness = _compute_tangent(slope[cell] * (math.pi / 180))
        excess = np.float32(steepness - _compute_norm(east_gradient[cell], north_gradient[cell]))
        excess = excess if excess > 0 else np.float32(0)
        result[cell] = encode_unit_interval(np.sqrt(excess / np.float32(steepness + _GRADIENT_EPSILON)))


@compile_formula
def compute_mean_curvature(absolute_curvature: Floats, cell_size_m: np.float32, result: Bytes) -> None:
    """Compute the mean of |∇²z|, multiplied by `cell_size_m`."""
    for cell in range(len(result)):
        result[cell] = encode_gradient(absolute_curvature[cell] * cell_size_m)


@compile_formula
def compute_downslope_component(gradient: Floats, cross_gradient: Floats, result: Bytes) -> None:
    """Compute the component of the mean downslope direction along the axis of `gradient`."""
    for cell in range(len(result)):
        norm = _compute_norm(gradient[cell], cross_gradient[cell])
        result[cell] = encode_signed(-gradient[cell] / (norm + _NORM_EPSILON))


@compile_formula
def compute_height_to_extreme(
    cell_elevation: Floats,
    offsets: tuple[int, int],
    radii: tuple[int, int],
    sign: np.float32,
    scale_m: np.float32,
    result: Bytes,
) -> None:
    """Compute the rise to the highest cell within `radii`, or the drop to the lowest if `sign` is -1, over `scale_m`.

    `cell_elevation` is 2-D, with NaN for nodata, and `result` covers its cells from `offsets`. `offsets` and `radii`
    are in cells, as (rows, columns). `cell_elevation` must extend beyond `result` by `radii` and one more row.
    """
    first_row, first_column = offsets
    row_radius, column_radius = radii
    width, pitch = result.shape[1], cell_elevation.shape[1]
    column_maxima = np.zeros(width + 2 * column_radius + _LANE_COUNT, np.float32)
    maxima = np.empty(width + _LANE_COUNT, np.float32)
    for row in range(len(result)):
        start = (first_row + row - row_radius) * pitch + first_column - column_radius
        _find_maxima(cell_elevation.ravel()[start:], sign, 2 * row_radius + 1, pitch, column_maxima)
        _find_maxima(column_maxima, np.float32(1), 2 * column_radius + 1, 1, maxima)
        centers = cell_elevation[first_row + row, first_column:]
        for column in range(width):
            result[row, column] = encode_gradient((maxima[column] - sign * centers[column]) / scale_m)


@compile_formula
def _find_maxima(values: Floats, sign: np.float32, count: int, step: int, maxima: Floats) -> None:
    """Set each `maxima[index]` to the greatest `sign * values[index + k * step]` for k below `count`, ignoring NaN.

    This works on whole vectors, so the last `_LANE_COUNT` of `maxima` are padding.
    """
    for index in range(0, len(maxima) - _LANE_COUNT, _LANE_COUNT):
        greatest = fill_lanes(np.float32(-np.inf))
        for position in range(count):
            greatest = select_greater(fill_lanes(sign) * load_lanes(values, index + position * step), greatest)
        store_lanes(maxima, index, greatest)


@compile_formula
def _compute_deviation(mean: float, mean_square: float) -> np.float32:
    return np.sqrt(np.float32(max(mean_square - mean * mean, 0.0)))


@compile_formula
def _compute_norm(east: np.float32, north: np.float32) -> np.float32:
    return np.sqrt(east * east + north * north)


@compile_formula
def _compute_tangent(radians: float) -> float:
    """Return the tangent by Lambert's continued fraction, to 8 digits up to 85°. A libm call would not vectorise."""
    square = radians * radians
    numerator = 34459425 + square * (-4729725 + square * (135135 + square * (-990 + square)))
    denominator = 34459425 + square * (-16216200 + square * (945945 + square * (-13860 + square * 45)))
    return radians * numerator / denominator
