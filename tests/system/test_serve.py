"""The process lifecycle of `headscarp serve`."""

import logging
import signal
import socket
import uuid
from contextlib import suppress

import httpx
import psutil
import pytest
from redis import Redis

from harness.server import Server, wait_until
from headscarp_backend.broker import SHORT_QUEUE, Broker
from headscarp_backend.supervisor.serve import _create_greeting, silence_routine_logs
from tests.support.projects import FAST_MODEL, SLOW_MODEL, create_populated_project


def filter_running(processes):
    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE and process.is_running()
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_running(process)]


def start_slow_study(client, project):
    accepted = client.request_json("POST", f"/projects/{project}/studies", {"models": [SLOW_MODEL]})
    wait_until(lambda: "Training" in client.get_json(f"/jobs/{accepted['job_id']}")["message"], "training")
    return accepted


def test_no_process_survives_a_stop_or_kill_and_restart_resumes_jobs(tmp_path, area):
    private_directory = tmp_path / "closed to others"
    private_directory.mkdir(0o700)
    server = Server(private_directory / ("a deep directory, " * 9) / "données 100%")
    key = server.run_command("key", "create", check=True).stdout.strip()
    with server, server.create_client(key) as client:
        project = create_populated_project(client, area)
        (run,) = client.run_study(project, models=[FAST_MODEL])["runs"]
        expected_map = client.download_map(run)
        interrupted = start_slow_study(client, project)
        processes, sockets = server.list_descendants(), (server.data_dir / "sockets").readlink()
        assert server.stop(signal.SIGINT) == 0
        assert (filter_running(processes), sockets.exists()) == ([], False)

    with server, server.create_client(key) as client:
        wait_until(
            lambda: "Training" in client.get_json(f"/jobs/{interrupted['job_id']}")["message"], "the job to resume"
        )
        processes = server.list_descendants()
        server.stop(signal.SIGKILL)
        wait_until(lambda: not filter_running(processes), "the children to die with their parent", 30)

    with server, server.create_client(key) as client:
        acknowledged = client.post_layer_files(project, "factor", area.factors["ndvi"]).json()["job_id"]
        # Simulate a power failure, in which no process can clean up.
        for process in [psutil.Process(server.process.pid), *server.list_descendants()][::-1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    with server, server.create_client(key) as client:
        assert client.download_map(run) == expected_map
        assert client.get_job_result(acknowledged)["layer_ids"]
        assert client.get_job_result(interrupted["job_id"])["run_ids"]
        processes = server.list_descendants()
        assert server.stop(signal.SIGTERM) == 0
        assert filter_running(processes) == []


def test_second_server_on_same_directory_or_port_fails_without_affecting_the_first(server, client, tmp_path):
    result = server.run_command("serve", "--port", "0", timeout=60)
    assert (result.returncode, "already running" in result.stderr) == (1, True)
    with socket.create_server(("127.0.0.1", 0)) as busy_socket:
        result = Server(tmp_path / "data").run_command("serve", "--port", str(busy_socket.getsockname()[1]), timeout=60)
    assert (result.returncode, "Try another --port" in result.stderr) == (1, True)
    assert client.get("/health").status_code == 200


@pytest.mark.parametrize("command_substring", ["headscarp_backend.app", "redis-server"])
def test_killed_child_process_is_restarted(server, client, project, area, command_substring):
    def is_healthy():
        with suppress(httpx.TransportError):
            return client.get("/health").status_code == 200

    (process,) = server.find_children(command_substring)
    process.kill()
    wait_until(lambda: not filter_running([process]) and is_healthy(), "health")
    assert client.upload_layers(project, "factor", area.dem)[0]["status"] == "ready"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_sign_in_link_is_printed_only_on_a_terminal(resources, monkeypatch, is_terminal):
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    assert ("/#/sign-in/" in _create_greeting(resources, "http://127.0.0.1")) == is_terminal


def test_redis_database_number_isolates_jobs_and_workers(resources):
    url = f"{resources.settings.redis_url}?db=3"
    Broker(url).send_job(uuid.uuid4(), "import")
    assert (Redis.from_url(url).llen(SHORT_QUEUE), Broker(url).has_workers()) == (1, False)


def test_silencing_routine_logs_hides_queued_jobs_but_not_startup_messages(resources, caplog):
    broker = Broker(f"{resources.settings.redis_url}?db=4")
    # caplog restores the levels of these loggers after the test.
    for name in ("headscarp_backend.broker", "headscarp_backend.jobs"):
        caplog.set_level(logging.NOTSET, name)
    caplog.set_level(logging.INFO, "headscarp_backend")
    broker.send_job(uuid.uuid4(), "import")
    assert caplog.messages == ["Job queued"]

    assert silence_routine_logs(resources.settings).log_level == "warning"
    broker.send_job(uuid.uuid4(), "import")
    logging.getLogger("headscarp_backend.supervisor.serve").info("Starting")
    assert caplog.messages == ["Job queued", "Starting"]
