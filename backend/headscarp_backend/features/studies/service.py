"""Start, analyse and delete studies, and start screenings."""

import uuid
from collections.abc import Sequence
from itertools import compress

from sqlalchemy import delete
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.models.additive.ahp import Comparisons
from headscarp.reports.run_tables import build_model_labels
from headscarp.workflow.layer_selection import check_factor_references
from headscarp_backend.features.layers.selection import (
    LayerInput,
    assign_factor_names,
    filter_by_role,
    list_factor_names,
)
from headscarp_backend.features.layers.service import list_ready_versions
from headscarp_backend.features.maps.service import create_map, delete_maps
from headscarp_backend.features.studies.inputs import select_study_inputs
from headscarp_backend.features.studies.landslide_types import split_settings
from headscarp_backend.features.studies.numbering import allocate_study_number
from headscarp_backend.features.studies.queries import match_owned_maps
from headscarp_backend.jobs.payloads import AnalysisPayload, ScreeningPayload, StudyPayload
from headscarp_backend.jobs.service import cancel_jobs, check_job_ended, is_job_active, match_job_argument
from headscarp_backend.storage.orm import (
    JobRecord,
    RunRecord,
    ScenarioRecord,
    StudyInputRecord,
    StudyOrScenario,
    StudyRecord,
)
from headscarp_backend.storage.projects import delete_unreferenced_records, lock_project
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.maps import MapProvenance, ModelProvenance
from headscarp_backend.storage.schemas.study_settings import ScreeningSettings, StudySettings


def start_study(session: Session, project_id: uuid.UUID, settings: StudySettings) -> list[StudyRecord]:
    """Create a study with `settings`, or with `split_by` one for each type of landslide, and queue their jobs.

    Later changes to the project's layers do not affect them.
    """
    versions, grid, omitted_layers = select_study_inputs(session, project_id, settings)
    inputs = assign_factor_names(versions, settings.terrain)
    settings = _resolve_compared_layers(settings, inputs)
    check_factor_references(settings, settings.models, list_factor_names(inputs, settings.terrain))
    studies = []
    for study_settings in split_settings(settings, filter_by_role(versions, "inventory")):
        study_id = uuid.uuid4()
        number = allocate_study_number(session, project_id)
        study = StudyRecord(
            id=study_id,
            number=number,
            name=study_settings.name,
            project_id=project_id,
            job=StudyPayload(study_id=study_id).enqueue(session, project_id, f"Study {number}"),
            settings=study_settings,
            omitted_layers=omitted_layers,
            grid=GridRecord.from_grid(grid),
            inputs=[
                StudyInputRecord(position=position, version_id=layer.version.id, factor_name=layer.factor_name)
                for position, layer in enumerate(inputs)
            ],
        )
        study.runs = _create_runs(session, study)
        session.add(study)
        studies.append(study)
    return studies


def _resolve_compared_layers(settings: StudySettings, inputs: Sequence[LayerInput]) -> StudySettings:
    """Replace each layer id among the factors of an AHP matrix by its factor's name. An id survives a rename."""
    names = {str(layer.version.layer_id): layer.factor_name for layer in inputs if layer.factor_name}

    def resolve[Settings](item: Settings) -> Settings:
        if not isinstance(item, Comparisons):
            return item
        factors = tuple(names.get(factor, factor) for factor in item.factors)
        if len(set(factors)) < len(factors):
            raise InputError("invalid_request", "The pairwise matrix has a factor twice, by its name and by its id.")
        return item.model_copy(update={"factors": factors})

    return settings.model_copy(update={"ahp": resolve(settings.ahp), "models": list(map(resolve, settings.models))})


def _create_runs(session: Session, study: StudyRecord) -> list[RunRecord]:
    """Create each run in the settings of `study`, with its map."""
    combinations = study.settings.run_combinations
    labels = build_model_labels([model.model_dump(mode="json") for model, _ in combinations])
    runs = []
    for position, (model, intervals) in enumerate(combinations):
        source = ModelProvenance(
            study_id=study.id, settings=model, intervals=intervals, validation=study.settings.validation
        )
        provenance = MapProvenance(kind="run", label=labels[position], model=source)
        map = create_map(session, study.project_id, study.grid, provenance)
        runs.append(
            RunRecord(map=map, project_id=study.project_id, position=position, model=model, intervals=intervals)
        )
    return runs


def start_screening(session: Session, project_id: uuid.UUID, settings: ScreeningSettings) -> JobRecord:
    """Queue a job that screens the factors that `settings` selects."""
    versions, grid, _ = select_study_inputs(session, project_id, settings)
    version_ids = [version.id for version in versions]
    payload = ScreeningPayload(settings=settings, version_ids=version_ids, grid=GridRecord.from_grid(grid))
    return payload.enqueue(session, project_id, "Screening")


def queue_analysis(session: Session, study: StudyRecord) -> JobRecord:
    """Queue the analysis of `study`, and cancel any that is active. Lock the project first."""
    is_analysis = JobRecord.kind == AnalysisPayload.kind
    cancel_jobs(session, study.project_id, is_analysis, match_job_argument("study_id", study.id))
    job = AnalysisPayload(study_id=study.id).enqueue(session, study.project_id, "Explanations and comparisons")
    study.analysis_job = job
    return job


def restart_analysis(session: Session, study: StudyOrScenario) -> JobRecord:
    """Queue the analysis of `study` again. A scenario has nothing to analyse, so its own ended job is returned."""
    lock_project(session, study.project_id)
    check_job_ended(study.job)
    if isinstance(study, ScenarioRecord):
        return study.job
    _update_existing_maps(session, study)
    return queue_analysis(session, study)


def _update_existing_maps(session: Session, study: StudyRecord) -> None:
    """Add the project's ready existing maps to the inputs of `study`, each in place of any earlier version of it."""
    for version in filter_by_role(list_ready_versions(session, study.project_id), "existing_map"):
        is_same_layer = (
            item.version.layer_id == version.layer_id and item.version.role == version.role for item in study.inputs
        )
        if not (earlier := next(compress(study.inputs, is_same_layer), None)):
            study.inputs.append(StudyInputRecord(position=len(study.inputs), version=version))
        elif earlier.version.id != version.id:
            study.existing_maps = [result for result in study.existing_maps if result.version_id != earlier.version.id]
            earlier.version = version


def invalidate_kappas(session: Session, study: StudyRecord) -> None:
    """Have the kappas of `study` computed again, after one of its maps was reclassified. Lock the project first."""
    study.kappas = None
    run_count = len(study.runs)
    # An analysis that is active, or that the study's job will queue, notices that the kappas are missing.
    if run_count > 1 and not is_job_active(study.job) and not is_job_active(study.analysis_job):
        queue_analysis(session, study)


def delete_study(session: Session, study: StudyOrScenario) -> None:
    """Delete `study` with its maps, and cancel its jobs. Raise `ConflictError` if one of its maps is published."""
    study_id = study.id
    project_id = study.project_id
    cancel_jobs(session, project_id, match_job_argument("study_id", study_id))
    # Runs and scenarios are deleted with their maps.
    delete_maps(session, project_id, match_owned_maps([study_id]))
    session.execute(delete(StudyRecord).where(StudyRecord.id == study_id))
    delete_unreferenced_records(session, project_id)
