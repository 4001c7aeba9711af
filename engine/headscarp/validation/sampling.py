"""Random sampling of the non-landslide cells that a model trains on."""

import numpy as np
from scipy.spatial import KDTree

from headscarp.arrays import Integers
from headscarp.design import Sampling
from headscarp.errors import InputError
from headscarp.grids.rasters import Raster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.limits import MAX_LANDSLIDE_CELLS, check_limit
from headscarp.validation.spatial_blocks import SpatialPartitioning

# Every fold gets this many candidates whatever the study's models need, so that adding a model changes no other run.
_MIN_CANDIDATE_COUNT = 30_000
_MAX_POOL_SIZE = 4 * MAX_LANDSLIDE_CELLS


class NonLandslideSampler:
    """Samples non-landslide cells for each fold from one shared pool, which grows until it is large enough.

    The pool's sizes are a fixed sequence, and it keeps its cells when it grows. The first cells that a fold gets
    therefore do not depend on how many it needs, and so on the size of the inventory.
    """

    def __init__(
        self,
        domain: StudyDomain,
        partitioning: SpatialPartitioning,
        settings: Sampling,
        slope: Raster | None,
        rng: np.random.Generator,
    ) -> None:
        """Prepare to sample the surveyed cells of `domain`. `settings.max_slope` requires `slope`, in degrees."""
        if settings.max_slope and not slope:
            raise InputError(
                "no_slope",
                "sampling.max_slope needs a DEM, or a continuous factor named slope that is in degrees. "
                "Add one, or leave max_slope out.",
            )
        self._domain = domain
        self._partitioning = partitioning
        self._settings = settings
        self._slope = slope
        self._rng = rng
        self._pool_size = 0
        self._pool_ids: Integers = np.empty(0, np.int64)

    def get_requested_count(self, landslide_cell_count: int) -> int:
        """Return the number of non-landslide cells that the sampling ratio requires for `landslide_cell_count`."""
        count = max(1, round(self._settings.ratio * landslide_cell_count))
        check_limit(count, MAX_LANDSLIDE_CELLS, "non-landslide cells to draw", "Lower sampling.ratio.")
        return count

    def sample_cells(
        self, training_landslide_ids: Integers, requested_count: int, held_out_partition: int | None = None
    ) -> Integers:
        """Return eligible cell ids in random order: at least `requested_count`, or as many as could be found.

        A cell is eligible if it is outside `held_out_partition`, within the slope limit, and outside the buffer around
        the cells `training_landslide_ids`. Held-out landslides get no buffer, which would leak their locations.
        """
        cells = self._domain.cells
        target_count = max(requested_count, _MIN_CANDIDATE_COUNT)
        max_pool_size = min(self._domain.surveyed_count, _MAX_POOL_SIZE)
        landslide_tree = KDTree(cells.compute_positions(training_landslide_ids)) if self._settings.buffer else None
        if not self._pool_size:
            self._extend_pool(min(2 * _MIN_CANDIDATE_COUNT, max_pool_size))
        while True:
            is_in_training_area = self._pool_partitions != held_out_partition
            eligible_ids = self._pool_ids[is_in_training_area & ~np.isin(self._pool_ids, training_landslide_ids)]
            if landslide_tree and eligible_ids.size:
                positions = cells.compute_positions(eligible_ids)
                distances, _ = landslide_tree.query(positions, distance_upper_bound=self._settings.buffer)
                eligible_ids = eligible_ids[np.isinf(distances)]
            if len(eligible_ids) >= target_count or self._pool_size >= max_pool_size:
                break
            self._extend_pool(min(4 * self._pool_size, max_pool_size))
        if not eligible_ids.size:
            raise make_no_stable_ground_error(self._settings)
        return eligible_ids

    def _extend_pool(self, size: int) -> None:
        """Draw a sample of `size` cells, and append to the pool those that are new and within the slope limit."""
        cell_ids = self._domain.sample_surveyed_cells(size, self._rng)
        cell_ids = cell_ids[~np.isin(cell_ids, self._pool_ids)]
        if self._settings.max_slope and self._slope:
            cell_ids = cell_ids[self._domain.cells.read_values(self._slope, cell_ids) <= self._settings.max_slope]
        self._pool_size = size
        self._pool_ids = np.concatenate([self._pool_ids, cell_ids])
        self._pool_partitions = self._partitioning.get_partitions(self._pool_ids)


def make_no_stable_ground_error(settings: Sampling) -> InputError:
    """Create the error for a study with no cell to use as a non-landslide. The remedy depends on `settings`."""
    detail = "Every mapped cell is a landslide. Check that the inventory is not the study area's outline."
    if settings.buffer or settings.max_slope:
        detail = "No ground is left to draw non-landslides from. Shorten sampling.buffer, or raise sampling.max_slope."
    return InputError("no_stable_ground", detail)
