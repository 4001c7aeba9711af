"""Create and lease the tasks of a running study.

As with a job, PostgreSQL owns a task's state and the broker only wakes a worker. Unlike a job's, a task's lease needs
no timeout: it only prevents duplicate work, and the job's owner computes whatever is missing at the end of a stage.
Every statement commits by itself, so a worker that freezes holds no lock.
"""

import math
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import partial
from itertools import batched
from typing import Any

from sqlalchemy import ColumnElement, case, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from headscarp.execution.stage import Stage
from headscarp.execution.threads import get_cpu_count
from headscarp.progress import Progress
from headscarp_backend.jobs.leases import LeaseLostError
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.scheduler import match_job_queue
from headscarp_backend.jobs.service import match_job_lease
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.storage.orm.tasks import TaskRecord

PREPARATION_STAGE = "preparation"
"""The stage of a task that has no items. It makes one worker prepare the study and a run's inputs in advance."""

_MAX_TASKS_PER_STAGE = 32
_POLL_SECONDS = 0.25
# An idle worker takes a job in less time than this.
_PREEMPTION_DELAY = timedelta(seconds=0.2)


class TaskQueue:
    """The tasks of one attempt at `job`, as the worker named `worker` uses them."""

    def __init__(self, resources: Resources, job: JobRecord, worker: str) -> None:
        self.resources = resources
        self.job = job
        self._worker = worker
        self._is_in_attempt = TaskRecord.claim == job.claim

    def create_stage_tasks(self, scope: str, stage: Stage, indices: Sequence[int]) -> int:
        """Divide the items `indices` of `stage` into tasks, unless it has tasks. Return how many are pending."""
        size = max(get_cpu_count(), math.ceil(len(indices) / _MAX_TASKS_PER_STAGE)) if stage.is_blockwise else 1
        common = {"stage": stage.name, "digest": stage.digest, "parameters": list(stage.parameters)}
        rows = [common | {"indices": list(batch)} for batch in batched(indices, size, strict=False)]
        with self._begin_statements() as session:
            statuses = session.scalars(select(TaskRecord.status).where(self._match_stage(scope, stage))).all()
            return statuses.count("pending") if statuses else self._insert_tasks(session, scope, rows)

    def create_preparation_tasks(self, scope: str, workers: Sequence[str]) -> int:
        """Reserve a preparation task for each of `workers`, unless the run `scope` has them. Return the count."""
        common = {"stage": PREPARATION_STAGE, "digest": "", "parameters": [], "indices": []}
        with self._begin_statements() as session:
            return self._insert_tasks(session, scope, [common | {"worker": worker} for worker in workers])

    def acquire_task(
        self, preferred_indices: Collection[int], scope: str = "", stage: Stage | None = None
    ) -> TaskRecord | None:
        """Lease a pending task of `stage` in `scope`, or of any stage if none is given. Return None if none is left.

        Tasks with an item in `preferred_indices` come first, then those of the earliest stage. The job's owner takes a
        stage's tasks from its start and other workers from its end, so that they meet only once.
        """
        is_owner = self._worker == self.job.worker
        next_id = (
            select(TaskRecord.id)
            .where(
                self._match_stage(scope, stage) if stage else self._is_in_attempt,
                TaskRecord.status == "pending",
                func.coalesce(TaskRecord.worker, self._worker) == self._worker,
                exists().where(match_job_lease(self.job)),
            )
            .order_by(
                TaskRecord.indices.overlap(sorted(preferred_indices)).desc(),
                TaskRecord.created_at,
                TaskRecord.number if is_owner else TaskRecord.number.desc(),
            )
            .limit(1)
            .with_for_update(skip_locked=True)
            .correlate(None)
        )
        leasing = update(TaskRecord).where(TaskRecord.id == next_id.scalar_subquery())
        with self._begin_statements() as session:
            return session.scalar(
                leasing.values(status="leased", worker=self._worker).returning(TaskRecord),
                execution_options={"synchronize_session": False},
            )

    def finish_task(self, task: TaskRecord) -> None:
        """End this worker's lease on `task`."""
        with self._begin_statements() as session:
            session.execute(update(TaskRecord).where(TaskRecord.id == task.id).values(status="finished"))

    def close_stage(self, scope: str, stage: Stage) -> None:
        """Record that the job's owner has completed `stage` in `scope`, which stops the other workers' tasks in it."""
        is_leased_by_other = (TaskRecord.status == "leased") & (TaskRecord.worker != self._worker)
        closing = update(TaskRecord).where(
            self._match_stage(scope, stage), TaskRecord.status.in_(("pending", "leased"))
        )
        with self._begin_statements() as session:
            session.execute(closing.values(status=case((is_leased_by_other, "superseded"), else_="finished")))

    def delete_tasks(self, scope: str) -> None:
        """Delete the tasks of the run `scope`, which has ended."""
        with self._begin_statements() as session:
            session.execute(delete(TaskRecord).where(self._is_in_attempt, TaskRecord.scope == scope))

    def count_pending_tasks(self) -> int:
        """Return the number of tasks that no worker has leased."""
        with self._begin_statements() as session:
            return session.scalars(
                select(func.count()).where(self._is_in_attempt, TaskRecord.status == "pending")
            ).one()

    def has_other_workers(self) -> bool:
        """Return True if a worker other than this one has leased a task."""
        is_taken = exists().where(
            self._is_in_attempt, TaskRecord.status != "pending", TaskRecord.worker != self._worker
        )
        with self._begin_statements() as session:
            return session.scalars(select(is_taken)).one()

    def _match_stage(self, scope: str, stage: Stage) -> ColumnElement[bool]:
        return self._is_in_attempt & (TaskRecord.scope == scope) & (TaskRecord.stage == stage.name)

    def _insert_tasks(self, session: Session, scope: str, rows: Sequence[dict[str, Any]]) -> int:
        if not rows:
            return 0
        common = {"job_id": self.job.id, "claim": self.job.claim, "scope": scope, "status": "pending"}
        values = [row | common | {"id": uuid.uuid4(), "number": number} for number, row in enumerate(rows)]
        inserting = insert(TaskRecord).values(values).on_conflict_do_nothing().returning(TaskRecord.id)
        return len(session.scalars(inserting).all())

    @contextmanager
    def _begin_statements(self) -> Iterator[Session]:
        self.resources.wait_for_database()
        with self.resources.begin_transaction(autocommit=True) as session:
            yield session


class TaskLease:
    """A worker's lease on `task` in `queue`. Its three progress objects raise `LeaseLostError` to stop the work.

    The prepared study and a run's inputs also serve later tasks, so their preparation outlives this task's stage.
    """

    def __init__(self, queue: TaskQueue, task: TaskRecord) -> None:
        self.queue = queue
        self.task = task
        self.is_preempted = False
        """Whether a job is waiting for a worker."""
        self._is_job_running = True
        self._status: str | None = task.status

    @property
    def study_progress(self) -> Progress:
        """The progress that stops when the job's attempt ends, or another job is waiting for a worker."""
        return Progress(partial(self._check_lease, ("leased", "superseded", "finished", None)))

    @property
    def run_progress(self) -> Progress:
        """The progress that also stops when the task's run ends."""
        return Progress(partial(self._check_lease, ("leased", "superseded")))

    @property
    def task_progress(self) -> Progress:
        """The progress that also stops when the job's owner completes the task's stage."""
        return Progress(partial(self._check_lease, ("leased",)))

    def poll_in_background(self) -> AbstractContextManager[None]:
        """Keep reading the state of the task and its job, in a thread."""
        return run_periodically(self._poll_state, _POLL_SECONDS, f"The lease on task {self.task.id}")

    def _poll_state(self) -> None:
        job = self.queue.job
        status = select(TaskRecord.status).where(TaskRecord.id == self.task.id).scalar_subquery()
        has_waiting_job = exists().where(
            JobRecord.status == "accepted",
            match_job_queue(job.kind),
            JobRecord.seen_at < func.now() - _PREEMPTION_DELAY,
        )
        with self.queue.resources.begin_transaction(autocommit=True) as session:
            state = session.execute(select(status, exists().where(match_job_lease(job)), has_waiting_job)).one()
        self._status, self._is_job_running, is_preempted = state
        self.is_preempted |= is_preempted

    def _check_lease(self, accepted_statuses: Collection[str | None], fraction: float, message: str) -> None:
        if self.is_preempted or not self._is_job_running or self._status not in accepted_statuses:
            raise LeaseLostError


def release_tasks(resources: Resources, worker: str) -> list[uuid.UUID]:
    """End every lease that `worker` holds, so that others can take the tasks. Return the `claim` of each task."""
    releasing = update(TaskRecord).where(TaskRecord.worker == worker, TaskRecord.status.in_(("leased", "superseded")))
    status = case((TaskRecord.status == "leased", "pending"), else_="finished")
    with resources.begin_transaction(autocommit=True) as session:
        return list(session.scalars(releasing.values(status=status, worker=None).returning(TaskRecord.claim)))


def delete_orphaned_tasks(session: Session) -> None:
    """Delete the tasks of job attempts that have ended."""
    is_current = exists().where(JobRecord.id == TaskRecord.job_id, JobRecord.claim == TaskRecord.claim)
    orphans = select(TaskRecord.id).where(~is_current).with_for_update(skip_locked=True).correlate(None)
    session.execute(
        delete(TaskRecord).where(TaskRecord.id.in_(orphans)), execution_options={"synchronize_session": False}
    )
