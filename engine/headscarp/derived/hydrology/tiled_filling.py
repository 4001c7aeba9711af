"""Depression filling by tiles (Barnes 2016, "Parallel priority-flood depression filling").

Each tile is flooded as if its perimeter were the edge of the DEM, and each cell is labelled with the perimeter cell
that it drains to. The levels at which those catchments spill into each other form a small graph. Solving the graph
gives the true level of each perimeter cell, and a cell's level is the higher of that and its level within the tile.

Some tiles can be filled without the rest. The graph is then solved twice, with a lower and an upper bound on the levels
of the tiles around it, and gains the tiles through which water leaves it until the two solutions agree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.derived.hydrology.downsampling import downsample_dem
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING, fill_depressions
from headscarp.derived.hydrology.tiles import ScratchArray, Tiling, get_shared_window
from headscarp.execution.threads import map_in_threads, run_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster, is_window_empty
from headscarp.kernels.inlining import compile_inline
from headscarp.progress import Progress

_UNLABELLED = 0xFFFF
_MAX_PARTIAL_FRACTION = 0.5


class _SpillGraph(NamedTuple):
    """The minimum spanning tree of the perimeter cells of a tile's shared window."""

    edges: Integers
    """Pairs of labels, which are indices along the perimeter in row-major order."""
    levels: Floats
    """For each edge, the level at which water spills over it."""
    elevations: Floats
    """For each label, the elevation of its cell."""
    has_data: bool


class TileFiller:
    """Fills the depressions of `dem` in those tiles of `tiling` that are asked for."""

    def __init__(self, dem: Raster, tiling: Tiling) -> None:
        self.filled = ScratchArray(dem.grid.window, np.float32, -np.inf)
        """In the shared windows of the filled tiles, what `fill_depressions` gives for the whole of `dem`."""
        self.tiles_with_data: dict[Window, bool] = {}
        """For each filled tile, whether any of its cells is above -inf."""
        self._dem = dem
        self._tiling = tiling
        self._labels = ScratchArray(dem.grid.window, np.uint16, 0)
        self._graphs: dict[Window, _SpillGraph] = {}
        # The lower and upper bounds on the levels of a tile's perimeter cells, with shape (2, labels).
        self._bounds: dict[Window, Floats] = {}
        self._coarse_levels: tuple[Floats, int] | None = None

    def fill_tiles(self, tiles: Sequence[Window], progress: Progress) -> None:
        """Write the levels of `tiles` to `filled`, flooding as few other tiles as they depend on."""
        # Where the levels depend on much of the DEM, one solution for all of it is quicker than many for its parts.
        if len(self._graphs) > _MAX_PARTIAL_FRACTION * len(self._tiling.tiles):
            tiles = self._tiling.tiles
        tiles = [tile for tile in tiles if tile not in self.tiles_with_data]
        graph_tiles: list[Window] = []
        added_tiles = tiles
        flood_progress = progress.begin_stage(0, 0.9)
        while added_tiles:
            unflooded = [tile for tile in added_tiles if tile not in self._graphs]
            self._graphs |= zip(unflooded, map_in_threads(self._flood_tile, unflooded, flood_progress), strict=True)
            flood_progress = progress.begin_stage(0.9, 0.9)
            graph_tiles += added_tiles
            added_tiles = self._narrow_bounds(graph_tiles, len(tiles), flood_progress)
        run_in_threads(self._raise_tile, tiles, progress.begin_stage(0.9, 1))

    def _flood_tile(self, tile: Window) -> _SpillGraph:
        """Store the levels and labels inside the perimeter of `tile`, and return its graph."""
        window = get_shared_window(tile)
        rows, columns = _list_perimeter_cells(window)
        if is_window_empty(self._dem, window):
            edges: Integers = np.column_stack([np.zeros(len(rows), np.int32), np.arange(len(rows), dtype=np.int32)])
            levels = np.full(len(rows), -np.inf, np.float32)
            return _SpillGraph(edges, levels, levels, has_data=False)
        padded_window = window.with_padding(FLOOD_PADDING)
        elevations = np.full(padded_window.shape, -np.inf, np.float32)
        np.fmax(self._dem.read(window), -np.inf, out=elevations[window.get_slices_in(padded_window)])
        perimeter = (rows + FLOOD_PADDING) * padded_window.width + columns + FLOOD_PADDING
        labels = np.full(elevations.shape, _UNLABELLED, np.uint16)
        edges, levels = _label_catchments(elevations.ravel(), *fill_depressions(elevations), perimeter, labels.ravel())
        interior = window.with_padding(-1)
        self.filled.write(interior, elevations[interior.get_slices_in(padded_window)])
        self._labels.write(tile, labels[tile.get_slices_in(padded_window)])
        return _SpillGraph(edges, levels, elevations.ravel()[perimeter], has_data=True)

    def _narrow_bounds(self, tiles: list[Window], required_count: int, progress: Progress) -> list[Window]:
        """Solve the graph of `tiles`. Return the tiles that it lacks to determine the first `required_count`."""
        neighbors = sorted({neighbor for tile in tiles for neighbor in self._tiling.list_neighbors(tile)} - set(tiles))
        graphs = [self._graphs[tile] for tile in tiles]
        height, width = self._dem.grid.window.shape
        cell_ids = []
        for tile in (*tiles, *neighbors):
            rows, columns = _list_perimeter_cells(get_shared_window(tile))
            cell_ids.append((rows + tile.row) * (width + 1) + columns + tile.column)
        # Node 0 stands for everything outside the DEM.
        nodes = np.sort(np.concatenate([[-1], *cell_ids[: len(tiles)]]))
        # This is several times quicker than the hashing in `np.unique`.
        nodes = nodes[np.diff(nodes, prepend=-2) > 0]
        tile_nodes = [np.searchsorted(nodes, ids).clip(max=len(nodes) - 1) for ids in cell_ids]
        rows, columns = np.divmod(nodes, width + 1)
        outlets = [np.flatnonzero((rows == 0) | (rows == height) | (columns == 0) | (columns == width))]
        outlet_bounds = [np.full((2, len(outlets[0])), -np.inf, np.float32)]
        for tile, ids, indices in zip(neighbors, cell_ids[len(tiles) :], tile_nodes[len(tiles) :], strict=True):
            is_shared = nodes[indices] == ids
            outlets.append(indices[is_shared])
            outlet_bounds.append(self._get_bounds(tile, progress)[:, is_shared])
        outlet_nodes = np.concatenate(outlets)
        outlet_edges = np.column_stack([np.zeros_like(outlet_nodes), outlet_nodes])
        edges = np.concatenate([outlet_edges, *(tile_nodes[index][graph.edges] for index, graph in enumerate(graphs))])
        spill_levels = np.concatenate([graph.levels for graph in graphs])
        lower_levels, upper_levels = np.concatenate(outlet_bounds, axis=1)
        lower, outlet_indices = _solve_spill_graph(edges, np.append(lower_levels, spill_levels), len(nodes))
        upper = _solve_spill_graph(edges, np.append(upper_levels, spill_levels), len(nodes))[0] if neighbors else lower

        uncertain_nodes = []
        for tile, graph, indices in zip(tiles, graphs, tile_nodes, strict=False):
            self._bounds[tile] = bounds = np.maximum([lower[indices], upper[indices]], graph.elevations)
            uncertain_nodes.append(indices[bounds[0] < bounds[1]])
        neighbor_indices = np.repeat(np.arange(-1, len(neighbors)), list(map(len, outlets)))
        uncertain_outlets = outlet_indices[np.concatenate(uncertain_nodes[:required_count])]
        progress.report(1)
        return [neighbors[index] for index in np.unique(neighbor_indices[uncertain_outlets])]

    def _get_bounds(self, tile: Window, progress: Progress) -> Floats:
        """Return the bounds of `tile`. Before any are known, the upper is the filled surface of the DEM's maxima."""
        if tile in self._bounds:
            return self._bounds[tile]
        if not self._coarse_levels:
            maxima, scale = downsample_dem(self._dem, np.fmax, FLOOD_PADDING, progress)
            fill_depressions(np.fmax(maxima, -np.inf, out=maxima), progress)
            self._coarse_levels = maxima[FLOOD_PADDING:, FLOOD_PADDING:], scale
        coarse_levels, scale = self._coarse_levels
        rows, columns = _list_perimeter_cells(get_shared_window(tile))
        upper = coarse_levels[(rows + tile.row) // scale, (columns + tile.column) // scale]
        return np.stack([np.full_like(upper, -np.inf), upper])

    def _raise_tile(self, tile: Window) -> None:
        """Store the true levels of the shared window of `tile`, whose bounds must be equal."""
        perimeter_levels = self._bounds[tile][0]
        # A tile without data may lie within a hole in the DEM, which is filled like a lake.
        self.tiles_with_data[tile] = self._graphs[tile].has_data or bool(perimeter_levels[0] > -np.inf)
        if self.tiles_with_data[tile]:
            window = get_shared_window(tile)
            levels = self.filled.read(window)
            np.maximum(levels[:-1, :-1], perimeter_levels.take(self._labels.read(tile)), out=levels[:-1, :-1])
            levels[_list_perimeter_cells(window)] = perimeter_levels
            self.filled.write(window, levels)


def _list_perimeter_cells(window: Window) -> tuple[Integers, Integers]:
    """Return the rows and columns, relative to `window`, of the cells on its perimeter, in row-major order."""
    height, width = window.shape
    rows = np.repeat(np.arange(height), [width, *[2] * (height - 2), width])
    return rows, np.concatenate([np.arange(width), np.tile([0, width - 1], height - 2), np.arange(width)])


@compile_inline
def _find_root(parents: Integers, node: int) -> int:
    """Return the root of `node` in the disjoint-set forest `parents`, and halve its path."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@njit(cache=True, nogil=True)
def _label_catchments(
    elevations: Floats,
    order: Integers,
    flow_directions: Bytes,
    offsets: Integers,
    perimeter: Integers,
    labels: Integers,
) -> tuple[Integers, Floats]:
    """Label each cell with the index in `perimeter` of its outlet, and return the spanning tree's edges and levels.

    The flood order ascends in level, so Kruskal's algorithm needs no further sorting.
    """
    parents = np.arange(len(perimeter))
    edges = np.empty((len(perimeter) - 1, 2), np.int32)
    levels = np.empty(len(edges), np.float32)
    edge_count = 0
    # The order starts with the ring of padding, which is 8 cells longer than the perimeter.
    for cell in order[len(perimeter) + 8 :]:
        label = labels[cell + offsets[flow_directions[cell]]]
        if label == _UNLABELLED:
            label = np.searchsorted(perimeter, cell)
        labels[cell] = label
        for direction in range(8):
            neighbor_label = labels[np.uint64(cell + offsets[direction])]
            if neighbor_label != label and neighbor_label != _UNLABELLED:
                root, neighbor_root = (
                    _find_root(parents, label),
                    _find_root(parents, neighbor_label),
                )
                if root != neighbor_root:
                    parents[root] = neighbor_root
                    edges[edge_count, 0], edges[edge_count, 1] = label, neighbor_label
                    levels[edge_count] = elevations[cell]
                    edge_count += 1
    return edges, levels


def _solve_spill_graph(edges: Integers, levels: Floats, node_count: int) -> tuple[Floats, Integers]:
    """Return for each node the lowest level at which `edges` connect it to node 0, and the last edge of that path."""
    order = np.argsort(levels)
    node_levels, positions = _join_components(edges[order], levels[order], node_count)
    return node_levels, order[positions]


@njit(cache=True, nogil=True)
def _join_components(edges: Integers, levels: Floats, node_count: int) -> tuple[Floats, Integers]:
    """Add `edges` in ascending order of `levels`. A component takes the level of the edge that joins it to node 0."""
    parents = np.arange(node_count)
    # Each component's nodes form a circular list.
    next_nodes = np.arange(node_count)
    node_levels = np.full(node_count, -np.inf, np.float32)
    last_edges = np.zeros(node_count, np.int64)
    for index in range(len(edges)):
        first, second = _find_root(parents, edges[index, 0]), _find_root(parents, edges[index, 1])
        root, child = min(first, second), max(first, second)
        if root == child:
            continue
        parents[child] = root
        if root == 0:
            downstream_node = edges[index, 0] if first == 0 else edges[index, 1]
            last_edge = last_edges[downstream_node] if downstream_node else index
            node = child
            while True:
                node_levels[node], last_edges[node] = levels[index], last_edge
                node = next_nodes[node]
                if node == child:
                    break
        else:
            next_nodes[root], next_nodes[child] = next_nodes[child], next_nodes[root]
    return node_levels, last_edges
