"""Read Web Mercator tiles and other reprojected views from a COG, with an in-memory cache of its blocks.

Tiles use the same coordinate transformation as point queries and inventories, so all three agree on every cell.
"""

from functools import partial
from pathlib import Path
from threading import Condition, Lock
from typing import NamedTuple

from affine import Affine
from cachetools import LRUCache, cached

from headscarp.arrays import Floats
from headscarp.grids.crs import MERCATOR, MERCATOR_WIDTH
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import BlockRaster
from headscarp.grids.tile_sampling import sample_tile
from headscarp.maps.cog_level import CogLevel

_TILE_SIZE = 256
_BLOCK_CACHE_BYTES = 128 * 2**20
_LEVEL_CACHE_SIZE = 1000


class Tile(NamedTuple):
    """The address of an XYZ tile: zoom level `z`, column `x` from the west, and row `y` from the north."""

    z: int
    x: int
    y: int

    @property
    def grid(self) -> Grid:
        """The tile's 256 by 256 pixels, in Web Mercator."""
        side = MERCATOR_WIDTH / 2**self.z
        origin = Affine.translation(self.x * side - MERCATOR_WIDTH / 2, MERCATOR_WIDTH / 2 - self.y * side)
        return Grid(MERCATOR, origin @ Affine.scale(side / _TILE_SIZE, -side / _TILE_SIZE), _TILE_SIZE, _TILE_SIZE)


def read_tile(path: Path, grid: Grid, tile: Tile) -> Floats:
    """Read the values of `tile` from the COG at `path`, which is on `grid`. Pixels outside the grid are NaN.

    The blocks that are read stay cached by path, so the file must never change.
    """
    return sample_tile(partial(CogOverviewRaster, path, grid, use_cache=True), grid, tile.grid)


def read_reprojected(path: Path, grid: Grid, target_grid: Grid) -> Floats:
    """Resample the COG at `path`, which is on `grid`, to `target_grid`, without using the block cache."""
    return sample_tile(partial(CogOverviewRaster, path, grid), grid, target_grid)


class CogOverviewRaster(BlockRaster):
    """One resolution level of a COG. Level 0 is the full resolution, and each further level halves it."""

    def __init__(self, path: Path, grid: Grid, max_level: int = 0, *, use_cache: bool = False) -> None:
        """Select the coarsest level, up to `max_level`, of the COG at `path`, whose full resolution is `grid`.

        With `use_cache`, the process caches up to 128 MB of decompressed blocks by path, so the file must never change.
        """
        self._level = (_open_cached_level if use_cache else CogLevel.from_file)(path, max_level)
        self._read_level_block = _read_cached_block if use_cache else CogLevel.read_block
        if max_level:
            height, width = self._level.shape
            transform = grid.transform @ Affine.scale(grid.width / width, grid.height / height)
            grid = Grid(grid.crs, transform, height, width)
        super().__init__(grid)

    def _read_block(self, index: int, rows: slice) -> Floats:
        values = self._read_level_block(self._level, index)[rows, : self.grid.blocks[index].width]
        return values.astype(self.dtype, copy=False)


_open_cached_level = cached(LRUCache(_LEVEL_CACHE_SIZE), lock=Lock())(CogLevel.from_file)
# The tiles of one view are requested together and share blocks. The condition makes a request wait for a block that
# another request is reading, instead of reading it again.
_read_cached_block = cached(
    LRUCache(_BLOCK_CACHE_BYTES, lambda values: values.nbytes),
    key=lambda level, index: (level.path, level.shape, index),
    condition=Condition(),
)(CogLevel.read_block)
