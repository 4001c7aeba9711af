"""The geodesic distance from each cell to the nearest road, river, fault or other feature."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.derived.distance.chord_tree import QUERY_TILE_SIZE, ChordTree
from headscarp.derived.distance.edges import explode_geometries, extract_edges
from headscarp.derived.distance.polygon_interior import PolygonInterior, ScanlineIntersector
from headscarp.derived.distance.topocentric_frame import TopocentricFrame
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, save
from headscarp.progress import SILENT, Progress

_BATCH_SIZE = 20_000


def distance_to(
    geometries: Geometries,
    crs: str,
    grid: Grid,
    path: Path | None = None,
    progress: Progress = SILENT,
    blocks: Sequence[Window] | None = None,
) -> DiskRaster:
    """Compute the metres on the ellipsoid from each cell centre of `grid` to the nearest of `geometries`.

    The distance is 0 inside a polygon. Geometries outside the grid count too, and edges are straight lines in `crs`.
    The result is stored at `path`, or in a temporary file. If `blocks` is given, the other blocks have no data.

    For cells of up to 1 km below 80° of latitude, the error is under 0.03 of a cell, plus a term that grows with the
    cube of the distance and reaches 2 m at 500 km. Memory use is about 200 bytes per edge, whatever the grid's size.
    """
    frame = TopocentricFrame(grid)
    tree, interior = _build_spatial_indexes(geometries, crs, grid, frame, progress.begin_stage(0, 0.4))

    def compute_block(block: Window) -> Floats:
        rows = block.row + np.arange(0.0, block.height + QUERY_TILE_SIZE, QUERY_TILE_SIZE).clip(max=block.height)
        columns = block.column + np.arange(0.0, block.width + QUERY_TILE_SIZE, QUERY_TILE_SIZE).clip(max=block.width)
        corners = frame.transform_coordinates(*grid.cells_to_map(rows[:, None], columns[None, :]), grid.crs)
        distances = frame.compute_arc_lengths(tree.query_distances(corners, *block.shape))
        return np.where(interior.compute_mask(block), 0, distances)

    return save(ComputedRaster(grid, compute_block), path, progress.begin_stage(0.4, 1), blocks)


def _build_spatial_indexes(
    geometries: Geometries, crs: str, grid: Grid, frame: TopocentricFrame, progress: Progress
) -> tuple[ChordTree, PolygonInterior]:
    intersector = ScanlineIntersector(grid, crs, frame)

    def decompose_batch(start: int) -> tuple[Floats, Integers]:
        parts = explode_geometries(geometries[start : start + _BATCH_SIZE])
        return frame.build_chords(extract_edges(parts), crs), intersector.find_crossings(parts)

    batches = list(
        map_in_threads(decompose_batch, range(0, len(geometries), _BATCH_SIZE), progress.begin_stage(0, 0.7))
    )
    if not any(len(chords) for chords, _ in batches):
        raise InputError(
            "no_features",
            "There is no point, line or polygon with a place on the Earth to measure distances to. "
            "Check that the layer has features, and that its CRS is right.",
        )
    tree = ChordTree(np.concatenate([chords for chords, _ in batches]))
    progress.report(0.9)
    return tree, PolygonInterior(grid, [crossings for _, crossings in batches])
