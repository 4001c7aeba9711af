"""Find the cells that landslides and polygons touch."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from headscarp.arrays import Bytes, Geometries
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.coverage import CellCoverage, compute_coverage, group_geometries_by_block
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.zoning.runout_causes import SourceFlag


def locate_landslides(layers: Sequence[Features], grid: Grid) -> Geometries:
    """Return the landslides of `layers` in the cell units of `grid`, without the records whose value is 0."""
    parts = [transform_to_cell_units(layer.geometries[layer.values > 0], layer.crs, grid) for layer in layers if layer]
    return np.concatenate([np.empty(0, object), *parts])


def iterate_coverage(geometries: Geometries, grid: Grid) -> Iterator[CellCoverage]:
    """Yield, in batches, the coverage of the cells of `grid` by `geometries`, which are in cell units."""
    for block, indices in group_geometries_by_block(geometries, grid):
        for coverage in compute_coverage(geometries[indices], grid, block):
            yield coverage._replace(geometry_indices=indices[coverage.geometry_indices])


def rasterize_landslides(layers: Sequence[Features], grid: Grid) -> Bytes:
    """Return the `SourceFlag` bits of each cell of `grid`, which are set where a landslide of `layers` touches it.

    A point or a line does not give a landslide's extent, so it covers everything within one cell width. Raises
    `InputError` if `layers` has landslides but none lies on `grid`.
    """
    parts = shapely.get_parts(locate_landslides(layers, grid))
    has_no_extent = shapely.get_dimensions(parts) < 2
    # A site check takes the width of a cell that is not square to be the geometric mean of its sides.
    short_side, long_side = sorted(get_geodesic_metrics(grid).cell_size)
    parts[has_no_extent] = shapely.buffer(parts[has_no_extent], round(math.sqrt(long_side / short_side), 2))
    flags = np.zeros(grid.window.shape, np.uint8)
    for indices, rows, columns, _ in iterate_coverage(parts, grid):
        flags[rows, columns] |= np.uint8(SourceFlag.SUSCEPTIBLE)
        flags[rows[has_no_extent[indices]], columns[has_no_extent[indices]]] |= np.uint8(SourceFlag.UNKNOWN_SIZE)
    if not flags.any() and any((layer.values > 0).any() for layer in layers):
        raise InputError("no_usable_inventory", "None of landslides lies on the zoning's grid. Check their CRS.")
    return flags
