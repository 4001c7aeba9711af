"""Routes for the tiles of a study's factors, including the derived ones.

A worker stores a factor as a COG on the first request for it. The API therefore needs neither the worker's cache nor
its libraries, and a factor that is never viewed uses no storage.
"""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.design import ShortName
from headscarp.factors import check_setting_factor_names
from headscarp.maps.tiles import read_tile
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.dependencies import AuthorizedStudy, ReadableStudy
from headscarp_backend.features.jobs.reuse import enqueue_or_reuse_job, select_live_jobs
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.layers.colors import build_layer_color_map
from headscarp_backend.features.layers.selection import list_factor_names, list_layer_inputs
from headscarp_backend.features.studies.schemas import FactorMap, FactorRequest
from headscarp_backend.features.tiles.png import render_png
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.jobs.payloads import FactorMapPayload
from headscarp_backend.jobs.service import match_job_argument
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import FileRecord, JobRecord, StudyOrScenario
from headscarp_backend.storage.projects import lock_project

router = APIRouter(tags=["tiles"])


@router.post("/studies/{study_id}/factor-maps", status_code=202)
def start_factor_map(study: ReadableStudy, body: FactorRequest, session: DatabaseSession) -> JobAccepted:
    """Queue a job that prepares the tiles of one of the study's factors. A repeated request returns the same job."""
    lock_project(session, study.project_id)
    factor_names = list_factor_names(list_layer_inputs(study.inputs), study.settings.terrain)
    check_setting_factor_names([body.factor], factor_names, "The request")
    payload = FactorMapPayload(study_id=study.id, factor=body.factor)
    return JobAccepted(job_id=enqueue_or_reuse_job(session, payload, study.project_id, f"Map of “{body.factor}”").id)


@router.get("/studies/{study_id}/factor-maps/{z}/{x}/{y}.png", response_class=PngResponse, name="factor_tile")
def get_factor_tile(
    study: AuthorizedStudy,
    request: RequestedTile,
    factor: Annotated[ShortName, Query()],
    resources: AppResources,
    session: DatabaseSession,
) -> PngResponse:
    """Return a tile of `factor` in the colours of its job's legend, or 409 if that job has not succeeded."""
    job = _find_job(session, study, factor)
    if not job or not job.result:
        raise ConflictError(
            "not_ready", f"“{factor}” has no map yet. POST its name to factor-maps, and wait for the job."
        )

    def render_tile() -> bytes:
        file = session.scalars(select(FileRecord).where(FileRecord.job_id == job.id)).one()
        grid = study.grid.to_grid()
        values = read_tile(get_cached_path(session, resources.cache, file), grid, request.tile)
        return render_png(values, build_layer_color_map(job.parse_result(FactorMap).contents))

    return request.get_response(("factor", job.id), render_tile)


def _find_job(session: Session, study: StudyOrScenario, factor: str) -> JobRecord | None:
    """Return the active or successful job that stores `factor` of `study`, if there is one."""
    condition = match_job_argument("study_id", study.id) & (JobRecord.arguments["factor"].astext == factor)
    query = select_live_jobs(study.project_id, FactorMapPayload, condition)
    return session.scalar(query)
