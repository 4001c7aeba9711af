"""Run a study. Each run is stored as it ends, so neither a failed run nor an interruption loses the others."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from headscarp.execution.threads import get_cpu_count
from headscarp.gpu.choice import get_torch_device
from headscarp.models.registry import MODELS
from headscarp.progress import Progress
from headscarp.results import SUSCEPTIBILITY_FILE
from headscarp.runs.pipeline import RunPipeline
from headscarp.study import Study
from headscarp_backend.errors import Problem
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.files import move_to_cache
from headscarp_worker.loaders.cell_arrays import collect_cell_array
from headscarp_worker.loaders.existing_maps import score_existing_maps
from headscarp_worker.loaders.fold_models import cache_fold_models
from headscarp_worker.loaders.study import StoredStudy
from headscarp_worker.loaders.study_runs import (
    RunSpec,
    finish_study,
    list_run_specs,
    store_run,
    store_run_error,
    store_study_summary,
)
from headscarp_worker.runtime.distribution import DistributedExecutor, TaskDispatcher
from headscarp_worker.runtime.executor import FACTORS_SCOPE
from headscarp_worker.runtime.run_failures import capture_run_failure
from headscarp_worker.runtime.run_overlap import RunOverlap


def run_study_job(lease: JobLease) -> None:
    """Execute and store the runs of the study in `lease` that have neither a result nor an error."""
    stored = StoredStudy(lease)
    runs = list_run_specs(stored)
    # Runs with the same interval count are consecutive, so that they share the binned factors.
    pending = deque(sorted((run for run in runs if not (run.has_result or run.error)), key=lambda run: run.intervals))
    # Each failed attempt moves the first pending run to the end, in case that run killed the worker.
    pending.rotate(1 - lease.job.attempts)
    failures = [(run, run.error) for run in runs if run.error]
    dispatcher = TaskDispatcher(lease)
    with dispatcher.track_peers():
        failures += _execute_runs(dispatcher, stored, pending, len(runs))
    finish_study(lease, stored, failures)


def _execute_runs(
    dispatcher: TaskDispatcher, stored: StoredStudy, pending: Sequence[RunSpec], run_count: int
) -> Iterator[tuple[RunSpec, Problem]]:
    """Prepare the study and execute the `pending` runs. Yield each run that fails, with its error."""
    lease = dispatcher.lease
    if pending:
        dispatcher.dispatch_preparation(pending[0].id)
    preparing = lease.progress.begin_stage(0, 0.2 / run_count)
    study = stored.layers.build_study(stored.settings, preparing, DistributedExecutor(dispatcher, FACTORS_SCOPE))
    store_study_summary(lease, stored, study)
    score_existing_maps(lease, stored, study, lease.progress.begin_stage(preparing.stop, preparing.stop))
    running = lease.progress.begin_stage(preparing.stop, 1)

    def execute_run(run: RunSpec, position: int, progress: Progress) -> list[tuple[RunSpec, Problem]]:
        executor = DistributedExecutor(dispatcher, run.id)
        if run_count > 1:
            progress = _prefix_messages(progress, f"Run {position + 1} of {run_count} ({run.label}). ")
        if problem := capture_run_failure(partial(_execute_run, lease, study, run, progress, executor)):
            with lease.begin_write_transaction() as session:
                store_run_error(session, run, problem)
                executor.finish(session)
        return [(run, problem)] if problem else []

    # The natural breaks for the largest interval count include those for every smaller one.
    if pending:
        study.get_factor_bins(max(run.intervals for run in pending))
    with RunOverlap[list[tuple[RunSpec, Problem]]]() as overlap:
        for position, run in enumerate(pending, run_count - len(pending)):
            if ended := overlap.wait_for_capacity(is_exclusive=not _can_overlap(dispatcher, run)):
                yield from chain.from_iterable(ended)
                lease.yield_to_queued_job()
                dispatcher.dispatch_preparation(run.id)
            step = replace(running, listener=None).begin_step(position, run_count)
            overlap.start_run(partial(execute_run, run, position), replace(step, listener=running.listener))
        yield from chain.from_iterable(overlap.wait_for_capacity(is_exclusive=True))


def _can_overlap(dispatcher: TaskDispatcher, run: RunSpec) -> bool:
    """Return True if `run` may be executed at the same time as another run."""
    return (
        get_cpu_count() > 1
        # An ensemble keeps every core busy, and takes the most memory.
        and not MODELS[type(run.settings)].has_members
        # A run may have killed the worker of an earlier attempt, alone or by sharing its memory.
        and dispatcher.lease.job.attempts == 1
        # A peer holds the inputs of one run at a time.
        and not dispatcher.has_peers()
        # Another run would distort the timings by which the GPU or the CPU is chosen.
        and not get_torch_device()
    )


def _prefix_messages(progress: Progress, prefix: str) -> Progress:
    listener = progress.listener
    return replace(progress, listener=listener and (lambda fraction, message: listener(fraction, prefix + message)))


def _execute_run(
    lease: JobLease, study: Study, run: RunSpec, progress: Progress, executor: DistributedExecutor
) -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        with (
            collect_cell_array(lease, "members", run.id, study.cells) as members,
            collect_cell_array(lease, "inputs", run.id, study.cells) as input_file,
        ):
            pipeline = RunPipeline(study, run.settings, run.intervals, executor, members, input_file)
            # Without members, the applicability map is left to the analysis, so that the run's own map is ready sooner.
            outcome = pipeline.run_stages(
                directory / SUSCEPTIBILITY_FILE, progress, with_model=True, with_diagnostics=pipeline.has_members
            )
        cache_fold_models(lease.resources.cache, run, outcome.cross_validator, outcome.models)
        with lease.begin_write_transaction() as session:
            map_file = store_run(session, run, outcome.result, outcome.details, directory)
            executor.finish(session)
        move_to_cache(lease.resources.cache, map_file, directory / SUSCEPTIBILITY_FILE)
