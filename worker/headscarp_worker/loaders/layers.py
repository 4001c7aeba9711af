"""Load stored layers as the engine's factors, features and studies."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headscarp.arrays import Integers, Mask
from headscarp.derived.settings import TerrainSettings
from headscarp.design import Design
from headscarp.errors import InputError
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.factors import Factor
from headscarp.features import Features, InventoryStatus, rasterize_area_mask
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import DerivedRaster, Raster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.progress import Progress
from headscarp.readers.categories import match_categories
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.results import StudySummary, Usage
from headscarp.study import Study
from headscarp.workflow.factor_rasters import find_required_blocks
from headscarp_backend.features.layers.selection import LayerInput, filter_by_role, list_layer_inputs
from headscarp_backend.features.layers.versions import load_layer_features
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord, StudyOrScenario
from headscarp_backend.storage.schemas.study_settings import InventoryFilter
from headscarp_worker.loaders.factors import FactorLoader, LoadedFactors


@dataclass(frozen=True)
class LayerLoader:
    """The layer versions in `inputs`, read on `grid`."""

    resources: Resources
    project_id: uuid.UUID
    inputs: Sequence[LayerInput]
    grid: Grid
    terrain_settings: TerrainSettings
    inventory_filter: InventoryFilter | None = None

    @classmethod
    def from_study(cls, resources: Resources, study: StudyOrScenario) -> LayerLoader:
        """Return the loader of the inputs of `study`, which must be in an open session."""
        inputs = list_layer_inputs(study.inputs)
        return cls(
            resources, study.project_id, inputs, study.grid.to_grid(), study.settings.terrain, study.settings.filter
        )

    @property
    def versions(self) -> list[LayerVersionRecord]:
        """The layer version of each input."""
        return [layer.version for layer in self.inputs]

    def load_factors(self, progress: Progress, executor: Executor = LOCAL_EXECUTOR) -> LoadedFactors:
        """Return the terrain factors, the factor layers and the DEM, through the host's cache.

        The factors have data only in the blocks near the study area.
        """
        blocks = find_required_blocks(self.load_features("study_area"), self.grid)
        loader = FactorLoader(self.resources, self.project_id, self.grid, blocks)
        return loader.load_factors(self.inputs, self.terrain_settings, progress, executor)

    def load_display_factors(self, progress: Progress) -> list[Factor]:
        """Return the factors for drawing. Those that cover only the blocks near the study area are clipped to it."""
        factors = self.load_factors(progress).factors
        areas = self.load_features("study_area")
        if find_required_blocks(areas, self.grid) is None or not (mask := rasterize_area_mask(areas, self.grid)):
            return factors

        def clip_raster(raster: Raster) -> Raster:
            return DerivedRaster(raster, lambda window: raster.read(window) * mask.read(window))

        return [replace(factor, raster=clip_raster(factor.raster)) for factor in factors]

    def load_dem(self, progress: Progress) -> Raster | None:
        """Return the DEM without deriving any factor from it, or None if there is no DEM."""
        dem_inputs = [layer for layer in self.inputs if layer.version.role == "dem"]
        settings = self.terrain_settings.model_copy(update={"factors": ()})
        return FactorLoader(self.resources, self.project_id, self.grid).load_factors(dem_inputs, settings, progress).dem

    def load_layer_raster(self, version: LayerVersionRecord, progress: Progress) -> Raster:
        """Return the values of the raster or polygon layer `version` on the grid, through the host's cache."""
        loader = FactorLoader(self.resources, self.project_id, self.grid)
        (factor,), _ = loader.load_factors([LayerInput(version, version.name)], self.terrain_settings, progress)
        return factor.raster

    def load_features(self, *roles: str) -> list[Features]:
        """Return the features of each input that has one of `roles`, without the landslides that the filter drops."""
        layers = self._load_unfiltered_features(*roles)
        if not self.inventory_filter or not set(roles) & set(INVENTORY_ROLES):
            return layers
        selections = [selected for layer in layers if len(selected := layer.select(self._match_filter(layer)))]
        if not selections:
            raise InputError(
                "no_usable_inventory", f"No landslide passes the filter on “{self.inventory_filter.field}”."
            )
        return selections

    def restore_filtered_records(self, statuses: Integers, summary: StudySummary) -> tuple[bytes, StudySummary]:
        """Add the landslides that the filter drops to the `statuses` of the other records, and to `summary`."""
        if not self.inventory_filter:
            return statuses.tobytes(), summary
        is_selected = np.concatenate(list(map(self._match_filter, self._load_unfiltered_features(*INVENTORY_ROLES))))
        all_statuses = np.full(len(is_selected), InventoryStatus.filtered_out, statuses.dtype)
        all_statuses[is_selected] = statuses
        counts = {"used": summary.landslides.used, **summary.landslides.reasons}
        if filtered_count := len(all_statuses) - len(statuses):
            counts[InventoryStatus.filtered_out.name] = filtered_count
        return all_statuses.tobytes(), summary.model_copy(update={"landslides": Usage.from_status_counts(counts)})

    def _load_unfiltered_features(self, *roles: str) -> list[Features]:
        with self.resources.begin_transaction() as session:
            return [load_layer_features(session, version) for version in filter_by_role(self.versions, *roles)]

    def _match_filter(self, inventory: Features) -> Mask:
        assert self.inventory_filter
        return match_categories(inventory, self.inventory_filter.field, self.inventory_filter.values)

    def build_study(self, design: Design, progress: Progress, executor: Executor = LOCAL_EXECUTOR) -> Study:
        """Return the engine's study of these layers with `design`."""
        factors, dem = self.load_factors(progress.begin_stage(0, 0.7), executor)
        inventories = self.load_features(*INVENTORY_ROLES)
        areas = self.load_features("study_area")
        surveyed_areas = self.load_features("surveyed_area")
        slope_units = self.load_features("slope_units") if design.units == "slope_units" else []
        return Study(
            factors,
            inventories,
            areas,
            design,
            progress.begin_stage(0.7, 1),
            dem=dem,
            surveyed_areas=surveyed_areas,
            slope_units=slope_units,
        )

    def build_study_domain(self, susceptibility: Raster, requires_dates: bool, progress: Progress) -> StudyDomain:
        """Return the domain of the cells where `susceptibility` has data, which needs no factor to be loaded."""
        inventories = self.load_features(*INVENTORY_ROLES)
        surveyed_areas = self.load_features("surveyed_area")
        factors = [Factor("the map", "continuous", susceptibility)]
        return StudyDomain(factors, inventories, (), surveyed_areas, requires_dates, progress)
