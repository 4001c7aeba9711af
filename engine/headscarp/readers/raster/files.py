"""Opening of raster files, with checks that they refer to no other file, and reading of their bands."""

import os
import re
import sqlite3
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from pyproj import CRS
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, Interleaving, MaskFlags
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.execution.threads import run_in_threads
from headscarp.grids.crs import LONLAT_CRS, parse_crs
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster
from headscarp.limits import MAX_BANDS, MAX_CELLS, check_limit
from headscarp.progress import Progress
from headscarp.readers.crs_resolution import read_declared_crs
from headscarp.readers.datasets import Dataset
from headscarp.readers.raster.isolation import check_self_contained

_GDAL_CACHE_BYTES = 256 * 2**20
_GDAL_ERRORS = RasterioError, CRSError, CPLE_BaseError, UnicodeDecodeError
PACKED_COLOR_BAND = 0
"""The number of the virtual band of a picture that holds each cell's colour as 0xRRGGBB."""
_MAX_STRIP_CELLS = 2**29


class RasterFile:
    """The open rasterio dataset `source` of `dataset`, validated against the limits before any cell is read.

    `name` identifies it in messages and in the `source` option, and `title` is the default name of its layers.
    """

    def __init__(self, dataset: Dataset, source: Any, name: str, title: str) -> None:
        self.dataset = dataset
        self.name = name
        self.title = title
        self.source = source
        self._lock = threading.Lock()
        self._jointly_decoded_bands: set[int] = set()
        self._decoded_rasters: dict[int, DiskRaster] = {}
        name = f"“{name}”"
        check_limit(source.height * source.width, MAX_CELLS, f"cells in {name}", "Crop it, or use larger cells.")
        check_limit(source.count, MAX_BANDS, f"bands in {name}", "Keep only the bands that you need.")
        for shape in source.block_shapes:
            check_limit(np.prod(shape), _MAX_STRIP_CELLS, f"cells in one strip of {name}", "Save it tiled.")
        # GDAL opens the file that this tag names even when it only looks for a mask. No overview is ever needed.
        if source.get_tag_item("OVERVIEW_FILE", "OVERVIEWS") is not None:
            raise dataset.create_read_error("its OVERVIEW_FILE tag refers to another file")
        linked_paths = source.files if dataset.format.driver == "HFA" else []
        if any(Path(os.path.normpath(path)).parent != dataset.path.parent for path in linked_paths):
            raise dataset.create_read_error("it refers to another file")
        if not source.count or any("complex" in dtype for dtype in source.dtypes):
            raise dataset.create_read_error("it has no band of real numbers")
        transform = source.transform
        if transform.is_identity or transform.is_degenerate or not np.isfinite(transform[:6]).all():
            raise InputError(
                "not_georeferenced",
                f"{name} does not say where its cells lie. Upload it with its world file, or as a GeoTIFF.",
            )
        if dataset.format.driver in ("EHdr", "SAGA", "ENVI", "RRASTER", "netCDF"):
            self._check_file_size()
        self.crs = read_declared_crs(dataset, source.crs.to_wkt(version="WKT2_2019") if source.crs else None)
        # The CF conventions let a NetCDF file give longitudes and latitudes without naming a datum.
        if not self.crs and any(
            key.endswith("#units") and unit == "degrees_east" for key, unit in source.tags().items()
        ):
            self.crs = parse_crs(LONLAT_CRS)
        self.bands: list[int] = [band for band in source.indexes if source.colorinterp[band - 1] != ColorInterp.alpha]

    def _check_file_size(self) -> None:
        """Reject a truncated file of uncompressed cells, whose missing part GDAL would read as zeros."""
        source = self.source
        path = self.dataset.find_sidecar(".gri") or self.dataset.path
        with path.open("rb") as file:
            is_compressed = file.read(4).startswith((b"\x89HDF", b"\x1f\x8b\x08"))
        if is_compressed or "NBITS" in source.tags(1, "IMAGE_STRUCTURE"):
            return
        bytes_per_cell = sum(np.dtype(dtype).itemsize for dtype in source.dtypes)
        if path.stat().st_size < source.height * source.width * bytes_per_cell:
            raise self.dataset.create_read_error("it is shorter than its header says")

    @property
    def is_picture(self) -> bool:
        """Whether the file has three 8-bit bands that are described as nothing but red, green and blue."""
        descriptions = {self.get_band_description(band).lower() for band in self.bands}
        return (
            [self.source.colorinterp[band - 1].name for band in self.bands] == ["red", "green", "blue"]
            and self.is_eight_bit(1)
            and all(re.fullmatch(r"|red|green|blue|(band|layer).?\d", text) for text in descriptions)
        )

    def is_eight_bit(self, band: int) -> bool:
        """Return True if the 1-based `band` stores one byte in each cell."""
        return np.dtype(self.source.dtypes[band - 1]).itemsize == 1

    def get_unit(self, band: int) -> str:
        """Return the free text that names the unit of the 1-based `band`, or else the unit of a vertical CRS."""
        axes = CRS(self.source.crs.to_wkt()).axis_info if self.source.crs else []
        return self.source.units[band - 1] or "".join(axis.unit_name for axis in axes if axis.direction == "up")

    def get_grid(self, crs: str) -> Grid:
        """Return the file's grid, with `crs` as its CRS."""
        return Grid(crs, self.source.transform, self.source.height, self.source.width)

    def get_band_description(self, band: int) -> str:
        """Return the description of the 1-based `band`, or an empty string if it has none."""
        return (self.source.descriptions[band - 1] or "").strip()

    def get_scale_and_offset(self, band: int) -> tuple[float, float]:
        """Return the scale and offset that convert the stored values of the 1-based `band` to physical values."""
        header = self.dataset.find_sidecar(".sgrd")
        if not header:
            return self.source.scales[band - 1], self.source.offsets[band - 1]
        # GDAL ignores Z_FACTOR and Z_OFFSET in a SAGA header.
        header_values = dict(
            re.findall(rb"^Z_(FACTOR|OFFSET)\s*=\s*([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)", header.read_bytes(), re.M)
        )
        return float(header_values.get(b"FACTOR", 1)) or 1, float(header_values.get(b"OFFSET", 0))

    def plan_band_reads(self, bands: Sequence[int]) -> None:
        """Declare the `bands` that will be read, so that those that share compressed blocks are decoded in one pass."""
        has_shared_blocks = self.source.interleaving == Interleaving.pixel or len(set(bands)) < len(bands)
        if self.source.compression and has_shared_blocks and len(bands) > 1:
            self._jointly_decoded_bands = set(bands)

    def read_stored_values(self, band: int, crs: str, progress: Progress) -> Raster:
        """Return the unscaled values of `band` on a grid in `crs`, with NaN for declared nodata and masked cells."""
        if band == PACKED_COLOR_BAND:
            return self._create_color_raster(crs)
        if band not in self._jointly_decoded_bands:
            return self._create_band_raster(band, crs)
        self._decoded_rasters = self._decoded_rasters or self._decode_planned_bands(crs, progress)
        return self._decoded_rasters[band]

    def _decode_planned_bands(self, crs: str, progress: Progress) -> dict[int, DiskRaster]:
        rasters = {band: self._create_band_raster(band, crs) for band in self._jointly_decoded_bands}
        copies = {band: DiskRaster(raster.grid, dtype=raster.dtype) for band, raster in rasters.items()}

        def copy_block(block: Window) -> None:
            # GDAL caches all bands of the block that it has just decoded.
            for band, raster in rasters.items():
                copies[band].write_block(block, raster.read(block))

        run_in_threads(copy_block, self.get_grid(crs).blocks, progress)
        return copies

    def _create_color_raster(self, crs: str) -> Raster:
        channels = [self._create_band_raster(band, crs) for band in self.bands]

        def read_window(window: Window) -> Floats:
            values = np.stack([channel.read(window) for channel in channels])
            # A nodata value of 0 or 255 also occurs in single channels of real colours.
            red, green, blue = np.nan_to_num(values, nan=self.source.nodata or 0)
            return np.where(np.isnan(values).all(axis=0), np.nan, (red * 256 + green) * 256 + blue)

        return ComputedRaster(self.get_grid(crs), read_window)

    def _create_band_raster(self, band: int, crs: str) -> Raster:
        source = self.source
        nodata = source.nodatavals[band - 1]
        has_mask = MaskFlags.per_dataset in source.mask_flag_enums[band - 1]
        dtype = np.result_type(source.dtypes[band - 1], np.float32)

        def read_window(window: Window) -> Floats:
            try:
                with self._lock:
                    values = source.read(band, window=window.ranges)
                    mask = source.read_masks(band, window=window.ranges) if has_mask else None
            except _GDAL_ERRORS:
                raise self.dataset.create_read_error() from None
            values = values.astype(dtype, copy=False)
            if nodata is not None and abs(nodata) <= float(np.finfo(dtype).max):
                np.putmask(values, values == dtype.type(nodata), np.nan)
            if mask is not None:
                np.putmask(values, mask == 0, np.nan)
            return values

        return ComputedRaster(self.get_grid(crs), read_window, dtype)


def list_raster_layers(dataset: Dataset) -> list[str]:
    """Return the names of the variables or tables of the raster `dataset`, or `[""]` if it is a single raster."""
    if dataset.format.driver == "GPKG":
        with _translate_gdal_errors(dataset), dataset.open_database() as database:
            query = "SELECT table_name FROM gpkg_contents WHERE data_type IN ('tiles', '2d-gridded-coverage')"
            return [str(name) for (name,) in database.execute(query)]
    if dataset.format.driver != "netCDF":
        return [""]
    with _open_source(dataset, "") as source:
        subdataset_names = [name for key, name in source.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
    variables = [name.rpartition('":')[2] for name in subdataset_names]
    return [name for name in variables if not name.endswith(("_bnds", "_bounds"))] or [""]


@contextmanager
def open_raster(dataset: Dataset, layer: str, name: str, title: str) -> Iterator[RasterFile]:
    """Open `dataset`, or its variable or table `layer`, as a `RasterFile` with `name` and `title`.

    It is closed when the context exits.
    """
    with _open_source(dataset, layer) as source:
        with _translate_gdal_errors(dataset):
            file = RasterFile(dataset, source, name, title)
        yield file


@contextmanager
def _open_source(dataset: Dataset, layer: str) -> Iterator[Any]:
    """Open `layer` of `dataset` in rasterio, with the one GDAL driver of its format."""
    check_self_contained(dataset)
    driver = dataset.format.driver
    path = f'NETCDF:"{dataset.path}":{layer}' if layer and driver == "netCDF" else dataset.path
    open_options = {"TABLE": layer} if driver == "GPKG" else {}
    with rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE_BYTES, GDAL_NUM_THREADS="ALL_CPUS"):
        with _translate_gdal_errors(dataset):
            source = rasterio.open(path, driver=driver, **open_options)
        with source:
            yield source


@contextmanager
def _translate_gdal_errors(dataset: Dataset) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            yield
    except (*_GDAL_ERRORS, sqlite3.Error):
        raise dataset.create_read_error("it or a sidecar is cut short, damaged or in another format") from None
