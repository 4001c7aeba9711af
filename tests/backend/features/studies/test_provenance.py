"""Tests that studies, scenarios and scorings say what they were made from, and that follow-up work spoils no study."""

import io
import math

import numpy as np
import pytest
from rasterio.io import MemoryFile

from headscarp_backend.features.maps.colors import DIFFERENCE_COLORS
from tests.support.projects import assert_problem, decode_raster, get_study_center
from tests.support.small_projects import COLUMNS, LANDSLIDE_CELLS, RAIN, ROWS, SmallProject, make_points

RAW_LOGISTIC = {"name": "lr", "encoding": "none"}


@pytest.fixture
def small(client, tmp_path):
    return SmallProject(client, tmp_path)


def read_center_tile(client, study, path, query=""):
    center = get_study_center(study)
    x = (center["lon"] / 360 + 0.5) * 2**15
    y = (1 - math.asinh(math.tan(math.radians(center["lat"]))) / math.pi) / 2 * 2**15
    tile = decode_raster(client.get(f"{path}/15/{int(x)}/{int(y)}.png{query}").raise_for_status().content)
    return tile[:3, tile[3] > 0].T


def test_numbers_survive_deletion_and_names_can_change(client, small):
    first, second = small.run_study(), small.run_study(name="Baseline")
    client.request_json("DELETE", f"/studies/{first['id']}")
    assert [(study["number"], study["name"]) for study in small.list_records("studies")] == [(2, "Baseline")]
    assert client.request_json("PATCH", f"/studies/{second['id']}", {"name": "雨季"})["name"] == "雨季"
    response = client.get(f"/runs/{second['runs'][0]['id']}/susceptibility.tif")
    assert response.headers["content-disposition"].endswith("study-2-%E9%9B%A8%E5%AD%A3-fr-8-susceptibility.tif")
    client.request_json("DELETE", f"/studies/{second['id']}")
    assert small.run_study()["number"] == 3
    client.request_json("PATCH", f"/projects/{small.id}", {"name": "Upper valley"})
    assert client.get_json(f"/projects/{small.id}")["name"] == "Upper valley"


def test_scenario_names_its_origin_and_its_layer_enters_no_later_study(client, small):
    study = small.run_study()
    (run,) = study["runs"]
    future = small.upload("factor", "rainfall_2080.tif", RAIN + 100)
    scenario = small.run_scenario(run, replace={"rain": future["id"]}, name="Wetter")
    assert (scenario["number"], scenario["name"], scenario["origin"]["run_id"]) == (2, "Wetter", run["id"])
    origin_text = "scenario of run fr of study 1, with “rainfall_2080” in place of “rain”"
    url = f"/runs/{scenario['runs'][0]['id']}"
    assert origin_text in client.get_json(url)["notes"][0]
    assert origin_text in client.get_json(f"{url}/stac.json")["properties"]["title"]
    assert client.get_table_rows(scenario["runs"][0], "scenario")[0]["layer_name"] == "rainfall_2080"
    response = client.get(f"{url}/susceptibility.tif")
    assert "scenario-2-of-study-1-with-rainfall_2080-fr-8" in response.headers["content-disposition"]
    with MemoryFile(io.BytesIO(response.content)) as memory, memory.open() as file:
        assert file.tags()["scenario"] == origin_text

    # Going back to the original layer must not reserve that one.
    small.run_scenario(scenario["runs"][0], replace={"rain": small.rain["id"]})
    later = small.run_study()
    assert later["factors"] == ["rain", "steepness"]
    assert [(layer["name"], layer["reason"]) for layer in later["omitted_layers"]] == [
        ("rainfall_2080", "scenario_only")
    ]
    assert client.get_json(f"/studies/{study['id']}/comparison?against={later['id']}") == {
        "layers": [],
        "settings": [],
        "counts": [],
    }
    assert small.run_study(factors=[future["id"]])["factors"] == ["rainfall_2080"]


def test_scenario_is_compared_on_the_edges_of_its_reclassified_run(client, small):
    study = small.run_study(models=[RAW_LOGISTIC])
    (run,) = study["runs"]
    wetter = small.upload("factor", "wetter.tif", RAIN + 2, scenario_only=True)
    (scenario_run,) = small.run_scenario(run, replace={"rain": wetter["id"]})["runs"]

    def reclassify(target, **classing):
        client.get_job_result(client.request_json("PUT", f"/runs/{target['id']}/classes", classing)["job_id"])

    def get_edges(target):
        return [area["upper"] for area in client.get_json(f"/runs/{target['id']}")["class_areas"][:-1]]

    def get_changed_fraction():
        colors = read_center_tile(client, study, f"/runs/{scenario_run['id']}/differences", f"?against={run['id']}")
        return np.mean((colors != list(bytes.fromhex(DIFFERENCE_COLORS["the same class"][1:]))).any(axis=1))

    reclassify(run, method="edges", edges=[0.3, 0.35, 0.4, 0.45])
    assert get_edges(scenario_run) == get_edges(run) == [0.3, 0.35, 0.4, 0.45]
    assert get_changed_fraction() < 0.05
    reclassify(scenario_run, method="quantile", count=3)
    assert get_changed_fraction() < 0.05
    reclassify(run, method="equal", count=4)
    assert len(get_edges(scenario_run)) == 2
    response = client.put(f"/runs/{run['id']}/classes", json={"method": "edges", "edges": [0.5, 60]})
    assert_problem(response, 422, "edges_outside_index", "[60.0]")


def test_note_says_that_the_dem_was_left_out(small):
    dem = small.upload("dem", "heights.tif", RAIN * 2)
    notes = " ".join(small.run_study(factors=[small.rain["id"]])["notes"])
    assert "The DEM “heights” was left out" in notes and dem["id"] in notes
    assert "Add a DEM" not in notes


def test_ahp_judgements_by_layer_id_survive_a_rename(client, small):
    ahp = {"factors": [small.rain["id"], small.steepness["id"]], "matrix": [[1, 3], [1 / 3, 1]]}
    first = small.run_study(models=["ahp_icm"], ahp=ahp)
    client.update_layer(small.rain, {"name": "precipitation"})
    client.request_json("DELETE", f"/layers/{small.slides['id']}")
    sources = client.get_json(f"/studies/{first['id']}/sources")
    assert [(source["name"], source["state"], source["latest_name"]) for source in sources] == [
        ("rain", "current", "precipitation"),
        ("steepness", "current", "steepness"),
        ("slides", "deleted", None),
    ]
    small.upload("inventory", "again.gpkg", make_points(LANDSLIDE_CELLS))
    (run,) = small.run_study(models=["ahp_icm"], ahp=ahp)["runs"]
    weights = {row["factor"]: row["weight"] for row in client.get_table_rows(run, "weights")}
    assert weights == pytest.approx({"precipitation": 0.75, "steepness": 0.25})


def test_model_that_ignores_intervals_has_one_run_and_cancelled_runs_are_not_failed(client, small):
    accepted = small.post_study(models=["auto", RAW_LOGISTIC, "fr"], intervals=[4, 8, 12]).json()
    client.delete(f"/jobs/{accepted['job_id']}")
    runs = client.get_json(f"/studies/{accepted['id']}")["runs"]
    assert [(run["model"], run["intervals"]) for run in runs] == [
        ("auto", 4),
        ("lr", 4),
        ("fr", 4),
        ("fr", 8),
        ("fr", 12),
    ]
    assert (runs[-1]["status"], runs[-1]["error"]) == ("dismissed", None)

    accepted = small.post_study(validation="date").json()
    client.wait_for_job(accepted["job_id"])
    (run,) = client.get_json(f"/studies/{accepted['id']}")["runs"]
    assert (run["status"], run["error"]["code"]) == ("failed", "no_dates")


def test_scoring_is_listed_after_its_inventory_is_deleted(client, small):
    (run,) = small.run_study()["runs"]
    newer = small.upload("inventory", "2024.gpkg", make_points(np.random.default_rng(9).choice(6400, 50)))
    accepted = client.request_json("POST", f"/runs/{run['id']}/scorings", {"inventory": newer["id"]})
    result = client.get_job_result(accepted["job_id"])
    client.request_json("DELETE", f"/layers/{newer['id']}")
    (scoring,) = small.list_records("scorings")
    assert (scoring["run_id"], scoring["study_number"], scoring["inventory"]["name"]) == (run["id"], 1, "2024")
    assert scoring["result"] == result
    assert small.list_records(f"scorings?run={small.id}") == []


def test_classes_without_names_match_named_classes_by_code(client, small):
    codes = (1 + (COLUMNS >= 20) + 2 * (ROWS >= 50)).astype(np.uint8)
    rock = small.upload("factor", "rock.tif", codes)
    rock = client.update_layer(rock, {"class_names": {"1": "Marl", "2": "Granite", "3": "Shale", "4": "Gneiss"}})
    assert rock["classes"][0] == {"label": "1", "name": "Marl"}
    (run,) = small.run_study()["runs"]
    unnamed = small.upload("factor", "unnamed.tif", codes, scenario_only=True)
    (scenario_run,) = small.run_scenario(run, replace={"rock": unnamed["id"]})["runs"]
    np.testing.assert_array_equal(
        decode_raster(client.download_map(scenario_run)), decode_raster(client.download_map(run))
    )


def test_invalid_fields_are_listed_in_plain_words(small):
    errors = small.post_study(intervals=[1], sampling={"ratio": "many"}).json()["errors"]
    assert {error["field"]: error["message"] for error in errors} == {
        "intervals.0": "Must be at least 2.",
        "sampling.ratio": "Must be a number.",
    }
    assert [error["field"] for error in small.post_study(split_date="2020-01-01").json()["errors"]] == ["split_date"]
