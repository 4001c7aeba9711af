"""The workers' memory for `auto` on a 1 m DEM, and how soon that study yields to another user's."""

from datetime import datetime
from pathlib import Path

import pyogrio.raw
import shapely

from benchmarks.mapped_cells import MAX_LIDAR_LANDSLIDE_CELLS, generate_lidar_inputs
from benchmarks.timing import measure_usage, print_timing
from harness.client import Client
from harness.server import Server, wait_until
from headscarp.maps.cog import write_cog
from headscarp.synthetic.study_area import write_synthetic_area

_CAP_GB = 2


def run_benchmark(scratch_directory: Path) -> None:
    """Study and analyse ten million cells, half of them under landslides. Fail if a worker exceeds the memory cap."""
    print(f"auto on a 1 m DEM at the limit of cells under landslides, under a cap of {_CAP_GB} GB for each worker")
    directory = scratch_directory / "lidar_workers"
    with Server(directory / "data") as server, server.create_client() as client:
        project_id = _create_lidar_project(client, directory)
        client.request_json("POST", "/users", {"name": "other"})
        other = server.create_client(server.run_command("key", "create", "--user", "other", check=True).stdout.strip())
        small_area = write_synthetic_area(directory / "small", 200, 260, cell_size=25, landslide_count=60)
        other_project_id = _create_project(other, small_area.dem, small_area.inventory)
        other.wait_for_analysis(other.run_study(other_project_id))

        study = client.request_json("POST", f"/projects/{project_id}/studies", {})
        wait_until(lambda: client.get_json(f"/jobs/{study['job_id']}")["progress"] >= 2, "the terrain factors")
        accepted = other.request_json("POST", f"/projects/{other_project_id}/studies", {"models": ["fr"]})
        job = other.wait_for_job(accepted["job_id"])
        delay = datetime.fromisoformat(job["started_at"]) - datetime.fromisoformat(job["created_at"])
        print_timing("Another user's study starts after", delay.total_seconds())

        peaks = []
        for queue, job_key in ("models", "job_id"), ("analysis", "analysis_job_id"):
            with measure_usage(*server.find_children(f"headscarp.{queue}")) as measurement:
                client.get_job_result(client.get_json(f"/studies/{study['id']}")[job_key])
            print_timing(f"The {queue} worker", measurement.seconds, f"peak {measurement.peak_gb:.2f} GB")
            peaks.append(measurement.peak_gb)
    if max(peaks) > _CAP_GB:
        raise SystemExit(f"The peak of {max(peaks):.2f} GB exceeds the cap.")


def _create_lidar_project(client: Client, directory: Path) -> str:
    dem, landslides, _ = generate_lidar_inputs(MAX_LIDAR_LANDSLIDE_CELLS)
    dem_path, inventory_path = directory / "dem.tif", directory / "landslides.gpkg"
    write_cog(dem, dem_path)
    outlines = shapely.to_wkb(landslides.geometries)
    pyogrio.raw.write(inventory_path, outlines, [], [], geometry_type="Polygon", crs=landslides.crs)
    return _create_project(client, dem_path, inventory_path)


def _create_project(client: Client, dem_path: Path, inventory_path: Path) -> str:
    project_id = client.create_project()
    client.upload_layers(project_id, "dem", dem_path)
    client.upload_layers(project_id, "inventory", inventory_path)
    return project_id
