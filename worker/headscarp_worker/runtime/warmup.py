"""Compile the usual kernels before the first study, by running a small one on synthetic terrain."""

import hashlib
import os
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.features import Features
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasters import ArrayRaster, save
from headscarp.models.registry import read_settings
from headscarp.progress import Progress
from headscarp.runs import run_pipeline
from headscarp.study import Study
from headscarp.zoning.building import build_zoning
from headscarp.zoning.inputs import ZoningInputs
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_worker.runtime.priority import PreemptedError, PriorityLock
from headscarp_worker.runtime.profile import get_worker_profile

_POLL_SECONDS = 2
_MODELS = {"name": "auto", "members": 2, "trees": 20}, {"name": "rf", "trees": 20}


def warm_up_in_background(priority_lock: PriorityLock) -> AbstractContextManager[None]:
    """Compile the kernels while `priority_lock` is free, once for each release and processor.

    It does nothing unless `NUMBA_CACHE_DIR` gives the kernels a directory of their own.
    """
    if not (cache_directory := os.environ.get("NUMBA_CACHE_DIR")):
        return nullcontext()
    digest = hashlib.sha256(get_worker_profile().fingerprint.encode()).hexdigest()
    marker_path = Path(cache_directory, f"rehearsed {digest}")
    is_due = not marker_path.exists()

    def warm_up_if_idle() -> None:
        nonlocal is_due
        with priority_lock.acquire_if_idle() as is_idle:
            if is_idle and is_due:
                is_due = False
                priority_lock.lower_priority()
                try:
                    warm_up_kernels(Progress(lambda *_: priority_lock.raise_if_preempted()))
                    marker_path.touch()
                except PreemptedError:
                    is_due = True

    return run_periodically(warm_up_if_idle, _POLL_SECONDS, "Compiling the kernels")


def warm_up_kernels(progress: Progress) -> None:
    """Derive the default terrain factors, run `auto` and `rf`, and zone a map. `progress` can interrupt the work."""
    rng = np.random.default_rng(0)
    # Kernels are compiled separately for whole blocks and for the strips at an edge.
    grid = Grid(parse_crs("EPSG:32650"), Affine(25, 0, 500_000, 0, -25, 3_000_000), 40, BLOCK_SIZE + 40)
    dem = save(ArrayRaster(grid, rng.normal(size=grid.window.shape).cumsum(0).cumsum(1)))
    origin = np.array([grid.transform.c, grid.transform.f])
    centers = origin + rng.random((60, 2)) * (25 * grid.width, -25 * grid.height)
    landslides = Features.from_geometries(shapely.buffer(shapely.points(centers), 30), grid.crs)
    study = Study(derive_terrain(dem, TerrainSettings(), progress=progress), [landslides], progress=progress, dem=dem)
    study.summary()
    for model in _MODELS:
        with tempfile.TemporaryDirectory() as directory_name:
            run = run_pipeline(study, read_settings(model), 8, Path(directory_name), progress)
    inputs = ZoningInputs(index=run.index, rates=run.result.rates, dem=dem, landslides=[landslides])
    build_zoning(inputs, progress=progress).trace_zones()
