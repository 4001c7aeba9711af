"""The header of a Cloud Optimized GeoTIFF (COG): a TIFF directory for each resolution, ahead of all the tiles.

GDAL encodes the georeferencing, the metadata, the nodata value and the palette, for an image of one cell. Its entries
are copied, and those that describe the size and the tiles are replaced. The layout is that of OGC standard 21-026.
"""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from rasterio.io import MemoryFile

from headscarp.grids.grid import BLOCK_SIZE, Grid

TILE_LEADER = struct.Struct("<I")
"""The size of a tile, which precedes it. The tile's last `TILE_TRAILER_SIZE` bytes are repeated after it."""
TILE_TRAILER_SIZE = 4

_LAYOUT = (
    b"LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
    b"BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
)
# Beyond this many bytes of tiles, offsets may not fit in the 32 bits of a classic TIFF.
_MAX_CLASSIC_BYTES = 4_000_000_000
_ITEM_SIZE_BY_FIELD_TYPE = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 12: 8}
_LONG, _LONG8 = 4, 16


class _Tag(IntEnum):
    subfile_type = 254
    width = 256
    height = 257
    tile_offsets = 324
    tile_sizes = 325
    sample_format = 339
    nodata = 42113


class _Entry(NamedTuple):
    field_type: int
    item_count: int
    data: bytes


class Level(NamedTuple):
    """One resolution of a COG."""

    shape: tuple[int, int]
    tile_sizes: list[int]
    """The compressed size of each tile in row-major order, without its leader and trailer."""


def build_cog_header(
    grid: Grid, levels: Sequence[Level], tags: Mapping[str, str], palette: Sequence[str] | None
) -> bytes:
    """Return the bytes that precede the tiles of a COG on `grid`, with `tags` and `palette` as for `write_cog`.

    `levels` starts with the full resolution. Their tiles must follow the header in reverse, from the coarsest level.
    """
    template = _create_template_entries(grid, tags, palette)
    overview_template = {
        tag: entry for tag, entry in template.items() if tag <= _Tag.sample_format or tag == _Tag.nodata
    } | {_Tag.subfile_type: _pack_integers([1])}
    spans = [np.add(level.tile_sizes, TILE_LEADER.size + TILE_TRAILER_SIZE) for level in levels]
    is_big = sum(span.sum() for span in spans) > _MAX_CLASSIC_BYTES

    def pack_header(offset: int) -> bytes:
        directories = []
        for level, span in zip(levels[::-1], spans[::-1], strict=True):
            tile_offsets = offset + TILE_LEADER.size + np.cumsum(span) - span
            offset += span.sum()
            directories.append(
                (template if level is levels[0] else overview_template)
                | {
                    _Tag.height: _pack_integers(level.shape[:1]),
                    _Tag.width: _pack_integers(level.shape[1:]),
                    _Tag.tile_offsets: _pack_integers(tile_offsets.tolist(), _LONG8 if is_big else _LONG),
                    _Tag.tile_sizes: _pack_integers(level.tile_sizes),
                }
            )
        return _pack_directories(directories[::-1], is_big)

    # The header's length does not depend on the offsets in it.
    return pack_header(len(pack_header(0)))


def _create_template_entries(grid: Grid, tags: Mapping[str, str], palette: Sequence[str] | None) -> dict[int, _Entry]:
    with MemoryFile() as memory_file:
        with memory_file.open(
            driver="GTiff",
            height=1,
            width=1,
            count=1,
            dtype="float32" if palette is None else "uint8",
            nodata=np.nan if palette is None else 0,
            crs=grid.crs,
            transform=grid.transform,
            tiled=True,
            blockxsize=BLOCK_SIZE,
            blockysize=BLOCK_SIZE,
            compress="DEFLATE",
            sparse_ok=True,
            endianness="LITTLE",
        ) as dataset:
            if palette:
                colormap = {code: tuple(bytes.fromhex(color[1:])) for code, color in enumerate(palette, 1)}
                dataset.write_colormap(1, colormap)
            dataset.update_tags(**tags)
        tiff = memory_file.read()
    (start,) = struct.unpack_from("<I", tiff, 4)
    (entry_count,) = struct.unpack_from("<H", tiff, start)
    entries = {}
    for position in range(start + 2, start + 2 + 12 * entry_count, 12):
        tag, field_type, item_count, data_offset = struct.unpack_from("<HHII", tiff, position)
        size = item_count * _ITEM_SIZE_BY_FIELD_TYPE[field_type]
        data_offset = data_offset if size > 4 else position + 8
        entries[tag] = _Entry(field_type, item_count, tiff[data_offset : data_offset + size])
    return entries


def _pack_integers(values: Sequence[int], field_type: int = _LONG) -> _Entry:
    return _Entry(field_type, len(values), np.array(values, "<u4" if field_type == _LONG else "<u8").tobytes())


def _pack_directories(directories: Sequence[Mapping[int, _Entry]], is_big: bool) -> bytes:
    """Pack a TIFF's signature and `directories`, followed by the values that are too long for their entries."""
    signature = b"II+\0\x08\0\0\0" if is_big else b"II*\0"
    word = struct.Struct("<Q" if is_big else "<I")
    entry_count = struct.Struct("<Q" if is_big else "<H")
    layout = b"GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n%b" % (len(_LAYOUT), _LAYOUT)
    layout += bytes(len(layout) % 2)
    header = signature + word.pack(len(signature) + word.size + len(layout)) + layout
    directory_sizes = [entry_count.size + len(entries) * (4 + 2 * word.size) + word.size for entries in directories]
    values_offset = len(header) + sum(directory_sizes)
    values = b""
    for entries in directories:
        header += entry_count.pack(len(entries))
        for tag, (field_type, item_count, data) in sorted(entries.items()):
            header += struct.pack("<HH", tag, field_type) + word.pack(item_count)
            if len(data) <= word.size:
                header += data.ljust(word.size, b"\0")
            else:
                header += word.pack(values_offset + len(values))
                values += data + bytes(len(data) % 2)
        header += word.pack(0 if entries is directories[-1] else len(header) + word.size)
    return header + values
