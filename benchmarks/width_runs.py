"""Time the lists, the tables and the page in a project of 1,000 runs: one study of 400, and 600 studies of one.

Eleven of the runs are trained. The others are copies of their records, with no files.
"""

import uuid
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright
from sqlalchemy import inspect
from sqlalchemy.orm import Session

from benchmarks.width_areas import StepTimer, import_area
from harness.browser import launch_browser
from harness.client import Client, Json
from headscarp.models.base import ModelSettings
from headscarp_backend.features.maps.readiness import get_model_provenance
from headscarp_backend.settings import Settings
from headscarp_backend.storage.orm import RunRecord, StudyRecord
from headscarp_backend.storage.schemas.maps import MapProvenance
from headscarp_backend.supervisor.data_directory import open_temporary_session

_INTERVALS = list(range(4, 14))
_MODEL_COUNT = 40
_SINGLE_RUN_STUDY_COUNT = 600
_TREE_COUNT = 10
_TABLE_NAMES = ("auc", "scores", "class_areas", "importance", "interval_choice", "friedman")
_PAIRWISE_TABLE_NAMES = ("auc_differences", "pairwise", "kappa")


def create_thousand_runs(client: Client, data_dir: Path) -> Json:
    """Create the project on the server whose data is in `data_dir`, and return its study of 400 runs."""
    project = import_area(client, "ecuador")[0]
    models = [{"name": "rf", "trees": _TREE_COUNT}]
    single_run_study = client.wait_for_analysis(client.run_study(project, models=models))
    large_study = client.wait_for_analysis(client.run_study(project, models=models, intervals=_INTERVALS))
    with open_temporary_session(Settings(data_dir=data_dir, database_url=None, redis_url=None)) as session:
        _add_run_copies(session, session.get_one(StudyRecord, large_study["id"]))
        original = session.get_one(StudyRecord, single_run_study["id"])
        for _ in range(_SINGLE_RUN_STUDY_COUNT - 1):
            study = _copy_record(original)
            session.add(study)
            study.runs = [_copy_run(original.runs[0], study, original.runs[0].model, 0)]
    return large_study


def _copy_record(record: Any, **changes: Any) -> Any:
    """Return a copy of the stored columns of `record`, with a new id and with `changes`."""
    mapper = inspect(record).mapper
    keys = [mapper.get_property_by_column(column).key for column in mapper.local_table.columns]
    return type(record)(**{key: getattr(record, key) for key in keys} | {"id": uuid.uuid4()} | changes)


def _copy_run(run: RunRecord, study: StudyRecord, model: ModelSettings, position: int) -> RunRecord:
    """Return a copy of `run` and of its map's record, as the run of `model` at `position` in `study`."""
    source = get_model_provenance(run.map).model_copy(update={"study_id": study.id, "settings": model})
    label = f"rf (trees {model.model_dump()['trees']})" if position else model.name
    map_record = _copy_record(run.map, provenance=MapProvenance(kind="run", label=label, model=source))
    return _copy_record(run, id=map_record.id, map=map_record, study_id=study.id, model=model, position=position)


def _add_run_copies(session: Session, study: StudyRecord) -> None:
    """Copy the runs of `study` and their kappas until it has `_MODEL_COUNT` models."""
    trained_runs = list(study.runs)
    original_ids = {str(run.id): str(run.id) for run in trained_runs}
    for index in range(1, _MODEL_COUNT):
        for run in trained_runs:
            model = run.model.model_copy(update={"trees": _TREE_COUNT + index})
            run_copy = _copy_run(run, study, model, len(original_ids))
            session.add(run_copy)
            original_ids[str(run_copy.id)] = str(run.id)
    kappas = study.kappas or {}
    study.kappas = {
        first: {second: kappas[original_ids[first]][original_ids[second]] for second in original_ids}
        for first in original_ids
    }


def time_rest_requests(client: Client, study: Json, time_step: StepTimer) -> None:
    """Time the lists, tables and exports of `study` through the REST API, each under `time_step`."""
    study_url = f"/studies/{study['id']}"
    run_id = study["runs"][0]["id"]
    paths = {
        "List every study, with its runs": f"/projects/{study['project_id']}/studies",
        "Read the study of 400": study_url,
        "Read one of its runs": f"/runs/{run_id}",
        "List its tables": f"{study_url}/tables",
        **{f"Its table `{name}`": f"{study_url}/tables/{name}.csv" for name in _TABLE_NAMES},
        **{
            f"Its table `{name}`, of 79,800 pairs or more": f"{study_url}/tables/{name}.csv"
            for name in _PAIRWISE_TABLE_NAMES
        },
    }
    for title, path in paths.items():
        with time_step(title):
            client.get(path).raise_for_status()
    for name in ("classes.qml", "report.pdf"):
        with time_step(f"Export `{name}` of one of its runs"):
            client.get_job_result(client.request_json("POST", f"/runs/{run_id}/exports", {"name": name})["job_id"])


def time_page_actions(client: Client, address: str, study: Json, time_step: StepTimer) -> None:
    """Time the map and the comparison page of `study` in a browser at `address`, each step under `time_step`."""
    with sync_playwright() as playwright, launch_browser(playwright) as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(300_000)
        page.request.post(f"{address}/api/v1/sign-in", data={"token": client.key})
        with time_step("The page: open a run's map"):
            page.goto(f"{address}/#/projects/{study['project_id']}/runs/{study['runs'][0]['id']}")
            page.locator('img.leaflet-tile-loaded[src*="style=classes"]').first.wait_for()
        with time_step("The page: open Compare, until every chart is drawn"):
            page.locator("nav.tabs >> text=Compare").click()
            for title in ("Differences in AUC", "Significance of differences", "Kappa between", "Friedman's test"):
                page.locator("h3, figcaption", has_text=title).first.wait_for()
        with time_step("The page: sort the runs"):
            page.locator("th button", has_text="Prediction rate").click()
            page.locator("th[aria-sort]").wait_for()
        with time_step("The page: show all 1,000 in that table"):
            page.locator("button", has_text="Show all 1,000 runs").click()
            page.locator('table[aria-label="Runs"] tbody tr:nth-child(1000)').wait_for()
