import socketserver
import threading

import pytest

from harness.server import Server
from headscarp.synthetic.study_area import write_synthetic_area
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.supervisor.embedded_servers import resolve_server_urls


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Run one installation per session, with real PostGIS, Redis and Celery workers."""
    with Server(tmp_path_factory.mktemp("server") / "data") as server:
        yield server


@pytest.fixture(scope="session")
def client(server):
    with server.create_client() as client:
        yield client


@pytest.fixture(scope="session")
def resources(server):
    """Connect to the server's database and broker, for state that the API does not expose."""
    resources = Resources(resolve_server_urls(Settings(data_dir=server.data_dir, database_url=None, redis_url=None)))
    yield resources
    resources.engine.dispose()


@pytest.fixture
def project(client):
    """Create a project, and cancel its jobs afterwards so that later tests do not wait behind its analyses."""
    project = client.create_project()
    yield project
    jobs = client.get(f"/projects/{project}/jobs")
    for job in jobs.json() if jobs.is_success else ():
        if job["status"] in ("accepted", "running"):
            client.delete(f"/jobs/{job['id']}")


@pytest.fixture(scope="session")
def area(tmp_path_factory):
    return write_synthetic_area(tmp_path_factory.mktemp("area"), 200, 260, cell_size=25, landslide_count=60)


@pytest.fixture
def listener():
    """Listen on a loopback port and record the first bytes of each connection."""

    class Recorder(socketserver.BaseRequestHandler):
        def handle(self):
            self.server.connections.append(self.request.recv(100))

    with socketserver.TCPServer(("127.0.0.1", 0), Recorder) as server:
        server.connections, server.url = [], f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
