"""Reading of a raster band as a DEM, a factor or an inventory."""

from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.formatting import format_count
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster
from headscarp.limits import MAX_CLASSES, check_limit
from headscarp.progress import Progress
from headscarp.readers.datasets import Dataset
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.readers.raster.aspect import convert_to_compass_degrees
from headscarp.readers.raster.bands import read_band
from headscarp.readers.raster.blended_classes import count_blended_classes, restore_classes
from headscarp.readers.raster.color_maps import read_color_classes
from headscarp.readers.raster.files import PACKED_COLOR_BAND, RasterFile
from headscarp.readers.raster.inventories import read_raster_inventory
from headscarp.readers.raster.kind_inference import infer_factor_kind
from headscarp.readers.raster.statistics import Band, copy_with_statistics


def read_raster_layer(layer: ImportedLayer, tiles: Sequence[RasterFile], band: int, progress: Progress) -> None:
    """Read the 1-based `band` of `tiles` into `layer`, as a raster or, for an inventory, as polygons."""
    band_data = read_band(layer, tiles, band, progress)
    if layer.role in INVENTORY_ROLES:
        read_raster_inventory(layer, band_data)
        return
    repair_progress = progress.begin_stage(1, 1)
    layer.kind = "continuous" if layer.role == "dem" else layer.options.kind
    class_names = _read_class_names(tiles[0].dataset, band)
    if band == PACKED_COLOR_BAND:
        layer.kind = "categorical"
        band_data, class_names = read_color_classes(layer, band_data, repair_progress)
    elif layer.kind == "categorical" and not class_names and count_blended_classes(band_data):
        band_data = copy_with_statistics(restore_classes(band_data), repair_progress)
        layer.audit.repaired.append("Cells that resampling had blended were given the nearest adjacent class.")
    elif not layer.kind:
        if class_names:
            layer.kind, reason = "categorical", "its attribute table names classes"
        else:
            layer.kind, reason = infer_factor_kind(layer, band_data)
        layer.audit.assumed.append(f"It is {layer.kind}, because {reason}.")
    if layer.kind == "aspect":
        band_data = convert_to_compass_degrees(layer, band_data, repair_progress)
    layer.value_range = band_data.value_range
    layer.counts["valid_cells"] = band_data.valid_cell_count
    layer.data = ComputedRaster(band_data.raster.grid, band_data.raster.read)
    if layer.kind == "categorical":
        _set_classes(layer, band_data, class_names)
    else:
        layer.audit.read.append("The values run from {:.6g} to {:.6g}.".format(*layer.value_range))


def _set_classes(layer: ImportedLayer, band: Band, class_names: dict[float, str]) -> None:
    remedy = "Merge classes, or set its kind to continuous."
    if band.distinct_values is None:
        raise InputError("past_limit", f"“{layer.name}” has thousands of values, too many for classes. {remedy}")
    codes = band.distinct_values
    check_limit(len(codes), MAX_CLASSES, f"classes in “{layer.name}”", remedy)
    layer.audit.read.append(f"It has {format_count(len(codes), 'class')}.")
    stored_values = codes.astype(np.float32)
    if (stored_values != codes).any():
        # Large codes would collide in float32, so their ranks are stored instead.
        stored_values = np.arange(len(codes), dtype=np.float32)

        def read_ranks(window: Window) -> Floats:
            values = band.raster.read(window)
            return np.where(np.isnan(values), np.nan, np.searchsorted(codes, values))

        layer.data = ComputedRaster(band.raster.grid, read_ranks)
    layer.labels = {
        value: class_names.get(code) or np.format_float_positional(codes.dtype.type(code), trim="-")
        for value, code in zip(stored_values.tolist(), codes.tolist(), strict=True)
    }


def _read_class_names(dataset: Dataset, band: int) -> dict[float, str]:
    """Return class names by value, from the shortest unique text column of the attribute table in the .aux.xml."""
    sidecar = dataset.find_sidecar(".aux.xml")
    if not sidecar:
        return {}
    try:
        table = ElementTree.parse(sidecar).find(f"PAMRasterBand[@band='{band}']/GDALRasterAttributeTable")
        if table is None:
            return {}
        fields = [
            (definition.findtext("Name", "").lower(), definition.findtext("Type"))
            for definition in table.iter("FieldDefn")
        ]
        rows = [[(cell.text or "").strip() for cell in row] for row in table.iter("Row")]
        columns = dict(zip(fields, zip(*rows, strict=True), strict=True))
        values = next(map(float, cells) for (name, _), cells in columns.items() if name == "value")
        # The field type 2 is GDAL's GFT_String.
        name_columns = [
            cells for (_, field_type), cells in columns.items() if field_type == "2" and len(set(cells)) == len(rows)
        ]
        return dict(zip(values, min(name_columns, key=lambda cells: sum(map(len, cells))), strict=True))
    except (ElementTree.ParseError, StopIteration, ValueError):
        return {}
