"""The routes that check sites against a publication.

Those on `public_router` need no login if the publication is public. `name` pins a route's operation id.
"""

import re
from collections.abc import AsyncIterator
from typing import IO, Annotated
from urllib.parse import quote

import shapely
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from headscarp.limits import MAX_CHECKED_BYTES
from headscarp_backend.errors import JobFailedError, NotFoundError, UnavailableError
from headscarp_backend.features.accounts.dependencies import (
    AuthorizedJob,
    PublicationRole,
    PublicOrReadablePublication,
    ReadablePublication,
)
from headscarp_backend.features.accounts.request_limits import limit_publication_requests
from headscarp_backend.features.jobs.result_files import get_site_check_file, get_site_check_result
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.layers.uploads import (
    build_upload_body_schema,
    get_form_files,
    parse_form_fields,
    receive_form,
)
from headscarp_backend.features.publications.service import check_not_withdrawn, get_snapshot
from headscarp_backend.features.sites.bulk_checks import select_checks, start_bulk_check
from headscarp_backend.features.sites.reasons import request_reasons
from headscarp_backend.features.sites.schemas import (
    CheckFields,
    CheckSummary,
    Latitude,
    Longitude,
    Reasons,
    Site,
    SiteAnswer,
)
from headscarp_backend.features.sites.service import assess_published_site
from headscarp_backend.features.sites.site_sheet import render_site_sheet
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.http.responses import GeoJsonResponse, build_file_route_options, create_file_response

router = APIRouter(tags=["sites"])
public_router = APIRouter(tags=["sites"])

CheckForm = tuple[dict[str, IO[bytes]], CheckFields]

# A site sheet takes about a second of CPU, and visitors may request one. Reasons wait for a worker.
_PDF_LIMIT = limit_publication_requests(slot_count=2)
_REASONS_LIMIT = limit_publication_requests(slot_count=4)


class PdfResponse(Response):
    """A response whose body is a PDF file."""

    media_type = "application/pdf"


@public_router.get("/publications/{publication_id}/site", name="check_place")
def check_point(
    publication: PublicOrReadablePublication,
    lon: Longitude,
    lat: Latitude,
    resources: AppResources,
    session: DatabaseSession,
) -> SiteAnswer:
    """Return the level, required action, flags and confidence of the point at `lon`, `lat`."""
    return assess_published_site(session, resources.cache, publication, shapely.Point(lon, lat))


@public_router.post("/publications/{publication_id}/site")
def check_site(
    publication: PublicOrReadablePublication, body: Site, resources: AppResources, session: DatabaseSession
) -> SiteAnswer:
    """Return the level, required action, flags and confidence of the site `geometry`. Nothing is stored."""
    site = body.to_geometry(get_snapshot(publication))
    return assess_published_site(session, resources.cache, publication, site)


@public_router.get("/publications/{publication_id}/reasons", name="give_reasons", dependencies=[_REASONS_LIMIT])
async def get_reasons(
    publication: PublicOrReadablePublication,
    lon: Longitude,
    lat: Latitude,
    resources: AppResources,
) -> Reasons:
    """Return the reasons for the class at `lon`, `lat`. For a parcel, pass the `worst_place` of its assessment."""
    return Reasons(reasons=await request_reasons(resources, publication, lon, lat))


@public_router.post(
    "/publications/{publication_id}/site.pdf", response_class=PdfResponse, name="print_site", dependencies=[_PDF_LIMIT]
)
async def create_site_sheet(
    publication: PublicOrReadablePublication,
    role: PublicationRole,
    body: Site,
    resources: AppResources,
    session: DatabaseSession,
) -> PdfResponse:
    """Return a one-page PDF with the assessment of the site `geometry`, its reasons and a map."""
    snapshot = get_snapshot(publication)
    site = await run_in_threadpool(body.to_geometry, snapshot)
    assessment = await run_in_threadpool(assess_published_site, session, resources.cache, publication, site)
    location = assessment.worst_place
    try:
        reasons = await request_reasons(resources, publication, *location) if location and snapshot.model else []
    except JobFailedError, UnavailableError:
        # The assessment is valid without its reasons, and the sheet says that they are missing.
        reasons = None
    pdf = await run_in_threadpool(
        render_site_sheet, session, resources, publication, site, body.name, assessment, reasons, bool(role)
    )
    return PdfResponse(pdf, headers={"Content-Disposition": _build_content_disposition(body.name)})


def _build_content_disposition(site_name: str | None) -> str:
    header = 'attachment; filename="site.pdf"'
    stem = re.sub(r'[\\/:*?"<>|]', "_", site_name or "").strip(". ")
    return f"{header}; filename*=UTF-8''{quote(stem, safe='')}.pdf" if stem else header


async def _receive_check_form(
    request: Request, _: ReadablePublication, session: DatabaseSession
) -> AsyncIterator[CheckForm]:
    """Yield the uploaded files and the form's fields. The unused dependency authorises the caller before the upload."""
    async with receive_form(request, session, MAX_CHECKED_BYTES) as form:
        files = get_form_files(form) if "files" in form else {}
        yield files, parse_form_fields(form, CheckFields)


@router.post(
    "/publications/{publication_id}/checks",
    status_code=202,
    openapi_extra=build_upload_body_schema(CheckFields, requires_files=False),
)
def check_many_sites(
    publication: ReadablePublication,
    form: Annotated[CheckForm, Depends(_receive_check_form, scope="function")],
    session: DatabaseSession,
) -> JobAccepted:
    """Check parcels, districts, roads or buildings. The job has the `tables` in its result, and a GeoJSON file."""
    return JobAccepted(job_id=start_bulk_check(session, publication, *form).id)


@router.get("/publications/{publication_id}/checks")
def list_checks(publication: ReadablePublication, page: Pagination, session: DatabaseSession) -> list[CheckSummary]:
    """List the publication's checks of many sites, the newest first, with what each was made from."""
    check_not_withdrawn(publication)
    return [CheckSummary.from_job(job) for job in page.paginate_query(session, select_checks(publication))]


@router.get("/jobs/{job_id}/segments.geojson", **build_file_route_options(GeoJsonResponse.media_type))
def get_segment_lines(job: AuthorizedJob, resources: AppResources, session: DatabaseSession) -> Response:
    """Download the segments of the lines in a check of many sites, from the highest rank to the lowest."""
    if not get_site_check_result(session, job).segment_count:
        raise NotFoundError("no_such_file", "This check has no segments. They need lines, and a version with a zoning.")
    file = get_site_check_file(session, job, "segments.geojson")
    return create_file_response(session, resources, file, GeoJsonResponse.media_type)
