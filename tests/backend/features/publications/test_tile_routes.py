"""The map tiles of a publication."""

import io

import numpy as np
import pytest
import rasterio

from harness.tiles import get_tile_path
from tests.support.projects import decode_raster, get_study_center


@pytest.fixture
def tile_path(published_study, publication):
    return f"/publications/{publication['id']}/{get_tile_path(**get_study_center(published_study), z=13)}"


def test_class_tile_has_the_legend_colors(client, publication, tile_path):
    with rasterio.open(io.BytesIO(client.get(f"{tile_path}?style=classes").content)) as image:
        pixels = image.read().reshape(4, -1).T.tolist()
    tile_colors = {"#" + bytes(rgb).hex() for *rgb, alpha in pixels if alpha}
    class_colors = {published_class["colour"] for published_class in publication["classes"]}
    assert class_colors <= tile_colors <= class_colors | {publication["not_assessed_colour"]}


def test_reach_tile_has_opaque_pixels(client, tile_path):
    assert decode_raster(client.get(f"{tile_path}?style=reach").content)[3].any()


def test_hillshade_tile_has_contrast(client, tile_path):
    assert np.ptp(decode_raster(client.get(tile_path.replace("tiles", "hillshade")).content)[0]) > 50
