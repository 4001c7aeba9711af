"""Find the files that jobs produce."""

from pydantic_core import from_json
from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.tables import Table
from headscarp_backend.errors import ConflictError, GoneError, NotFoundError
from headscarp_backend.features.jobs.schemas import SiteCheckResult
from headscarp_backend.jobs.payloads import JobPayload, SiteCheckPayload
from headscarp_backend.jobs.service import check_job_ended
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import FileRecord, JobRecord

SITE_TABLE_FILENAME = "sites.json"
SITE_GEOJSON_FILENAME = "sites.geojson"


def get_result_file(
    session: Session, job: JobRecord, *payload_types: type[JobPayload], name: str | None = None
) -> FileRecord:
    """Return the file `name` of `job`, or by default its only file.

    Raises `ConflictError` unless `job` has succeeded and has one of `payload_types`, and `GoneError` if the file has
    been deleted.
    """
    check_job_ended(job)
    kinds = [payload_type.kind for payload_type in payload_types]
    if job.kind not in kinds or not job.result:
        raise ConflictError("no_file", f"This request requires a job of the kind {' or '.join(kinds)} that succeeded.")
    query = select(FileRecord).where(FileRecord.job_id == job.id)
    if not (file := session.scalar(query.where(FileRecord.name == name) if name else query)):
        raise GoneError("source_deleted", "This file's publication was withdrawn, or its study was deleted.")
    return file


def get_site_check_file(session: Session, job: JobRecord, name: str) -> FileRecord:
    """Return the file `name` of the site check `job`, or raise `ConflictError` if it ended with a question."""
    is_successful_check = job.kind == SiteCheckPayload.kind and job.result
    if is_successful_check and (question := job.parse_result(SiteCheckResult).audit.question):
        raise ConflictError("needs_input", f"{question.text} Send the files again with {question.options[0]}.")
    return get_result_file(session, job, SiteCheckPayload, name=name)


def get_site_check_result(session: Session, job: JobRecord) -> SiteCheckResult:
    """Return the result of the site check `job`, or raise as `get_site_check_file` does if it has no files."""
    get_site_check_file(session, job, SITE_TABLE_FILENAME)
    return job.parse_result(SiteCheckResult)


def load_site_check_table(session: Session, cache: DiskCache, job: JobRecord, name: str) -> Table:
    """Return the table `name` of the site check `job`. `name` must be one of its result's `tables`."""
    result = get_site_check_result(session, job)
    if name not in result.tables:
        raise NotFoundError("no_such_table", f"This check of sites has the tables {', '.join(result.tables)}.")
    if table := {"totals": result.totals, "exposure": result.exposure}.get(name):
        return table
    file = get_site_check_file(session, job, f"{name}.json")
    return Table.model_construct(**from_json(get_cached_path(session, cache, file).read_bytes()))
