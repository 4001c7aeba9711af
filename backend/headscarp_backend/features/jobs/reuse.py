"""Answer a repeated request with the job that has already been queued for it, so that its file is stored once."""

import uuid
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import Session

from headscarp_backend.jobs.payloads import ExportPayload, FigurePayload, JobPayload
from headscarp_backend.jobs.service import ACTIVE_STATUSES
from headscarp_backend.storage.orm import EventRecord, JobRecord

# Jobs of these kinds change nothing that an export shows.
_READ_ONLY_KINDS = (
    "report",
    "sheets",
    "figure",
    "explanation",
    "factor_map",
    "density_map",
    "sites",
    "zoning_preview",
    "zoning_changes",
)
# An export from before this time may have been written by another release.
_PROCESS_START_TIME = datetime.now(UTC)


def select_live_jobs(
    project_id: uuid.UUID, payload_type: type[JobPayload], condition: ColumnElement[bool]
) -> Select[JobRecord]:
    """Select the active and successful jobs of `project_id` with `payload_type` that meet `condition`, newest first."""
    query = select(JobRecord).where(
        JobRecord.project_id == project_id,
        JobRecord.kind == payload_type.kind,
        JobRecord.status.in_([*ACTIVE_STATUSES, "successful"]),
        condition,
    )
    return query.order_by(JobRecord.created_at.desc(), JobRecord.id)


def enqueue_or_reuse_job(session: Session, payload: JobPayload, project_id: uuid.UUID, title: str) -> JobRecord:
    """Return the latest job with the arguments of `payload` unless it is outdated, and otherwise queue a new one.

    The project must be locked.
    """
    has_equal_arguments = JobRecord.arguments == payload.model_dump(mode="json")
    job = session.scalar(select_live_jobs(project_id, type(payload), has_equal_arguments).limit(1))
    # The arguments of other kinds name only records that never change.
    if not job or (isinstance(payload, ExportPayload | FigurePayload) and _is_outdated(session, job)):
        return payload.enqueue(session, project_id, title)
    if job.status == "successful":
        # Retention counts from this time.
        job.seen_at = func.now()
    return job


def _is_outdated(session: Session, export: JobRecord) -> bool:
    """Return True if an upgrade, a request or a job may have changed what `export` shows since it was queued."""
    has_event = exists().where(EventRecord.project_id == export.project_id, EventRecord.created_at > export.created_at)
    # Before it ends, a job changes nothing outside its own study.
    is_same_study = JobRecord.arguments["study_id"].astext == export.arguments["study_id"]
    has_job = exists().where(
        JobRecord.project_id == export.project_id,
        JobRecord.kind.not_in(_READ_ONLY_KINDS),
        JobRecord.seen_at > export.created_at,
        JobRecord.status.not_in(ACTIVE_STATUSES) | is_same_study,
    )
    return export.created_at < _PROCESS_START_TIME or bool(session.scalar(select(has_event | has_job)))
