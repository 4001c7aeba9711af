"""Render tiles of a map's rasters as PNGs. These functions take values and classes, and no database record."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from headscarp.arrays import Floats
from headscarp.maps.classification import get_class_indices
from headscarp.results import ClassArea
from headscarp_backend.features.maps.colors import (
    CLASS_COLORS,
    DIAGNOSTIC_RAMPS,
    DIFFERENCE_COLORS,
    get_class_colors,
)
from headscarp_backend.features.tiles.colors import build_color_ramp, parse_hex_colors
from headscarp_backend.features.tiles.png import ColorMap, render_png

TileStyle = Literal["classes", "index", "uncertainty", "class_change", "applicability", "unsurveyed"]

# Indices into `DIFFERENCE_COLORS`.
_SAME_CLASS_INDEX = 2
_ONE_MAP_ONLY_INDEX = 5


def render_map_tile(values: Floats, style: TileStyle, classes: Sequence[ClassArea]) -> bytes:
    """Render a tile's `values` in `style`. For `classes` and `index` they are susceptibility, cut by `classes`."""
    if style == "applicability":
        values = np.where(values == 1, np.nan, values)
    if style == "unsurveyed":
        values = np.where(values == 0, np.nan, values)
    if style in DIAGNOSTIC_RAMPS:
        color_map = build_color_ramp(*DIAGNOSTIC_RAMPS[style])
    elif style == "index":
        color_map = build_color_ramp(classes[0].lower, classes[-1].upper, list(CLASS_COLORS.values()))
    else:
        palette = parse_hex_colors(get_class_colors([area.name for area in classes]))
        color_map = ColorMap(palette, lambda susceptibility: get_class_indices(susceptibility, classes))
    return render_png(values, color_map)


def render_difference_tile(
    values: Floats, classes: Sequence[ClassArea], other_values: Floats, other_classes: Sequence[ClassArea]
) -> bytes:
    """Render by how many classes `values` are higher than `other_values`, each cut by its own classes."""
    differences = get_class_indices(values, classes).astype(int) - get_class_indices(other_values, other_classes)
    missing_counts = np.isnan(values).astype(int) + np.isnan(other_values)
    color_indices = np.select(
        [missing_counts == 2, missing_counts == 1],
        [np.nan, _ONE_MAP_ONLY_INDEX],
        _SAME_CLASS_INDEX - differences.clip(-2, 2),
    )
    return render_png(color_indices, ColorMap(parse_hex_colors(list(DIFFERENCE_COLORS.values()))))
