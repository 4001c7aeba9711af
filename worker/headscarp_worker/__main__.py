"""Run a worker: `python -m headscarp_worker QUEUE NAME [--standby]`. No two workers may have the same name."""

import gc

# Collections would take a tenth of the start-up time, and find almost nothing. `freeze_objects` enables them again.
if __name__ == "__main__":
    gc.disable()

import sys
import threading
import time
import uuid
import warnings
from contextlib import ExitStack, suppress
from functools import partial

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_ready
from redis import RedisError

from headscarp.gpu.choice import using
from headscarp_backend.broker import (
    ANALYSIS_QUEUE,
    MODEL_QUEUE,
    QUEUE_BY_JOB_KIND,
    RUN_JOB_TASK,
    RUN_STUDY_TASK,
    WORKER_TTL_SECONDS,
    Broker,
    WorkerProfile,
)
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.memory import freeze_objects
from headscarp_backend.jobs.sweeper import release_jobs, run_disk_cleanup
from headscarp_backend.observability.logs import configure_logging
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.storage.scratch import use_process_scratch_directory
from headscarp_worker.handlers import HANDLER_LOADERS, handle_job
from headscarp_worker.runtime.execution import run_job
from headscarp_worker.runtime.gdal_drivers import load_safe_drivers
from headscarp_worker.runtime.idle_memory import release_memory_when_idle
from headscarp_worker.runtime.preloading import preload_in_background
from headscarp_worker.runtime.priority import PriorityLock

# Only the workers of some queues need these, and they import the modelling libraries.
lazy from headscarp_worker.handlers.study_task import StudyTaskHandler
lazy from headscarp_worker.runtime.profile import get_worker_profile
lazy from headscarp_worker.runtime.warmup import warm_up_in_background

_PRELOADED_JOB_KINDS = ("import", "study", "screening")
_STANDBY_POLL_SECONDS = 0.25


def run_worker(queue: str, name: str) -> None:
    """Run the jobs of `queue` as the worker `name`. A worker for studies also runs other workers' tasks."""
    settings = Settings()
    configure_logging(settings, worker=name)
    # Celery leaves logging alone if this signal has a receiver.
    setup_logging.connect(lambda **_: None, weak=False)
    # Celery warns root about pickled messages, which are never accepted here.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    resources = Resources(settings)
    # Any job that is leased under this name was interrupted by the death of this worker's predecessor.
    release_jobs(resources, JobRecord.worker == name)
    _preload_handlers(queue)
    priority_lock = PriorityLock(queue)
    profile = get_worker_profile() if queue == MODEL_QUEUE else None
    task_handler = StudyTaskHandler(resources, name) if queue == MODEL_QUEUE else None

    def handle_job_message(job_id: str) -> None:
        with priority_lock.acquire_for_job():
            if task_handler:
                task_handler.evict_study()
            run_job(partial(JobLease.acquire_next, resources, uuid.UUID(job_id), name), handle_job)

    def handle_task_message(job_id: str) -> None:
        assert task_handler
        with priority_lock.acquire_for_job():
            task_handler.run_next_task(uuid.UUID(job_id))

    registration = threading.Thread(
        target=_renew_registration, args=(resources.broker, queue, name, profile), daemon=True
    )
    worker_ready.connect(lambda **_: registration.start(), weak=False)
    celery = resources.broker.celery
    celery.task(name=RUN_JOB_TASK)(handle_job_message)
    celery.task(name=RUN_STUDY_TASK)(handle_task_message)
    # One job at a time, in this process: a job uses every core through threads, and GDAL is never forked.
    worker = celery.Worker(
        quiet=True,
        redirect_stdouts=False,
        hostname=name,
        queues=[queue, profile.task_queue] if profile else [queue],
        pool="solo",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with ExitStack() as stack:
        stack.enter_context(run_disk_cleanup(resources))
        stack.enter_context(use_process_scratch_directory())
        stack.enter_context(release_memory_when_idle(priority_lock))
        # Each process that touches the GPU keeps some of its memory.
        if queue not in (MODEL_QUEUE, ANALYSIS_QUEUE):
            stack.enter_context(using(None))
        stack.enter_context(preload_in_background(resources, priority_lock.lock, queue, HANDLER_LOADERS))
        if task_handler:
            stack.enter_context(task_handler.evict_in_background())
            stack.enter_context(warm_up_in_background(priority_lock))
        worker.start()


def run_standby_worker(queue: str, name: str) -> None:
    """Run the jobs of users who have none running in `queue`. The supervisor starts this while its workers are busy.

    It selects its jobs in the database, because a message could be for any user's job.
    """
    settings = Settings()
    configure_logging(settings, worker=name)
    resources = Resources(settings)
    release_jobs(resources, JobRecord.worker == name)
    _preload_handlers(queue)
    with use_process_scratch_directory(), using(None):
        while True:
            if not run_job(partial(JobLease.acquire_for_unserved_user, resources, queue, name), handle_job):
                time.sleep(_STANDBY_POLL_SECONDS)


def _preload_handlers(queue: str) -> None:
    """Import the handlers of the usual jobs in `queue`, so that the first job does not wait for that."""
    load_safe_drivers()
    for kind in _PRELOADED_JOB_KINDS:
        if QUEUE_BY_JOB_KIND[kind] == queue:
            HANDLER_LOADERS[kind]()
    freeze_objects()


def _renew_registration(broker: Broker, queue: str, name: str, profile: WorkerProfile | None) -> None:
    while True:
        with suppress(RedisError):
            broker.register_worker(queue, name, profile)
        time.sleep(WORKER_TTL_SECONDS / 5)


if __name__ == "__main__":
    (run_standby_worker if "--standby" in sys.argv[3:] else run_worker)(*sys.argv[1:3])
