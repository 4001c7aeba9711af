"""Spatial blocks, and their assignment to the five partitions of spatial cross-validation.

A spatial block is a square of the study area, and is the unit of both partitioning and bootstrap resampling. It is
unrelated to a raster block (`Grid.blocks`), which is the unit of I/O.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from headscarp.arrays import Bytes, Integers
from headscarp.design import FoldLayout
from headscarp.errors import InputError
from headscarp.inventory.assignment import Footprints
from headscarp.inventory.study_domain import StudyDomain
from headscarp.units.cells import CELL_SAMPLE_SIZE, MappedCells
from headscarp.units.slope_units import SlopeUnits

FOLD_COUNT = 5
_TARGET_BLOCK_COUNT = 40
_MAX_SUBDIVISION_COUNT = 3


@dataclass(frozen=True)
class SpatialBlockGrid:
    """A tiling of the grid by spatial blocks of `height` by `width` cells, with ids in row-major order."""

    cells: MappedCells
    height: int
    width: int
    units: SlopeUnits | None = None
    """If given, all cells of a slope unit belong to the block that contains its first cell."""

    @classmethod
    def from_cell_count(
        cls, cells: MappedCells, cell_count: float, units: SlopeUnits | None = None
    ) -> "SpatialBlockGrid":
        """Tile the grid of `cells` with squares of the size at which `cell_count` cells fill 40 of them."""
        cell_width, cell_height = cells.geodesic_metrics.cell_size
        side_meters = math.sqrt(cell_count * cell_width * cell_height / _TARGET_BLOCK_COUNT)
        return cls(cells, max(1, round(side_meters / cell_height)), max(1, round(side_meters / cell_width)), units)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns of spatial blocks."""
        return math.ceil(self.cells.grid.height / self.height), math.ceil(self.cells.grid.width / self.width)

    def get_spatial_block_ids(self, cell_ids: Integers) -> Integers:
        """Return the id of the spatial block that contains each of `cell_ids`."""
        rows, columns = self.cells.get_coordinates(self.units.get_anchor_ids(cell_ids) if self.units else cell_ids)
        return rows // self.height * self.shape[1] + columns // self.width


@dataclass(frozen=True)
class SpatialPartitioning:
    """An assignment of cells to spatial blocks, and of spatial blocks to partitions.

    A cell belongs to the block that contains it, unless it is part of a feature: a landslide or a supplied
    non-landslide. All cells of a feature belong to one block, so that no feature is split between folds.
    """

    block_grid: SpatialBlockGrid
    spatial_block_partitions: Bytes
    """The partition of each spatial block."""
    feature_cell_ids: Integers
    """The sorted ids of the cells that features cover."""
    feature_spatial_block_ids: Integers
    """The spatial block of each of those cells."""

    @property
    def partition_count(self) -> int:
        """The number of partitions: 5 for spatial validation, and otherwise 1."""
        return int(self.spatial_block_partitions.max()) + 1

    def get_spatial_block_ids(self, cell_ids: Integers) -> Integers:
        """Return the id of the spatial block that each of `cell_ids` belongs to."""
        indices = np.searchsorted(self.feature_cell_ids, cell_ids).clip(max=len(self.feature_cell_ids) - 1)
        is_feature_cell = self.feature_cell_ids[indices] == cell_ids
        containing_block_ids = self.block_grid.get_spatial_block_ids(cell_ids)
        return np.where(is_feature_cell, self.feature_spatial_block_ids[indices], containing_block_ids)

    def get_partitions(self, cell_ids: Integers) -> Bytes:
        """Return the partition of each of `cell_ids`."""
        return self.spatial_block_partitions[self.get_spatial_block_ids(cell_ids)]

    def get_raster_block_partitions(self, block_index: int) -> Bytes:
        """Return the partition of each mapped cell of the raster block at `block_index`, in id order."""
        cells = self.block_grid.cells
        id_range = cells.get_id_range(block_index)
        if self.block_grid.units:
            return self.get_partitions(np.arange(id_range.start, id_range.stop))
        window = cells.grid.blocks[block_index]
        block_rows = (window.row + np.arange(window.height)) // self.block_grid.height
        block_columns = (window.column + np.arange(window.width)) // self.block_grid.width
        partition_grid = self.spatial_block_partitions.reshape(self.block_grid.shape)
        partitions = cells.gather_block(block_index, partition_grid[:, block_columns][block_rows])

        feature_slice = slice(*np.searchsorted(self.feature_cell_ids, [id_range.start, id_range.stop]))
        feature_offsets = self.feature_cell_ids[feature_slice] - id_range.start
        partitions[feature_offsets] = self.spatial_block_partitions[self.feature_spatial_block_ids[feature_slice]]
        return partitions


def make_single_partition(domain: StudyDomain, non_landslides: Footprints | None = None) -> SpatialPartitioning:
    """Put all spatial blocks of `domain` in one partition, for the validation methods that hold out no area.

    The blocks then serve only for bootstrap resampling. They are the largest that put landslides in five blocks.
    `non_landslides` are the negatives that will be scored, if those are not a random background.
    """
    for partitioning in _iterate_finer_partitionings(domain, non_landslides):
        if len(np.unique(partitioning.get_spatial_block_ids(domain.inventory.landslides.cell_ids))) >= FOLD_COUNT:
            break
    return partitioning


def make_spatial_partitions(
    domain: StudyDomain, non_landslides: Footprints | None, layout: FoldLayout, rng: np.random.Generator
) -> SpatialPartitioning:
    """Assign the spatial blocks of `domain` to five partitions that each contain landslides and non-landslides.

    The `layout` "scattered" balances the partitions' landslide counts, and "regions" makes each partition contiguous.
    Without `non_landslides`, the negatives are a random background. Raises `InputError` if even the smallest blocks
    leave a partition without one of the labels.
    """
    inventory = domain.inventory
    negative_ids = non_landslides.cell_ids if non_landslides else domain.sample_surveyed_cells(CELL_SAMPLE_SIZE, rng)
    negative_ids = np.unique(negative_ids[~np.isin(negative_ids, inventory.landslide_cell_ids)])
    landslide_ids = inventory.landslides.cell_ids[inventory.landslides.first_entry_indices]
    for partitioning in _iterate_finer_partitionings(domain, non_landslides):
        landslide_counts, negative_counts = (
            np.bincount(partitioning.get_spatial_block_ids(ids), minlength=len(partitioning.spatial_block_partitions))
            for ids in (landslide_ids, negative_ids)
        )
        if layout == "regions":
            feature_counts = landslide_counts + negative_counts if non_landslides else landslide_counts
            partitions = _cluster_blocks(partitioning.block_grid, feature_counts, rng)
        else:
            partitions = _balance_blocks(landslide_counts, negative_counts, rng)
        if all(np.bincount(partitions, counts, FOLD_COUNT).all() for counts in (landslide_counts, negative_counts)):
            return replace(partitioning, spatial_block_partitions=partitions)
    remedy = "use smaller slope units, " if domain.units else ""
    supplied = f" and {non_landslides.feature_count:,} non-landslides" if non_landslides else ""
    raise InputError(
        "too_few_landslides",
        f"The {inventory.landslides.feature_count:,} usable landslides{supplied} are too few, or too close together, "
        f"to give each of {FOLD_COUNT} spatial folds its own. Add to the inventory, {remedy}or choose cell validation.",
    )


def label_overlapping_features(footprints: Footprints) -> Integers:
    """Return a group label for each entry of `footprints`. Features that share a cell have the same label.

    A split must keep each group on one side, or the shared cell would be in both the training and the test set.
    """
    cell_ids, cell_nodes = np.unique(footprints.cell_ids, return_inverse=True)
    feature_nodes = len(cell_ids) + footprints.feature_ids
    node_count = len(cell_ids) + footprints.feature_count
    graph = coo_array((np.ones(len(cell_nodes), bool), (cell_nodes, feature_nodes)), shape=(node_count, node_count))
    _, component_labels = connected_components(graph, directed=False)
    return component_labels[cell_nodes]


def _iterate_finer_partitionings(
    domain: StudyDomain, non_landslides: Footprints | None
) -> Iterator[SpatialPartitioning]:
    """Yield single-partition tilings: first of about 40 blocks, and then with the block side halved each time.

    The finer tilings are for inventories that are too clustered to occupy enough of the large blocks.
    """
    features = domain.inventory.landslides
    if non_landslides:
        features = Footprints(
            np.r_[features.feature_ids, features.feature_count + non_landslides.feature_ids],
            np.r_[features.cell_ids, non_landslides.cell_ids],
        )
    cell_ids, entry_indices = np.unique(features.cell_ids, return_index=True)
    group_labels = label_overlapping_features(features)[entry_indices]
    group_sizes = np.bincount(group_labels)
    # Each group of overlapping features belongs to the block that contains its median cell.
    median_cell_ids = cell_ids[np.argsort(group_labels, kind="stable")[np.cumsum(group_sizes) - (group_sizes + 1) // 2]]
    for subdivision_count in range(_MAX_SUBDIVISION_COUNT + 1):
        block_grid = SpatialBlockGrid.from_cell_count(
            domain.cells, domain.surveyed_count / 4**subdivision_count, domain.units
        )
        yield SpatialPartitioning(
            block_grid=block_grid,
            spatial_block_partitions=np.zeros(math.prod(block_grid.shape), np.uint8),
            feature_cell_ids=cell_ids,
            feature_spatial_block_ids=block_grid.get_spatial_block_ids(median_cell_ids)[group_labels],
        )


def _balance_blocks(landslide_counts: Integers, negative_counts: Integers, rng: np.random.Generator) -> Bytes:
    """Assign blocks to partitions greedily, so that the partitions get about equal totals of both counts."""
    partitions = np.zeros(len(landslide_counts), np.uint8)
    totals = np.zeros((FOLD_COUNT, 2))
    order = rng.permutation(np.flatnonzero(landslide_counts + negative_counts))
    # Blocks with many landslides go first, as they are the hardest to balance. The noise lets seeds differ.
    order = order[np.argsort(-landslide_counts[order] * rng.uniform(0.5, 1.5, len(order)), kind="stable")]
    for block in order:
        # A block with landslides goes to the partition with the fewest of them, and any other block to the partition
        # with the fewest negatives. The other total breaks ties.
        sort_keys = totals if landslide_counts[block] else totals[:, ::-1]
        partitions[block] = np.lexsort(sort_keys.T[::-1])[0]
        totals[partitions[block]] += landslide_counts[block], negative_counts[block]
    return partitions


def _cluster_blocks(block_grid: SpatialBlockGrid, feature_counts: Integers, rng: np.random.Generator) -> Bytes:
    """Assign blocks to contiguous partitions by k-means on their locations, weighted by `feature_counts`."""
    # Importing scikit-learn is slow, and only this layout needs it.
    from sklearn.cluster import KMeans

    if np.count_nonzero(feature_counts) < FOLD_COUNT:
        return np.zeros(len(feature_counts), np.uint8)
    block_coordinates = np.indices(block_grid.shape).reshape(2, -1).T
    k_means = KMeans(FOLD_COUNT, n_init=1, random_state=rng.integers(2**32))
    return k_means.fit(block_coordinates, sample_weight=feature_counts).labels_.astype(np.uint8)
