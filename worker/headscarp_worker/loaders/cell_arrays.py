"""Cache the arrays that an ensemble computes for every mapped cell, so that later jobs need not repeat that work.

Its inputs serve the run's analysis, and its members' indices serve every reclassification of its map.
"""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.units.cells import MappedCells
from headscarp_backend.jobs.leases import JobLease
from headscarp_backend.storage.cache import CacheClearedError

# A larger entry could evict the factors, which more jobs need.
_MAX_CACHE_FRACTION = 0.25

type ArrayName = Literal["inputs", "members"]


@contextmanager
def collect_cell_array(
    lease: JobLease, name: ArrayName, map_id: uuid.UUID, cells: MappedCells
) -> Iterator[CellArrayFile]:
    """Yield an empty file for the array `name` on the `cells` of `map_id`, and afterwards cache it if it is complete.

    It is incomplete if the model is no ensemble, or if another worker or an earlier attempt computed some blocks.
    """
    with tempfile.TemporaryDirectory() as directory_name:
        path = Path(directory_name, name)
        file = CellArrayFile(cells, path)
        yield file
        if file.is_complete and path.stat().st_size <= _MAX_CACHE_FRACTION * lease.resources.settings.cache_gb * 2**30:
            cache = lease.resources.cache.scope_to_project(lease.job.project_id)
            # A full or deleted cache must not fail the run, since the entry can be rebuilt.
            with suppress(CacheClearedError, OSError), cache.create_entries({name: _build_key(name, map_id)}) as paths:
                path.move(paths[name])


def take_cached_inputs(lease: JobLease, map_id: uuid.UUID, cells: MappedCells) -> CellArrayFile | None:
    """Remove the model's inputs for the `cells` of `map_id` from the cache, and return them if they were there."""
    cache = lease.resources.cache.scope_to_project(lease.job.project_id)
    with suppress(FileNotFoundError):
        if path := cache.find_entry(_build_key("inputs", map_id)):
            file = CellArrayFile(cells, path, existing=True)
            path.unlink()
            return file
    return None


def load_member_indices(
    lease: JobLease, map_id: uuid.UUID, cells: MappedCells, predict: Callable[[CellArrayFile], None]
) -> CellArrayFile:
    """Return the members' indices for the `cells` of `map_id`. If they are not cached, `predict` fills them in."""
    cache = lease.resources.cache.scope_to_project(lease.job.project_id)
    path = cache.get_or_build(_build_key("members", map_id), lambda path: predict(CellArrayFile(cells, path)))
    return CellArrayFile(cells, path, existing=True)


def _build_key(name: ArrayName, map_id: uuid.UUID) -> str:
    # Another release may compute other inputs for the same run.
    return f"{name} {map_id} {version('headscarp')}"
