"""Migration 0007 converts the studies, runs and scenarios of release 0.3.0."""

import json
import uuid
from types import SimpleNamespace

import pytest
from psycopg.conninfo import make_conninfo
from sqlalchemy import select, text
from sqlalchemy.orm import Session

from headscarp.models.registry import read_settings
from headscarp.reports.run_tables import build_model_labels
from headscarp.results import RunResult
from headscarp_backend.features.studies.results import build_run_result
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.jobs.payloads import ScenarioPayload
from headscarp_backend.storage.database import create_database_engine
from headscarp_backend.storage.migrations import migrate_database
from headscarp_backend.storage.orm import FileRecord, JobRecord, MapRecord, RunRecord, ScenarioRecord, StudyRecord

GRID = {"crs": "EPSG:32633", "transform": [10, 0, 500_000, 0, -10, 5_000_000], "height": 4, "width": 4}
MODELS = [
    read_settings(fields).model_dump(mode="json")
    for fields in ({"name": "rf", "trees": 5}, {"name": "rf", "trees": 9, "encoding": "none"}, {"name": "fr"})
]
SETTINGS = {"models": MODELS, "intervals": [8], "validation": "cell", "terrain": {"factors": ["slope"]}}
RESULT = {
    "metrics": {"auc": 0.75, "folds": []},
    "roc": {"false_positive_rate": [0, 1], "true_positive_rate": [0, 1]},
    "rates": None,
    "classing": {"method": "equal", "count": 2},
    "class_areas": [{"name": "low", "lower": 0, "upper": 1, "area_km2": 1, "area_share": 1, "landslide_share": 1}],
    "frequency_ratios": [],
    "notes": ["A note."],
}


def insert_row(connection, table, **values):
    """Insert a row into `table`, and return its id if it has one."""
    parameters = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in values.items()}
    placeholders = ", ".join(f":{name}" for name in values)
    connection.execute(text(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({placeholders})"), parameters)
    return values.get("id")


def insert_old_rows(connection):
    """Insert a study, a finished scenario, and a running scenario whose source is deleted. Return their ids."""
    user_id = insert_row(connection, "users", id=uuid.uuid4(), name="analyst", is_administrator=True)
    project_id = insert_row(connection, "projects", id=uuid.uuid4(), owner_id=user_id, name="Old", is_synthetic=True)

    def insert_record(table, **values):
        return insert_row(connection, table, **{"id": uuid.uuid4(), "project_id": project_id} | values)

    def insert_layer(role, name):
        return insert_record("layer_versions", role=role, name=name, options={}, audit={}, contents={})

    def insert_job(kind, study_id, status):
        values = {"title": "", "progress": 0, "message": "", "attempts": 1}
        return insert_record("jobs", kind=kind, arguments={"study_id": str(study_id)}, status=status, **values)

    def insert_study(kind, status, version_ids, results, **values):
        study_id = uuid.uuid4()
        job_id = insert_job(kind, study_id, status)
        analysis_job_id = insert_job("analysis", study_id, "accepted")
        settings = SETTINGS | {"models": MODELS[: len(results)]}
        jobs = {"job_id": job_id, "analysis_job_id": analysis_job_id}
        insert_record("studies", id=study_id, settings=settings, grid=GRID, **jobs, **values)
        for position, version_id in enumerate(version_ids):
            insert_row(connection, "study_inputs", study_id=study_id, position=position, version_id=version_id)
        run_ids = [
            insert_record("runs", study_id=study_id, position=index, model=MODELS[index], intervals=8, result=result)
            for index, result in enumerate(results)
        ]
        return SimpleNamespace(id=study_id, run_ids=run_ids, **jobs)

    dem, inventory = insert_layer("dem", "dem"), insert_layer("inventory", "landslides")
    slope, roads = insert_layer("factor", "slope"), insert_layer("features", "roads")
    study = insert_study("study", "running", [slope, inventory, dem, roads], [RESULT, RESULT, None])
    version_ids = [dem, roads, insert_layer("factor", "steeper"), insert_layer("features", "bypass"), inventory]
    names = ["slope", "distance to roads", "slope (2)", "distance to roads"]
    basis = {"run_id": str(study.run_ids[0]), "factor_names": names}
    finished = insert_study("application", "successful", version_ids, [RESULT], basis=basis, fates=b"\0\1")
    running = insert_study("application", "running", version_ids, [None], basis=basis | {"run_id": str(uuid.uuid4())})
    for run_id in (study.run_ids[0], finished.run_ids[0]):
        insert_record("files", run_id=run_id, name="susceptibility.tif", size=0, sha256="")
    insert_record("publications", number=1, run_id=finished.run_ids[0], edition={}, is_public=False)
    return SimpleNamespace(study=study, finished=finished, running=running)


@pytest.fixture(scope="module")
def migrated(resources):
    """A session on a migrated database, with the ids of the rows that it had before."""
    name = f"migration_{uuid.uuid4().hex}"
    with resources.begin_transaction(autocommit=True) as session:
        session.execute(text(f"CREATE DATABASE {name}"))
    engine = create_database_engine(make_conninfo(resources.settings.database_url, dbname=name))
    try:
        migrate_database(engine, "0006")
        with engine.begin() as connection:
            ids = insert_old_rows(connection)
        migrate_database(engine)
        with Session(engine) as session:
            yield SimpleNamespace(session=session, **vars(ids))
    finally:
        engine.dispose()
        with resources.begin_transaction(autocommit=True) as session:
            session.execute(text(f"DROP DATABASE {name}"))


def list_factor_names(inputs):
    return [(layer.version.name, layer.factor_name) for layer in inputs]


def test_runs_keep_their_ids_labels_and_results(migrated):
    study = migrated.session.get_one(StudyRecord, migrated.study.id)
    assert [run.map.id for run in study.runs] == migrated.study.run_ids
    assert [run.map.provenance.label for run in study.runs] == build_model_labels(MODELS)
    assert [run.map.is_ready for run in study.runs] == [True, True, False]
    assert build_run_result(study.runs[0].map) == RunResult.model_validate(RESULT)


def test_study_inputs_get_the_factor_names_that_their_models_know(migrated):
    study = migrated.session.get_one(StudyRecord, migrated.study.id)
    expected = [("slope", "slope (2)"), ("landslides", None), ("dem", None), ("roads", "distance to roads")]
    assert list_factor_names(study.inputs) == expected
    assert [list_factor_names(run.map.inputs) for run in study.runs] == [expected, expected, []]


def test_studies_with_a_basis_become_scenarios(migrated):
    session = migrated.session
    assert session.scalars(select(StudyRecord.id)).all() == [migrated.study.id]
    assert set(session.scalars(select(RunRecord.id))) == set(migrated.study.run_ids)
    scenario = session.get_one(ScenarioRecord, migrated.finished.id)
    assert scenario.inventory_statuses == b"\0\1"
    assert list_factor_names(scenario.inputs) == [
        ("dem", None),
        ("roads", "distance to roads"),
        ("steeper", "slope (2)"),
        ("bypass", "distance to roads"),
        ("landslides", None),
    ]
    (view,) = load_study_views(session, [scenario])
    assert view.applies_run == migrated.study.run_ids[0]
    assert [(run.id, run.label, run.metrics.auc) for run in view.runs] == [(migrated.finished.run_ids[0], "rf", 0.75)]


def test_files_and_publications_refer_to_maps(migrated):
    scenario_map_id = migrated.finished.run_ids[0]
    assert set(migrated.session.scalars(select(FileRecord.map_id))) == {migrated.study.run_ids[0], scenario_map_id}
    assert migrated.session.scalar(text("SELECT map_id FROM publications")) == scenario_map_id


def test_running_scenario_job_finds_its_map_and_inputs(migrated):
    job = migrated.session.get_one(JobRecord, migrated.running.job_id)
    scenario = migrated.session.get_one(ScenarioRecord, ScenarioPayload.from_job(job).scenario_id)
    assert (job.status, scenario.map_id, scenario.map.is_ready) == ("running", migrated.running.run_ids[0], False)
    assert len(scenario.inputs) == 5
    assert migrated.session.get(MapRecord, scenario.source_map_id) is None


def test_only_the_queued_analysis_of_a_scenario_is_completed(migrated):
    statuses = [
        migrated.session.get_one(JobRecord, owner.analysis_job_id).status
        for owner in (migrated.study, migrated.finished)
    ]
    assert statuses == ["accepted", "successful"]
