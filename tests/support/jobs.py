"""Steps that tests of waiting on a job share."""

import uuid
from concurrent.futures import ThreadPoolExecutor

from headscarp_backend.storage.orm import JobRecord
from tests.support.projects import execute_sql

# This is shorter than the 60 s long poll, so a request that returns only at its timeout fails the test.
RESPONSE_TIMEOUT_SECONDS = 45


def create_stalled_job(resources, project):
    """Insert a running job that no worker holds and that the sweeper ignores, and return its path."""
    with resources.begin_transaction() as session:
        job = JobRecord(
            project_id=uuid.UUID(project), kind="screening", title="Endless", arguments={}, status="running"
        )
        session.add(job)
    execute_sql(resources, "UPDATE jobs SET seen_at = now() + interval '1 day' WHERE id = :id", id=job.id)
    return f"/jobs/{job.id}"


def start_long_poll(client, job):
    """Return the future of a long poll on `job`, once a later request shows that the poll is waiting."""
    response = ThreadPoolExecutor(1).submit(client.get, job, params={"wait": 60})
    assert client.get(job, params={"wait": 0.5}).json()["status"] == "running"
    assert not response.done()
    return response
