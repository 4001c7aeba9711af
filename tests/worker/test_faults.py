"""Faults in real processes, each paused at a known point of its work. The tests share one server."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import psutil
import pytest
import shapely

from harness.server import Server, suspend_processes, wait_for_broker_poll_timeout, wait_until
from headscarp.synthetic.study_area import write_synthetic_area
from headscarp_backend.broker import MODEL_QUEUE
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.supervisor.embedded_servers import resolve_server_urls
from tests.support.accounts import add_project_member, create_signed_in_user
from tests.support.projects import (
    FAST_MODEL,
    assert_problem,
    count_project_rows,
    create_populated_project,
    decode_raster,
    execute_sql,
    get_study_center,
)
from tests.support.publications import extract_pdf_pages, publish_run
from tests.worker import fault_injection
from tests.worker.breakpoints import (
    ALL_CHECKPOINTS,
    IMPORTING,
    PREDICTING,
    STORING,
    STORING_ANY_FILE,
    TRAINING,
    UPLOADING,
    Breakpoints,
)

FACTORS = "elevation", "slope"
SHEET_SERIES = {"paper": "A4", "orientation": "landscape", "scale": 120_000}
FIRST_FOLD = "checkpoint models 0"
SHARED_STAGES = "solar_radiation", "samples", "models", "index", "disagreement", "applicability"
needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="A peer needs a core of its own.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Workers that each use one core can share a study on one machine.
    environment = {"HEADSCARP_CHECKPOINT_SECONDS": "0", "LOKY_MAX_CPU_COUNT": "1"}
    with Server(tmp_path_factory.mktemp("faults") / "data", environment=environment) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with server.create_client() as client:
        yield client


@pytest.fixture(scope="module")
def resources(server):
    settings = Settings(data_dir=server.data_dir, database_url=None, redis_url=None, checkpoint_seconds=0)
    resources = Resources(resolve_server_urls(settings))
    yield resources
    resources.engine.dispose()


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    """A strip of six blocks."""
    return write_synthetic_area(tmp_path_factory.mktemp("strip"), 40, 2600, cell_size=25, landslide_count=60)


@pytest.fixture(scope="module")
def baseline(client, area):
    """A study of two runs, each with its map's bytes and its scores."""
    study = client.run_study(create_populated_project(client, area, FACTORS), models=["fr", FAST_MODEL])
    return client.wait_for_analysis(study) | {"outcomes": [get_outcome(client, run) for run in study["runs"]]}


@pytest.fixture(scope="module")
def installed_breakpoints(resources):
    return Breakpoints(resources)


@pytest.fixture
def breakpoints(server, client, resources, installed_breakpoints, baseline):
    """The breakpoints, with the analysis worker suspended, since analyses would only cost time."""
    with suspend_processes(*server.find_children("headscarp.analysis")):
        yield installed_breakpoints
        installed_breakpoints.remove_events()
        for (job_id,) in execute_sql(resources, "SELECT id FROM jobs WHERE status IN ('accepted', 'running')"):
            client.request_json("DELETE", f"/jobs/{job_id}")
    assert execute_sql(resources, "SELECT count(*) FROM checkpoints") == [(0,)]


@pytest.fixture(scope="module")
def second_host(server, resources, tmp_path_factory):
    def find_new_profiles():
        profiles = resources.broker.get_worker_profiles()
        return [(name, profile) for name, profile in profiles.items() if name not in local_names]

    directory = tmp_path_factory.mktemp("second") / "host"
    is_small = fault_injection.can_mount(directory.parent)
    prefix = fault_injection.build_small_volume_prefix(directory, 32) if is_small else ()
    (local_worker,) = server.find_children("headscarp.models")
    local_names = local_worker.cmdline()[-1:]
    with server.run_remote_worker(directory, prefix) as parent:
        ((name, profile),) = wait_until(find_new_profiles, "the second worker")
        parent.children()[0].suspend()
        wait_for_broker_poll_timeout()
        volume = Path(f"/proc/{parent.pid}/root{directory}") if is_small else None
        log_path = directory.with_suffix(".log")
        yield SimpleNamespace(parent=parent, name=name, profile=profile, log_path=log_path, volume=volume)


@pytest.fixture
def second_worker(second_host):
    """A second worker for studies, with a cache of its own. It is suspended until a test resumes it."""
    yield (worker := second_host.parent.children()[0])
    with suppress(psutil.NoSuchProcess):
        worker.suspend()
        wait_for_broker_poll_timeout()


@pytest.fixture
def peer(resources, second_host, second_worker):
    """The second worker, kept registered while it is suspended, so that it is sent tasks but cannot take the job."""

    def register_peer():
        resources.broker.register_worker(MODEL_QUEUE, second_host.name, second_host.profile)

    register_peer()
    with run_periodically(register_peer, 1, "The registration"):
        yield second_worker


def get_outcome(client, run):
    view = client.get_json(f"/runs/{run['id']}")
    return client.download_map(run), view["metrics"]["auc"], view["class_areas"]


def start_study(client, project, *models):
    return client.request_json("POST", f"/projects/{project}/studies", {"models": models or [FAST_MODEL]})


def list_runs(client, accepted):
    return client.get_json(f"/studies/{accepted['id']}")["runs"]


def wait_for_outcomes(client, accepted):
    client.get_job_result(accepted["job_id"])
    return [get_outcome(client, run) for run in list_runs(client, accepted)]


def assert_no_map(client, run):
    assert client.get_json(f"/runs/{run['id']}")["metrics"] is None
    assert_problem(client.get(f"/runs/{run['id']}/susceptibility.tif"), 409, "run_not_finished")


def upload_slope(client, project, area):
    return client.post_layer_files(project, "factor", area.factors["slope"]).json()["job_id"]


def test_deleting_a_project_frees_its_space(server, client, resources, breakpoints, area, tmp_path):
    def get_table_size():
        return execute_sql(resources, "SELECT pg_total_relation_size('file_pieces')")[0][0]

    def upload_padded_dem(project):
        """Upload a GeoTIFF with 8 MB of incompressible bytes after its end."""
        (path := tmp_path / "dem.tif").write_bytes(area.dem.read_bytes() + np.random.default_rng(0).bytes(8_000_000))
        client.upload_layers(project, "factor", path)
        return project

    def list_cache_entries():
        return set((server.data_dir / "cache").iterdir())

    initial_entries = list_cache_entries()
    project = upload_padded_dem(create_populated_project(client, area, ["slope"]))
    client.download_map(client.run_study(project, models=["fr"])["runs"][0])
    peak_size = get_table_size()
    assert len(list_cache_entries() - initial_entries) >= 3
    client.request_json("DELETE", f"/projects/{project}")
    assert count_project_rows(resources, project) == {}
    wait_until(lambda: list_cache_entries() == initial_entries, "the cache cleanup")
    # Nothing was stored after it, so the tables' files shrink.
    wait_until(lambda: get_table_size() < peak_size - 7_000_000, "the vacuum")

    # Here a hole is left, which only compacting gives back.
    earlier, later = upload_padded_dem(client.create_project()), upload_padded_dem(client.create_project())
    peak_size = get_table_size()
    client.request_json("DELETE", f"/projects/{earlier}")
    assert re.search(r"from [\d.]+ MB to [\d.]+ MB", server.run_command("compact", check=True).stdout)
    assert 8_000_000 < get_table_size() < peak_size - 7_000_000
    assert (
        client.update_layer(*client.get_json(f"/projects/{later}/layers"), {"name": "Read again"})["status"] == "ready"
    )


@pytest.mark.parametrize(
    "fault",
    [
        fault_injection.kill_worker,
        fault_injection.kill_api,
        fault_injection.kill_redis,
        fault_injection.kill_postgres,
        fault_injection.deliver_twice,
        fault_injection.delete_cache,
    ],
)
def test_fault_during_upload_import_training_or_prediction_loses_nothing_and_changes_no_map(
    server, client, resources, breakpoints, area, baseline, fault
):
    project, other = create_populated_project(client, area, FACTORS[:1]), client.create_project()
    breakpoints.add_events(IMPORTING, UPLOADING)
    job_id = upload_slope(client, project, area)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(client.post_layer_files, other, "factor", area.factors["ndvi"])
        try:
            breakpoints.wait_until_reached(IMPORTING)
            breakpoints.wait_until_reached(UPLOADING)
            fault(server, resources, client, job_id)
            statuses = [layer["status"] for layer in client.get_json(f"/projects/{project}/layers")]
            assert (statuses, count_project_rows(resources, other)) == (["ready", "ready", "importing"], {})
        finally:
            breakpoints.remove_events()
    # An upload is acknowledged and imported, or else leaves nothing.
    if fault is fault_injection.kill_api:
        assert isinstance(sending.exception(), httpx.TransportError)
    elif fault is fault_injection.kill_postgres:
        assert_problem(sending.result(), 503, "database_unavailable")
    else:
        client.get_job_result(sending.result().json()["job_id"])
    assert bool(count_project_rows(resources, other)) == (
        fault not in (fault_injection.kill_api, fault_injection.kill_postgres)
    )
    client.get_job_result(job_id)
    assert count_project_rows(resources, project) == dict.fromkeys(["layers", "layer_versions", "uploads", "files"], 3)

    # The breakpoints in training and prediction are added once the first run has passed them.
    breakpoints.add_events(STORING)
    accepted, waiting = start_study(client, project, "fr", FAST_MODEL), start_study(client, project, "fr")
    breakpoints.wait_until_reached(STORING)
    breakpoints.add_events(TRAINING, PREDICTING)
    breakpoints.remove_events(STORING)
    for event in (TRAINING, PREDICTING):
        breakpoints.wait_until_reached(event)
        fault(server, resources, client, accepted["job_id"])
        finished, unfinished = list_runs(client, accepted)
        assert get_outcome(client, finished) == baseline["outcomes"][0]
        assert_no_map(client, unfinished)
        breakpoints.remove_events(event)
    assert wait_for_outcomes(client, accepted) == baseline["outcomes"]
    assert wait_for_outcomes(client, waiting) == baseline["outcomes"][:1]
    # A checkpoint that was computed again would have been saved again.
    assert [checkpoint for _, checkpoint in breakpoints.list_checkpoints(accepted["job_id"])] == 2 * ALL_CHECKPOINTS


def test_upload_while_the_broker_is_down_is_imported_later(server, client, resources, breakpoints, area, project):
    (redis,) = server.find_children("redis-server")
    # Its parent cannot start it again meanwhile.
    with suspend_processes(redis.parent()):
        redis.kill()
        job_id = upload_slope(client, project, area)
        assert client.get_json(f"/jobs/{job_id}")["status"] == "accepted"
    assert client.get_job_result(job_id)["layer_ids"]


def test_broken_connections_use_no_attempts_but_three_worker_deaths_fail_the_job(
    server, client, resources, breakpoints, area, project
):
    breakpoints.add_events(IMPORTING)
    job_id, seen_pids = upload_slope(client, project, area), set()
    for _ in range(4):
        (pid,) = breakpoints.wait_until_reached(IMPORTING, excluded_pids=seen_pids)
        execute_sql(resources, "SELECT pg_terminate_backend(:pid)", pid=pid)
        seen_pids.add(pid)
    for _ in range(3):
        seen_pids |= breakpoints.wait_until_reached(IMPORTING, excluded_pids=seen_pids)
        fault_injection.kill_worker(server, resources, client, job_id)
    assert client.wait_for_job(job_id)["error"]["code"] == "worker_died"
    breakpoints.remove_events()
    assert client.update_layer(*client.get_json(f"/projects/{project}/layers"))["status"] == "ready"


def test_second_host_resumes_the_job_of_a_frozen_worker_which_then_writes_nothing(
    server, client, resources, breakpoints, baseline, second_worker
):
    breakpoints.add_events(STORING)
    accepted = start_study(client, baseline["project_id"])
    breakpoints.wait_until_reached(STORING)
    (worker,) = server.find_children("headscarp.models")
    with suspend_processes(worker):
        second_worker.resume()
        breakpoints.remove_events()
        execute_sql(
            resources, "UPDATE jobs SET seen_at = now() - interval '30 s' WHERE id = :id", id=accepted["job_id"]
        )
        assert wait_for_outcomes(client, accepted) == baseline["outcomes"][1:]
        second_worker.suspend()
        wait_for_broker_poll_timeout()
    assert wait_for_outcomes(client, start_study(client, baseline["project_id"], "fr")) == baseline["outcomes"][:1]
    assert [checkpoint for _, checkpoint in breakpoints.list_checkpoints(accepted["job_id"])] == ALL_CHECKPOINTS
    files = execute_sql(resources, "SELECT name FROM files WHERE map_id = :id", id=list_runs(client, accepted)[0]["id"])
    assert sorted(files) == [("model.npz",), ("susceptibility.tif",)]


def test_full_database_rejects_an_upload_and_keeps_one_whose_import_fails(
    client, resources, breakpoints, area, project
):
    breakpoints.add_events("file slope.tif", IMPORTING, error="disk_full")
    assert_problem(client.post_layer_files(project, "factor", area.factors["slope"]), 507, "disk_full")
    assert count_project_rows(resources, project) == {}

    breakpoints.remove_events("file slope.tif")
    assert client.wait_for_job(upload_slope(client, project, area))["error"]["code"] == "disk_full"
    (layer,) = client.get_json(f"/projects/{project}/layers")
    assert (layer["status"], layer["version_id"]) == ("needs_input", None)
    assert_problem(client.post(f"/projects/{project}/studies"), 409, "layer_not_ready", "disk is full")
    breakpoints.remove_events()
    assert client.update_layer(layer)["status"] == "ready"


@pytest.mark.parametrize("event", [TRAINING, PREDICTING, STORING])
def test_full_database_fails_a_study_and_exposes_no_partial_result(client, breakpoints, baseline, event):
    breakpoints.add_events(event, error="disk_full")
    accepted = start_study(client, baseline["project_id"], "fr")
    assert client.wait_for_job(accepted["job_id"])["error"]["code"] == "disk_full"
    assert_no_map(client, *list_runs(client, accepted))


def test_full_worker_disk_fails_a_study_only_if_eviction_frees_nothing(
    server, client, breakpoints, baseline, second_worker, second_host
):
    if not (volume := second_host.volume):
        pytest.skip("This account may not mount a volume of its own.")
    with suspend_processes(*server.find_children("headscarp.models")), ExitStack() as stack:
        stack.callback((volume / "filler").unlink, missing_ok=True)
        wait_for_broker_poll_timeout()
        second_worker.resume()

        # The job evicts older cache entries and succeeds.
        breakpoints.add_events(PREDICTING)
        accepted = start_study(client, baseline["project_id"])
        breakpoints.wait_until_reached(PREDICTING)
        fault_injection.fill_volume(volume / "cache", last_used=0)
        breakpoints.remove_events()
        assert wait_for_outcomes(client, accepted) == baseline["outcomes"][1:]
        assert list((volume / "cache").glob("filler")) == []

        breakpoints.add_events(TRAINING)
        accepted = start_study(client, baseline["project_id"])
        breakpoints.wait_until_reached(TRAINING)
        fault_injection.fill_volume(volume)
        breakpoints.remove_events()
        assert client.wait_for_job(accepted["job_id"])["error"]["code"] == "disk_full"
        assert_no_map(client, *list_runs(client, accepted))


def test_interrupted_application_resumes_from_its_blocks_and_other_jobs_restart(
    server, client, resources, breakpoints, area, baseline
):
    def interrupt_job(event, method, path, body):
        breakpoints.add_events(event)
        accepted = client.request_json(method, f"/runs/{run['id']}/{path}", body)
        paused_pids = breakpoints.wait_until_reached(event)
        execute_sql(resources, "SELECT pg_terminate_backend(:pid)", pid=min(paused_pids))
        breakpoints.wait_until_reached(event, excluded_pids=paused_pids)
        assert get_outcome(client, run) == baseline["outcomes"][1]
        breakpoints.remove_events()
        client.get_job_result(accepted["job_id"])
        return accepted

    project = create_populated_project(client, area, FACTORS)
    (run,) = client.run_study(project, models=[FAST_MODEL])["runs"]
    replacement = {"replace": {"slope": client.get_json(f"/projects/{project}/layers")[1]["id"]}}
    applied = interrupt_job(PREDICTING, "POST", "applications", replacement)
    # A scenario's GeoTIFF has a tag that names its source, so only the cells can be the same.
    scenario_map, run_map = wait_for_outcomes(client, applied)[0][0], baseline["outcomes"][1][0]
    assert decode_raster(scenario_map).tobytes() == decode_raster(run_map).tobytes()
    assert [checkpoint for _, checkpoint in breakpoints.list_checkpoints(applied["job_id"])] == [
        f"checkpoint {stage} {block}" for stage in ("index", "applicability") for block in range(6)
    ]
    interrupt_job(STORING, "PUT", "classes", {"method": "equal", "count": 2})
    assert [entry["name"] for entry in client.get_json(f"/runs/{run['id']}")["class_areas"]] == ["low", "high"]


@pytest.fixture(scope="module")
def published(client, area):
    """Two publications, in a project of their own so that the baseline's project stays unchanged."""
    project = create_populated_project(client, area, FACTORS)
    study = client.wait_for_analysis(client.run_study(project, models=[FAST_MODEL, "fr"]))
    run_ids = [run["id"] for run in study["runs"]]
    first, second = (publish_run(client, run, accept_no_skill=True)["id"] for run in study["runs"])
    geometry = shapely.Point(*get_study_center(study).values()).buffer(0.002).__geo_interface__
    override = {"geometry": geometry, "level": 3, "reason": "Tension cracks", "author": "planner", "date": "2026-05-04"}
    return SimpleNamespace(
        project=project, study=study["id"], run_ids=run_ids, first=first, second=second, override=override
    )


def start_job_of_kind(client, published, kind):
    run_path, study_path = f"/runs/{published.run_ids[0]}", f"/studies/{published.study}"
    path, body = {
        "preview": (f"{run_path}/zoning-previews", {}),
        "publication": (f"{run_path}/publications", {}),
        "amendment": (f"/publications/{published.second}/amendments", {"overrides": [published.override]}),
        "comparison": (f"/publications/{published.second}/changes", {"since": published.first}),
        "sheets": (f"/publications/{published.first}/sheets", {"paper": "A4"}),
        "figure": (f"{study_path}/figures", {"subject": "maps", "format": "png"}),
        "envelope": (f"/projects/{published.project}/envelopes", {"runs": published.run_ids}),
        "density": (f"{study_path}/density-maps", {"radius": 150}),
    }[kind]
    return client.request_json("POST", path, body)["job_id"]


def list_stored_results(resources, project):
    """Return the id, name and hash of each file, publication and finished map of `project`."""
    statement = """
        SELECT id, name, sha256 FROM files WHERE project_id = :id
        UNION SELECT id, 'publication', '' FROM publications WHERE project_id = :id
        UNION SELECT id, 'map', md5(class_areas::text) FROM maps WHERE project_id = :id AND class_areas IS NOT NULL
    """
    return set(execute_sql(resources, statement, id=project))


def delete_job(resources, job_id):
    """Delete `job_id` with its files, so that an equal request is computed again."""
    execute_sql(resources, "DELETE FROM jobs WHERE id = :id", id=job_id)


@pytest.mark.parametrize(
    ("kind", "event"),
    [
        ("preview", STORING_ANY_FILE),
        # These jobs are paused after they have written other files.
        ("publication", "file cautions.tif"),
        ("amendment", "file cautions.tif"),
        ("envelope", "file governing.tif"),
        ("comparison", "file sites.json"),
        ("sheets", STORING_ANY_FILE),
        ("figure", STORING_ANY_FILE),
        ("density", STORING_ANY_FILE),
    ],
)
def test_cancelled_or_interrupted_job_stores_nothing_and_its_retry_stores_the_same_result(
    server, client, resources, published, breakpoints, kind, event
):
    def describe_new_results():
        # PDFs and GeoPackages record when they were written.
        new_results = list_stored_results(resources, published.project) - earlier_results
        return sorted(
            (name, None if name.endswith((".pdf", ".gpkg")) else content_hash) for _, name, content_hash in new_results
        )

    def collect_results(job_id):
        """Wait for `job_id`, describe its results, and then discard them so that its request can be repeated."""
        publication_id = client.get_job_result(job_id).get("publication_id")
        results = describe_new_results()
        if publication_id:
            client.request_json("DELETE", f"/publications/{publication_id}")
        delete_job(resources, job_id)
        return results

    earlier_results = list_stored_results(resources, published.project)
    assert (expected := collect_results(start_job_of_kind(client, published, kind)))

    earlier_results = list_stored_results(resources, published.project)
    breakpoints.add_events(event)
    job_id = start_job_of_kind(client, published, kind)
    seen_pids = breakpoints.wait_until_reached(event)
    assert client.request_json("DELETE", f"/jobs/{job_id}")["status"] == "dismissed"
    assert describe_new_results() == []

    job_id = start_job_of_kind(client, published, kind)
    (pid,) = breakpoints.wait_until_reached(event, excluded_pids=seen_pids)
    if kind == "publication":
        fault_injection.kill_worker(server, resources, client, job_id)
    else:
        # The database sees what it would at the worker's death, and the test need not wait for a restart.
        execute_sql(resources, "SELECT pg_terminate_backend(:pid)", pid=pid)
    breakpoints.wait_until_reached(event, excluded_pids={*seen_pids, pid})
    assert describe_new_results() == []
    breakpoints.remove_events()
    assert collect_results(job_id) == expected
    numbers = execute_sql(resources, "SELECT number FROM publications WHERE project_id = :id", id=published.project)
    assert sorted(numbers) == [(number + 1,) for number in range(len(numbers))]


def start_sheet_series(client, published, **changes):
    return client.request_json("POST", f"/publications/{published.first}/sheets", SHEET_SERIES | changes)["job_id"]


def test_killed_sheet_series_resumes_from_its_finished_sheets(server, client, resources, published, breakpoints):
    def wait_for_pages(job_id):
        client.get_job_result(job_id)
        pages = extract_pdf_pages(client.get(f"/jobs/{job_id}/file").content)
        delete_job(resources, job_id)
        return pages

    expected_pages = wait_for_pages(start_sheet_series(client, published))
    assert len(expected_pages) >= 3
    breakpoints.add_events("checkpoint sheet 1")
    job_id = start_sheet_series(client, published)
    seen_pids = breakpoints.wait_until_reached("checkpoint sheet 1")
    fault_injection.kill_worker(server, resources, client, job_id)
    breakpoints.wait_until_reached("checkpoint sheet 1", excluded_pids=seen_pids)
    assert_problem(client.get(f"/jobs/{job_id}/file"), 409, "not_ready")
    breakpoints.remove_events()
    assert wait_for_pages(job_id) == expected_pages
    # A sheet that was drawn again would have been saved again.
    assert [checkpoint for _, checkpoint in breakpoints.list_checkpoints(job_id)] == [
        f"checkpoint sheet {index}" for index in range(len(expected_pages) - 1)
    ]


def test_interrupted_analysis_completes_without_the_cache(server, client, resources, installed_breakpoints, baseline):
    installed_breakpoints.add_events("file responses.npz")
    study = client.run_study(baseline["project_id"], models=[FAST_MODEL])
    (pid,) = installed_breakpoints.wait_until_reached("file responses.npz")
    fault_injection.delete_cache(server, resources, client, None)
    execute_sql(resources, "SELECT pg_terminate_backend(:pid)", pid=pid)
    installed_breakpoints.remove_events()
    (run,) = client.wait_for_analysis(study)["runs"]
    assert client.get_table_rows(run, "importance") == client.get_table_rows(baseline["runs"][1], "importance")


def test_cancelling_a_study_deletes_its_checkpoints(client, resources, breakpoints, baseline):
    breakpoints.add_events(PREDICTING)
    job_id = start_study(client, baseline["project_id"])["job_id"]
    breakpoints.wait_until_reached(PREDICTING)
    assert execute_sql(resources, "SELECT count(*) FROM checkpoints") == [(9,)]
    client.request_json("DELETE", f"/jobs/{job_id}")
    breakpoints.remove_events()
    client.run_study(baseline["project_id"], models=["fr"])
    assert [checkpoint for _, checkpoint in breakpoints.list_checkpoints(job_id)] == ALL_CHECKPOINTS[:9]


def test_study_yields_to_another_user_before_another_project_of_its_own_user(
    server, client, resources, breakpoints, area, baseline
):
    same_user_project = create_populated_project(client, area, FACTORS)
    with closing(create_signed_in_user(server, client)) as other:
        other_project = create_populated_project(other, area, FACTORS)
        breakpoints.add_events(TRAINING)
        large = start_study(client, baseline["project_id"])
        breakpoints.wait_until_reached(TRAINING)
        same_user, small = start_study(client, same_user_project, "fr"), start_study(other, other_project, "fr")
        execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 s' WHERE status = 'accepted'")
        breakpoints.remove_events()
        assert wait_for_outcomes(other, small) == wait_for_outcomes(client, same_user) == baseline["outcomes"][:1]
    assert wait_for_outcomes(client, large) == baseline["outcomes"][1:]
    checkpoints = breakpoints.list_checkpoints(*(study["job_id"] for study in (large, same_user, small)))
    assert [job for job, _ in checkpoints[:4]] == [large["job_id"]] * 3 + [small["job_id"]]
    assert [checkpoint for job, checkpoint in checkpoints if job == large["job_id"]] == ALL_CHECKPOINTS


def test_point_explanation_completes_while_other_workers_are_busy_and_the_project_is_locked(
    server, client, breakpoints, area, baseline, project
):
    breakpoints.add_events(IMPORTING, STORING)
    upload_slope(client, project, area), upload_slope(client, project, area)
    start_study(client, baseline["project_id"], "fr")
    breakpoints.wait_until_reached(IMPORTING, count=2)
    breakpoints.wait_until_reached(STORING)
    (worker,) = server.find_children("headscarp.clicks")
    wait_until(lambda: any("llvmlite" in mapping.path for mapping in worker.memory_maps()), "numba to be loaded ahead")
    job_id = client.request_json("POST", f"/runs/{baseline['runs'][1]['id']}/explanations", get_study_center(baseline))[
        "job_id"
    ]
    assert {term["factor"] for term in client.get_job_result(job_id)["contributions"]} == set(FACTORS)


def test_short_job_of_another_user_starts_while_one_user_holds_every_short_worker(
    server, client, breakpoints, area, project
):
    breakpoints.add_events(IMPORTING)
    held_job_ids = [upload_slope(client, project, area) for _ in range(3)]
    breakpoints.wait_until_reached(IMPORTING, count=2)
    with closing(create_signed_in_user(server, client)) as other:
        (layer,) = other.upload_layers(other.create_project(), "inventory", area.inventory)
    assert layer["status"] == "ready"
    statuses = [client.get_json(f"/jobs/{job_id}")["status"] for job_id in held_job_ids]
    assert sorted(statuses) == ["accepted", "running", "running"]


def test_short_job_of_another_user_does_not_wait_for_sheets_or_a_study_to_yield(
    server, client, published, breakpoints, area
):
    breakpoints.add_events("checkpoint sheet 0", TRAINING)
    start_study(client, published.project)
    for scale in (121_000, 122_000):
        start_sheet_series(client, published, scale=scale)
    breakpoints.wait_until_reached("checkpoint sheet 0", count=2)
    breakpoints.wait_until_reached(TRAINING)
    with closing(create_signed_in_user(server, client)) as other:
        (layer,) = other.upload_layers(other.create_project(), "inventory", area.inventory)
    assert layer["status"] == "ready"
    assert len(client.get_json(f"/projects/{published.project}/jobs?status=running")) == 3


def test_standby_worker_does_not_yield_to_a_job_that_it_cannot_take(
    server, client, resources, published, breakpoints, area, project
):
    breakpoints.add_events(IMPORTING)
    for _ in range(3):
        upload_slope(client, project, area)
    breakpoints.wait_until_reached(IMPORTING, count=2)
    execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 s' WHERE status = 'accepted'")
    with closing(create_signed_in_user(server, client)) as other:
        add_project_member(client, published.project, other.user, "viewer")
        other.get_job_result(job_id := start_sheet_series(other, published, scale=123_000))
    assert len(re.findall(f"Job started.*{job_id}", server.read_log())) == 1


def test_cancelling_a_job_that_reports_no_progress_restarts_its_worker(
    server, client, resources, breakpoints, baseline
):
    path = f"/runs/{baseline['runs'][0]['id']}/exports"
    with resources.engine.begin() as connection:
        # The handler blocks in a read, which nothing in its own process can interrupt.
        connection.exec_driver_sql("LOCK file_pieces")
        fault_injection.delete_cache(server, resources, client, None)
        job_id = client.request_json("POST", path, {"name": "classes.tif"})["job_id"]
        wait_until(lambda: execute_sql(resources, "SELECT 1 FROM pg_locks WHERE NOT granted"), "the blocked read")
        worker = fault_injection.find_job_worker(server, resources, job_id)
        assert client.request_json("DELETE", f"/jobs/{job_id}")["status"] == "dismissed"
        wait_until(lambda: not worker.is_running(), "the worker to exit")
    assert client.get_job_result(client.request_json("POST", path, {"name": "classes.tif"})["job_id"])


def test_cancelling_does_not_wait_for_a_job_that_holds_the_project_lock(client, breakpoints, baseline):
    breakpoints.add_events(STORING)
    accepted = start_study(client, baseline["project_id"], "fr")
    breakpoints.wait_until_reached(STORING)
    assert client.request_json("DELETE", f"/jobs/{accepted['job_id']}")["status"] == "dismissed"
    assert_no_map(client, *list_runs(client, accepted))


def start_paused_study(client, breakpoints, project, *models):
    """Start a study, and return once its owner is paused after the first fold."""
    breakpoints.add_events(FIRST_FOLD)
    accepted = start_study(client, project, *models)
    breakpoints.wait_until_reached(FIRST_FOLD)
    return accepted


def wait_for_peer_item(breakpoints, job_id, item):
    wait_until(lambda: item in breakpoints.list_saved_items(job_id, by_owner=False), f"the peer to save {item}")


def wait_for_task_end(second_host, job_id, status):
    pattern = f'Task ended.*{job_id}.*"status": "{status}"'
    wait_until(lambda: re.search(pattern, second_host.log_path.read_text()), f"a task that is {status}")


@needs_two_cores
def test_two_workers_share_every_stage_and_store_the_same_bytes_as_one(
    server, client, resources, breakpoints, area, second_host, peer
):
    def wait_for_stored_results(accepted):
        client.get_job_result(accepted["job_id"])
        (run,) = list_runs(client, accepted)
        files = execute_sql(resources, "SELECT name, sha256 FROM files WHERE map_id = :id", id=run["id"])
        results = "SELECT scores, class_areas, classing, distribution, rates, details FROM runs JOIN maps USING (id)"
        return sorted(files), execute_sql(resources, f"{results} WHERE id = :id", id=run["id"])

    project = create_populated_project(client, area, [])
    model = {"name": "auto", "members": 2, "trees": 20}
    client.upload_layers(project, "dem", area.dem)
    expected = wait_for_stored_results(start_study(client, project, model))
    assert len(expected[0]) == 5
    fault_injection.delete_cache(server, resources, client, None)

    # The workers start the terrain stages together, and the owner is then paused at the first item of each stage.
    breakpoints.add_events("tasks solar_radiation", *(f"checkpoint {stage} 0" for stage in SHARED_STAGES))
    accepted = start_study(client, project, model)
    job_id = accepted["job_id"]
    breakpoints.wait_until_reached("tasks solar_radiation")
    peer.resume()
    breakpoints.wait_until_reached("tasks solar_radiation", count=2)
    breakpoints.remove_events("tasks solar_radiation")
    for stage in SHARED_STAGES:
        breakpoints.wait_until_reached(f"checkpoint {stage} 0", owner_only=True)
        for index in range(1, 6):
            wait_for_peer_item(breakpoints, job_id, f"{stage} {index}")
        assert [job["kind"] for job in client.get_json(f"/projects/{project}/jobs?status=running")] == ["study"]
        breakpoints.remove_events(f"checkpoint {stage} 0")
    assert wait_for_stored_results(accepted) == expected
    # The owner repeated none of the peer's items.
    assert breakpoints.list_saved_items(job_id, by_owner=True) == ["twi 0", *(f"{stage} 0" for stage in SHARED_STAGES)]
    assert "A task failed" not in second_host.log_path.read_text()


@needs_two_cores
def test_worker_that_starts_during_a_stage_is_sent_its_remaining_tasks(
    client, resources, breakpoints, baseline, second_host, second_worker
):
    resources.broker.unregister_worker(MODEL_QUEUE, second_host.name)
    accepted = start_paused_study(client, breakpoints, baseline["project_id"])
    assert execute_sql(resources, "SELECT count(*) FROM tasks WHERE job_id = :id", id=accepted["job_id"]) == [(0,)]
    second_worker.resume()
    wait_until(lambda: second_host.name in resources.broker.get_worker_profiles(), "the registration")
    # The owner looks for peers every second.
    time.sleep(3)
    breakpoints.add_events("checkpoint models 1")
    breakpoints.remove_events(FIRST_FOLD)
    wait_for_peer_item(breakpoints, accepted["job_id"], "models 5")
    breakpoints.remove_events()
    assert wait_for_outcomes(client, accepted) == baseline["outcomes"][1:]


@needs_two_cores
def test_peer_takes_a_job_before_tasks_that_were_queued_earlier(client, breakpoints, baseline, peer):
    shared = start_paused_study(client, breakpoints, baseline["project_id"])
    breakpoints.restrict_to_job(shared["job_id"])
    later = start_study(client, baseline["project_id"], "fr")
    peer.resume()
    wait_for_peer_item(breakpoints, shared["job_id"], "models 1")
    job_ids = [job_id for job_id, _ in breakpoints.list_checkpoints(shared["job_id"], later["job_id"])]
    assert job_ids == [later["job_id"]] * len(ALL_CHECKPOINTS) + [shared["job_id"]] * 5
    breakpoints.remove_events()
    assert wait_for_outcomes(client, later) + wait_for_outcomes(client, shared) == baseline["outcomes"]


@needs_two_cores
def test_peer_leaves_its_task_for_a_job_and_then_returns(client, breakpoints, baseline, second_host, peer):
    breakpoints.add_events(paused_event := "checkpoint models 3")
    shared = start_paused_study(client, breakpoints, baseline["project_id"])
    breakpoints.restrict_to_job(shared["job_id"])
    peer.resume()
    breakpoints.wait_until_reached(paused_event)
    later = start_study(client, baseline["project_id"], "fr")
    # The peer polls for waiting jobs four times a second.
    time.sleep(2)
    breakpoints.remove_events(paused_event)
    wait_for_task_end(second_host, shared["job_id"], "preempted")
    assert wait_for_outcomes(client, later) == baseline["outcomes"][:1]
    wait_for_peer_item(breakpoints, shared["job_id"], "models 1")
    breakpoints.remove_events()
    assert wait_for_outcomes(client, shared) == baseline["outcomes"][1:]


@needs_two_cores
def test_cancelling_a_study_stops_its_peer_and_leaves_no_task_or_checkpoint(
    client, resources, breakpoints, baseline, second_host, peer
):
    breakpoints.add_events(paused_event := "checkpoint models 3")
    job_id = start_paused_study(client, breakpoints, baseline["project_id"])["job_id"]
    peer.resume()
    breakpoints.wait_until_reached(paused_event)
    client.request_json("DELETE", f"/jobs/{job_id}")
    time.sleep(2)
    breakpoints.remove_events()
    wait_for_task_end(second_host, job_id, "superseded")
    assert breakpoints.list_saved_items(job_id, by_owner=False) == ["models 5", "models 4", "models 3"]
    leftovers = "SELECT job_id FROM checkpoints UNION SELECT job_id FROM tasks"
    wait_until(lambda: execute_sql(resources, leftovers) == [], "the sweeper")


@needs_two_cores
@pytest.mark.parametrize("fault", ["suspend", "kill"])
def test_peer_that_freezes_or_dies_during_a_task_changes_no_result(client, breakpoints, baseline, peer, fault):
    breakpoints.add_events(paused_event := "checkpoint models 3")
    accepted = start_paused_study(client, breakpoints, baseline["project_id"])
    peer.resume()
    breakpoints.wait_until_reached(paused_event)
    getattr(peer, fault)()
    breakpoints.remove_events()
    assert wait_for_outcomes(client, accepted) == baseline["outcomes"][1:]
    assert breakpoints.list_saved_items(accepted["job_id"], by_owner=False)[:2] == ["models 5", "models 4"]
