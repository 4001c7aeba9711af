"""Queue, requeue, cancel and fail jobs."""

import uuid
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from headscarp_backend.broker import JobKind
from headscarp_backend.errors import ConflictError, Problem
from headscarp_backend.resources import PENDING_JOBS_KEY
from headscarp_backend.storage.checkpoints import delete_checkpoints
from headscarp_backend.storage.database import terminate_transactions
from headscarp_backend.storage.orm import JobRecord, Json
from headscarp_backend.storage.projects import delete_unreferenced_records, lock_project

JobStatus = Literal["accepted", "running", "successful", "failed", "dismissed"]

ACTIVE_STATUSES = ("accepted", "running")


def enqueue_job(session: Session, project_id: uuid.UUID, kind: JobKind, title: str, arguments: Json) -> JobRecord:
    """Add a job of `kind` with `arguments` to `project_id`. It is sent to the broker when `session` commits."""
    job = JobRecord(id=uuid.uuid4(), project_id=project_id, kind=kind, title=title, arguments=arguments)
    session.add(job)
    send_after_commit(session, job.id, kind)
    return job


def send_after_commit(session: Session, job_id: uuid.UUID, kind: str) -> None:
    """Send the job `job_id` to the queue for `kind` once `session` has committed."""
    session.info.setdefault(PENDING_JOBS_KEY, []).append((job_id, kind))


def match_job_argument(argument: str, record_id: uuid.UUID) -> ColumnElement[bool]:
    """Return the condition that a job's `argument` equals `record_id`."""
    return JobRecord.arguments[argument].astext == str(record_id)


def match_job_lease(job: JobRecord) -> ColumnElement[bool]:
    """Return the condition that selects `job` only if its lease has not changed since it was loaded."""
    return (JobRecord.id == job.id) & (JobRecord.claim == job.claim)


def is_job_active(job: JobRecord | None) -> bool:
    """Return whether `job` exists and is queued or running."""
    return job is not None and job.status in ACTIVE_STATUSES


def check_job_ended(job: JobRecord | None) -> None:
    """Raise `ConflictError` if `job` is queued or running."""
    if job and is_job_active(job):
        raise ConflictError("not_ready", f"This is not ready yet. Wait for job {job.id} (“{job.title}”).")


def cancel_jobs(session: Session, project_id: uuid.UUID, *conditions: ColumnElement[bool]) -> None:
    """Lock `project_id`, and cancel its active jobs that meet `conditions`. Their workers can then write nothing."""
    # A worker that is storing a large result holds the project's lock, which the cancellation would have to wait for.
    leases = select(JobRecord.claim).where(JobRecord.project_id == project_id, JobRecord.status == "running")
    if tokens := session.scalars(leases.where(*conditions)).all():
        terminate_transactions(session, [str(token) for token in tokens])
    _end_jobs(session, project_id, conditions, status="dismissed", message="Cancelled")


def fail_job(session: Session, job: JobRecord, problem: Problem) -> None:
    """Mark `job` as failed with `problem`, unless its lease has changed since it was loaded."""
    _end_jobs(session, job.project_id, (match_job_lease(job),), status="failed", message=problem.detail, error=problem)


def requeue_job(session: Session, job: JobRecord, message: str, *, refund_attempt: bool) -> None:
    """Revoke the lease of `job`, and queue it again with the status text `message`. Its project must be locked.

    If `refund_attempt` is true, the interrupted attempt does not count towards the attempt limit.
    """
    values = {"status": "accepted", "message": message, "claim": None, "seen_at": func.now()}
    session.execute(
        update(JobRecord)
        .where(match_job_lease(job))
        .values(attempts=JobRecord.attempts - int(refund_attempt), **values)
    )
    send_after_commit(session, job.id, job.kind)


def _end_jobs(
    session: Session, project_id: uuid.UUID, conditions: tuple[ColumnElement[bool], ...], **values: Any
) -> None:
    lock_project(session, project_id)
    ended_job_ids = session.scalars(
        update(JobRecord)
        .where(JobRecord.project_id == project_id, JobRecord.status.in_(ACTIVE_STATUSES), *conditions)
        .values(claim=None, seen_at=func.now(), **values)
        .returning(JobRecord.id)
    )
    for job_id in ended_job_ids.all():
        delete_checkpoints(session, job_id)
    delete_unreferenced_records(session, project_id)
