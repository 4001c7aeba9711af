"""Reading of one band from a file or from several tiles, with its CRS, nodata, scale and unit resolved."""

from collections.abc import Sequence

import numpy as np

from headscarp.errors import InputError
from headscarp.formatting import format_count, format_quoted_names
from headscarp.grids.align import build_mosaic
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.rasters import FactorKind
from headscarp.limits import MAX_CLASSES
from headscarp.progress import Progress
from headscarp.readers.crs_resolution import resolve_crs
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.readers.raster.blended_nodata import remove_blended_cells
from headscarp.readers.raster.elevation import check_elevations, convert_to_meters
from headscarp.readers.raster.files import PACKED_COLOR_BAND, RasterFile
from headscarp.readers.raster.nodata import check_fill_values, mask_nodata_codes
from headscarp.readers.raster.statistics import Band, copy_with_statistics


def read_band(layer: ImportedLayer, tiles: Sequence[RasterFile], band: int, progress: Progress) -> Band:
    """Read the 1-based `band` of `tiles` as one raster, and set the CRS, bounds, counts and audit of `layer`."""
    first_tile = tiles[0]
    audit = layer.audit
    listed_names = format_quoted_names(tile.name for tile in tiles)
    subject = "The colours" if band == PACKED_COLOR_BAND else f"Band {band} of {first_tile.source.count}"
    audit.read.append(f"{subject} from {listed_names} ({first_tile.dataset.format.title}).")
    if first_tile.dataset.find_sidecar(".aux.xml"):
        audit.read.append("Its .aux.xml was read too: a CRS or nodata value there overrides the file's.")
    audit.read += [f"{value:.10g} is no data, as given." for value in layer.options.nodata_values]
    for side, bound in (("below", layer.options.min_value), ("above", layer.options.max_value)):
        if bound is not None:
            audit.read.append(f"Values {side} {bound:.6g} are no data, as given.")
    layer.bounds = first_tile.get_grid("").bounds
    crs = resolve_crs(layer, first_tile.crs)
    tile_bands = [
        _read_tile(layer, tile, band, crs, progress.begin_step(index, len(tiles))) for index, tile in enumerate(tiles)
    ]
    tiles_with_data = [(tile, data) for tile, data in zip(tiles, tile_bands, strict=True) if data.valid_cell_count]
    if not tiles_with_data:
        raise InputError("empty_layer", f"Every cell of band {band} in {listed_names} is no data. Check the export.")
    if layer.role == "dem":
        # The tile with the most relief stands for all, because others may lie on a plain or at sea.
        tile, data = max(tiles_with_data, key=lambda pair: np.ptp(pair[1].value_range))
        is_eight_bit = tile.is_eight_bit(band) and _get_scale_and_offset(layer, tile, band) == (1, 0)
        check_elevations(layer, data, tile.get_unit(band), is_eight_bit=is_eight_bit)
        tile_bands = [
            convert_to_meters(layer, data, tile.get_unit(band)) if data.valid_cell_count else data
            for tile, data in zip(tiles, tile_bands, strict=True)
        ]
    result = tile_bands[0]
    if len(tile_bands) > 1:
        result = _join_tiles(layer, tile_bands, progress.begin_stage(1, 1))
        if band != PACKED_COLOR_BAND:
            # A tile that holds only a fill value is detectable only in comparison with the other tiles.
            check_fill_values(layer, result)

    grid = result.raster.grid
    width, height = get_geodesic_metrics(grid).cell_size
    layer.bounds = grid.bounds
    layer.counts = {"cells": grid.cell_count, "valid_cells": result.valid_cell_count}
    audit.read.append(f"It has {grid.width:,} × {grid.height:,} cells of {width:.4g} × {height:.4g} m.")
    audit.read.append(f"{format_count(result.valid_cell_count, 'cell')} have a value.")
    audit.read = list(dict.fromkeys(audit.read))
    audit.assumed = list(dict.fromkeys(audit.assumed))
    return result


def _read_tile(layer: ImportedLayer, file: RasterFile, band: int, crs: str, progress: Progress) -> Band:
    options = layer.options
    stored = file.read_stored_values(band, crs, progress.begin_stage(0, 0.1))
    valid_range = options.min_value, options.max_value
    data = copy_with_statistics(stored, progress.begin_stage(0.1, 1), options.nodata_values, valid_range)
    if band == PACKED_COLOR_BAND:
        return data
    data, codes = mask_nodata_codes(layer, data)
    if layer.role not in INVENTORY_ROLES:
        declared_codes = [code for code in [file.source.nodatavals[band - 1]] if code is not None and abs(code) < 1e30]
        codes = [*codes, *options.nodata_values, *declared_codes]
        data = remove_blended_cells(layer, data, codes, progress.begin_stage(1, 1))
    check_fill_values(layer, data)
    scale, offset = _get_scale_and_offset(layer, file, band)
    if (scale, offset) == (1, 0):
        return data
    layer.audit.read.append(f"A scale of {scale:g} and an offset of {offset:g} were applied.")
    return data.map_values(lambda values: values * np.float64(scale) + offset)


def _get_scale_and_offset(layer: ImportedLayer, file: RasterFile, band: int) -> tuple[float, float]:
    scale, offset = file.get_scale_and_offset(band)
    options = layer.options
    return options.scale or scale, offset if options.offset is None else options.offset


def _join_tiles(layer: ImportedLayer, tiles: Sequence[Band], progress: Progress) -> Band:
    """Mosaic `tiles`. Misaligned tiles are interpolated only if their values cannot be classes or aspects."""
    has_many_values = any(tile.distinct_values is None or len(tile.values) > MAX_CLASSES for tile in tiles)
    is_aspect_range = all(-180 <= tile.values.min(initial=0) <= tile.values.max(initial=0) <= 360 for tile in tiles)
    inferred_kind: FactorKind = "categorical" if not has_many_values else "aspect" if is_aspect_range else "continuous"
    kind = "continuous" if layer.role == "dem" else (layer.options.kind or inferred_kind)
    layer.audit.read.append(f"The {len(tiles)} tiles were joined on the first one's grid.")
    return copy_with_statistics(build_mosaic([tile.raster for tile in tiles], kind), progress)
