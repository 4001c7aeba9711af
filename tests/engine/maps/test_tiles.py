import numpy as np
import pytest
from affine import Affine
from pyproj import Transformer

from headscarp.maps.cog import write_cog
from headscarp.maps.tiles import Tile, read_tile
from tests.support.arrays import make_raster


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:23700", Affine(31, 0, 593_000, 0, -31, 270_000)),
        ("EPSG:4326", Affine(0.0003, 0, -79.2, 0, -0.0002, -3.9)),
        ("EPSG:32760", Affine(30, 0, 800_000, 0, -30, 8_150_000)),
    ],
    ids=["a datum shift", "degrees", "across the antimeridian"],
)
def test_tile_pixels_match_source_cells_at_every_zoom(tmp_path, crs, transform):
    source = make_raster(np.tile(np.arange(1300), (700, 1)), transform, crs)
    write_cog(source, tmp_path / "a.tif")
    to_mercator = Transformer.from_crs(crs, 3857, always_xy=True)
    half_world = 20_037_508.342789244
    for column in (100, 1200):
        x, y = np.array(to_mercator.transform(*(transform @ (column, 350)))) / half_world
        for zoom in (0, 5, 9, 12, 15, 22):
            tile = Tile(zoom, int((1 + x) / 2 * 2**zoom), int((1 - y) / 2 * 2**zoom))
            values = read_tile(tmp_path / "a.tif", source.grid, tile)
            pixel = 2 * half_world / 2**zoom / 256
            row_offsets, column_offsets = (np.indices((256, 256)) + 0.5) * pixel
            centers = (
                tile.x * 256 * pixel - half_world + column_offsets,
                half_world - tile.y * 256 * pixel - row_offsets,
            )
            with np.errstate(invalid="ignore"):
                columns, rows = ~transform @ to_mercator.transform(*centers, direction="INVERSE")
            is_inside = (columns > 0) & (columns < 1300) & (rows > 0) & (rows < 700)
            assert np.mean(is_inside != ~np.isnan(values)) < 0.002
            # An overview's cell stands for its neighbours within a pixel.
            assert np.nanmax(np.abs(values + 0.5 - columns)[is_inside], initial=0) <= 0.51 + pixel / 20
