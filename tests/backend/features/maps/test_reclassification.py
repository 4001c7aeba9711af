"""Tests of a map's classes, and of what changes when the map is reclassified."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.io import MemoryFile
from sklearn.metrics import cohen_kappa_score

from harness.tiles import get_tile_path
from tests.support.projects import assert_problem, classify_mapped_cells, decode_raster, get_study_center


def test_reclassification_updates_areas_tags_tiles_and_kappa_but_not_values(client, study):
    new_study = client.run_study(study["project_id"], models=["icm", "fr"], classes={"method": "quantile", "count": 3})
    run_path = f"/runs/{new_study['runs'][0]['id']}"
    before = client.get_json(run_path)
    susceptibility = decode_raster(client.download_map(new_study["runs"][0]))
    assert_allclose([area["area_share"] for area in before["class_areas"]], [1 / 3] * 3, atol=0.03)
    tile_path = f"{run_path}/{get_tile_path(**get_study_center(new_study))}"
    cache_headers = {"If-None-Match": client.get(tile_path).headers["etag"]}
    assert client.get(tile_path, headers=cache_headers).status_code == 304

    accepted = client.request_json("PUT", f"{run_path}/classes", {"method": "edges", "edges": [-1, 0.5]})
    client.get_job_result(accepted["job_id"])
    after = client.get_json(run_path)
    fractions = np.bincount(np.digitize(susceptibility.ravel(), [-1, 0.5], right=True)) / susceptibility.size
    assert_allclose([area["area_share"] for area in after["class_areas"]], fractions, atol=1e-4)
    assert (after["metrics"]["auc"], after["classing"]["edges"]) == (before["metrics"]["auc"], [-1, 0.5])
    with MemoryFile(client.download_map(after)) as memory, memory.open() as file:
        assert_array_equal(file.read(1), susceptibility)
        assert [area["upper"] for area in json.loads(file.tags()["classes"])][:2] == [-1, 0.5]
    assert client.get(tile_path, headers=cache_headers).status_code == 200
    expected = cohen_kappa_score(*(classify_mapped_cells(client, run) for run in new_study["runs"]))
    assert client.get_table_rows(client.wait_for_analysis(new_study), "kappa")[0]["kappa"] == pytest.approx(
        expected, abs=1e-4
    )

    response = client.put(f"{run_path}/classes", json={"method": "edges", "edges": [70]})
    assert_problem(response, 422, "edges_outside_index")
    assert client.get_json(run_path)["class_areas"] == after["class_areas"]
    client.get_job_result(client.request_json("PUT", f"{run_path}/classes", before["classing"])["job_id"])
    assert client.get_json(run_path)["class_areas"] == before["class_areas"]


def test_classes_merged_by_tied_values_add_note(client, study):
    new_study = client.run_study(study["project_id"], models=[{"name": "rf", "trees": 2}])
    assert "There are 3 classes, not 5" in " ".join(client.get_json(f"/runs/{new_study['runs'][0]['id']}")["notes"])


def test_pending_analysis_computes_kappa_of_new_classes(server, client, study):
    (analysis_worker,) = server.find_children("headscarp.analysis")
    analysis_worker.suspend()
    try:
        new_study = client.run_study(study["project_id"], models=["icm", "fr"])
        accepted = client.request_json("PUT", f"/runs/{new_study['runs'][0]['id']}/classes", {"method": "quantile"})
        client.get_job_result(accepted["job_id"])
    finally:
        analysis_worker.resume()
    client.get_job_result(new_study["analysis_job_id"])
    expected = cohen_kappa_score(*(classify_mapped_cells(client, run) for run in new_study["runs"]))
    assert client.get_table_rows(new_study, "kappa")[0]["kappa"] == pytest.approx(expected, abs=1e-4)
