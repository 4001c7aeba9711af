"""Queue and list the jobs that check many sites. `headscarp_worker.handlers.sites` runs them."""

import uuid
from collections.abc import Mapping
from typing import IO

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.readers.options import LayerOptions
from headscarp_backend.features.jobs.result_files import get_site_check_result
from headscarp_backend.features.layers.service import get_ready_version
from headscarp_backend.features.publications.service import check_not_withdrawn
from headscarp_backend.features.sites.schemas import CheckFields
from headscarp_backend.jobs.payloads import SiteCheckPayload
from headscarp_backend.jobs.service import match_job_argument
from headscarp_backend.storage.files import save_file
from headscarp_backend.storage.orm import JobRecord, PublicationRecord

_SOURCE_FIELDS = {"layer", "check", "districts"}


def start_bulk_check(
    session: Session, publication: PublicationRecord, files: Mapping[str, IO[bytes]], fields: CheckFields
) -> JobRecord:
    """Queue a job that checks the sites in `files`, `fields.layer` or `fields.check` against `publication`.

    `files` are stored with the job until it ends.
    """
    check_not_withdrawn(publication)
    project_id = publication.project_id
    if sum(map(bool, (files, fields.layer, fields.check))) != 1:
        raise InputError(
            "no_files", "Send either files, each as a multipart part named `files`, or the id of a layer or a check."
        )
    if not files and fields.model_fields_set - _SOURCE_FIELDS - {"field"}:
        raise InputError(
            "invalid_request", "Options other than field are for files. To read a layer differently, change the layer."
        )
    if fields.districts and not publication.snapshot.zoning:
        raise InputError("no_zoning", f"Version {publication.number} has no levels to sum by district.")
    version = get_ready_version(session, project_id, fields.layer, "zones", "features") if fields.layer else None
    districts = get_ready_version(session, project_id, fields.districts, "zones") if fields.districts else None
    source = _get_source_payload(session, project_id, fields.check) if fields.check else None
    option_values = fields.model_dump(exclude=_SOURCE_FIELDS)
    if reader_options := source.options if source else version.options if version else None:
        option_values["decimal"] = reader_options.decimal
    payload = SiteCheckPayload(
        publication_id=publication.id,
        version_ids=[version.id] if version else [],
        # `fields` has already validated these values.
        options=LayerOptions.model_construct(**option_values),
        source_job_id=fields.check,
        district_version_id=districts.id if districts else None,
        file_names=source.file_names if source else list(files),
        layer_name=source.layer_name if source else version.name if version else None,
        district_layer_name=districts.name if districts else None,
    )
    job = payload.enqueue(session, project_id, f"Sites on version {publication.number}")
    session.flush()
    for name, stream in files.items():
        save_file(session, stream, name, project_id, job_id=job.id)
    return job


def select_checks(publication: PublicationRecord) -> Select[JobRecord]:
    """Select the checks of `publication`, the newest first. Those that only asked a question are omitted."""
    return (
        select(JobRecord)
        .where(
            JobRecord.project_id == publication.project_id,
            JobRecord.kind == SiteCheckPayload.kind,
            match_job_argument("publication_id", publication.id),
            JobRecord.result["status"].as_string().is_distinct_from("needs_input"),
        )
        .order_by(JobRecord.created_at.desc(), JobRecord.id)
    )


def _get_source_payload(session: Session, project_id: uuid.UUID, job_id: uuid.UUID) -> SiteCheckPayload:
    """Return the arguments of the check `job_id`, or raise unless it belongs to `project_id` and has results."""
    job = session.get(JobRecord, job_id)
    if not job or job.project_id != project_id or job.kind != SiteCheckPayload.kind:
        raise InputError("unknown_check", f"This project has no check of sites with the id {job_id}.")
    get_site_check_result(session, job)
    return SiteCheckPayload.from_job(job)
