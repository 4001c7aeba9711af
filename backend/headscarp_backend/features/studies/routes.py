"""Routes that start, list, read and delete studies."""

import uuid
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query

from headscarp.models.registry import DEFAULT_MODEL, MODELS
from headscarp.presets import PRESETS, Preset
from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.accounts.dependencies import AuthorizedProject, AuthorizedStudy
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.studies import service, sources
from headscarp_backend.features.studies.queries import list_studies_and_scenarios, select_study_ids
from headscarp_backend.features.studies.schemas import (
    ModelView,
    Source,
    StudyAccepted,
    StudyChange,
    StudyComparison,
    StudyView,
)
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.study_settings import ScreeningSettings, StudySettings

router = APIRouter(tags=["studies"])


@router.get("/models")
@cache
def list_models() -> list[ModelView]:
    """List the models that a study can run, each with the JSON Schema of its settings."""
    return [
        ModelView(
            name=settings.model_fields["name"].default,
            is_default=isinstance(DEFAULT_MODEL, settings),
            settings_schema=settings.model_json_schema(),
        )
        for settings in MODELS
    ]


@router.get("/presets")
def list_presets() -> list[Preset]:
    """List the designs of published studies, each with the settings that it expands to."""
    return list(PRESETS.values())


@router.post("/projects/{project_id}/studies", status_code=202)
def start_study(
    project: AuthorizedProject, session: DatabaseSession, body: StudySettings | None = None
) -> StudyAccepted:
    """Start a study with one run per model and interval count. Return 409 if one of its layers is not ready."""
    studies = service.start_study(session, project.id, body or StudySettings())
    first, *siblings = (StudyAccepted(id=study.id, job_id=study.job.id) for study in studies)
    return first.model_copy(update={"siblings": siblings})


@router.post("/projects/{project_id}/screenings", status_code=202)
def start_screening(
    project: AuthorizedProject, session: DatabaseSession, body: ScreeningSettings | None = None
) -> JobAccepted:
    """Queue a job that measures the redundancy among the factors. The tables are the job's result."""
    return JobAccepted(job_id=service.start_screening(session, project.id, body or ScreeningSettings()).id)


@router.get("/projects/{project_id}/studies")
def list_studies(
    project: AuthorizedProject,
    session: DatabaseSession,
    page: Pagination,
    status: Annotated[
        list[JobStatus] | None, Query(description="List only the studies whose job has one of these statuses.")
    ] = None,
) -> list[StudyView]:
    """List the project's studies and scenarios, newest first."""
    study_ids = page.paginate_query(session, select_study_ids(project.id, tuple(status or ())))
    return load_study_views(session, list_studies_and_scenarios(session, study_ids))


@router.get("/studies/{study_id}")
def get_study(study: AuthorizedStudy, session: DatabaseSession) -> StudyView:
    """Return the study's settings, its runs, and the counts of landslides that it used and dropped."""
    return load_study_views(session, [study])[0]


@router.patch("/studies/{study_id}")
def rename_study(study: AuthorizedStudy, body: StudyChange, session: DatabaseSession) -> StudyView:
    """Change the name of a study or scenario. Its number stays the same."""
    lock_project(session, study.project_id)
    study.name = body.name
    return load_study_views(session, [study])[0]


@router.get("/studies/{study_id}/comparison")
def compare_studies(
    study: AuthorizedStudy,
    against: Annotated[uuid.UUID, Query(description="Another study or scenario of the project.")],
    session: DatabaseSession,
) -> StudyComparison:
    """List what differs between two studies. Layers are compared by their files and options, and not by their names."""
    others = [other for other in list_studies_and_scenarios(session, [against]) if other.project_id == study.project_id]
    if not others:
        raise NotFoundError("not_found", "The project has no study with the id in `against`. It may have been deleted.")
    return sources.compare_studies(session, study, others[0])


@router.post("/studies/{study_id}/analysis", status_code=202)
def start_analysis(study: AuthorizedStudy, session: DatabaseSession) -> JobAccepted:
    """Queue the analysis of the study's finished runs, after its job or its automatic analysis was cancelled.

    It also scores the existing maps that were uploaded or changed since the study.

    A scenario has no analysis, so the response names the scenario's own job.
    """
    return JobAccepted(job_id=service.restart_analysis(session, study).id)


@router.delete("/studies/{study_id}", status_code=204)
def delete_study(study: AuthorizedStudy, session: DatabaseSession) -> None:
    """Delete a study with its runs and maps, and cancel its job."""
    service.delete_study(session, study)


@router.get("/studies/{study_id}/sources")
def list_sources(study: AuthorizedStudy, session: DatabaseSession) -> list[Source]:
    """List the layer versions that the study read, and mark those that have since been replaced or deleted."""
    return sources.list_study_sources(session, study)
