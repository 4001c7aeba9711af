"""A deployment of separate services, started with the compose file's commands, as if behind a TLS proxy."""

import os
import pty
import select
import socket
import stat
from contextlib import closing

import httpx
import psutil
import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.client import Client
from harness.server import Server, wait_until
from harness.tiles import get_tile_path
from tests.support.projects import FAST_MODEL, assert_problem, create_populated_project, get_study_center
from tests.system.compose import COMPOSE_FILE, ComposeStack, load_services

SECRETS = {
    "POSTGRES_PASSWORD": "database-secret",
    "REDIS_PASSWORD": "brokersecret",
    "HEADSCARP_METRICS_TOKEN": "the-secret-of-the-metrics",
}
PUBLIC_URL = "https://maps.example.org"
PROXY_ADDRESS = "127.0.0.2"


@pytest.fixture(scope="module")
def database_url(create_database):
    return create_database()


@pytest.fixture(scope="module")
def stack(tmp_path_factory, database_url):
    variables = SECRETS | {"HEADSCARP_PUBLIC_URL": PUBLIC_URL, "HEADSCARP_SUBNET": f"{PROXY_ADDRESS}/31"}
    with ComposeStack(tmp_path_factory.mktemp("stack"), database_url, variables) as stack:
        stack.start_service("redis")
        assert stack.run_command("migrate").returncode == 0
        wait_until(lambda: stack.is_healthy("redis"), "Redis")
        stack.start_service("api")
        stack.start_service("worker")
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    def is_ready():
        with closing(socket.socket()) as probe:
            is_listening = probe.connect_ex((client.base_url.host, client.base_url.port)) == 0
        return is_listening and client.get("/health").is_success

    with Client(stack.address, stack.run_command("api", "headscarp", "key", "create").stdout.strip()) as client:
        wait_until(is_ready, "the API and the workers", 300)
        yield client


@pytest.fixture(scope="module")
def study(client, area):
    return client.wait_for_analysis(client.run_study(create_populated_project(client, area), models=[FAST_MODEL]))


def request_metrics(stack, token=SECRETS["HEADSCARP_METRICS_TOKEN"]):
    return httpx.get(f"{stack.address}/metrics", headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def sum_metric(stack, name, **labels):
    samples = [
        sample for family in text_string_to_metric_families(request_metrics(stack).text) for sample in family.samples
    ]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def test_compose_requires_passwords_and_publishes_only_the_api_on_loopback():
    for missing in ("POSTGRES_PASSWORD", "REDIS_PASSWORD"):
        with pytest.raises(KeyError, match=missing):
            load_services({name: value for name, value in SECRETS.items() if name != missing})
    services = load_services(SECRETS)
    assert {name: service["ports"] for name, service in services.items() if "ports" in service} == {
        "api": ["127.0.0.1:8000:8000"]
    }
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert "\nUSER 10001:10001\n" in COMPOSE_FILE.with_name("Dockerfile").read_text()


def test_health_checks_pass_and_no_command_line_contains_a_password(stack, client):
    assert stack.is_healthy("api")
    assert stack.is_healthy("worker")
    parents = [psutil.Process(process.pid) for process in stack.processes.values()]
    processes = [process for parent in parents for process in (parent, *parent.children())]
    arguments = [argument for process in processes for argument in process.cmdline()]
    assert [argument for argument in arguments if "secret" in argument] == []


def test_links_cookies_and_client_addresses_are_correct_behind_a_proxy(stack, client, study):
    def sign_in(source, token):
        forwarded = {"X-Forwarded-For": "198.51.100.1, 203.0.113.9"}
        with httpx.Client(transport=httpx.HTTPTransport(local_address=source), trust_env=False) as proxy_client:
            response = proxy_client.post(f"{stack.address}/api/v1/sign-in", json={"token": token}, headers=forwarded)
        (line,) = wait_until(
            lambda: stack.find_log_records("api", request_id=response.headers["x-request-id"]), "its line"
        )
        return response, line["client"]

    address, token = stack.run_command("api", "headscarp", "link").stdout.strip().split("/#/sign-in/")
    response, client_address = sign_in(PROXY_ADDRESS, token)
    assert (address, response.status_code, client_address) == (PUBLIC_URL, 204, "203.0.113.9")
    assert {"Secure" in cookie for cookie in response.headers.get_list("set-cookie")} == {True}
    assert response.headers["strict-transport-security"] == "max-age=31536000"
    assert sign_in("127.0.0.1", "wrong")[1] == "127.0.0.1"
    (tiles,) = client.get_json(f"/runs/{study['runs'][0]['id']}/tilejson.json")["tiles"]
    assert tiles.startswith(f"{PUBLIC_URL}/api/v1/runs/")


def test_logs_link_a_request_to_its_job_and_outcome(stack, client, project, tmp_path):
    (tmp_path / "broken.tif").write_text("not a raster")
    response = client.post_layer_files(project, "factor", tmp_path / "broken.tif")
    job = client.wait_for_job(response.json()["job_id"])
    (ended,) = wait_until(
        lambda: stack.find_log_records("worker", message="Job ended", job_id=job["id"]), "the job's line"
    )
    assert (ended["kind"], ended["status"], ended["code"]) == ("import", "failed", job["error"]["code"])
    queued, completed = stack.find_log_records("api", request_id=response.headers["x-request-id"])
    assert queued["job_id"] == job["id"]
    assert (completed["message"], completed["status"]) == (f"POST /projects/{project}/layers", 202)


def test_request_input_cannot_put_secrets_or_forged_lines_in_logs(stack, client, study):
    token = client.request_json("POST", f"/projects/{study['project_id']}/map-tokens", {"name": "A web map"})["token"]
    tile = f"/runs/{study['runs'][0]['id']}/{get_tile_path(**get_study_center(study))}"
    assert httpx.get(f"{stack.address}/api/v1{tile}?token={token}", trust_env=False).status_code == 200
    for path in ("/projects?q=secret", "/projects/secret", "/secret", "/jobs/secret%0A%7B%7D", "/../../static/secret"):
        last_response = client.get(path, headers={"Cookie": "a=secret", "X-Request-ID": "secret", "Referer": "secret"})
    wait_until(
        lambda: stack.find_log_records("api", request_id=last_response.headers["x-request-id"], route="/static"),
        "the last line",
    )
    assert stack.find_log_records("api", message=f"GET {tile}", status=200)
    logs = stack.read_log("api") + stack.read_log("worker")
    assert [secret for secret in ("secret", token, client.key, "[hidden]") if secret in logs] == []


def test_metrics_require_token_and_count_requests_and_jobs(stack, client, study, database_url):
    for token in ("wrong", client.key):
        assert_problem(request_metrics(stack, token), 401, "not_signed_in")
    labels = {"method": "GET", "route": "/runs/{run_id}/point"}
    for _ in range(3):
        client.get(f"/runs/{study['runs'][0]['id']}/point", params=get_study_center(study))
    client.get(f"/runs/{study['id']}/point", params=get_study_center(study))
    assert [sum_metric(stack, "headscarp_requests_total", **labels, status=status) for status in ("200", "404")] == [
        3,
        1,
    ]
    assert sum_metric(stack, "headscarp_request_seconds_count", **labels) == 4
    assert sum_metric(stack, "headscarp_jobs", kind="study", status="successful") == 1
    assert sum_metric(stack, "headscarp_workers", queue="headscarp.short") == 2
    assert sum_metric(stack, "headscarp_server_up") == 2

    with psycopg.connect(database_url, autocommit=True) as database:
        # `seen_at` is in the future, so that the sweeper does not send the job again.
        update_statement = (
            "UPDATE jobs SET status = %s, created_at = now() - interval '1 hour', seen_at = now() + '1 hour' "
        )
        database.execute(f"{update_statement} WHERE kind = 'study'", ["accepted"])
        ages = [
            sum_metric(stack, "headscarp_queue_age_seconds", queue=f"headscarp.{name}") for name in ("models", "short")
        ]
        database.execute(f"{update_statement} WHERE kind = 'study'", ["successful"])
    assert ages == [pytest.approx(3600, abs=300), 0]


def test_live_backup_restores_maps_and_keys_and_server_logs_nothing_to_a_terminal(stack, client, study, area, tmp_path):
    def read_results(client):
        paths = (
            f"/studies/{study['id']}",
            f"/projects/{project}/layers",
            f"/runs/{run['id']}/{get_tile_path(**get_study_center(study))}",
        )
        return client.download_map(run), [client.get(path).raise_for_status().content for path in paths]

    (run,) = study["runs"]
    project = study["project_id"]
    backup = tmp_path / "backup.zip"
    assert stack.run_command("api", "headscarp", "backup", backup).returncode == 0
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    pty_reader, pty_writer = pty.openpty()
    server = Server(tmp_path / "restored", stderr=pty_writer)
    server.run_command("restore", str(backup), "--keep-keys", check=True)
    with server, server.create_client(client.key) as restored:
        assert read_results(restored) == read_results(client)
        (repeated_run,) = restored.run_study(project, models=[FAST_MODEL])["runs"]
        assert restored.download_map(repeated_run) == client.download_map(run)
        (added,) = restored.upload_layers(project, "factor", area.factors["ndvi"])
        layers = restored.get_json(f"/projects/{project}/layers")
        assert [layer for layer in layers if layer["role"] == "factor"][-1] == added
        assert server.run_command("backup", str(tmp_path / "again.zip")).stdout.startswith("Saved")
        assert_problem(httpx.get(f"{server.address}/metrics", trust_env=False), 401, "not_signed_in")
    assert (os.read(pty_reader, 1000) if select.select([pty_reader], [], [], 0)[0] else b"") == b""
    os.close(pty_reader)
    os.close(pty_writer)


def test_worker_without_shared_storage_resumes_a_study_with_the_same_map(stack, client, study, database_url):
    children = psutil.Process(stack.processes["worker"].pid).children()
    with psycopg.connect(database_url) as database:
        # The first worker cannot read the inventory, so it is certain to be stopped during the study.
        database.execute("LOCK features")
        accepted = client.request_json("POST", f"/projects/{study['project_id']}/studies", {"models": [FAST_MODEL]})
        wait_until(
            lambda: stack.find_log_records("worker", message="Job started", job_id=accepted["job_id"]), "the study"
        )
        assert stack.stop_service("worker") == 0
    assert [child for child in children if child.is_running()] == []
    assert not stack.is_healthy("worker")
    assert client.get_json(f"/jobs/{accepted['job_id']}")["status"] == "accepted"

    stack.start_service("gpu-worker")
    client.get_job_result(accepted["job_id"])
    resumed_run = client.get_json(f"/studies/{accepted['id']}")["runs"][0]
    assert client.download_map(resumed_run) == client.download_map(study["runs"][0])
    (first,), (second,) = (
        stack.find_log_records(name, message="Job started", job_id=accepted["job_id"])
        for name in ("worker", "gpu-worker")
    )
    assert first["worker"].split(".")[0] != second["worker"].split(".")[0]


def test_schema_mismatch_is_rejected_and_stops_a_running_worker(stack, database_url, create_database):
    result = stack.run_command("worker", HEADSCARP_DATABASE_URL=create_database())
    assert (result.returncode, "run `headscarp migrate`" in result.stderr) == (1, True)
    name = "gpu-worker"
    if name not in stack.processes:
        stack.start_service(name)
    wait_until(lambda: "Working for" in stack.read_log(name), "the worker")
    with psycopg.connect(database_url) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    assert stack.processes[name].wait(60) == 1
    for output in (stack.read_log(name), stack.run_command("api").stderr, stack.run_command("migrate").stderr):
        assert "The database is from a later release" in output
