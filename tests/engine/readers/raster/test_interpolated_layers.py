"""Contours and spot heights become a DEM, and stations become a factor."""

import numpy as np
import pytest
import shapely
from affine import Affine
from numpy.testing import assert_allclose

from headscarp.errors import InputError, LimitError
from headscarp.grids.crs import parse_crs, transform_geometries
from headscarp.grids.grid import Grid
from headscarp.workflow.factor_rasters import build_factor_raster
from tests.engine.readers.reading import read_layer, read_question
from tests.support.files import DEFAULT_TRANSFORM, NORTH, UTM_CRS, WEST, make_cell_center, write_text, write_vector

CENTER = np.array([WEST + 1000, NORTH - 1000])
LEVELS = np.arange(300, 600, 20)


def compute_hill(x, y):
    """Return the heights of a paraboloid, whose contours are circles."""
    return 610 - 3e-4 * ((x - CENTER[0]) ** 2 + (y - CENTER[1]) ** 2)


def write_contours(path, crs=UTM_CRS, meters_per_unit=1):
    circles = shapely.get_exterior_ring(
        shapely.buffer(shapely.Point(CENTER), np.sqrt((610 - LEVELS) / 3e-4), quad_segs=64)
    )
    lines = transform_geometries(np.array([shapely.LineString(circle) for circle in circles]), UTM_CRS, crs)
    return write_vector(path, lines, crs, ID=list(range(len(LEVELS))), COTA=(LEVELS / meters_per_unit).tolist())


def compute_errors(layer, radius):
    grid = layer.data.grid
    x, y = grid.cells_to_map(*(np.indices(grid.window.shape) + 0.5))
    return (layer.data.read() - compute_hill(x, y))[np.hypot(x - CENTER[0], y - CENTER[1]) < radius]


@pytest.mark.parametrize("crs", [UTM_CRS, "EPSG:4326"])
def test_contours_give_the_surface_including_its_summit(tmp_path, crs):
    layer = read_layer(write_contours(tmp_path / "a.shp", crs), "dem")
    errors = np.abs(compute_errors(layer, 1000))
    # The summit is 30 m above the highest contour, where a triangulation would be flat.
    assert (np.median(errors), errors.max()) < (0.5, 15)
    assert layer.value_range[1] > 595
    assert np.isnan(layer.data.read()[0, 0])
    assert "15 contours at intervals of 20 m" in " ".join(layer.audit.assumed)


def test_contour_unit_and_cell_size_are_options(tmp_path):
    path = write_contours(tmp_path / "a.shp", meters_per_unit=0.3048)
    layer = read_layer(path, "dem", field="COTA", elevation_unit="feet", cell_size=40)
    assert layer.data.grid.transform.a == 40
    assert np.median(np.abs(compute_errors(layer, 1000))) < 1
    with pytest.raises(LimitError, match="larger cell_size"):
        read_layer(path, "dem", field="COTA", cell_size=0.01)


def test_spot_heights_give_the_surface(tmp_path):
    x, y = (CENTER + np.random.default_rng(0).uniform(-800, 800, (600, 2))).T
    path = write_vector(tmp_path / "a.gpkg", shapely.points(x, y), z=compute_hill(x, y).tolist())
    layer = read_layer(path, "dem", **read_question(path, "dem").choices[0].answer)
    assert np.abs(compute_errors(layer, 700)).max() < 3


@pytest.mark.parametrize("station_count", [3, 8, 40])
def test_stations_are_interpolated_to_every_cell(tmp_path, station_count):
    rng = np.random.default_rng(station_count)
    rows, columns = np.divmod(rng.permutation(400)[:station_count], 20)
    rows, columns, rain = 5 * rows + 2, 5 * columns + 2, rng.integers(1400, 1700, station_count)
    points = transform_geometries(np.array(list(map(make_cell_center, rows, columns))), UTM_CRS, "EPSG:4326")
    lines = [
        f"G{index},{point.x},{point.y},{value}" for index, (point, value) in enumerate(zip(points, rain, strict=True))
    ]
    path = write_text(
        tmp_path / "a.csv", "\n".join(["station,lon,lat,lluvia", *lines, "dry,15,45,", "gap,15,45.1,-9999"])
    )
    question = read_question(path)
    assert [choice.answer for choice in question.choices] == [
        {"field": "lluvia"},
        {"role": "features"},
        {"role": "inventory"},
    ]
    layer = read_layer(path, field="lluvia")
    assert "inverse distance" in layer.audit.assumed[-1]
    grid = Grid(parse_crs(UTM_CRS), DEFAULT_TRANSFORM, 100, 100)
    values = build_factor_raster(layer.data, "factor", layer.kind, grid).read()
    assert_allclose(values[rows, columns], rain, atol=0.01)
    assert (values.min(), values.max()) == pytest.approx((rain.min(), rain.max()))


def test_large_grid_gets_the_same_surface(tmp_path):
    points = [make_cell_center(*cell) for cell in ((10, 10), (20, 90), (80, 40))]
    stations = read_layer(write_vector(tmp_path / "a.gpkg", points, rain=[1000, 1500, 2000]), field="rain").data
    coarse, fine = (
        build_factor_raster(
            stations,
            "factor",
            "continuous",
            Grid(parse_crs(UTM_CRS), DEFAULT_TRANSFORM @ Affine.scale(1 / zoom), 100 * zoom, 100 * zoom),
        ).read()
        for zoom in (1, 11)
    )
    assert not np.isnan(fine).any()
    assert_allclose(fine[5::11, 5::11], coarse, atol=0.1)


def test_text_cannot_be_interpolated(tmp_path):
    path = write_vector(tmp_path / "a.gpkg", [make_cell_center(row, 0) for row in range(3)], rock=["a", "b", "c"])
    with pytest.raises(InputError, match="holds text"):
        read_layer(path, field="rock")


@pytest.mark.parametrize("suffix", ["dxf", "shp", "geojson"])
def test_contour_heights_are_read_from_z(tmp_path, suffix):
    circles = shapely.get_exterior_ring(
        shapely.buffer(shapely.Point(CENTER), np.sqrt((610 - LEVELS) / 3e-4), quad_segs=64)
    )
    frame = shapely.box(*(CENTER - 1100), *(CENTER + 1100)).exterior
    lines = shapely.force_3d([shapely.LineString(ring) for ring in (*circles, frame)], [*LEVELS, 0])
    layer = read_layer(write_vector(tmp_path / f"a.{suffix}", lines), "dem", crs=UTM_CRS)
    assert np.abs(compute_errors(layer, 1000)).max() < 15
    assert "15 contours at intervals of 20 m" in " ".join(layer.audit.assumed)
