"""Import the libraries of interactive jobs before their first request, but not while the server starts."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module

from sqlalchemy import ColumnElement, exists, select

from headscarp_backend.broker import CLICK_QUEUE, SHORT_QUEUE
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import ProjectRecord, PublicationRecord, RunRecord
lazy from headscarp.models.neural.base import NetworkModel
lazy from headscarp.models.registry import MODELS

_POLL_SECONDS = 2

type _HandlerLoaders = Mapping[str, Callable[[], object]]
type _Preload = tuple[Callable[[], object], Callable[[], ColumnElement[bool]]]
"""A function that loads libraries, and one that builds the condition under which they are needed."""


def preload_in_background(
    resources: Resources, job_lock: threading.Lock, queue: str, handler_loaders: _HandlerLoaders
) -> AbstractContextManager[None]:
    """Load the libraries of `queue` in order, each once the database has something that it could be needed for.

    Jobs must hold `job_lock`, because two threads that import one library can each see it partly initialised.
    """
    pending = _list_preloads(queue, handler_loaders)

    def load_needed_libraries() -> None:
        while pending:
            load_library, build_condition = pending[0]
            with resources.begin_transaction(autocommit=True) as session:
                if not session.scalar(select(build_condition())):
                    return
            del pending[0]
            with job_lock:
                load_library()

    return run_periodically(load_needed_libraries, _POLL_SECONDS, "Loading libraries")


def _load_explanation_kernels(load_handler: Callable[[], object]) -> None:
    load_handler()
    import_module("headscarp.encoding.multiscale.source")
    # Otherwise numba does this at the first call of any kernel.
    import_module("numba.core.registry").cpu_target.target_context.refresh()


def _match_network_run() -> ColumnElement[bool]:
    names = [
        settings_class.model_fields["name"].default
        for settings_class, model_class in MODELS.items()
        if issubclass(model_class, NetworkModel)
    ]
    return exists().where(RunRecord.model["name"].astext.in_(names))


def _list_preloads(queue: str, handler_loaders: _HandlerLoaders) -> list[_Preload]:
    if queue == CLICK_QUEUE:
        return [
            (partial(_load_explanation_kernels, handler_loaders["explanation"]), lambda: exists(ProjectRecord.id)),
            (partial(import_module, "headscarp.models.neural.integrated_gradients"), _match_network_run),
        ]
    return [(handler_loaders["sites"], lambda: exists(PublicationRecord.id))] if queue == SHORT_QUEUE else []
