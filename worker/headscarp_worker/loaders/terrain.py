"""Derive terrain factors into the host's cache. The two costly ones are stages, which workers can share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from headscarp.arrays import Floats, NamedArrays
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.solar.radiation import create_radiation_function
from headscarp.derived.terrain import derive_terrain
from headscarp.execution.executor import Executor
from headscarp.execution.stage import Stage
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import DiskRaster, Raster, list_data_blocks
from headscarp.progress import Progress
from headscarp_backend.storage.cache import DiskCache

_PROGRESS_PER_STAGE = 0.45


def derive_terrain_into_cache(
    cache: DiskCache,
    keys: Mapping[str, str],
    dem: Raster,
    settings: TerrainSettings,
    progress: Progress,
    executor: Executor,
    blocks: Sequence[Window] | None = None,
) -> dict[str, Raster]:
    """Derive from `dem` each factor named in `keys`, store it in `cache` under its key, and return it by name.

    If `blocks` is given, the factors have no data in the other blocks.
    """

    def derive_factors(paths: Mapping[str, Path], factor_progress: Progress) -> dict[str, Raster]:
        selection = settings.model_copy(update={"factors": tuple(paths)})
        return {factor.name: factor.raster for factor in derive_terrain(dem, selection, paths, factor_progress, blocks)}

    stages: list[_WetnessStage | _RadiationStage] = []
    # The other factors are quicker to derive than to fetch from another worker.
    stage_keys = {name: keys[name] for name in (_WetnessStage.name, _RadiationStage.name) if name in keys}
    staged_fraction = len(stage_keys) * _PROGRESS_PER_STAGE
    if stage_keys:
        staged = progress.begin_stage(0, staged_fraction)
        with cache.create_entries(stage_keys) as paths:
            if path := paths.get(_WetnessStage.name):
                stages.append(_WetnessStage(dem.grid, derive_factors, path))
            if path := paths.get(_RadiationStage.name):
                staged = staged.begin_stage(0, 1, "Deriving solar radiation")
                compute_radiation = create_radiation_function(dem, settings, staged.begin_stage(0, 0.02), blocks)
                stages.append(_RadiationStage(dem.grid, list_data_blocks(dem, blocks), compute_radiation, path))
            executor.run_stages(stages, staged.begin_stage(0.02, 1))
    with cache.create_entries({name: key for name, key in keys.items() if name not in stage_keys}) as paths:
        rasters = derive_factors(paths, progress.begin_stage(staged_fraction, 1))
    return rasters | {stage.name: stage.raster for stage in stages}


class _WetnessStage(Stage):
    """Derives the topographic wetness index into `path`. It is one item, because flow routing crosses the blocks."""

    name = "twi"
    is_blockwise = False
    shared_indices = (0,)
    raster: Raster

    def __init__(
        self, grid: Grid, derive_factors: Callable[[Mapping[str, Path], Progress], dict[str, Raster]], path: Path
    ) -> None:
        super().__init__([0])
        self._grid = grid
        self._derive_factors = derive_factors
        self._path = path

    def serialize_item(self, index: int) -> NamedArrays:
        return _RasterBlocks(self.raster)

    def _compute_result(self, index: int, progress: Progress) -> None:
        self.raster = self._derive_factors({self.name: self._path}, progress)[self.name]

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        # Threads of an interrupted computation may still write to the old file.
        self._path.unlink(missing_ok=True)
        self.raster = raster = DiskRaster(self._grid, self._path)
        for block in arrays:
            raster.write_block(self._grid.blocks[int(block)], arrays[block])


class _RadiationStage(Stage):
    """Derives solar radiation into `path`, for each of `blocks`."""

    name = "solar_radiation"

    def __init__(
        self, grid: Grid, blocks: Sequence[Window], compute_radiation: Callable[[Window], Floats], path: Path
    ) -> None:
        super().__init__([grid.get_block_index(block.row, block.column) for block in blocks])
        self.shared_indices = self.indices
        self.raster = DiskRaster(grid, path)
        self._windows = grid.blocks
        self._compute_radiation = compute_radiation

    def serialize_item(self, index: int) -> NamedArrays:
        return {"values": self.raster.read(self._windows[index])}

    def _compute_result(self, index: int, progress: Progress) -> None:
        self.raster.write_block(self._windows[index], self._compute_radiation(self._windows[index]))

    def _restore_result(self, index: int, arrays: NamedArrays) -> None:
        self.raster.write_block(self._windows[index], arrays["values"])


class _RasterBlocks(Mapping[str, np.ndarray]):
    """The blocks of a raster that have data, as named arrays, each of which is read on access."""

    def __init__(self, raster: Raster) -> None:
        self._raster = raster
        self._names = [str(raster.grid.get_block_index(block.row, block.column)) for block in list_data_blocks(raster)]

    def __getitem__(self, block: str) -> np.ndarray:
        return self._raster.read(self._raster.grid.blocks[int(block)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
