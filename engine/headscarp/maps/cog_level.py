"""Decode the blocks of a COG that Headscarp wrote. GDAL locates them once, and ISA-L decompresses them.

A GDAL dataset cannot be shared between threads, and opening one for each block costs several times the decompression.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from isal import isal_zlib

from headscarp.grids.grid import BLOCK_SIZE

_BLOCK_SHAPE = BLOCK_SIZE, BLOCK_SIZE


@dataclass(frozen=True, eq=False)
class CogLevel:
    """The layout of one resolution level of the COG at `path`."""

    path: Path
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    byte_ranges: list[tuple[int, int]]
    """The offset and the size of each compressed block, in row-major order."""

    @classmethod
    def from_file(cls, path: Path, max_level: int = 0) -> "CogLevel":
        """Read the layout of the coarsest level, up to `max_level`, of the COG at `path`. Level 0 is the finest."""
        with _open_level(path, 0) as dataset:
            level = min(max_level, len(dataset.overviews(1))) if max_level else 0
            if not level:
                return cls._from_dataset(path, dataset)
        with _open_level(path, level) as dataset:
            return cls._from_dataset(path, dataset)

    @classmethod
    def _from_dataset(cls, path: Path, dataset: Any) -> "CogLevel":
        structure = dataset.tags(ns="IMAGE_STRUCTURE")
        encoding = structure.get("COMPRESSION"), structure.get("PREDICTOR"), dataset.block_shapes
        if encoding != ("DEFLATE", None, [_BLOCK_SHAPE]):
            raise ValueError(f"{path} must be a COG from write_cog, got compression, predictor and blocks {encoding}.")

        def get_byte_range(row: int, column: int) -> tuple[int, int]:
            offset, size = (
                dataset.get_tag_item(f"BLOCK_{name}_{column}_{row}", "TIFF", 1) for name in ("OFFSET", "SIZE")
            )
            return int(offset), int(size)

        byte_ranges = [get_byte_range(*position) for position, _ in dataset.block_windows(1)]
        return cls(path, dataset.shape, np.dtype(dataset.dtypes[0]), byte_ranges)

    def read_block(self, index: int) -> np.ndarray:
        """Return the read-only values of the block at `index`, with the padding that an edge's block has."""
        offset, size = self.byte_ranges[index]
        with self.path.open("rb", buffering=0) as file:
            file.seek(offset)
            data = isal_zlib.decompress(file.read(size), bufsize=BLOCK_SIZE**2 * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype).reshape(_BLOCK_SHAPE)


def _open_level(path: Path, level: int) -> Any:
    overview_options = {"overview_level": level - 1} if level else {}
    return rasterio.open(path, driver="GTiff", **overview_options)
