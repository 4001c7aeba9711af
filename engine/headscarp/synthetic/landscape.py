"""A synthetic DEM of valleys and ridges, eroded by rivers to a steady state.

Under the stream-power law, a river in equilibrium with uplift has the slope k A^-θ for catchment area A. Alternately
routing the flow and regrading the surface to that slope produces a branching network. The process starts on a coarse
grid, and each halving of the cell size adds the next order of tributaries.
"""

import math

import numpy as np
from numba import njit
from scipy import ndimage

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, fill_depressions
from headscarp.synthetic.noise import generate_noise, resize_field

_CONCAVITY = 0.45
_SLOPE_AT_1_KM2 = 0.17
_HILLSLOPE_AREA = 70_000.0
_RIVER_AREA = 3e6
# Each stage has a downsampling factor and a number of regrading iterations.
_STAGES = ((16, 30), (8, 12), (4, 6), (2, 3), (1, 1))
# Valleys near the edge are too short and straight, so the grid is padded and then cropped.
_BORDER_CELLS = 32


def generate_elevations(rng: np.random.Generator, hardness: Floats, cell_size: float) -> Floats:
    """Return elevations in metres, with the shape of `hardness`, for cells of `cell_size` metres.

    The steady-state slope of each cell is multiplied by its `hardness`.
    """
    hardness = np.pad(hardness, _BORDER_CELLS, mode="reflect")
    elevations = _generate_initial_surface(
        rng, _get_downsampled_shape(hardness, _STAGES[0][0]), _STAGES[0][0] * cell_size
    )
    for downsampling, iteration_count in _STAGES:
        shape = _get_downsampled_shape(hardness, downsampling)
        spacing = downsampling * cell_size
        elevations = _warp_randomly(rng, resize_field(elevations, shape))
        elevations = elevations + 0.04 * spacing * generate_noise(rng, shape, 4, 2)
        steepness = resize_field(hardness, shape)
        for _ in range(iteration_count):
            graded, river_levels = _regrade_surface(rng, elevations, steepness, spacing)
            elevations = 0.5 * (elevations + graded)
    elevations = _flatten_valley_floors(elevations, ndimage.gaussian_filter(river_levels, 3))
    elevations = ndimage.gaussian_filter(elevations, 0.9) + 0.025 * cell_size * generate_noise(rng, shape, 4)
    interior: Floats = elevations[_BORDER_CELLS:-_BORDER_CELLS, _BORDER_CELLS:-_BORDER_CELLS]
    return interior + (400 - float(interior.min()))


def _get_downsampled_shape(values: Floats, downsampling: int) -> tuple[int, ...]:
    return tuple(math.ceil(length / downsampling) for length in values.shape)


def _warp_randomly(rng: np.random.Generator, elevations: Floats) -> Floats:
    """Displace `elevations` horizontally by smooth noise, so that valleys meander instead of following the grid."""
    coordinates = np.indices(elevations.shape, np.float32)
    coordinates += [1.5 * generate_noise(rng, elevations.shape, 14, octaves=2) for _axis in range(2)]
    warped: Floats = ndimage.map_coordinates(elevations, coordinates, order=1, mode="nearest")
    return warped


def _generate_initial_surface(rng: np.random.Generator, shape: tuple[int, ...], spacing: float) -> Floats:
    """Return a meandering valley that descends to the south, so that the area has a main river."""
    row_fractions, column_fractions = np.meshgrid(
        *(np.linspace(0, 1, length, dtype=np.float32) for length in shape), indexing="ij"
    )
    valley_axis = 0.5 + 0.2 * np.sin(2 * np.pi * (row_fractions + rng.random()))
    surface = (
        3 * np.abs(column_fractions - valley_axis)
        - 0.6 * row_fractions
        + 0.12 * generate_noise(rng, shape, max(shape) / 4)
    )
    scaled: Floats = surface * 2 * math.sqrt(spacing * max(shape))
    return scaled


def _flatten_valley_floors(elevations: Floats, river_levels: Floats) -> Floats:
    """Flatten the terrain just above `river_levels`, to imitate sediment deposits."""
    height_above_river = np.maximum(elevations - river_levels, 0)
    flattened: Floats = elevations - 42 * np.tanh(height_above_river / 45)
    return flattened


def _regrade_surface(
    rng: np.random.Generator, elevations: Floats, steepness: Floats, spacing: float
) -> tuple[Floats, Floats]:
    """Return the steady-state surface for the current drainage, and the level of the river that each cell drains to."""
    levels = np.pad(elevations.astype(np.float32), FLOOD_PADDING, constant_values=-np.inf)
    drainage = fill_depressions(levels)
    diagonal_jitter = rng.random(levels.size, np.float32)
    steepness = np.pad(steepness.astype(np.float32), FLOOD_PADDING).ravel()
    river_levels = _apply_stream_power_law(
        levels.ravel(), *drainage, diagonal_jitter, steepness, float(spacing)
    ).reshape(levels.shape)
    interior = np.s_[FLOOD_PADDING:-FLOOD_PADDING, FLOOD_PADDING:-FLOOD_PADDING]
    return levels[interior], river_levels[interior]


@njit(cache=True, nogil=True, error_model="numpy")
def _apply_stream_power_law(
    levels: Floats,
    order: Integers,
    flow_directions: Bytes,
    offsets: Integers,
    diagonal_jitter: Floats,
    steepness: Floats,
    spacing: float,
) -> Floats:
    """Replace `levels` by the steady-state surface, and return each cell's river level.

    The first pass runs downstream, selecting each cell's receiver and accumulating catchment area. The second runs
    upstream, setting each cell above its receiver by the stream-power slope.
    """
    areas = np.zeros(len(levels), np.float32)
    river_levels = np.zeros(len(levels), np.float32)
    for position in range(len(order) - 1, -1, -1):
        cell = order[position]
        if levels[cell] == -np.inf:
            continue
        max_slope = 0.0
        for direction in range(8):
            drop = levels[cell] - levels[cell + offsets[direction]]
            # Randomising the length of diagonal steps keeps valleys from aligning with the grid.
            slope = drop if direction in (1, 3, 4, 6) else drop / (2 - diagonal_jitter[cell])
            if max_slope < slope < np.inf:
                max_slope, flow_directions[cell] = slope, direction
        areas[cell] += spacing * spacing
        areas[cell + offsets[flow_directions[cell]]] += areas[cell]
    for cell in order:
        if levels[cell] == -np.inf:
            continue
        receiver = cell + offsets[flow_directions[cell]]
        if levels[receiver] == -np.inf:
            river_levels[cell] = levels[cell]
            continue
        length = spacing if flow_directions[cell] in (1, 3, 4, 6) else spacing * math.sqrt(2)
        slope = _SLOPE_AT_1_KM2 * ((areas[cell] + _HILLSLOPE_AREA) / 1e6) ** -_CONCAVITY
        levels[cell] = levels[receiver] + steepness[cell] * slope * length
        river_levels[cell] = levels[cell] if areas[cell] > _RIVER_AREA else river_levels[receiver]
    return river_levels
