"""Render the coloured background of a printed map: classes or levels, darkened by shaded relief."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageChops, ImageColor

from headscarp.arrays import Bytes
from headscarp.cartography.frames import MapFrame
from headscarp.grids.grid import BLOCK_SIZE, Grid, Window
from headscarp.grids.rasters import Raster
from headscarp.grids.tile_sampling import sample_tile
from headscarp.progress import SILENT, Progress

# 300 dots per inch.
_MIN_PIXEL_MM = 25.4 / 300
_MAX_PIXEL_COUNT = 14_000_000
_JPEG_QUALITY = 88


def get_image_grid(frame: MapFrame) -> Grid:
    """Return the pixels of the background of `frame`: 300 to the inch, or fewer on a large sheet."""
    return frame.get_grid(max(_MIN_PIXEL_MM, math.sqrt(frame.width_mm * frame.height_mm / _MAX_PIXEL_COUNT)))


def sample_codes(raster: Raster, target: Grid, progress: Progress = SILENT) -> Bytes:
    """Return the code in `raster` at each pixel of `target`, with 0 for no data. No codes are blended."""
    codes = np.empty(target.window.shape, np.uint8)
    rows = range(0, target.height, BLOCK_SIZE)
    for row in progress.track_items(rows, len(rows)):
        strip = target.get_subgrid(Window(row, 0, min(BLOCK_SIZE, target.height - row), target.width))
        codes[row : row + BLOCK_SIZE] = np.fmax(sample_tile(lambda _: raster, raster.grid, strip), 0)
    return codes


def colorize_codes(codes: Bytes, colors: Sequence[str]) -> Image.Image:
    """Return an RGB image in which code 0 is white, and the codes from 1 have `colors`."""
    image = Image.fromarray(codes)
    image.putpalette([channel for color in ("white", *colors) for channel in ImageColor.getrgb(color)])
    return image.convert("RGB")


def encode_background(image: Image.Image, shade: Image.Image | None = None) -> bytes:
    """Multiply the RGB `image` by the grey `shade`, and encode it as a JPEG, which a PDF embeds as it is."""
    output = io.BytesIO()
    shaded = ImageChops.multiply(image, shade.convert("RGB")) if shade else image
    shaded.save(output, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return output.getvalue()


def lighten_color(color: str, white_fraction: float) -> str:
    """Mix `color` with `white_fraction` of white. A negative fraction darkens it."""
    channels = np.array(ImageColor.getrgb(color))
    target = 255 if white_fraction > 0 else 0
    return "#" + bytes((channels + abs(white_fraction) * (target - channels)).round().astype(np.uint8)).hex()
