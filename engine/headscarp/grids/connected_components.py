"""Conversion of the 8-connected components of a raster's positive cells to polygons."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from headscarp.arrays import Geometries, Integers, group_indices_by_key
from headscarp.grids.rasters import Raster
from headscarp.limits import MAX_FEATURES, MAX_LANDSLIDE_CELLS, check_limit

_LIMIT_REMEDY = "Check that only landslides are above 0, and that the nodata value is set."


def polygonize_positive_cells(raster: Raster) -> Geometries:
    """Return one polygon or multipolygon for each 8-connected component of the positive cells of `raster`.

    The geometries are in the raster's CRS. Memory use is proportional to the number of positive cells.
    """
    grid = raster.grid
    # One column of padding keeps the end of a row from being adjacent to the start of the next.
    stride = grid.width + 1
    block_indices = []
    cell_count = 0
    for block in grid.blocks:
        rows, columns = np.nonzero(raster.read(block) > 0)
        block_indices.append((block.row + rows) * stride + block.column + columns)
        cell_count += len(rows)
        check_limit(cell_count, MAX_LANDSLIDE_CELLS, "or more positive cells", _LIMIT_REMEDY)
    flat_indices = np.sort(np.concatenate(block_indices))
    if not cell_count:
        return np.empty(0, object)
    component_count, component_labels = _label_components(flat_indices, stride)
    check_limit(component_count, MAX_FEATURES, "patches", _LIMIT_REMEDY)

    run_starts = np.flatnonzero(np.diff(flat_indices, prepend=-2) != 1)
    rows, columns = np.divmod(flat_indices[run_starts], stride)
    run_boxes = shapely.box(columns, rows, columns + np.diff(run_starts, append=cell_count), rows + 1)
    outlines = [
        shapely.union_all(run_boxes[members]) for _, members in group_indices_by_key(component_labels[run_starts])
    ]
    return shapely.transform(outlines, lambda xy: np.column_stack(grid.cells_to_map(xy[:, 1], xy[:, 0])))


def _label_components(flat_indices: Integers, stride: int) -> tuple[int, Integers]:
    """Return the number of components among the sorted `flat_indices`, and the component label of each cell."""
    pairs = []
    for offset in (1, stride - 1, stride, stride + 1):
        neighbors = np.minimum(np.searchsorted(flat_indices, flat_indices + offset), len(flat_indices) - 1)
        adjacent = np.flatnonzero(flat_indices[neighbors] == flat_indices + offset)
        pairs.append(np.stack([adjacent, neighbors[adjacent]]))
    edges = np.hstack(pairs)
    graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(len(flat_indices),) * 2)
    return connected_components(graph, directed=False)
