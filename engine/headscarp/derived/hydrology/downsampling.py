"""Coarse copies of a DEM, which bound its elevations and fit in memory."""

import numpy as np

from headscarp.arrays import Floats
from headscarp.execution.threads import run_in_threads
from headscarp.grids.grid import BLOCK_SIZE, Window
from headscarp.grids.rasters import Raster, list_data_blocks
from headscarp.progress import Progress

MAX_COARSE_CELLS = 2**22


def downsample_dem(dem: Raster, reducer: np.ufunc, padding: int, progress: Progress) -> tuple[Floats, int]:
    """Apply `reducer` to squares of cells of `dem`, so that at most `MAX_COARSE_CELLS` values remain.

    Return those values with `padding` cells of NaN on each side, and the side of a square in cells.
    """
    scale = 1
    while dem.grid.cell_count > MAX_COARSE_CELLS * scale**2 and scale < BLOCK_SIZE:
        scale *= 2
    extent = dem.grid.window.downsample(scale).with_padding(padding)
    coarse_values = np.full(extent.shape, np.nan, np.float32)

    def downsample_block(block: Window) -> None:
        coarse = block.downsample(scale)
        values = dem.read(Window(block.row, block.column, coarse.height * scale, coarse.width * scale))
        values = reducer.reduce(values.reshape(coarse.height, scale, -1), axis=1)
        while values.shape != coarse.shape:
            values = reducer(values[:, ::2], values[:, 1::2])
        coarse_values[coarse.get_slices_in(extent)] = values

    run_in_threads(downsample_block, list_data_blocks(dem), progress)
    return coarse_values, scale
