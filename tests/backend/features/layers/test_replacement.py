"""Tests of replacing a layer, of near-copies, and of changing a stored layer's options."""

import numpy as np
import pytest

from tests.support.files import NORTH, UTM_CRS, WEST, write_raster, write_text
from tests.support.projects import assert_problem, count_project_rows
from tests.support.small_projects import COLUMNS, LANDSLIDE_CELLS, RAIN, SmallProject, make_points


@pytest.fixture
def small(client, tmp_path):
    return SmallProject(client, tmp_path)


def write_table(path, cells, offset=0):
    rows = [f"{WEST + 10 * (cell % 80) + 5 + offset},{NORTH - 10 * (cell // 80) - 5}" for cell in cells]
    return write_text(path, "\n".join(["x,y", *rows]))


def test_corrected_inventory_is_not_joined_until_its_question_is_answered(client, small):
    first_study = small.run_study()
    corrected = small.upload("inventory", "checked in the field.gpkg", make_points(LANDSLIDE_CELLS[:140]))
    question = corrected["audit"]["question"]
    assert (corrected["status"], question["code"], question["likely"]) == ("needs_input", "near_copy", None)
    assert_problem(small.post_study(), 409, "layer_not_ready", "another version of “slides”")

    replaced = client.update_layer(corrected, question["choices"][0]["answer"])
    assert (replaced["id"], replaced["name"], replaced["version"]) == (small.slides["id"], "slides", 2)
    assert [layer["name"] for layer in small.list_records("layers")] == ["rain", "steepness", "slides"]
    second_study = small.run_study()
    assert (first_study["landslides"]["used"], second_study["landslides"]["used"]) == (150, 140)

    comparison = client.get_json(f"/studies/{first_study['id']}/comparison?against={second_study['id']}")
    (difference,) = comparison["layers"]
    assert (difference["change"], difference["first"]["state"], difference["second"]["state"]) == (
        "changed",
        "replaced",
        "current",
    )
    assert {"field": "counts.landslides", "first": 150, "second": 140} in difference["details"]
    assert comparison["settings"] == []


def test_near_copy_is_added_on_request_and_an_unrelated_inventory_without_a_question(client, small):
    unrelated_cells = np.setdiff1d(np.random.default_rng(5).choice(6400, 40), LANDSLIDE_CELLS)
    assert small.upload("inventory", "storm.gpkg", make_points(unrelated_cells))["status"] == "ready"
    corrected_rain = np.where(COLUMNS < 3, RAIN + 1, RAIN)
    near_copy = small.upload("factor", "precipitation.tif", corrected_rain)
    assert near_copy["audit"]["question"]["code"] == "near_copy"
    assert client.update_layer(near_copy, {"keep_both": True})["status"] == "ready"
    assert client.update_layer(small.rain, {"name": "rainfall"})["status"] == "ready"
    assert small.run_study()["factors"] == ["rainfall", "steepness", "precipitation"]


def test_replacement_keeps_the_layers_id_name_order_and_crs_answer(client, resources, small, tmp_path):
    client.request_json("DELETE", f"/layers/{small.slides['id']}")
    (faulty,) = client.upload_layers(small.id, "inventory", write_table(tmp_path / "lsl.csv", LANDSLIDE_CELLS, 30))
    assert client.update_layer(faulty, {"crs": UTM_CRS})["answered_questions"][0]["code"] == "no_crs"
    corrected_path = write_table(tmp_path / "export.csv", LANDSLIDE_CELLS)
    (beside,) = client.upload_layers(small.id, "inventory", corrected_path, crs=UTM_CRS)
    assert beside["audit"]["question"]["code"] == "near_copy"
    client.request_json("DELETE", f"/layers/{beside['id']}")

    (corrected,) = client.upload_layers(small.id, "", corrected_path, replaces=faulty["id"])
    assert [corrected[key] for key in ("id", "name", "status", "version")] == [faulty["id"], "lsl", "ready", 2]
    assert small.upload("factor", "wetter.tif", RAIN + 7, replaces=small.rain["id"])["id"] == small.rain["id"]
    assert [layer["name"] for layer in small.list_records("layers")] == ["rain", "steepness", "lsl"]
    assert count_project_rows(resources, small.id) == {"layers": 3, "layer_versions": 3, "uploads": 3, "files": 3}


def test_failed_replacement_leaves_the_layer_unchanged(client, small, project, tmp_path):
    broken_path = write_text(tmp_path / "broken.tif", "not a raster")
    response = client.post_layer_files(small.id, "factor", broken_path, replaces=small.rain["id"])
    assert client.wait_for_job(response.json()["job_id"])["status"] == "failed"
    assert small.list_records("layers")[0] == small.rain
    assert len(small.list_records("layers")) == 3
    assert_problem(
        client.post_layer_files(project, "factor", broken_path, replaces=small.rain["id"]), 422, "unknown_layer"
    )
    assert client.post_layer_files(project, "", broken_path).status_code == 422


def test_wrong_band_is_changed_with_the_choices_of_its_answered_question(client, project, tmp_path):
    (layer,) = client.upload_layers(project, "dem", write_raster(tmp_path / "stack.tif", np.stack([RAIN, RAIN + 500])))
    layer = client.update_layer(layer, {"band": 1})
    (question,) = layer["answered_questions"]
    changed = client.update_layer(layer, question["choices"][1]["answer"])
    assert (changed["id"], changed["options"]["band"], changed["version"]) == (layer["id"], 2, 2)
    assert float(changed["legend"][0]["label"]) == pytest.approx(1500, abs=2)
