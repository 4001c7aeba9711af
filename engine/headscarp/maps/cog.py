"""Read and write Cloud Optimized GeoTIFFs (COGs) in bounded memory."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import IO

import numpy as np
from isal import isal_zlib

from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasters import Raster, ScratchFile
from headscarp.maps.cog_header import TILE_LEADER, TILE_TRAILER_SIZE, Level, build_cog_header
from headscarp.maps.tiles import CogOverviewRaster
from headscarp.progress import SILENT, Progress

_QUADRANT_SIZE = BLOCK_SIZE // 2
_COMPRESSION_LEVEL = 2

type _TileReader = Callable[[int, int], np.ndarray | None]
"""Returns the values of the tile at a row and a column of tiles, or None if it has no data."""


def read_cog(path: Path, grid: Grid) -> Raster:
    """Return a raster that reads the COG at `path`, which `write_cog` must have written on `grid`."""
    return CogOverviewRaster(path, grid)


def write_cog(
    raster: Raster,
    path: Path,
    tags: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
    *,
    palette: Sequence[str] | None = None,
) -> None:
    """Write `raster` to `path` as a COG with the metadata `tags`. Raises `OSError` if the file is incomplete.

    The band is float32 with NaN as nodata. It has no scale or offset, which some readers would ignore. If `palette` is
    given, even an empty one, the band is uint8 with 0 as nodata, and the palette's "#rrggbb" colors are those of the
    values from 1. The overviews pick cells, because a mean would hide the highest and lowest classes at small scales.

    Each block is read once, unless it is known to be empty. Blocks are compressed on all cores by ISA-L, which takes a
    fraction of the time of GDAL's COG driver, and the file's bytes do not depend on the number of cores.
    """
    grid = raster.grid
    nodata_tile = np.full((BLOCK_SIZE, BLOCK_SIZE), np.nan, "<f4")
    if palette is not None:
        nodata_tile = np.zeros(nodata_tile.shape, np.uint8)

    def read_block(row: int, column: int) -> np.ndarray | None:
        block = grid.blocks[row * grid.blocks_per_row + column]
        if raster.is_block_empty(block):
            return None
        values = raster.read(block)
        tile = nodata_tile.copy()
        tile[: block.height, : block.width] = values if palette is None else np.nan_to_num(values)
        return tile

    with ExitStack() as stack:
        levels, tile_files = [], []
        shape = grid.window.shape
        read_tile: _TileReader = read_block
        for level_index in range(1 + ((max(shape) - 1) // BLOCK_SIZE).bit_length()):
            tile_files.append(stack.enter_context(tempfile.TemporaryFile()))
            # Each level has a quarter of the cells of the one before it.
            level_progress = progress.begin_stage(1 - 4**-level_index, 1 - 4 ** -(level_index + 1))
            level, read_tile = _write_level(read_tile, shape, nodata_tile, tile_files[-1], level_progress)
            levels.append(level)
            shape = -(-shape[0] // 2), -(-shape[1] // 2)
        with path.open("wb") as file:
            file.write(build_cog_header(grid, levels, tags or {}, palette))
            for tile_file in reversed(tile_files):
                tile_file.seek(0)
                shutil.copyfileobj(tile_file, file)
    progress.report(1)


def _write_level(
    read_tile: _TileReader, shape: tuple[int, int], nodata_tile: np.ndarray, file: IO[bytes], progress: Progress
) -> tuple[Level, _TileReader]:
    """Write the compressed tiles of a level of `shape` cells to `file`. Return the level, and the next one's reader.

    Every second cell of each tile goes to a scratch file, as a quadrant of one of the next level's tiles.
    """
    row_count, column_count = (-(-length // BLOCK_SIZE) for length in shape)
    positions = list(product(range(row_count), range(column_count)))
    compressed_nodata = isal_zlib.compress(nodata_tile.data, _COMPRESSION_LEVEL)
    quadrants = ScratchFile()
    quadrant_offsets: dict[tuple[int, int], int] = {}

    def compress_tile(index: int) -> bytes:
        tile = read_tile(*positions[index])
        if tile is None:
            return compressed_nodata
        quadrant = tile[::2, ::2]
        quadrant_offsets[positions[index]] = offset = index * quadrant.nbytes
        quadrants.write(offset, quadrant)
        return isal_zlib.compress(tile.data, _COMPRESSION_LEVEL)

    def read_overview_tile(row: int, column: int) -> np.ndarray | None:
        tile = None
        for row_half, column_half in product(range(2), repeat=2):
            offset = quadrant_offsets.get((2 * row + row_half, 2 * column + column_half))
            if offset is not None:
                tile = nodata_tile.copy() if tile is None else tile
                quadrant = tile.reshape(2, _QUADRANT_SIZE, 2, _QUADRANT_SIZE)[row_half, :, column_half]
                quadrant[:] = quadrants.read(offset, quadrant.shape, tile.dtype)
        return tile

    tile_sizes = []
    for data in map_in_threads(compress_tile, range(len(positions)), progress):
        file.writelines([TILE_LEADER.pack(len(data)), data, data[-TILE_TRAILER_SIZE:]])
        tile_sizes.append(len(data))
    return Level(shape, tile_sizes), read_overview_tile
