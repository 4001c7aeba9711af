"""Celery on Redis: the queues, the messages for jobs and tasks, and the registry of running workers."""

import hashlib
import logging
import re
import uuid
from typing import Literal
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import BaseModel
from redis import Redis, RedisError

logger = logging.getLogger(__name__)

JobKind = Literal[
    "import",
    "study",
    "screening",
    "analysis",
    "classes",
    "explanation",
    "scoring",
    "application",
    "publication",
    "sites",
    "report",
    "factor_map",
    "density_map",
    "envelope",
    "zoning_preview",
    "zoning_changes",
    "sheets",
    "figure",
]

RUN_JOB_TASK = "headscarp.run_job"
RUN_STUDY_TASK = "headscarp.run_study_task"
# With separate queues, a click on the map never waits for an import, an import for a study, or a study for an analysis.
CLICK_QUEUE = "headscarp.clicks"
SHORT_QUEUE = "headscarp.short"
MODEL_QUEUE = "headscarp.models"
ANALYSIS_QUEUE = "headscarp.analysis"
QUEUE_BY_JOB_KIND: dict[str, str] = {
    "explanation": CLICK_QUEUE,
    **dict.fromkeys(("factor_map", "density_map", "envelope"), SHORT_QUEUE),
    **dict.fromkeys(("import", "classes", "scoring", "publication", "sites", "report"), SHORT_QUEUE),
    **dict.fromkeys(("study", "screening", "application"), MODEL_QUEUE),
    **dict.fromkeys(("zoning_preview", "zoning_changes", "sheets", "figure"), SHORT_QUEUE),
    "analysis": ANALYSIS_QUEUE,
}
WORKER_TTL_SECONDS = 15

_SOCKET_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 5}
# Celery's default for `rediss://` accepts any certificate.
_TLS_DEFAULTS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


class WorkerProfile(BaseModel):
    """The properties of a worker that decide whose tasks it may take."""

    fingerprint: str
    """Equal for two workers only if their computations give the same bits."""
    host: str
    cpu_ids: list[int]
    cpu_count: int
    """How many of `cpu_ids` it uses at once."""

    @property
    def task_queue(self) -> str:
        """The queue of task messages for all workers with this profile. Its name sorts after `MODEL_QUEUE`."""
        return f"headscarp.tasks.{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]}"

    def can_take_tasks(self, owner: WorkerProfile) -> bool:
        """Return True if this worker computes the same bits as `owner`, and would not compete for its cores."""
        available_cpu_count = len({*self.cpu_ids, *owner.cpu_ids})
        has_spare_cores = self.host != owner.host or self.cpu_count + owner.cpu_count <= available_cpu_count
        return self.fingerprint == owner.fingerprint and has_spare_cores


class Broker:
    """The Celery application and the Redis connection for the broker at `url`."""

    def __init__(self, url: str) -> None:
        if (parts := urlsplit(url)).scheme == "rediss":
            options = dict(parse_qsl(parts.query))
            defaults = {} if options.get("ssl_cert_reqs") == "none" else _TLS_DEFAULTS
            url = parts._replace(query=urlencode(defaults | options)).geturl()
        self._redis = Redis.from_url(url, **_SOCKET_TIMEOUTS)
        self._has_unsent_job = False
        if url.startswith("unix://"):
            url = re.sub(r"(?<=[?&])db=", "virtual_host=", url.replace("unix", "redis+socket", 1))
        self.celery = Celery("headscarp", broker=url, set_as_current=False)
        self.celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1},
            broker_connection_max_retries=None,
            # With sorted queues, a worker takes a task only when no job is waiting.
            broker_transport_options={"max_retries": 1, "queue_order_strategy": "sorted", **_SOCKET_TIMEOUTS},
            worker_cancel_long_running_tasks_on_connection_loss=True,
            worker_disable_prefetch=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

    def send_job(self, job_id: uuid.UUID, kind: str) -> bool:
        """Send `job_id` to the queue for `kind`. Return False if the broker is down: the sweeper sends it later."""
        try:
            # With a frozen broker this fails after one timeout, whereas Celery would reconnect and retry.
            self._redis.ping()
            self.celery.send_task(RUN_JOB_TASK, args=[str(job_id)], queue=QUEUE_BY_JOB_KIND[kind])
            logger.info("Job queued", extra={"fields": {"job_id": job_id, "kind": kind}})
        except OperationalError, RedisError:
            logger.warning("The broker is not answering; job %s will be sent again.", job_id)
            self._has_unsent_job = True
            return False
        return True

    def send_tasks(self, job_id: uuid.UUID, queue: str, task_count: int) -> bool:
        """Send `task_count` messages to `queue`, each for one task of `job_id`. Return False if the broker is down."""
        try:
            self._redis.ping()
            for _ in range(task_count):
                self.celery.send_task(RUN_STUDY_TASK, args=[str(job_id)], queue=queue)
        except OperationalError, RedisError:
            return False
        return True

    def detect_message_loss(self) -> bool:
        """Return True if Redis has lost its data, or a job could not be sent, since the last call.

        Raises `RedisError` if the broker is down.
        """
        has_lost_data = self._redis.set("headscarp.remembers", 1, nx=True)
        has_unsent_job, self._has_unsent_job = self._has_unsent_job, False
        return bool(has_lost_data) or has_unsent_job

    def register_worker(self, queue: str, name: str, profile: WorkerProfile | None = None) -> None:
        """Register the worker `name` of `queue` for `WORKER_TTL_SECONDS`. With a `profile`, it is sent tasks."""
        self._redis.set(f"worker {queue} {name}", profile.model_dump_json() if profile else "", ex=WORKER_TTL_SECONDS)

    def unregister_worker(self, queue: str, name: str) -> None:
        """Remove the worker `name` of `queue` from the registry."""
        self._redis.delete(f"worker {queue} {name}")

    def get_workers_by_queue(self) -> dict[str, set[str]]:
        """Return the names of each queue's registered workers."""
        names: dict[str, set[str]] = {queue: set() for queue in QUEUE_BY_JOB_KIND.values()}
        for key in self._redis.scan_iter("worker *", count=1000):
            _, queue, name = key.decode().split(" ", 2)
            names.setdefault(queue, set()).add(name)
        return names

    def get_worker_profiles(self) -> dict[str, WorkerProfile]:
        """Return the profile of each worker that takes tasks, by name. Raise `RedisError` if the broker is down."""
        names = sorted(self.get_workers_by_queue()[MODEL_QUEUE])
        profiles = self._redis.mget([f"worker {MODEL_QUEUE} {name}" for name in names]) if names else []
        return {
            name: WorkerProfile.model_validate_json(profile)
            for name, profile in zip(names, profiles, strict=True)
            if profile
        }

    def has_workers(self) -> bool:
        """Return True if every queue has a worker. Raise `RedisError` if the broker is down."""
        return all(self.get_workers_by_queue().values())
