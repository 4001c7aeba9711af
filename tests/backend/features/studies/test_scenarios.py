"""Tests that apply a finished run to changed layers, and score it against a newer inventory."""

import numpy as np
import pytest
import rasterio
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from tests.support.files import NORTH, WEST, make_cell_box, make_cell_center, write_raster, write_vector
from tests.support.projects import (
    assert_problem,
    count_project_rows,
    create_populated_project,
    decode_raster,
    execute_sql,
)
from tests.support.publications import publish_run

ROWS, COLUMNS = np.indices((80, 80))
RAIN = (1000.5 + 5 * ROWS + COLUMNS / 80).astype(np.float32)
HALF_GRID_BOXES = [make_cell_box(0, 0, 80, 40), make_cell_box(0, 40, 80, 40)]


def make_road(column):
    return shapely.LineString([(WEST + 10 * column, NORTH), (WEST + 10 * column, NORTH - 800)])


def sample_landslide_cells(seed, count):
    weights = np.exp(ROWS / 25 - COLUMNS / 30).ravel()
    return np.random.default_rng(seed).choice(6400, count, replace=False, p=weights / weights.sum())


@pytest.fixture(scope="module")
def scenario_project(client):
    return client.create_project()


@pytest.fixture(scope="module")
def upload_layer(client, scenario_project, tmp_path_factory):
    """Return a function that writes a file, uploads it to `scenario_project` and returns the layer's id."""
    input_directory = tmp_path_factory.mktemp("scenarios")

    def write_and_upload(role, name, data, **columns):
        write_file = write_raster if name.endswith(".tif") else write_vector
        path = write_file(input_directory / name, data, **columns)
        return client.upload_layers(scenario_project, role, path)[0]["id"]

    return write_and_upload


@pytest.fixture(scope="module")
def run(client, scenario_project, upload_layer):
    upload_layer("factor", "rain.tif", RAIN)
    upload_layer("factor", "rock.gpkg", HALF_GRID_BOXES, rock=["Marl", "Granite"])
    upload_layer("features", "roads.gpkg", [make_road(0)])
    upload_layer(
        "inventory", "slides.gpkg", [make_cell_center(*divmod(cell, 80)) for cell in sample_landslide_cells(0, 120)]
    )
    study = client.wait_for_analysis(client.run_study(scenario_project, models=[{"name": "lr", "encoding": "none"}]))
    return client.get_json(f"/runs/{study['runs'][0]['id']}")


def run_scenario(client, run, **changes):
    """Apply `run` with `changes`, and return the scenario's run and its susceptibility values."""
    accepted = client.request_json("POST", f"/runs/{run['id']}/applications", changes)
    (run_id,) = client.get_job_result(accepted["job_id"])["run_ids"]
    scenario_run = client.get_json(f"/runs/{run_id}")
    return scenario_run, decode_raster(client.download_map(scenario_run))


def test_equal_values_with_other_names_and_codes_give_identical_map(client, upload_layer, run):
    # With Basalt first, the other rocks get other codes.
    rock_layer_id = upload_layer(
        "factor", "newer rock.gpkg", [make_cell_box(200, 0, 9, 9), *HALF_GRID_BOXES], rock=["Basalt", "Marl", "Granite"]
    )
    scenario_run, susceptibility = run_scenario(
        client, run, replace={"rain": upload_layer("factor", "again.tif", RAIN), "rock": rock_layer_id}
    )
    assert_array_equal(susceptibility, decode_raster(client.download_map(run)))
    assert [area["area_km2"] for area in scenario_run["class_areas"]] == [
        area["area_km2"] for area in run["class_areas"]
    ]
    assert scenario_run["outside_applicability"] == run["outside_applicability"] < 0.03
    assert client.get_json(f"/studies/{scenario_run['study_id']}")["applies_run"] == run["id"]


def test_scenario_keeps_class_edges_and_marks_values_outside_training_range(client, upload_layer, run):
    scenario_run, susceptibility = run_scenario(
        client, run, replace={"rain": upload_layer("factor", "wetter.tif", RAIN + 200)}
    )
    assert_allclose(susceptibility[:40], decode_raster(client.download_map(run))[40:], atol=1e-6)
    assert [area["upper"] for area in scenario_run["class_areas"][:-1]] == [
        area["upper"] for area in run["class_areas"][:-1]
    ]
    assert scenario_run["class_areas"][-1]["area_share"] > 1.5 * run["class_areas"][-1]["area_share"]
    applicability = decode_raster(client.get(f"/runs/{scenario_run['id']}/applicability.tif").content)
    assert applicability[:38].mean() > 0.95 and not applicability[45:].any()
    assert scenario_run["outside_applicability"] == pytest.approx(1 - applicability.mean(), abs=1e-4)
    assert "unlike any ground" in scenario_run["notes"][-1]
    west, south, east, north = client.get_json(f"/studies/{run['study_id']}")["bounds"]
    location = {"lon": (west + east) / 2, "lat": south + (north - south) / 50}
    point = client.get(f"/runs/{scenario_run['id']}/point", params=location | {"trust": True}).json()
    accepted = client.request_json("POST", f"/runs/{scenario_run['id']}/explanations", location)
    explanation = client.get_job_result(accepted["job_id"])
    assert (point["applicability"], point["susceptibility"]) == (0, explanation["susceptibility"])


def test_added_features_are_merged_with_existing_features(client, upload_layer, run):
    factor_name = "distance to roads"
    with_added_road = run_scenario(
        client, run, add={factor_name: upload_layer("features", "new road.gpkg", [make_road(60)])}
    )[1]
    with_replaced_roads = run_scenario(
        client, run, replace={factor_name: upload_layer("features", "all roads.gpkg", [make_road(0), make_road(60)])}
    )[1]
    original = decode_raster(client.download_map(run))
    assert_array_equal(with_added_road, with_replaced_roads)
    assert_array_equal(with_added_road[:, :29], original[:, :29])
    assert (with_added_road[:, 31:] > original[:, 31:]).all()


def test_incompatible_changes_are_rejected_with_cause(client, upload_layer, run, project, area):
    path = f"/runs/{run['id']}/applications"
    rock_layer_id = upload_layer("factor", "odd rock.gpkg", HALF_GRID_BOXES, rock=["Marl", "Shale"])
    accepted = client.request_json("POST", path, {"replace": {"rock": rock_layer_id}})
    assert "now has “Shale”" in client.wait_for_job(accepted["job_id"])["message"]
    accepted = client.request_json("POST", path, {"replace": {"rain": rock_layer_id}})
    assert client.wait_for_job(accepted["job_id"])["error"]["code"] == "other_kind"
    assert_problem(client.post(path, json={"replace": {"snow": rock_layer_id}}), 422, "unknown_factor", "“rain”")
    assert_problem(
        client.post(path, json={"replace": {"distance to roads": rock_layer_id}}), 422, "unknown_layer", "features"
    )
    assert_problem(client.post(path, json={"add": {"rain": rock_layer_id}}), 422, "not_a_distance")
    assert_problem(client.post(path, json={}), 422, "invalid_request")
    foreign_layer_id = client.upload_layers(project, "factor", area.factors["slope"])[0]["id"]
    assert_problem(client.post(path, json={"replace": {"rain": foreign_layer_id}}), 422, "unknown_layer")


def test_scoring_auc_matches_geotiff_values_at_new_landslides(client, upload_layer, run):
    known_cells = np.divmod(sample_landslide_cells(0, 120), 80)
    new_cells = np.divmod(sample_landslide_cells(1, 200), 80)
    layer_id = upload_layer(
        "inventory", "newer.gpkg", [make_cell_center(*cell) for cell in zip(*new_cells, strict=True)]
    )
    accepted = client.request_json("POST", f"/runs/{run['id']}/scorings", {"inventory": layer_id})
    scores = client.get_job_result(accepted["job_id"])
    offsets = [abs(new[:, None] - known) for new, known in zip(new_cells, known_cells, strict=True)]
    is_new = np.maximum(*offsets).min(axis=1) > 1
    susceptibility = decode_raster(client.download_map(run))
    is_background = np.ones((80, 80), bool)
    is_background[known_cells] = is_background[new_cells] = False
    labels = np.repeat([1, 0], [is_new.sum(), is_background.sum()])
    values = [*susceptibility[new_cells][is_new], *susceptibility[is_background]]
    assert scores["auc"] == pytest.approx(roc_auc_score(labels, values), abs=1e-5)
    assert scores["landslides"]["reasons"] == {"already_known": 200 - is_new.sum()}


def test_new_dem_changes_terrain_factors_and_overlapping_dems_return_409(client, area, tmp_path):
    project = client.create_project()
    (original_dem,) = client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "inventory", area.inventory)
    (run,) = client.run_study(project, models=["icm"], terrain={"factors": ["slope"]})["runs"]
    with rasterio.open(area.dem) as file:
        flattened_dem_path = write_raster(tmp_path / "dem.tif", file.read(1)[:150] / 2, file.transform, file.crs)
    (new_dem,) = client.upload_layers(project, "dem", flattened_dem_path)
    scenario_run, susceptibility = run_scenario(client, run, dem=[new_dem["id"]])
    assert np.nanmean(susceptibility) < decode_raster(client.download_map(run))[:150].mean()
    assert "75.0% of the original's cells" in " ".join(client.get_json(f"/studies/{scenario_run['study_id']}")["notes"])
    response = client.post(f"/runs/{run['id']}/applications", json={"dem": [original_dem["id"], new_dem["id"]]})
    assert_problem(response, 409, "several_dems")


def test_scenario_is_served_as_a_study_and_outlives_its_source(client, resources, area):
    project = create_populated_project(client, area, ("elevation", "slope"))
    source = client.wait_for_analysis(client.run_study(project, models=["fr"]))
    elevation_id = client.get_json(f"/projects/{project}/layers")[0]["id"]
    changes = {"replace": {"slope": elevation_id}}
    accepted = client.request_json("POST", f"/runs/{source['runs'][0]['id']}/applications", changes)
    (map_id,) = client.get_job_result(accepted["job_id"])["run_ids"]
    study_url = f"/studies/{accepted['id']}"
    assert count_project_rows(resources, project)["studies"] == 1
    assert client.get_json(f"/projects/{project}/studies") == [client.get_json(study_url), source]
    assert client.get_json(f"/projects/{project}/studies?limit=1&offset=1&status=successful") == [source]

    client.request_json("DELETE", f"/studies/{source['id']}")
    scenario = client.get_json(study_url)
    assert (scenario["applies_run"], [run["id"] for run in scenario["runs"]]) == (source["runs"][0]["id"], [map_id])
    # One layer version serves as both factors.
    assert [layer["name"] for layer in client.get_json(f"{study_url}/sources")][:2] == ["elevation", "slope"]
    assert client.get_table_rows(scenario, "auc")[0]["8 intervals"] == source["runs"][0]["metrics"]["auc"]
    for path in ("inventory.geojson", "inventory/0/0/0.png", "tables.xlsx"):
        assert client.get(f"{study_url}/{path}").status_code == 200
    assert client.request_json("POST", f"{study_url}/analysis") == {"job_id": accepted["job_id"]}
    for method, path, body in (
        ("POST", f"{study_url}/factor-maps", {"factor": "slope"}),
        ("PUT", f"/runs/{map_id}/classes", {"method": "equal", "count": 3}),
        ("POST", f"/runs/{map_id}/exports", {"name": "report.pdf"}),
    ):
        client.get_job_result(client.request_json(method, path, body)["job_id"])
    assert client.get(f"{study_url}/factor-maps/0/0/0.png?factor=slope").status_code == 200

    publication = publish_run(client, {"id": map_id})
    assert (publication["run_id"], len(publication["classes"])) == (map_id, 3)
    assert_problem(client.delete(study_url), 409, "published")
    client.request_json("DELETE", f"/publications/{publication['id']}")
    client.request_json("DELETE", study_url)
    assert_problem(client.get(study_url), 404, "not_found", "no study")
    assert_problem(client.get(f"/runs/{map_id}"), 404, "not_found", "no run")
    assert execute_sql(resources, "SELECT id FROM files WHERE map_id = :id", id=map_id) == []
