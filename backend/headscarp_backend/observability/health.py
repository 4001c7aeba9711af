"""The readiness check for load balancers and container runtimes."""

from fastapi import APIRouter
from redis import RedisError
from sqlalchemy import select

from headscarp_backend.errors import UnavailableError
from headscarp_backend.http.dependencies import AppResources, DatabaseSession

router = APIRouter(tags=["service"])


@router.get("/health", operation_id="health", summary="Health")
def check_health(resources: AppResources, session: DatabaseSession) -> dict[str, str]:
    """Return 200 if the database, the broker and a worker for each queue are available, and 503 otherwise."""
    session.execute(select(1))
    try:
        has_workers = resources.broker.has_workers()
    except RedisError:
        raise UnavailableError("broker_unavailable", "Redis is not answering. Check that it is running.") from None
    if not has_workers:
        raise UnavailableError("no_worker", "A queue has no worker yet. Try again shortly.")
    return {"status": "ready"}
