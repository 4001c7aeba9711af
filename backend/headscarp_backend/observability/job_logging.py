"""Log each attempt at a job."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from headscarp_backend.observability.logs import add_log_fields
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord

logger = logging.getLogger(__name__)


@contextmanager
def log_job_attempt(resources: Resources, job: JobRecord) -> Iterator[None]:
    """Log the start and the outcome of an attempt at `job`, and add its id to every record logged in between."""
    start_time = time.perf_counter()
    fields = {"kind": job.kind, "project_id": job.project_id, "attempt": job.attempts}
    with add_log_fields(job_id=job.id):
        logger.info("Job started", extra={"fields": fields})
        try:
            yield
        finally:
            outcome: dict[str, object] = {"seconds": round(time.perf_counter() - start_time, 3)}
            with suppress(DBAPIError), resources.begin_transaction() as session:
                query = select(JobRecord.status, JobRecord.error["code"].astext.label("code"))
                row = session.execute(query.where(JobRecord.id == job.id)).first()
                outcome["status"] = row.status if row else "deleted"
                outcome["code"] = row.code if row else None
            logger.info("Job ended", extra={"fields": fields | outcome})
