"""Load stored layers as factors on a study's grid, through the host's cache."""

import hashlib
import importlib.metadata
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headscarp.derived.settings import TERRAIN_KINDS, TerrainSettings
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster
from headscarp.progress import Progress
from headscarp.workflow.factor_rasters import build_factor_raster
from headscarp_backend.features.layers.selection import LayerInput
from headscarp_backend.features.layers.versions import load_layer_features, open_layer_raster
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_worker.loaders.terrain import derive_terrain_into_cache

# Deriving the terrain factors takes about as long as aligning this many layers.
_TERRAIN_COST_IN_LAYERS = 20


class LoadedFactors(NamedTuple):
    """A study's factors, and its DEM on the same grid if it has one."""

    factors: list[Factor]
    dem: Raster | None


class FactorLoader:
    """Loads the factors of a project on `grid`. Each raster is computed once per host, release and grid.

    If `blocks` is given, factors have no data in the other blocks. The DEM is whole, since water and shadows come from
    afar.
    """

    def __init__(
        self, resources: Resources, project_id: uuid.UUID, grid: Grid, blocks: Sequence[Window] | None = None
    ) -> None:
        self._resources = resources
        self._cache = resources.cache.scope_to_project(project_id)
        self._grid = grid
        self._key_prefix = f"{importlib.metadata.version('headscarp')} {GridRecord.from_grid(grid).model_dump_json()}"
        self._blocks = blocks
        self._blocks_key = "" if blocks is None else hashlib.sha256(repr(blocks).encode()).hexdigest()

    def load_factors(
        self,
        inputs: Sequence[LayerInput],
        terrain: TerrainSettings,
        progress: Progress,
        executor: Executor = LOCAL_EXECUTOR,
    ) -> LoadedFactors:
        """Return the factors that `terrain` derives from the DEM in `inputs`, then one for each factor name there.

        Vector layers with the same factor name give one factor, the distance to the nearest feature of any of them.
        """
        dem_tiles = [layer.version for layer in inputs if layer.version.role == "dem"]
        named_layers = [(layer.factor_name, layer) for layer in inputs if layer.factor_name]
        terrain_fraction = _TERRAIN_COST_IN_LAYERS / (_TERRAIN_COST_IN_LAYERS + len(named_layers)) if dem_tiles else 0
        derived = LoadedFactors([], None)
        if dem_tiles:
            terrain_progress = progress.begin_stage(0, terrain_fraction, "Reading the DEM")
            derived = self._load_terrain(dem_tiles, terrain, terrain_progress, executor)
        factors_by_name = {factor.name: factor for factor in derived.factors}
        layer_progress = progress.begin_stage(terrain_fraction, 1)
        for index, (name, layer) in enumerate(named_layers):
            version = layer.version
            step = layer_progress.begin_step(index, len(named_layers), f"Bringing “{version.name}” onto the grid")
            raster = self._get_or_build_raster(
                f"{version.id}{self._blocks_key}", partial(self._build_layer_raster, version, progress=step)
            )
            if name in factors_by_name:
                raster = _merge_distances(factors_by_name[name].raster, raster)
            factors_by_name[name] = Factor(name, version.contents.kind or "continuous", raster, layer.labels)
        return LoadedFactors(list(factors_by_name.values()), derived.dem)

    def _build_layer_raster(self, version: LayerVersionRecord, path: Path, progress: Progress) -> Raster:
        data: Raster | Features
        if version.contents.grid:
            data = open_layer_raster(self._resources.engine, [version])
        else:
            with self._resources.begin_transaction() as session:
                data = load_layer_features(session, version)
        return build_factor_raster(
            data, version.role, version.contents.kind or "continuous", self._grid, path, progress, self._blocks
        )

    def _load_terrain(
        self,
        tiles: Sequence[LayerVersionRecord],
        settings: TerrainSettings,
        progress: Progress,
        executor: Executor,
    ) -> LoadedFactors:
        """Return the DEM that `tiles` form and the factors in `settings`, deriving those that are not cached."""

        def build_dem(path: Path) -> Raster:
            mosaic = open_layer_raster(self._resources.engine, tiles)
            return build_factor_raster(mosaic, "dem", "continuous", self._grid, path, progress.begin_stage(0, 0.05))

        dem_key = " ".join(str(tile.id) for tile in tiles)
        rasters = {"elevation": self._get_or_build_raster(dem_key, build_dem)}
        settings_key = f"{self._key_prefix} {dem_key}{self._blocks_key} {settings.model_dump_json(exclude={'factors'})}"
        missing_keys: dict[str, str] = {}
        for name in settings.factors:
            if cached := rasters.get(name) or self._find_cached_raster(f"{settings_key} {name}"):
                rasters[name] = cached
            else:
                missing_keys[name] = f"{settings_key} {name}"
        rasters |= derive_terrain_into_cache(
            self._cache,
            missing_keys,
            rasters["elevation"],
            settings,
            progress.begin_stage(0.05, 1),
            executor,
            self._blocks,
        )
        return LoadedFactors(
            [Factor(name, TERRAIN_KINDS[name], rasters[name]) for name in settings.factors], rasters["elevation"]
        )

    def _get_or_build_raster(self, name: str, build_raster: Callable[[Path], Raster]) -> Raster:
        key = f"{self._key_prefix} {name}"
        if cached := self._find_cached_raster(key):
            return cached
        with self._cache.create_entries({name: key}) as paths:
            return build_raster(paths[name])

    def _find_cached_raster(self, key: str) -> Raster | None:
        path = self._cache.find_entry(key)
        try:
            return DiskRaster(self._grid, path, existing=True) if path else None
        except FileNotFoundError:
            # The entry was evicted after it was found.
            return None


def _merge_distances(first: Raster, second: Raster) -> Raster:
    """Return the cell-wise minimum of two distance rasters."""
    return ComputedRaster(first.grid, lambda window: np.fmin(first.read(window), second.read(window)))
