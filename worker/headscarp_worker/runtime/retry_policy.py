"""Decide whether a job that raised an error is retried or failed."""

from sqlalchemy import select, update

from headscarp_backend.errors import Problem, is_disk_full
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.service import fail_job, match_job_lease, requeue_job
from headscarp_backend.storage.cache import CacheClearedError
from headscarp_backend.storage.database import is_transient_database_error
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.storage.projects import lock_project

# An outage of any length counts as one setback. This many in a row suggest that the job itself causes them.
_MAX_SETBACKS = 10
_MAX_DISK_FULL_SETBACKS = 2
_DATABASE_UNAVAILABLE = Problem.from_status(
    503,
    "database_unavailable",
    f"The connection to the database broke {_MAX_SETBACKS} times at the same point. PostgreSQL's log may say why.",
)


def is_infrastructure_error(error: BaseException) -> bool:
    """Return True if `error` was caused by the database, the disk or the cache, and not by the job."""
    return is_transient_database_error(error) or is_disk_full(error) or isinstance(error, CacheClearedError)


def record_job_failure(lease: JobLease, error: Exception) -> None:
    """Fail the job in `lease` with `error`. After an infrastructure error, requeue it without using an attempt."""
    job = lease.job
    is_out_of_space = is_disk_full(error)
    if is_out_of_space:
        lease.resources.cache.evict_entries(0)
    max_setbacks = _MAX_DISK_FULL_SETBACKS if is_out_of_space else _MAX_SETBACKS
    with lease.resources.begin_transaction() as session:
        lease.label_session(session)
        lock_project(session, job.project_id)
        setbacks = session.scalar(select(JobRecord.setbacks).where(match_job_lease(job)))
        if setbacks is None:
            return
        if is_infrastructure_error(error) and setbacks + 1 < max_setbacks:
            session.execute(update(JobRecord).where(match_job_lease(job)).values(setbacks=setbacks + 1))
            requeue_job(session, job, "Interrupted, and waiting for a worker", refund_attempt=True)
        elif is_transient_database_error(error) and not is_out_of_space:
            fail_job(session, job, _DATABASE_UNAVAILABLE)
        else:
            fail_job(session, job, Problem.from_exception(error))
