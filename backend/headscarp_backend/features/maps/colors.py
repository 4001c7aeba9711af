"""The colours and legends of a map's classes, its diagnostic rasters and its differences from another map."""

from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Floats, Integers
from headscarp_backend.features.layers.colors import CATEGORY_COLORS, INVENTORY_COLORS
from headscarp_backend.features.layers.colors import CLASS_COLORS as CLASS_COLORS
from headscarp_backend.features.tiles.colors import (
    DEFAULT_RAMP,
    LegendEntry,
    build_legend_entries,
    build_ramp_legend,
    interpolate_palette,
    parse_hex_colors,
)
from headscarp_backend.features.tiles.png import ColorMap

# Each diagnostic raster has the minimum value, the maximum value and the colours of its ramp.
DIAGNOSTIC_RAMPS: dict[str, tuple[float, float, Sequence[str]]] = {
    "uncertainty": (0, 0.15, DEFAULT_RAMP),
    "class_change": (0, 1, DEFAULT_RAMP),
    "applicability": (0, 1, ("#55585c", "#55585c")),
    "unsurveyed": (0, 1, ("#6b5b95", "#6b5b95")),
}
_SEVERAL_MEMBERS_COLOR = "#e8e8e4"
DIFFERENCE_COLORS = {
    "two or more classes higher": "#a84a00",
    "one class higher": "#f5b160",
    "the same class": "#f7f7f4",
    "one class lower": "#9cc3e6",
    "two or more classes lower": "#24509a",
    "mapped by only one": "#55585c",
}


def get_class_colors(names: Sequence[str]) -> list[str]:
    """Return a hex colour for each of the class `names`, interpolating one for a name not in `CLASS_COLORS`."""
    palette = interpolate_palette(tuple(CLASS_COLORS.values()), len(names))
    return [CLASS_COLORS.get(name) or f"#{bytes(rgb).hex()}" for name, rgb in zip(names, palette.T, strict=True)]


def build_static_legends() -> dict[str, list[LegendEntry]]:
    """Return the legends that are the same for every map. In `index`, 0 and 1 stand for the map's extreme values."""
    return {
        "index": build_ramp_legend(0, 1, list(CLASS_COLORS.values())),
        "uncertainty": build_ramp_legend(*DIAGNOSTIC_RAMPS["uncertainty"]),
        "class_change": build_ramp_legend(*DIAGNOSTIC_RAMPS["class_change"]),
        "applicability": build_legend_entries({"unfamiliar ground": DIAGNOSTIC_RAMPS["applicability"][2][0]}),
        "unsurveyed": build_legend_entries({"appears unsurveyed": DIAGNOSTIC_RAMPS["unsurveyed"][2][0]}),
        "differences": build_legend_entries(DIFFERENCE_COLORS),
        "inventory": build_legend_entries(INVENTORY_COLORS),
    }


def build_governing_legend(labels: Sequence[str]) -> list[LegendEntry]:
    """Return the legend of an envelope whose members have these `labels`."""
    entries = [LegendEntry(label=label, colour=color) for label, color in zip(labels, CATEGORY_COLORS, strict=False)]
    return [*entries, LegendEntry(label="several, in the same class", colour=_SEVERAL_MEMBERS_COLOR)]


def build_governing_color_map(member_count: int) -> ColorMap:
    """Return the colour map of an envelope's `governing.tif`, in which each of `member_count` members has a bit."""

    def compute_indices(bits: Floats) -> Integers:
        mantissas, exponents = np.frexp(bits)
        return np.where(mantissas == 0.5, exponents - 1, member_count)

    return ColorMap(parse_hex_colors([*CATEGORY_COLORS[:member_count], _SEVERAL_MEMBERS_COLOR]), compute_indices)
