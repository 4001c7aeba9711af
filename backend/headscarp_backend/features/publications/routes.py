"""The routes that create, list, share, download and withdraw publications.

Those on `public_router` need no login if the publication is public.
"""

from fastapi import APIRouter, Response
from sqlalchemy import select

from headscarp_backend.errors import NotFoundError
from headscarp_backend.features.accounts.dependencies import (
    AuthorizedMap,
    AuthorizedProject,
    AuthorizedPublication,
    CurrentCaller,
    OwnedPublication,
    PublicationRole,
    PublicOrReadablePublication,
    get_project_roles,
)
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.publications import publishing, service
from headscarp_backend.features.publications.files import (
    MEDIA_TYPES,
    POLYGONS_FILENAME,
    PublicationFileName,
    get_media_type,
    get_publication_files,
)
from headscarp_backend.features.publications.schemas import (
    Amendment,
    PublicationStatus,
    PublicationSummary,
    PublicationView,
    Visibility,
)
from headscarp_backend.features.publications.terms import apply_default_terms
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.http.responses import build_file_route_options, create_file_response
from headscarp_backend.storage.orm import PublicationRecord
from headscarp_backend.storage.schemas.publications import Terms

router = APIRouter(tags=["publications"])
public_router = APIRouter(tags=["publications"])


@router.get("/runs/{run_id}/publication-terms")
def propose_terms(map: AuthorizedMap, caller: CurrentCaller, session: DatabaseSession) -> Terms:
    """Return the default terms for a publication of the run. They start from those of the project's last version."""
    return apply_default_terms(session, map, Terms(), caller.name)


@router.post("/runs/{run_id}/publications", status_code=202)
def publish_run(
    map: AuthorizedMap, caller: CurrentCaller, session: DatabaseSession, body: Terms | None = None
) -> JobAccepted:
    """Zone the run, and freeze it as the project's next version. The job's result is `{"publication_id", "number"}`."""
    return JobAccepted(job_id=publishing.start_publication(session, map, body or Terms(), caller.name).id)


@router.post("/runs/{run_id}/zoning-previews", status_code=202)
def preview_zoning(
    map: AuthorizedMap, caller: CurrentCaller, session: DatabaseSession, body: Terms | None = None
) -> JobAccepted:
    """Compute the zoning that these terms would publish. The job's result has its tables, and the job has tiles."""
    job = publishing.start_publication(session, map, body or Terms(), caller.name, is_preview=True)
    return JobAccepted(job_id=job.id)


@router.post("/publications/{publication_id}/amendments", status_code=202)
def amend_publication(
    publication: AuthorizedPublication, caller: CurrentCaller, session: DatabaseSession, body: Amendment | None = None
) -> JobAccepted:
    """Publish a version that adds the project's new landslides and these overrides, and changes nothing else."""
    return JobAccepted(job_id=publishing.start_amendment(session, publication, body or Amendment(), caller.name).id)


@router.post("/publications/{publication_id}/zoning-previews", status_code=202)
def preview_amendment(
    publication: AuthorizedPublication, caller: CurrentCaller, session: DatabaseSession, body: Amendment | None = None
) -> JobAccepted:
    """Compute the zoning that this amendment would publish."""
    job = publishing.start_amendment(session, publication, body or Amendment(), caller.name, is_preview=True)
    return JobAccepted(job_id=job.id)


@router.get("/projects/{project_id}/publications")
def list_publications(
    project: AuthorizedProject, caller: CurrentCaller, page: Pagination, session: DatabaseSession
) -> list[PublicationSummary]:
    """List the project's publications, including withdrawn ones, with the latest first."""
    query = (
        select(PublicationRecord)
        .where(PublicationRecord.project_id == project.id)
        .order_by(PublicationRecord.number.desc())
    )
    latest_number = service.get_latest_version_number(session, project.id)
    (role,) = get_project_roles(session, caller, [project])
    return [
        PublicationSummary.from_record(publication, latest_number, role)
        for publication in page.paginate_query(session, query)
    ]


@public_router.get("/publications/{publication_id}")
def get_publication(
    publication: PublicOrReadablePublication, role: PublicationRole, session: DatabaseSession
) -> PublicationView:
    """Return the publication with its terms and the names of its files, or status 410 if it has been withdrawn."""
    service.check_not_withdrawn(publication)
    latest_number, current_id = service.get_current_version(session, publication.project_id, is_member=bool(role))
    view = PublicationView.from_record(publication, latest_number, role)
    return view.model_copy(update={"role": role, "current_id": current_id})


@public_router.get("/publications/{publication_id}/status")
def get_publication_status(
    publication: PublicOrReadablePublication, role: PublicationRole, session: DatabaseSession
) -> PublicationStatus:
    """Return whether the version is withdrawn, and which version is current. A withdrawn version returns 200."""
    latest_number, current_id = service.get_current_version(session, publication.project_id, is_member=bool(role))
    return PublicationStatus(
        number=publication.number,
        withdrawn_at=publication.withdrawn_at,
        latest_number=latest_number,
        current_id=current_id,
    )


@router.patch("/publications/{publication_id}")
def set_visibility(publication: OwnedPublication, body: Visibility, session: DatabaseSession) -> PublicationSummary:
    """Make the publication public or private. Nothing else in a publication can be changed."""
    service.check_not_withdrawn(publication)
    publication.is_public = body.is_public
    latest_number = service.get_latest_version_number(session, publication.project_id)
    return PublicationSummary.from_record(publication, latest_number, "owner")


@router.delete("/publications/{publication_id}", status_code=204)
def withdraw_publication(publication: OwnedPublication, session: DatabaseSession) -> None:
    """Withdraw the publication permanently and delete its files. Its number is never reused."""
    service.withdraw_publication(session, publication)


@public_router.head("/publications/{publication_id}/files/{file_name}", include_in_schema=False)
@public_router.get(
    "/publications/{publication_id}/files/{file_name}", **build_file_route_options(*MEDIA_TYPES.values())
)
def get_publication_file(
    publication: PublicOrReadablePublication,
    file_name: PublicationFileName,
    resources: AppResources,
    session: DatabaseSession,
) -> Response:
    """Download `file_name`, which is one of the publication's `files`."""
    files = get_publication_files(session, publication)
    if file_name not in files:
        is_too_large = file_name == POLYGONS_FILENAME
        reason = "This map is too large for polygons." if is_too_large else "This version has no zoning."
        raise NotFoundError("no_such_file", f"{reason} Use classes.tif.")
    file = files[file_name]
    return create_file_response(session, resources, file, get_media_type(file))
