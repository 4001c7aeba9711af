"""The domain of a study: its mapped cells, the surveyed subset of them, and the inventory assigned to them."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.errors import InputError
from headscarp.factors import Factor
from headscarp.features import Features, rasterize_area_mask
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.inventory.assignment import assign_inventory
from headscarp.progress import SILENT, Progress
from headscarp.units.cells import MappedCells
from headscarp.units.slope_units import SlopeUnits


class StudyDomain:
    """The mapped cells of a study and its inventory.

    The map covers all of `cells`, but training and validation use only the surveyed cells, where the inventory is
    complete. Every cell id that a method takes or returns is an id in `cells`.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        inventories: Sequence[Features],
        study_areas: Sequence[Features] = (),
        surveyed_areas: Sequence[Features] = (),
        dated_only: bool = False,
        progress: Progress = SILENT,
        *,
        unit_labels: Raster | None = None,
    ) -> None:
        """Find the cells inside `study_areas` where all `factors` have a value, and assign `inventories` to them.

        Without `study_areas` the whole grid is used, and without `surveyed_areas` every mapped cell counts as
        surveyed. With `dated_only`, landslides without a date are dropped. `unit_labels` holds the id of each cell's
        slope unit, and a cell that has none is not mapped.
        """
        grid = factors[0].raster.grid
        area_mask = _intersect_masks(rasterize_area_mask(study_areas, grid), unit_labels)
        survey_mask = rasterize_area_mask(surveyed_areas, grid)
        self.cells = MappedCells(factors, area_mask, progress.begin_stage(0, 0.7, "Finding the cells to map"))
        self.units = SlopeUnits(unit_labels, self.cells) if unit_labels else None
        self._survey_mask = survey_mask
        self._set_surveyed_cells(survey_mask)
        self.inferred_unsurveyed: Raster | None = None
        """1 where the ground was inferred to be unsurveyed, and 0 elsewhere. None if there is no such ground."""
        progress.begin_stage(0.7, 1, "Placing the landslides")
        self.inventory = assign_inventory(inventories, self.cells, area_mask, survey_mask, dated_only)

    def with_unsurveyed(self, unsurveyed: Raster | None) -> "StudyDomain":
        """Return a copy in which the cells where `unsurveyed` is above 0 are not surveyed. They hold no landslide."""
        if not unsurveyed:
            return self

        def read_survey_mask(window: Window) -> Floats:
            return np.where(unsurveyed.read(window) > 0, np.nan, 1)

        domain = copy(self)
        domain.inferred_unsurveyed = unsurveyed
        domain._set_surveyed_cells(
            _intersect_masks(ComputedRaster(unsurveyed.grid, read_survey_mask), self._survey_mask)
        )
        return domain

    def with_dated_landslides(self) -> "StudyDomain":
        """Return a copy that uses only the dated landslides. The cells of the others are still no background."""
        domain = copy(self)
        domain.inventory = self.inventory.select_dated()
        return domain

    @property
    def is_fully_surveyed(self) -> bool:
        """True if every mapped cell is surveyed."""
        return self.surveyed_count == self.cells.count

    def get_surveyed_mask(self, block_index: int) -> Mask:
        """Return whether each mapped cell of the block at `block_index` is surveyed, in id order."""
        return self.cells.gather_block(block_index, self._surveyed_cells.get_block_mask(block_index))

    def sample_surveyed_cells(self, size: int, rng: np.random.Generator) -> Integers:
        """Draw at most `size` distinct surveyed cells with `rng`, and return their ids in random order."""
        surveyed_ids = rng.choice(self.surveyed_count, min(size, self.surveyed_count), replace=False)
        if self._surveyed_cells is self.cells:
            return surveyed_ids
        return self.cells.get_cell_ids(*self._surveyed_cells.get_coordinates(surveyed_ids))

    def get_cell_areas(self, cell_ids: Integers) -> Floats:
        """Return the geodesic areas of `cell_ids`, in square metres."""
        return self.cells.geodesic_metrics.compute_areas_at(*self.cells.get_coordinates(cell_ids))

    def _set_surveyed_cells(self, survey_mask: Raster | None) -> None:
        self._surveyed_cells = self.cells
        if survey_mask:
            try:
                mapped_mask = Factor("the survey", "continuous", self.cells.mask_raster(survey_mask))
                self._surveyed_cells = MappedCells([mapped_mask], None)
            except InputError:
                raise InputError(
                    "empty_surveyed_area", "The surveyed area holds no mapped cell. Check its CRS."
                ) from None
        self.surveyed_count = self._surveyed_cells.count


def _intersect_masks(first: Raster | None, second: Raster | None) -> Raster | None:
    """Return a raster that is NaN where `first` or `second` is. None stands for a mask with no NaN."""
    if first and second:
        return ComputedRaster(first.grid, lambda window: first.read(window) + second.read(window))
    return first or second
