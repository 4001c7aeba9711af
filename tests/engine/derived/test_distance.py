"""Geodesic distances from cells to vector features."""

import numpy as np
import pytest
import shapely
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod, Transformer

from headscarp.derived import distance
from headscarp.derived.distance import distance_to
from headscarp.errors import InputError
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import DiskRaster
from tests.support.surfaces import GRID_CASES, compute_lonlat, make_case_grid, make_undistorted_grid

WGS84 = Geod(ellps="WGS84")
# The documented error bound for the narrowest cell in these tests, which is 15 m.
TOLERANCE_METERS = 0.03 * 15


def make_geometry_array(*geometries):
    return np.array(geometries, object)


def compute_cell_centers(grid, crs):
    return Transformer.from_crs(4326, crs, always_xy=True).transform(*compute_lonlat(grid))


def compute_reference_distances(grid, longitudes, latitudes):
    cells = (values[..., None] for values in compute_lonlat(grid))
    return WGS84.inv(*np.broadcast_arrays(*cells, longitudes, latitudes))[2].min(axis=-1)


@pytest.mark.parametrize("location", GRID_CASES)
def test_distances_to_points_inside_and_outside_grid_are_geodesic(location):
    grid = make_case_grid(location, 37, 45)
    rng = np.random.default_rng(2)
    start = (np.full(25, value, float) for value in GRID_CASES[location][1:3])
    longitudes, latitudes, _ = WGS84.fwd(*start, rng.uniform(0, 360, 25), rng.uniform(0, 1500, 25))
    actual = distance_to(shapely.points(longitudes, latitudes), "EPSG:4326", grid).read()
    assert_allclose(actual, compute_reference_distances(grid, longitudes, latitudes), atol=0.01)


@pytest.mark.parametrize("azimuth", [0, 90, 200])
def test_distance_of_500_km_is_geodesic(azimuth):
    grid = make_case_grid("oblong cells", 5, 5)
    (longitude, latitude, _) = WGS84.fwd(-79, -4, azimuth, 500_000)
    actual = distance_to(make_geometry_array(shapely.Point(longitude, latitude)), "EPSG:4326", grid).read()
    assert_allclose(actual, compute_reference_distances(grid, [longitude], [latitude]), atol=2)


@pytest.mark.parametrize("seed", range(3))
def test_mixed_features_match_shapely_across_blocks_and_batches(seed, monkeypatch):
    monkeypatch.setattr(distance, "_BATCH_SIZE", 7)
    rng = np.random.default_rng(seed)
    grid = make_undistorted_grid(*((530, 21) if seed % 2 else (21, 530)))
    points = shapely.points(rng.uniform(grid.bounds[:2], grid.bounds[2:], (30, 2)))
    rings = shapely.difference(shapely.buffer(points[:8], 400), shapely.buffer(points[:8], 150))
    lines = shapely.linestrings(shapely.get_coordinates(points[8:16])[:, None] + rng.normal(0, 900, (8, 4, 2)))
    overlapping = shapely.reverse(shapely.buffer(points[:2], 200))
    nested = shapely.GeometryCollection([shapely.MultiPoint(points[16:]), shapely.MultiLineString(list(lines))])
    mixed = make_geometry_array(*rings, None, *overlapping, shapely.LineString(), nested)

    actual = distance_to(mixed, grid.crs, grid).read()

    cells = shapely.points(*compute_cell_centers(grid, grid.crs))
    expected = np.nanmin(shapely.distance(cells[..., None], mixed), axis=-1)
    assert_allclose(actual, expected, atol=TOLERANCE_METERS)
    assert_array_equal(actual == 0, expected == 0)


def test_long_edge_is_straight_in_source_crs():
    grid = make_case_grid("polar, with north to one side", 30, 30)
    longitudes, latitudes = compute_lonlat(grid)
    actual = distance_to(make_geometry_array(shapely.LineString([(-180, 75), (180, 75)])), "EPSG:4326", grid).read()
    assert_allclose(actual, WGS84.inv(longitudes, latitudes, longitudes, latitudes * 0 + 75)[2], atol=TOLERANCE_METERS)


@pytest.mark.parametrize("location", GRID_CASES)
def test_distance_is_zero_only_inside_reprojected_polygon(location):
    grid = make_case_grid(location, 40, 40)
    longitude, latitude = GRID_CASES[location][1:3]
    crs = f"+proj=laea +lon_0={longitude + 3} +lat_0={latitude - 2} +datum=WGS84"
    x, y = compute_cell_centers(grid, crs)
    polygon = shapely.Point(x[11, 30], y[11, 30]).buffer(407).difference(shapely.Point(x[9, 25], y[9, 25]).buffer(99))
    actual = distance_to(make_geometry_array(polygon), crs, grid).read()
    assert_array_equal(actual == 0, shapely.contains_xy(polygon, x, y))


@pytest.mark.parametrize("location", GRID_CASES)
def test_near_global_polygon_covers_grid(location):
    grid = make_case_grid(location, 10, 10)
    assert not distance_to(make_geometry_array(shapely.box(-180, -80, 180, 85)), "EPSG:4326", grid).read().any()


def test_projected_polygon_is_located_on_global_grid():
    grid = Grid("EPSG:4326", Affine(1, 0, -180, 0, -1, 90), 180, 360)
    actual = distance_to(make_geometry_array(shapely.box(400e3, 5000e3, 600e3, 5200e3)), "EPSG:32633", grid).read()
    assert np.argwhere(actual == 0).tolist() == [[43, 194], [43, 195], [44, 194], [44, 195]]


def test_clipped_self_intersecting_polygon_keeps_both_lobes():
    grid = make_undistorted_grid(21, 21)
    bow_tie = shapely.Polygon([(-900, -400), (900, 400), (900, -400), (-900, 400)])
    actual = distance_to(make_geometry_array(bow_tie), grid.crs, grid).read()
    assert not actual[10].any()
    assert actual[0].all()


def test_result_is_stored_at_path(tmp_path):
    grid = make_undistorted_grid(5, 5)
    distance_to(make_geometry_array(shapely.Point(0, 0)), grid.crs, grid, tmp_path / "distance")
    assert_allclose(DiskRaster(grid, tmp_path / "distance", existing=True).read()[2], [60, 30, 0, 30, 60], atol=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "geometries", [(), (None, shapely.Polygon()), (shapely.Point(500_000, 5_000_000), shapely.box(0, 1e6, 9, 2e6))]
)
def test_layer_without_valid_coordinates_is_rejected(geometries):
    with pytest.raises(InputError, match="CRS is right"):
        distance_to(make_geometry_array(*geometries), "EPSG:4326", make_undistorted_grid(5, 5))


@pytest.mark.parametrize("grid_west, west", [(-180, 170), (-180, -190), (0, -10), (0, 350)])
def test_polygon_across_global_grid_seam_covers_expected_cells(grid_west, west):
    grid = Grid("EPSG:4326", Affine(2, 0, grid_west, 0, -2, 10), 10, 180)
    actual = distance_to(make_geometry_array(shapely.box(west, -4, west + 20, 4)), "EPSG:4326", grid).read()
    assert_array_equal(actual[5] == 0, (grid_west + 1 + 2 * np.arange(180) - west) % 360 < 20)
