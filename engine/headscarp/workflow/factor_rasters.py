"""Convert the data of a layer to a factor raster on a study's grid."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from headscarp.derived.distance import distance_to
from headscarp.derived.station_interpolation import interpolate_stations
from headscarp.features import Features
from headscarp.grids.align import align
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasterization import rasterize_polygons, transform_to_cell_units
from headscarp.grids.rasters import FactorKind, Raster, save
from headscarp.progress import SILENT, Progress

# Models read the means of factors around the mapped cells, up to the greater of these distances.
_MARGIN_CELLS, _MARGIN_METERS = 32, 1100


def find_required_blocks(study_areas: Sequence[Features], grid: Grid) -> list[Window] | None:
    """Return the blocks of `grid` in which a study of `study_areas` reads its factors, or None if it reads them all."""
    if not study_areas:
        return None
    polygons = np.concatenate([transform_to_cell_units(layer.geometries, layer.crs, grid) for layer in study_areas])
    cell_size = get_geodesic_metrics(grid).cell_size
    margin = math.ceil(max(_MARGIN_CELLS * max(cell_size), _MARGIN_METERS) / min(cell_size))
    row, column, height, width = np.array([block.with_padding(margin) for block in grid.blocks]).T
    tree = shapely.STRtree(shapely.box(column, row, column + width, row + height))
    block_indices = np.unique(tree.query(shapely.get_parts(polygons), "intersects")[1])
    return [grid.blocks[index] for index in block_indices] if len(block_indices) < len(grid.blocks) else None


def build_factor_raster(
    data: Raster | Features,
    role: str,
    kind: FactorKind,
    grid: Grid,
    path: Path | None = None,
    progress: Progress = SILENT,
    blocks: Sequence[Window] | None = None,
) -> Raster:
    """Compute the values of a layer's `data` on `grid`, and store them at `path` or in a temporary file.

    A raster is resampled by the method for its `kind`. Features with the `role` "features" give the distance to the
    nearest one. Other features are stations, whose values are interpolated, or polygons that give their value to the
    cells inside them. If `blocks` is given, the other blocks have no data.
    """
    if isinstance(data, Raster):
        return save(align(data, grid, kind), path, progress, blocks)
    if role == "features":
        return distance_to(data.geometries, data.crs, grid, path, progress, blocks)
    if shapely.get_dimensions(data.geometries).max(initial=-1) == 0:
        return save(interpolate_stations(data, grid), path, progress, blocks)
    return save(rasterize_polygons(data.geometries, data.values, data.crs, grid), path, progress, blocks)
