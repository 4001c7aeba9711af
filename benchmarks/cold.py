"""Time one map on workers that have loaded their libraries but have empty disk caches."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks.mirrored import create_mirrored_project
from benchmarks.timing import Measurement, measure_usage
from harness.client import Client
from headscarp.synthetic.study_area import write_synthetic_area


def time_uncached_map(
    client: Client, project_id: str, model: str, data_directories: Sequence[Path], *workers: psutil.Process
) -> tuple[Measurement, bytes]:
    """Time a study of `model` from the request to the downloaded GeoTIFF, and return the measurement and the file.

    The caches in `data_directories` are deleted first, and the memory of `workers` is monitored. The study's analysis
    is cancelled, so that it does not compete with the next measurement.
    """
    for data_directory in data_directories:
        shutil.rmtree(data_directory / "cache", ignore_errors=True)
    with measure_usage(*workers) as measurement:
        study = client.run_study(project_id, models=[model])
        geotiff = client.download_map(study["runs"][0])
    client.request_json("DELETE", f"/jobs/{study['analysis_job_id']}")
    return measurement, geotiff


def warm_up_workers(client: Client, project_id: str) -> None:
    """Run a small study in `project_id`, so that the workers load their libraries and kernels before any timing."""
    study = client.run_study(project_id, models=[{"name": "auto", "trees": 20}, {"name": "rf", "trees": 20}])
    client.request_json("DELETE", f"/studies/{study['id']}")


def create_warm_up_project(client: Client, scratch_directory: Path) -> str:
    """Create a synthetic project of 200 × 200 cells from files in `scratch_directory`, and return its id."""
    area = write_synthetic_area(scratch_directory, 200, 200, cell_size=25, landslide_count=60)
    return create_mirrored_project(client, area, scratch_directory / "copy", 1, 1, ["dem", "lithology"])
