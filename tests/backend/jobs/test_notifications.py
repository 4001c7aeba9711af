import asyncio

import httpx

from tests.support.jobs import RESPONSE_TIMEOUT_SECONDS, create_stalled_job, start_long_poll
from tests.support.projects import assert_problem, execute_sql


def test_long_poll_returns_when_its_job_ends_or_has_ended(client, resources, project):
    job = create_stalled_job(resources, project)
    response = start_long_poll(client, job)
    client.delete(job)
    assert response.result(RESPONSE_TIMEOUT_SECONDS).json()["status"] == "dismissed"
    assert client.get(job, params={"wait": 60}, timeout=RESPONSE_TIMEOUT_SECONDS).json()["status"] == "dismissed"
    assert_problem(client.get(job, params={"wait": 61}), 422, "invalid_request", "wait")


def test_long_poll_returns_404_when_its_job_is_deleted(client, resources, project):
    response = start_long_poll(client, create_stalled_job(resources, project))
    # Deleting the project would cancel the job first, and either could end the wait.
    execute_sql(resources, "DELETE FROM jobs WHERE project_id = :id", id=project)
    assert_problem(response.result(RESPONSE_TIMEOUT_SECONDS), 404, "not_found")


def test_more_long_polls_than_database_connections_do_not_block_other_requests(client, resources, project):
    job = create_stalled_job(resources, project)

    async def send_long_polls():
        limits = httpx.Limits(max_connections=None)
        options = {"headers": client.headers, "limits": limits, "timeout": RESPONSE_TIMEOUT_SECONDS, "trust_env": False}
        async with httpx.AsyncClient(base_url=client.base_url, **options) as async_client:
            responses = asyncio.gather(*(async_client.get(job, params={"wait": 60}) for _ in range(120)))
            await asyncio.sleep(0.2)
            assert (await async_client.get(job, params={"wait": 1})).json()["status"] == "running"
            await async_client.delete(job)
            return [response.json().get("status") for response in await responses]

    assert asyncio.run(send_long_polls()) == ["dismissed"] * 120
