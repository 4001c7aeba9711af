"""The interface through which a run executes its stages."""

from collections import deque
from collections.abc import Sequence

from headscarp.execution.stage import Stage
from headscarp.progress import Progress


class Executor:
    """Computes every item in this process, on the thread pool.

    A subclass may also save results, restore them, and give items to other processes. It must then serve a single
    run, because the names of stages are unique only within a run.
    """

    def submit_stage(self, stage: Stage) -> None:
        """Let other processes start on `stage` before `run_stage` is called for it."""

    def run_stage(self, stage: Stage, progress: Progress) -> None:
        """Complete the remaining items of `stage`."""
        deque(stage.map_items(stage.compute_item, stage.remaining_indices, progress), maxlen=0)

    def run_stages(self, stages: Sequence[Stage], progress: Progress) -> None:
        """Complete `stages`, which must not depend on each other."""
        for stage in stages:
            self.submit_stage(stage)
        for position, stage in enumerate(stages):
            self.run_stage(stage, progress.begin_step(position, len(stages)))


LOCAL_EXECUTOR = Executor()
