"""How much memory each part of a server needs, and how far one user can delay another."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import httpx
import psycopg

from benchmarks.timing import measure_usage, print_table, print_timing
from harness.client import Client
from harness.server import Server, wait_until
from headscarp.synthetic.study_area import SyntheticArea
from headscarp_backend.settings import Settings
from headscarp_backend.supervisor.embedded_servers import resolve_server_urls

_COMMAND_BY_PART = {
    "API": "headscarp_backend.app",
    **{f"{queue} worker": f"headscarp.{queue}" for queue in ("models", "analysis", "short", "clicks")},
    "Redis": "redis-server",
}
_IDLE_SECONDS = 45
_IDLE_CAP_GB = 0.9
_VISITOR_COUNT = 24


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Import, study and publish `county` on a new server, and fail if a part then keeps too much memory."""
    print("The memory of each part of the server, in GB, through one study and publication of the county")
    with Server(scratch_directory / "service_limits") as server, server.create_client() as client:
        start_sizes = _measure_parts(server)
        publication_id, bounds = _publish_county(client, county)
        _report_pdf_fairness(server, client, publication_id, bounds)
        peak_sizes = _measure_parts(server, is_peak=True)
        time.sleep(_IDLE_SECONDS)
        idle_sizes = _measure_parts(server)
        print_table(
            [
                {"Part": part, "At start": start_sizes[part], "Peak": peak_sizes[part], "Idle": idle_sizes[part]}
                for part in start_sizes
            ]
        )
        _report_job_delays(server, client, county)
    if max(idle_sizes.values()) > _IDLE_CAP_GB:
        raise SystemExit(f"An idle part keeps more than {_IDLE_CAP_GB} GB.")


def _measure_parts(server: Server, *, is_peak: bool = False) -> dict[str, float]:
    """Return the gigabytes of each part's largest process. PostgreSQL's are its processes' proportional set sizes."""
    sizes = {}
    for part, command in _COMMAND_BY_PART.items():
        processes = server.find_children(command)
        with measure_usage(*processes) as measurement:
            resident_gb = max((process.memory_info().rss for process in processes), default=0) / 1e9
        sizes[part] = measurement.peak_gb if is_peak else resident_gb
    (postgres,) = server.find_children("bin/postgres")
    postgres_bytes = sum(process.memory_full_info().pss for process in (postgres, *postgres.children()))
    return sizes | {"PostgreSQL": postgres_bytes / 1e9}


def _publish_county(client: Client, county: SyntheticArea) -> tuple[str, list[float]]:
    project_id = client.create_project()
    client.upload_layers(project_id, "dem", county.dem)
    client.upload_layers(project_id, "factor", county.factors["lithology"], county.factors["ndvi"])
    client.upload_layers(project_id, "inventory", county.inventory)
    study = client.wait_for_analysis(client.run_study(project_id))
    (run,) = study["runs"]
    job_id = client.request_json("POST", f"/runs/{run['id']}/publications", {})["job_id"]
    return str(client.get_job_result(job_id)["publication_id"]), study["bounds"]


def _report_pdf_fairness(server: Server, client: Client, publication_id: str, bounds: list[float]) -> None:
    path = f"/publications/{publication_id}"
    client.request_json("PATCH", path, {"is_public": True})
    west, south, east, north = bounds
    site = {"geometry": {"type": "Point", "coordinates": [(west + east) / 2, (south + north) / 2]}}
    client.post(f"{path}/site.pdf", json=site).raise_for_status()
    stop_event = threading.Event()

    def request_as_visitor() -> None:
        with httpx.Client(base_url=f"{server.address}/api/v1", timeout=300, trust_env=False) as visitor:
            while not stop_event.wait(0.5):
                visitor.post(f"{path}/site.pdf", json=site)

    with ThreadPoolExecutor(_VISITOR_COUNT) as pool:
        for _ in range(_VISITOR_COUNT):
            pool.submit(request_as_visitor)
        time.sleep(2)
        responses = [client.post(f"{path}/site.pdf", json=site) for _ in range(5)]
        stop_event.set()
    statuses = dict(Counter(response.status_code for response in responses))
    slowest_seconds = max(response.elapsed.total_seconds() for response in responses)
    print_timing(f"A member's slowest PDF among {_VISITOR_COUNT} visitors", slowest_seconds, f"statuses {statuses}")


def _report_job_delays(server: Server, client: Client, county: SyntheticArea) -> None:
    """Hold both short workers in a call that nothing interrupts, and time another user's job and a cancellation."""
    client.request_json("POST", "/users", {"name": "other"})
    other = server.create_client(server.run_command("key", "create", "--user", "other", check=True).stdout.strip())
    project_id, other_project_id = client.create_project(), other.create_project()
    workers = server.find_children("headscarp.short")
    settings = resolve_server_urls(Settings(data_dir=server.data_dir, database_url=None, redis_url=None))
    with psycopg.connect(str(settings.database_url)) as connection:
        connection.execute("LOCK raster_tiles IN SHARE MODE")
        job_ids = [client.post_layer_files(project_id, "dem", county.dem).json()["job_id"] for _ in workers]
        wait_until(lambda: len(client.get_json(f"/projects/{project_id}/jobs?status=running")) == 2, "the imports")
        job = other.wait_for_job(
            other.post_layer_files(other_project_id, "inventory", county.inventory).json()["job_id"]
        )
        delay = datetime.fromisoformat(job["started_at"]) - datetime.fromisoformat(job["created_at"])
        print_timing("Another user's import starts after", delay.total_seconds())
        with measure_usage() as measurement:
            client.request_json("DELETE", f"/jobs/{job_ids[0]}")
            wait_until(lambda: f'"job_id": "{job_ids[0]}"' in _list_stop_entries(server), "the job to stop")
        print_timing("A cancelled import stops after", measurement.seconds)


def _list_stop_entries(server: Server) -> str:
    return "".join(line for line in server.read_log().splitlines() if "Job ended" in line or "Job abandoned" in line)
