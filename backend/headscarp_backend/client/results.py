"""Download of a study's maps, tables and reports to the output directory."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from headscarp.errors import HeadscarpError, InputError
from headscarp_backend.client.api import ApiClient
from headscarp_backend.client.batch import Submission, wait_or_cancel_job
from headscarp_backend.client.plan_inference import STUDY_FILENAME
from headscarp_backend.client.terminal import print_status
from headscarp_backend.errors import UnavailableError
from headscarp_backend.storage.orm import Json


@contextmanager
def create_output_directory(path: Path) -> Iterator[Path]:
    """Create the directory `path`, or check that it is empty. A new directory is removed if it stays empty."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            "output_exists", f"{path} is not an empty directory, and nothing is overwritten. Give another --output."
        )
    already_existed = path.exists()
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield path
    finally:
        if not already_existed:
            with suppress(OSError):
                path.rmdir()


def save_study_results(api: ApiClient, submission: Submission, output_directory: Path) -> None:
    """Wait for the study of `submission`, and save it to `output_directory`.

    If a run, the analysis or a report fails, the other results are saved before the first error is raised.
    """
    path = f"/studies/{submission.study_id}"
    failures: list[HeadscarpError] = []
    with collect_failure(failures):
        wait_or_cancel_job(api, submission.job_id, "Study")
    study = api.request_json("GET", path)
    if study["analysis_job_id"]:
        with collect_failure(failures):
            wait_or_cancel_job(api, study["analysis_job_id"], "Analysis")
    if any(run["metrics"] for run in study["runs"]):
        _save_study(api, api.request_json("GET", path), output_directory, failures)
    if failures:
        raise failures[0]


@contextmanager
def collect_failure(failures: list[HeadscarpError]) -> Iterator[None]:
    """Append an error from the block to `failures`, unless it shows that the server is unavailable."""
    try:
        yield
    except UnavailableError:
        raise
    except HeadscarpError as error:
        failures.append(error)


def _save_study(api: ApiClient, study: Json, output_directory: Path, failures: list[HeadscarpError]) -> None:
    # The file is created exclusively, so if two commands share an output directory, the second fails here.
    write_json(output_directory / STUDY_FILENAME, study)
    write_json(output_directory / "layers.json", api.request_json("GET", f"/projects/{study['project_id']}/layers"))
    _save_tables(api, f"/studies/{study['id']}", output_directory)
    print_status(f"Landslides: {study['landslides']['used']:,} used, {study['landslides']['dropped']:,} dropped")
    for note in study["notes"]:
        print_status(note)
    for run_number, summary in enumerate(study["runs"], 1):
        if summary["metrics"]:
            with collect_failure(failures):
                directory_name = sanitize_filename(f"{run_number}-{summary['model']}-{summary['intervals']}")
                _save_run(api, summary["id"], output_directory / directory_name)


def _save_run(api: ApiClient, run_id: str, output_directory: Path) -> None:
    path = f"/runs/{run_id}"
    run = api.request_json("GET", path)
    _save_tables(api, path, output_directory)
    write_json(output_directory / "run.json", run)
    for name in run["maps"]:
        api.download_file(f"{path}/{name}.tif", output_directory / f"{sanitize_filename(name)}.tif")
    job_id = api.request_json("POST", f"{path}/exports", json={"name": "report.pdf"})["job_id"]
    wait_or_cancel_job(api, job_id, "Report")
    api.download_file(f"/jobs/{job_id}/file", output_directory / "report.pdf")
    for note in run["notes"]:
        print_status(f"{run['label']}: {note}")
    print(f"{output_directory}\tAUC {run['metrics']['auc']:.3f} ({run['validation']} validation)", flush=True)


def _save_tables(api: ApiClient, resource_path: str, output_directory: Path) -> None:
    (output_directory / "tables").mkdir(parents=True)
    for name in api.request_json("GET", f"{resource_path}/tables"):
        api.download_file(
            f"{resource_path}/tables/{name}.csv", output_directory / "tables" / f"{sanitize_filename(name)}.csv"
        )


def write_json(path: Path, document: object) -> None:
    """Write `document` to a new file at `path`."""
    with path.open("x", encoding="utf-8") as file:
        json.dump(document, file, indent=2, ensure_ascii=False)


def sanitize_filename(name: str) -> str:
    """Replace special characters in `name`, so that a server cannot make a path leave the output directory."""
    return re.sub(r"[^\w-]", "_", name)
