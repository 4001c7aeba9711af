"""Colour ramps and legends. Ramps run from light to dark, so that their order is visible with colour blindness."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from headscarp.arrays import Bytes, Floats, Integers
from headscarp_backend.features.tiles.png import ColorMap

DEFAULT_RAMP = ("#f3f7d4", "#a3d6b4", "#45a9bd", "#2a66a5", "#232a66")
# With this many palette entries, a ramp includes its stops exactly, and neighbours differ by at most one 8-bit level.
RAMP_SIZE = 1025


class LegendEntry(BaseModel):
    """A label and its colour, as `#rrggbb`."""

    label: str
    colour: str


def parse_hex_colors(colors: Sequence[str]) -> Bytes:
    """Convert the `#rrggbb` strings in `colors` to an RGB array of shape (3, len(colors))."""
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], np.uint8).T


@lru_cache(maxsize=64)
def interpolate_palette(colors: tuple[str, ...], color_count: int) -> Bytes:
    """Interpolate linearly between evenly spaced `colors`, and return an RGB array of shape (3, color_count)."""
    indices = np.arange(color_count)
    stops = np.linspace(0, color_count - 1, len(colors))
    return np.stack([np.interp(indices, stops, channel) for channel in parse_hex_colors(colors)]).astype(np.uint8)


def build_color_ramp(low: float, high: float, colors: Sequence[str] = DEFAULT_RAMP) -> ColorMap:
    """Return a colour map that runs through `colors` from `low` to `high`, and clamps values outside that range."""

    def compute_indices(values: Floats) -> Integers:
        return ((values.clip(low, high) - low) / (high - low or 1) * (RAMP_SIZE - 1) + 0.5).astype(np.intp)

    return ColorMap(interpolate_palette(tuple(colors), RAMP_SIZE), compute_indices)


def build_legend_entries(colors: dict[str, str]) -> list[LegendEntry]:
    """Convert `colors`, which maps labels to hex colours, to legend entries."""
    return [LegendEntry(label=label, colour=color) for label, color in colors.items()]


def build_ramp_legend(low: float, high: float, colors: Sequence[str]) -> list[LegendEntry]:
    """Return a legend entry for each of `colors`, labelled with evenly spaced values from `low` to `high`."""
    stops = np.linspace(low, high, len(colors))
    return [LegendEntry(label=f"{stop:.4g}", colour=color) for stop, color in zip(stops, colors, strict=True)]
