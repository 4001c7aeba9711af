"""Map sheets of the county's publication, from the request to the downloaded PDF."""

import io
from pathlib import Path

from pypdf import PdfReader

from benchmarks.timing import measure_usage, print_timing
from harness.client import Json
from harness.server import Server
from headscarp.synthetic.study_area import SyntheticArea

_LARGE_SCALE = 10_000
_SERIES_SCALE = 75_000
_EXTENT_DEGREES = 0.02


def run_benchmark(county: SyntheticArea, scratch_directory: Path) -> None:
    """Publish a map of `county`, and time an A1 sheet of all of it, an A1 sheet of a part, a series, and a refusal."""
    print("Map sheets of the county's publication")
    with Server(scratch_directory / "sheets") as server, server.create_client() as client:
        project_id = client.create_project()
        client.upload_layers(project_id, "dem", county.dem)
        client.upload_layers(project_id, "inventory", county.inventory)
        # The time of a sheet does not depend on the model, so a quick one makes the map.
        study = client.run_study(project_id, models=["lr"], terrain={"factors": ["elevation", "slope"]})
        (run,) = client.wait_for_analysis(study)["runs"]
        job_id = client.request_json("POST", f"/runs/{run['id']}/publications")["job_id"]
        path = f"/publications/{client.get_job_result(job_id)['publication_id']}"
        west, south, east, north = client.get_json(path)["bounds"]
        longitude, latitude = (west + east) / 2, (south + north) / 2
        bounds = longitude, latitude, longitude + _EXTENT_DEGREES, latitude + _EXTENT_DEGREES
        requests: dict[str, Json] = {
            "A1, the whole county": {"paper": "A1"},
            f"A1, a part at 1:{_LARGE_SCALE:,}": {"paper": "A1", "scale": _LARGE_SCALE, "bounds": bounds},
            f"A1, a series at 1:{_SERIES_SCALE:,}": {"paper": "A1", "scale": _SERIES_SCALE},
        }
        workers = server.find_children("headscarp.short")
        for label, body in requests.items():
            start_cpu_seconds = sum(worker.cpu_times().user for worker in workers)
            with measure_usage(*workers) as usage:
                job_id = client.request_json("POST", f"{path}/sheets", body)["job_id"]
                result = client.get_job_result(job_id)
                content = client.get(f"/jobs/{job_id}/file").raise_for_status().content
            page_count = len(PdfReader(io.BytesIO(content)).pages)
            remark = (
                f"{page_count} at 1:{result['scale']:,}; {len(content) / 1e6:.0f} MB; worker {usage.peak_gb:.2f} GB"
            )
            cpu_seconds = sum(worker.cpu_times().user for worker in workers) - start_cpu_seconds
            print_timing(label, usage.seconds, f"{remark}, {cpu_seconds:.1f} s of CPU")
        with measure_usage() as usage:
            response = client.post(f"{path}/sheets", json={"paper": "A4", "scale": _LARGE_SCALE})
        print_timing("refusing a series that is too long", usage.seconds, f"status {response.status_code}")
