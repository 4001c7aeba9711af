"""Upload, import and reimport of layers."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from harness.server import wait_until
from tests.support.files import (
    NORTH,
    UTM_CRS,
    WEST,
    make_cell_box,
    make_cell_center,
    make_ramp,
    write_raster,
    write_text,
    write_vector,
)
from tests.support.projects import assert_problem, count_project_rows, execute_sql


def test_postgis_functions_read_stored_rasters_and_geometries(client, resources, project, tmp_path):
    values = make_ramp(600, 700)
    values[0, 0] = np.nan
    (raster,) = client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", values))
    (inventory,) = client.upload_layers(
        project, "inventory", write_vector(tmp_path / "b.gpkg", [make_cell_box(550, 650)])
    )
    statement = """
        SELECT ST_Value(rast, ST_Centroid(geom)), ST_Area(geom), ST_SRID(rast) FROM raster_tiles AS r, features AS f
        WHERE r.version_id = :raster AND f.version_id = :inventory AND ST_Intersects(ST_Envelope(rast), geom)"""
    rows = execute_sql(resources, statement, raster=raster["version_id"], inventory=inventory["version_id"])
    assert rows == [(values[550, 650], 100, 32633)]
    count_statement = "SELECT sum(ST_Count(rast)) FROM raster_tiles WHERE version_id = :id"
    assert execute_sql(resources, count_statement, id=raster["version_id"]) == [(600 * 700 - 1,)]


def test_each_band_becomes_an_independent_layer(client, resources, project, tmp_path):
    first, second = client.upload_layers(
        project, "factor", write_raster(tmp_path / "a.tif", [make_ramp(), make_ramp() // 100])
    )
    assert [(layer["status"], layer["kind"]) for layer in (first, second)] == [
        ("ready", "continuous"),
        ("ready", "categorical"),
    ]
    changed_layer = client.update_layer(second, {"kind": "continuous", "name": "zones"})
    assert (changed_layer["id"], changed_layer["kind"], changed_layer["name"]) == (second["id"], "continuous", "zones")
    assert client.update_layer(second, {"kind": None})["kind"] == "categorical"
    assert client.get_json(f"/layers/{first['id']}") == first
    assert count_project_rows(resources, project) == {"layers": 2, "layer_versions": 2, "uploads": 1, "files": 1}


@pytest.mark.parametrize("is_table_first", [True, False])
def test_open_question_blocks_studies_and_is_answered_without_reupload(client, project, tmp_path, is_table_first):
    uploads = [
        ("factor", write_raster(tmp_path / "a.tif", make_ramp())),
        ("inventory", write_text(tmp_path / "slides.csv", f"x,y\n{WEST + 5},{NORTH - 5}\n")),
    ]
    layers = {
        role: client.upload_layers(project, role, path)[0] for role, path in uploads[:: -1 if is_table_first else 1]
    }
    inventory = client.get_json(f"/layers/{layers['inventory']['id']}")
    assert (inventory["status"], inventory["audit"]["question"]["likely"]) == ("needs_input", {"crs": UTM_CRS})
    assert_problem(client.post(f"/projects/{project}/studies"), 409, "layer_not_ready", "“slides”")

    assert client.update_layer(inventory)["status"] == "ready"
    (feature,) = client.get_json(f"/layers/{inventory['id']}/features.geojson")["features"]
    assert_allclose(feature["geometry"]["coordinates"], [15.00006, 45.15343], atol=1e-5)


def test_placement_question_is_cleared_when_the_conflicting_layer_is_deleted(client, project, tmp_path):
    (distant_layer,) = client.upload_layers(
        project, "factor", write_raster(tmp_path / "a.tif", make_ramp(), crs="EPSG:32634")
    )
    (layer,) = client.upload_layers(project, "factor", write_raster(tmp_path / "b.tif", make_ramp()))
    assert "km from “a”" in layer["audit"]["question"]["text"]
    client.request_json("DELETE", f"/layers/{distant_layer['id']}")
    assert client.get_json(f"/layers/{layer['id']}")["status"] == "ready"


def test_failed_import_reports_its_cause_and_leaves_no_rows_or_files(server, client, resources, project, tmp_path):
    path = write_raster(tmp_path / "slope.tif", make_ramp(600, 600))
    path.write_bytes(path.read_bytes()[:900_000])
    job = client.wait_for_job(client.post_layer_files(project, "factor", path).json()["job_id"])
    assert (job["status"], job["error"]["code"], job["error"]["status"]) == ("failed", "unreadable_file", 422)
    assert "“slope.tif”" in job["error"]["detail"]
    assert count_project_rows(resources, project) == {}
    # Another test's analysis may still have a directory there.
    wait_until(lambda: not list((server.data_dir / "scratch").glob("tmp*")), "the removal of the scratch files")


def test_failed_reimport_leaves_the_layer_unchanged(client, project, tmp_path):
    (layer,) = client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp()))
    job_id = client.request_json("PATCH", f"/layers/{layer['id']}", {"band": 9})["job_id"]
    assert client.wait_for_job(job_id)["status"] == "failed"
    current_layer = client.get_json(f"/layers/{layer['id']}")
    assert current_layer | {"job_id": layer["job_id"]} == layer


def test_file_name_is_not_interpreted_as_a_path_or_sql(client, project, tmp_path):
    name = "../../'; DROP TABLE layers; -- 坡度 %s {0}"
    data = write_raster(tmp_path / "a.tif", make_ramp()).read_bytes()
    response = client.post(
        f"/projects/{project}/layers", data={"role": "factor"}, files={"files": (f"{name}.tif", data)}
    )
    (layer_id,) = client.get_job_result(response.json()["job_id"])["layer_ids"]
    assert client.get_json(f"/layers/{layer_id}")["name"] == name.removeprefix("../../")


def test_repeated_filter_values_field_selects_several_values(client, project, tmp_path):
    path = write_vector(
        tmp_path / "a.gpkg",
        [make_cell_center(index, index) for index in range(3)],
        kind=["a", "b", "c"],
        year=[2001, 2002, 0],
    )
    (layer,) = client.upload_layers(project, "inventory", path, filter_field="kind", filter_values=["a", "c"])
    features = client.get_json(f"/layers/{layer['id']}/features.geojson")["features"]
    assert [feature["properties"] for feature in features] == [
        {"landslide": True, "date": day} for day in ("2001-01-01", None)
    ]
    assert shapely.box(*layer["bounds"]).buffer(1e-6).contains(shapely.Point(features[0]["geometry"]["coordinates"]))
