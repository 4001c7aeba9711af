"""Submission of a batch plan: create the project, upload its layers and start its study."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import httpx

from headscarp.errors import HeadscarpError
from headscarp_backend.client.api import ApiClient
from headscarp_backend.client.errors import InputRequiredError
from headscarp_backend.client.plan import BatchPlan, LayerEntry, format_entry_lines, format_toml_lines, list_entry_files
from headscarp_backend.client.plan_inference import format_plan_suggestion
from headscarp_backend.client.terminal import print_status
from headscarp_backend.storage.orm import Json

type ImportedLayers = list[tuple[LayerEntry, list[Json]]]


class Submission(NamedTuple):
    """A study that has been started."""

    study_id: str
    job_id: str
    layer_ids: dict[str, str]
    """The first layer of each entry that has one file, by that file's name in the plan."""


def submit_study(api: ApiClient, plan: BatchPlan, source: Path) -> Submission:
    """Create a project from `plan`, and start its study.

    `source` is the plan's TOML file, or the directory from which the plan was inferred. The project is deleted if
    anything fails before the study starts.
    """
    input_directory = source if source.is_dir() else source.parent
    project = api.request_json("POST", "/projects", json={"name": plan.name})
    project_path = f"/projects/{project['id']}"
    with delete_on_error(api, project_path):
        imported = _import_layers(api, project_path, plan, input_directory)
        _check_no_open_questions(imported, source)
        _print_audit_remarks(imported)
        layer_ids = {entry.file[0]: layers[0]["id"] for entry, layers in reversed(imported) if len(entry.file) == 1}
        settings = dict(plan.study)
        if grid_file := settings.get("grid_layer"):
            settings["grid_layer"] = layer_ids[grid_file]
        accepted = api.request_json("POST", f"{project_path}/studies", json=settings)
        return Submission(accepted["id"], accepted["job_id"], layer_ids)


def wait_or_cancel_job(api: ApiClient, job_id: str, title: str) -> Json:
    """Wait for the job `job_id`, shown as `title`, and return its result.

    The job is cancelled if the wait is interrupted. Otherwise the server would resume it at its next start.
    """
    with delete_on_error(api, f"/jobs/{job_id}"):
        return api.wait_for_job(job_id, title)


@contextmanager
def delete_on_error(api: ApiClient, path: str) -> Iterator[None]:
    """Send DELETE to `path` if the block raises or is interrupted."""
    try:
        yield
    except BaseException:
        is_deleted = False
        with suppress(httpx.TransportError):
            is_deleted = api.client.delete(path, timeout=30).is_success
        if not is_deleted:
            print_status(f"{path} could not be deleted, and is still on the server.")
        raise


def _import_layers(api: ApiClient, project_path: str, plan: BatchPlan, input_directory: Path) -> ImportedLayers:
    job_ids = []
    for entry in plan.layers:
        print_status(f"{entry.role}: {entry.title}")
        fields = entry.to_form_fields()
        try:
            job_ids.append(
                api.upload_files(f"{project_path}/layers", list_entry_files(entry, input_directory), fields)["job_id"]
            )
        except HeadscarpError as error:
            raise type(error)(error.code, f"{entry.title}: {error.detail}") from None
    results = [api.wait_for_job(job_id, entry.title) for entry, job_id in zip(plan.layers, job_ids, strict=True)]
    # A layer's georeferencing is checked against all other layers, so audits are read only after the last import.
    layers = {layer["id"]: layer for layer in api.request_json("GET", f"{project_path}/layers")}
    return [
        (entry, [layers[layer_id] for layer_id in result["layer_ids"]])
        for entry, result in zip(plan.layers, results, strict=True)
    ]


def _print_audit_remarks(imported: ImportedLayers) -> None:
    for _, layers in imported:
        for layer, category in product(layers, ("assumed", "repaired", "dropped")):
            for remark in layer["audit"][category]:
                print_status(f"{layer['name']}, {category}: {remark}")


def _check_no_open_questions(imported: ImportedLayers, source: Path) -> None:
    """Raise `InputRequiredError` if any import raised a question, with the TOML lines that would resolve it."""
    entry_questions = [(entry, _find_first_question(layers)) for entry, layers in imported]
    if not any(question for _, question in entry_questions):
        return
    detail = ""
    suggested_entries = []
    for entry, question in entry_questions:
        option_lines = format_option_lines(question) if question else []
        suggested_entries.append(format_entry_lines(entry) + [f"# {line}" for line in option_lines])
        if question:
            detail += f"\n{entry.title}: {question['text']}\n  Put a line such as this in its [[layers]] entry:\n"
            detail += "".join(f"    {line}\n" for line in option_lines)
    if source.is_dir():
        message = f"Answers are needed.\n{detail}{format_plan_suggestion(source, suggested_entries)}"
    else:
        message = f"Answers are needed in {source}.\n{detail}"
    raise InputRequiredError("needs_input", message.strip())


def _find_first_question(layers: list[Json]) -> Json | None:
    return next(filter(None, (layer["audit"]["question"] for layer in layers)), None)


def format_option_lines(question: Json) -> list[str]:
    """Format the choices of `question` as TOML, the most likely first. Each option of a choice has its own line."""
    # A plan makes a new project, so it has no layer to replace and no scenario.
    if question["code"] == "near_copy":
        return ["keep_both = true  # or remove one of the two entries"]
    lines = []
    for choice in sorted(question["choices"], key=lambda choice: choice["answer"] != question["likely"]):
        remarks = [choice["label"] + " (most likely)" * (choice["answer"] == question["likely"]), choice["preview"]]
        first_line, *other_lines = format_toml_lines(choice["answer"]) or [""]
        lines.append(f"{first_line}  # {' '.join(': '.join(filter(None, remarks)).split())}")
        lines += [f"{line}  # together with the line above" for line in other_lines]
    return lines or [f"{option} = …" for option in question["options"]]
