"""The rivers that enter a DEM, and estimates of the area that they drain outside it.

A river crosses the outline of the data at a local minimum of the elevations along that outline. The crossing is an
inlet if water can descend from it into the DEM. Its outside catchment is a power of a length, as in Hack's law: the
distance over which the river, at its gradient inside the DEM, would climb to the rim of its valley.

The passes of a catchment's divide resemble inlets, so an outline that mostly lies above the terrain inside it has none.
Nor has a stretch that mostly lies below it, as a coast does.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import rasterio.features
import shapely
from numba import njit
from scipy import ndimage

from headscarp.arrays import Floats, Integers, Mask
from headscarp.derived.hydrology.downsampling import downsample_dem
from headscarp.derived.hydrology.priority_flood import NEIGHBOR_OFFSETS
from headscarp.execution.threads import map_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import DerivedRaster, Raster
from headscarp.progress import SILENT, Progress

_MIN_VALLEY_WIDTH_CELLS = 5
# A DEM's errors put barriers across rivers. A higher barrier than this fraction of the valley's depth is a ridge.
_MAX_BARRIER_FRACTION = 0.1
# An inlet is raised by this fraction of the valley's depth above its highest barrier, so that it cannot be an outlet.
_FREEBOARD_FRACTION = 0.05
# These four were fitted to random crops of public DEMs, whose inflows are known from the uncropped DEMs.
_AREA_AT_ONE_KILOMETER = 2e6
_LENGTH_EXPONENT = 1.25
_MIN_RIVER_GRADIENT = 0.03
_MAX_AREA_PER_SQUARED_VALLEY_WIDTH = 20
# Water flows out through about half of the cells along a crop, under a fifth along a divide, and most along a coast.
_MAX_DIVIDE_OUTFLOW_FRACTION = 0.3
_MIN_COAST_OUTFLOW_FRACTION = 0.85
# The outline is compared with the mean elevation within this many cells.
_PADDING = 4
_ALL_NEIGHBORS = np.ones((3, 3), bool)


class CellValues(NamedTuple):
    """The `values` of a few cells of a grid."""

    rows: Integers
    columns: Integers
    values: Floats

    def select_window(self, window: Window) -> tuple[tuple[Integers, Integers], Floats]:
        """Return the indices in `window` of the cells that lie in it, and their values."""
        rows, columns = self.rows - window.row, self.columns - window.column
        is_inside = (rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width)
        return (rows[is_inside], columns[is_inside]), self.values[is_inside]


class Inflow(NamedTuple):
    """The changes to flow routing that let rivers enter a DEM."""

    inlet_levels: CellValues
    """The elevations to which the inlets' cells on the outline are raised."""
    areas: CellValues
    """The outside catchments, in square metres, at the cells just inside the inlets."""

    def close_inlets(self, dem: Raster) -> Raster:
        """Return `dem` with its inlets raised. Depression filling would otherwise drain a gentle river backwards."""

        def read_window(window: Window) -> Floats:
            elevations = dem.read(window)
            indices, levels = self.inlet_levels.select_window(window)
            if len(levels):
                elevations = elevations.copy()
                elevations[indices] = levels
            return elevations

        return DerivedRaster(dem, read_window)

    def compute_source_areas(self, grid: Grid, window: Window) -> Floats:
        """Return the area of each cell in `window` of `grid` plus that which enters it, in square metres."""
        areas = get_geodesic_metrics(grid).compute_window_areas(window)
        np.add.at(areas, *self.areas.select_window(window))
        return areas


_NO_CELLS = CellValues(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))
NO_INFLOW = Inflow(_NO_CELLS, _NO_CELLS)


class _Inlet(NamedTuple):
    level: float
    area: float
    cells: Integers
    """The flat indices, in the searched elevations, of the cells along the outline that lie below `level`."""


def estimate_inflow(dem: Raster, progress: Progress = SILENT) -> Inflow:
    """Find the rivers that enter `dem`, across its grid's edge or from nodata areas that touch that edge."""
    elevations, scale = downsample_dem(dem, np.fmin, _PADDING, progress.begin_stage(0, 0.8))
    is_missing = np.isnan(elevations)
    is_inside = ndimage.label(is_missing, _ALL_NEIGHBORS)[0] != 1
    # Water passes through an enclosed hole.
    elevations[is_inside & is_missing] = -np.inf
    cell_size = scale * math.sqrt(math.prod(get_geodesic_metrics(dem.grid).cell_size))
    search_ids = np.full(elevations.size, -1, np.int32)
    inlets = [
        inlet
        for outline in _trace_outlines(is_inside)
        for inlet in _find_inlets(elevations, outline, cell_size, search_ids)
    ]
    if not inlets:
        return NO_INFLOW
    return _locate_inlets(dem, sorted(inlets, key=lambda inlet: inlet.level), elevations.shape, scale, progress)


def _trace_outlines(is_inside: Mask) -> Iterator[Integers]:
    """Yield the flat indices of the cells along the outline of each region of `is_inside`, in order around it."""
    for geometry, _ in rasterio.features.shapes(is_inside.view(np.uint8), is_inside):
        if np.ptp(geometry["coordinates"][0], axis=0).min() < _MIN_VALLEY_WIDTH_CELLS:
            continue
        ring = shapely.orient_polygons(shapely.geometry.shape(geometry)).exterior
        corners = shapely.get_coordinates(shapely.segmentize(ring, 1))
        steps = np.diff(corners, axis=0)
        columns, rows = (corners[:-1] + steps / 2 + steps[:, ::-1] * (-0.5, 0.5)).astype(np.intp).T
        cells = rows * is_inside.shape[1] + columns
        yield cells[cells != np.roll(cells, 1)]


def _find_outflow_cells(elevations: Floats, outline: Integers) -> Mask:
    """Return which cells of `outline` lie below the mean of the terrain near them."""
    flat_elevations = elevations.ravel()
    profile = flat_elevations[outline]
    total_rises = np.zeros_like(profile)
    for row_offset, column_offset in product(range(-_PADDING, _PADDING + 1), repeat=2):
        rises = flat_elevations[outline + row_offset * elevations.shape[1] + column_offset] - profile
        np.add(total_rises, rises, out=total_rises, where=np.isfinite(rises))
    return total_rises > 0


def _find_inlets(elevations: Floats, outline: Integers, cell_size: float, search_ids: Integers) -> Iterator[_Inlet]:
    """Yield the inlets along `outline`. `cell_size` is in metres, and `search_ids` is working memory for each cell."""
    flat_elevations = elevations.ravel()
    offsets = NEIGHBOR_OFFSETS @ (elevations.shape[1], 1)
    # The lowest cell is an outlet, so no valley that matters spans the ends of the profile.
    outline = np.roll(outline, -flat_elevations[outline].argmin())
    is_outflow = _find_outflow_cells(elevations, outline)
    if is_outflow.mean() < _MAX_DIVIDE_OUTFLOW_FRACTION:
        return
    profile = flat_elevations[np.append(outline, outline[0])]
    is_minimum = (profile[1:-1] < profile[:-2]) & (profile[1:-1] <= profile[2:])
    for index in (np.flatnonzero(is_minimum) + 1).tolist():
        bottom = profile[index]
        rim = _find_rim_elevation(profile, index)
        start, stop = _find_span_below(profile, index, rim)
        width, depth = stop - start + 1, float(rim - bottom)
        if width < _MIN_VALLEY_WIDTH_CELLS:
            continue
        if is_outflow[max(start - width, 0) : stop + width].mean() > _MIN_COAST_OUTFLOW_FRACTION:
            continue
        barrier, drop_per_cell = _follow_river(
            flat_elevations, offsets, outline[index], _MAX_BARRIER_FRACTION * depth, width / 2, search_ids
        )
        if not math.isnan(barrier):
            length_km = depth / max(drop_per_cell / cell_size, _MIN_RIVER_GRADIENT) / 1000
            area = min(
                _AREA_AT_ONE_KILOMETER * length_km**_LENGTH_EXPONENT,
                _MAX_AREA_PER_SQUARED_VALLEY_WIDTH * (width * cell_size) ** 2,
            )
            level = np.float32(bottom + barrier + _FREEBOARD_FRACTION * depth)
            yield _Inlet(float(level), area, outline[slice(*_find_span_below(profile, index, level))])


def _locate_inlets(
    dem: Raster, inlets: list[_Inlet], searched_shape: tuple[int, ...], scale: int, progress: Progress
) -> Inflow:
    """Find the cells of `inlets` at the resolution of `dem`. Where inlets overlap, the later one takes the cells."""
    inlet_indices = np.full(searched_shape, -1, np.int32)
    offsets = np.append(NEIGHBOR_OFFSETS @ (searched_shape[1], 1), 0)
    for index, inlet in enumerate(inlets):
        inlet_indices.ravel()[inlet.cells[:, None] + offsets] = index
    inlet_indices = inlet_indices[_PADDING:-_PADDING, _PADDING:-_PADDING]
    levels = np.array([inlet.level for inlet in inlets], np.float32)

    def find_block_cells(block: Window) -> tuple[np.ndarray, ...]:
        """Return the cells below the level of an inlet near them, that inlet, and whether they border nodata."""
        block_indices = inlet_indices[block.downsample(scale).get_slices_in(dem.grid.window)]
        is_near_inlet = (block_indices >= 0).repeat(scale, axis=0).repeat(scale, axis=1)
        rows, columns = np.nonzero(is_near_inlet[: block.height, : block.width])
        padded = dem.read(block.with_padding(1))
        indices, elevations = block_indices[rows // scale, columns // scale], padded[rows + 1, columns + 1]
        is_edge = np.isnan(sum(padded[rows + 1 + y, columns + 1 + x] for y, x in NEIGHBOR_OFFSETS))
        is_low = elevations < levels[indices]
        return tuple(
            array[is_low] for array in (rows + block.row, columns + block.column, indices, elevations, is_edge)
        )

    rows, columns = (axis * scale for axis in np.nonzero(inlet_indices >= 0))
    blocks = [dem.grid.blocks[index] for index in np.unique(dem.grid.get_block_index(rows, columns))]
    block_cells = map_in_threads(find_block_cells, blocks, progress.begin_stage(0.8, 1))
    rows, columns, indices, elevations, is_edge = map(np.concatenate, zip(*block_cells, strict=True))
    # A cell on the outline may pass some of its flow outwards, so the inflow goes to the lowest cell behind it.
    order = np.lexsort((elevations, is_edge))
    entered_indices, first_positions = np.unique(indices[order], return_index=True)
    entries = order[first_positions]
    areas = np.array([inlets[index].area for index in entered_indices], np.float32)
    return Inflow(
        CellValues(rows[is_edge], columns[is_edge], levels[indices[is_edge]]),
        CellValues(rows[entries], columns[entries], areas),
    )


@njit(cache=True, nogil=True)
def _find_rim_elevation(profile: Floats, index: int) -> np.float32:
    """Return the lowest elevation from which water at `index` spills along `profile` to a lower cell or an end."""
    left_rim = right_rim = profile[index]
    left = index - 1
    while left > 0 and profile[left] > profile[index]:
        left_rim = max(left_rim, profile[left])
        left -= 1
    right = index + 1
    while right < len(profile) - 1 and profile[right] >= profile[index] and right_rim < left_rim:
        right_rim = max(right_rim, profile[right])
        right += 1
    rim: np.float32 = min(left_rim, right_rim)
    return rim


@njit(cache=True, nogil=True)
def _find_span_below(profile: Floats, index: int, level: np.float32) -> tuple[int, int]:
    """Return the start and stop of the run of `profile` around `index` that lies below `level`."""
    start, stop = index, index + 1
    while profile[start - 1] < level:
        start -= 1
    while profile[stop] < level:
        stop += 1
    return start, stop


@njit(cache=True, nogil=True)
def _follow_river(
    elevations: Floats, offsets: Integers, start: int, max_barrier: float, distance: float, search_ids: Integers
) -> tuple[float, float]:
    """Flood inwards from `start`, lowest cell first, until the water has clearly descended or leaves the DEM.

    Return the height above `start` of the highest barrier, and the drop per cell over the first `distance` cells. The
    height is NaN if it exceeds `max_barrier` or the whole drop. `search_ids` records the last `start` to reach a cell.
    """
    width = offsets[6]
    frontier = [(elevations[start], start)]
    search_ids[start] = start
    barrier = drop = 0.0
    drop_per_cell = -1.0
    while frontier:
        elevation, cell = heapq.heappop(frontier)
        barrier = max(barrier, elevation - elevations[start])
        if barrier > max_barrier:
            break
        if elevation > -np.inf:
            drop = max(drop, elevations[start] - elevation)
        has_left = False
        for offset in offsets:
            neighbor = cell + offset
            if np.isnan(elevations[neighbor]):
                has_left = elevation < elevations[start]
            elif search_ids[neighbor] != start:
                search_ids[neighbor] = start
                heapq.heappush(frontier, (elevations[neighbor], neighbor))
        cell_distance = math.hypot(cell // width - start // width, cell % width - start % width)
        if drop_per_cell < 0 and (cell_distance >= distance or has_left):
            drop_per_cell = drop / cell_distance
        if has_left or (drop_per_cell >= 0 and drop > max_barrier):
            return (barrier if drop > barrier else np.nan), drop_per_cell
    return np.nan, drop_per_cell
