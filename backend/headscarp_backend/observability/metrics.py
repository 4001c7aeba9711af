"""Prometheus metrics. Request metrics cover this process; job and worker metrics cover the whole deployment."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Annotated, get_args

from fastapi import APIRouter, Header, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    Counter,
    Gauge,
    Histogram,
    Metric,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from headscarp_backend.broker import QUEUE_BY_JOB_KIND
from headscarp_backend.errors import UnauthenticatedError
from headscarp_backend.http.dependencies import AppResources
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord

REQUEST_COUNT = Counter("headscarp_requests", "Requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "headscarp_request_seconds",
    "From a request's first byte to its answer's last.",
    ["method", "route"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
REQUESTS_IN_PROGRESS = Gauge("headscarp_requests_in_progress", "Requests being answered.")


@dataclass
class BackingServiceCollector(Collector):
    """Reads metrics from PostgreSQL and Redis at each scrape."""

    resources: Resources

    def collect(self) -> Iterator[Metric]:
        """Yield the metrics of each server that responds, and `headscarp_server_up` for both."""
        server_up = GaugeMetricFamily("headscarp_server_up", "Whether a server answers.", labels=["server"])
        collectors = {"database": self._collect_from_database, "broker": self._collect_from_broker}
        for server, collect_metrics in collectors.items():
            metrics = []
            with suppress(SQLAlchemyError, RedisError):
                metrics = collect_metrics()
            server_up.add_metric([server], bool(metrics))
            yield from metrics
        yield server_up

    def _collect_from_database(self) -> list[Metric]:
        oldest_age = func.extract("epoch", func.now() - func.min(JobRecord.created_at))
        group_columns = JobRecord.kind, JobRecord.status
        with self.resources.begin_transaction() as session:
            rows = session.execute(select(*group_columns, func.count(), oldest_age).group_by(*group_columns)).all()
            database_bytes = session.scalars(select(func.pg_database_size(func.current_database()))).one()
        job_counts = {(kind, status): count for kind, status, count, _ in rows}
        jobs = GaugeMetricFamily("headscarp_jobs", "Jobs that are stored.", labels=["kind", "status"])
        for labels in product(QUEUE_BY_JOB_KIND, get_args(JobStatus)):
            jobs.add_metric(labels, job_counts.get(labels, 0))
        queue_ages = GaugeMetricFamily(
            "headscarp_queue_age_seconds", "The age of the oldest waiting job.", labels=["queue"]
        )
        for queue in dict.fromkeys(QUEUE_BY_JOB_KIND.values()):
            waiting_seconds = [
                age for kind, status, _, age in rows if status == "accepted" and QUEUE_BY_JOB_KIND.get(kind) == queue
            ]
            queue_ages.add_metric([queue], float(max(waiting_seconds, default=0)))
        return [
            jobs,
            queue_ages,
            GaugeMetricFamily("headscarp_database_bytes", "The database's size on disk.", database_bytes),
        ]

    def _collect_from_broker(self) -> list[Metric]:
        workers = GaugeMetricFamily("headscarp_workers", "Workers that were heard from lately.", labels=["queue"])
        for queue, worker_names in self.resources.broker.get_workers_by_queue().items():
            workers.add_metric([queue], len(worker_names))
        return [workers]


router = APIRouter(include_in_schema=False)


@router.get("/metrics")
def get_metrics(resources: AppResources, authorization: Annotated[str, Header()] = "") -> Response:
    """Return all metrics if `authorization` holds the metrics token.

    The token is a setting and not an API key, so it grants nothing else and works while the database is down.
    """
    expected_token = resources.settings.metrics_token
    if not expected_token or not secrets.compare_digest(authorization.encode(), f"Bearer {expected_token}".encode()):
        raise UnauthenticatedError(
            "not_signed_in", "Set HEADSCARP_METRICS_TOKEN on the server, and send it as `Authorization: Bearer TOKEN`."
        )
    return Response(
        generate_latest() + generate_latest(BackingServiceCollector(resources)), media_type=CONTENT_TYPE_LATEST
    )
