"""The horizon of each cell in sixteen directions.

Each direction is an integer step in rows and columns, so its multiples fall exactly on cells, and a whole row is
scanned at once by comparing it with shifted rows. The samples become sparser with distance. Beyond `_FINE_RADIUS` cells
they come from a downsampled DEM, which bounds the window that each block reads.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Floats, Integers
from headscarp.execution.threads import run_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster, list_data_blocks
from headscarp.kernels.inlining import compile_inline
from headscarp.progress import SILENT, Progress

HORIZON_DIRECTIONS = np.array([(y, x) for y in range(-2, 3) for x in range(-2, 3) if math.gcd(y, x) == 1])
MAX_HORIZON_CELLS = 4096

_FINE_RADIUS = 128
_DOWNSAMPLING_FACTOR = 16
_SAMPLE_SPACING_RATIO = 1.2
_SAMPLES_PER_PASS = 4


class TerrainNeighborhood(NamedTuple):
    """The elevations around a block, at full resolution nearby and downsampled further away."""

    elevations: Floats
    """The fine array, then the coarse one, both flattened.

    The coarse array has one row per `_DOWNSAMPLING_FACTOR` rows of the grid, and repeats its columns to the grid's
    resolution.
    """
    fine_origin: int
    """The index in `elevations` of the block's first cell in the fine array."""
    fine_width: int
    coarse_origin: int
    coarse_width: int
    step_multiples: Integers
    """For each direction, the multiples of its step that are sampled, padded with 0."""


class NeighborhoodReader:
    """A reader of the elevations in `dem` within `distance` metres of a block. It holds 4 bytes per 256 cells.

    If `blocks` is given, only their neighbourhoods may be read.
    """

    def __init__(
        self, dem: Raster, distance: float, progress: Progress = SILENT, blocks: Sequence[Window] | None = None
    ) -> None:
        self._dem = dem
        width, height = get_geodesic_metrics(dem.grid).cell_size
        multiples = np.unique(
            np.round(_SAMPLE_SPACING_RATIO ** np.arange(math.log(MAX_HORIZON_CELLS, _SAMPLE_SPACING_RATIO)))
        ).astype(np.int64)
        cell_distances = np.abs(HORIZON_DIRECTIONS).max(axis=1)[:, None] * multiples
        meter_distances = np.hypot(*(HORIZON_DIRECTIONS * (height, width)).T)[:, None] * multiples
        is_sampled = (meter_distances <= distance) & (
            cell_distances <= min(MAX_HORIZON_CELLS, max(dem.grid.window.shape))
        )
        self._step_multiples = np.pad(
            np.where(is_sampled, multiples, 0), ((0, 0), (0, -len(multiples) % _SAMPLES_PER_PASS))
        )
        max_radius = int(cell_distances[is_sampled].max(initial=0))
        self._coarse_margin = math.ceil(max_radius / _DOWNSAMPLING_FACTOR) if max_radius > _FINE_RADIUS else 0
        self._coarse_elevations = np.full(
            [math.ceil(length / _DOWNSAMPLING_FACTOR) for length in dem.grid.window.shape], np.nan, "f4"
        )
        if self._coarse_margin:
            if blocks is not None:
                windows = (block.with_padding(self._coarse_margin * _DOWNSAMPLING_FACTOR) for block in blocks)
                blocks = sorted({block for window in windows for block in dem.grid.list_overlapping_blocks(window)})
            run_in_threads(self._downsample_block, list_data_blocks(dem, blocks), progress)

    def read_neighborhood(self, block: Window) -> TerrainNeighborhood:
        """Return the elevations around `block`, with NaN outside the grid."""
        requested = block.downsample(_DOWNSAMPLING_FACTOR).with_padding(self._coarse_margin)
        available = Window(0, 0, *self._coarse_elevations.shape)
        overlap = requested.intersect_with(available)
        assert overlap
        coarse = np.full(requested.shape, np.nan, np.float32)
        coarse[overlap.get_slices_in(requested)] = self._coarse_elevations[overlap.get_slices_in(available)]
        coarse = coarse.repeat(_DOWNSAMPLING_FACTOR, axis=1)
        fine = self._dem.read(block.with_padding(_FINE_RADIUS))
        return TerrainNeighborhood(
            np.concatenate([fine, coarse], axis=None, dtype=np.float32),
            _FINE_RADIUS * (fine.shape[1] + 1),
            fine.shape[1],
            fine.size + self._coarse_margin * (coarse.shape[1] + _DOWNSAMPLING_FACTOR),
            coarse.shape[1],
            self._step_multiples,
        )

    def _downsample_block(self, block: Window) -> None:
        coarse = block.downsample(_DOWNSAMPLING_FACTOR)
        values = self._dem.read(
            Window(block.row, block.column, coarse.height * _DOWNSAMPLING_FACTOR, coarse.width * _DOWNSAMPLING_FACTOR)
        )
        patches = values.reshape(coarse.height, _DOWNSAMPLING_FACTOR, coarse.width, _DOWNSAMPLING_FACTOR)
        is_valid = ~np.isnan(patches)
        with np.errstate(invalid="ignore"):
            means = np.where(is_valid, patches, 0).sum(axis=1).sum(axis=2) / is_valid.sum(axis=1, dtype=np.uint8).sum(
                axis=2
            )
        self._coarse_elevations[coarse.get_slices_in(Window(0, 0, *self._coarse_elevations.shape))] = means


@njit(cache=True, nogil=True, error_model="numpy")
def scan_horizon(neighborhood: TerrainNeighborhood, direction: int, row: int, column: int, rises: Floats) -> None:
    """Fill `rises` with the maximum rise towards `direction`, in metres per step and at least 0.

    `rises` covers consecutive cells from (`row`, `column`) in the block of `neighborhood`. Each vectorised pass over
    those cells takes four multiples of the step. NaN samples fail the comparison, and so are ignored.
    """
    elevations = neighborhood.elevations
    multiples = neighborhood.step_multiples[direction]
    origins = _locate_sample(neighborhood, direction, 0, row, column)[0]
    for cell in range(len(rises)):
        rises[cell] = 0
    for index in range(0, len(multiples), _SAMPLES_PER_PASS):
        if multiples[index] == 0:
            break
        samples = (
            _locate_sample(neighborhood, direction, multiples[index], row, column),
            _locate_sample(neighborhood, direction, multiples[index + 1], row, column),
            _locate_sample(neighborhood, direction, multiples[index + 2], row, column),
            _locate_sample(neighborhood, direction, multiples[index + 3], row, column),
        )
        # An unsigned index needs no test for wraparound, which would prevent vectorisation.
        for cell in range(np.uint64(len(rises))):
            max_rise = rises[cell]
            for start, inverse_multiple in samples:
                rise = (elevations[start + cell] - elevations[origins + cell]) * inverse_multiple
                max_rise = rise if rise > max_rise else max_rise
            rises[cell] = max_rise


@compile_inline
def _locate_sample(
    neighborhood: TerrainNeighborhood, direction: int, multiple: int, row: int, column: int
) -> tuple[np.uint64, np.float32]:
    """Return the index in `neighborhood.elevations` of `multiple` steps from (`row`, `column`), and 1 / `multiple`."""
    row_offset = HORIZON_DIRECTIONS[direction, 0] * multiple
    column_offset = HORIZON_DIRECTIONS[direction, 1] * multiple
    if max(abs(row_offset), abs(column_offset)) <= _FINE_RADIUS:
        start = neighborhood.fine_origin + (row + row_offset) * neighborhood.fine_width
    else:
        start = neighborhood.coarse_origin + (row + row_offset) // _DOWNSAMPLING_FACTOR * neighborhood.coarse_width
    return np.uint64(start + column + column_offset), np.float32(1 / max(multiple, 1))
