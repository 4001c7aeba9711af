"""Routes that list, poll and cancel jobs."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import select

from headscarp_backend.broker import JobKind
from headscarp_backend.features.accounts.dependencies import AuthorizedJob, AuthorizedProject
from headscarp_backend.features.jobs.schemas import JobView
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.jobs.notifications import wait_for_job_end
from headscarp_backend.jobs.service import ACTIVE_STATUSES, JobStatus, cancel_jobs, is_job_active
from headscarp_backend.storage.filters import match_any_of
from headscarp_backend.storage.orm import JobRecord

router = APIRouter(tags=["jobs"])

_DEFAULT_PAGE_SIZE = 200

WaitSeconds = Annotated[
    float, Query(ge=0, le=60, description="The maximum number of seconds to wait for the job to end.")
]


@router.get("/projects/{project_id}/jobs")
def list_jobs(
    project: AuthorizedProject,
    session: DatabaseSession,
    page: Pagination,
    status: Annotated[list[JobStatus] | None, Query(description="Only jobs with one of these statuses.")] = None,
    kind: Annotated[list[JobKind] | None, Query(description="Only jobs of one of these kinds.")] = None,
) -> list[JobView]:
    """List the project's jobs, with active ones first and then the newest. `limit` defaults to 200."""
    order = JobRecord.status.in_(ACTIVE_STATUSES).desc(), JobRecord.created_at.desc(), JobRecord.id
    query = select(JobRecord).where(
        JobRecord.project_id == project.id, match_any_of(JobRecord.status, status), match_any_of(JobRecord.kind, kind)
    )
    page.limit = page.limit or _DEFAULT_PAGE_SIZE
    return [JobView.model_validate(job) for job in page.paginate_query(session, query.order_by(*order))]


@router.get("/jobs/{job_id}")
async def get_job(
    job: AuthorizedJob, resources: AppResources, session: DatabaseSession, wait: WaitSeconds = 0
) -> JobView:
    """Return a job's status and progress. If the job is still active after `wait` seconds, repeat the request."""
    if wait and is_job_active(job):
        # Committing returns the connection to the pool for the duration of the wait.
        await run_in_threadpool(session.commit)
        await wait_for_job_end(resources, job.id, wait)
        job = await run_in_threadpool(session.get_one, JobRecord, job.id, populate_existing=True)
    return JobView.model_validate(job)


@router.delete("/jobs/{job_id}")
def cancel_job(job: AuthorizedJob, session: DatabaseSession) -> JobView:
    """Cancel a job. A job that has already ended is unchanged."""
    cancel_jobs(session, job.project_id, JobRecord.id == job.id)
    return JobView.model_validate(job)
