"""Storage of a layer version's raster as PostGIS tiles, which are transferred as well-known binary (WKB)."""

import struct
import uuid

import numpy as np
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from headscarp.arrays import Floats
from headscarp.execution.threads import map_in_threads
from headscarp.grids.crs import get_epsg_code
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import BlockRaster, Raster
from headscarp.progress import Progress
from headscarp_backend.errors import create_layer_changed_error
from headscarp_backend.storage.database import open_binary_cursor
from headscarp_backend.storage.orm import RasterTileRecord

# Byte order, version, band count, scale, origin, skew, SRID, width and height; then the band's pixel type and nodata.
_WKB_HEADER = struct.Struct("<BHH6diHHBf")
_FLOAT32_WITH_NODATA = 10 | 0x40


def save_raster(session: Session, version_id: uuid.UUID, raster: Raster, progress: Progress) -> int:
    """Store `raster` for the layer version `version_id`, and return the number of tiles written.

    Each block becomes one tile. Blocks that contain only NaN are omitted.
    """
    grid = raster.grid
    srid = get_epsg_code(grid.crs)

    def encode_block(block: Window) -> bytes | None:
        values = raster.read(block)
        if np.isnan(values).all():
            return None
        transform = grid.get_subgrid(block).transform
        coefficients = transform.a, transform.e, transform.c, transform.f, transform.b, transform.d
        header = _WKB_HEADER.pack(1, 0, 1, *coefficients, srid, block.width, block.height, _FLOAT32_WITH_NODATA, np.nan)
        return header + np.ascontiguousarray(values, "<f4").data

    cursor = open_binary_cursor(session)
    tile_count = 0
    for index, tile in enumerate(map_in_threads(encode_block, grid.blocks, progress)):
        if tile:
            cursor.execute(
                "INSERT INTO raster_tiles (version_id, block, rast) VALUES (%s, %s, ST_RastFromWKB(%b))",
                (version_id, index, tile),
            )
            tile_count += 1
    return tile_count


class StoredRaster(BlockRaster):
    """A raster that is read from the database. Each read uses its own connection, so threads can read concurrently."""

    def __init__(self, engine: Engine, version_id: uuid.UUID, grid: Grid) -> None:
        super().__init__(grid)
        # A transaction would add two round trips to each read.
        self._autocommit_engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._version_id = version_id
        with Session(engine) as session:
            self._stored_block_indices = set(
                session.scalars(select(RasterTileRecord.block).where(RasterTileRecord.version_id == version_id))
            )
        if not self._stored_block_indices:
            raise create_layer_changed_error()

    def _read_block(self, index: int, rows: slice) -> Floats | None:
        if index not in self._stored_block_indices:
            return None
        with Session(self._autocommit_engine) as session:
            query = "SELECT ST_AsBinary(rast) FROM raster_tiles WHERE version_id = %s AND block = %s"
            row = open_binary_cursor(session).execute(query, (self._version_id, index)).fetchone()
        if not row:
            raise create_layer_changed_error()
        values = np.frombuffer(row[0], "<f4", offset=_WKB_HEADER.size).reshape(self.grid.blocks[index].shape)
        # The header's length leaves `values` unaligned, which slows NumPy down. The copy is aligned.
        return values[rows].copy()
