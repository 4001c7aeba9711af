"""The hillshade under a map. Each pyramid level is built on demand, and stored uncompressed in the host's cache."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy.orm import Session

from headscarp.arrays import Floats
from headscarp.derived.hillshade import compute_hillshade
from headscarp.grids.align import align
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasters import DiskRaster, Raster, save
from headscarp.grids.tile_sampling import downsample_grid, downsample_raster, sample_tile
from headscarp_backend.features.layers.selection import compute_combined_grid, select_elevation_versions
from headscarp_backend.features.layers.versions import open_layer_raster
from headscarp_backend.features.tiles.png import ColorMap, render_png
from headscarp_backend.features.tiles.responses import PngResponse, TileCacheKey, TileRequest
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord
from headscarp_backend.storage.sessions import release_if_read_only

# Even shadows are light, so that a class drawn over them does not look like a higher class.
_ILLUMINATION_STOPS = (0, 0.71, 1)
_GRAY_STOPS = (160, 242, 255)
_SHADE_COUNT = 512
_COLOR_MAP = ColorMap(
    np.interp(np.linspace(0, 1, _SHADE_COUNT), _ILLUMINATION_STOPS, _GRAY_STOPS).astype(np.uint8)[None],
    lambda illumination: (illumination * _SHADE_COUNT).astype(np.intp),
)


def render_hillshade(resources: Resources, versions: Sequence[LayerVersionRecord], target: Grid) -> Floats:
    """Return the hillshade of the elevation among `versions` on the grid `target`, as grey levels up to 255.

    Cells without an elevation are NaN.
    """
    if not (dem := select_elevation_versions(versions)):
        return np.full(target.window.shape, np.nan)
    return np.interp(_sample_illumination(resources, dem, target), _ILLUMINATION_STOPS, _GRAY_STOPS)


def get_hillshade_response(
    session: Session, resources: Resources, dem: Sequence[LayerVersionRecord], request: TileRequest
) -> PngResponse:
    """Return the hillshade tile of `dem` that `request` names. A read-only `session` is released on a cache miss."""

    def render_tile() -> bytes:
        illumination = _sample_illumination(resources, dem, request.tile.grid, partial(release_if_read_only, session))
        return render_png(illumination, _COLOR_MAP)

    return request.get_response(build_hillshade_key(dem), render_tile)


def build_hillshade_key(dem: Sequence[LayerVersionRecord]) -> TileCacheKey:
    """Return the cache key of the hillshade tiles of `dem`."""
    return "relief", [version.id for version in dem]


def _sample_illumination(
    resources: Resources, dem: Sequence[LayerVersionRecord], target: Grid, on_miss: Callable[[], None] | None = None
) -> Floats:
    """Sample the illumination of `dem`, from 0 to 1, on `target`. Each pyramid level halves the resolution."""
    grids = [compute_combined_grid(dem)]
    while max(grids[-1].window.shape) > BLOCK_SIZE // 2:
        grids.append(downsample_grid(grids[-1]))

    def open_level(level: int) -> Raster:
        level = min(level, len(grids) - 1)

        def write_level(path: Path) -> None:
            if level:
                save(downsample_raster(open_level(level - 1)), path)
            else:
                elevation = save(align(open_layer_raster(resources.engine, dem), grids[0], "continuous"))
                save(compute_hillshade(elevation), path)

        path = resources.cache.scope_to_project(dem[0].project_id).get_or_build(
            f"relief {level} {[version.id for version in dem]}", write_level, on_miss=on_miss
        )
        return DiskRaster(grids[level], path, existing=True)

    return sample_tile(open_level, grids[0], target, smooth=True)
