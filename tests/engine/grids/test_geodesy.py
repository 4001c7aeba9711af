"""Cell measurements on the ellipsoid."""

import numpy as np
import pytest
from affine import Affine
from pyproj import Geod, Transformer

from headscarp.grids.geodesy import GeodesicMetrics
from headscarp.grids.grid import Window
from tests.support.arrays import make_grid


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.01, 0, 10, 0, -0.005, 70)),
        ("EPSG:4326", Affine(0.01, 0, 178, 0, -0.01, -15)),
        ("EPSG:3857", Affine(100, 0, 1e6, 0, -100, 8.4e6)),
        ("EPSG:2227", Affine(30, 0, 6e6, 0, -30, 2.1e6)),
        ("EPSG:3035", Affine(20, 5, 6.3e6, 5, 20, 3.3e6)),
    ],
)
def test_cell_areas_match_geodesic_polygon_areas(crs, transform):
    metrics = GeodesicMetrics(make_grid((900, 600), transform, crs))
    to_lonlat = Transformer.from_crs(crs, 4326, always_xy=True)
    for row, column in np.random.default_rng(0).integers(0, 600, (10, 2)):
        corners = [transform @ (column + x, row + y) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
        expected = abs(Geod(ellps="WGS84").polygon_area_perimeter(*to_lonlat.transform(*np.transpose(corners)))[0])
        assert metrics.compute_window_areas(Window(row, column, 2, 2))[0, 0] == pytest.approx(expected, rel=1e-4)
        assert metrics.compute_areas_at(np.array([row]), np.array([column]))[0] == pytest.approx(expected, rel=1e-4)
