"""The attributes, names, list and exposure of checks of many sites, and the exposure in a publication's report."""

import csv
import io
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from tests.backend.features.publications.helpers import (
    LENIENT_RULES,
    create_run,
    download_file,
    read_table,
    transform_cells_to_lonlat,
)
from tests.support.files import write_text, write_vector
from tests.support.projects import assert_problem, decode_raster, execute_sql
from tests.support.publications import extract_pdf_pages, publish_run, run_site_check

HOUSE_COUNT = 200
LEVEL_NAMES = ["low", "not assessed", "moderate", "high"]


@pytest.fixture(scope="module")
def town(client, area, area_dem, tmp_path_factory):
    """Publish a map whose project has synthetic houses at random cells, a road along row 100, and two districts."""
    directory = tmp_path_factory.mktemp("town")
    run = create_run(client, area)
    project_id = client.get_json(f"/studies/{run['study_id']}")["project_id"]
    rng = np.random.default_rng(0)
    rows, columns, residents = (rng.integers(0, limit, HOUSE_COUNT) for limit in (200, 260, 9))

    def add_layer(stem, role, cell_shapes, **attributes):
        shapes = transform_cells_to_lonlat(area_dem, shapely.segmentize(np.array(cell_shapes), 5))
        path = write_vector(directory / f"{stem}.gpkg", shapes, "EPSG:4326", **attributes)
        return client.upload_layers(project_id, role, path)[0]["id"]

    house_attributes = {
        "APN": [f"{index:05d}" for index in range(HOUSE_COUNT)],
        "OWNER_NAME": [f" Owner {index % 7} 张" for index in range(HOUSE_COUNT)],
        "level": ["02"] * HOUSE_COUNT,
        "residents": residents,
    }
    houses = add_layer("houses", "zones", shapely.points(columns + 0.5, rows + 0.5), **house_attributes)
    road = add_layer("roads", "features", [shapely.LineString([(0, 100.5), (260, 100.5)])], name=["Valley Road"])
    boxes = [shapely.box(0, 0, 100, 200), shapely.box(100, 0, 260, 200)]
    districts = add_layer("districts", "zones", boxes, name=["West", "East"])
    terms = {"rules": LENIENT_RULES, "exposure_layers": [houses, road], "district_layer": districts}
    publication = publish_run(client, run, **terms)
    levels = decode_raster(download_file(client, publication, "zoning.tif"))
    levels[levels == 0] = LEVEL_NAMES.index("not assessed") + 1
    return SimpleNamespace(
        run=run,
        publication=publication,
        terms=terms,
        houses_path=directory / "houses.gpkg",
        house_attributes=house_attributes,
        house_levels=levels[rows, columns],
        is_west=columns < 100,
        road_levels=levels[100],
    )


def test_attributes_are_kept_as_text_and_any_of_them_can_name_the_sites(client, town):
    job = run_site_check(client, town.publication, town.houses_path)
    layer_job = run_site_check(client, town.publication, layer=town.terms["exposure_layers"][0], field="OWNER_NAME")
    repeated_job = run_site_check(client, town.publication, check=job["id"], field="residents")
    for check, name_field in ((job, "APN"), (layer_job, "OWNER_NAME"), (repeated_job, "residents")):
        rows = read_table(client, f"/jobs/{check['id']}/tables/sites.json")
        assert [feature["properties"] for feature in client.get_json(f"/jobs/{check['id']}/file")["features"]] == rows
        for title, values in town.house_attributes.items():
            assert [row["input_level" if title == "level" else title] for row in rows] == list(map(str, values))
        assert [row["name"] for row in rows] == [row[name_field] for row in rows]
        assert [row["level"] for row in rows] == [LEVEL_NAMES[code - 1] for code in town.house_levels]
    text = client.get(f"/jobs/{job['id']}/tables/sites.csv").content.decode("utf-8-sig")
    assert next(csv.DictReader(io.StringIO(text)))["APN"] == "00000"

    checks = client.get_json(f"/publications/{town.publication['id']}/checks")[:3]
    assert [(check["job_id"], check["file_names"], check["layer_name"], check["name_field"]) for check in checks] == [
        (repeated_job["id"], ["houses.gpkg"], None, "residents"),
        (layer_job["id"], [], "houses", "OWNER_NAME"),
        (job["id"], ["houses.gpkg"], None, "APN"),
    ]
    assert (checks[2]["created_at"], checks[2]["sites"]) == (job["created_at"], HOUSE_COUNT)


def test_residents_are_summed_by_level_and_district(client, town):
    job = run_site_check(client, town.publication, town.houses_path, districts=town.terms["district_layer"])
    rows = read_table(client, f"/jobs/{job['id']}/tables/exposure_by_district.json")
    residents = town.house_attributes["residents"]
    expected = [
        np.bincount(town.house_levels[mask] - 1, residents[mask], 4) for mask in (town.is_west, ~town.is_west, [])
    ]
    assert [row["sum of residents"] for row in rows] == np.concatenate(expected).tolist()
    level_rows = read_table(client, f"/jobs/{job['id']}/tables/exposure.json")
    assert [row["sum of residents"] for row in level_rows] == np.sum(expected, axis=0).tolist()
    assert_problem(client.get(f"/jobs/{job['id']}/tables/segments.csv"), 404, "no_such_table")


def test_road_segments_have_the_level_of_the_zoning_at_their_chainages(client, town):
    job = run_site_check(client, town.publication, layer=town.terms["exposure_layers"][1])
    features = client.get_json(f"/jobs/{job['id']}/segments.geojson")["features"]
    rows = read_table(client, f"/jobs/{job['id']}/tables/segments.json")
    assert [feature["properties"] for feature in features] == rows
    assert job["result"]["first_segments"] == features[:20]
    codes = [LEVEL_NAMES.index(row["level"]) + 1 for row in rows]
    assert codes == sorted(codes, reverse=True)
    actual_levels = np.zeros(260, int)
    for row, code in zip(rows, codes, strict=True):
        actual_levels[round(row["from_km"] / 0.025) : round(row["to_km"] / 0.025)] = code
    np.testing.assert_array_equal(actual_levels, town.road_levels)


def test_report_gives_the_exposure_of_the_chosen_layers_and_the_next_version_keeps_them(client, town):
    text = " ".join(extract_pdf_pages(download_file(client, town.publication, "report.pdf")))
    sums = np.bincount(town.house_levels - 1, town.house_attributes["residents"], 4).astype(int)
    assert f"Sum of residents {' '.join(map(str, sums[::-1]))} {sums.sum()}" in text
    assert all(name in text for name in ("Valley Road", "West", "East"))
    assert "Owner" not in text
    terms = client.get_json(f"/runs/{town.run['id']}/publication-terms")
    assert all(terms[name] == town.terms[name] for name in ("exposure_layers", "district_layer"))


def test_track_of_a_kml_placemark_is_assessed_with_its_polygon(client, town, area_dem, tmp_path):
    low_column, high_column = (int(np.flatnonzero(town.road_levels == code)[0]) for code in (1, 4))
    shapes = [
        shapely.box(low_column + 0.2, 100.2, low_column + 0.8, 100.8),
        shapely.LineString([(high_column + 0.2, 100.5), (high_column + 0.8, 100.5)]),
    ]
    ring, track = (
        " ".join(f"{lon},{lat}" for lon, lat in shapely.get_coordinates(shape))
        for shape in transform_cells_to_lonlat(area_dem, np.array(shapes))
    )
    path = write_text(
        tmp_path / "farm.kml",
        '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark><name>Farm</name><MultiGeometry>'
        f"<Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
        f"</Polygon><LineString><coordinates>{track}</coordinates></LineString></MultiGeometry></Placemark>"
        "</Document></kml>",
    )
    (layer,) = client.upload_layers(town.publication["project_id"], "features", path)
    for job in (
        run_site_check(client, town.publication, path),
        run_site_check(client, town.publication, layer=layer["id"]),
    ):
        rows = read_table(client, f"/jobs/{job['id']}/tables/sites.json")
        assert [(row["name"], row["unit"], row["level"]) for row in rows] == [
            ("Farm", "km²", "low"),
            ("Farm", "km", "high"),
        ]


def test_failed_check_keeps_no_upload(client, resources, town, tmp_path):
    job = run_site_check(client, town.publication, write_text(tmp_path / "broken.gpkg", "Not a GeoPackage"))
    assert job["status"] == "failed"
    assert not execute_sql(resources, "SELECT name FROM files WHERE job_id = :id", id=job["id"])
    latest_check = client.get_json(f"/publications/{town.publication['id']}/checks")[0]
    assert (latest_check["status"], latest_check["file_names"]) == ("failed", ["broken.gpkg"])
