"""The map of landslides per km² around each cell, and its levels, as in Figure 5 of the Changbai paper."""

import math
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from headscarp.arrays import Floats
from headscarp.encoding.breaks import compute_natural_breaks
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster, save
from headscarp.inventory.assignment import find_central_cells
from headscarp.inventory.study_domain import StudyDomain
from headscarp.models.additive.rough_sets import get_default_density_radius

_MAX_RADIUS_IN_BINS = 64
_MAX_BIN_COUNT = 4_000_000


class LandslideDensity(NamedTuple):
    """A density raster in landslides per km², its radius in metres, and the densities between its levels."""

    raster: Raster
    radius: float
    level_edges: Floats


def compute_landslide_density(domain: StudyDomain, radius: float | None, level_count: int) -> LandslideDensity:
    """Count the landslides of `domain` within `radius` metres of each surveyed cell, per km² of surveyed ground.

    Dividing by the surveyed part of the circle keeps the density from falling towards the map's edge. The default
    `radius` is that of the model `rs_icm`. As in that model, the `level_count` levels are the natural breaks of the
    densities at the landslides. Cells are binned so that the radius spans at most 64 bins.
    """
    cells = domain.cells
    grid = cells.grid
    cell_size = np.array(cells.geodesic_metrics.cell_size)
    radius = radius or get_default_density_radius(domain.surveyed_count * float(cell_size.prod()))
    bin_size = math.ceil(max(radius / cell_size.min() / _MAX_RADIUS_IN_BINS, (grid.cell_count / _MAX_BIN_COUNT) ** 0.5))
    areas, counts = np.zeros((2, math.ceil(grid.height / bin_size), math.ceil(grid.width / bin_size)))

    def get_surveyed_mask(block_index: int) -> np.ndarray:
        return cells.scatter_block(block_index, domain.get_surveyed_mask(block_index).astype(np.float32)) == 1

    for block_index in cells.block_indices:
        block = grid.blocks[block_index]
        is_surveyed = get_surveyed_mask(block_index)
        rows, columns = np.nonzero(is_surveyed)
        block_areas = cells.geodesic_metrics.compute_window_areas(block)[is_surveyed]
        np.add.at(areas, ((rows + block.row) // bin_size, (columns + block.column) // bin_size), block_areas / 1e6)
    rows, columns = cells.get_coordinates(find_central_cells(domain.inventory.landslides, cells))
    landslide_bins = rows // bin_size, columns // bin_size
    np.add.at(counts, landslide_bins, 1)

    column_offsets, row_offsets = (
        np.arange(-(reach := min(int(radius / step), bin_count)), reach + 1) * step
        for step, bin_count in zip(cell_size * bin_size, areas.shape[::-1], strict=True)
    )
    kernel = (np.hypot(row_offsets[:, None], column_offsets) <= radius).astype(float)
    nearby_counts = fftconvolve(counts, kernel, "same").round().clip(min=0)
    densities = np.divide(nearby_counts, fftconvolve(areas, kernel, "same"), out=np.zeros_like(areas), where=areas > 0)
    densities = densities.astype(np.float32)

    def read_block(block: Window) -> Floats:
        block_index = grid.get_block_index(block.row, block.column)
        bin_rows, bin_columns = (np.arange(*limits) // bin_size for limits in block.ranges)
        return np.where(get_surveyed_mask(block_index), densities[np.ix_(bin_rows, bin_columns)], np.nan)

    raster = save(ComputedRaster(grid, read_block))
    return LandslideDensity(raster, radius, compute_natural_breaks(densities[landslide_bins], level_count))
