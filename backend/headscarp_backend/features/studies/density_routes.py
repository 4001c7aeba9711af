"""Routes that map the density of a study's landslides, and serve that map."""

import numpy as np
from fastapi import APIRouter
from fastapi.responses import FileResponse

from headscarp.encoding.breaks import classify_values
from headscarp.maps.tiles import read_tile
from headscarp.results import COG_MEDIA_TYPE
from headscarp_backend.features.accounts.dependencies import AuthorizedJob, ReadableStudy
from headscarp_backend.features.jobs.result_files import get_result_file
from headscarp_backend.features.jobs.reuse import enqueue_or_reuse_job
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.studies.schemas import DensityMap, DensityRequest
from headscarp_backend.features.tiles.colors import parse_hex_colors
from headscarp_backend.features.tiles.png import ColorMap, render_png
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.responses import build_file_route_options, create_file_response
from headscarp_backend.jobs.payloads import DensityMapPayload
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.projects import lock_project

router = APIRouter(tags=["studies"])


@router.post("/studies/{study_id}/density-maps", status_code=202)
def start_density_map(
    study: ReadableStudy, session: DatabaseSession, body: DensityRequest | None = None
) -> JobAccepted:
    """Queue a job that maps the study's landslides per km². A repeated request returns the same job."""
    body = body or DensityRequest()
    lock_project(session, study.project_id)
    payload = DensityMapPayload(study_id=study.id, radius=body.radius, level_count=body.levels)
    return JobAccepted(job_id=enqueue_or_reuse_job(session, payload, study.project_id, "Landslide density").id)


@router.get("/jobs/{job_id}/density.tif", **build_file_route_options(COG_MEDIA_TYPE))
def get_density_raster(job: AuthorizedJob, resources: AppResources, session: DatabaseSession) -> FileResponse:
    """Download a density map as a float32 Cloud Optimized GeoTIFF of landslides per km²."""
    file = get_result_file(session, job, DensityMapPayload)
    return create_file_response(session, resources, file, COG_MEDIA_TYPE)


@router.get("/jobs/{job_id}/density/{z}/{x}/{y}.png", response_class=PngResponse)
def get_density_tile(
    job: AuthorizedJob, request: RequestedTile, resources: AppResources, session: DatabaseSession
) -> PngResponse:
    """Return a tile of a density map, in the colours of the levels in its job's result."""
    file = get_result_file(session, job, DensityMapPayload)

    def render_tile() -> bytes:
        result = job.parse_result(DensityMap)
        values = read_tile(get_cached_path(session, resources.cache, file), result.grid.to_grid(), request.tile)
        palette = parse_hex_colors([entry.colour for entry in result.legend])
        return render_png(
            values, ColorMap(palette, lambda densities: classify_values(densities, np.array(result.edges)))
        )

    return request.get_response(("density", job.id), render_tile)
