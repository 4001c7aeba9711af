"""Distribute the stages of a study as tasks: the executor of the job's owner, and that of the other workers.

Results travel as checkpoints. Without another eligible worker, no task is created.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from redis import RedisError
from sqlalchemy.orm import Session

from headscarp.execution.stage import Stage
from headscarp.progress import Progress
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.jobs.tasks import TaskQueue
from headscarp_backend.storage.orm.tasks import TaskRecord
from headscarp_worker.runtime.executor import FACTORS_SCOPE, CheckpointExecutor, JobExecutor
from headscarp_worker.runtime.profile import get_worker_profile

_PEER_REFRESH_SECONDS = 1


class TaskDispatcher:
    """Sends the tasks of the job in `lease` to its peers, which are the other workers that may take them."""

    def __init__(self, lease: JobLease) -> None:
        assert lease.job.worker
        self.lease = lease
        self.queue = TaskQueue(lease.resources, lease.job, lease.job.worker)
        self.has_created_tasks = False
        self._broker = lease.resources.broker
        self._queue_by_peer: dict[str, str] = {}
        self._has_active_peers = False

    @contextmanager
    def track_peers(self) -> Iterator[None]:
        """Keep the list of peers up to date, in a thread."""
        self._refresh_peers()
        with run_periodically(self._refresh_peers, _PEER_REFRESH_SECONDS, "The search for other workers"):
            yield

    def has_peers(self) -> bool:
        """Return True if a peer is registered with the broker."""
        return bool(self._queue_by_peer)

    def has_active_peers(self) -> bool:
        """Return True once a peer has leased a task. One that is busy with its own job needs no results."""
        if self.has_created_tasks and not self._has_active_peers:
            self._has_active_peers = self.queue.has_other_workers()
        return self._has_active_peers

    def dispatch_preparation(self, scope: object) -> None:
        """Ask each peer to prepare the study and the inputs of the run `scope`, while this worker does the same."""
        if peers := list(self._queue_by_peer):
            self._announce_tasks(self.queue.create_preparation_tasks(str(scope), peers))

    def dispatch_stage(self, scope: str, stage: Stage, indices: Sequence[int]) -> None:
        """Create tasks for the items `indices` of `stage` in `scope`, and send them to the peers."""
        self._announce_tasks(self.queue.create_stage_tasks(scope, stage, indices))

    def _announce_tasks(self, task_count: int) -> None:
        self.has_created_tasks = True
        # Every queue gets a message for every task. The lease decides which worker runs it.
        if not all(self._broker.send_tasks(self.lease.job.id, name, task_count) for name in self._get_queue_names()):
            self._queue_by_peer = {}

    def _refresh_peers(self) -> None:
        known_queues = self._get_queue_names()
        try:
            profiles = self._broker.get_worker_profiles()
        except RedisError:
            profiles = {}
        self._queue_by_peer = {
            name: profile.task_queue
            for name, profile in profiles.items()
            if name != self.lease.job.worker and profile.can_take_tasks(get_worker_profile())
        }
        # A worker that has just started has missed the earlier messages, and a restarted broker has lost them.
        if self.has_created_tasks:
            for name in self._get_queue_names() - known_queues:
                self._broker.send_tasks(self.lease.job.id, name, self.queue.count_pending_tasks())

    def _get_queue_names(self) -> set[str]:
        return set(self._queue_by_peer.values())


class DistributedExecutor(JobExecutor):
    """The executor of a study's owner. It runs the tasks that no peer has leased, and never waits for a peer."""

    def __init__(self, dispatcher: TaskDispatcher, scope: object) -> None:
        super().__init__(dispatcher.lease, scope)
        self._dispatcher = dispatcher
        self._dispatched_stages: set[str] = set()

    def submit_stage(self, stage: Stage) -> None:
        """Send the peers, if there are any, tasks for the items of `stage` that have no result."""
        if self._dispatcher.has_peers():
            self._dispatch_stage(stage)

    def run_stage(self, stage: Stage, progress: Progress) -> None:
        """Complete `stage`: alone while there is no peer, and otherwise task by task."""
        self._restore_items(stage, stage.indices, progress)
        if stage.name not in self._dispatched_stages:
            self._compute_items(stage, stage.indices, progress, should_skip=self._dispatcher.has_peers)
            if not stage.remaining_indices:
                return
            self._dispatch_stage(stage)
        queue = self._dispatcher.queue
        while task := queue.acquire_task(self.computed_blocks, self.scope, stage):
            self._compute_items(stage, task.indices, progress)
        self._complete_items(stage, stage.indices, progress)
        queue.close_stage(self.scope, stage)

    def finish(self, session: Session) -> None:
        """Delete this run's tasks, and in the transaction of `session` its checkpoints."""
        if self._dispatcher.has_created_tasks:
            self._dispatcher.queue.delete_tasks(self.scope)
        super().finish(session)

    def _dispatch_stage(self, stage: Stage) -> None:
        if stage.name not in self._dispatched_stages:
            self._dispatched_stages.add(stage.name)
            saved = self._list_saved_indices(stage)
            indices = [index for index in stage.remaining_indices if index not in saved]
            self._dispatcher.dispatch_stage(self.scope, stage, indices)

    def _handle_result(self, stage: Stage, index: int) -> None:
        super()._handle_result(stage, index)
        # Peers need the shared results for later stages, so these cannot wait for the next periodic save.
        shared = [(unsaved, item) for unsaved, item in self._unsaved if item in unsaved.shared_indices]
        if shared and self._dispatcher.has_active_peers():
            self._save_items(shared)


class TaskExecutor(CheckpointExecutor):
    """The executor of a peer, for the stages in `scope` of the job of `queue`. It saves each result at once."""

    def __init__(self, queue: TaskQueue, scope: object, leased_task: TaskRecord | None = None) -> None:
        """`leased_task` is a task that this worker has leased before it could create the task's stage."""
        super().__init__(queue.resources, queue.job, scope)
        self._queue = queue
        self._leased_task = leased_task

    def run_task(self, task: TaskRecord, stage: Stage, progress: Progress) -> None:
        """Compute and save the items of `task`, which belongs to `stage`, and end its lease."""
        if stage.digest != task.digest:
            raise ValueError(f"Stage {stage.name!r} has digest {stage.digest} here, but {task.digest} in its task.")
        self._compute_items(stage, task.indices, progress)
        self._queue.finish_task(task)

    def submit_stage(self, stage: Stage) -> None:
        """Create the tasks of a terrain `stage`, which this worker may reach before the job's owner does."""
        if self.scope == FACTORS_SCOPE:
            self._queue.create_stage_tasks(self.scope, stage, stage.indices)

    def run_stage(self, stage: Stage, progress: Progress) -> None:
        """Complete the items of `stage` that later stages need, starting with any tasks that are still pending."""
        required = [index for index in stage.remaining_indices if index in stage.shared_indices]
        if not required:
            return
        if self._leased_task and self._leased_task.stage == stage.name:
            self.run_task(self._leased_task, stage, progress)
        while task := self._queue.acquire_task(self.computed_blocks, self.scope, stage):
            self.run_task(task, stage, progress)
        self._complete_items(stage, required, progress)

    def run_stages(self, stages: Sequence[Stage], progress: Progress) -> None:
        """Complete `stages` in reverse order, since the job's owner starts with the first."""
        super().run_stages(stages[::-1], progress)

    def _handle_result(self, stage: Stage, index: int) -> None:
        # Without a transaction, a frozen worker holds no lock. The sweeper deletes a checkpoint that comes too late.
        with self._resources.begin_transaction(autocommit=True) as session:
            self._save_item(session, stage, index)
