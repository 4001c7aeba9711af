"""The time that a worker takes to stop a cancelled check of 50,000 parcels among 100,000 landslides."""

import time
from pathlib import Path

import numpy as np
import psutil
import pyogrio.raw
import rasterio
import shapely

from benchmarks.timing import print_timing
from harness.client import Client
from harness.server import Server, wait_until
from headscarp.synthetic.study_area import write_synthetic_area

_LANDSLIDE_COUNT = 100_000
_PARCEL_COUNT = 50_000
_IDLE_SECONDS = 1
_IDLE_CPU_SECONDS = 0.05
# Each case is a publication's `nearby_metres`, the stage in which its check is cancelled, and the seconds into it.
_CASES = (
    (10_000, "Checking the sites", 0),
    (10_000, "Checking the sites", 10),
    (10, "Writing the tables", 0),
)


def run_benchmark(scratch_directory: Path) -> None:
    """Cancel checks at several stages, on a synthetic area of 20 km by 20 km that is written to `scratch_directory`."""
    print("Cancelling a check of many sites")
    directory = scratch_directory / "cancellation"
    directory.mkdir()
    area = write_synthetic_area(directory, 800, 800, cell_size=25, landslide_count=300)
    rng = np.random.default_rng(0)

    def write_squares(name: str, count: int) -> Path:
        with rasterio.open(area.dem) as dem:
            centers = shapely.points(rng.uniform(dem.bounds[:2], dem.bounds[2:], (count, 2)))
            crs = dem.crs.to_string()
        wkb = shapely.to_wkb(shapely.buffer(centers, 10, cap_style="square"))
        numbers = np.array([f"{index:06d}" for index in range(count)], object)
        pyogrio.raw.write(directory / name, wkb, [numbers], ["APN"], crs=crs, geometry_type="Polygon")
        return directory / name

    parcels = write_squares("parcels.gpkg", _PARCEL_COUNT).read_bytes()
    with Server(directory / "data") as server, server.create_client() as client:
        project_id = client.create_project()
        client.upload_layers(project_id, "dem", area.dem)
        client.upload_layers(project_id, "inventory", area.inventory)
        study = client.run_study(project_id, models=["fr"], terrain={"factors": ["elevation", "slope"]})
        (run,) = client.wait_for_analysis(study)["runs"]
        client.upload_layers(project_id, "inventory", write_squares("more.gpkg", _LANDSLIDE_COUNT))
        publication_ids = {}
        for distance in {case[0] for case in _CASES}:
            terms = {"nearby_metres": distance, "accept_no_skill": True}
            job_id = client.request_json("POST", f"/runs/{run['id']}/publications", terms)["job_id"]
            publication_ids[distance] = client.get_job_result(job_id)["publication_id"]
        for distance, stage, delay_seconds in _CASES:
            files = {"files": ("parcels.gpkg", parcels)}
            job_id = client.post(f"/publications/{publication_ids[distance]}/checks", files=files).json()["job_id"]
            _wait_for_stage(client, job_id, stage)
            time.sleep(delay_seconds)
            seconds, cpu_seconds = _cancel_job(client, job_id, server.find_children("headscarp.short"))
            label = f"{distance:,} m, {delay_seconds} s into “{stage}”"
            print_timing(label, seconds, f"{cpu_seconds:.2f} s of CPU after the request")


def _wait_for_stage(client: Client, job_id: str, stage: str) -> None:
    def has_reached_stage() -> bool:
        job = client.get_json(f"/jobs/{job_id}")
        return job["message"] == stage or job["status"] not in ("accepted", "running")

    wait_until(has_reached_stage, stage)


def _cancel_job(client: Client, job_id: str, workers: list[psutil.Process]) -> tuple[float, float]:
    """Cancel the running job `job_id`, and return the wall time and the CPU time until `workers` are idle."""

    def sample_usage() -> tuple[float, float]:
        return time.monotonic(), sum(sum(worker.cpu_times()[:2]) for worker in workers)

    first_sample = last_busy_sample = sample_usage()
    if (status := client.request_json("DELETE", f"/jobs/{job_id}")["status"]) != "dismissed":
        raise RuntimeError(f"The job must be running when it is cancelled, but its status is {status}.")
    while (sample := sample_usage())[0] < last_busy_sample[0] + _IDLE_SECONDS:
        if sample[1] > last_busy_sample[1] + _IDLE_CPU_SECONDS:
            last_busy_sample = sample
        time.sleep(0.05)
    return last_busy_sample[0] - first_sample[0], last_busy_sample[1] - first_sample[1]
