"""Find studies and scenarios, which share the ids under `/studies`, and the maps that they own."""

import uuid
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from sqlalchemy import ARRAY, ColumnElement, Select, Uuid, any_, bindparam, select, union_all
from sqlalchemy.orm import Session

from headscarp_backend.features.maps.readiness import get_model_provenance
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.storage.filters import match_any_of
from headscarp_backend.storage.orm import JobRecord, MapRecord, RunRecord, ScenarioRecord, StudyOrScenario, StudyRecord


def get_study_or_scenario(session: Session, study_id: uuid.UUID) -> StudyOrScenario:
    """Return the study or scenario with the id `study_id`, or raise `NoResultFound`."""
    return session.get(StudyRecord, study_id) or session.get_one(ScenarioRecord, study_id)


def get_map_owner(session: Session, map: MapRecord) -> StudyOrScenario:
    """Return the study or scenario that computed `map`, or raise `ConflictError` if no model computed it.

    An envelope has no owner, and takes the settings that reports need from the study of its weakest member.
    """
    if members := map.provenance.members:
        return get_study_or_scenario(session, min(members, key=lambda member: member.auc).study_id)
    return get_study_or_scenario(session, get_model_provenance(map).study_id)


@lru_cache(maxsize=256)
def select_study_ids(project_id: uuid.UUID, statuses: tuple[JobStatus, ...]) -> Select[uuid.UUID]:
    """Select the ids of the studies and scenarios of `project_id`, newest first, by their jobs' `statuses` if given."""
    rows = union_all(
        *(
            select(table.id, table.created_at)
            .join(JobRecord, JobRecord.id == table.job_id)
            .where(table.project_id == project_id, match_any_of(JobRecord.status, statuses))
            for table in (StudyRecord, ScenarioRecord)
        )
    ).subquery()
    return select(rows.c.id).order_by(rows.c.created_at.desc(), rows.c.id)


def list_studies_and_scenarios(session: Session, study_ids: Sequence[uuid.UUID]) -> list[StudyOrScenario]:
    """Return the records with `study_ids` in that order, without any that has been deleted meanwhile."""
    records_by_id: dict[uuid.UUID, StudyOrScenario] = {}
    for table in (StudyRecord, ScenarioRecord):
        if missing_ids := [study_id for study_id in study_ids if study_id not in records_by_id]:
            records_by_id |= {
                record.id: record for record in session.scalars(_select_by_ids(table), {"ids": missing_ids})
            }
    return [records_by_id[study_id] for study_id in study_ids if study_id in records_by_id]


@cache
def _select_by_ids[Record: StudyOrScenario](table: type[Record]) -> Select[Record]:
    return select(table).where(table.id == _bind_any_id())


def match_owned_maps(study_ids: Collection[uuid.UUID] = ()) -> ColumnElement[bool]:
    """Return the condition that a map belongs to one of the studies or scenarios with `study_ids`.

    They are the default value of the bind parameter `ids`.
    """
    any_id = _bind_any_id(study_ids)
    return MapRecord.id.in_(
        union_all(
            select(RunRecord.id).where(RunRecord.study_id == any_id),
            select(ScenarioRecord.map_id).where(ScenarioRecord.id == any_id),
        )
    )


def _bind_any_id(ids: Collection[uuid.UUID] = ()) -> ColumnElement[bool]:
    """Bind `ids` as the one array parameter `ids`, because a statement can have at most 65,535 parameters."""
    return any_(bindparam("ids", list(ids), ARRAY(Uuid)))
