"""Cache the models of a run's scored folds. Only its analysis needs them, and it can fit them again."""

import uuid
from contextlib import suppress

import numpy as np

from headscarp.models.registry import create_model
from headscarp.models.serialization import (
    add_key_prefix,
    extract_prefixed_arrays,
    load_arrays,
    restore_model,
    save_arrays,
    serialize_model,
)
from headscarp.progress import Progress
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp_backend.storage.cache import CacheClearedError, DiskCache
from headscarp_backend.storage.orm import RunRecord
from headscarp_worker.loaders.study_runs import RunSpec


def cache_fold_models(cache: DiskCache, run: RunSpec, validator: CrossValidator, models: FoldModels) -> None:
    """Store the `models` of the folds that `validator` scores in `cache`, under the id of `run`."""
    arrays: dict[str, np.ndarray] = {}
    for fold in range(len(validator.study.held_out)):
        arrays |= add_key_prefix(str(fold), serialize_model(models[fold]))
    with (
        suppress(CacheClearedError),
        cache.scope_to_project(run.project_id).create_entries({"models": _build_cache_key(run.id)}) as paths,
    ):
        save_arrays(paths["models"], arrays)


def load_fold_models(cache: DiskCache, run: RunRecord, validator: CrossValidator, progress: Progress) -> FoldModels:
    """Return the models of the scored folds of `run` from `cache`, or fit them again with `validator`."""
    folds = range(len(validator.study.held_out))
    with suppress(FileNotFoundError):
        if path := cache.scope_to_project(run.project_id).find_entry(_build_cache_key(run.id)):
            arrays = load_arrays(path)
            return [
                restore_model(create_model(validator.settings, 0), extract_prefixed_arrays(str(fold), arrays))
                for fold in folds
            ]
    return validator.fit_models(progress)[: len(folds)]


def _build_cache_key(run_id: uuid.UUID) -> str:
    return f"fold models {run_id}"
