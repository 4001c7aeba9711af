"""Look up and withdraw publications."""

import uuid

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from headscarp_backend.errors import GoneError
from headscarp_backend.jobs.service import cancel_jobs, match_job_argument
from headscarp_backend.storage.orm import FileRecord, LayerVersionRecord, MapInputRecord, PublicationRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot


def get_latest_version_number(session: Session, project_id: uuid.UUID, *, include_withdrawn: bool = False) -> int:
    """Return the highest publication number in the project `project_id`, or 0 if it has none."""
    query = select(func.max(PublicationRecord.number)).where(PublicationRecord.project_id == project_id)
    if not include_withdrawn:
        query = query.where(PublicationRecord.withdrawn_at.is_(None))
    return session.scalar(query) or 0


def get_latest_publication_id(session: Session, project_id: uuid.UUID) -> uuid.UUID | None:
    """Return the id of the latest publication in the project `project_id` that is not withdrawn, or None."""
    return session.scalar(_select_current(project_id).with_only_columns(PublicationRecord.id))


def get_current_publication(session: Session, project_id: uuid.UUID) -> PublicationRecord | None:
    """Return the latest publication in the project `project_id` that is not withdrawn, or None."""
    return session.scalar(_select_current(project_id))


def get_current_version(session: Session, project_id: uuid.UUID, *, is_member: bool) -> tuple[int, uuid.UUID | None]:
    """Return the number of the current version of `project_id`, or 0, and its id if it is public or `is_member`."""
    columns = PublicationRecord.number, PublicationRecord.id, PublicationRecord.is_public
    row = session.execute(_select_current(project_id).with_only_columns(*columns)).first()
    return (row.number, row.id if is_member or row.is_public else None) if row else (0, None)


def _select_current(project_id: uuid.UUID) -> Select[PublicationRecord]:
    conditions = PublicationRecord.project_id == project_id, PublicationRecord.withdrawn_at.is_(None)
    return select(PublicationRecord).where(*conditions).order_by(PublicationRecord.number.desc()).limit(1)


def check_not_withdrawn(publication: PublicationRecord) -> None:
    """Raise `GoneError` if `publication` has been withdrawn."""
    if publication.withdrawn_at:
        raise GoneError(
            "withdrawn",
            f"Version {publication.number} of this map was withdrawn on {publication.withdrawn_at:%Y-%m-%d}. "
            "Do not rely on it.",
        )


def get_snapshot(publication: PublicationRecord) -> PublicationSnapshot:
    """Return the snapshot of `publication`, or raise `GoneError` if it has been withdrawn."""
    check_not_withdrawn(publication)
    return publication.snapshot


def list_input_versions(session: Session, publication: PublicationRecord) -> list[LayerVersionRecord]:
    """Return the layer versions that the map of `publication` was computed from."""
    query = select(LayerVersionRecord).join(MapInputRecord).where(MapInputRecord.map_id == publication.map_id)
    return list(session.scalars(query.order_by(MapInputRecord.position)))


def withdraw_publication(session: Session, publication: PublicationRecord) -> None:
    """Withdraw `publication`: cancel its jobs, delete its files and release its map, which can then be deleted.

    The record remains, so that its number is never reused.
    """
    cancel_jobs(session, publication.project_id, match_job_argument("publication_id", publication.id))
    if not publication.withdrawn_at:
        publication.withdrawn_at = func.now()
        publication.map_id = None
        session.execute(delete(FileRecord).where(FileRecord.publication_id == publication.id))
