"""The order in which waiting requests are served, and which are refused."""

import asyncio

from headscarp_backend.errors import RateLimitError
from headscarp_backend.http.fair_limiter import FairLimiter, Requester

VISITOR = Requester("public project", "203.0.113.1", is_member=False)


def serve_requests(requesters, cancelled_indices=()):
    """Send `requesters` to one slot at once. Return those served, in order, and those refused."""
    limiter, served, refused = FairLimiter(1), [], []

    async def send_request(requester):
        try:
            async with limiter.acquire_slot(requester):
                served.append(requester)
                await asyncio.sleep(0.001)
        except RateLimitError:
            refused.append(requester)

    async def send_requests():
        tasks = [asyncio.create_task(send_request(requester)) for requester in requesters]
        await asyncio.sleep(0)
        for index in cancelled_indices:
            tasks[index].cancel()
        await asyncio.wait_for(asyncio.wait(tasks), 30)

    asyncio.run(send_requests())
    return served, refused


def test_members_come_first_and_projects_and_callers_are_served_round_robin():
    neighbor = VISITOR._replace(caller_id="203.0.113.2")
    other_visitor = VISITOR._replace(project_id="other project")
    owner = Requester("other project", "owner", is_member=True)
    served, refused = serve_requests([*[VISITOR] * 24, neighbor, other_visitor, owner])
    assert served[:6] == [VISITOR, owner, VISITOR, other_visitor, neighbor, VISITOR]
    assert refused == [VISITOR] * 4


def test_many_visitors_exhaust_only_the_visitor_limit_of_their_project():
    visitors = [VISITOR._replace(caller_id=str(index)) for index in range(50)]
    others = [VISITOR._replace(is_member=True), VISITOR._replace(project_id="other project")]
    assert serve_requests(visitors + others)[1] == visitors[40:]


def test_cancelled_requests_free_their_slots():
    requesters = [VISITOR._replace(caller_id=str(index)) for index in range(4)]
    assert serve_requests(requesters, cancelled_indices=[0, 2])[0] == [requesters[index] for index in (0, 1, 3)]
