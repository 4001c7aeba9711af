"""Prepare a DEM for routing: fill its pits, find its channels and measure its cells."""

from typing import NamedTuple

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.derived.hydrology.flow_accumulation import (
    accumulate_catchment_area,
    compute_neighbor_distances,
    load_padded_elevations,
)
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, fill_depressions
from headscarp.grids.rasters import Raster
from headscarp.progress import Progress

# Noise dams a gorge by tens of metres in a radar DEM. A deeper depression is a real basin, and keeps its slopes.
MAX_FILL_DEPTH = 30.0


class Terrain(NamedTuple):
    """The arrays that the kernel reads. Those with a value per cell are padded by `FLOOD_PADDING` on each side."""

    elevations: Floats
    """The DEM. An enclosed gap has the level at which it would overflow, and all other nodata is -inf."""
    surface: Floats
    """The elevations with each depression filled by at most `MAX_FILL_DEPTH` metres."""
    is_channel: Mask
    distances: Floats
    """The metres to the eight neighbours in each patch of cells, with shape (patch rows, patch columns, 8)."""
    offsets: Integers
    """For each direction, the difference in flat index."""


def prepare_terrain(dem: Raster, min_channel_area: float, progress: Progress) -> Terrain:
    """Return the terrain of `dem`, in which a channel is a cell that drains `min_channel_area` square metres."""
    grid = dem.grid
    surface = load_padded_elevations(dem, progress.begin_stage(0, 0.05))
    elevations = surface.copy()
    drainage = fill_depressions(surface, progress.begin_stage(0.05, 0.6))
    areas = accumulate_catchment_area(grid, surface, drainage, "multiple", progress.begin_stage(0.6, 1))
    is_channel = np.pad(areas >= min_channel_area, FLOOD_PADDING)
    del areas
    np.copyto(elevations, surface, where=elevations == -np.inf)
    np.minimum(surface, elevations + MAX_FILL_DEPTH, out=surface)
    return Terrain(elevations, surface, is_channel, compute_neighbor_distances(grid), drainage.offsets)
