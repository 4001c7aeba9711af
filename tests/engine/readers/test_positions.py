"""Readings of coordinates, datum shifts and the accuracy of locations."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from numpy.testing import assert_allclose
from pyproj import Transformer

from headscarp.grids.crs import transform_points
from headscarp.readers.georeferencing_checks import check_georeferencing
from tests.engine.readers.reading import get_coordinates, read_layer, read_question
from tests.engine.readers.samples import get_extent, make_lonlat_points, project_points, read_beside_dem, write_table
from tests.support.files import write_raster

POINTS = make_lonlat_points(40)
UTM_CRS = "EPSG:32650"


def split_angle(degrees):
    minutes, centiseconds = divmod(round(abs(degrees) * 360_000), 6000)
    return *divmod(minutes, 60), centiseconds / 100


def format_angles(points, template):
    return [[template.format(*split_angle(degrees)) for degrees in point] for point in points]


def pack_angles(points):
    return np.sign(points) * [[d + m / 100 + s / 1e4 for d, m, s in map(split_angle, point)] for point in points]


@pytest.mark.parametrize(
    "template",
    [
        "{}°{}´{}´´",
        "{}度{}分{}秒",
        "{}:{:02}:{:05.2f}",
        "{}°{}‘{}“",
        "{}˚{}'{}\"",
        "{} {:02} {:05.2f}",
        "{}d{}m{}s",
        "{}-{}-{}",
        "{}도 {}분 {}초",
    ],
)
def test_degrees_minutes_and_seconds_are_read_with_any_marks(tmp_path, template):
    path = write_table(tmp_path / "a.csv", format_angles(POINTS, template), ("Longitude (d m s)", "Latitude (d m s)"))
    assert_allclose(get_coordinates(read_layer(path, "inventory")), POINTS, rtol=0, atol=2e-6)


@pytest.mark.parametrize("units", [("_deg", "_min", "_sec"), ("_d", "_m", "_s"), (" (°)", " (′)", " (″)")])
def test_angles_in_three_columns_are_joined(tmp_path, units):
    rows = [[*split_angle(x), *split_angle(y), "S"] for x, y in POINTS]
    path = write_table(tmp_path / "a.csv", rows, [*(axis + unit for axis in ("lon", "lat") for unit in units), "h"])
    assert_allclose(get_coordinates(read_layer(path, "inventory")), POINTS * (1, -1), rtol=0, atol=2e-6)


@pytest.mark.parametrize("seed", range(12))
def test_miswritten_coordinates_are_offered_the_reading_that_fits_the_dem(tmp_path, seed):
    rng = np.random.default_rng(seed)
    center = rng.uniform((50, 5), (170, 45)) * rng.choice([-1, 1], 2)
    points = make_lonlat_points(40, seed, center)
    written = [points[:, ::-1], points * (-1, 1), points * (1, -1), pack_angles(points) * 1e4][seed % 4]
    path = write_table(tmp_path / "a.csv", written)
    _, question = read_beside_dem(path, points, "EPSG:4326")
    layer, next_question = read_beside_dem(path, points, "EPSG:4326", **question.likely or question.choices[0].answer)
    assert next_question is None
    assert_allclose(get_coordinates(layer), points, rtol=0, atol=1e-5)
    assert read_beside_dem(write_table(tmp_path / "b.csv", points), points, "EPSG:4326")[1] is None


def test_packed_angles_are_offered_with_or_without_dem(tmp_path):
    path = write_table(tmp_path / "a.csv", pack_angles(POINTS))
    for question in (read_question(path, "inventory"), read_beside_dem(path, POINTS, UTM_CRS)[1]):
        assert question.choices[0].answer == {"angle_format": "ddd.mmss"}
        assert question.choices[0].preview.startswith("It lies around 26.19° N, 115.6")
    layer = read_layer(path, "inventory", angle_format="ddd.mmss")
    assert_allclose(get_coordinates(layer), POINTS, rtol=0, atol=1e-5)
    assert any(line.startswith("It lies around 26.19° N, 115.6") for line in layer.audit.read)


@pytest.mark.parametrize("prefix", [0, 39e6])
def test_gauss_kruger_northing_in_x_and_missing_prefix_are_corrected(tmp_path, prefix):
    expected = project_points(POINTS, "EPSG:4527")
    path = write_table(tmp_path / "a.csv", (expected - (prefix, 0))[:, ::-1].round(2), ("X", "Y"))
    _, question = read_beside_dem(path, POINTS, "EPSG:4527", crs="EPSG:4527")
    layer, _ = read_beside_dem(path, POINTS, "EPSG:4527", crs="EPSG:4527", **question.likely)
    assert_allclose(get_coordinates(layer), expected, rtol=0, atol=0.01)


def test_gauss_kruger_coordinates_are_not_taken_for_utm(tmp_path):
    path = write_table(tmp_path / "a.csv", project_points(POINTS, "EPSG:4527").round(2), ("X", "Y"))
    assert read_beside_dem(path, POINTS, UTM_CRS)[1].likely is None


@pytest.mark.parametrize(
    ("crs", "corner", "shift", "pipeline"),
    [
        ("EPSG:3148", (396_000, 2_379_000), "198,881,317", "+proj=utm +zone=48 +a=6377276.345 +rf=300.8017"),
        (
            "EPSG:3828",
            (240_000, 2_650_000),
            "-752,-358,-179",
            "+proj=tmerc +lon_0=121 +k=0.9999 +x_0=250000 +ellps=aust_SA",
        ),
    ],
)
def test_unknown_datum_shift_is_asked_for_and_survives_in_geotiffs(tmp_path, crs, corner, shift, pipeline):
    transform = Affine(30, 0, corner[0], 0, -30, corner[1])
    path = write_raster(tmp_path / "a.tif", np.random.default_rng(0).random((20, 20)), transform, crs)
    unshifted, shifted = read_layer(path), read_layer(path, datum_shift=shift)
    assert check_georeferencing([get_extent(unshifted)])[0].code == "unknown_datum_shift"
    no_question, question = check_georeferencing([get_extent(shifted), get_extent(unshifted)])
    assert (no_question, question.likely) == (None, {"datum_shift": shift})
    lonlat = Transformer.from_crs(f"{pipeline} +towgs84={shift}", "EPSG:4326", always_xy=True).transform(*corner)
    with rasterio.open(write_raster(tmp_path / "map.tif", np.ones((2, 2)), transform, shifted.crs)) as file:
        for target_crs in (shifted.data.grid.crs, file.crs.to_wkt()):
            assert_allclose(transform_points(*lonlat, "EPSG:4326", target_crs), corner, rtol=0, atol=0.1)


@pytest.mark.parametrize("name", ["location_accuracy", "doğruluk"])
def test_stated_accuracy_raises_question(tmp_path, name):
    path = write_table(tmp_path / "a.csv", POINTS, **{name: ["exact"] * 10 + ["5km", "25 km", "50km"] * 10})
    question = read_question(path, "inventory")
    assert (question.code, "30 of the 40" in question.text) == ("coarse_locations", True)
    assert get_coordinates(read_layer(path, "inventory", **question.choices[0].answer)) == POINTS[:10].tolist()
    assert len(read_layer(path, "inventory", max_location_error="none").data) == 40


def test_rounded_coordinates_raise_question_and_exact_columns_are_offered(tmp_path):
    assert read_question(write_table(tmp_path / "a.csv", POINTS.round(2)), "inventory").code == "coarse_locations"
    exact = project_points(POINTS, UTM_CRS).round(1)
    path = write_table(tmp_path / "b.csv", POINTS.round(2), X=exact[:, 0], Y=exact[:, 1])
    answer = read_question(path, "inventory").choices[0].answer
    _, question = read_beside_dem(path, POINTS, UTM_CRS, **answer)
    assert get_coordinates(read_layer(path, "inventory", **answer, **question.likely)) == exact.tolist()


def test_table_without_header_keeps_its_first_row(tmp_path):
    path = write_table(tmp_path / "a.csv", POINTS, header=())
    (choice,) = read_question(path, "inventory").choices
    for answer in (choice.answer, {"x_field": "1", "y_field": "2"}):
        assert get_coordinates(read_layer(path, "inventory", crs="EPSG:4326", **answer)) == POINTS.tolist()
