"""The colours and legends of layer previews."""

from collections.abc import Sequence
from colorsys import hls_to_rgb

import numpy as np

from headscarp.arrays import Bytes, Floats, Mask
from headscarp.limits import MAX_CLASSES
from headscarp_backend.features.tiles.colors import (
    DEFAULT_RAMP,
    RAMP_SIZE,
    LegendEntry,
    build_color_ramp,
    build_legend_entries,
    build_ramp_legend,
    interpolate_palette,
    parse_hex_colors,
)
from headscarp_backend.features.tiles.png import ColorMap
from headscarp_backend.storage.schemas.layers import LayerContents

CLASS_COLORS = {
    "very low": "#f6f4d6",
    "low": "#f5d878",
    "moderate": "#f09c3e",
    "high": "#d4492c",
    "very high": "#7d0f2e",
}
INVENTORY_COLORS = {"landslide": "#ffffff", "non-landslide": "#3fe0b4", "dropped": "#2f6bff"}
# The aspect ramp has north at both ends. Flat cells have the aspect -1, and a separate colour.
_ASPECT_COLORS = {"north": "#232a66", "east": "#45a9bd", "south": "#f6f4d6", "west": "#e08a3c"}
_FLAT_COLOR = "#999999"
_BASE_CATEGORY_COLORS = (
    *("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377"),
    *("#ee7733", "#44aa99", "#332288", "#999933", "#882255", "#bbbbbb"),
)
# Further classes advance the hue by the golden angle and cycle through three lightnesses, so that no colour repeats.
CATEGORY_COLORS = _BASE_CATEGORY_COLORS + tuple(
    "#"
    + bytes(round(255 * channel) for channel in hls_to_rgb(0.382 * index % 1, (0.25, 0.8, 0.5)[index % 3], 0.6)).hex()
    for index in range(MAX_CLASSES)
)


def build_layer_color_map(contents: LayerContents) -> ColorMap:
    """Return the colour map for `contents`: cyclic for aspect, by class if it has labels, and otherwise a ramp."""
    if contents.kind == "aspect":
        aspect_ramp = build_color_ramp(0, 360, [*_ASPECT_COLORS.values(), _ASPECT_COLORS["north"]])
        palette = np.hstack([aspect_ramp.palette, parse_hex_colors([_FLAT_COLOR])])
        return ColorMap(palette, lambda values: np.where(values < 0, RAMP_SIZE, aspect_ramp.compute_indices(values)))
    if contents.labels:
        class_values = np.array([value for value, _ in contents.labels])
        return ColorMap(parse_hex_colors([*_get_label_colors(contents), _FLAT_COLOR]), class_values.searchsorted)
    low, high = contents.value_range or (0, 1)
    return build_color_ramp(low, high, _get_ramp_colors(contents))


def _get_label_colors(contents: LayerContents) -> list[str]:
    class_count = len(contents.labels)
    if not contents.is_susceptibility:
        return list(CATEGORY_COLORS[:class_count])
    # A map with a single class shows its hazardous ground.
    palette = interpolate_palette(tuple(CLASS_COLORS.values()), max(class_count, 2))
    return [f"#{bytes(rgb).hex()}" for rgb in palette.T[-class_count:]]


def _get_ramp_colors(contents: LayerContents) -> Sequence[str]:
    if not contents.is_susceptibility:
        return DEFAULT_RAMP
    return list(CLASS_COLORS.values())[:: -1 if contents.is_reversed else 1]


def compute_value_colors(contents: LayerContents, values: Floats) -> Bytes:
    """Return the RGB colours of the `values` of a factor with `contents`, with the channels along a new first axis."""
    return build_layer_color_map(contents).map_values(values)


def compute_inventory_colors(labels: Floats, is_dropped: Mask) -> Bytes:
    """Return the RGB colours, of shape (3, features), of inventory features. A label above 0 is a landslide."""
    colors = parse_hex_colors([INVENTORY_COLORS[name] for name in ("non-landslide", "landslide", "dropped")])
    return colors[:, np.where(is_dropped, 2, labels > 0)]


def build_layer_legend(contents: LayerContents) -> list[LegendEntry]:
    """Return the legend that matches `build_layer_color_map(contents)`. It is empty if the layer has no values."""
    if contents.kind == "aspect":
        return build_legend_entries(_ASPECT_COLORS | {"flat": _FLAT_COLOR})
    if contents.labels:
        return [
            LegendEntry(label=label, colour=color)
            for (_, label), color in zip(contents.labels, _get_label_colors(contents), strict=False)
        ]
    return build_ramp_legend(*contents.value_range, _get_ramp_colors(contents)) if contents.value_range else []
