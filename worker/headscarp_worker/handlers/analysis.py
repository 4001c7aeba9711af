"""Analyse a study: each run's explanation, refitted scores and applicability, and the kappas between its maps.

The job computes only what is missing, and stores each part when it is done.
"""

import tempfile
import uuid
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.analysis.comparison import compute_kappa_matrix
from headscarp.maps.classification import get_class_edges
from headscarp.maps.cog import read_cog
from headscarp.models.serialization import save_arrays
from headscarp.progress import Progress
from headscarp.results import RESPONSES_FILE, SUSCEPTIBILITY_FILE, ClassArea
from headscarp.runs.artifact import compute_applicability_domain
from headscarp.runs.cross_validation import CrossValidator
from headscarp.runs.diagnostic_maps import write_applicability_map
from headscarp.runs.stages import ApplicabilityStage
from headscarp.study import Study
from headscarp.workflow.run_analysis import analyze_run
from headscarp_backend.errors import Problem
from headscarp_backend.features.maps.files import save_map_files
from headscarp_backend.features.studies.results import get_model_scores
from headscarp_backend.features.studies.run_records import has_kappas
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.orm import MapRecord, RunRecord, StudyRecord
from headscarp_worker.loaders.cell_arrays import take_cached_inputs
from headscarp_worker.loaders.existing_maps import (
    Evaluators,
    is_run_compared,
    score_existing_maps,
    store_run_differences,
)
from headscarp_worker.loaders.fold_models import load_fold_models
from headscarp_worker.loaders.map import copy_map_file
from headscarp_worker.loaders.study import StoredStudy
from headscarp_worker.runtime.run_failures import capture_run_failure, raise_run_failures

type ClassesByMap = dict[uuid.UUID, list[ClassArea]]


def run_analysis_job(lease: JobLease) -> None:
    """Analyse the finished runs of the study that the job of `lease` names."""
    stored = StoredStudy(lease)
    study_id = stored.record.id
    finished_runs = [run for run in stored.record.runs if run.map.is_ready]
    pending_runs = [run for run in finished_runs if not (run.is_analysed and is_run_compared(stored, run.id))]
    pending_runs.sort(key=lambda run: run.intervals)
    failures = _analyze_runs(lease, stored, pending_runs) if pending_runs else []
    # Classes may change meanwhile, so the job ends only in a transaction that locks the project and finds the kappas.
    while True:
        with lease.begin_write_transaction() as session:
            classes = _load_classes(session, study_id)
            if len(classes) < 2 or has_kappas(session, study_id):
                if not failures:
                    lease.complete_job(session, {"study_id": str(study_id)})
                break
        _store_kappas(lease, stored, classes, lease.progress.begin_stage(0.95, 1, "Comparing the maps"))
    raise_run_failures(failures, len(finished_runs))


def _analyze_runs(lease: JobLease, stored: StoredStudy, runs: list[RunRecord]) -> list[tuple[RunRecord, Problem]]:
    """Analyse each of `runs`, and return those that failed."""
    study = stored.layers.build_study(stored.settings, lease.progress.begin_stage(0, 0.05))
    evaluators = score_existing_maps(lease, stored, study, lease.progress.begin_stage(0.05, 0.05))
    get_cell_split_study = cache(study.with_cell_split)
    progress = lease.progress.begin_stage(0.05, 0.95)
    failures: list[tuple[RunRecord, Problem]] = []
    for index, run in enumerate(runs):
        # The job yields only after it has stored a run, so that it always advances.
        if index > len(failures):
            lease.yield_to_queued_job()
        run_progress = progress.begin_step(index, len(runs))
        store_analysis = partial(_store_run_analysis, lease, study, get_cell_split_study, evaluators, run, run_progress)
        if problem := capture_run_failure(store_analysis):
            failures.append((run, problem))
    return failures


def _store_run_analysis(
    lease: JobLease,
    study: Study,
    get_cell_split_study: Callable[[], Study],
    evaluators: Evaluators,
    run: RunRecord,
    progress: Progress,
) -> None:
    """Compare `run` with the existing maps. Then analyse it if necessary, and store all that in one transaction."""
    with lease.resources.begin_transaction() as session:
        scores = get_model_scores(session.get_one(MapRecord, run.id))
    input_file = take_cached_inputs(lease, run.id, study.cells)
    validator = CrossValidator(study, run.model, run.intervals, progress.begin_stage(0, 0.1), input_file=input_file)
    models = load_fold_models(lease.resources.cache, run, validator, progress.begin_stage(0.1, 0.2))
    store_run_differences(lease, run.study_id, run.id, evaluators, validator, models)
    if run.is_analysed:
        return
    analysis = analyze_run(
        validator, models, scores.frequency_ratios, scores.metrics, get_cell_split_study, progress.begin_stage(0.2, 0.9)
    )

    with tempfile.TemporaryDirectory() as directory_name:
        output_directory = Path(directory_name)
        save_arrays(output_directory / RESPONSES_FILE, vars(analysis.responses))
        outside_fraction = scores.outside_applicability
        if outside_fraction is None:
            stage = ApplicabilityStage(
                compute_applicability_domain(validator), validator.binned_factors.factor_intervals, study.cells
            )
            outside_fraction = write_applicability_map(stage, output_directory, progress.begin_stage(0.9, 1))
        changes = {
            "metrics": analysis.metrics,
            "outside_applicability": outside_fraction,
            "notes": scores.notes + analysis.notes,
        }
        with lease.begin_write_transaction() as session:
            record = session.get_one(RunRecord, run.id)
            assert record.details
            record.details = record.details.model_copy(update={"tables": record.details.tables + analysis.tables})
            record.is_analysed = True
            record.map.scores = scores.model_copy(update=changes)
            save_map_files(session, record.map, list(output_directory.iterdir()))
            lease.reset_retry_counts(session)


def _load_classes(session: Session, study_id: uuid.UUID) -> ClassesByMap:
    """Return the classes of each finished map of `study_id`, in the order of its runs."""
    query = select(MapRecord.id, MapRecord.class_areas).join(RunRecord).where(RunRecord.study_id == study_id)
    return {map_id: classes for map_id, classes in session.execute(query.order_by(RunRecord.position)) if classes}


def _store_kappas(lease: JobLease, stored: StoredStudy, classes: ClassesByMap, progress: Progress) -> None:
    """Compute the kappas between the maps in `classes`, and store them unless a map was reclassified meanwhile."""
    with tempfile.TemporaryDirectory() as directory_name:
        paths = [
            copy_map_file(lease.resources, map_id, SUSCEPTIBILITY_FILE, Path(directory_name)) for map_id in classes
        ]
        rasters = [read_cog(path, stored.layers.grid) for path in paths]
        matrix = compute_kappa_matrix(rasters, [get_class_edges(areas) for areas in classes.values()], progress)
    run_ids = [str(map_id) for map_id in classes]
    kappas = {run_id: dict(zip(run_ids, row, strict=True)) for run_id, row in zip(run_ids, matrix, strict=True)}
    with lease.begin_write_transaction() as session:
        if _load_classes(session, stored.record.id) == classes:
            session.get_one(StudyRecord, stored.record.id).kappas = kappas
