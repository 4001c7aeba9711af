"""Label, measure and trace the regions of an array of codes: its 4-connected sets of cells with one non-zero code.

Regions are always in the same order: by code, and then by their first cell in row-major order.
"""

import numpy as np
import shapely
from numba import njit

from headscarp.arrays import Bytes, Floats, Geometries, Integers, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.maps.polygons import trace_multipolygon


class Regions:
    """The regions of the two-dimensional array `codes`. They are held as runs of equal cells within a row."""

    def __init__(self, codes: Bytes | Mask) -> None:
        self._shape = codes.shape
        is_run_start = np.ones(codes.shape, bool)
        np.not_equal(codes[:, 1:], codes[:, :-1], out=is_run_start[:, 1:])
        self._run_starts = np.flatnonzero(is_run_start)
        self._run_lengths = np.diff(self._run_starts, append=codes.size)
        run_codes = codes.ravel()[self._run_starts].astype(np.uint8)
        first_runs = _find_first_runs(self._run_starts, self._run_lengths, run_codes, codes.shape[1])
        roots = np.flatnonzero((first_runs == np.arange(len(first_runs))) & (run_codes > 0))
        roots = roots[np.argsort(run_codes[roots], kind="stable")]
        root_labels = np.zeros(len(first_runs), np.int32)
        root_labels[roots] = np.arange(1, len(roots) + 1)
        self._run_labels = root_labels[first_runs]
        self.codes: Bytes = run_codes[roots]
        """The code of each region."""

    def label_cells(self) -> Integers:
        """Return each cell's int32 region label, from 1, and 0 where its code is 0."""
        return np.repeat(self._run_labels, self._run_lengths).reshape(self._shape)

    def paint_cells(self, values: Integers) -> Integers:
        """Return an array in which each cell has its region's entry of `values`, or 0 where its code is 0."""
        return np.repeat(np.insert(values, 0, 0)[self._run_labels], self._run_lengths).reshape(self._shape)

    def find_small_cells(self, min_cell_count: int) -> tuple[Integers, Integers]:
        """Return the flat index and the label of each cell in a region of fewer than `min_cell_count` cells."""
        is_small = np.bincount(self._run_labels, self._run_lengths) < min_cell_count
        is_small[0] = False
        runs = np.flatnonzero(is_small[self._run_labels])
        lengths = self._run_lengths[runs]
        cells = np.repeat(self._run_starts[runs] - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        return cells, np.repeat(self._run_labels[runs], lengths)


def trace_regions(codes: Bytes, grid: Grid) -> Geometries:
    """Return one valid polygon for each region of `codes`, in the CRS of `grid`."""
    wkbs = map_in_threads(lambda code: trace_multipolygon(codes == code, grid.transform), _list_codes(codes))
    return shapely.get_parts(np.array([shapely.from_wkb(wkb) for wkb in wkbs], object))


def sum_areas(grid: Grid, shape: tuple[int, ...], *keys: Integers) -> Floats:
    """Sum the geodesic areas of the cells of `grid`, in km², into an array of `shape` that is indexed by `keys`.

    Each of `keys` has the grid's shape, and gives each cell's index along one axis of the result.
    """
    areas = np.zeros(np.prod(shape))
    for block in grid.blocks:
        flat_keys = np.ravel_multi_index([key[block.get_slices_in(grid.window)].ravel() for key in keys], shape)
        np.add.at(areas, flat_keys, get_geodesic_metrics(grid).compute_window_areas(block).ravel())
    return areas.reshape(shape) / 1e6


def _list_codes(codes: Bytes) -> list[int]:
    return [code for code in range(1, int(codes.max()) + 1) if (codes == code).any()]


@njit(cache=True, nogil=True)
def _find_first_runs(starts: Integers, lengths: Integers, codes: Bytes, width: int) -> Integers:
    """Return the index of the first run of each run's region, by union-find with the runs of the row above."""
    parents = np.arange(len(starts))
    first_above = 0
    for run in range(len(starts)):
        if starts[run] < width or codes[run] == 0:
            continue
        while starts[first_above] + lengths[first_above] <= starts[run] - width:
            first_above += 1
        above = first_above
        while starts[above] < starts[run] + lengths[run] - width:
            if codes[above] == codes[run]:
                root, other_root = _find_root(parents, run), _find_root(parents, above)
                parents[max(root, other_root)] = min(root, other_root)
            above += 1
    # A parent always precedes its child, so one pass reaches every root.
    for run in range(len(starts)):
        parents[run] = parents[parents[run]]
    return parents


@njit(cache=True, nogil=True)
def _find_root(parents: Integers, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run
