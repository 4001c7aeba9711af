"""Tasks and checkpoints, with this process as every worker. `test_faults.py` runs two real workers."""

import uuid

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sqlalchemy import text

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.execution.stage import Stage
from headscarp.grids.rasters import ArrayRaster
from headscarp.progress import SILENT
from headscarp_backend.broker import WorkerProfile
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.jobs.tasks import TaskQueue
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.checkpoints import list_checkpoint_names, load_checkpoint, save_checkpoint
from headscarp_backend.storage.orm import JobRecord
from headscarp_worker.handlers.study_task import StudyTaskHandler
from headscarp_worker.loaders.terrain import derive_terrain_into_cache
from headscarp_worker.runtime.distribution import DistributedExecutor, TaskDispatcher, TaskExecutor
from headscarp_worker.runtime.executor import FACTORS_SCOPE
from tests.support.arrays import make_random_factors
from tests.support.jobs import create_stalled_job
from tests.support.projects import execute_sql

OWNER_PROFILE = WorkerProfile(fingerprint="release 1", host="host 1", cpu_ids=[0, 1], cpu_count=2)


class LabelStage(Stage):
    """Four items, whose result is the name of the worker that computed them."""

    name = "labels"
    is_blockwise = False

    def __init__(self, worker, on_compute=lambda index: None):
        super().__init__(range(4))
        self.labels = {}
        self._worker = worker
        self._on_compute = on_compute

    def serialize_item(self, index):
        return {"label": np.array(self.labels[index])}

    def _compute_result(self, index, progress):
        self._on_compute(index)
        progress.report(0.5)
        self.labels[index] = self._worker

    def _restore_result(self, index, arrays):
        self.labels[index] = arrays["label"].item()


@pytest.fixture
def job(resources, project):
    """A running job that is leased to the worker `owner`."""
    job_id = uuid.UUID(create_stalled_job(resources, project).removeprefix("/jobs/"))
    execute_sql(resources, "UPDATE jobs SET worker = 'owner', claim = gen_random_uuid() WHERE id = :id", id=job_id)
    with resources.begin_transaction() as session:
        return session.get_one(JobRecord, job_id)


def create_owner_executor(resources, job, has_peers):
    dispatcher = TaskDispatcher(JobLease(resources, job))
    dispatcher.has_peers = lambda: has_peers
    return DistributedExecutor(dispatcher, "run")


def get_task_statuses(resources, job):
    rows = execute_sql(resources, "SELECT status FROM tasks WHERE job_id = :id ORDER BY number", id=job.id)
    return [status for (status,) in rows]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"host": "host 2"}, True),
        ({"cpu_ids": [2], "cpu_count": 1}, True),
        ({"cpu_ids": [0, 1, 2, 3]}, True),
        ({}, False),
        ({"cpu_ids": [1], "cpu_count": 1}, False),
        ({"host": "host 2", "fingerprint": "release 2"}, False),
    ],
)
def test_worker_takes_tasks_only_with_the_same_fingerprint_and_spare_cores(changes, expected):
    profile = OWNER_PROFILE.model_copy(update=changes)
    assert profile.can_take_tasks(OWNER_PROFILE) == expected
    assert (profile.task_queue == OWNER_PROFILE.task_queue) == (not changes)


def test_lone_worker_creates_no_task_and_a_quick_run_saves_no_checkpoint(resources, job):
    stage = LabelStage("owner")
    stage.shared_indices = stage.indices
    executor = create_owner_executor(resources, job, has_peers=False)
    executor.submit_stage(stage)
    executor.run_stage(stage, SILENT)
    assert stage.labels == dict.fromkeys(range(4), "owner")
    assert get_task_statuses(resources, job) == []
    assert execute_sql(resources, "SELECT count(*) FROM checkpoints WHERE job_id = :id", id=job.id) == [(0,)]


def test_owner_and_peer_lease_from_opposite_ends_and_prefer_their_cached_blocks(resources, job):
    owner, peer = TaskQueue(resources, job, "owner"), TaskQueue(resources, job, "peer")
    assert owner.create_stage_tasks("run", LabelStage("owner"), range(5)) == 5
    assert not owner.has_other_workers()
    tasks = [owner.acquire_task(()), peer.acquire_task(()), peer.acquire_task({1}), owner.acquire_task({3})]
    assert [task.indices for task in tasks] == [[0], [4], [1], [3]]
    assert (owner.has_other_workers(), owner.count_pending_tasks()) == (True, 1)
    execute_sql(resources, "UPDATE jobs SET claim = gen_random_uuid() WHERE id = :id", id=job.id)
    assert peer.acquire_task(()) is None


def test_owner_computes_leased_tasks_too_until_their_results_arrive(resources, job):
    def finish_peer_task(index):
        if index == 3:
            TaskExecutor(peer, "run").run_task(slow_task, LabelStage("peer"), SILENT)

    stage = LabelStage("owner", finish_peer_task)
    executor = create_owner_executor(resources, job, has_peers=True)
    executor.submit_stage(stage)
    peer = TaskQueue(resources, job, "peer")
    slow_task = peer.acquire_task(())
    TaskQueue(resources, job, "dead peer").acquire_task(())
    executor.run_stage(stage, SILENT)
    assert stage.labels == {0: "owner", 1: "owner", 2: "owner", 3: "peer"}
    assert get_task_statuses(resources, job) == ["finished", "finished", "superseded", "finished"]


def test_task_of_a_different_model_is_refused(resources, job):
    stage = LabelStage("peer")
    queue = TaskQueue(resources, job, "peer")
    queue.create_stage_tasks("run", stage, stage.indices)
    stage.digest = "retrained"
    with pytest.raises(ValueError, match="digest retrained"):
        TaskExecutor(queue, "run").run_task(queue.acquire_task(()), stage, SILENT)
    assert stage.labels == {}


@pytest.mark.parametrize("fault", ["death", "error"])
def test_worker_takes_no_more_tasks_of_a_job_after_a_fault_in_one(resources, job, caplog, fault):
    queue = TaskQueue(resources, job, "peer")
    queue.create_stage_tasks("run", LabelStage("peer"), range(2))
    if fault == "death":
        queue.acquire_task(())
    handler = StudyTaskHandler(resources, "peer")
    # The job names no study, so every task that starts fails.
    for _ in range(2):
        handler.run_next_task(job.id)
    assert caplog.text.count("A task failed") == (fault == "error")
    assert get_task_statuses(resources, job) == ["pending", "pending"]


def test_costly_terrain_factors_are_restored_from_another_worker(resources, job, tmp_path):
    def derive_factors(worker, dem):
        cache = DiskCache(tmp_path / worker, 1e9)
        executor = TaskExecutor(TaskQueue(resources, job, worker), FACTORS_SCOPE)
        return cache, derive_terrain_into_cache(cache, keys, dem, settings, SILENT, executor)

    dem = make_random_factors(0, 1, (8, 600))[0].raster
    settings = TerrainSettings(factors=("twi", "solar_radiation"))
    keys = {name: name for name in settings.factors}
    derive_factors("first", dem)
    cache, restored = derive_factors("second", ArrayRaster(dem.grid, np.zeros((8, 600))))
    for factor in derive_terrain(dem, settings):
        assert_array_equal(restored[factor.name].read(), factor.raster.read())
        assert cache.find_entry(factor.name)


@pytest.mark.parametrize(
    "corruption", ["DELETE FROM checkpoints", "UPDATE checkpoints SET data = overlay(data PLACING 'other' FROM 9)"]
)
def test_checkpoint_with_a_missing_or_corrupt_chunk_is_not_loaded(resources, job, corruption):
    values = np.random.default_rng(0).random(1_200_000)
    with resources.begin_transaction() as session:
        save_checkpoint(session, job.id, "item", {"values": values})
        assert list_checkpoint_names(session, job.id, "") == {"item"}
        assert_array_equal(load_checkpoint(session, job.id, "item")["values"], values)
        session.execute(text(f"{corruption} WHERE job_id = :id AND number = 1"), {"id": job.id})
        assert load_checkpoint(session, job.id, "item") is None
        session.rollback()
