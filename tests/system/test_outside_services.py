"""Real services on loopback that freeze, pool connections, or present a certificate that cannot be verified."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from kombu.exceptions import OperationalError
from psycopg.conninfo import conninfo_to_dict

from harness.server import HEADSCARP_COMMAND, suspend_processes
from headscarp_backend.broker import Broker
from headscarp_backend.settings import Settings
from headscarp_backend.storage import connections
from headscarp_backend.storage.conda_packages import ensure_server_binaries
from headscarp_backend.storage.database import is_transient_database_error
from tests.support.files import skip_or_fail_in_ci
from tests.support.services import find_free_port, run_service


def test_request_is_accepted_while_redis_is_frozen_and_its_job_runs_afterwards(server, client, project, area):
    with suspend_processes(*server.find_children("redis-server")):
        response = client.post_layer_files(project, "dem", area.dem)
        assert response.status_code == 202
    assert client.get_job_result(response.json()["job_id"])["layer_ids"]


def test_statement_fails_if_postgres_is_frozen_but_not_if_it_is_slow(server, resources, monkeypatch):
    monkeypatch.setattr(connections, "PROBE_AFTER_SECONDS", 0.2)
    with connections.open_connection(resources.settings.database_url) as connection:
        assert connection.execute("SELECT 1 FROM pg_sleep(0.6)").fetchall() == [(1,)]
    monkeypatch.setattr(connections, "CONNECT_TIMEOUT_SECONDS", 2)
    connection = connections.open_connection(resources.settings.database_url)
    (postgres,) = server.find_children("bin/postgres")
    (backend,) = (child for child in postgres.children() if child.pid == connection.info.backend_pid)
    with suspend_processes(postgres, backend), pytest.raises(psycopg.OperationalError) as raised:
        connection.execute("SELECT 1")
    assert is_transient_database_error(raised.value)
    assert connection.closed


@contextmanager
def run_pgbouncer(database_url, *settings):
    """Run PgBouncer with `settings` in front of `database_url`, and yield its URL."""
    if not (executable := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        skip_or_fail_in_ci("pgbouncer is not installed.")
    target = conninfo_to_dict(database_url)
    port = find_free_port()
    # PgBouncer refuses to run as root, and needs access to the server's socket.
    owner = Path(target["host"]).stat()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        lines = "[databases]", f"pooled = host={target['host']} dbname={target['dbname']} user={target['user']}"
        lines += "[pgbouncer]", "listen_addr = 127.0.0.1", f"listen_port = {port}", "unix_socket_dir ="
        print(*lines, "auth_type = any", *settings, sep="\n", file=file, flush=True)
        os.chown(file.name, owner.st_uid, -1)
        with run_service([executable, "--quiet", file.name], port, user=owner.st_uid):
            yield f"postgresql://headscarp@127.0.0.1:{port}/pooled"


@pytest.mark.parametrize(
    ("pool_mode", "round_robin", "expected_output"),
    [("session", 0, "Saved"), ("transaction", 0, "pool_mode = session"), ("transaction", 1, "pool_mode = session")],
)
def test_pgbouncer_works_in_session_mode_and_is_refused_in_transaction_mode(
    resources, create_database, tmp_path, pool_mode, round_robin, expected_output
):
    def run_command(url, *arguments):
        environment = os.environ | {"HEADSCARP_DATABASE_URL": url, "HEADSCARP_DATA_DIR": str(tmp_path)}
        return subprocess.run([*HEADSCARP_COMMAND, *arguments], env=environment, capture_output=True, text=True)

    with run_pgbouncer(create_database(), f"pool_mode = {pool_mode}", f"server_round_robin = {round_robin}") as url:
        # Two simultaneous transactions leave two server connections in the pool.
        with psycopg.connect(url) as first, psycopg.connect(url) as second:
            first.execute("SELECT 1"), second.execute("SELECT 1")
        result = run_command(url, "migrate")
        if pool_mode == "session":
            result = run_command(url, "backup", tmp_path / "backup.zip")
    assert expected_output in result.stdout + result.stderr
    assert (result.returncode == 0) == (pool_mode == "session")


def test_rediss_verifies_the_certificate_and_its_host_name(tmp_path):
    def can_send_message(url):
        with Broker(url).celery.connection_for_write() as connection:
            try:
                return bool(connection.ensure_connection(max_retries=0))
            except OperationalError as error:
                return "CERTIFICATE_VERIFY_FAILED" not in str(error)

    binaries, port = ensure_server_binaries(Settings().programs_dir), find_free_port()
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    host_options = "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"
    options = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", *host_options]
    subprocess.run([binaries / "openssl", *options, "-keyout", key, "-out", certificate], check=True)
    options = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no --loglevel nothing".split()
    command = [binaries / "redis-server", *options, "--tls-key-file", key, "--tls-cert-file", certificate]
    with run_service(command, port, cwd=tmp_path, env={"LC_ALL": "C"}):
        assert not can_send_message(f"rediss://localhost:{port}")
        assert not can_send_message(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert Broker(f"rediss://localhost:{port}?ssl_ca_certs={certificate}").send_job(uuid.uuid4(), "import")


def test_installation_through_a_stalled_proxy_times_out(tmp_path):
    script = """
import pathlib, sys
from headscarp_backend.storage import conda_packages
conda_packages.SOLVE_TIMEOUT_SECONDS = 1
conda_packages.ensure_server_binaries(pathlib.Path(sys.argv[1]))
"""
    # The kernel accepts connections to this socket, and nothing answers them.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment["HTTPS_PROXY"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        command = [sys.executable, "-c", script, tmp_path]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert "could not be installed from conda-forge: the download timed out" in result.stderr
