"""A worker's lease on a job: its acquisition, its heartbeats, and the check that guards each write."""

import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from headscarp.progress import Progress
from headscarp_backend.broker import ANALYSIS_QUEUE, MODEL_QUEUE, QUEUE_BY_JOB_KIND
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.scheduler import (
    list_queued_jobs,
    list_unserved_jobs,
    match_newly_arrived_user,
    match_unserved_user,
    select_next_job,
)
from headscarp_backend.jobs.service import match_job_lease, requeue_job, send_after_commit
from headscarp_backend.resources import Resources
from headscarp_backend.storage.checkpoints import delete_checkpoints
from headscarp_backend.storage.database import label_transaction
from headscarp_backend.storage.orm import JobRecord, Json
from headscarp_backend.storage.projects import lock_project

_HEARTBEAT_SECONDS = 0.25
# A job that has waited for less than this may yet be taken by an idle worker.
_MIN_WAIT_BEFORE_YIELD = timedelta(seconds=1)
# Resuming a job has a cost, so long jobs alternate only in time slices that are this many times their shortest.
_LONG_TIME_SLICE_FACTOR = 4
# Short jobs need not stop at once, because standby workers serve the users who wait for them.
_PREEMPTIBLE_QUEUES = MODEL_QUEUE, ANALYSIS_QUEUE


class LeaseLostError(Exception):
    """The job was cancelled, deleted, put back in its queue, or given to another worker."""


class YieldRequestedError(LeaseLostError):
    """The job must stop so that another user's can start. Its lease stays valid until `JobLease.pause_job`."""


class JobLease:
    """The right to run `job` and to store its results, for as long as its `claim` token is unchanged."""

    def __init__(self, resources: Resources, job: JobRecord, *, is_standby: bool = False) -> None:
        self.resources = resources
        self.job = job
        self.progress = Progress(self._record_progress)
        self._is_standby = is_standby
        self._percent = 0
        self._message = job.message
        self._lost_at: float | None = None
        self._is_completed = False
        self._start_time = time.monotonic()
        self._first_time_slice: float | None = None
        self._preempting_job_id: uuid.UUID | None = None

    @classmethod
    def acquire_next(cls, resources: Resources, job_id: uuid.UUID, worker: str) -> JobLease | None:
        """Lease to `worker` the job `job_id`, or a job that the scheduler puts before it.

        Return None if `job_id` is not queued, as when its message arrives twice.
        """
        with resources.begin_transaction(autocommit=True) as session:
            while kind := session.scalar(
                select(JobRecord.kind).where(JobRecord.id == job_id, JobRecord.status == "accepted")
            ):
                queued = list_queued_jobs(session, kind)
                if queued and (job := _start_job(session, select_next_job(session, queued).id, worker)):
                    if job.id != job_id:
                        send_after_commit(session, job_id, kind)
                    return cls(resources, job)
        return None

    @classmethod
    def acquire_for_unserved_user(cls, resources: Resources, queue: str, worker: str) -> JobLease | None:
        """Lease to `worker` a job that is waiting in `queue`, and whose user has no job running there."""
        with resources.begin_transaction(autocommit=True) as session:
            queued = list_unserved_jobs(session, queue)
            job = _start_job(session, select_next_job(session, queued).id, worker) if queued else None
        return cls(resources, job, is_standby=True) if job else None

    @property
    def seconds_since_loss(self) -> float:
        """The time since a heartbeat found that the lease was revoked, or 0 if it is valid or the job is complete."""
        return 0 if self._lost_at is None or self._is_completed else time.monotonic() - self._lost_at

    def send_heartbeats(self) -> AbstractContextManager[None]:
        """Publish the job's progress from a thread, which also detects the loss of the lease."""
        return run_periodically(self._send_heartbeat, _HEARTBEAT_SECONDS, f"Job {self.job.id}'s heartbeat")

    def label_session(self, session: Session) -> None:
        """Label the transaction of `session`, so that the sweeper can end it and free its locks if heartbeats stop."""
        label_transaction(session, str(self.job.claim))

    def wait_for_database(self) -> None:
        """Block until the database accepts connections. Call it before a write, so that an outage loses no work."""
        self.resources.wait_for_database()

    def lock_and_verify(self, session: Session) -> None:
        """Lock the job's project in `session`, and raise `LeaseLostError` unless the lease is still valid.

        Whatever revokes a lease locks the project first, so it stays valid until the transaction ends. The job's own
        row stays unlocked for heartbeats.
        """
        self.label_session(session)
        lock_project(session, self.job.project_id)
        if not session.scalar(select(JobRecord.id).where(match_job_lease(self.job))):
            raise LeaseLostError

    @contextmanager
    def begin_write_transaction(self) -> Iterator[Session]:
        """Yield a session in whose transaction the lease stays valid."""
        self.wait_for_database()
        with self.resources.begin_transaction() as session:
            self.lock_and_verify(session)
            yield session

    def reset_retry_counts(self, session: Session) -> None:
        """Reset the job's attempts and setbacks, because the transaction of `session` stores part of its work."""
        if not session.scalar(
            update(JobRecord).where(match_job_lease(self.job)).values(attempts=1, setbacks=0).returning(JobRecord.id)
        ):
            raise LeaseLostError

    def yield_to_queued_job(self) -> None:
        """Raise `YieldRequestedError` if another job is due. Call it when all work so far is stored."""
        elapsed = time.monotonic() - self._start_time
        if elapsed < self.resources.settings.checkpoint_seconds:
            return
        self._first_time_slice = self._first_time_slice or elapsed
        conditions = [JobRecord.seen_at < func.now() - _MIN_WAIT_BEFORE_YIELD]
        if elapsed < _LONG_TIME_SLICE_FACTOR * self._first_time_slice:
            conditions.append(JobRecord.started_at.is_(None))
        if self._is_standby:
            # A standby worker would take no other job, and so would only resume this one.
            conditions.append(match_unserved_user(self.job.kind))
        with self.resources.begin_transaction(autocommit=True) as session:
            if select_next_job(session, [self.job, *list_queued_jobs(session, self.job.kind, *conditions)]) is self.job:
                return
        raise YieldRequestedError

    def pause_job(self) -> None:
        """Put the job back in its queue without using up an attempt, unless the lease is already lost."""
        with suppress(LeaseLostError), self.begin_write_transaction() as session:
            requeue_job(session, self.job, "Paused while another job has its turn", refund_attempt=True)

    def complete_job(self, session: Session, result: Json) -> None:
        """Mark the job as successful with `result`, and delete its checkpoints, in the transaction of `session`."""
        self.lock_and_verify(session)
        delete_checkpoints(session, self.job.id)
        self._mark_successful(session, result)

    def complete_job_without_lock(self, result: Json) -> None:
        """Mark a job that stores only `result` as successful, without waiting for the project's lock."""
        self.wait_for_database()
        with self.resources.begin_transaction(autocommit=True) as session:
            self._mark_successful(session, result)

    def _mark_successful(self, session: Session, result: Json) -> None:
        values = {"status": "successful", "progress": 100, "message": "Finished", "result": result, "claim": None}
        completing = update(JobRecord).where(match_job_lease(self.job)).values(seen_at=func.clock_timestamp(), **values)
        self._is_completed = bool(session.scalar(completing.returning(JobRecord.id)))

    def _record_progress(self, fraction: float, message: str) -> None:
        if self._lost_at is not None:
            raise LeaseLostError
        if self._preempting_job_id:
            raise YieldRequestedError
        self._percent = max(self._percent, min(99, int(100 * fraction)))
        self._message = message or self._message

    def _send_heartbeat(self) -> None:
        progress = func.greatest(JobRecord.progress, self._percent)
        values = {"progress": progress, "message": self._message, "seen_at": func.now()}
        with self.resources.begin_transaction(autocommit=True) as session:
            renewing = update(JobRecord).where(match_job_lease(self.job)).values(values).returning(JobRecord.id)
            if not session.scalar(renewing):
                self._lost_at = self._lost_at or time.monotonic()
            elif QUEUE_BY_JOB_KIND[self.job.kind] in _PREEMPTIBLE_QUEUES:
                self._preempting_job_id = self._reserve_preempting_job(session)

    def _reserve_preempting_job(self, session: Session) -> uuid.UUID | None:
        """Return the id of a newly arrived user's job for which this one must yield at once, if there is one.

        Yielding may discard work. So until this attempt has saved some, it yields only to users who have started no
        job since this one was submitted. Renewing `seen_at` keeps other workers from yielding to the same job.
        """
        renewing = update(JobRecord).where(JobRecord.status == "accepted").values(seen_at=func.now())
        if self._preempting_job_id:
            return session.scalar(renewing.where(JobRecord.id == self._preempting_job_id).returning(JobRecord.id))
        is_waiting = JobRecord.seen_at < func.now() - _MIN_WAIT_BEFORE_YIELD
        is_new = match_newly_arrived_user(self.job.kind, None if self._first_time_slice else self.job.created_at)
        next_job = select_next_job(session, [self.job, *list_queued_jobs(session, self.job.kind, is_waiting, is_new)])
        if next_job is self.job:
            return None
        return session.scalar(renewing.where(JobRecord.id == next_job.id, is_waiting).returning(JobRecord.id))


def _start_job(session: Session, job_id: uuid.UUID, worker: str) -> JobRecord | None:
    """Return None if another worker has leased the job first."""
    starting = update(JobRecord).where(JobRecord.id == job_id, JobRecord.status == "accepted").returning(JobRecord)
    values = {
        "status": "running",
        "message": "Starting",
        "claim": uuid.uuid4(),
        "worker": worker,
        "attempts": JobRecord.attempts + 1,
        "seen_at": func.now(),
        "started_at": func.now(),
        "started_from": JobRecord.progress,
    }
    return session.scalar(starting.values(values), execution_options={"populate_existing": True})
