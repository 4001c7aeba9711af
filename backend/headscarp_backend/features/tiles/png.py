"""Encode raster values as a PNG without row filters.

Pillow tries several filters on each row before it compresses. That takes ten times as long as this encoder, and would
be most of a tile's cost.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from isal import isal_zlib

from headscarp.arrays import Bytes, Floats, Integers

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# PNG colour types by channel count: greyscale with alpha, and RGBA.
_COLOR_TYPES = {2: 4, 4: 6}


@dataclass(frozen=True)
class ColorMap:
    """A palette, and the function that selects each value's colour from it."""

    palette: Bytes
    """An array of shape (3, color_count) for RGB, or (1, color_count) for greyscale."""
    compute_indices: Callable[[Floats], Integers] = lambda values: values.astype(np.intp)
    """The function from values to palette indices. Indices outside the palette are clamped."""

    def map_values(self, values: Floats) -> Bytes:
        """Return the colours of `values`, with the channels along a new first axis. NaN is treated as 0."""
        return self.palette.take(self.compute_indices(np.nan_to_num(values)), axis=1, mode="clip")


def render_png(values: Floats, color_map: ColorMap) -> bytes:
    """Return a PNG of the 2-D array `values` in the colours of `color_map`. NaN is transparent."""
    channel_count, color_count = color_map.palette.shape
    opaque_palette = np.full((color_count, channel_count + 1), 255, np.uint8)
    opaque_palette[:, :channel_count] = color_map.palette.T
    is_valid = ~np.isnan(values)
    indices = color_map.compute_indices(values if is_valid.all() else np.where(is_valid, values, 0))
    # Viewing each colour as one integer makes the lookup a single gather.
    pixels = opaque_palette.view(f"u{channel_count + 1}").take(indices, mode="clip") * is_valid
    return encode_png(pixels[..., None].view(np.uint8))


def encode_png(pixels: Bytes) -> bytes:
    """Return a PNG of `pixels`, which has the shape (height, width, channel_count) with alpha last."""
    height, width, channel_count = pixels.shape
    # Each row starts with its filter type, and 0 means no filter.
    rows = np.zeros((height, 1 + width * channel_count), np.uint8)
    rows[:, 1:] = pixels.reshape(height, -1)
    header = struct.pack(">IIBBxxx", width, height, 8, _COLOR_TYPES[channel_count])
    data = isal_zlib.compress(rows.data, 1)
    return _SIGNATURE + _encode_chunk(b"IHDR" + header) + _encode_chunk(b"IDAT" + data) + _encode_chunk(b"IEND")


def _encode_chunk(type_and_data: bytes) -> bytes:
    return struct.pack(">I", len(type_and_data) - 4) + type_and_data + struct.pack(">I", isal_zlib.crc32(type_and_data))
