"""Lease a job, run its handler, and record how it ended."""

import logging
import os
import time
import traceback
from collections.abc import Callable
from functools import partial

from headscarp.errors import HeadscarpError
from headscarp_backend.errors import iter_exception_chain
from headscarp_backend.jobs.leases import JobLease, LeaseLostError, YieldRequestedError
from headscarp_backend.jobs.periodic import run_periodically
from headscarp_backend.observability.job_logging import log_job_attempt
from headscarp_backend.storage.database import retry_on_transient_error
from headscarp_worker.runtime.retry_policy import record_job_failure

logger = logging.getLogger(__name__)

# With the heartbeat's interval, a cancelled job stops within 2 seconds.
_STOP_TIMEOUT_SECONDS = 1.5
_WATCHDOG_SECONDS = 0.1
_LOG_FLUSH_SECONDS = 0.05


def run_job(acquire_lease: Callable[[], JobLease | None], handler: Callable[[JobLease], None]) -> bool:
    """Run `handler` on the job that `acquire_lease` leases. Return False if there is none."""
    if not (lease := retry_on_transient_error(acquire_lease)):
        return False
    with log_job_attempt(lease.resources, lease.job), lease.send_heartbeats():
        with run_periodically(partial(_exit_if_handler_overdue, lease), _WATCHDOG_SECONDS, "The job's watchdog"):
            error = _capture_error(handler, lease)
        if isinstance(error, YieldRequestedError):
            retry_on_transient_error(lease.pause_job)
        elif error:
            retry_on_transient_error(lambda: record_job_failure(lease, error))
    return True


def _exit_if_handler_overdue(lease: JobLease) -> None:
    """End the process if the handler keeps running without its lease. The supervisor then starts a new worker.

    A handler normally stops at its next progress report, but nothing else can interrupt a long call into a library.
    """
    if lease.seconds_since_loss > _STOP_TIMEOUT_SECONDS:
        logger.info("Job abandoned", extra={"fields": {"job_id": lease.job.id, "kind": lease.job.kind}})
        # The log is written by another thread.
        time.sleep(_LOG_FLUSH_SECONDS)
        os._exit(0)


def _capture_error(handler: Callable[[JobLease], None], lease: JobLease) -> Exception | None:
    try:
        handler(lease)
    except YieldRequestedError as error:
        return error
    except LeaseLostError:
        return None
    except Exception as error:
        if not isinstance(error, HeadscarpError):
            logger.exception("The job met an error.")
        # The traceback's frames hold scratch files open, and their space may be needed to record the failure.
        for cause in iter_exception_chain(error):
            traceback.clear_frames(cause.__traceback__)
        return error
    return None
