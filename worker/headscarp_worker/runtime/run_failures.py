"""Continue with a job's other runs when one of them fails."""

import logging
from collections.abc import Callable, Sequence

from headscarp.errors import HeadscarpError
from headscarp_backend.errors import JobFailedError, Problem
from headscarp_backend.jobs.leases import LeaseLostError
from headscarp_backend.storage.orm import RunRecord
from headscarp_worker.runtime.retry_policy import is_infrastructure_error

logger = logging.getLogger(__name__)

_MAX_REPORTED_FAILURES = 3


def capture_run_failure(execute_run: Callable[[], None]) -> Problem | None:
    """Call `execute_run`, and return its error as a `Problem`, or None if it succeeds.

    A lost lease or an infrastructure error affects the whole job, so it is raised again.
    """
    try:
        execute_run()
    except Exception as error:
        if isinstance(error, LeaseLostError) or is_infrastructure_error(error):
            raise
        if not isinstance(error, HeadscarpError):
            logger.exception("A run failed with an unexpected error.")
        return Problem.from_exception(error)
    return None


def raise_run_failures(failures: Sequence[tuple[RunRecord, Problem]], run_count: int) -> None:
    """Raise `JobFailedError` with the first failure's code if any of the job's `run_count` runs is in `failures`."""
    if not failures:
        return
    _, first_problem = failures[0]
    if len(failures) == run_count and len({problem.detail for _, problem in failures}) == 1:
        raise JobFailedError(first_problem)
    summary = f"{len(failures)} of {run_count} runs failed"
    if len(failures) < run_count:
        summary += ", and the others are kept"
    details = " ".join(
        f"{run.model.name}, {run.intervals} intervals: {problem.detail}"
        for run, problem in failures[:_MAX_REPORTED_FAILURES]
    )
    raise JobFailedError(Problem.from_status(first_problem.status, first_problem.code, f"{summary}. {details}"))
