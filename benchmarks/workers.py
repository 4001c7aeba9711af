"""Time one large map with one worker on one core, and with two workers that each have their own core and cache.

The database, the broker and the API share those cores. With one worker, they have the second core to themselves.
"""

import os
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.cold import create_warm_up_project, time_uncached_map, warm_up_workers
from benchmarks.mirrored import add_remaining_landslides, create_mirrored_project
from benchmarks.timing import print_timing
from harness.server import Server, suspend_processes, wait_for_broker_poll_timeout, wait_until
from headscarp.synthetic.study_area import SyntheticArea

_LAYERS = ("dem", "lithology", "rainfall", "ndvi", "distance_to_roads")


def run(county: SyntheticArea, directory: Path, county_count: int = 3) -> None:
    """Map `county_count` copies of `county` with `auto` and `rf`, keeping all files in `directory`."""
    print(f"One map of {county_count} counties by one-core workers, from a DEM and four layers to the GeoTIFF")
    with Server(directory / "workers") as server, server.create_client() as client, ExitStack() as stack:
        stack.enter_context(
            suspend_processes(*server.find_children("headscarp.models"), *server.find_children("headscarp.analysis"))
        )
        warm_up_project = create_warm_up_project(client, directory / "workers' small area")
        project = create_mirrored_project(client, county, directory / "large", 1, county_count, _LAYERS)
        add_remaining_landslides(client, project, county, directory / "large", 1, county_count)
        core_by_host = {directory / f"core {core}": core for core in sorted(os.sched_getaffinity(0))[:2]}
        workers: list[psutil.Process] = []
        for host, core in core_by_host.items():
            with suspend_processes(*workers):
                parent = stack.enter_context(server.run_remote_worker(host, ["taskset", "--cpu-list", str(core)]))
                wait_for_broker_poll_timeout()
                warm_up_workers(client, warm_up_project)
            workers += wait_until(parent.children, "the worker")
        for model in ("auto", "rf"):
            with suspend_processes(workers[1]):
                wait_for_broker_poll_timeout()
                alone, expected_map = time_uncached_map(client, project, model, list(core_by_host))
            print_timing(f"{model}, one worker", alone.seconds)
            # The resumed worker needs a moment to register again.
            wait_for_broker_poll_timeout()
            together, shared_map = time_uncached_map(client, project, model, list(core_by_host))
            if shared_map != expected_map:
                raise AssertionError("The map from two workers differs from the map from one.")
            print_timing(
                f"{model}, two workers", together.seconds, f"{alone.seconds / together.seconds:.2f}×, the same bytes"
            )
