"""Fair scheduling: round-robin over users, then over a user's projects, and first in, first out within a project."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.dialects.postgresql import distinct_on
from sqlalchemy.orm import Session, aliased

from headscarp_backend.broker import QUEUE_BY_JOB_KIND
from headscarp_backend.jobs.service import ACTIVE_STATUSES
from headscarp_backend.storage.orm import JobRecord

_NEVER = datetime.min.replace(tzinfo=UTC)
# A job that has waited for less than this may yet be taken by an idle worker.
_MIN_WAIT_BEFORE_STANDBY = timedelta(seconds=0.5)


def list_queued_jobs(session: Session, kind: str, *conditions: ColumnElement[bool]) -> Sequence[JobRecord]:
    """Return each user's oldest job in each project, of those in the queue of `kind` that meet `conditions`."""
    group = JobRecord.user_id, JobRecord.project_id
    queued = select(JobRecord).where(JobRecord.status == "accepted", match_job_queue(kind), *conditions)
    return session.scalars(queued.ext(distinct_on(*group)).order_by(*group, JobRecord.created_at)).all()


def select_next_job(session: Session, jobs: Sequence[JobRecord]) -> JobRecord:
    """Return the one of `jobs`, which share a queue, whose user and then project was served longest ago."""
    if len(jobs) == 1:
        return jobs[0]
    last_start = func.max(JobRecord.started_at)
    starts = select(JobRecord.user_id, JobRecord.project_id, last_start).where(match_job_queue(jobs[0].kind))
    rows = session.execute(starts.group_by(JobRecord.user_id, JobRecord.project_id).order_by(last_start)).all()
    by_user = {user_id: started_at for user_id, _, started_at in rows if started_at}
    by_project = {(user_id, project_id): started_at for user_id, project_id, started_at in rows if started_at}

    def get_sort_key(job: JobRecord) -> tuple[datetime, ...]:
        return by_user.get(job.user_id, _NEVER), by_project.get((job.user_id, job.project_id), _NEVER), job.created_at

    return min(jobs, key=get_sort_key)


def list_unserved_jobs(session: Session, queue: str) -> Sequence[JobRecord]:
    """Return the jobs that a standby worker may take: those waiting in `queue` whose users have none running there."""
    kind = next(kind for kind, kind_queue in QUEUE_BY_JOB_KIND.items() if kind_queue == queue)
    is_waiting = JobRecord.seen_at < func.now() - _MIN_WAIT_BEFORE_STANDBY
    return list_queued_jobs(session, kind, is_waiting, match_unserved_user(kind))


def match_unserved_user(kind: str) -> ColumnElement[bool]:
    """Return the condition that a job's user has no job running in the queue of `kind`."""
    other = aliased(JobRecord)
    return ~exists().where(
        other.status == "running", other.user_id.is_not_distinct_from(JobRecord.user_id), match_job_queue(kind, other)
    )


def match_newly_arrived_user(kind: str, served_since: datetime | None) -> ColumnElement[bool]:
    """Return the condition that a job's user has none running or paused in the queue of `kind`.

    If `served_since` is given, the user must also have started none there since that time.
    """
    other = aliased(JobRecord)
    is_served: ColumnElement[bool] = other.status.in_(ACTIVE_STATUSES) & other.started_at.is_not(None)
    if served_since:
        is_served |= other.started_at > served_since
    return ~exists().where(
        is_served, other.user_id.is_not_distinct_from(JobRecord.user_id), match_job_queue(kind, other)
    )


def match_job_queue(kind: str, table: type[JobRecord] = JobRecord) -> ColumnElement[bool]:
    """Return the condition that a job of `table` is in the same queue as jobs of `kind`."""
    return table.kind.in_([other for other, queue in QUEUE_BY_JOB_KIND.items() if queue == QUEUE_BY_JOB_KIND[kind]])
