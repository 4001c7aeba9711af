"""Trace the streams of a DEM as lines for a printed map."""

import math

import numpy as np
import shapely

from headscarp.arrays import Geometries
from headscarp.cartography.canvas import smooth_lines
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.rasters import Raster, save
from headscarp.grids.tile_sampling import downsample_raster
from headscarp.progress import SILENT, Progress

# A stream is drawn from where its catchment covers this much of the paper, but at least `_MIN_CATCHMENT_M2`.
_MIN_CATCHMENT_MM2 = 200
_MIN_CATCHMENT_M2 = 250_000
# Each size class has at least this many times the catchment of the class before it.
_SIZE_CLASS_RATIO = 6
_SIZE_CLASS_COUNT = 4
_MAX_ROUTED_CELLS = 20_000_000
_MAX_MERGED_CELL_MM = 0.3
_NEIGHBOR_OFFSETS = np.array([(-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)])


def trace_streams(dem: Raster, scale: int, progress: Progress = SILENT) -> list[Geometries]:
    """Return the streams of `dem` that suit a map at 1:`scale`, in its CRS, in size classes from the smallest.

    Flow is routed on a coarser grid if the cells are too small to see, or too many. No stream crosses ground that is
    exactly level, such as a lake or the sea.
    """
    cell_mm = max(get_geodesic_metrics(dem.grid).cell_size) * 1000 / scale
    while dem.grid.cell_count > _MAX_ROUTED_CELLS or (cell_mm < _MAX_MERGED_CELL_MM and min(dem.grid.window.shape) > 8):
        dem = save(downsample_raster(dem), progress=progress.begin_stage(0, 0.1))
        cell_mm *= 2
    catchments = np.pad(np.nan_to_num(compute_catchment_area(dem, "single", progress.begin_stage(0.1, 0.8))), 1)
    elevations = dem.read(dem.grid.window.with_padding(1))
    cell_area = math.prod(get_geodesic_metrics(dem.grid).cell_size)
    min_catchment = max(_MIN_CATCHMENT_MM2 * (scale / 1000) ** 2, _MIN_CATCHMENT_M2, 20 * cell_area)
    cells = np.argwhere((catchments >= min_catchment) & ~np.isnan(elevations))
    neighbors = cells[:, None] + _NEIGHBOR_OFFSETS
    neighbor_index = neighbors[..., 0], neighbors[..., 1]
    cell_catchments = catchments[tuple(cells.T)]
    # A cell drains to the steepest of its neighbours with a larger catchment. In a filled depression, none may be
    # lower, and the one with the nearest catchment continues the stream.
    increases = catchments[neighbor_index] - cell_catchments[:, None]
    increases[increases <= 0] = np.inf
    drops = elevations[tuple(cells.T)][:, None] - elevations[neighbor_index]
    gradients = np.where(np.isfinite(increases) & (drops > 0), drops / np.hypot(*_NEIGHBOR_OFFSETS.T), 0)
    directions = np.where(gradients.any(axis=1), gradients.argmax(axis=1), increases.argmin(axis=1))
    receivers = neighbors[np.arange(len(cells)), directions]
    is_drawn = np.isfinite(increases).any(axis=1) & drops.any(axis=1)
    # The padding shifts cell centres to -0.5.
    rows, columns = np.stack([cells, receivers], axis=1).transpose(2, 0, 1) - 0.5
    segments = np.stack(dem.grid.cells_to_map(rows, columns), axis=-1)
    size_classes = (np.log(cell_catchments / min_catchment) / math.log(_SIZE_CLASS_RATIO)).astype(int)
    size_classes = size_classes.clip(max=_SIZE_CLASS_COUNT - 1)
    tolerance = 0.6 * math.sqrt(abs(dem.grid.transform.determinant))
    streams = []
    for size_class in progress.begin_stage(0.8, 1).track_items(range(_SIZE_CLASS_COUNT), _SIZE_CLASS_COUNT):
        network = shapely.multilinestrings(shapely.linestrings(segments[is_drawn & (size_classes == size_class)]))
        lines = shapely.simplify(
            shapely.get_parts(shapely.line_merge(network, directed=True)), tolerance, preserve_topology=False
        )
        streams.append(smooth_lines(smooth_lines(shapely.segmentize(lines, 5 * tolerance))))
    return streams
