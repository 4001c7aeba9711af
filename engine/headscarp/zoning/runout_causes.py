"""Route runout from a zoning's sources, and turn it into causes.

A grid that is too large to route at once is routed in overlapping tiles. The slopes beyond a tile's margin count as
unmapped, like those beyond the grid's edge, so the ground below them is restricted too.
"""

import hashlib
import math
from concurrent.futures import ThreadPoolExecutor
from enum import IntFlag
from pathlib import Path

import numpy as np

from headscarp.arrays import Bytes, Mask
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ArrayRaster, Raster
from headscarp.progress import Progress
from headscarp.runout.paths import get_grades
from headscarp.runout.routing import Router
from headscarp.runout.settings import RunoutGrade, RunoutSettings
from headscarp.runout.sources import remove_small_patches
from headscarp.zoning.inputs import FileCache
from headscarp.zoning.rules import Cause

# A tile with its margins has at most this many cells a side.
MAX_ROUTED_SIZE = 6144
_MARGIN_METERS = 5_000


class SourceFlag(IntFlag):
    """The kinds of source that a cell can be."""

    SUSCEPTIBLE = 1
    """Ground that can fail. It has runout only in a patch of at least `RunoutSettings.min_source_area`."""
    UNKNOWN_SIZE = 2
    """A landslide that is recorded as a point or a line. Its footprint says nothing of its size, so it has runout."""
    UNASSESSED = 4
    """A slope that was not assessed or not surveyed."""


def route_sources(
    dem: Raster, source_flags: Bytes, settings: RunoutSettings, progress: Progress, *, is_amendment: bool = False
) -> tuple[Bytes, Bytes]:
    """Return each cell's greatest cause that comes from the slopes above it, or 0, and the steps of the runout.

    `source_flags` has the `SourceFlag` bits of each cell of `dem`. The steps are as `runout.paths` describes. An
    amendment's zoning already has the ground below unassessed and unmapped slopes, so `is_amendment` omits it.
    """
    grid = dem.grid
    causes = np.zeros(grid.window.shape, np.uint8)
    steps = np.zeros(grid.window.shape, np.uint8)
    tiles = _divide_grid(grid)
    for index, (tile, window) in enumerate(tiles):
        flags = source_flags[window.get_slices_in(grid.window)]
        if is_amendment and not flags.any():
            continue
        tile_progress = progress.begin_step(index, len(tiles), "Following landslides downhill")
        window_dem = ArrayRaster(grid.get_subgrid(window), dem.read(window))
        window_causes, window_steps = _route_window(window_dem, flags, settings, is_amendment, tile_progress)
        causes[tile.get_slices_in(grid.window)] = window_causes[tile.get_slices_in(window)]
        steps[tile.get_slices_in(grid.window)] = window_steps[tile.get_slices_in(window)]
    return causes, steps


def route_sources_with_cache(
    dem: Raster, source_flags: Bytes, settings: RunoutSettings, progress: Progress, cache: FileCache | None
) -> tuple[Bytes, Bytes]:
    """Return the result of `route_sources`, from `cache` if that has one for the same values of every argument."""
    if not cache:
        return route_sources(dem, source_flags, settings, progress)
    digest = hashlib.sha256(repr((dem.grid.crs, dem.grid.transform[:6], source_flags.shape, dict(settings))).encode())
    digest.update(source_flags.data)
    for block in dem.grid.blocks:
        digest.update(dem.read(block).tobytes())

    def write_runout(path: Path) -> None:
        with path.open("wb") as file:
            for array in route_sources(dem, source_flags, settings, progress):
                np.save(file, array)

    with cache(f"runout {digest.hexdigest()}", write_runout).open("rb") as file:
        return np.load(file), np.load(file)


def _divide_grid(grid: Grid) -> list[tuple[Window, Window]]:
    """Return each tile of `grid`, with the window that adds its margins."""
    if grid.cell_count <= MAX_ROUTED_SIZE**2:
        return [(grid.window, grid.window)]
    margin = min(math.ceil(_MARGIN_METERS / min(get_geodesic_metrics(grid).cell_size)), MAX_ROUTED_SIZE // 4)
    size = MAX_ROUTED_SIZE - 2 * margin
    tiles = [
        Window(row, column, min(size, grid.height - row), min(size, grid.width - column))
        for row in range(0, grid.height, size)
        for column in range(0, grid.width, size)
    ]
    return [(tile, tile.with_padding(margin).intersect_with(grid.window) or tile) for tile in tiles]


def _route_window(
    dem: Raster, flags: Bytes, settings: RunoutSettings, is_amendment: bool, progress: Progress
) -> tuple[Bytes, Bytes]:
    has_elevation = ~np.isnan(dem.read())

    def select_cells(flag: SourceFlag) -> Mask:
        return (flags & flag.value > 0) & has_elevation

    def select_patches(flag: SourceFlag) -> Mask:
        return remove_small_patches(dem.grid, select_cells(flag), settings.min_source_area)

    def select_sources() -> tuple[Mask, Mask]:
        is_source = select_patches(SourceFlag.SUSCEPTIBLE) | select_cells(SourceFlag.UNKNOWN_SIZE)
        return is_source, select_patches(SourceFlag.UNASSESSED)

    # Preparing the terrain leaves a core idle.
    with ThreadPoolExecutor(1) as pool:
        sources = pool.submit(select_sources)
        router = Router(dem, settings, progress.begin_stage(0, 0.3))
        is_source, is_unassessed_source = sources.result()
    steps = router.route_sources(is_source, progress.begin_stage(0.3, 0.8)).astype(np.uint8)
    causes = np.zeros(flags.shape, np.uint8)
    if not is_amendment:
        causes[router.find_external_cells(progress.begin_stage(0.8, 0.9))] = Cause.below_unmapped_slopes
        unassessed_steps = router.route_sources(is_unassessed_source, progress.begin_stage(0.9, 1))
        causes[unassessed_steps > 0] = Cause.below_unassessed_ground
    grades = get_grades(steps)
    np.maximum(causes, (grades == RunoutGrade.CHANNEL.value) * np.uint8(Cause.debris_flow), out=causes)
    np.maximum(causes, (grades > RunoutGrade.CHANNEL.value) * np.uint8(Cause.runout), out=causes)
    return causes * has_elevation, steps
