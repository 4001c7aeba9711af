"""The REST requests whose results a fixture records. The recorder and the tests share them.

A probe is a JSON object with `method`, `path` and an optional `body`. The recorder adds its result as `expected`.
"""

import hashlib
import json
import math
from pathlib import Path

from rasterio.io import MemoryFile

RELEASES_DIRECTORY = Path(__file__).parent
BACKUP_NAME, RECORDING_NAME, INTERFACE_NAME = "backup.zip", "recording.json.gz", "interface.json"

# New ids and timestamps differ each time that a job runs, `device` depends on the host, and `notes` is free text.
_VOLATILE_KEYS = {
    "id",
    "study_id",
    "analysis_job_id",
    "run_ids",
    "layer_ids",
    "publication_id",
    "current_id",
    "published_at",
    "device",
    "notes",
}


def run_probe(client, probe):
    """Send the request, and return its JSON, the result of the job that it starts, or a checksum of its file."""
    response = client.request(probe["method"], probe["path"], json=probe.get("body"))
    if response.is_error:
        raise RuntimeError(f"{probe['method']} {probe['path']} returned {response.status_code}: {response.text}")
    if response.status_code == 202:
        return read_job_output(client, response.json()["job_id"], probe.get("points"))
    if response.headers["content-type"] == "image/png":
        # The bytes of a PNG depend on the version of zlib, and its pixels do not.
        with MemoryFile(response.content) as memory_file, memory_file.open() as image:
            return {"pixel_sha256": hashlib.sha256(image.read().tobytes()).hexdigest()}
    if "json" in response.headers["content-type"]:
        return json.loads(response.text.replace(str(client.base_url).removesuffix("/"), "{api}"))
    return {"sha256": hashlib.sha256(response.content).hexdigest()}


def read_job_output(client, job_id, points):
    """Wait for the job, and return its result with the runs, layers, publication or table that it created.

    The map of each run is sampled at `points`.
    """
    result = client.get_job_result(job_id) or {}
    output = {
        "result": result,
        "runs": [read_run(client, run_id, points) for run_id in result.get("run_ids", ())],
        "layers": [
            {key: client.get_json(f"/layers/{layer_id}")[key] for key in ("name", "status", "kind", "counts", "grid")}
            for layer_id in result.get("layer_ids", ())
        ],
    }
    kind = client.get_json(f"/jobs/{job_id}")["kind"]
    if kind == "publication":
        output["publication"] = client.get_json(f"/publications/{result['publication_id']}")
    elif kind == "explanation":
        result["contributions"].sort(key=lambda contribution: contribution["factor"])
    elif kind == "sites":
        output["sites"] = client.get_json(f"/jobs/{job_id}/tables/sites.json")
    elif kind == "report":
        with MemoryFile(client.get(f"/jobs/{job_id}/file").content) as memory_file, memory_file.open() as raster:
            output["pixel_sha256"] = hashlib.sha256(raster.read().tobytes()).hexdigest()
    return _remove_volatile_keys(output)


def read_run(client, run_id, points):
    """Return the run and the values of its maps at `points`, after its study's analysis has finished."""
    study = client.get_json(f"/studies/{client.get_json(f'/runs/{run_id}')['study_id']}")
    if study["analysis_job_id"]:
        client.get_job_result(study["analysis_job_id"])
    values = client.request_json("POST", f"/runs/{run_id}/points", {"points": points, "trust": True})
    return client.get_json(f"/runs/{run_id}") | values


def find_differences(expected, actual, tolerance, path=""):
    """List the values of `expected` that `actual` lacks or contradicts. Objects in `actual` may have more keys.

    `tolerance` is both the relative and the absolute tolerance for floats.
    """
    if isinstance(expected, dict) and isinstance(actual, dict):
        differences = [f"{path}/{key} is missing" for key in expected if key not in actual]
        children = [(key, expected[key], actual[key]) for key in expected if key in actual]
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return [f"{path}: expected {len(expected)} items, got {len(actual)}"]
        differences, children = [], zip(range(len(expected)), expected, actual, strict=True)
    else:
        if isinstance(expected, float) and isinstance(actual, int | float):
            is_equal = math.isclose(expected, actual, rel_tol=tolerance, abs_tol=tolerance)
        else:
            is_equal = expected == actual
        return [] if is_equal else [f"{path}: expected {expected!r}, got {actual!r}"]
    for key, expected_child, actual_child in children:
        differences += find_differences(expected_child, actual_child, tolerance, f"{path}/{key}")
    return differences


def _remove_volatile_keys(value):
    if isinstance(value, dict):
        return {key: _remove_volatile_keys(child) for key, child in value.items() if key not in _VOLATILE_KEYS}
    return [_remove_volatile_keys(child) for child in value] if isinstance(value, list) else value
