"""The routes that compare two versions. `headscarp_worker.handlers.zoning_changes` computes the changes."""

import uuid
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from pydantic_core import from_json

from headscarp.design import FrozenSettings
from headscarp.errors import InputError
from headscarp.tables import Table
from headscarp_backend.features.accounts.dependencies import AuthorizedJob, ReadablePublication
from headscarp_backend.features.jobs.result_files import get_result_file
from headscarp_backend.features.jobs.schemas import JobAccepted
from headscarp_backend.features.publications.files import MEDIA_TYPES, get_media_type
from headscarp_backend.features.publications.service import check_not_withdrawn
from headscarp_backend.features.studies.table_routes import TABLE_ROUTE_OPTIONS, TableFormat, create_table_response
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.responses import build_file_route_options, create_file_response
from headscarp_backend.jobs.payloads import ZoningChangesPayload
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import PublicationRecord

router = APIRouter(tags=["publications"])


class VersionComparison(FrozenSettings):
    """The version to compare a publication with."""

    since: uuid.UUID = Field(description="The id of another publication of the same project.")


class ZoningChangesResult(BaseModel):
    """The result of a `zoning_changes` job."""

    old_number: int
    new_number: int
    table: Table
    checked_sites: int = Field(description="The number of sites in the project's stored checks.")
    affected_sites: int = Field(description="How many of those have a different level.")


@router.post("/publications/{publication_id}/changes", status_code=202)
def compare_versions(
    publication: ReadablePublication, body: VersionComparison, session: DatabaseSession
) -> JobAccepted:
    """Start a job that finds the ground and the checked sites whose level differs from that in the version `since`."""
    old_publication = session.get(PublicationRecord, body.since)
    if not old_publication or old_publication.project_id != publication.project_id:
        raise InputError("no_such_publication", "since must be the id of a publication of the same project.")
    check_not_withdrawn(publication)
    check_not_withdrawn(old_publication)
    payload = ZoningChangesPayload(publication_id=publication.id, old_publication_id=old_publication.id)
    title = f"Changes from version {old_publication.number} to {publication.number}"
    return JobAccepted(job_id=payload.enqueue(session, publication.project_id, title).id)


@router.get(
    "/jobs/{job_id}/changes.{extension}", **build_file_route_options(MEDIA_TYPES[".geojson"], MEDIA_TYPES[".gpkg"])
)
def get_change_polygons(
    job: AuthorizedJob, extension: Literal["geojson", "gpkg"], resources: AppResources, session: DatabaseSession
) -> Response:
    """Download the polygons whose level differs between two versions."""
    file = get_result_file(session, job, ZoningChangesPayload, name=f"changes.{extension}")
    return create_file_response(session, resources, file, get_media_type(file))


@router.get("/jobs/{job_id}/changes/{name}.{extension}", **TABLE_ROUTE_OPTIONS)
def get_change_table(
    job: AuthorizedJob,
    name: Literal["levels", "sites"],
    extension: TableFormat,
    resources: AppResources,
    session: DatabaseSession,
) -> Response:
    """Download the areas that changed from each level to each other, or the checked sites that are affected."""
    file = get_result_file(session, job, ZoningChangesPayload, name=f"{name}.json")
    table = Table.model_construct(**from_json(get_cached_path(session, resources.cache, file).read_bytes()))
    return create_table_response(table, extension)
