"""Publication of a batch plan's run, and the download of its files, site checks and map sheets."""

from pathlib import Path

from headscarp.errors import HeadscarpError, InputError
from headscarp_backend.client.api import ApiClient
from headscarp_backend.client.batch import Submission, format_option_lines, wait_or_cancel_job
from headscarp_backend.client.errors import InputRequiredError
from headscarp_backend.client.plan import BatchPlan, CheckEntry, PublishEntry, list_entry_files
from headscarp_backend.client.results import collect_failure, sanitize_filename, write_json
from headscarp_backend.client.terminal import print_status
from headscarp_backend.storage.orm import Json
from headscarp_backend.storage.schemas.printing import SheetSettings


def save_publication(
    api: ApiClient, plan: BatchPlan, submission: Submission, input_directory: Path, output_directory: Path
) -> None:
    """Publish a run of `submission` as `plan` says, and save the publication in the new `output_directory`.

    If a check or a series of sheets fails, the others are saved before the first error is raised.
    """
    entry = plan.publish or PublishEntry()
    runs = api.request_json("GET", f"/studies/{submission.study_id}")["runs"]
    if entry.run > len(runs):
        raise InputError("bad_plan", f"publish.run is {entry.run}, but the study has {len(runs)} runs.")
    terms = entry.model_dump(mode="json", exclude={"run"}, exclude_unset=True)
    if entry.exposure_layers is not None:
        terms["exposure_layers"] = [submission.layer_ids[file] for file in entry.exposure_layers]
    if entry.district_layer:
        terms["district_layer"] = submission.layer_ids[entry.district_layer]
    accepted = api.request_json("POST", f"/runs/{runs[entry.run - 1]['id']}/publications", json=terms)
    path = f"/publications/{wait_or_cancel_job(api, accepted['job_id'], 'Publishing')['publication_id']}"
    publication = api.request_json("GET", path)
    output_directory.mkdir()
    write_json(output_directory / "publication.json", publication)
    for name in publication["files"]:
        api.download_file(f"{path}/files/{name}", output_directory / ".".join(map(sanitize_filename, name.split("."))))
    print_status(f"Published version {publication['number']}, which is saved in {output_directory}")

    failures: list[HeadscarpError] = []
    for number, check in enumerate(plan.checks, 1):
        with collect_failure(failures):
            directory = output_directory / "checks" / sanitize_filename(f"{number}-{Path(check.file[0]).stem}")
            fields = check.to_form_fields()
            if check.districts:
                fields["districts"] = submission.layer_ids[check.districts]
            job_id = api.upload_files(f"{path}/checks", list_entry_files(check, input_directory), fields)["job_id"]
            _save_check(api, job_id, check, directory)
    for number, settings in enumerate(plan.sheets, 1):
        with collect_failure(failures):
            _save_sheets(api, path, settings, output_directory / f"sheets-{number}-{settings.paper}.pdf")
    if failures:
        raise failures[0]


def _save_check(api: ApiClient, job_id: str, check: CheckEntry, output_directory: Path) -> None:
    result = wait_or_cancel_job(api, job_id, check.title)
    if question := result["audit"]["question"]:
        option_lines = "".join(f"\n    {line}" for line in format_option_lines(question))
        message = f"{check.title}: {question['text']}\n  Put a line such as this in its [[checks]] entry:{option_lines}"
        raise InputRequiredError("needs_input", message)
    audit = result["audit"]
    for note in (*audit["assumed"], *audit["repaired"], *audit["dropped"], *result["exposure_notes"]):
        print_status(f"{check.title}: {note}")
    output_directory.mkdir(parents=True)
    write_json(output_directory / "check.json", result)
    for name in result["tables"]:
        api.download_file(f"/jobs/{job_id}/tables/{name}.csv", output_directory / f"{sanitize_filename(name)}.csv")
    api.download_file(f"/jobs/{job_id}/file", output_directory / "sites.geojson")
    if "segments" in result["tables"]:
        api.download_file(f"/jobs/{job_id}/segments.geojson", output_directory / "segments.geojson")


def _save_sheets(api: ApiClient, publication_path: str, settings: SheetSettings, target: Path) -> None:
    body: Json = settings.model_dump(mode="json", exclude_unset=True)
    job_id = api.request_json("POST", f"{publication_path}/sheets", json=body)["job_id"]
    wait_or_cancel_job(api, job_id, "Map sheets")
    api.download_file(f"/jobs/{job_id}/file", target)
