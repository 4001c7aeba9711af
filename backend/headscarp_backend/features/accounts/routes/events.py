"""Routes that read the audit log."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from headscarp_backend.features.accounts.dependencies import (
    AuthorizedProject,
    FullAccessCaller,
    match_visible_to_account,
)
from headscarp_backend.features.accounts.schemas import EventView
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination, Paginator
from headscarp_backend.storage.orm import EventRecord

router = APIRouter(tags=["events"])

_DEFAULT_LIMIT = 200


@router.get("/projects/{project_id}/events", summary="List a project's audit events")
def list_project_events(project: AuthorizedProject, page: Pagination, session: DatabaseSession) -> list[EventView]:
    """List the changes to the project, newest first. `limit` defaults to 200."""
    return _paginate_events(session, page, select(EventRecord).where(EventRecord.project_id == project.id))


@router.get("/events", summary="List audit events")
def list_events(
    caller: FullAccessCaller,
    page: Pagination,
    session: DatabaseSession,
    project_id: Annotated[uuid.UUID | None, Query(description="Filter by this project, even if deleted.")] = None,
    user_id: Annotated[uuid.UUID | None, Query(description="Filter by this user, even if deleted.")] = None,
) -> list[EventView]:
    """List all users' changes for an administrator, and otherwise the caller's own.

    The newest is first, and `limit` defaults to 200.
    """
    filters = {name: value for name, value in (("project_id", project_id), ("user_id", user_id)) if value}
    query = select(EventRecord).filter_by(**filters).where(match_visible_to_account(caller, EventRecord))
    return _paginate_events(session, page, query)


def _paginate_events(session: Session, page: Paginator, query: Select[EventRecord]) -> list[EventView]:
    page.limit = page.limit or _DEFAULT_LIMIT
    events = page.paginate_query(session, query.order_by(EventRecord.created_at.desc()))
    return [EventView.model_validate(event) for event in events]
