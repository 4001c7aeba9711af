"""A job yields to a newly arrived user. This process is the worker, and no checkpoint ever falls due."""

import uuid
from contextlib import closing
from datetime import timedelta

import pytest

from harness.server import suspend_processes, wait_for_broker_poll_timeout, wait_until
from headscarp_backend.jobs.leases import JobLease, YieldRequestedError
from headscarp_worker.runtime.execution import run_job
from headscarp_worker.runtime.executor import JobExecutor
from tests.support.accounts import create_signed_in_user
from tests.support.projects import create_populated_project, execute_sql
from tests.worker.runtime.test_distribution import LabelStage


@pytest.fixture(scope="module")
def users(server, client, area):
    """The clients of two users, each with a project, while the server's own worker for studies is suspended."""
    with closing(create_signed_in_user(server, client)) as other:
        users = [(user, create_populated_project(user, area, ("slope",))) for user in (client, other)]
        with suspend_processes(*server.find_children("headscarp.models")):
            wait_for_broker_poll_timeout()
            yield users


@pytest.fixture
def submit_study(client, resources, users, monkeypatch):
    """Return a function that queues a study for the user at an index, as if it had waited for a second."""
    job_ids = []

    def submit_study(user_index):
        user, project_id = users[user_index]
        job_ids.append(user.request_json("POST", f"/projects/{project_id}/studies", {"models": ["fr"]})["job_id"])
        execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 s' WHERE id = :id", id=job_ids[-1])
        return uuid.UUID(job_ids[-1])

    monkeypatch.setattr(resources, "settings", resources.settings.model_copy(update={"checkpoint_seconds": 3600}))
    yield submit_study
    for job_id in job_ids:
        client.request_json("DELETE", f"/jobs/{job_id}")


def is_asked_to_yield(lease):
    lease._send_heartbeat()
    try:
        lease.progress.report(0)
    except YieldRequestedError:
        return True
    return False


def test_study_yields_at_next_progress_report_and_keeps_finished_items(client, resources, submit_study):
    job_id = submit_study(0)
    other_job_ids = []

    def run_stage(lease):
        def wait_in_third_item(index):
            if index == 2:
                other_job_ids.append(submit_study(1))
                wait_until(lambda: lease.progress.report(0), "the request to yield")

        JobExecutor(lease, "run").run_stage(LabelStage("first attempt", wait_in_third_item), lease.progress)

    run_job(lambda: JobLease.acquire_next(resources, job_id, "worker"), run_stage)

    assert execute_sql(resources, "SELECT status, attempts FROM jobs WHERE id = :id", id=job_id) == [("accepted", 0)]
    other_lease = JobLease.acquire_next(resources, job_id, "worker")
    assert [other_lease.job.id] == other_job_ids
    lease = JobLease.acquire_next(resources, job_id, "worker")
    JobExecutor(lease, "run").run_stage(stage := LabelStage("second attempt"), lease.progress)
    assert list(stage.labels.values()) == ["first attempt"] * 2 + ["second attempt"] * 2


def test_study_does_not_yield_at_once_to_own_user_or_to_user_with_paused_study(resources, submit_study):
    paused = JobLease.acquire_next(resources, submit_study(0), "worker")
    submit_study(0)
    assert not is_asked_to_yield(paused)
    paused.pause_job()
    lease = JobLease.acquire_next(resources, submit_study(1), "worker")
    execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 s' WHERE status = 'accepted'")
    assert lease.job.user_id != paused.job.user_id
    assert not is_asked_to_yield(lease)


def test_resumed_study_yields_to_same_user_again_only_after_saving_work(resources, users, submit_study):
    job_id = submit_study(0)
    JobLease.acquire_next(resources, job_id, "worker").pause_job()
    other_lease = JobLease.acquire_next(resources, submit_study(1), "worker")
    users[1][0].request_json("DELETE", f"/jobs/{other_lease.job.id}")
    lease = JobLease.acquire_next(resources, job_id, "worker")
    other_job_id = submit_study(1)
    assert not is_asked_to_yield(lease)

    users[1][0].request_json("DELETE", f"/jobs/{other_job_id}")
    resources.settings = resources.settings.model_copy(update={"checkpoint_seconds": 0})
    lease.yield_to_queued_job()
    submit_study(1)
    assert is_asked_to_yield(lease)


def test_only_one_of_two_workers_yields_to_a_job(server, resources, submit_study, monkeypatch):
    leases = [JobLease.acquire_next(resources, submit_study(0), name) for name in ("first", "second")]
    other_job_id = submit_study(1)
    # A reservation lasts as long as a job must have waited, and a loaded machine could take the usual second.
    monkeypatch.setattr("headscarp_backend.jobs.leases._MIN_WAIT_BEFORE_YIELD", timedelta(hours=1))
    # The API's sweeper would renew a job that has waited for so long.
    with suspend_processes(*server.find_children("headscarp_backend.app")):
        execute_sql(resources, "UPDATE jobs SET seen_at = now() - interval '1 hour' WHERE id = :id", id=other_job_id)
        assert [is_asked_to_yield(lease) for lease in leases] == [True, False]
