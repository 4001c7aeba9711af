"""PNG encoding and colour maps."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from headscarp_backend.features.layers.colors import compute_value_colors
from headscarp_backend.features.tiles.colors import build_color_ramp
from headscarp_backend.features.tiles.png import ColorMap, render_png
from headscarp_backend.storage.schemas.layers import LayerContents


@pytest.mark.parametrize(("channel_count", "mode"), [(3, "RGBA"), (1, "LA")])
def test_pillow_decodes_palette_colors_and_transparent_nodata(channel_count, mode):
    rng = np.random.default_rng(0)
    palette = rng.integers(0, 256, (channel_count, 300), np.uint8)
    indices = rng.integers(0, 300, (37, 256))
    is_valid = rng.random(indices.shape) < 0.8
    png = render_png(np.where(is_valid, indices, np.nan), ColorMap(palette))
    Image.open(io.BytesIO(png)).verify()
    image = Image.open(io.BytesIO(png))
    assert image.mode == mode
    assert_array_equal(np.asarray(image)[..., -1], 255 * is_valid)
    assert_array_equal(np.asarray(image)[is_valid, :-1], palette.T[indices[is_valid]])


def test_ramp_interpolates_linearly_and_clamps_at_its_ends():
    values = np.array([-np.inf, -5, 10, 12.5, 15, 17.5, 20, 3e38], np.float32)
    red, _, blue = build_color_ramp(10, 20, ["#000000", "#c80000", "#c800c8"]).map_values(values)
    assert_allclose([red, blue], [[0, 0, 0, 100, 200, 200, 200, 200], [0, 0, 0, 0, 0, 100, 200, 200]])


def test_flat_aspect_has_a_color_distinct_from_every_direction():
    flat, north, north_at_360, south = compute_value_colors(
        LayerContents(kind="aspect"), np.array([-1.0, 0, 360, 180])
    ).T
    assert [bytes(color).hex() for color in (flat, north, north_at_360, south)] == [
        "999999",
        "232a66",
        "232a66",
        "f6f4d6",
    ]
