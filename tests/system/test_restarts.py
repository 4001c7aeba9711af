"""What an API client observes when one service restarts or the whole server stops."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from rich.progress import Progress

from harness.server import Server, wait_until
from headscarp_backend.client.api import ApiClient
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.supervisor.embedded_servers import resolve_server_urls
from tests.support.files import make_ramp, write_raster
from tests.support.jobs import RESPONSE_TIMEOUT_SECONDS, create_stalled_job, start_long_poll
from tests.support.projects import count_project_rows


@pytest.fixture(scope="module")
def dedicated_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("restarts") / "data") as server, server.create_client() as client:
        resources = Resources(
            resolve_server_urls(Settings(data_dir=server.data_dir, database_url=None, redis_url=None))
        )
        yield server, client, resources
        resources.engine.dispose()


def test_upload_is_retried_and_stored_once_if_the_api_dies_before_responding(dedicated_server, tmp_path):
    server, client, resources = dedicated_server
    project = client.create_project()
    responses = []
    (api,) = server.find_children("headscarp_backend.app")
    (redis,) = server.find_children("redis-server")
    client.event_hooks["response"] = [responses.append]
    # The API sends the job to Redis between the commit and the response, so suspending Redis blocks it there.
    redis.suspend()
    try:
        arguments = f"/projects/{project}/layers", [write_raster(tmp_path / "a.tif", make_ramp())], {"role": "factor"}
        upload = ThreadPoolExecutor(1).submit(ApiClient(client, Progress(disable=True)).upload_files, *arguments)
        wait_until(lambda: count_project_rows(resources, project), "the commit")
        api.kill()
    finally:
        redis.resume()
    job_id = upload.result()["job_id"]
    assert [response.headers.get("idempotent-replayed") for response in responses] == ["true"]
    layers = client.get_json(f"/projects/{project}/layers")
    assert [layer["id"] for layer in layers] == client.get_job_result(job_id)["layer_ids"]


def test_long_poll_survives_a_database_restart(dedicated_server):
    server, client, resources = dedicated_server
    job = create_stalled_job(resources, client.create_project())
    response = start_long_poll(client, job)
    (database,) = server.find_children("bin/postgres")
    database.send_signal(signal.SIGINT)
    database.wait(RESPONSE_TIMEOUT_SECONDS)
    wait_until(lambda: client.delete(job).is_success, "the database")
    assert response.result(RESPONSE_TIMEOUT_SECONDS).json()["status"] == "dismissed"


def test_shutdown_responds_to_pending_long_polls(dedicated_server):
    server, client, resources = dedicated_server
    response = start_long_poll(client, create_stalled_job(resources, client.create_project()))
    server.stop()
    assert response.result().json()["status"] == "running"
