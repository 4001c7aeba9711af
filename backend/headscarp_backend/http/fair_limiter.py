"""Share a few slots for costly requests between callers, so that no caller or project can starve another."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from headscarp_backend.errors import RateLimitError

MAX_REQUESTS_PER_CALLER = 20
MAX_VISITOR_REQUESTS_PER_PROJECT = 40
_RETRY_AFTER_SECONDS = 5


class Requester(NamedTuple):
    """Who sent a request, and about which project."""

    project_id: str
    caller_id: str
    """A member's user id, or a visitor's IP address."""
    is_member: bool


class FairLimiter:
    """Runs `slot_count` requests at a time in this process.

    Members go before visitors. Within each of those, the order is round-robin by project and then by caller.
    """

    def __init__(self, slot_count: int) -> None:
        self._free_slot_count = slot_count
        self._request_counts: Counter[Requester] = Counter()
        # Dictionaries keep their insertion order, and an entry that has been served moves to the end.
        self._waiters: dict[tuple[bool, str], dict[str, deque[asyncio.Event]]] = {}

    @asynccontextmanager
    async def acquire_slot(self, requester: Requester) -> AsyncIterator[None]:
        """Wait for a slot, or raise `RateLimitError` if `requester` or its project's visitors are at their limit."""
        self._check_capacity(requester)
        self._request_counts[requester] += 1
        grant = asyncio.Event()
        group_key = requester.is_member, requester.project_id
        self._waiters.setdefault(group_key, {}).setdefault(requester.caller_id, deque()).append(grant)
        try:
            self._grant_free_slots()
            await grant.wait()
            yield
        finally:
            self._request_counts -= Counter([requester])
            if grant.is_set():
                self._free_slot_count += 1
                self._grant_free_slots()
            else:
                # Setting it marks the waiter as cancelled.
                grant.set()

    def _check_capacity(self, requester: Requester) -> None:
        visitor_request_count = sum(
            count
            for other, count in self._request_counts.items()
            if other.project_id == requester.project_id and not other.is_member
        )
        if self._request_counts[requester] >= MAX_REQUESTS_PER_CALLER:
            detail = f"{MAX_REQUESTS_PER_CALLER} of your requests about this map are waiting. Send more as they finish."
            raise RateLimitError("busy", detail, _RETRY_AFTER_SECONDS)
        if not requester.is_member and visitor_request_count >= MAX_VISITOR_REQUESTS_PER_PROJECT:
            detail = "Many people are asking about this map. Try again in a few seconds."
            raise RateLimitError("busy", detail, _RETRY_AFTER_SECONDS)

    def _grant_free_slots(self) -> None:
        while self._free_slot_count and self._waiters:
            # `max` returns the first group of members, or else the first of visitors.
            group_key = max(self._waiters, key=lambda key: key[0])
            group = self._waiters.pop(group_key)
            caller_id = next(iter(group))
            grants = group.pop(caller_id)
            if not (grant := grants.popleft()).is_set():
                grant.set()
                self._free_slot_count -= 1
            if grants:
                group[caller_id] = grants
            if group:
                self._waiters[group_key] = group
