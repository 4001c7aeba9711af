"""Tests of the uncertainty, class change and applicability rasters, and of the default model's explanations."""

import math
import shutil
from importlib.metadata import version

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from harness.tiles import get_tile_path
from headscarp_backend.storage.cache import DiskCache
from tests.support.projects import assert_problem, create_populated_project, decode_raster, get_study_center

RASTER_NAMES = ["susceptibility", "uncertainty", "class_change", "applicability"]


@pytest.fixture(scope="module")
def auto_study_and_run(client, area):
    """Return a study of the default model and its run, without waiting for the analysis."""
    project = create_populated_project(client, area, ("lithology", "rainfall"))
    client.upload_layers(project, "dem", area.dem)
    study = client.run_study(project)
    return study, client.get_json(f"/runs/{study['runs'][0]['id']}")


def download_rasters(client, run):
    return {
        name: decode_raster(client.get(f"/runs/{run['id']}/{name}.tif").raise_for_status().content)
        for name in RASTER_NAMES
    }


def test_auto_serves_diagnostic_rasters_as_geotiffs_tiles_and_points(client, auto_study_and_run):
    study, run = auto_study_and_run
    assert (run["model"], run["maps"]) == ("auto", RASTER_NAMES)
    rasters = download_rasters(client, run)
    path = f"/runs/{run['id']}"
    location = get_study_center(study)
    edges = np.array([area["upper"] for area in run["class_areas"][:-1]])
    is_near_edge = np.abs(rasters["susceptibility"][..., None] - edges).min(axis=-1) < rasters["uncertainty"] / 2
    assert rasters["class_change"][is_near_edge].mean() > max(0.3, 2 * rasters["class_change"][~is_near_edge].mean())
    assert 0 < rasters["uncertainty"].min() < rasters["uncertainty"].max() < 0.5
    assert run["outside_applicability"] == pytest.approx(1 - rasters["applicability"].mean(), abs=1e-4)

    point = client.get(f"{path}/point", params=location | {"trust": True}).json()
    assert [point[name] for name in RASTER_NAMES] in np.stack(list(rasters.values()), axis=-1).reshape(-1, 4).tolist()
    mean_alpha = {
        name: decode_raster(client.get(f"{path}/{get_tile_path(**location)}?style={name}").content)[3].mean()
        for name in RASTER_NAMES[1:]
    }
    assert mean_alpha["uncertainty"] == mean_alpha["class_change"] > 20 * mean_alpha["applicability"]


def test_auto_explanations_use_grouped_terms_and_metrics_include_coarse_score(client, auto_study_and_run):
    study, run = auto_study_and_run
    study = client.wait_for_analysis(study)
    accepted = client.request_json("POST", f"/runs/{run['id']}/explanations", get_study_center(study))
    explanation = client.get_job_result(accepted["job_id"])
    point = client.get(f"/runs/{run['id']}/point", params=get_study_center(study)).json()
    assert explanation["susceptibility"] == point["susceptibility"]
    total = explanation["baseline"] + sum(term["contribution"] for term in explanation["contributions"])
    assert total == pytest.approx(explanation["susceptibility"], abs=1e-5)
    terms = {row["factor"] for row in client.get_table_rows(run, "importance")}
    assert (
        {"slope", "lithology", "position on the hillside"}
        < terms
        == {term["factor"] for term in explanation["contributions"]}
    )
    assert len(terms) < 20
    metrics = study["runs"][0]["metrics"]
    assert metrics["auc"] != metrics["without_finest_scales"]["auc"] > study["slope_alone"]["auc_interval"][0]


def test_study_caches_its_members_indices_and_its_analysis_removes_the_cached_inputs(
    server, client, auto_study_and_run
):
    study, run = auto_study_and_run
    study = client.wait_for_analysis(study)
    cache = DiskCache(server.data_dir / "cache", math.inf).scope_to_project(study["project_id"])
    members_path, inputs_path = (
        cache.find_entry(f"{name} {run['id']} {version('headscarp')}") for name in ("members", "inputs")
    )
    index = download_rasters(client, run)["susceptibility"].ravel()
    members = np.fromfile(members_path, np.float32).reshape(-1, index.size)
    assert_allclose(expit(logit(members).mean(axis=0)), index, atol=1e-5)
    assert inputs_path is None


def test_unchanged_scenario_has_identical_rasters_and_class_change_follows_new_classes(
    server, client, auto_study_and_run
):
    study, run = auto_study_and_run
    (rainfall_layer,) = (
        layer for layer in client.get_json(f"/projects/{study['project_id']}/layers") if layer["name"] == "rainfall"
    )
    accepted = client.request_json(
        "POST", f"/runs/{run['id']}/applications", {"replace": {"rainfall": rainfall_layer["id"]}}
    )
    scenario_run = {"id": client.get_job_result(accepted["job_id"])["run_ids"][0]}
    original = download_rasters(client, run)
    for name, values in download_rasters(client, scenario_run).items():
        assert_array_equal(values, original[name], name)

    accepted = client.request_json("PUT", f"/runs/{scenario_run['id']}/classes", {"method": "edges", "edges": [0.5]})
    client.get_job_result(accepted["job_id"])
    class_change = download_rasters(client, scenario_run)["class_change"]
    # None of five members can be more than two standard deviations from their mean.
    assert not class_change[np.abs(original["susceptibility"] - 0.5) > 2.5 * original["uncertainty"]].any()
    assert 0 < class_change.mean() < original["class_change"].mean()
    # Without the cache, the members must predict again.
    shutil.rmtree(server.data_dir / "cache")
    client.get_job_result(client.request_json("PUT", f"/runs/{scenario_run['id']}/classes", run["classing"])["job_id"])
    assert_array_equal(download_rasters(client, scenario_run)["class_change"], original["class_change"])


def test_model_without_members_has_only_applicability_raster(client, study):
    run = client.get_json(f"/runs/{study['runs'][2]['id']}")
    assert (run["maps"], run["outside_applicability"] < 0.01) == (["susceptibility", "applicability"], True)
    assert_problem(client.get(f"/runs/{run['id']}/uncertainty.tif"), 404, "no_such_map", "auto")
