"""The file of a publication's known landslides, which is read by window so that no process has to load all of it.

It holds each landslide's WKB in longitude and latitude, then one `_INDEX_DTYPE` record each, then their count.
"""

import io
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import shapely

from headscarp.arrays import Dates, Floats, Geometries, Integers
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, Bounds, transform_geometries

LandslideChunk = tuple[Geometries, Dates]

WORLD_BOUNDS = (-180, -90, 180, 90)

_INDEX_DTYPE = np.dtype([("bounds", "<f8", 4), ("date", "<M8[D]"), ("offset", "<i8"), ("size", "<i8")])
_COUNT_FORMAT = struct.Struct("<q")
_CHUNK_SIZE = 20_000
_WKB_POINT = 1
_WKB_LINE = 2
_WKB_POLYGON = 3
_WKB_POINT_BYTES = 16


class LandslideFile:
    """A memory-mapped file that `write_landslide_file` wrote."""

    def __init__(self, path: Path) -> None:
        self._data = np.memmap(path, np.uint8, "r").view(np.ndarray)
        (count,) = _COUNT_FORMAT.unpack(self._data[-_COUNT_FORMAT.size :].tobytes())
        index_end = len(self._data) - _COUNT_FORMAT.size
        self._index = self._data[index_end - count * _INDEX_DTYPE.itemsize : index_end].view(_INDEX_DTYPE)

    def read_window(self, bounds: Bounds) -> Iterator[LandslideChunk]:
        """Yield, in chunks, the landslides whose bounding boxes intersect `bounds`, which are in degrees."""
        return self.read_chunks(self.find_indices(bounds))

    def find_indices(self, bounds: Bounds) -> Integers:
        """Return the indices of the landslides whose bounding boxes intersect `bounds`, modulo 360 degrees."""
        west, south, east, north = bounds
        all_bounds = self._index["bounds"]
        indices = np.flatnonzero((all_bounds[:, 1] <= north) & (all_bounds[:, 3] >= south))
        wests, easts = all_bounds[indices, 0], all_bounds[indices, 2]
        center_distances = np.abs(((wests + easts - west - east) / 2 + 180) % 360 - 180)
        return indices[center_distances <= (easts - wests + east - west) / 2]

    def get_bounds(self, indices: Integers) -> Floats:
        """Return the west, south, east and north of each landslide in `indices`."""
        return self._index["bounds"][indices]

    def read_chunks(self, indices: Integers) -> Iterator[LandslideChunk]:
        """Yield the landslides in `indices`, in chunks."""
        for start in range(0, len(indices), _CHUNK_SIZE):
            records = self._index[indices[start : start + _CHUNK_SIZE]]
            extents = zip(records["offset"].tolist(), records["size"].tolist(), strict=True)
            wkb = np.array([self._data[offset : offset + size].tobytes() for offset, size in extents], object)
            yield shapely.from_wkb(wkb), records["date"]

    def read_features(self) -> Features:
        """Load every landslide."""
        chunks = [(np.empty(0, object), np.empty(0, "datetime64[D]")), *self.read_window(WORLD_BOUNDS)]
        geometries, dates = map(np.concatenate, zip(*chunks, strict=True))
        return Features(LONLAT_CRS, geometries, np.ones(len(geometries)), dates)


def merge_landslides(inventories: Sequence[Features]) -> Features:
    """Return every located landslide of `inventories`, in longitude and latitude.

    Landslides that the study could not use are included. A duplicate appears once, with its earliest date.
    """
    inventories = [Features.from_geometries(np.empty(0, object), LONLAT_CRS), *inventories]
    geometries = np.concatenate(
        [transform_geometries(layer.geometries, layer.crs, LONLAT_CRS) for layer in inventories]
    )
    dates = np.concatenate([layer.dates for layer in inventories])
    is_landslide = np.concatenate([layer.values for layer in inventories]) > 0
    is_located = (np.abs(shapely.bounds(geometries)) <= 360).all(axis=1)
    indices = np.flatnonzero(is_landslide & is_located)
    indices = indices[np.argsort(dates[indices], kind="stable")]
    _, first_occurrences = np.unique(_compute_keys(geometries[indices]), return_index=True)
    indices = indices[first_occurrences]
    return Features(LONLAT_CRS, geometries[indices], np.ones(len(indices)), dates[indices])


def select_new_landslides(landslides: Features, known: Features) -> Geometries:
    """Return the geometries of `landslides` that duplicate none of `known`. Both are in longitude and latitude."""
    known_keys = set(_compute_keys(known.geometries).tolist())
    is_new = [key not in known_keys for key in _compute_keys(landslides.geometries).tolist()]
    return landslides.geometries[np.array(is_new, bool)]


def write_landslide_file(chunks: Iterable[LandslideChunk], path: Path) -> None:
    """Write the landslides of `chunks`, which are in longitude and latitude, to `path`."""
    indexes = []
    with path.open("wb") as file:
        for geometries, dates in chunks:
            wkb = shapely.to_wkb(geometries).tolist()
            index = np.empty(len(wkb), _INDEX_DTYPE)
            index["bounds"] = shapely.bounds(geometries)
            index["date"] = dates
            index["size"] = list(map(len, wkb))
            index["offset"] = file.tell() + np.cumsum(index["size"]) - index["size"]
            file.writelines(wkb)
            indexes.append(index)
        file.writelines(index.tobytes() for index in indexes)
        file.write(_COUNT_FORMAT.pack(sum(map(len, indexes))))


def read_landslide_archive(path: Path) -> Iterator[LandslideChunk]:
    """Stream the `.npz` file at `path`, in which release 0.3.0 stored the landslides as one WKB collection."""
    with zipfile.ZipFile(path) as archive, archive.open("wkb.npy") as member:
        dates = np.load(io.BytesIO(archive.read("dates.npy")))
        np.lib.format.read_magic(member)
        np.lib.format.read_array_header_1_0(member)
        stream = io.BufferedReader(member)  # type: ignore[type-var]
        # The collection's byte order, type and part count.
        stream.read(9)
        for start in range(0, len(dates), _CHUNK_SIZE):
            chunk_dates = dates[start : start + _CHUNK_SIZE]
            yield shapely.from_wkb(np.array([_read_wkb(stream) for _ in chunk_dates], object)), chunk_dates


def _read_wkb(stream: IO[bytes]) -> bytes:
    """Read one two-dimensional geometry from `stream`."""
    header = stream.read(5)
    integer = struct.Struct("<I" if header[0] else ">I")

    def read_coordinates() -> bytes:
        count_bytes = stream.read(4)
        return count_bytes + stream.read(_WKB_POINT_BYTES * integer.unpack(count_bytes)[0])

    (geometry_type,) = integer.unpack(header[1:])
    if geometry_type == _WKB_POINT:
        return header + stream.read(_WKB_POINT_BYTES)
    if geometry_type == _WKB_LINE:
        return header + read_coordinates()
    count_bytes = stream.read(4)
    (count,) = integer.unpack(count_bytes)
    parts = (read_coordinates() if geometry_type == _WKB_POLYGON else _read_wkb(stream) for _ in range(count))
    return header + count_bytes + b"".join(parts)


def _compute_keys(geometries: Geometries) -> np.ndarray:
    """Return a byte string for each of `geometries`, which is equal for those that agree to about 10 cm."""
    # Adding 0.0 turns -0.0 into 0.0, which would otherwise have different bytes.
    rounded = shapely.transform(geometries, lambda points: points.round(6) + 0.0)
    keys: np.ndarray = shapely.to_wkb(shapely.normalize(rounded))
    return keys
