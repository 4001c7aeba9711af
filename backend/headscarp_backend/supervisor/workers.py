"""A host's worker processes, as children of `headscarp serve` or `headscarp worker`."""

import logging
import secrets
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from redis import RedisError
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from headscarp_backend.broker import QUEUE_BY_JOB_KIND, SHORT_QUEUE
from headscarp_backend.errors import UnavailableError
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.scheduler import list_unserved_jobs
from headscarp_backend.jobs.sweeper import release_jobs
from headscarp_backend.resources import Resources
from headscarp_backend.settings import Settings
from headscarp_backend.storage.migrations import check_schema
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.supervisor.data_directory import acquire_runtime_directory, configure_numba_cache
from headscarp_backend.supervisor.processes import ChildProcess, ProcessSupervisor
from headscarp_backend.supervisor.signals import exit_on_stop_signal

logger = logging.getLogger(__name__)

# Each queue has one worker, because a study uses every core. The short queue has a second, so that one import can
# decode while another waits for the database.
DEFAULT_WORKER_QUEUES = *dict.fromkeys(QUEUE_BY_JOB_KIND.values()), SHORT_QUEUE
MAX_STANDBY_WORKERS = 4
# A worker counts as busy once its job has run for this long, or as soon as a standby worker would have a job.
_BUSY_AFTER = timedelta(seconds=1.5)
_STANDBY_IDLE_SECONDS = 30
_POLL_SECONDS = 0.5


def supervise_workers(settings: Settings, queues: Sequence[str]) -> None:
    """Run a worker for each item of `queues`, until a stop signal arrives or the database schema changes."""
    resources = Resources(settings)
    check_schema(resources.engine)
    # Fail now if Redis is unreachable.
    resources.broker.get_workers_by_queue()
    configure_numba_cache(settings)
    with exit_on_stop_signal(), acquire_runtime_directory(settings) as runtime_directory:
        supervisor = ProcessSupervisor(runtime_directory / "processes.json")
        # The prefix is random because cloned machines and containers can have the same host name and paths.
        with run_workers(resources, supervisor, queues, secrets.token_hex(4)) as pool:
            logger.info("Working for %s. Ctrl-C stops it.", ", ".join(dict.fromkeys(queues)))
            while True:
                time.sleep(_POLL_SECONDS)
                with suppress(DBAPIError):
                    check_schema(resources.engine)
                pool.adjust_standby_workers()
                supervisor.restart_exited_processes()


def check_workers_running(settings: Settings, queues: Sequence[str]) -> None:
    """Raise `UnavailableError` unless this host has a registered worker for each of `queues`."""
    workers = Resources(settings).broker.get_workers_by_queue()
    for queue in queues:
        if not any(name.endswith(f"@{socket.gethostname()}") for name in workers[queue]):
            raise UnavailableError("no_worker", f"This host has no worker for {queue}.")


class WorkerPool:
    """A worker for each item of `queues`, and standby workers for as long as all those of the short queue are busy.

    A standby worker serves only users who have no short job running, so one user's long jobs delay nobody else.
    """

    def __init__(
        self, resources: Resources, supervisor: ProcessSupervisor, queues: Sequence[str], name_prefix: str
    ) -> None:
        self._resources = resources
        self._supervisor = supervisor
        host = socket.gethostname()
        self._queue_by_name = {f"{name_prefix}.{index}@{host}": queue for index, queue in enumerate(queues, 1)}
        self._short_names = [name for name, queue in self._queue_by_name.items() if queue == SHORT_QUEUE]
        standby_count = MAX_STANDBY_WORKERS if self._short_names else 0
        self._standby_names = [f"{name_prefix}.standby{index}@{host}" for index in range(1, standby_count + 1)]
        self._last_needed_times: dict[str, float] = {}
        self._processes: dict[str, ChildProcess] = {}

    def start_workers(self) -> None:
        """Start the permanent workers."""
        for name, queue in self._queue_by_name.items():
            self._start_worker(name, queue)

    def stop_workers(self, names: Sequence[str] | None = None) -> None:
        """Stop the workers called `names`, or all of them by default, and requeue their jobs."""
        names = names or list(self._processes)
        self._supervisor.stop_processes([self._processes.pop(name) for name in names])
        with suppress(DBAPIError, RedisError):
            release_jobs(self._resources, JobRecord.worker.in_(names), refund_attempt=True)
            for name in self._queue_by_name.keys() & names:
                self._resources.broker.unregister_worker(self._queue_by_name[name], name)

    def measure_demand(self) -> None:
        """Record which standby workers are needed. It runs in a thread, so that the supervisor never waits."""
        query = select(JobRecord.worker, JobRecord.started_at < func.now() - _BUSY_AFTER).where(
            JobRecord.status == "running", JobRecord.worker.in_([*self._short_names, *self._standby_names])
        )
        with self._resources.begin_transaction(autocommit=True) as session:
            is_busy_by_name = dict(session.execute(query).all())
            if is_busy_by_name and list_unserved_jobs(session, SHORT_QUEUE):
                is_busy_by_name = dict.fromkeys(is_busy_by_name, True)
        is_standby_needed = all(is_busy_by_name.get(name) for name in self._short_names)
        for name in self._standby_names:
            if is_standby_needed or name in is_busy_by_name:
                self._last_needed_times[name] = time.monotonic()
            is_standby_needed = is_standby_needed and bool(is_busy_by_name.get(name))

    def adjust_standby_workers(self) -> None:
        """Start the standby workers that are needed, and stop those that have not been for a while."""
        for name, last_needed_time in list(self._last_needed_times.items()):
            is_needed = time.monotonic() - last_needed_time < _STANDBY_IDLE_SECONDS
            if is_needed and name not in self._processes:
                with suppress(OSError):
                    self._start_worker(name, SHORT_QUEUE, "--standby")
            elif not is_needed and name in self._processes:
                self.stop_workers([name])

    def _start_worker(self, name: str, queue: str, *options: str) -> None:
        settings = self._resources.settings
        worker = create_python_process(f"The worker for {queue}", settings, "headscarp_worker", queue, name, *options)
        # A worker writes only in transactions, so killing it is safe and avoids waiting for a study to finish.
        worker.stop_signal = signal.SIGKILL
        self._supervisor.start_process(worker)
        self._processes[name] = worker


@contextmanager
def run_workers(
    resources: Resources, supervisor: ProcessSupervisor, queues: Sequence[str], name_prefix: str
) -> Iterator[WorkerPool]:
    """Run a worker under `supervisor` for each item of `queues`, with names that start with `name_prefix`.

    The caller must call the pool's `adjust_standby_workers` often. On exit, the workers' jobs are requeued.
    """
    pool = WorkerPool(resources, supervisor, queues, name_prefix)
    try:
        pool.start_workers()
        with run_periodically(pool.measure_demand, _POLL_SECONDS, "The supervisor"):
            yield pool
    finally:
        pool.stop_workers()


def create_python_process(name: str, settings: Settings, module: str, *arguments: str) -> ChildProcess:
    """Describe a process called `name` that runs `python -m module` with `arguments` and `settings`."""
    environment = settings.to_environment() | {"TMPDIR": tempfile.gettempdir()}
    return ChildProcess(
        name, [sys.executable, "-P", "-m", module, *arguments], settings.data_dir, environment=environment
    )
