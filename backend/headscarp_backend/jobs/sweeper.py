"""Resend the jobs whose messages were lost or whose workers died, and clean up the host's files."""

import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from redis import RedisError
from sqlalchemy import ColumnElement, Text, cast, func, select, text, update
from sqlalchemy.exc import OperationalError

from headscarp_backend.errors import Problem
from headscarp_backend.jobs.memory import release_free_memory
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.retention import delete_expired_records
from headscarp_backend.jobs.service import fail_job, match_job_lease, requeue_job, send_after_commit
from headscarp_backend.jobs.tasks import delete_orphaned_tasks
from headscarp_backend.resources import Resources
from headscarp_backend.storage.checkpoints import delete_orphaned_checkpoints
from headscarp_backend.storage.database import terminate_transactions
from headscarp_backend.storage.orm import JobRecord, ProjectRecord
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.scratch import remove_abandoned_directories

MAX_ATTEMPTS = 3
# After an outage of the database every job looks silent, until its worker has had time to connect again.
CONFIRMATION_SWEEP_COUNT = 4
_SWEEP_SECONDS = 1
_CLEANUP_SECONDS = 5
_PURGE_SECONDS = 60
_WORKER_DIED = Problem.from_status(
    500,
    "worker_died",
    f"The worker died each of the {MAX_ATTEMPTS} times that it tried this job, most likely for lack of memory. "
    "Try a smaller area or fewer factors; the server's log may say more.",
)


class JobSweeper:
    """Finds the jobs that have had no heartbeat, or no worker, for `silence_seconds`."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._silent_sweep_counts: Counter[uuid.UUID | None] = Counter()
        self._must_resend_all = True

    def sweep_jobs(self) -> None:
        """Resend queued jobs, release the jobs of dead workers, and delete what ended jobs have left behind."""
        resources = self._resources
        # A sweep that fails starts the counts again.
        previous_counts, self._silent_sweep_counts = self._silent_sweep_counts, Counter()
        is_silent = JobRecord.seen_at < func.now() - timedelta(seconds=resources.settings.silence_seconds)
        with suppress(RedisError):
            self._resend_queued_jobs(is_silent)
        with resources.begin_transaction(autocommit=True) as session:
            silent = session.scalars(select(JobRecord.claim).where(JobRecord.status == "running", is_silent)).all()
            delete_orphaned_checkpoints(session)
            delete_orphaned_tasks(session)
        self._silent_sweep_counts = Counter({token: previous_counts[token] + 1 for token in silent})
        if expired := [
            token for token, count in self._silent_sweep_counts.items() if count >= CONFIRMATION_SWEEP_COUNT
        ]:
            release_jobs(resources, JobRecord.claim.in_(expired) & is_silent)

    def _resend_queued_jobs(self, is_silent: ColumnElement[bool]) -> None:
        # If this sweep fails, the next resends every job, because messages may have been lost meanwhile.
        must_resend_all, self._must_resend_all = self._must_resend_all, True
        queued = select(JobRecord.id).where(JobRecord.status == "accepted")
        if not (self._resources.broker.detect_message_loss() or must_resend_all):
            queued = queued.where(is_silent)
        # Rows that are locked are being cancelled or started.
        unlocked = queued.with_for_update(key_share=True, skip_locked=True)
        resending = update(JobRecord).where(JobRecord.id.in_(unlocked)).values(seen_at=func.now())
        with self._resources.begin_transaction(autocommit=True) as session:
            for job_id, kind in session.execute(resending.returning(JobRecord.id, JobRecord.kind)):
                send_after_commit(session, job_id, kind)
        self._must_resend_all = False


def release_jobs(resources: Resources, condition: ColumnElement[bool], *, refund_attempt: bool = False) -> None:
    """Requeue the running jobs that meet `condition`, or fail those that have used all their attempts.

    With `refund_attempt`, the attempt is not counted, because it was stopped on purpose.
    """
    with resources.begin_transaction() as session:
        jobs = session.scalars(select(JobRecord).where(JobRecord.status == "running", condition)).all()
        # A worker that froze, or lost its host, in the middle of a write still has its locks.
        terminate_transactions(session, [str(job.claim) for job in jobs])
    for job in jobs:
        # One whose project stays locked is left for a later sweep.
        with suppress(OperationalError), resources.begin_transaction() as session:
            session.execute(text("SET LOCAL lock_timeout = '3s'"))
            lock_project(session, job.project_id)
            attempts = session.scalar(select(JobRecord.attempts).where(match_job_lease(job), condition))
            if attempts and attempts >= MAX_ATTEMPTS and not refund_attempt:
                fail_job(session, job, _WORKER_DIED)
            elif attempts:
                requeue_job(session, job, "Interrupted, and waiting for a worker", refund_attempt=refund_attempt)


@contextmanager
def run_sweeper(resources: Resources) -> Iterator[None]:
    """Keep sweeping jobs, and freeing the disk, the database and memory, in threads."""
    with (
        run_periodically(JobSweeper(resources).sweep_jobs, _SWEEP_SECONDS, "The sweeper"),
        run_disk_cleanup(resources),
        run_periodically(partial(delete_expired_records, resources), _PURGE_SECONDS, "The purge of old records"),
        run_periodically(release_free_memory, _CLEANUP_SECONDS, "The release of memory"),
    ):
        yield


def run_disk_cleanup(resources: Resources) -> AbstractContextManager[None]:
    """Keep removing what deleted projects and killed processes have left on this host."""
    return run_periodically(
        partial(_clean_disk, resources, Path(tempfile.gettempdir())), _CLEANUP_SECONDS, "The disk cleanup"
    )


def _clean_disk(resources: Resources, scratch_directory: Path) -> None:
    def find_existing_projects(project_ids: set[str]) -> set[str]:
        as_text = cast(ProjectRecord.id, Text)
        with resources.begin_transaction(autocommit=True) as session:
            return set(session.scalars(select(as_text).where(as_text.in_(project_ids))))

    remove_abandoned_directories(scratch_directory)
    resources.cache.remove_orphans(find_existing_projects)
