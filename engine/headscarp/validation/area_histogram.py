"""Histograms of area by partition, factor and bin code, from which each fold's frequency ratios are computed."""

from typing import Any

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats
from headscarp.design import CountingMethod
from headscarp.encoding.frequency_ratio import BinCounts
from headscarp.encoding.input_cache import InputCache
from headscarp.execution.threads import map_in_threads
from headscarp.inventory.study_domain import StudyDomain
from headscarp.progress import SILENT, Progress
from headscarp.validation.folds import Fold
from headscarp.validation.spatial_blocks import SpatialPartitioning


class AreaHistogram:
    """The surveyed area by partition, factor and bin code.

    It is built in one pass over the cells, after which the bin counts of any fold need no further pass.
    """

    def __init__(
        self, codes: InputCache, domain: StudyDomain, partitioning: SpatialPartitioning, progress: Progress = SILENT
    ) -> None:
        """Sum the areas of the surveyed cells of `domain` by their bin `codes` and their partition."""
        cells = domain.cells
        self._bin_counts = codes.source.sizes

        def sum_block_areas(block_index: int) -> Floats:
            areas = cells.get_block_areas(block_index)
            if not domain.is_fully_surveyed:
                areas = areas * domain.get_surveyed_mask(block_index)
            partitions = partitioning.get_raster_block_partitions(block_index)
            return sum_areas_by_code(codes.read_block(block_index), areas, partitions, partitioning.partition_count)

        self._areas = sum(map_in_threads(sum_block_areas, cells.block_indices, progress), start=np.zeros(1))
        self._landslide_cell_ids = domain.inventory.landslide_cell_ids
        self._landslide_codes = codes.read_cells(self._landslide_cell_ids)
        self._landslide_areas = domain.get_cell_areas(self._landslide_cell_ids)

    def compute_bin_counts(self, fold: Fold, counting: CountingMethod) -> list[BinCounts]:
        """Compute each factor's area and landslides per bin, excluding what `fold` holds out.

        `counting` selects whether the frequency ratios measure landslides by area or by number.
        """
        training_areas = self._areas[np.arange(len(self._areas)) != fold.held_out_partition].sum(axis=0)
        landslides = fold.ratio_landslides
        cell_weights = np.bincount(
            np.searchsorted(self._landslide_cell_ids, landslides.cell_ids),
            landslides.weights,
            len(self._landslide_cell_ids),
        )
        landslide_areas = self._landslide_areas * (cell_weights > 0)
        return [
            BinCounts(
                training_areas[factor_index, :bin_count],
                np.bincount(codes, landslide_areas, bin_count).astype(float),
                np.bincount(codes, cell_weights, bin_count).astype(float),
                int(np.count_nonzero(cell_weights)),
                counting,
            )
            for factor_index, (codes, bin_count) in enumerate(zip(self._landslide_codes, self._bin_counts, strict=True))
        ]


def sum_areas_by_code(codes: Bytes, areas: Floats, partitions: Bytes, partition_count: int) -> Floats:
    """Sum the `areas` of cells into an array of the shape (partition_count, factors, 256 codes).

    `codes` has the shape (factors, cells); `areas` and `partitions` have one value per cell.
    """
    totals = np.zeros((partition_count, len(codes), 256))
    _accumulate_areas(np.ascontiguousarray(codes), areas, partitions, totals)
    return totals


@njit(cache=True, nogil=True)
def _accumulate_areas(codes: Any, areas: Any, partitions: Any, totals: Any) -> None:
    """Add each cell's area to one total per factor.

    Neighboring cells usually have the same code. With factors as the inner loop, consecutive additions go to
    different totals, so none waits for the previous one.
    """
    for cell in range(codes.shape[1]):
        partition = partitions[cell]
        area = areas[cell]
        for factor in range(codes.shape[0]):
            totals[partition, factor, codes[factor, cell]] += area
