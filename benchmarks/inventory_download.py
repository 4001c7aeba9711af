"""The server's memory and responsiveness with an inventory of a million polygons."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pyogrio.raw
import rasterio
import shapely
from affine import Affine

from benchmarks.timing import measure_usage, print_timing
from harness.client import Client
from harness.server import Server

_CRS = "EPSG:32633"
_POLYGONS_PER_SIDE = 1000
_CELL_METERS = 10
_API_CAP_GB = 0.6
_IDLE_CAP_GB = 0.9
_IDLE_SECONDS = 45


def run_benchmark(scratch_directory: Path) -> None:
    """Study a million landslides on a server of its own, download them and publish the map, under memory caps."""
    factor_path, inventory_path = _write_inputs(scratch_directory)
    with Server(scratch_directory / "inventory download") as server, server.create_client() as client:
        project = client.create_project()
        client.upload_layers(project, "factor", factor_path)
        client.upload_layers(project, "inventory", inventory_path)
        study = client.run_study(project, models=["fr"], infer_unsurveyed=False)
        client.wait_for_analysis(study)
        (api,) = server.find_children("headscarp_backend.app")
        with measure_usage(api) as usage, ThreadPoolExecutor(1) as pool:
            download = pool.submit(_count_features, client, f"/studies/{study['id']}/inventory.geojson")
            latencies = []
            while not download.done():
                start_time = time.perf_counter()
                client.get_json(f"/projects/{project}")
                latencies.append(time.perf_counter() - start_time)
                time.sleep(0.2)
        remark = f"API peak {usage.peak_gb:.2f} GB; slowest other request {max(latencies):.2f} s"
        print_timing(f"inventory.geojson, {download.result():,} polygons", usage.seconds, remark)

        site_url = _publish_study(server, client, study)
        with measure_usage(api) as usage:
            httpx.get(site_url, timeout=300, trust_env=False).raise_for_status()
        print_timing("The first visitor's click on its publication", usage.seconds, f"API peak {usage.peak_gb:.2f} GB")
        time.sleep(_IDLE_SECONDS)
        idle_sizes = [child.memory_info().rss / 1e9 for child in server.find_children("python")]
        print(f"  Idle afterwards: {sum(idle_sizes):.2f} GB in all, and {max(idle_sizes):.2f} GB in one process")
    if usage.peak_gb > _API_CAP_GB or max(idle_sizes) > _IDLE_CAP_GB:
        raise SystemExit(f"The API exceeded {_API_CAP_GB} GB, or an idle process keeps more than {_IDLE_CAP_GB} GB.")


def _publish_study(server: Server, client: Client, study: dict[str, Any]) -> str:
    """Make a public publication of the run of `study`, and return the URL that checks the point at its centre."""
    accepted = client.request_json("POST", f"/runs/{study['runs'][0]['id']}/publications", {"accept_no_skill": True})
    path = f"/publications/{client.get_job_result(accepted['job_id'])['publication_id']}"
    client.request_json("PATCH", path, {"is_public": True})
    west, south, east, north = study["bounds"]
    return f"{server.address}/api/v1{path}/site?lon={(west + east) / 2}&lat={(south + north) / 2}"


def _write_inputs(directory: Path) -> tuple[Path, Path]:
    """Write a synthetic factor, and an octagon in every second row and column of its cells."""
    side = 2 * _POLYGONS_PER_SIDE
    transform = Affine(_CELL_METERS, 0, 500_000, 0, -_CELL_METERS, 5_000_000)
    factor_path, inventory_path = directory / "noise.tif", directory / "million.gpkg"
    with rasterio.open(factor_path, "w", "GTiff", side, side, 1, _CRS, transform, "float32") as dataset:
        dataset.write(np.random.default_rng(0).random((side, side), np.float32), 1)
    rows, columns = np.mgrid[0.5:side:2, 0.5:side:2].reshape(2, -1)
    centers = np.column_stack([transform.c + transform.a * columns, transform.f + transform.e * rows])
    angles = np.arange(8) * np.pi / 4
    polygons = shapely.polygons(centers[:, None] + 4 * np.column_stack([np.cos(angles), np.sin(angles)]))
    options = {"crs": _CRS, "geometry_type": "Polygon", "SPATIAL_INDEX": "NO"}
    pyogrio.raw.write(inventory_path, shapely.to_wkb(polygons), [], [], **options)
    return factor_path, inventory_path


def _count_features(client: Client, path: str) -> int:
    """Download `path`, and count its features. Each has three opening braces, and the collection has one."""
    with client.stream("GET", path) as response:
        return sum(chunk.count(b"{") for chunk in response.raise_for_status().iter_bytes()) // 3
