import uuid
from datetime import UTC, datetime, timedelta

import pytest

from harness.server import suspend_processes, wait_until
from headscarp_backend.features.jobs.schemas import JobView
from headscarp_backend.jobs.leases import JobLease, LeaseLostError
from headscarp_backend.jobs.sweeper import CONFIRMATION_SWEEP_COUNT, JobSweeper
from tests.support.projects import SLOW_MODEL, assert_problem, count_project_rows, create_populated_project, execute_sql


@pytest.fixture(scope="module")
def populated_project(client, area):
    return create_populated_project(client, area)


@pytest.fixture
def suspended_workers(server):
    """Suspend the workers, so that jobs wait."""
    with suspend_processes(*server.find_children("headscarp_worker")):
        yield


def start_study(client, project, *models):
    return client.request_json("POST", f"/projects/{project}/studies", {"models": models})


def test_progress_increases_and_names_each_stage(client, populated_project):
    job_id = start_study(client, populated_project, SLOW_MODEL)["job_id"]
    snapshots = []

    def has_ended():
        snapshots.append(client.get_json(f"/jobs/{job_id}"))
        return snapshots[-1]["status"] not in ("accepted", "running")

    wait_until(has_ended, "the study")
    progress = [job["progress"] for job in snapshots]
    assert (progress, progress[-1]) == (sorted(progress), 100)
    assert len({job["message"] for job in snapshots if "Training model" in job["message"]}) >= 3


def test_cancelled_study_stops_keeps_its_finished_runs_and_never_blocks_an_import(
    client, populated_project, project, area
):
    accepted = start_study(
        client, populated_project, "fr", *({"name": "rf", "trees": 5000 - offset} for offset in range(15))
    )
    wait_until(lambda: client.get_json(f"/studies/{accepted['id']}")["runs"][0]["metrics"], "the first run")
    client.upload_layers(project, "factor", area.dem)
    assert client.get_json(f"/jobs/{accepted['job_id']}")["status"] == "running"

    assert client.request_json("DELETE", f"/jobs/{accepted['job_id']}")["status"] == "dismissed"
    # Its 15 forests would take many minutes, so the next job shows that the worker is free.
    assert (
        client.wait_for_job(start_study(client, populated_project, "fr")["job_id"], timeout=60)["status"]
        == "successful"
    )
    study = client.get_json(f"/studies/{accepted['id']}")
    assert (study["status"], [bool(run["metrics"]) for run in study["runs"]]) == ("dismissed", [True] + [False] * 15)
    assert [row["8 intervals"] is None for row in client.get_table_rows(study, "auc")] == [False] + [True] * 15
    assert_problem(client.get(f"/studies/{study['id']}/tables.xlsx"), 409, "not_analysed")
    client.get_job_result(client.request_json("POST", f"/studies/{study['id']}/analysis")["job_id"])
    assert {row["model"] for row in client.get_table_rows(study, "importance")} == {"fr"}


def test_queued_import_blocks_studies_and_cancelling_it_leaves_no_rows(
    client, resources, populated_project, area, suspended_workers
):
    initial_counts = count_project_rows(resources, populated_project)
    job_id = client.post_layer_files(populated_project, "factor", area.factors["ndvi"]).json()["job_id"]
    assert client.get_json(f"/jobs/{job_id}")["status"] == "accepted"
    assert_problem(client.post(f"/projects/{populated_project}/studies"), 409, "layer_not_ready", "“ndvi.tif”")
    client.request_json("DELETE", f"/jobs/{job_id}")
    assert count_project_rows(resources, populated_project) == initial_counts


def test_cancelling_a_finished_job_changes_nothing(client, populated_project):
    job = client.wait_for_job(start_study(client, populated_project, "fr")["job_id"])
    assert client.request_json("DELETE", f"/jobs/{job['id']}") == job


def test_run_that_kills_its_worker_is_retried_after_the_other_runs(server, client, populated_project):
    # An ensemble overlaps no other run, so the last run cannot finish before the worker is killed.
    accepted = start_study(client, populated_project, "fr", {"name": "auto", "members": 50, "trees": 1000}, "icm")

    def get_finished_flags():
        return [bool(run["metrics"]) for run in client.get_json(f"/studies/{accepted['id']}")["runs"]]

    wait_until(lambda: get_finished_flags()[0], "the first run")
    server.find_children("headscarp.models")[0].kill()
    assert wait_until(lambda: (flags := get_finished_flags())[2] and flags, "the last run") == [True, False, True]
    client.request_json("DELETE", f"/studies/{accepted['id']}")


def test_job_without_heartbeats_is_requeued_and_fails_after_three_attempts(
    client, resources, populated_project, suspended_workers
):
    job_id = start_study(client, populated_project, "fr")["job_id"]
    for expected in ("accepted", "accepted", "failed"):
        lease = JobLease.acquire_next(resources, uuid.UUID(job_id), "a worker that goes silent")
        execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 minute' WHERE id = :id", id=job_id)
        wait_until(lambda: client.get_json(f"/jobs/{job_id}")["status"] != "running", "the sweeper")
        assert client.get_json(f"/jobs/{job_id}")["status"] == expected
        with pytest.raises(LeaseLostError), resources.begin_transaction() as session:
            lease.complete_job(session, {})
    assert client.get_json(f"/jobs/{job_id}")["error"]["code"] == "worker_died"


def test_job_is_requeued_only_after_consecutive_sweeps_without_a_heartbeat(
    server, client, resources, populated_project, suspended_workers
):
    def get_status_after(sweep_count):
        execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 hour' WHERE id = :id", id=job_id)
        for _ in range(sweep_count):
            sweeper.sweep_jobs()
        return execute_sql(resources, "SELECT status FROM jobs WHERE id = :id", id=job_id)[0][0]

    job_id, sweeper = start_study(client, populated_project, "fr")["job_id"], JobSweeper(resources)
    JobLease.acquire_next(resources, uuid.UUID(job_id), "a worker that is connecting again")
    with suspend_processes(*server.find_children("headscarp_backend.app")):
        assert get_status_after(CONFIRMATION_SWEEP_COUNT - 1) == "running"
        execute_sql(resources, "UPDATE jobs SET seen_at = now() WHERE id = :id", id=job_id)
        sweeper.sweep_jobs()
        assert (get_status_after(CONFIRMATION_SWEEP_COUNT - 1), get_status_after(1)) == ("running", "accepted")
    client.request_json("DELETE", f"/jobs/{job_id}")


def test_remaining_time_of_a_resumed_job_follows_its_rate_since_resuming(client, populated_project):
    job = client.wait_for_job(start_study(client, populated_project, "fr")["job_id"])
    resumption = {"started_at": datetime.now(UTC) - timedelta(hours=1), "started_from": 60, "progress": 70}
    assert JobView(**job | resumption | {"status": "running"}).seconds_left == pytest.approx(3 * 3600, abs=100)
    assert "started_from" not in job
