"""Executors that keep their results as checkpoints in the database, from which any worker can continue."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version

from sqlalchemy.orm import Session

from headscarp.arrays import NamedArrays
from headscarp.execution.executor import Executor
from headscarp.execution.stage import Stage
from headscarp.progress import Progress
from headscarp_backend.jobs.leases import JobLease, YieldRequestedError
from headscarp_backend.resources import Resources
from headscarp_backend.storage.checkpoints import (
    delete_checkpoints,
    list_checkpoint_names,
    load_checkpoint,
    save_checkpoint,
)
from headscarp_backend.storage.orm import JobRecord

FACTORS_SCOPE = "factors"
"""The scope of the stages that precede a study's runs. The scope of a run is its id."""


class _CheckpointFoundError(Exception):
    """Another worker has saved the item that this one is computing. The argument is its checkpoint."""


class CheckpointExecutor(Executor, ABC):
    """Computes and restores the items of the stages in `scope` of `job`. A subclass decides when to save them."""

    def __init__(self, resources: Resources, job: JobRecord, scope: object) -> None:
        self.scope = str(scope)
        self.computed_blocks: set[int] = set()
        """The blocks that this process has computed in any stage, and whose inputs it therefore holds."""
        self._resources = resources
        self._job = job
        # The prefix includes the release, because another release may compute different values for the same item.
        self._prefix = f"{scope} {version('headscarp')} "
        self._checkpoint_names = self._read_checkpoint_names()

    @abstractmethod
    def _handle_result(self, stage: Stage, index: int) -> None:
        """Save the newly computed item `index` of `stage`, now or later. Raise to stop the work."""

    def _process_items(
        self, stage: Stage, indices: Sequence[int], progress: Progress, process: Callable[[int, Progress], bool]
    ) -> None:
        """Call `process` on those of `indices` that are not completed. It returns True if it computed the item."""
        remaining = [index for index in indices if not stage.is_completed(index)]
        for index, is_computed in stage.map_items(process, remaining, progress):
            if is_computed:
                if stage.is_blockwise:
                    self.computed_blocks.add(index)
                self._handle_result(stage, index)

    def _compute_items(
        self, stage: Stage, indices: Sequence[int], progress: Progress, should_skip: Callable[[], bool] = lambda: False
    ) -> None:
        """Compute the items `indices`, apart from those that start while `should_skip` returns True."""

        def compute_item(index: int, item_progress: Progress) -> bool:
            if should_skip():
                return False
            stage.compute_item(index, item_progress)
            return True

        self._process_items(stage, indices, progress, compute_item)

    def _restore_items(self, stage: Stage, indices: Sequence[int], progress: Progress) -> None:
        """Restore those of the items `indices` that have a checkpoint."""

        def restore_item(index: int, _: Progress) -> bool:
            if arrays := self._load_item(stage, index):
                stage.restore_item(index, arrays)
            return False

        saved = self._list_saved_indices(stage)
        self._process_items(stage, [index for index in indices if index in saved], progress, restore_item)

    def _complete_items(self, stage: Stage, indices: Sequence[int], progress: Progress) -> None:
        """Complete the items `indices` without waiting for the workers that have leased them, which may be dead.

        Each item without a checkpoint is computed here too, until its checkpoint appears. The order is the reverse of
        a task's, so that at most one item of a live worker's task is computed twice.
        """

        def complete_item(index: int, item_progress: Progress) -> bool:
            def check_for_checkpoint(fraction: float, message: str) -> None:
                if item_progress.listener:
                    item_progress.listener(fraction, message)
                if arrays := self._load_item(stage, index):
                    raise _CheckpointFoundError(arrays)

            polling_progress = replace(item_progress, listener=check_for_checkpoint)
            try:
                polling_progress.report(0)
                stage.compute_item(index, polling_progress)
            except _CheckpointFoundError as checkpoint:
                stage.restore_item(index, *checkpoint.args)
                return False
            return True

        self._checkpoint_names = self._read_checkpoint_names()
        self._restore_items(stage, indices, progress)
        self._process_items(stage, indices[::-1], progress, complete_item)

    def _list_saved_indices(self, stage: Stage) -> set[int]:
        """Return the items of `stage` that had a checkpoint when the names were last read."""
        prefix = self._get_stage_prefix(stage)
        return {int(name.removeprefix(prefix)) for name in self._checkpoint_names if name.startswith(prefix)}

    def _read_checkpoint_names(self) -> set[str]:
        self._resources.wait_for_database()
        with self._resources.begin_transaction(autocommit=True) as session:
            return list_checkpoint_names(session, self._job.id, self._prefix)

    def _load_item(self, stage: Stage, index: int) -> NamedArrays | None:
        name = f"{self._get_stage_prefix(stage)}{index}"
        with self._resources.begin_transaction(autocommit=True) as session:
            return load_checkpoint(session, self._job.id, name)

    def _save_item(self, session: Session, stage: Stage, index: int) -> None:
        save_checkpoint(session, self._job.id, f"{self._get_stage_prefix(stage)}{index}", stage.serialize_item(index))

    def _get_stage_prefix(self, stage: Stage) -> str:
        return f"{self._prefix}{stage.digest} {stage.name} " if stage.digest else f"{self._prefix}{stage.name} "


class JobExecutor(CheckpointExecutor):
    """The executor of a job's owner. It saves only every `checkpoint_seconds`, so a quick run saves nothing."""

    def __init__(self, lease: JobLease, scope: object) -> None:
        super().__init__(lease.resources, lease.job, scope)
        self._lease = lease
        self._unsaved: list[tuple[Stage, int]] = []
        self._last_save_time = time.monotonic()

    def run_stage(self, stage: Stage, progress: Progress) -> None:
        """Restore the items of `stage` that an earlier attempt saved, and compute the others."""
        self._restore_items(stage, stage.indices, progress)
        self._compute_items(stage, stage.indices, progress)

    def finish(self, session: Session) -> None:
        """Delete this scope's checkpoints in the transaction of `session`, which stores the run or its failure."""
        delete_checkpoints(session, self._job.id, self.scope)
        self._lease.reset_retry_counts(session)

    def _process_items(
        self, stage: Stage, indices: Sequence[int], progress: Progress, process: Callable[[int, Progress], bool]
    ) -> None:
        """Process the items, and save those that are finished if the job must yield meanwhile."""
        try:
            super()._process_items(stage, indices, progress, process)
        except YieldRequestedError:
            if self._unsaved and self.scope != FACTORS_SCOPE:
                self._save_items(self._unsaved)
            raise

    def _handle_result(self, stage: Stage, index: int) -> None:
        self._unsaved.append((stage, index))
        is_due = time.monotonic() - self._last_save_time >= self._resources.settings.checkpoint_seconds
        # Terrain factors are saved only for peers, because deriving one again is hardly slower than storing it.
        if is_due and self.scope != FACTORS_SCOPE:
            self._save_items(self._unsaved)
            self._last_save_time = time.monotonic()
            self._lease.yield_to_queued_job()

    def _save_items(self, items: Sequence[tuple[Stage, int]]) -> None:
        self._lease.wait_for_database()
        # Locking the project would block its other jobs. `reset_retry_counts` verifies the lease instead.
        with self._resources.begin_transaction() as session:
            self._lease.label_session(session)
            for stage, index in items:
                self._save_item(session, stage, index)
            self._lease.reset_retry_counts(session)
        saved = set(items)
        self._unsaved = [item for item in self._unsaved if item not in saved]
