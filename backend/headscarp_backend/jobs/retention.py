"""Delete the jobs and the unfinished uploads that are past their retention period."""

from datetime import timedelta

from sqlalchemy import ColumnElement, delete, exists, func, or_, select
from sqlalchemy.orm import aliased

from headscarp_backend.jobs.service import ACTIVE_STATUSES
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import BaseRecord, FileRecord, JobRecord
from headscarp_backend.storage.orm.resumable_uploads import ResumableUploadRecord

_JOB_RETENTION = timedelta(days=30)
_TEMPORARY_RETENTION = timedelta(days=7)
# Whoever requested a superseded export may not have downloaded it yet.
_SUPERSEDED_RETENTION = timedelta(minutes=15)
_BATCH_SIZE = 1000
# The results of these kinds are kept for as long as their project.
_PERMANENT_KINDS = "scoring", "screening", "sites"
# The results of these kinds are kept for as long as their files, which are deleted with their publication or study.
_PRINTED_KINDS = "sheets", "figure"
# These kinds store large files that can be computed again.
_TEMPORARY_KINDS = "report", "zoning_preview", "zoning_changes"
# A job owns its rows in these tables. A reference from any other table keeps the job.
_OWNED_TABLES = "files", "checkpoints", "tasks"


def delete_expired_records(resources: Resources) -> None:
    """Delete a batch of expired jobs with their files, and the resumable uploads that have expired."""
    age = func.now() - JobRecord.seen_at
    is_old = (age > _JOB_RETENTION) | (JobRecord.kind.in_(_TEMPORARY_KINDS) & (age > _TEMPORARY_RETENTION))
    expired = select(JobRecord.id).where(
        JobRecord.status.not_in(ACTIVE_STATUSES),
        (is_old & ~_match_lasting_result()) | ((age > _SUPERSEDED_RETENTION) & _match_superseded_export()),
        ~_match_referenced_job(),
    )
    batch = expired.limit(_BATCH_SIZE).with_for_update(skip_locked=True)
    with resources.begin_transaction(autocommit=True) as session:
        session.execute(delete(JobRecord).where(JobRecord.id.in_(batch)))
        session.execute(delete(ResumableUploadRecord).where(ResumableUploadRecord.expires_at < func.now()))


def _match_referenced_job() -> ColumnElement[bool]:
    return or_(
        *(
            exists().where(key.parent == JobRecord.id)
            for table in BaseRecord.metadata.tables.values()
            for key in table.foreign_keys
            if key.target_fullname == "jobs.id" and table.name not in _OWNED_TABLES
        )
    )


def _match_lasting_result() -> ColumnElement[bool]:
    """Return the condition that a job holds a result that users look for again, such as a check of sites."""
    has_printed_file = JobRecord.kind.in_(_PRINTED_KINDS) & exists().where(FileRecord.job_id == JobRecord.id)
    return (JobRecord.status == "successful") & (JobRecord.kind.in_(_PERMANENT_KINDS) | has_printed_file)


def _match_superseded_export() -> ColumnElement[bool]:
    """Return the condition that a job is an export or a figure, and that a later job has made the same one."""
    later = aliased(JobRecord)
    return JobRecord.kind.in_(["report", "figure"]) & exists().where(
        later.project_id == JobRecord.project_id,
        later.kind == JobRecord.kind,
        later.arguments == JobRecord.arguments,
        later.created_at > JobRecord.created_at,
        later.status == "successful",
    )
