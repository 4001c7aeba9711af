"""Recognition of an RGB picture of classes, such as an exported geological map, and reading of its colours."""

import numpy as np
from scipy.spatial import KDTree

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.formatting import format_count
from headscarp.limits import MAX_CLASSES
from headscarp.progress import SILENT, Progress
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.raster.blended_classes import fill_seams
from headscarp.readers.raster.files import PACKED_COLOR_BAND, RasterFile
from headscarp.readers.raster.fill_shapes import find_class_margin
from headscarp.readers.raster.nodata import create_nodata_error
from headscarp.readers.raster.statistics import Band, copy_with_statistics, sample_cell_pairs, select_evenly

_MAX_LEGEND_COLORS = 64
_MAX_RAMP_COLORS = 1024
# Compression leaves a cell within this Euclidean distance of the colour in which it was drawn.
_COLOR_TOLERANCE = 14
_MIN_CLASS_FRACTION = 0.002
_BLACK, _WHITE = 0, 0xFFFFFF


def is_color_map(file: RasterFile) -> bool:
    """Return True if `file` is a picture that was drawn from data, and not a photograph or a stack of three factors."""
    if not file.is_picture:
        return False
    raster = file.read_stored_values(PACKED_COLOR_BAND, "", SILENT)
    first, second = sample_cell_pairs([raster.read(block) for block in select_evenly(raster.grid.blocks)])
    channels = _unpack_colors(np.unique(first))
    if not len(channels) or channels.max() < 100:
        return False
    # The bands of a stack vary independently, so they form many more combinations than any one has values.
    is_one_variable = len(channels) <= 3 * max(len(np.unique(channel)) for channel in channels.T)
    if len(channels) <= _MAX_LEGEND_COLORS:
        return is_one_variable or bool((channels.max(axis=0) >= 100).all())
    is_ramp = is_one_variable and len(channels) <= min(_MAX_RAMP_COLORS, len(first) / 10)
    return is_ramp or len(_find_palette(first, second)) > 1


def read_color_classes(layer: ImportedLayer, band: Band, progress: Progress) -> tuple[Band, dict[float, str]]:
    """Return the classes of `band`, which holds packed colours, and their names by value."""
    colors = band.distinct_values
    palette = _find_palette(*sample_cell_pairs([band.overview]))
    # In a picture with exact colours, even the rarest one is a class.
    is_exact = colors is not None and len(colors) <= min(_MAX_LEGEND_COLORS, 2 * len(palette) + 8)
    if not is_exact:
        band = _reduce_colors(layer, band, palette, progress)
    if layer.options.nodata is None and len(band.values) > 2:
        margins = [find_class_margin(band.overview, color, is_isolated=True) for color in (_BLACK, _WHITE)]
        if any(margins):
            names = ("black", "white")
            suspects = [
                m._replace(symptom=f"({name}) {m.symptom}") for m, name in zip(margins, names, strict=True) if m
            ]
            raise create_nodata_error(layer, band, suspects)
    layer.audit.assumed.append("It is a picture of a map, and each of its colours is a class.")
    return band, {color: f"#{int(color):06x}" for color in band.values.tolist()}


def _reduce_colors(layer: ImportedLayer, band: Band, palette: Floats, progress: Progress) -> Band:
    """Return `band` in the colours of `palette`, if the options of `layer` confirm that it shows classes."""
    colors = band.distinct_values
    class_count = len(palette) or (len(colors) if colors is not None and len(colors) <= MAX_CLASSES else 0)
    if not layer.options.kind:
        choices = [("Classes, one for each main colour", "categorical", format_count(class_count, "class"))]
        raise create_ambiguity_error(
            "unknown_kind",
            f"“{layer.name}” is a picture with many shades of colour, and does not hold the values that it was drawn "
            "from. Upload those if you have them. Otherwise, how should it be read?",
            "kind",
            [*choices[: bool(class_count)], ("Measurements of red, green and blue", "continuous", "Three factors")],
        )
    if not class_count:
        raise InputError("wrong_kind", f"“{layer.name}” has no areas of even colour. Upload the data that it shows.")
    if not len(palette):
        return band
    tree = KDTree(_unpack_colors(palette))

    def find_classes(values: Floats) -> Floats:
        distinct, inverse = np.unique(np.nan_to_num(values), return_inverse=True)
        _, indices = tree.query(_unpack_colors(distinct), distance_upper_bound=_COLOR_TOLERANCE)
        return np.where(np.isnan(values), np.nan, np.append(palette, np.nan)[indices][inverse])

    layer.audit.repaired.append("Cells in other shades, such as outlines and text, were given an adjacent class.")
    return copy_with_statistics(fill_seams(band.raster, find_classes), progress, layer.options.nodata_values)


def _unpack_colors(colors: Floats) -> Floats:
    return (colors.astype(np.int64)[:, None] >> [16, 8, 0] & 0xFF).astype(np.float64)


def _find_palette(first: Floats, second: Floats) -> Floats:
    """Return the colours of the even areas, from the adjacent cells `first` and `second`, or none if those are few."""
    distances = np.linalg.norm(_unpack_colors(first) - _unpack_colors(second), axis=1)
    colors, counts = np.unique(first[distances < _COLOR_TOLERANCE / 2], return_counts=True)
    channels = _unpack_colors(colors)
    palette, core_count = [], 0
    for _ in range(_MAX_LEGEND_COLORS):
        if not counts.any():
            break
        index = counts.argmax()
        distances = np.linalg.norm(channels - channels[index], axis=1)
        if counts[distances < _COLOR_TOLERANCE].sum() >= _MIN_CLASS_FRACTION * len(first):
            palette.append(colors[index])
            core_count += counts[distances < _COLOR_TOLERANCE / 4].sum()
        counts = np.where(distances < _COLOR_TOLERANCE, 0, counts)
    # In a photograph or a colour ramp, the shades do not gather closely around a few colours.
    return np.array(palette if core_count > len(first) / 2 else [], first.dtype)
