"""The data that a zoning is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from headscarp.arrays import Mask
from headscarp.errors import InputError
from headscarp.features import Features, rasterize_area_mask
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster
from headscarp.limits import MAX_ZONING_CELLS, check_limit
from headscarp.results import RateCurves
from headscarp.zoning.susceptibility import RankedSample

type FileCache = Callable[[str, Callable[[Path], object]], Path]
"""Takes a key and a function that writes a file, and returns the path of the file for that key."""


@dataclass(frozen=True, kw_only=True)
class ZoningInputs:
    """A susceptibility map and its context. Construction checks the grids and the size limit, and reads no cell."""

    index: Raster
    """The susceptibility index, with NaN where the map has no data."""
    rates: RateCurves | None
    """The map's prediction-rate curve. Without it, the rules must give `index_thresholds`."""
    has_skill: bool = True
    """Whether validation shows the map to be better than chance. If not, the rules must give `index_thresholds`."""
    dem: Raster | None
    """Elevations in metres, not masked by the study area. No cell without an elevation is low."""
    landslides: Sequence[Features]
    """The known landslides. Records with the value 0 are ignored."""
    applicability: Raster | None = None
    """0 or NaN outside the model's area of applicability."""
    study_areas: Sequence[Features] = ()
    """The polygons to zone. By default, every cell with an index or an elevation is zoned."""
    surveyed_areas: Sequence[Features] = ()
    """The polygons in which the inventory is complete. By default, it is complete everywhere."""
    unsurveyed: Raster | None = None
    """Above 0 where the study inferred, from the absence of records, that the inventory is incomplete."""
    runout_cache: FileCache | None = None
    """Where to keep the routed runout, which a later zoning reuses if its DEM, sources and settings are the same."""

    def __post_init__(self) -> None:
        check_zoning_grid_size(self.index.grid)
        check_same_grid("dem", self.dem, self.index.grid)
        check_same_grid("applicability", self.applicability, self.index.grid)
        check_same_grid("unsurveyed", self.unsurveyed, self.index.grid)

    def find_unsurveyed_cells(self, window: Window) -> Mask:
        """Return the cells of `window` that are outside `surveyed_areas`, or that `unsurveyed` marks."""
        is_unsurveyed = self.unsurveyed.read(window) > 0 if self.unsurveyed else np.zeros(window.shape, bool)
        return is_unsurveyed | np.isnan(self._survey_mask.read(window)) if self._survey_mask else is_unsurveyed

    @cached_property
    def ranked_sample(self) -> RankedSample:
        """The sample of `index` by which thresholds and held-out shares are estimated."""
        return RankedSample(self.index, self.find_unsurveyed_cells)

    @cached_property
    def _survey_mask(self) -> Raster | None:
        return rasterize_area_mask(self.surveyed_areas, self.index.grid)


def check_zoning_grid_size(grid: Grid) -> None:
    """Raise `LimitError` if `grid` has more than `MAX_ZONING_CELLS` cells, because a zoning is held in memory."""
    check_limit(grid.cell_count, MAX_ZONING_CELLS, "cells to zone", "Zone a smaller area, or use a coarser grid.")


def check_same_grid(name: str, raster: Raster | None, grid: Grid) -> None:
    """Raise `InputError` if `raster`, the argument called `name`, is given and is not on `grid`."""
    if raster and raster.grid != grid:
        raise InputError(
            "different_grids",
            f"{name} must have the map's CRS and its {grid.height} × {grid.width} cells at {grid.bounds}, got "
            f"{raster.grid.height} × {raster.grid.width} cells at {raster.grid.bounds}. Align it to the map's grid.",
        )
