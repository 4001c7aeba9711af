"""Tests of the tables of runs and studies: their values, their formats and when they are ready."""

import csv
import io
import shutil

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score

from headscarp_backend.errors import ConflictError
from headscarp_backend.features.exports import report_sections
from headscarp_backend.features.studies.run_records import RunRecordLoader
from headscarp_backend.features.studies.tables import get_run_tables
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.storage.orm import MapRecord, StudyRecord
from tests.support.files import make_cell_box, make_cell_center, make_ramp, write_raster, write_vector
from tests.support.projects import FAST_MODEL, assert_problem, classify_mapped_cells, create_populated_project

AHP_MATRIX = {"factors": ["slope", "lithology", "elevation"], "matrix": [[1, 2, 4], ["1/2", 1, 2], ["1/4", "1/2", 1]]}


def format_run_label(run):
    return f"{run['label']}, {run['intervals']} intervals"


def test_changbai_preset_with_ahp_matrix_has_weights_and_kappa_tables(client, study):
    changbai = client.wait_for_analysis(
        client.run_study(study["project_id"], preset="changbai", validation="paper", ahp=AHP_MATRIX)
    )
    assert [run["model"] for run in changbai["runs"]] == ["icm", "rs_icm", "ewm_icm", "ahp_icm"]
    assert changbai["runs"][0]["metrics"]["folds"][0]["held_out"] == 18
    weights = client.get_table_rows(changbai, "weights")
    assert list(weights[0]) == ["factor", *(f"{name}_icm, 8 intervals" for name in ("rs", "ewm", "ahp"))]
    assert {row["factor"]: row["ahp_icm, 8 intervals"] for row in weights} == pytest.approx(
        {"elevation": 1 / 7, "slope": 4 / 7, "lithology": 2 / 7}
    )
    lithology_rows = [
        row for row in client.get_table_rows(changbai["runs"][0], "frequency_ratios") if row["factor"] == "lithology"
    ]
    assert sum(row["landslide_count"] for row in lithology_rows) == pytest.approx(42)
    assert len(client.get_table_rows(changbai, "class_areas")) == 16
    first, second = (classify_mapped_cells(client, run) for run in changbai["runs"][:2])
    assert client.get_table_rows(changbai, "kappa")[0]["kappa"] == pytest.approx(
        cohen_kappa_score(first, second), abs=1e-4
    )


def test_study_tables_match_run_metrics(client, study):
    aucs = [run["metrics"]["auc"] for run in study["runs"]]
    assert client.get_table_rows(study, "auc") == [
        {"model": "rf", "validation": "spatial", "4 intervals": aucs[1], "8 intervals": aucs[0]},
        {"model": "fr", "validation": "spatial", "4 intervals": aucs[3], "8 intervals": aucs[2]},
    ]
    difference = client.get_table_rows(study, "auc_differences")[1]
    assert (difference["first"], difference["second"]) == ("rf, 8 intervals", "fr, 8 intervals")
    assert difference["low"] < difference["difference"] == pytest.approx(aucs[0] - aucs[2])
    assert difference["high"] > aucs[0] - aucs[2]
    assert [row["intervals"] for row in client.get_table_rows(study, "interval_choice")] == [
        4 if auc_at_4 >= auc_at_8 - 0.01 else 8 for auc_at_8, auc_at_4 in (aucs[:2], aucs[2:])
    ]
    friedman_rows = client.get_table_rows(study, "friedman")
    assert [row["among"] for row in friedman_rows] == ["all runs", "rf", "fr", "8 intervals", "4 intervals"]
    # The sum of three frequency ratios exceeds the forest's vote fraction in almost every cell.
    assert friedman_rows[3]["kendalls_w"] > 0.8
    assert 30 < friedman_rows[3]["squares"] < 50
    assert len(client.get_table_rows(study, "pairwise")) == 6 + 4


@pytest.mark.parametrize("name", ["auc_differences", "pairwise", "kappa"])
def test_run_parameter_filters_pairwise_table(client, study, name):
    selected_runs = [client.wait_for_analysis(study)["runs"][index] for index in (3, 0, 2)]
    labels = set(map(format_run_label, selected_runs))
    expected = [row for row in client.get_table_rows(study, name) if {row["first"], row["second"]} <= labels]
    assert len(expected) >= 3
    assert client.get_table_rows(study, name, "?" + "&".join(f"run={run['id']}" for run in selected_runs)) == expected
    tables_url = f"/studies/{study['id']}/tables"
    assert_problem(client.get(f"{tables_url}/{name}.csv?run={study['id']}"), 422, "invalid_request", "not a run")
    assert_problem(client.get(f"{tables_url}/auc.csv?run={selected_runs[0]['id']}"), 422, "invalid_request", name)


def test_report_of_large_study_pairs_its_run_with_highest_auc_runs(resources, client, study, monkeypatch):
    monkeypatch.setattr(report_sections, "_MAX_COMPARED_RUNS", 2)
    worst, *_, best = sorted(client.wait_for_analysis(study)["runs"], key=lambda run: run["metrics"]["auc"])
    with resources.begin_transaction() as session:
        (view,) = load_study_views(session, [session.get_one(StudyRecord, study["id"])])
        tables = {
            table.name: table
            for table in report_sections.load_report_tables(session, view, session.get_one(MapRecord, worst["id"]))
        }
    for table in (tables["kappa"], tables["auc_differences"]):
        assert [set(row[:2]) for row in table.rows] == [set(map(format_run_label, (worst, best)))]
        assert "highest AUC" in table.title
    assert len(tables["auc"].rows) == 2


def test_analysis_scores_by_cell_split_and_refits_uncached_fold_models(server, client, study):
    (run,) = client.run_study(study["project_id"], models=[FAST_MODEL], validation="cell")["runs"]
    cell_split_metrics = run["metrics"]
    assert any("random split" in note for note in client.get_json(f"/runs/{run['id']}")["notes"])
    first_run = study["runs"][0]
    assert (
        first_run["metrics"]["cell_split"]["auc"]
        == cell_split_metrics["auc"]
        == cell_split_metrics["cell_split"]["auc"]
    )
    assert (
        cell_split_metrics["auc"] > first_run["metrics"]["auc"]
        and "inflates" in cell_split_metrics["cell_split"]["label"]
    )

    (analysis_worker,) = server.find_children("headscarp.analysis")
    analysis_worker.suspend()
    try:
        repeated_study = client.run_study(study["project_id"], models=[FAST_MODEL])
        pending_response = client.get(f"/runs/{repeated_study['runs'][0]['id']}/tables/importance.csv")
        shutil.rmtree(server.data_dir / "cache")
    finally:
        analysis_worker.resume()
    assert_problem(pending_response, 409, "not_ready", repeated_study["analysis_job_id"])
    assert client.get_table_rows(
        client.wait_for_analysis(repeated_study)["runs"][0], "importance"
    ) == client.get_table_rows(first_run, "importance")


@pytest.mark.parametrize("collection", ["runs", "studies"])
def test_every_table_matches_across_json_csv_and_xlsx(client, study, collection):
    path = f"/{collection}/{(study if collection == 'studies' else study['runs'][0])['id']}/tables"
    names = client.get_json(path)
    workbook = openpyxl.load_workbook(io.BytesIO(client.get(f"{path}.xlsx").content))
    assert workbook.sheetnames == names
    assert {"scores", "confusion", "out_of_bag", "importance", "one_factor", "two_factor", "histogram"} < set(names)
    for name in names:
        table = client.get_json(f"{path}/{name}.json")
        header, *rows = csv.reader(io.StringIO(client.get(f"{path}/{name}.csv").content.decode("utf-8-sig")))
        assert (header, len(rows)) == (table["columns"], len(table["rows"])) and rows
        assert list(list(workbook[name].values)[-1]) == pytest.approx(table["rows"][-1])
    disposition = client.get(f"{path}/scores.xlsx").headers["content-disposition"]
    assert disposition == f'attachment; filename="study-1{"-rf-8" * path.startswith("/runs")}-scores.xlsx"'
    assert_problem(client.get(f"{path}/nothing.csv"), 404, "no_such_table", "scores")


def test_formula_like_names_are_exported_as_text(client, project, tmp_path):
    client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp(60, 60)), name="=1+1")
    rocks = write_vector(
        tmp_path / "rocks.gpkg", [make_cell_box(0, 0, 60, 15), make_cell_box(0, 15, 60, 45)], rock=["@SUM(A1)", "Löss"]
    )
    client.upload_layers(project, "factor", rocks)
    points = [make_cell_center(*cell) for cell in np.random.default_rng(0).choice(60, (30, 2))]
    client.upload_layers(project, "inventory", write_vector(tmp_path / "slides.gpkg", points))
    study = client.wait_for_analysis(client.run_study(project, models=["woe"]))
    workbook = openpyxl.load_workbook(io.BytesIO(client.get(f"/studies/{study['id']}/tables.xlsx").content))
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert {"=1+1", "@SUM(A1)", "Löss"} < {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}
    assert '"\'@SUM(A1)"' in client.get(f"/studies/{study['id']}/tables/weights_of_evidence.csv").text


def test_failed_run_reports_its_error_and_other_runs_are_analyzed(client, area):
    project = create_populated_project(client, area)
    models = ["icm", {"name": "rs_icm", "radius": 1}, "woe"]
    accepted = client.request_json("POST", f"/projects/{project}/studies", {"models": models})
    job = client.wait_for_job(accepted["job_id"])
    assert (job["status"], job["error"]["code"]) == ("failed", "no_weights")
    assert job["message"].startswith("1 of 3 runs failed, and the others are kept. rs_icm, 8 intervals: Every rough")
    study = client.wait_for_analysis(accepted)
    assert [(bool(run["metrics"]), bool(run["error"])) for run in study["runs"]] == [
        (True, False),
        (False, True),
        (True, False),
    ]
    assert_problem(client.get(f"/runs/{study['runs'][1]['id']}/susceptibility.tif"), 409, "run_not_finished", "radius")
    assert [(row["first"], row["second"]) for row in client.get_table_rows(study, "kappa")] == [
        ("icm, 8 intervals", "woe, 8 intervals")
    ]


def test_analysis_that_ends_during_table_request_is_not_reported_as_failed(
    server, resources, client, study, monkeypatch
):
    (analysis_worker,) = server.find_children("headscarp.analysis")
    load_summaries = RunRecordLoader.load_summaries

    def load_summaries_then_finish_analysis(loader):
        summaries = load_summaries(loader)
        analysis_worker.resume()
        client.wait_for_analysis(new_study)
        return summaries

    monkeypatch.setattr(RunRecordLoader, "load_summaries", load_summaries_then_finish_analysis)
    analysis_worker.suspend()
    try:
        new_study = client.run_study(study["project_id"], models=["fr"])
        with resources.begin_transaction() as session:
            catalog = get_run_tables(session, session.get_one(MapRecord, new_study["runs"][0]["id"]))
            with pytest.raises(ConflictError) as raised:
                catalog.build_table("importance")
    finally:
        analysis_worker.resume()
    assert raised.value.code == "not_ready"
    assert new_study["analysis_job_id"] in raised.value.detail
