"""The dependency that queues costly requests about a publication, and serves their callers round-robin."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import Depends
from fastapi.concurrency import run_in_threadpool

from headscarp_backend.features.accounts.authorization import RequestAuthorizer
from headscarp_backend.features.accounts.dependencies import PublicationRole, PublicOrReadablePublication
from headscarp_backend.http.fair_limiter import FairLimiter, Requester


def limit_publication_requests(slot_count: int) -> Any:
    """Return a route dependency that runs `slot_count` requests at a time, in the order of `FairLimiter`.

    It commits the request's session, so that no database connection is held during the wait.
    """
    limiter = FairLimiter(slot_count)

    async def acquire_slot(
        publication: PublicOrReadablePublication, role: PublicationRole, authorizer: RequestAuthorizer
    ) -> AsyncIterator[None]:
        client = authorizer.request.client
        caller_id = str(authorizer.caller.user_id) if role else client.host if client else ""
        await run_in_threadpool(authorizer.session.commit)
        async with limiter.acquire_slot(Requester(str(publication.project_id), caller_id, is_member=bool(role))):
            yield

    return Depends(acquire_slot, scope="function")
