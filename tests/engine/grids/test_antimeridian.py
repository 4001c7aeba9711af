"""Longitudes that differ by 360° are mapped to the same cells."""

import numpy as np
import pytest
import shapely
from affine import Affine
from numpy.testing import assert_allclose

from headscarp.grids.crs import LONLAT_CRS
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units


def make_lonlat_grid(west):
    return Grid(LONLAT_CRS, Affine(0.01, 0, west, 0, -0.01, -16), 200, 200)


@pytest.mark.parametrize("west", [179, -181])
def test_points_on_both_sides_of_antimeridian_are_located(west):
    longitudes = np.array([179.505, -179.495, 180.505, -178.5, 0])
    inside, rows, columns = make_lonlat_grid(west).locate_points(longitudes, np.full(5, -16.255), LONLAT_CRS)
    assert (inside.tolist(), rows.tolist(), columns.tolist()) == ([1, 1, 1, 0, 0], [25] * 3, [50, 150, 150])


@pytest.mark.parametrize(
    ("west", "longitudes", "expected"),
    [
        (179, (-179.8, -179.6), (180.2, 180.4)),
        (179, (179.9, -179.9), (179.9, 180.1)),
        (-80, (280.2, 280.4), (-79.8, -79.6)),
        (179, (-5, 5), (-5, 5)),
        (15, (170, 200), (170, 200)),
        (15, (-170, 170), (-170, 170)),
        (15, (-180, 180), (-180, 180)),
    ],
    ids=[
        "past the antimeridian",
        "across the antimeridian",
        "to 360",
        "far side",
        "far side to 360",
        "most of the world",
        "the world",
    ],
)
def test_polygon_is_unwrapped_without_inversion(west, longitudes, expected):
    box = shapely.box(longitudes[0], -17, longitudes[1], -16.5)
    geometries = transform_to_cell_units(
        np.array([None, shapely.Point(-170, 0), box]), LONLAT_CRS, make_lonlat_grid(west)
    )
    assert_allclose(shapely.bounds(geometries[2])[::2], (np.array(expected) - west) * 100)
