"""The route that lists the scores of a project's maps against newer inventories."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from headscarp_backend.features.accounts.dependencies import AuthorizedProject
from headscarp_backend.features.maps.naming import find_map_study
from headscarp_backend.features.studies.schemas import ScoringView
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.storage.filters import match_any_of
from headscarp_backend.storage.orm import ScoringRecord

router = APIRouter(tags=["runs"])


@router.get("/projects/{project_id}/scorings")
def list_scorings(
    project: AuthorizedProject,
    session: DatabaseSession,
    page: Pagination,
    run: Annotated[list[uuid.UUID] | None, Query(description="Only the scorings of these runs.")] = None,
) -> list[ScoringView]:
    """List the finished scorings of the project's maps, newest first. Each lasts as long as its map."""
    query = select(ScoringRecord).where(ScoringRecord.project_id == project.id, match_any_of(ScoringRecord.map_id, run))
    views = []
    for scoring in page.paginate_query(session, query.order_by(ScoringRecord.created_at.desc())):
        study = find_map_study(session, scoring.map)
        views.append(
            ScoringView(
                id=scoring.id,
                run_id=scoring.map_id,
                run_label=scoring.map.provenance.description,
                study_id=study.id if study else None,
                study_number=study.number if study else None,
                inventory=scoring.inventory,
                surveyed_area=scoring.surveyed_area,
                since=scoring.since,
                result=scoring.result,
                created_at=scoring.created_at,
            )
        )
    return views
