"""The routes that start and list exports, map sheets and figures, and download a job's file."""

from pathlib import Path

from fastapi import APIRouter, Response

from headscarp_backend.features.accounts.dependencies import (
    AuthorizedJob,
    ReadableMap,
    ReadablePublication,
    ReadableStudy,
)
from headscarp_backend.features.exports import service, sheet_service
from headscarp_backend.features.exports.schemas import Export, FigureView, SheetSeriesView
from headscarp_backend.features.jobs.result_files import SITE_GEOJSON_FILENAME, get_result_file, get_site_check_file
from headscarp_backend.features.jobs.reuse import select_live_jobs
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.maps.naming import build_download_headers, build_map_stem
from headscarp_backend.features.publications.files import MEDIA_TYPES
from headscarp_backend.features.publications.service import check_not_withdrawn
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.http.responses import build_file_route_options, create_file_response
from headscarp_backend.jobs.payloads import ExportPayload, FigurePayload, SheetsPayload, SiteCheckPayload
from headscarp_backend.jobs.service import match_job_argument
from headscarp_backend.storage.orm import JobRecord, Json, MapRecord
from headscarp_backend.storage.schemas.printing import FigureSettings, SheetSettings

router = APIRouter(tags=["exports"])

_MEDIA_TYPES = MEDIA_TYPES | {".png": "image/png"}


@router.post("/runs/{run_id}/exports", status_code=202)
def export_run(map: ReadableMap, body: Export, session: DatabaseSession) -> JobAccepted:
    """Start a job whose file is the run's report, or its classes as a COG, as polygons or as a QGIS style."""
    return JobAccepted(job_id=service.start_export(session, map, body.name).id)


@router.post("/publications/{publication_id}/sheets", status_code=202)
def start_sheets(
    publication: ReadablePublication,
    resources: AppResources,
    session: DatabaseSession,
    body: SheetSettings | None = None,
) -> JobAccepted:
    """Start a job whose file is a georeferenced PDF with a page per sheet. A repeated request returns the same job."""
    job = sheet_service.start_sheets(session, resources.cache, publication, body or SheetSettings())
    return JobAccepted(job_id=job.id)


@router.get("/publications/{publication_id}/sheets")
def list_sheets(publication: ReadablePublication, page: Pagination, session: DatabaseSession) -> list[SheetSeriesView]:
    """List the publication's series of map sheets, the newest first. They are kept until it is withdrawn."""
    check_not_withdrawn(publication)
    condition = match_job_argument("publication_id", publication.id)
    jobs = page.paginate_query(session, select_live_jobs(publication.project_id, SheetsPayload, condition))
    return [SheetSeriesView.model_validate(_describe_job(job) | (job.result or {})) for job in jobs]


@router.post("/studies/{study_id}/figures", status_code=202)
def start_figure(study: ReadableStudy, body: FigureSettings, session: DatabaseSession) -> JobAccepted:
    """Start a job whose file is a figure of the study's inventory, of its factors, or of its maps side by side."""
    return JobAccepted(job_id=service.start_figure(session, study, body).id)


@router.get("/studies/{study_id}/figures")
def list_figures(study: ReadableStudy, page: Pagination, session: DatabaseSession) -> list[FigureView]:
    """List the study's figures, the newest first. They are kept until the study is deleted."""
    condition = match_job_argument("study_id", study.id)
    jobs = page.paginate_query(session, select_live_jobs(study.project_id, FigurePayload, condition))
    return [FigureView.model_validate(_describe_job(job)) for job in jobs]


@router.get("/jobs/{job_id}/file", **build_file_route_options(*_MEDIA_TYPES.values()))
def get_job_file(job: AuthorizedJob, resources: AppResources, session: DatabaseSession) -> Response:
    """Download a job's export, map sheets or figure, or the sites of a check as GeoJSON."""
    if job.kind == SiteCheckPayload.kind:
        file = get_site_check_file(session, job, SITE_GEOJSON_FILENAME)
    else:
        file = get_result_file(session, job, ExportPayload, SheetsPayload, FigurePayload)
    response = create_file_response(session, resources, file, _MEDIA_TYPES[Path(file.name).suffix])
    if job.kind == ExportPayload.kind and (map := session.get(MapRecord, ExportPayload.from_job(job).map_id)):
        response.headers.update(build_download_headers(build_map_stem(session, map), file.name))
    return response


def _describe_job(job: JobRecord) -> Json:
    return {**job.arguments["settings"], "job_id": job.id, "status": job.status, "created_at": job.created_at}
