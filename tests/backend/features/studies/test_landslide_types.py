"""Tests of studies by type of landslide, their envelope, existing maps and the map of landslide density."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.files import make_cell_box
from tests.support.projects import (
    assert_problem,
    classify_mapped_cells,
    decode_raster,
    get_study_center,
    get_tile_color,
)
from tests.support.publications import publish_run
from tests.support.small_projects import COLUMNS, ROCKFALL_CELLS, ROWS, SmallProject

ROCKFALL_FILTER = {"field": "kind", "values": ["rockfall"]}


@pytest.fixture(scope="module")
def small(client, tmp_path_factory):
    return SmallProject(client, tmp_path_factory.mktemp("types"))


@pytest.fixture(scope="module")
def studies(client, small):
    """The studies of debris flows and of rockfalls."""
    settings = {"split_by": "kind", "models": [{"name": "lr", "encoding": "none"}], "infer_unsurveyed": False}
    accepted = small.post_study(**settings).raise_for_status().json()
    for study in (accepted, *accepted["siblings"]):
        client.get_job_result(study["job_id"])
    return [client.wait_for_analysis(study) for study in (accepted, *accepted["siblings"])]


@pytest.fixture(scope="module")
def envelope(client, small, studies):
    body = {"runs": [study["runs"][0]["id"] for study in studies]}
    accepted = client.request_json("POST", f"/projects/{small.id}/envelopes", body)
    client.get_job_result(accepted["job_id"])
    return client.get_json(f"/envelopes/{accepted['id']}")


def test_split_gives_one_filtered_study_for_each_type(client, small, studies):
    assert small.slides["categories"] == {"kind": {"Debris flow": 60, "Rockfall": 90}}
    assert [(study["name"], study["landslides"]["used"], study["landslides"]["reasons"]) for study in studies] == [
        ("Debris flow", 60, {"filtered_out": 90}),
        ("Rockfall", 90, {"filtered_out": 60}),
    ]
    features = client.get_json(f"/studies/{studies[0]['id']}/inventory.geojson")["features"]
    assert [feature["properties"]["fate"] for feature in features] == ["filtered_out"] * 90 + ["used"] * 60
    assert_problem(
        small.post_study(filter={"field": "kind", "values": ["Creep"]}), 422, "unknown_filter_value", "Rockfall"
    )
    assert_problem(small.post_study(split_by="age"), 422, "unknown_field", "“kind”")
    assert_problem(small.post_study(inventories=[small.rain["id"]]), 422, "unknown_layer")


def test_envelope_has_the_worst_class_and_says_which_type_governs(client, studies, envelope):
    flows, rockfalls = (classify_mapped_cells(client, study["runs"][0]) for study in studies)
    worst = np.maximum(flows, rockfalls)
    assert_array_equal(classify_mapped_cells(client, envelope), worst)
    governing = decode_raster(client.get(f"/envelopes/{envelope['id']}/governing.tif").content)
    assert_array_equal(governing.ravel(), (flows == worst) + 2 * (rockfalls == worst))

    west, south, east, north = studies[0]["bounds"]
    north_west = {"lon": west + (east - west) / 20, "lat": north - (north - south) / 20}
    point = client.get(f"/runs/{envelope['id']}/point", params=north_west | {"trust": True}).json()
    assert point["governed_by"] == ["Rockfall"]
    color = get_tile_color(client, f"/envelopes/{envelope['id']}/governing", **north_west)
    assert {"label": "Rockfall", "colour": f"#{bytes(color[:3]).hex()}"} in envelope["legend"]
    assert_problem(client.delete(f"/studies/{studies[0]['id']}"), 409, "in_envelope")


def test_envelope_is_published_with_the_scores_of_its_weakest_member(client, studies, envelope):
    run = client.get_json(f"/runs/{envelope['id']}")
    assert run["metrics"]["auc"] == min(study["runs"][0]["metrics"]["auc"] for study in studies)
    assert sum(area["held_out_share"] for area in run["class_areas"]) == pytest.approx(1)
    publication = publish_run(client, run)
    assert publication["zoning"]["levels"]
    center = get_study_center(studies[0])
    assert client.get(f"/publications/{publication['id']}/site", params=center).raise_for_status().json()["action"]
    client.get(f"/publications/{publication['id']}/reasons", params=center).raise_for_status()
    assert_problem(client.delete(f"/envelopes/{envelope['id']}"), 409, "published")


def test_envelope_does_not_assess_ground_outside_the_surveyed_area_of_a_later_member(client, tmp_path):
    small = SmallProject(client, tmp_path)
    first = client.wait_for_analysis(small.run_study())
    small.upload("surveyed_area", "south.gpkg", [make_cell_box(20, 0, 60, 80)])
    second = client.wait_for_analysis(small.run_study())
    body = {"runs": [study["runs"][0]["id"] for study in (first, second)]}
    accepted = client.request_json("POST", f"/projects/{small.id}/envelopes", body)
    client.get_job_result(accepted["job_id"])
    publication = publish_run(client, accepted, accept_no_skill=True)
    cautions = decode_raster(client.get(f"/publications/{publication['id']}/files/cautions.tif").content)
    assert_array_equal(cautions & 8 > 0, ROWS < 20)


def test_existing_maps_are_scored_in_their_own_order_and_are_no_factors(client, tmp_path):
    small = SmallProject(client, tmp_path)
    # Rockfalls favour the west. Alphabetical order would rank High lowest.
    bands = [make_cell_box(0, column, 80, width) for column, width in ((0, 20), (20, 20), (40, 40))]
    zoning = small.upload("existing_map", "zoning.gpkg", bands, {"rating": ["High", "Medium", "Low"]})
    assert [entry["label"] for entry in zoning["legend"]] == ["Low", "Medium", "High"]
    codes = np.digitize(COLUMNS, [20, 40]).astype(np.uint8) + 1
    coded = small.upload("existing_map", "coded.tif", codes)
    study = small.run_study(filter=ROCKFALL_FILTER)
    assert study["factors"] == ["rain", "steepness"]
    by_words, by_codes = study["existing_maps"]

    # The folds' mean differs a little from the AUC of all landslides against all other cells.
    ranks = 3 - codes.ravel().astype(int)
    differences = ranks[ROCKFALL_CELLS, None] - np.delete(ranks, ROCKFALL_CELLS)
    assert by_words["auc"] == pytest.approx(np.mean(differences > 0) + np.mean(differences == 0) / 2, abs=0.04)
    assert by_codes["auc"] == pytest.approx(1 - by_words["auc"]) and "in reverse" in by_codes["notes"][0]

    client.wait_for_analysis(study)
    client.update_layer(coded, {"most_susceptible": "lowest"})
    small.upload(
        "existing_map",
        "north.gpkg",
        [make_cell_box(0, 0, 40, 20), make_cell_box(0, 20, 40, 60)],
        {"rating": ["high", "low"]},
    )
    client.get_job_result(client.request_json("POST", f"/studies/{study['id']}/analysis")["job_id"])
    by_words, by_codes, partial = client.get_json(f"/studies/{study['id']}")["existing_maps"]
    assert (by_codes["auc"], by_codes["version"], by_codes["notes"]) == (by_words["auc"], 2, [])
    (paired,) = by_words["differences"]
    assert paired["difference"] == pytest.approx(study["runs"][0]["metrics"]["auc"] - by_words["auc"])
    assert paired["interval"][0] < paired["difference"] < paired["interval"][1]
    assert partial["area_coverage"] == pytest.approx(0.5, abs=0.03)
    assert partial["differences"][0]["run_auc"] != paired["run_auc"]
    assert len(client.get_table_rows(study, "existing_maps")) == 3


def test_density_map_and_tables_count_landslides_per_square_kilometre(client, studies):
    study = studies[1]
    accepted = client.request_json("POST", f"/studies/{study['id']}/density-maps", {"radius": 155})
    assert len(client.get_job_result(accepted["job_id"])["legend"]) == 6
    density = decode_raster(client.get(f"/jobs/{accepted['job_id']}/density.tif").content)
    rows, columns = np.indices((80, 80))
    for row, column in ((40, 20), (0, 0)):
        is_near = (np.hypot(rows - row, columns - column) * 10 / 0.9996 <= 155).ravel()
        assert density[row, column] == pytest.approx(is_near[ROCKFALL_CELLS].sum() / (is_near.sum() * 1e-4), rel=2e-3)
    assert get_tile_color(client, f"/jobs/{accepted['job_id']}/density", **get_study_center(study))[3] == 255

    (run,) = study["runs"]
    grades = client.get_table_rows(run, "density_grades")
    assert grades[1]["lower"] == pytest.approx(2 * 90 / 0.64 / 4.224, rel=2e-3)
    for row in client.get_table_rows(run, "landslide_density"):
        grade = grades[row["grade"] - 1]
        assert grade["lower"] <= row["landslide_count"] / row["area_km2"] < (grade["upper"] or np.inf)
