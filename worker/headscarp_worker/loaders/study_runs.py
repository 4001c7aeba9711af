"""Read the runs of a stored study, and store their results."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update
from sqlalchemy.orm import Session

from headscarp.formatting import format_quoted_names
from headscarp.models.base import ModelSettings
from headscarp.results import SUSCEPTIBILITY_FILE, RunDetails, RunResult
from headscarp.study import Study
from headscarp.workflow.layer_selection import get_coarse_grid_warnings
from headscarp_backend.errors import Problem
from headscarp_backend.features.layers.selection import describe_layers, list_layer_inputs
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.service import set_map_inputs
from headscarp_backend.features.studies.inputs import describe_omitted_layers
from headscarp_backend.features.studies.results import store_run_result
from headscarp_backend.features.studies.service import queue_analysis
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.orm import FileRecord, RunRecord, StudyRecord
from headscarp_worker.loaders.study import StoredStudy
from headscarp_worker.runtime.run_failures import raise_run_failures


@dataclass(frozen=True)
class RunSpec:
    """One run of a study, in the state that it had when the study was loaded."""

    id: uuid.UUID
    project_id: uuid.UUID
    label: str
    settings: ModelSettings
    intervals: int
    has_result: bool
    error: Problem | None


def list_run_specs(stored: StoredStudy) -> list[RunSpec]:
    """Return the runs of `stored` in the study's order."""
    return [
        RunSpec(
            run.id,
            run.project_id,
            run.map.provenance.description,
            run.model,
            run.intervals,
            run.map.is_ready,
            run.error,
        )
        for run in stored.record.runs
    ]


def store_study_summary(lease: JobLease, stored: StoredStudy, study: Study) -> None:
    """Store the counts, warnings and inventory statuses of `study` in the record of `stored`."""
    settings = stored.settings
    statuses, summary = stored.layers.restore_filtered_records(study.inventory.statuses, study.summary())
    if not study.dem and any(layer.role == "dem" for layer in stored.record.omitted_layers):
        summary.notes = [note.removesuffix(" Add a DEM.") for note in summary.notes]
    summary.notes += describe_omitted_layers(stored.record.omitted_layers, has_dem=study.dem is not None)
    if inventory_filter := settings.filter:
        values = format_quoted_names(inventory_filter.values)
        summary.notes.append(f"This study maps only the landslides whose “{inventory_filter.field}” is {values}.")
    summary.notes += get_coarse_grid_warnings(describe_layers(stored.layers.versions), stored.layers.grid)
    if settings.preset == "changbai" and all(model.name != "ahp_icm" for model in settings.models):
        summary.notes.append("There is no ahp_icm run, as its weights are an expert's. Give the matrix as ahp.")
    with lease.begin_write_transaction() as session:
        record = session.get_one(StudyRecord, stored.record.id)
        record.summary = summary
        record.inventory_statuses = statuses


def store_run(session: Session, run: RunSpec, result: RunResult, details: RunDetails, directory: Path) -> FileRecord:
    """Store the map of `run` with `result`, `details` and the files in `directory`. Return its susceptibility file."""
    record = session.get_one(RunRecord, run.id)
    record.details = details
    set_map_inputs(record.map, list_layer_inputs(record.study.inputs))
    store_run_result(session, record.map, result, list(directory.iterdir()))
    return get_map_file(session, record.map, SUSCEPTIBILITY_FILE)


def store_run_error(session: Session, run: RunSpec, problem: Problem) -> None:
    """Record that `run` failed with `problem`."""
    session.execute(update(RunRecord).where(RunRecord.id == run.id).values(error=problem))


def finish_study(lease: JobLease, stored: StoredStudy, failures: Sequence[tuple[RunSpec, Problem]]) -> None:
    """Queue the analysis if any run succeeded, then complete the job, or raise if `failures` is not empty."""
    runs = {run.id: run for run in stored.record.runs}
    with lease.begin_write_transaction() as session:
        result = {"study_id": str(stored.record.id), "run_ids": [str(run_id) for run_id in runs]}
        if len(failures) < len(runs):
            study = session.get_one(StudyRecord, stored.record.id)
            result["analysis_job_id"] = str(queue_analysis(session, study).id)
        if not failures:
            lease.complete_job(session, result)
    raise_run_failures([(runs[run.id], problem) for run, problem in failures], len(runs))
