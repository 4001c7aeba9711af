"""The stateless routes that the page calls, and the file grouping and coordinate parsing behind them."""

import numpy as np
import pytest

from headscarp.errors import LimitError
from headscarp.readers.tabular.number_parsing import parse_location, parse_number
from headscarp_backend.features.tools.file_grouping import group_paths, infer_role
from tests.support.accounts import create_cookie_client, create_key_client
from tests.support.projects import assert_problem, create_populated_project
from tests.support.publications import publish_run


@pytest.mark.parametrize(
    ("expected_role", "names"),
    [
        ("dem", "dem.tif AW3D30.TIF srtm.v3.hgt"),
        ("factor", "DEM_slope.tif elevation_class.asc rain.tif 滑坡.tif geology.shp land_use.gpkg soil.zip"),
        ("inventory", "Landslides.shp lsl.csv scarps.kml"),
        ("non_landslides", "non-landslides.shp NLS.csv stable.gpkg slide_free.geojson"),
        ("surveyed_area", "surveyed.shp"),
        ("study_area", "mask.gpkg AOI.kml"),
        ("features", "roads.shp Faults.gpkg"),
        ("zones", "districts.shp"),
        (None, "surveyed_slides.shp rain.shp démo.csv"),
    ],
)
def test_role_is_inferred_from_the_file_name(expected_role, names):
    assert {infer_role(name) for name in names.split()} == {expected_role}


def test_sidecars_join_the_primary_file_of_their_format_and_directory():
    raster_files = ["a/Rain.tif", "a/rain.tif.aux.xml", "a/rain.tif.msk", "a/rain.PRJ"]
    result = group_paths([*raster_files, "a/rain.shp", "a/rain.dbf", "b/rain.shp", "b/rain.shx", "c/rain.dbf"])
    assert {group.path: group.sidecars for group in result.groups} == {
        "a/Rain.tif": raster_files[1:],
        "a/rain.shp": ["a/rain.PRJ", "a/rain.dbf"],
        "b/rain.shp": ["b/rain.shx"],
    }
    assert result.unused == ["c/rain.dbf"]


def test_only_unsupported_data_files_are_reported_as_unused():
    result = group_paths(["LICENSE", "map.qgz", "a.tif.vat.dbf", "a.shp.xml", "weather.hdf", "track.gdb"])
    assert (result.groups, result.unused) == ([], ["weather.hdf", "track.gdb"])


def test_too_many_files_with_one_stem_are_rejected():
    with pytest.raises(LimitError, match="101 files"):
        group_paths(f"dem.{index}" for index in range(101))


@pytest.mark.parametrize(
    ("latitude", "longitude", "expected"),
    [
        ("34.5", "-73.25", (34.5, -73.25)),
        (" -0,5 ", "+73,250", (-0.5, 73.25)),
        ("34°30'36\"N", "E 73 15", (34.51, 73.25)),
        ("34 30 36 s", "73°15 w", (-34.51, -73.25)),
        ("34º 30′ 36″", "−73°7,5’", (34.51, -73.125)),
        ("34°30'36''", "72°60'", (34.51, 73)),
        ("-34.5 S", "+73 E", (-34.5, 73)),
        ("－３４．５", "'7.325e1", (-34.5, 73.25)),
        (".5", "73.", (0.5, 73)),
        ("120", "34", (120, 34)),
        ("34.5, 73.25", "", (34.5, 73.25)),
        ("34.5,73.25", "", (34.5, 73.25)),
        ("34,5;73,25", " ", (34.5, 73.25)),
        ("34°30'N 73°15'E", "", (34.5, 73.25)),
        ("N 34.5, E 73.25", "", (34.5, 73.25)),
        ("３４．５，７３．２５", "", (34.5, 73.25)),
        ("34.62 73.40", "", (34.62, 73.4)),
        ("-34,62 -73,40", "", (-34.62, -73.4)),
        ("34.62\t73.40\n", "", (34.62, 73.4)),
        ("34 30\t20 15", "", (34.5, 20.25)),
        ("N34.62 E73.40", "", (34.62, 73.4)),
        ("S 34.62 W 73.40", "", (-34.62, -73.4)),
        ("34.62° N 73.40° E", "", (34.62, 73.4)),
        ("34.62N73.40E", "", (34.62, 73.4)),
        ("73.40 W, 34.62 S", "", (-34.62, -73.4)),
        ("(34.62, 73.40)", "", (34.62, 73.4)),
    ],
)
def test_typed_location_is_parsed_to_decimal_degrees(latitude, longitude, expected):
    assert parse_location(latitude, longitude) == pytest.approx(expected)


@pytest.mark.parametrize(
    "latitude", ["", "34.5 E", "-34 N", "+34 S", "N 34 S", "34 75", "34.5 45.2", "150 025", "181", "1e999", "nan"]
)
def test_invalid_or_ambiguous_latitude_is_none(latitude):
    assert parse_location(latitude, "73") == (None, 73)


@pytest.mark.parametrize("text", ["34,5", "34 30 20 15", "1, 2, 3", "34.5 N", "34.5 N 73.2 S", "34.5 73.25 900"])
def test_single_field_without_two_coordinates_is_none(text):
    assert parse_location(text) == (None, None)


@pytest.mark.parametrize("cell", ["34 30", "34 30 N", "500 050 E", "34°30", "34°36.5''"])
def test_table_cell_needs_a_minute_mark_to_be_read_as_degrees_and_minutes(cell):
    assert parse_number(cell, ".") is None


def test_file_groups_route_excludes_documentation_and_a_vector_copy_of_a_raster(client):
    paths = ["Geology.shp", "Geology.dbf", "geology.tif", "README.txt", "points.csv", "weather.hdf"]
    response = client.request_json("POST", "/tools/file-groups", {"paths": paths})
    fields = "path", "sidecars", "role", "is_excluded", "duplicate_of"
    assert [tuple(group[field] for field in fields) for group in response["groups"]] == [
        ("Geology.shp", ["Geology.dbf"], "factor", True, "geology.tif"),
        ("geology.tif", [], "factor", False, None),
        ("README.txt", [], None, True, None),
        ("points.csv", [], None, False, None),
    ]
    assert response["unused"] == ["weather.hdf"]


def test_ahp_route_recovers_the_weights_and_names_the_least_consistent_pair(client):
    expected_weights = np.array([0.4, 0.3, 0.2, 0.1])
    matrix = expected_weights[:, None] / expected_weights

    def post_matrix():
        return client.request_json("POST", "/tools/ahp-weights", {"factors": list("abcd"), "matrix": matrix.tolist()})

    response = post_matrix()
    assert response["weights"] == pytest.approx(expected_weights)
    assert response["consistency_ratio"] == pytest.approx(0, abs=1e-12)
    assert response["least_consistent_pair"] is None

    matrix[1, 3], matrix[3, 1] = 1 / 5, 5
    response = post_matrix()
    assert response["consistency_ratio"] > response["max_consistency_ratio"] == 0.1
    assert response["least_consistent_pair"] == ["b", "d"]


@pytest.mark.parametrize(("matrix", "detail"), [([[1, 3]], "2 rows"), ([[1, 3], [3, 1]], "1 divided by")])
def test_ahp_route_rejects_a_matrix_that_is_not_square_and_reciprocal(client, matrix, detail):
    response = client.post("/tools/ahp-weights", json={"factors": ["a", "b"], "matrix": matrix})
    assert_problem(response, 422, "invalid_request", detail)


def test_csv_route_escapes_formulas_for_a_read_only_key(server, client):
    body = {"columns": ["@name", "value"], "rows": [['=SUM(1,"2") 滑坡', -0.5], ["slope", 3]]}
    response = create_key_client(server, client, "read").post("/tools/csv", json=body)
    assert response.headers["content-type"].startswith("text/csv")
    assert response.content.decode() == '\ufeff"\'@name","value"\r\n"\'=SUM(1,""2"") 滑坡",-0.5\r\n"slope",3\r\n'


def test_coordinates_route_needs_no_sign_in_once_the_publication_is_public(server, client, area):
    study = client.run_study(create_populated_project(client, area, ["slope"]), models=["fr"])
    path = f"/publications/{publish_run(client, client.wait_for_analysis(study)['runs'][0])['id']}"
    anonymous_client = create_cookie_client(server)
    params = {"lat": "34°30'S", "lon": "73 75"}
    assert anonymous_client.get(f"{path}/coordinates", params=params).status_code == 401
    client.request_json("PATCH", path, {"is_public": True})
    assert anonymous_client.get(f"{path}/coordinates", params=params).json() == {"lat": -34.5, "lon": None}
