"""A closed-loop load test: loopback clients request tiles, points and lists without pause while studies run."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import numpy as np
import psutil

from benchmarks.timing import print_table
from harness.client import Client, Json
from harness.server import Server, wait_until
from harness.tiles import get_tile_path
from headscarp.synthetic.study_area import SyntheticArea

_REQUEST_WEIGHTS = {"map tiles": 5, "relief tiles": 1, "points": 2, "lists": 2}
_CLIENT_COUNT = 50
_DURATION_SECONDS = 60
_TIMEOUT_SECONDS = 30
_PROCESS_SUBSTRINGS = {"API": "-m headscarp_backend.", "database": "bin/postgres", "workers": "headscarp_worker"}


@dataclass(frozen=True)
class RequestResult:
    """The kind and latency of one request, and its status code or exception name if it failed."""

    kind: str
    seconds: float
    error: str | None


def run_benchmark(county: SyntheticArea, scratch_directory: Path, other_command: Path | None = None) -> None:
    """Load a server that has a project of `county`, and fail on any error.

    `other_command` is the `headscarp` command of another installation, which is then measured first for comparison.
    """
    print(f"{_CLIENT_COUNT} clients with no pause for {_DURATION_SECONDS} s, while auto studies of the project run")
    servers = [Server(scratch_directory / "load")]
    if other_command:
        # PYTHONPATH could make the other installation import this one's code.
        command = [str(other_command.absolute())]
        servers.insert(0, Server(scratch_directory / "other_load", command=command, environment={"PYTHONPATH": ""}))
    rates = []
    for server in servers:
        with server, server.create_client() as client:
            rates.append(measure_load(server, client, create_study(client, county), _DURATION_SECONDS))
    if other_command:
        print(f"  {rates[1]:.0f} responses per second is {rates[1] / rates[0]:.2f}× the rate of {other_command}")


def create_study(client: Client, county: SyntheticArea) -> Json:
    """Create a project of `county`, and return the analysed study whose map the clients request."""
    project_id = client.create_project()
    client.upload_layers(project_id, "dem", county.dem)
    client.upload_layers(project_id, "factor", county.factors["lithology"])
    client.upload_layers(project_id, "inventory", county.inventory)
    return client.wait_for_analysis(client.run_study(project_id, models=["fr"]))


def measure_load(server: Server, client: Client, study: Json, duration_seconds: float) -> float:
    """Run the clients and `auto` studies for `duration_seconds`, print the results, and return responses per second."""
    job_path = _start_study(client, study["project_id"])
    wait_until(lambda: client.get_json(job_path)["status"] == "running", "the study to start")
    initial_cpu_seconds = measure_cpu_seconds(server)
    start_time = time.monotonic()
    deadline = start_time + duration_seconds
    finished_count = 0
    with ThreadPoolExecutor(_CLIENT_COUNT) as pool:
        futures = [pool.submit(send_requests, client, study, seed, deadline) for seed in range(_CLIENT_COUNT)]
        while time.monotonic() < deadline:
            if client.get_json(f"{job_path}?wait=1")["status"] == "successful":
                job_path = _start_study(client, study["project_id"])
                finished_count += 1
    elapsed_seconds = time.monotonic() - start_time
    cpu_seconds = {name: seconds - initial_cpu_seconds[name] for name, seconds in measure_cpu_seconds(server).items()}
    last_job = client.get_json(job_path)
    results = [result for future in futures for result in future.result()]
    groups = {kind: [result for result in results if result.kind == kind] for kind in _REQUEST_WEIGHTS}
    print_table(
        [_summarize_results(kind, group, elapsed_seconds) for kind, group in (groups | {"all": results}).items()]
    )
    cpu_summary = ", ".join(f"{name} {1000 * seconds / len(results):.2f}" for name, seconds in cpu_seconds.items())
    print(f"  Milliseconds of CPU time per response: {cpu_summary}")
    print(f"  Meanwhile {finished_count} studies finished, and another reached {last_job['progress']}%")
    error_counts = Counter(f"{result.kind}: {result.error}" for result in results if result.error)
    if error_counts or last_job["error"]:
        raise AssertionError(f"Expected no errors, got {dict(error_counts) or last_job['error']}")
    return len(results) / elapsed_seconds


def measure_cpu_seconds(server: Server) -> dict[str, float]:
    """Return the CPU time so far of each kind of process of `server`, with their children, and of the clients."""
    cpu_seconds = {"clients": time.process_time()}
    for name, substring in _PROCESS_SUBSTRINGS.items():
        parents = server.find_children(substring)
        cpu_seconds[name] = 0
        for process in (*parents, *(child for parent in parents for child in parent.children())):
            with suppress(psutil.NoSuchProcess):
                cpu_seconds[name] += sum(process.cpu_times()[:4])
    return cpu_seconds


def send_requests(client: Client, study: Json, seed: int, deadline: float) -> list[RequestResult]:
    """Send one client's random requests about `study` until `deadline`, which is a `time.monotonic()` value.

    It uses `http.client`, because httpx would use as much CPU time as the server.
    """
    rng = random.Random(seed)
    results: list[RequestResult] = []
    headers = {"Authorization": f"Bearer {client.key}"}
    with closing(HTTPConnection(client.base_url.host, client.base_url.port, _TIMEOUT_SECONDS)) as connection:
        while not results or time.monotonic() < deadline:
            (kind,) = rng.choices(list(_REQUEST_WEIGHTS), list(_REQUEST_WEIGHTS.values()))
            path = _choose_request_path(kind, study, rng)
            start_time = time.perf_counter()
            try:
                connection.request("GET", f"/api/v1{path}", headers=headers)
                response = connection.getresponse()
                response.read()
                error = None if response.status == 200 else str(response.status)
            except (OSError, HTTPException) as exception:
                connection.close()
                error = type(exception).__name__
            results.append(RequestResult(kind, time.perf_counter() - start_time, error))
    return results


def _choose_request_path(kind: str, study: Json, rng: random.Random) -> str:
    west, south, east, north = study["bounds"]
    lon = rng.uniform(west, east)
    lat = rng.uniform(south, north)
    run_path = f"/runs/{study['runs'][0]['id']}"
    project_path = f"/projects/{study['project_id']}"
    tile_path = get_tile_path(lon, lat, rng.randint(10, 15))
    return {
        "map tiles": f"{run_path}/{tile_path}",
        "relief tiles": f"{project_path}/{tile_path.replace('tiles', 'hillshade')}",
        "points": f"{run_path}/point?lon={lon}&lat={lat}",
        "lists": rng.choice(["/projects", f"{project_path}/layers", f"{project_path}/studies", f"{project_path}/jobs"]),
    }[kind]


def _start_study(client: Client, project_id: str) -> str:
    """Start an `auto` study, and return the API path of its job."""
    response = client.request_json("POST", f"/projects/{project_id}/studies", {"models": ["auto"]})
    return f"/jobs/{response['job_id']}"


def _summarize_results(kind: str, results: list[RequestResult], elapsed_seconds: float) -> dict[str, object]:
    median, p95, maximum = np.percentile([result.seconds for result in results], [50, 95, 100])
    return {
        "Requests": kind,
        "Count": len(results),
        "Per second": round(len(results) / elapsed_seconds),
        "Median (s)": float(median),
        "p95 (s)": float(p95),
        "Maximum (s)": float(maximum),
        "Errors": sum(bool(result.error) for result in results),
    }
