import numpy as np
import pytest
import shapely
from affine import Affine
from rasterio.features import shapes

from headscarp.maps.polygons import trace_multipolygon


@pytest.mark.parametrize("density", [0.05, 0.4, 0.6, 0.75, 0.9, 1])
def test_traced_polygons_are_valid_and_match_gdal(density):
    rng, transform = np.random.default_rng(0), Affine(25, 2, 500_000, 1, -30, 3_000_000)
    for size in ((1, 1), (1, 40), (40, 1), (37, 45)):
        mask = rng.random(size) < density
        mask[0, 0] = True
        actual = shapely.from_wkb(trace_multipolygon(mask, transform))
        expected = [
            shapely.geometry.shape(geometry) for geometry, _ in shapes(mask.view(np.uint8), mask, transform=transform)
        ]
        assert actual.is_valid
        assert actual.area == mask.sum() * abs(transform.determinant)
        assert len(actual.geoms) == len(expected)
        assert actual.equals(shapely.MultiPolygon(expected))
