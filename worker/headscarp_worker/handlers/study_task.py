"""Run one task of a study that another worker owns."""

import logging
import time
import uuid
from contextlib import AbstractContextManager

from sqlalchemy import select

from headscarp.runs.pipeline import RunPipeline
from headscarp_backend.jobs.leases import LeaseLostError
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.tasks import PREPARATION_STAGE, TaskLease, TaskQueue, release_tasks
from headscarp_backend.resources import Resources
from headscarp_backend.storage.database import is_transient_database_error, retry_on_transient_error
from headscarp_backend.storage.orm import JobRecord
from headscarp_worker.loaders.study import StoredStudy
from headscarp_worker.loaders.study_runs import list_run_specs
from headscarp_worker.runtime.distribution import TaskExecutor
from headscarp_worker.runtime.executor import FACTORS_SCOPE
from headscarp_worker.runtime.profile import get_worker_profile

logger = logging.getLogger(__name__)

_EVICTION_SECONDS = 2


class _PreparedStudy:
    """What the tasks of one job attempt have in common: the study, and the pipeline of its latest run."""

    def __init__(self, lease: TaskLease) -> None:
        self.queue = lease.queue
        stored = StoredStudy(self.queue)
        self._executor = TaskExecutor(self.queue, FACTORS_SCOPE, lease.task)
        self._study = stored.layers.build_study(stored.settings, lease.study_progress, self._executor)
        self._runs_by_scope = {str(run.id): run for run in list_run_specs(stored)}
        self._pipeline: RunPipeline | None = None

    @property
    def computed_blocks(self) -> set[int]:
        """The blocks of the latest run whose inputs this worker holds."""
        return self._executor.computed_blocks if self._pipeline else set()

    def run_task(self, lease: TaskLease) -> None:
        """Run the task in `lease`. A terrain task has nothing left to do once the study is prepared."""
        task = lease.task
        if task.scope == FACTORS_SCOPE:
            self.queue.finish_task(task)
        elif task.stage == PREPARATION_STAGE:
            self._get_pipeline(task.scope).prepare_inputs(lease.run_progress)
            self.queue.finish_task(task)
        else:
            stage = self._get_pipeline(task.scope).get_stage(task.stage, task.parameters, lease.run_progress)
            self._executor.run_task(task, stage, lease.task_progress)

    def _get_pipeline(self, scope: str) -> RunPipeline:
        if not self._pipeline or self._executor.scope != scope:
            run = self._runs_by_scope[scope]
            self._executor = TaskExecutor(self.queue, scope)
            self._pipeline = RunPipeline(self._study, run.settings, run.intervals, self._executor)
        return self._pipeline


class StudyTaskHandler:
    """Runs tasks for the worker named `worker`, and keeps the prepared study between them."""

    def __init__(self, resources: Resources, worker: str) -> None:
        self._resources = resources
        self._worker = worker
        self._prepared: _PreparedStudy | None = None
        # A task that failed here, or that killed this worker's predecessor, would probably do so again.
        self._excluded_claims: set[uuid.UUID | None] = {*release_tasks(resources, worker)}

    def run_next_task(self, job_id: uuid.UUID) -> None:
        """Lease and run one task of `job_id`, if one is pending. An error costs the study only time."""
        job = self._load_job(job_id)
        if not job or not job.claim or job.claim in self._excluded_claims:
            return
        prepared = self._prepared
        if prepared and prepared.queue.job.claim != job.claim:
            prepared = None
        queue = TaskQueue(self._resources, job, self._worker)
        if task := queue.acquire_task(prepared.computed_blocks if prepared else ()):
            self._prepared = prepared
            lease = TaskLease(queue, task)
            start_time = time.perf_counter()
            with lease.poll_in_background():
                status = self._run_task(lease)
            fields = {"job_id": job_id, "stage": task.stage, "item_count": len(task.indices), "status": status}
            logger.info(
                "Task ended", extra={"fields": fields | {"seconds": round(time.perf_counter() - start_time, 3)}}
            )

    def evict_study(self) -> None:
        """Free the memory and the scratch files of the prepared study."""
        self._prepared = None

    def evict_in_background(self) -> AbstractContextManager[None]:
        """Keep checking, in a thread, whether the prepared study's job attempt has ended."""
        return run_periodically(self._evict_ended_study, _EVICTION_SECONDS, "The eviction of the prepared study")

    def _run_task(self, lease: TaskLease) -> str:
        """Return how the task ended."""
        job = lease.queue.job
        try:
            prepared = self._prepared = self._prepared or _PreparedStudy(lease)
            prepared.run_task(lease)
            return "successful"
        except LeaseLostError:
            status = "preempted" if lease.is_preempted else "superseded"
        except Exception as error:
            logger.warning("A task failed. Its study goes on.", exc_info=True, extra={"fields": {"job_id": job.id}})
            status = "failed"
            self.evict_study()
            if not is_transient_database_error(error):
                self._excluded_claims.add(job.claim)
        released = retry_on_transient_error(lambda: release_tasks(self._resources, self._worker))
        if status == "preempted":
            self._resources.broker.send_tasks(job.id, get_worker_profile().task_queue, len(released))
        return status

    def _evict_ended_study(self) -> None:
        if prepared := self._prepared:
            job = self._load_job(prepared.queue.job.id)
            if (not job or job.claim != prepared.queue.job.claim) and self._prepared is prepared:
                self.evict_study()

    def _load_job(self, job_id: uuid.UUID) -> JobRecord | None:
        self._resources.wait_for_database()
        with self._resources.begin_transaction(autocommit=True) as session:
            return session.scalar(select(JobRecord).where(JobRecord.id == job_id))
